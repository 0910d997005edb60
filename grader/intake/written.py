"""Find the written answers, by the cell's name where it has one and else by its place after the prompt.

Exports merge and split text cells, so the unit is the paragraph. In doubt a paragraph counts as the
student's: a marker can skip a stray line, and cannot mark an answer that was dropped.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from grader.values import Cell, Outline

_PLACEHOLDER = re.compile(r"[*_]{0,2}YOUR ANSWER HERE(?:[*_]{1,2}|[:.])?")
_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]+")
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
        self.by_function = {
            name: n
            for n, cell in enumerate(cells)
            for name in outline.exercises
            if cell.kind == "code" and f"def {name}(" in cell.source
        }

    def find(self, cells: Sequence[Cell]) -> dict[str, str]:
        if not self.answers:
            return {}
        walk = _Walk(self, cells)
        for cell in cells:
            walk.visit(cell)
        found = {question: walk.answer(n) for n, question in self.answers.items() if question}
        return {question: _PICTURE.sub("picture", text) for question, text in found.items() if text}


class _Walk:
    """Goes through a file, and files the student's text under the last cell of the lesson that it passed."""

    def __init__(self, lesson: AnswerFinder, cells: Sequence[Cell]) -> None:
        self.lesson = lesson
        self.place = -1
        self.passed: set[int] = set()
        self.text: dict[int, list[str]] = defaultdict(list)
        self.code: dict[int, list[str]] = defaultdict(list)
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
            return _join(texts) or _join([*self.code[n - 1], *self.code[n]])
        # The prompt is gone or reworded beyond recognition: take what stands where it stood.
        before = max((place for place in self.passed if place < n), default=-1)
        if before < n - 3 or before in self.lesson.answers or before in self.lesson.prompts:
            return ""
        texts = self.text[before]
        start = next((i for i, text in enumerate(texts) if _PLACEHOLDER.search(text)), None)
        return _join(texts[int(len(texts) > 1 and "?" in texts[0]) if start is None else start :])

    def _visit_code(self, cell: Cell, known: int | None) -> None:
        if (place := self._exercise(cell) or known) is not None:
            self._pass(place)
        else:
            self.code[self.place].append(re.sub(r"(?m)^# ?", "", cell.source))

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
        if cell.kind != "code":
            return None
        return next((n for name, n in self.lesson.by_function.items() if f"def {name}(" in cell.source), None)

    def _intact(self, n: int, cell: Cell) -> bool:
        text = _squeeze(cell.source)
        return all(_squeeze(line) in text for line in self.lesson.outline.cells[n].source.split("\n"))

    def _next_of(self, places: list[int]) -> int:
        return next((n for n in places if n > self.place), places[-1])

    def _pass(self, place: int) -> None:
        self.place = place
        self.passed.add(place)

    def _keep(self, text: str) -> None:
        if text.strip():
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


def _join(texts: list[str]) -> str:
    cleaned = (_PLACEHOLDER.sub("", text).strip() for text in texts)
    return "\n\n".join(dict.fromkeys(text for text in cleaned if text))


def _paragraphs(source: str) -> list[str]:
    return [text.strip("\n") for text in re.split(r"\n[ \t]*\n", source) if text.strip()]


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
