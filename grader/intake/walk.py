"""Go through a student's file beside its lesson, and file their text under the last landmark that was passed.

Exports merge and split text cells, so the unit is the paragraph. In doubt a paragraph counts as the student's:
a marker can skip a stray line, and cannot mark an answer that was dropped.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.course.outline import Cell
from grader.intake.landmarks import Landmarks
from grader.intake.prose import is_sentence, paragraphs, quoted_text, squeeze, word_set

START = -1  # the position before the lesson's first cell

_ALIKE = 0.6  # the share of words in common that makes a paragraph a rewording of the lesson's
_FEWEST_WORDS_TO_COMPARE = 3
_OPENING_LENGTH = 12  # characters of the lesson's paragraph, by which one that was typed into is spotted
_COMMENT_LINE = re.compile(r"^#.*", re.M)
_COMMENT_SIGN = re.compile(r"^# ?", re.M)
_CODE_LINE = re.compile(r"^[ \t]*[^#\s]", re.M)


def _by_position() -> dict[int, list[str]]:
    return defaultdict(list)


@dataclass(frozen=True)
class Additions:
    """What a student added to a lesson, each under the position of the lesson's cell that it follows or fills."""

    passed: set[int] = field(default_factory=set)  # the positions that were found in the file
    text: dict[int, list[str]] = field(default_factory=_by_position)
    code: dict[int, list[str]] = field(default_factory=_by_position)  # without comment signs, since it may be words
    comments: dict[int, list[str]] = field(default_factory=_by_position)  # and strings that have a cell to themselves


def find_additions(lesson: Landmarks, cells: Sequence[Cell]) -> Additions:
    """All in a student's cells that is not the lesson's own. The lesson must have a question."""
    walk = _Walk(lesson, cells)
    for cell in cells:
        walk.visit(cell)
    return walk.additions


