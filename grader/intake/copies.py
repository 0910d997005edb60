"""Take the student's work out of their copy of an nbgrader notebook: the cells to run, and the answers to mark."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from grader.course.outline import MARKED_ROLES, Cell, Slot
from grader.intake.documents import Document
from grader.intake.matching import Matching, match
from grader.intake.prose import as_answer, is_sentence, squeeze
from grader.intake.scripts import Regrouper
from grader.intake.values import Copy, Work
from grader.intake.written import with_shown_pictures
from grader.util.markdown import fenced

_NOTHING_BELOW = "Nothing was added below this task."
_NO_CELL = "The cell for this answer was emptied or deleted."
_ELSEWHERE = "*The cell for this answer is as it was handed out. This was written elsewhere in its notebook.*"


def read_copy(lesson: str, notebook: str, slots: Sequence[Slot], document: Document) -> Work:
    """The work in a document that is a copy of this notebook."""
    cells = document.cells
    if document.is_script:
        cells = Regrouper([slot.cell.source for slot in slots if slot.cell.kind == "code"]).regroup(cells)
    matching = match(slots, cells)
    cells = tuple(_identified(matching, index) for index in range(len(cells)))

    answers = {}
    written = {}
    doubts = []
    for position, (indices, preface) in _answers(matching).items():
        slot = slots[position]
        text, picture_doubts = _as_markdown(slot, [cells[index] for index in indices])
        answers[slot.name] = indices
        written[slot.name] = as_answer([preface, text]) or text.strip()
        doubts += picture_doubts
        if slot.role == "question" and position not in matching.indices and not preface:
            doubts.append(f"The cell for {slot.name} is gone. What stands in its place may answer another question.")
    if document.is_script:
        doubts.append(f"{notebook} was cut into cells by its text, which may have gone wrong.")

    kept = [index for index, cell in enumerate(cells) if cell.kind == "code" or matching.is_changed(index)]
    renumbered = {index: number for number, index in enumerate(kept)}
    copy = Copy(
        notebook,
        cells=tuple(cells[index] for index in kept),
        answers={name: tuple(renumbered[index] for index in indices) for name, indices in answers.items()},
    )
    return Work(
        lesson,
        code=tuple(cell.source for cell in cells if cell.kind == "code"),
        written=written,
        attempted=_count_attempted(matching),
        is_script=document.is_script,
        notes=(*document.notes, *_notes_on_ids(notebook, slots, document), *doubts),
        needs_look=bool(doubts),
        copy=copy,
    )


def _identified(matching: Matching, index: int) -> Cell:
    """A cell with the grade id of its slot, if any. nbgrader also gives such a cell its kind back.

    Of the assignment's own prose, only what the student typed into it is kept.
    """
    cell = matching.cells[index]
    slot = matching.slot_of(index)
    source = sys.intern(cell.source)  # a class shares most of its cells
    if slot and slot.cell.kind == "markdown" and slot.role != "question":
        source = matching.typed_into(index)
    if slot and slot.cell.grade_id:
        return replace(cell, source=source, grade_id=slot.cell.grade_id, kind=slot.cell.kind)
    return replace(cell, source=source, grade_id=None)


def _answers(matching: Matching) -> dict[int, tuple[list[int], str]]:
    """What `_answer_to` gives for each slot that has an answer, by position.

    A question in words that is still the stub gets any sentence that the student wrote under no question.
    """
    found = {position: _answer_to(matching, position) for position in range(len(matching.slots))}
    taken = {index for indices, preface in found.values() if not preface for index in indices}
    loose = []
    for index, cell in enumerate(matching.cells):
        if cell.kind == "markdown" and index not in taken and is_sentence(matching.typed_into(index)):
            loose.append(index)

    answers = {}
    for position, (indices, preface) in found.items():
        slot = matching.slots[position]
        if indices or preface:
            answers[position] = indices, preface
        elif loose and slot.role == "question" and slot.cell.kind == "markdown":
            answers[position] = loose, _ELSEWHERE
    return answers


def _answer_to(matching: Matching, position: int) -> tuple[list[int], str]:
    """The indices of the cells that a marker must see for a slot, and what to say above them.

    Only a stub that is still there shows that a question was left out. Any other answer may be anywhere.
    """
    slot = matching.slots[position]
    if slot.role == "task":
        indices = _below_the_task(matching, position)
        why_none = _NOTHING_BELOW
    elif slot.role == "question":
        indices = _around_the_question(matching, position)
        is_a_stub = position in matching.indices and _is_as_released(matching.cells[matching.indices[position]], slot)
        why_none = "" if is_a_stub else _NO_CELL
    else:
        return [], ""
    if indices or not why_none:
        return indices, ""
    other_work = [index for index in range(len(matching.cells)) if matching.is_changed(index)]
    if other_work:
        return other_work, f"*{why_none} Here is the other work in its notebook.*"
    was_emptied = slot.role == "question" and position in matching.indices
    return [], f"*{why_none}*" if was_emptied else ""


def _is_as_released(cell: Cell, slot: Slot) -> bool:
    return squeeze(cell.source) == squeeze(slot.cell.source)


def _around_the_question(matching: Matching, position: int) -> list[int]:
    """A question's own cell if it was filled in, and the cells that were added beside it."""
    above = matching.index_above(position)
    if position not in matching.indices:
        return matching.added_below(above)
    index = matching.indices[position]
    follows_other_work = matching.role_of(above) in ("answer", *MARKED_ROLES)
    before = [] if follows_other_work else [added for added in matching.added_below(above) if added < index]
    is_typed_into_the_prompt = matching.role_of(above) in ("provided", "locked") and _has_added_prose(matching, above)
    prompt = [above] if is_typed_into_the_prompt else []
    filled_in = [index] if matching.is_changed(index) else []
    return [*prompt, *before, *filled_in, *matching.added_below(index)]


