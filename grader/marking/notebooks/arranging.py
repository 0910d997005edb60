"""The code that runs for one copy of a notebook: the student's cells, with the source's tests and locked cells."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.course.lessons import headings_in
from grader.course.outline import Slot
from grader.execution.protocol import KernelCell
from grader.intake.matching import TOP, Matching, match
from grader.intake.values import Copy

_RESTORED = ("test", "locked")
_ABOUT_FIGURES = re.compile(r"\b(ax(es|s|\d*)|fig(ure)?\d*|plt|\w*[Pp]lot\w*|\w+_(ax|fig))\b|\.get_[a-z]")


@dataclass(frozen=True)
class ArrangedCell:
    """A code cell as it is to be run."""

    source: str
    slot: Slot | None  # None for a cell that the student added
    is_changed: bool = False  # it holds code that the student wrote
    questions: tuple[str, ...] = ()  # those whose marker sees its output
    is_put_back: bool = False  # the copy did not have it
    typed_in: str = ""  # the student's lines that were lost when it was restored
    draws: bool = False

    @property
    def name(self) -> str:
        """Its grade id within the lesson, if it has one."""
        return self.slot.name if self.slot else ""

    @property
    def is_test(self) -> bool:
        return self.slot is not None and self.slot.role == "test"

    @property
    def matters(self) -> bool:
        """Whether a mark depends on this very cell, and not only on what it leaves behind."""
        return self.is_test or bool(self.questions)

    @property
    def for_kernel(self) -> KernelCell:
        return KernelCell(self.source, is_test=self.is_test, is_shown=bool(self.questions), draws=self.draws)


def arrange(slots: Sequence[Slot], copy: Copy, skip_tag: str) -> list[ArrangedCell]:
    """The cells to run, in order. A cell with the `skip_tag` is left out, unless it is a test."""
    matching = match(slots, copy.cells)
    put_back = _missing_cells(matching, skip_tag)
    demonstrations = _demonstrations(slots)
    arranged = list(put_back[TOP])
    for index, cell in enumerate(copy.cells):
        slot = matching.slot_of(index)
        questions = tuple(question for question, indices in copy.answers.items() if index in indices)
        demonstrated = demonstrations.get(matching.positions.get(index, TOP), "")
        if demonstrated in copy.answers and demonstrated not in questions:
            questions += (demonstrated,)
        if slot and slot.role in _RESTORED:
            restored = ArrangedCell(slot.source, slot, questions=questions, typed_in=matching.typed_into(index))
            arranged += [restored] if _runs(slot, skip_tag) else []
        elif cell.kind == "code" and skip_tag not in cell.tags:
            arranged.append(ArrangedCell(cell.source, slot, is_changed=matching.is_changed(index), questions=questions))
        arranged += put_back[index]
    return _with_drawing(arranged)


def as_file(slots: Sequence[Slot], copy: Copy) -> bytes:
    """A copy as a notebook's file, for a test or another notebook that opens it. It holds no hidden test."""
    released = {slot.cell.grade_id: slot.cell for slot in slots if slot.role in _RESTORED}
    cells = []
    for cell in copy.cells:
        metadata = {"nbgrader": {"grade_id": cell.grade_id}} if cell.grade_id else {}
        unrun: dict[str, object] = {"outputs": [], "execution_count": None} if cell.kind == "code" else {}
        source = released.get(cell.grade_id, cell).source
        cells.append(
            {"cell_type": cell.kind, "metadata": metadata, "source": source.splitlines(keepends=True), **unrun}
        )
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _runs(slot: Slot, skip_tag: str) -> bool:
    """Whether a cell of the source's is run. nbgrader would give a skipped test full marks."""
    return slot.role == "test" or (slot.cell.kind == "code" and skip_tag not in slot.cell.tags)


def _demonstrations(slots: Sequence[Slot]) -> dict[int, str]:
    """The provided cells below a question in code, which often draw its figure: that question, by their positions."""
    demonstrations = {}
    question = ""
    for position, slot in enumerate(slots):
        if slot.role not in ("provided", "locked"):
            question = slot.name if slot.role == "question" and slot.cell.kind == "code" else ""
        elif slot.cell.kind == "markdown" and headings_in(slot.cell.source):
            question = ""
        elif question:
            demonstrations[position] = question
    return demonstrations


def _missing_cells(matching: Matching, skip_tag: str) -> dict[int, list[ArrangedCell]]:
    """The tests and locked cells that a copy lacks, by the index of the cell below which each goes.

    A test goes below what the student added at its place, since the answer may be there. A locked cell goes above.
    """
    missing = defaultdict(list)
    below_the_added = set()
    for position, slot in enumerate(matching.slots):
        if position in matching.indices or slot.role not in _RESTORED or not _runs(slot, skip_tag):
            continue
        above = matching.index_above(position)
        if slot.role == "test":
            below_the_added.add(above)
        index = max([above, *matching.added_below(above)]) if above in below_the_added else above
        missing[index].append(ArrangedCell(slot.source, slot, is_put_back=True))
    return missing


def _with_drawing(cells: Sequence[ArrangedCell]) -> list[ArrangedCell]:
    """The cells, of which those draw whose figures a marker sees, or the next test may look into."""
    marked = []
    next_test_looks = False
    for cell in reversed(cells):
        if cell.is_test:
            next_test_looks = bool(_ABOUT_FIGURES.search(cell.source))
        marked.append(replace(cell, draws=cell.matters or next_test_looks))
    return marked[::-1]
