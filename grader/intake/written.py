"""Find the written answers, by the cell's name where it has one and else by its place after the prompt.

Exports merge and split text cells, so the unit is the paragraph. In doubt a paragraph counts as the
student's: a marker can skip a stray line, and cannot mark an answer that was dropped.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence

from grader.course.lessons import defined, fenced
from grader.course.outline import Cell, Outline
from grader.intake import limits
from grader.intake.names import tidy
from grader.intake.scripts import script_cells
from grader.util.markdown import split_pictures

_PLACEHOLDER = re.compile(r"[*_]{0,2}YOUR ANSWER HERE(?:[*_]{1,2}|[:.])?")
_IMAGE_TAG = re.compile(r"<img [^>]{0,200}?(data:image/\w+;base64,[\w+/=]+)[^>]{0,200}>")
_OTHER_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\(|<img ")
_DATA = re.compile(r"data:[\w/.+-]+;base64,[\w+/=]+")
_STARTS_WITH_A_STRING = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*(?:\w+ *= *)?(?:print)?[(\s]*r?["']""")
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")  # from Thai to Chinese
_SENTENCE = 8  # words: less, away from the question, is a name or a heading
_ALIKE = 0.6  # the share of words in common that makes a paragraph a rewording of the lesson's


class AnswerFinder:
    def __init__(self, outline: Outline) -> None:
        cells = outline.cells
        self.outline = outline
        self.answers = {n: cell.grade_id for n, cell in enumerate(cells) if cell.grade_id in outline.questions}
        self.prompts = {n - 1: question for n, question in self.answers.items() if n}
        self.by_grade_id = {cell.grade_id: n for n, cell in enumerate(cells) if cell.grade_id}
        self.by_id = {cell.id: n for n, cell in enumerate(cells) if cell.id}
        self.by_source: dict[str, list[int]] = {}
        self.paragraphs: dict[str, list[int]] = {}
        for n, cell in enumerate(cells):
            if n not in self.answers:
                self.by_source.setdefault(cell.source, []).append(n)
                for paragraph in _paragraphs(cell.source) if cell.kind == "markdown" else ():
                    self.paragraphs.setdefault(_squeeze(paragraph), []).append(n)
        code = ((n, cell.source) for n, cell in enumerate(cells) if cell.kind == "code")
        pieces = (piece for cell in cells if cell.kind == "code" for piece in script_cells(cell.source))
        self.comments = {_squeeze(one.source) for one in pieces if one.kind == "markdown"}  # prose, in a .py file
        self.by_function = {name: n for n, source in code for name in defined(source) & {*outline.exercises}}

    def find(self, cells: Sequence[Cell], is_script: bool) -> tuple[dict[str, str], list[str]]:
        """The answers by question, and what a person should be told about them."""
        walk = _Walk(self, cells)
        for cell in cells if self.answers else ():
            walk.visit(cell)
        own = {question: walk.answer(n) for n, question in self.answers.items() if question}
        answers, doubts = {}, []
        for n, question in self.answers.items():
            # A student may answer in a new cell, most often at the end. The marker can tell which question it is for.
            text = own[question or ""]
            if not text or n == max(self.answers):
                text = _join([text, *(one for one in walk.loose(n, not text and not is_script) if one not in text)])
            text = _IMAGE_TAG.sub(r"![](\1)", text)
            if len(text) > limits.ANSWER_BYTES or _OTHER_PICTURE.search(split_pictures(text)[0]):
                doubts.append(f"The answer to {question} has a picture that cannot be shown. Open the student's file.")
                text = _DATA.sub("picture", text)[: limits.ANSWER_BYTES]
            if text and question:
                answers[question] = text
        return answers, doubts