def _has_added_prose(matching: Matching, index: int) -> bool:
    return matching.cells[index].kind == "markdown" and matching.is_changed(index)


def _below_the_task(matching: Matching, position: int) -> list[int]:
    """What the student wrote in a task, and from there down to the next cell that carries marks."""
    start = matching.indices.get(position, matching.index_above(position))
    indices = [start] if position in matching.indices and matching.is_changed(start) else []
    for index in range(start + 1, len(matching.cells)):
        if matching.role_of(index) in MARKED_ROLES:
            break
        if matching.is_changed(index):
            indices.append(index)
    return indices


def _as_markdown(slot: Slot, cells: Sequence[Cell]) -> tuple[str, list[str]]:
    """An answer's cells as one text, and the doubts about its pictures."""
    texts = []
    doubts = []
    for cell in cells:
        if cell.kind == "code":
            texts.append(fenced(cell.source, "python"))
            continue
        text, doubt = with_shown_pictures(slot.name, cell.source)
        _, doubt_as_released = with_shown_pictures(slot.name, slot.cell.source)
        texts.append(text)
        if doubt and not (doubt_as_released and cell.grade_id == slot.cell.grade_id):
            doubts.append(doubt)
    return "\n\n".join(texts), list(dict.fromkeys(doubts))


def _count_attempted(matching: Matching) -> int:
    """How many answers in code were filled in. Code that stands anywhere else counts as one, if there is no other."""
    filled_in = 0
    has_other_code = False
    for index, cell in enumerate(matching.cells):
        slot = matching.slot_of(index)
        if not matching.is_changed(index):
            continue
        if slot is None:
            has_other_code |= cell.kind == "code"
        elif slot.role != "provided" and slot.cell.kind == "code":
            filled_in += 1
    return filled_in or int(has_other_code)


def _notes_on_ids(notebook: str, slots: Sequence[Slot], document: Document) -> list[str]:
    """What would have cost marks in stock nbgrader, and costs none here."""
    known = {slot.cell.grade_id for slot in slots if slot.cell.grade_id}
    uses = Counter(cell.grade_id for cell in document.cells if cell.grade_id)
    if known and not uses and not document.is_script:
        return [f"{notebook} has lost its grading metadata; the cells were found without it."]
    notes = []
    copied = sorted(grade_id for grade_id in known if uses[grade_id] > 1)
    if copied:
        notes.append(f"{notebook} has several cells for {', '.join(copied)}. All were run, and each was marked once.")
    if known and uses.keys() - known:
        notes.append(f"{notebook} has cells with grade ids that the assignment lacks. They were run as ordinary cells.")
    return notes