class _Walk:
    """The state of one pass through a file."""

    def __init__(self, lesson: Landmarks, cells: Sequence[Cell]) -> None:
        self.additions = Additions()
        self._lesson = lesson
        self._position = START
        self._met: set[str] = set()  # those of the expected paragraphs that have come

        unchanged: set[int] = set()
        in_changed_cells: set[str] = set()
        for cell in cells:
            if cell.source in lesson.by_source:
                unchanged.update(lesson.by_source[cell.source])
            elif cell.kind == "markdown":
                in_changed_cells.update(squeeze(paragraph) for paragraph in paragraphs(cell.source))

        # The lesson's paragraphs that must be looked for singly, since their cells are not there whole.
        self._expected = {
            text: positions for text, positions in lesson.by_paragraph.items() if not unchanged.issuperset(positions)
        }
        # Only one that is not there word for word can have been reworded or typed into. Each has its words.
        self._absent = {text: word_set(text) for text in self._expected if text not in in_changed_cells}

    def visit(self, cell: Cell) -> None:
        """Take in the file's next cell."""
        lesson = self._lesson
        known = lesson.position_by_id(cell)
        if cell.source in lesson.by_source:
            self._pass(self._next_of(lesson.by_source[cell.source]))
        elif known is not None and known in lesson.questions and lesson.position_by_exercise(cell) is None:
            self._pass(known)
            self._keep(cell.source)
        elif cell.kind == "code":
            self._visit_code(cell, known)
        elif known is not None and self._is_reworded(cell, known):
            self._pass(known)
            # Anything past the length of the lesson's own cell is the student's.
            released_length = len(paragraphs(lesson.cells[known].source))
            for paragraph in paragraphs(cell.source)[released_length:]:
                self._keep(paragraph)
        else:
            for paragraph in paragraphs(cell.source):
                self._visit_paragraph(paragraph)

    def _is_reworded(self, cell: Cell, position: int) -> bool:
        """Whether a text cell is another release's wording of the one at this position, and not that one added to."""
        if position in self.additions.passed:
            return False
        text = squeeze(cell.source)
        released_lines = self._lesson.cells[position].source.split("\n")
        return any(squeeze(line) not in text for line in released_lines)

    def _visit_code(self, cell: Cell, known: int | None) -> None:
        """Take in a code cell: an exercise, another of the lesson's cells that was edited, or the student's own."""
        exercise = self._lesson.position_by_exercise(cell)
        if exercise is not None:
            self._pass(exercise)
        elif known is not None:
            self._pass(known)
            if known > max(self._lesson.questions):
                self._keep_added_comments(cell.source, released=self._lesson.cells[known].source)
        else:
            self._keep_code(cell.source)

    def _visit_paragraph(self, paragraph: str) -> None:
        """Take in a paragraph: the lesson's own, one of the lesson's that was changed, or the student's."""
        text = squeeze(paragraph)
        positions = self._expected.get(text, [])
        is_quotation = text in self._met and len(positions) == 1
        if positions and not is_quotation:
            self._met.add(text)
            self._pass(self._next_of(positions))
            return
        if self._visit_if_changed(paragraph):
            return
        if paragraph.startswith("#") and self._reworded_heading_is_due():
            self._pass(self._position_after_answer())
        else:
            self._keep(paragraph)

    def _visit_if_changed(self, paragraph: str) -> bool:
        """Take in a paragraph if it is an absent one of the lesson's, reworded or typed into. Say whether it was."""
        if not self._absent:
            return False
        words = word_set(squeeze(paragraph))
        for original, original_words in self._absent.items():
            position = self._next_of(self._expected[original])
            typed_in = _typed_into(paragraph, original, cell_source=self._lesson.cells[position].source)
            if typed_in is not None or _is_rewording(words, original_words):
                del self._absent[original]
                self._pass(position)
                self._keep(typed_in or "")
                return True
        return False

    def _reworded_heading_is_due(self) -> bool:
        """Whether an answer has been given, and the heading that follows it in the lesson is absent."""
        following = self._position_after_answer()
        has_answered = following - 1 in self._lesson.questions and self.additions.text[self._position]
        if not has_answered or following >= len(self._lesson.cells):
            return False
        its_paragraphs = paragraphs(self._lesson.cells[following].source)
        opening = squeeze(its_paragraphs[0]) if its_paragraphs else ""
        return opening.startswith("#") and opening in self._absent

    def _position_after_answer(self) -> int:
        """The next position, where the walk stands at an answer's cell. At a prompt, the one after that cell."""
        answer = self._position + 1 if self._position in self._lesson.prompts else self._position
        return answer + 1

    def _next_of(self, positions: list[int]) -> int:
        """Of the positions that have the same text, the first that lies ahead, or else the last."""
        for position in positions:
            if position > self._position:
                return position
        return positions[-1]

    def _pass(self, position: int) -> None:
        self._position = position
        self.additions.passed.add(position)

    def _keep(self, text: str) -> None:
        if text.strip() and squeeze(text) not in self._lesson.comments:
            self.additions.text[self._position].append(text)

    def _keep_added_comments(self, source: str, released: str) -> None:
        """Keep the comments that were typed into one of the lesson's own code cells."""
        added = [line.lstrip("# ") for line in _COMMENT_LINE.findall(source) if line not in released]
        if added:
            self.additions.comments[self._position].append("\n".join(added))

    def _keep_code(self, source: str) -> None:
        """Keep a code cell of the student's own, and its words too if it holds nothing but comments or strings."""
        uncommented = _COMMENT_SIGN.sub("", source)
        self.additions.code[self._position].append(uncommented)
        if not _CODE_LINE.search(source):
            self.additions.comments[self._position].append(uncommented)
            return
        quoted = quoted_text(source)
        if is_sentence(quoted):
            self.additions.comments[self._position].append(quoted)


def _is_rewording(words: set[str], original_words: set[str]) -> bool:
    if len(original_words) < _FEWEST_WORDS_TO_COMPARE:
        return False
    return len(words & original_words) >= _ALIKE * len(words | original_words)


def _typed_into(paragraph: str, original: str, cell_source: str) -> str | None:
    """What was typed into one of the lesson's paragraphs, or None if this is another paragraph.

    `original` is the lesson's paragraph, squeezed. Its lines are taken from `cell_source`, the cell that holds it.
    """
    if len(original) < _OPENING_LENGTH or original[:_OPENING_LENGTH] not in paragraph:
        return None
    as_released = next(text for text in paragraphs(cell_source) if squeeze(text) == original)
    rest = paragraph
    for line in as_released.split("\n"):
        if line.strip() not in rest:
            return None
        rest = rest.replace(line.strip(), "", 1)
    return rest.strip()
