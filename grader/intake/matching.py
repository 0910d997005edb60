"""Match the cells of a student's copy of an nbgrader notebook with those that were released.

nbgrader knows a cell by its grade id alone. Editors lose that, and students copy and delete cells. So a cell is also
known by its id, then by its text, and an answer by where it stands.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from grader.course.outline import Cell, Role, Slot
from grader.intake.prose import squeeze

TOP = -1  # the index above a notebook's first cell

_ALIKE = 0.5  # the share of its words that an edited cell keeps
_FILLED_IN = ("answer", "question")  # the roles of the cells whose text is the student's


@dataclass(frozen=True)
class Matching:
    """Which of a student's `cells` stands for which of the `slots`. A *position* is an index of the slots."""

    slots: Sequence[Slot]
    cells: Sequence[Cell]
    indices: dict[int, int] = field(default_factory=dict)  # of the cells, by position
    positions: dict[int, int] = field(default_factory=dict)  # by index

    def pair(self, position: int, index: int) -> None:
        self.indices[position] = index
        self.positions[index] = position

    def slot_of(self, index: int) -> Slot | None:
        return self.slots[self.positions[index]] if index in self.positions else None

    def role_of(self, index: int) -> Role | None:
        slot = self.slot_of(index)
        return slot.role if slot else None

    def index_above(self, position: int) -> int:
        """The index of the cell for the nearest earlier slot that has one."""
        for earlier in reversed(range(position)):
            if earlier in self.indices:
                return self.indices[earlier]
        return TOP

    def added_below(self, index: int) -> list[int]:
        """The indices of the cells that follow one and match no slot, up to the next that does. None is empty."""
        added = []
        for later in range(index + 1, len(self.cells)):
            if later in self.positions:
                break
            if self.cells[later].source.strip():
                added.append(later)
        return added

    def is_changed(self, index: int) -> bool:
        """Whether a cell holds anything that the student wrote, and that counts."""
        text = squeeze(self.cells[index].source)
        slot = self.slot_of(index)
        if slot is None:
            return bool(text)
        if slot.cell.kind == "markdown" and slot.role not in _FILLED_IN:
            return bool(self.typed_into(index))
        return slot.role in (*_FILLED_IN, "provided") and text not in ("", squeeze(slot.cell.source))

    def typed_into(self, index: int) -> str:
        """The lines of a cell that its slot does not have, as it was released or with its hidden part."""
        slot = self.slot_of(index)
        source = self.cells[index].source
        if slot is None:
            return source
        if source == slot.cell.source:
            return ""
        given = {squeeze(line) for line in f"{slot.cell.source}\n{slot.source}".split("\n")}
        return "\n".join(line for line in source.split("\n") if squeeze(line) not in given or not line.strip()).strip()


def match(slots: Sequence[Slot], cells: Sequence[Cell]) -> Matching:
    matching = Matching(slots, cells)
    _match_by_grade_id(matching)
    _match_by_id(matching)
    if len(matching.indices) < len(slots):
        _match_by_text(matching)
        _match_by_place(matching)
    return matching


def _match_by_grade_id(matching: Matching) -> None:
    """Of several cells with one grade id the last counts, as in nbgrader. Here, it must be of the likeliest text.

    A copy of a test that was typed into is the student's own code, and a copy of a stub is no answer.
    """
    indices = defaultdict(list)
    for index, cell in enumerate(matching.cells):
        indices[cell.grade_id].append(index)
    for position, slot in enumerate(matching.slots):
        copies = indices.get(slot.cell.grade_id) if slot.cell.grade_id else None
        if not copies:
            continue
        unchanged = [index for index in copies if matching.cells[index].source == slot.cell.source]
        changed = [index for index in copies if index not in unchanged]
        likeliest = changed if slot.role in _FILLED_IN else unchanged
        matching.pair(position, (likeliest or copies)[-1])


def _match_by_id(matching: Matching) -> None:
    indices = {cell.id: index for index, cell in enumerate(matching.cells) if cell.id}
    for position, slot in enumerate(matching.slots):
        index = indices.get(slot.cell.id or "")
        if index is None or position in matching.indices or index in matching.positions:
            continue
        # A test's text is replaced, so a cell that only shares an id such as "cell-3" must not be taken for one.
        is_replaced = slot.role in ("test", "locked")
        if not is_replaced or _likeness(slot, matching.cells[index]) > _ALIKE:
            matching.pair(position, index)


def _match_by_text(matching: Matching) -> None:
    """Match the cells that are as they were released, in order. Stubs all look alike, and so are left out."""
    of_slots: list[object] = []
    for position, slot in enumerate(matching.slots):
        goes_by_text = position not in matching.indices and slot.role not in _FILLED_IN
        of_slots.append(squeeze(slot.cell.source) if goes_by_text else position)
    of_cells = [matching.positions.get(index, squeeze(cell.source)) for index, cell in enumerate(matching.cells)]
    for position, index, length in SequenceMatcher(None, of_slots, of_cells, autojunk=False).get_matching_blocks():
        for step in range(length):
            matching.pair(position + step, index + step)


def _match_by_place(matching: Matching) -> None:
    """Match the answers that stand between two matched cells, where there is just one of its kind for each."""
    waiting = defaultdict(list)
    for position, slot in enumerate(matching.slots):
        if position not in matching.indices and slot.role in _FILLED_IN:
            waiting[matching.index_above(position), slot.cell.kind].append(position)
    added = {above: matching.added_below(above) for above, _ in waiting}
    for (above, kind), positions in waiting.items():
        indices = [index for index in added[above] if matching.cells[index].kind == kind]
        if len(positions) == 1 and indices:
            (position,) = positions
            slot = matching.slots[position]
            matching.pair(position, max(indices, key=lambda index: _likeness(slot, matching.cells[index])))
        elif len(positions) == len(indices):
            for position, index in zip(positions, indices, strict=True):
                matching.pair(position, index)


def _likeness(slot: Slot, cell: Cell) -> float:
    """The share of a slot's words that a cell has."""
    released = set(slot.cell.source.split())
    return len(released.intersection(cell.source.split())) / max(len(released), 1)