class _Walk:
    """Goes through a file, and files the student's text under the last cell of the lesson that it passed."""

    def __init__(self, lesson: AnswerFinder, cells: Sequence[Cell]) -> None:
        self.lesson = lesson
        self.place = -1
        self.passed: set[int] = set()
        self.text: dict[int, list[str]] = defaultdict(list)
        self.code: dict[int, list[str]] = defaultdict(list)
        self.comments: dict[int, list[str]] = defaultdict(list)  # or strings, in code cells that hold nothing else
        self.met: set[str] = set()

        whole = {n for cell in cells for n in lesson.by_source.get(cell.source, ())}
        changed = (c.source for c in cells if c.kind == "markdown" and c.source not in lesson.by_source)
        present = {_squeeze(paragraph) for source in changed for paragraph in _paragraphs(source)}
        # Only a paragraph that is not there word for word can have been reworded or written into.
        self.expected = {text: at for text, at in lesson.paragraphs.items() if not whole.issuperset(at)}
        self.absent = {text: _words(text) for text in self.expected if text not in present}

    def visit(self, cell: Cell) -> None:
        lesson = self.lesson
        known = lesson.by_grade_id.get(cell.grade_id or "", lesson.by_id.get(cell.id or ""))
        if cell.source in lesson.by_source:
            self._pass(self._next_of(lesson.by_source[cell.source]))
        elif known is not None and known in lesson.answers and not self._exercise(cell):
            self._pass(known)
            self._keep(cell.source)
        elif cell.kind == "code":
            self._visit_code(cell, known)
        elif known is not None and known not in self.passed and not self._intact(known, cell):
            # Reworded by another release. Anything past the lesson's own length is the student's.
            self._pass(known)
            for paragraph in _paragraphs(cell.source)[len(_paragraphs(lesson.outline.cells[known].source)) :]:
                self._keep(paragraph)
        else:
            for paragraph in _paragraphs(cell.source):
                self._visit_paragraph(paragraph)

    def answer(self, n: int) -> str:
        if self.passed & {n - 1, n}:
            texts = [*self.text[n - 1], *self.text[n]]
            if text := _join(texts):
                return _join([text, *map(fenced, filter(str.strip, self.code[n]))])
            return _join([*self.code[n - 1], *self.code[n]])
        # The prompt is gone or reworded beyond recognition: take what stands where it stood.
        before = max((place for place in self.passed if place < n), default=-1)
        if before < n - 3 or before in self.lesson.answers or before in self.lesson.prompts:
            return ""
        texts = self.text[before]
        start = next((i for i, text in enumerate(texts) if _PLACEHOLDER.search(text)), None)
        return _join(texts[int(len(texts) > 1 and "?" in texts[0]) if start is None else start :])

    def loose(self, n: int, anywhere: bool) -> list[str]:
        """The student's text that stands under no question: below this one, or `anywhere`, comments included."""
        places = sorted({*self.text, *self.comments} - self.lesson.answers.keys() - self.lesson.prompts.keys())
        found = [(at, text) for at in places for text in (*self.text[at], *(self.comments[at] if anywhere else ()))]
        worth = [(at, text, _length(text) >= _SENTENCE or "base64," in text) for at, text in found]
        return [text for at, text, long in worth if at > n or anywhere and long]

    def _visit_code(self, cell: Cell, known: int | None) -> None:
        if (place := self._exercise(cell) or known) is not None:
            self._pass(place)
            if not self._exercise(cell):  # a comment that was typed into one of the lesson's own cells
                released = self.lesson.outline.cells[place].source
                added = [line.lstrip("# ") for line in re.findall(r"(?m)^#.*", cell.source) if line not in released]
                self.comments[place] += ["\n".join(added)] * (place > max(self.lesson.answers) and bool(added))
        else:
            self.code[self.place].append(re.sub(r"(?m)^# ?", "", cell.source))
            if not re.search(r"(?m)^[ \t]*[^#\s]", cell.source):
                self.comments[self.place].append(self.code[self.place][-1])
            elif _length(text := _quoted(cell.source)) >= _SENTENCE:
                self.comments[self.place].append(text)

    def _visit_paragraph(self, paragraph: str) -> None:
        text = _squeeze(paragraph)
        places = self.expected.get(text)
        if places and (text not in self.met or len(places) > 1):  # a second time, it is a quotation
            self.met.add(text)
            self._pass(self._next_of(places))
            return
        mine = _words(text) if self.absent else set()
        for original, theirs in self.absent.items():
            place = self._next_of(self.expected[original])
            alike = len(mine & theirs) >= _ALIKE * len(mine | theirs)
            rest = _without(paragraph, self.lesson.outline.cells[place].source, original)
            if rest is not None or (alike and len(theirs) > 2):
                del self.absent[original]
                self._pass(place)
                self._keep(rest or "")
                return
        if paragraph.startswith("#") and self._heading_is_due():
            self._pass(self.place + (2 if self.place in self.lesson.prompts else 1))
        else:
            self._keep(paragraph)

    def _heading_is_due(self) -> bool:
        """Whether an answer has been given, and the heading that follows it in the lesson is reworded."""
        after = self.place + (2 if self.place in self.lesson.prompts else 1)
        if after - 1 not in self.lesson.answers or not self.text[self.place]:
            return False
        following = self.lesson.outline.cells[after : after + 1]
        first = [_squeeze(text) for cell in following for text in _paragraphs(cell.source)[:1]]
        return any(text.startswith("#") and text in self.absent for text in first)

    def _exercise(self, cell: Cell) -> int | None:
        names = defined(cell.source) if cell.kind == "code" else set()
        return next((n for name, n in self.lesson.by_function.items() if name in names), None)

    def _intact(self, n: int, cell: Cell) -> bool:
        text = _squeeze(cell.source)
        return all(_squeeze(line) in text for line in self.lesson.outline.cells[n].source.split("\n"))

    def _next_of(self, places: list[int]) -> int:
        return next((n for n in places if n > self.place), places[-1])

    def _pass(self, place: int) -> None:
        self.place = place
        self.passed.add(place)

    def _keep(self, text: str) -> None:
        if text.strip() and _squeeze(text) not in self.lesson.comments:
            self.text[self.place].append(text)


