"""Tell which lesson a file is, and take the student's work out of it."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from grader.course.lessons import defined, earlier_id
from grader.course.outline import Cell, Outline
from grader.intake.documents import Document
from grader.intake.landmarks import Landmarks
from grader.intake.scripts import Regrouper, script_cells
from grader.intake.set_up import holds_set_up, imports, without_set_up
from grader.intake.values import Work
from grader.intake.written import Answers, find_answers
from grader.util.text import words

_NO_CODE = re.compile(r"""\"\"\".*?\"\"\"|'''.*?'''|\#[^\n]*""", re.S)
_STUB_ENDING = re.compile(r":\s+(?:raise NotImplementedError(?:\(\))?|pass|\.\.\.)\s*\Z")
_ENOUGH = 3  # shared cells that make a file a lesson's even when it defines none of the exercises
_COPY_WORDS = {"copy", "of", "checkpoint", "lesson", "final", "draft", "completed", "done", "my", "old", "new"}


class Recogniser:
    def __init__(self, outlines: Sequence[Outline]) -> None:
        self._outlines = {outline.name: outline for outline in outlines}
        self._finders = {outline.name: Landmarks(outline) for outline in outlines}
        self._regroupers = {
            outline.name: Regrouper([cell.source for cell in outline.cells if cell.kind == "code"])
            for outline in outlines
        }
        self._exercises = {name for outline in outlines for name in outline.exercises}
        self._released = {cell.source for outline in outlines for cell in outline.cells}
        self._defined_by_released = {source: self._defined(source) for source in self._released}
        self._names = {outline.name: _name_pattern(outline.name) for outline in outlines}
        self._topics = {word for outline in outlines for word in words(outline.name) if not word.isdigit()}
        owners: dict[str, set[str]] = {}
        for outline in outlines:
            for mark in _marks(outline.cells):
                owners.setdefault(mark, set()).add(outline.name)
        self._owner = {mark: lessons.pop() for mark, lessons in owners.items() if len(lessons) == 1}

    def works(self, document: Document, path: Sequence[str]) -> tuple[Work, ...]:
        """The file's own lesson first, then any other lesson that it holds most answers to."""
        present: set[str] = set()
        attempted: set[str] = set()
        for source in (cell.source for cell in document.cells if cell.kind == "code"):
            if source in self._released:
                present |= self._defined_by_released[source]
            elif names := self._defined(source):
                present |= names
                attempted |= self._attempted(source)
        shared = Counter(self._owner[mark] for mark in _marks(document.cells) if mark in self._owner)

        def share(lesson: str, names: set[str]) -> float:
            exercises = self._outlines[lesson].exercises
            return len(names.intersection(exercises)) / max(len(exercises), 1)

        fitting = [lesson for lesson in self._outlines if share(lesson, present) or shared[lesson] >= _ENOUGH]
        if not fitting:
            return ()
        named = self.lesson_named(path) if len(fitting) > 1 else None
        # Between equals the later lesson wins, since earlier answers get copied in as helpers.
        main = max(fitting, key=lambda one: (shared[one] // _ENOUGH, one == named, share(one, present), one))
        others = [lesson for lesson in fitting if lesson != main and share(lesson, attempted) >= 0.5]
        return tuple(self._work(document, lesson, attempted, lesson != main) for lesson in (main, *others))

    def lesson_named(self, path: Sequence[str]) -> str | None:
        """The lesson in the file's name, or else in the nearest folder's."""
        for part in reversed(path):
            text = " ".join(words(part))
            if found := [lesson for lesson, pattern in self._names.items() if pattern.search(text)]:
                return max(found, key=len)
        return None

    def lesson_in_bytes(self, data: bytes) -> str | None:
        """The lesson of a file that cannot be parsed, from the words that are left in it."""
        sample = data if len(data) <= 2_000_000 else data[:1_000_000] + data[-1_000_000:]
        scores = Counter(
            {
                lesson: sum(clue.encode() in sample for clue in _clues(outline))
                for lesson, outline in self._outlines.items()
            }
        )
        best, second, *_ = *scores.most_common(2), ("", 0), ("", 0)
        return best[0] if best[1] > second[1] else None

    def without_lesson(self, name: str) -> str:
        """`s01_02_forward` gives `s01`."""
        for lesson in self._outlines:
            name = re.sub(re.escape(lesson), "", name, flags=re.I)
        return name.strip(" _-.")

    def names_nobody(self, name: str) -> bool:
        """Whether a name is like `Copy of 02_forward (1)` or `Untitled3`, and so is not a student's."""
        text = " ".join(words(name))
        rest = text
        for pattern in self._names.values():
            rest = pattern.sub(" ", rest)
        rest = re.sub(r"\b(untitled|lesson|notebook) ?\d*", " ", rest)
        if rest == text:
            return text in self._topics
        return all(word in _COPY_WORDS or re.fullmatch(r"v\d+|[1-9]", word) for word in rest.split())

    def _work(self, document: Document, lesson: str, attempted: set[str], incidental: bool) -> Work:
        outline, notes = self._outlines[lesson], document.notes
        cells: Sequence[Cell] = document.cells
        if document.is_script:
            cells = self._regroupers[lesson].regroup(cells)
        elif not any(cell.grade_id for cell in cells) and any(cell.grade_id for cell in outline.cells):
            notes += ("The notebook has lost its grading metadata; the answers were found without it.",)
        cells = [one for cell in cells if (one := self._as_released(cell, outline))]
        found = Answers() if incidental else find_answers(self._finders[lesson], cells, is_script=document.is_script)
        written, doubts = found.by_question, found.doubts
        prose = (c.source for c in cells if c.kind != "code" and c.source not in self._released)
        for name in sorted(
            {name for text in prose for name in self._attempted(text)} & {*outline.exercises} - attempted
        ):
            doubts.append(f"There is code for {name} in a comment or a text cell, where it never runs.")
        # Interned, because a class shares most of its cells.
        code = tuple(sys.intern(cell.source) for cell in cells if cell.kind == "code")
        count = len(attempted.intersection(outline.exercises))
        return Work(lesson, code, written, count, document.is_script, (*notes, *doubts), incidental, bool(doubts))

    def _as_released(self, cell: Cell, outline: Outline) -> Cell | None:
        """An earlier edition's prose stands for today's. A single file's set-up cell is never run."""
        if cell.kind == "code":
            if not holds_set_up(cell.source):
                return cell
            own = without_set_up(cell.source)
            own = own if self._defined(own) else imports(own)
            return replace(cell, source=own) if own else None
        if cell.source not in self._released and (cell_id := earlier_id(cell.source)):
            return next((one for one in outline.cells if one.id == cell_id and one.kind == cell.kind), None)
        return cell

    def _defined(self, source: str) -> set[str]:
        return defined(source) & self._exercises

    def _attempted(self, source: str) -> set[str]:
        if not any(ending in source for ending in ("NotImplementedError", "pass")) or len(source) > 100_000:
            return self._defined(source)
        statements = (cell.source for cell in script_cells(source) if cell.kind == "code")
        return {name for code in statements if not _is_stub(code) for name in self._defined(code)}


def _is_stub(statement: str) -> bool:
    code = _NO_CODE.sub("", statement)
    ending = _STUB_ENDING.search(code)
    # The colon must be the signature's, and not that of an `else:` in the student's answer.
    return ending is not None and not re.search(r":[ \t]*\n", code[: ending.start()])


def _marks(cells: Sequence[Cell]) -> set[str]:
    """What a file can have in common with a lesson."""
    marks = {cell.source.strip() for cell in cells if len(cell.source) > 20}
    marks.update(f"id {cell.id}" for cell in cells if cell.id)
    marks.update(f"grade {cell.grade_id}" for cell in cells if cell.grade_id)
    return marks


def _clues(outline: Outline) -> set[str]:
    title = outline.cells[0].source.partition("\n")[0].strip("# ") if outline.cells else ""
    ids = (f'"{cell.id}"' for cell in outline.cells if cell.id)
    return {outline.name, title, *outline.exercises, *outline.questions, *ids} - {""}


def _name_pattern(lesson: str) -> re.Pattern[str]:
    """Matches `02 forward`, `2 forward` and `02forward` in a name's words."""
    return re.compile(r"(?<!\d)0?" + " ?".join(map(re.escape, words(lesson.lstrip("0")))) + r"(?![a-z])")