def _without(paragraph: str, source: str, original: str) -> str | None:
    """What was typed into the lesson's paragraph, or None if this is another paragraph."""
    if len(original) < 12 or original[:12] not in paragraph:
        return None
    lines = next(text for text in _paragraphs(source) if _squeeze(text) == original).split("\n")
    for line in map(str.strip, lines):
        if line not in paragraph:
            return None
        paragraph = paragraph.replace(line, "", 1)
    return paragraph.strip()


def _quoted(source: str) -> str:
    """The text of a code cell that only prints strings, or gives them names."""
    if len(source) > 20_000 or not _STARTS_WITH_A_STRING.match(source):
        return ""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the backslashes of a formula
            values = [getattr(node, "value", None) for node in ast.parse(source).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    printed = (
        one.args if isinstance(one, ast.Call) and getattr(one.func, "id", "") == "print" else [one] for one in values
    )
    parts = [part for some in printed for part in some if not isinstance(part, ast.Name)]
    texts = [one.value for one in parts if isinstance(one, ast.Constant) and isinstance(one.value, str)]
    return tidy("\n".join(texts)) if len(texts) == len(parts) else ""


def _length(text: str) -> int:
    """In words, also where the script has no spaces."""
    return len(text.split()) + len(_UNSPACED.findall(text)) // 2


def _join(texts: list[str]) -> str:
    cleaned = (_PLACEHOLDER.sub("", text).strip() for text in texts)
    return "\n\n".join(dict.fromkeys(text for text in cleaned if text))


def _paragraphs(source: str) -> list[str]:
    return [text.strip("\n") for text in re.split(r"\n[ \t]*\n", source) if text.strip()]


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
