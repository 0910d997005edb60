"""An nbgrader assignment as one lesson: its notebooks, joined end to end.

So the gradebook, the marks by hand and the reports need not know that there are several. Each cell's metadata says
which notebook it came from. A grade id that two notebooks share gets its notebook's name in front.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from grader.course.conversion import ConvertedAssignment, ConvertedNotebook
from grader.course.lessons import Item, Lesson, Notebook, RawCell, grading, headings_in, tags
from grader.course.outline import MARKED_ROLES, Cell, Outline, Role, Slot
from grader.errors import UsageError
from grader.util.markdown import fenced

_OURS = "cbow"  # the key of our metadata, in the notebook and in each cell
_PROMPT_CELLS = 3  # of text above a question, at most
_DELIMITER = re.compile(r"\b(BEGIN|END) MARK SCHEME\b")
_NOT_IN_A_GRADE_ID = re.compile(r"[^A-Za-z0-9_-]+")


@dataclass(frozen=True)
class JoinedLesson(Lesson):
    """A lesson that is an nbgrader assignment. Its two notebooks are held here, since a course has no such files."""

    source_json: bytes = b""
    release_json: bytes = b""

    def copies(self) -> tuple[bytes, bytes]:
        return self.source_json, self.release_json

    @cached_property
    def source(self) -> Notebook:
        return json.loads(self.source_json)

    @cached_property
    def release(self) -> Notebook:
        return json.loads(self.release_json)

    @property
    def title(self) -> str:
        return self.name

    @cached_property
    def notebooks(self) -> dict[str, tuple[Slot, ...]]:
        """Each notebook's released cells, by its name, in the order in which they run."""
        sources = {grading(cell)["grade_id"]: cell["source"] for cell in self.source["cells"] if grading(cell)}
        slots: dict[str, list[Slot]] = {name: [] for name in self.release["metadata"][_OURS]["notebooks"]}
        for cell in self.release["cells"]:
            name = grading(cell).get("grade_id", "")
            slot = Slot(_as_handed_out(cell), _role(cell), name, source=sources.get(name, cell["source"]))
            slots[_notebook_of(cell)].append(slot)
        return {name: tuple(found) for name, found in slots.items()}

    @cached_property
    def solution(self) -> dict[str, tuple[Cell, ...]]:
        """The cells of each notebook of the source, as a student would hand them in."""
        return {
            name: tuple(_as_handed_out(cell) for cell in self.source["cells"] if _notebook_of(cell) == name)
            for name in self.notebooks
        }

    @cached_property
    def outline(self) -> Outline:
        cells = tuple(slot.cell for slots in self.notebooks.values() for slot in slots)
        questions = tuple(item.id for item in self.questions)
        return Outline(self.name, cells, exercises=(), questions=questions, notebooks=self.notebooks)

    def answer_cells_of(self, test: str) -> list[str]:
        return self._answer_cells[test]

    @cached_property
    def _answer_cells(self) -> dict[str, list[str]]:
        """By test: the last run of answer cells above it."""
        by_test = {}
        for slots in self.notebooks.values():
            answers: list[str] = []
            are_tested = False
            for slot in slots:
                if slot.role == "test":
                    by_test[slot.name] = answers
                    are_tested = True
                elif slot.role == "answer":
                    answers = [slot.name] if are_tested else [*answers, slot.name]
                    are_tested = False
        return by_test

    def _items(self) -> Iterator[tuple[RawCell, Item]]:
        """The items. Students see a section's name and a prompt, so both come from the release."""
        graded = {grading(cell).get("grade_id"): cell for cell in self.source["cells"]}
        for notebook, slots in self.notebooks.items():
            section = notebook
            text_above: list[str] = []
            for slot in slots:
                is_prose = slot.cell.kind == "markdown" and slot.role != "question"
                if is_prose:
                    section = (section, *headings_in(slot.cell.source))[-1]
                if slot.role in MARKED_ROLES:
                    cell = graded[slot.name]
                    item = Item(slot.name, float(grading(cell).get("points", 0)), section, slot.source)
                    yield cell, _described(replace(item, notebook=notebook), slot, text_above)
                    text_above = []
                elif is_prose:
                    starts_anew = bool(headings_in(slot.cell.source))
                    text_above = [slot.cell.source] if starts_anew else [*text_above, slot.cell.source]


def join(assignment: ConvertedAssignment) -> JoinedLesson:
    names = _names_of_graded_cells(assignment.notebooks)
    return JoinedLesson(
        assignment.name,
        source_path=Path(assignment.folder),
        release_path=Path(assignment.folder),
        source_json=_joined({notebook.name: notebook.source for notebook in assignment.notebooks}, names),
        release_json=_joined({notebook.name: notebook.release for notebook in assignment.notebooks}, names),
    )


def as_stored(lesson: Lesson) -> Lesson:
    """A graded folder's copy of a lesson, as the kind of lesson that its files say it is."""
    with suppress(OSError, UsageError):  # then the files are missing or damaged, which shows when they are needed
        if _OURS in lesson.source.get("metadata", {}) and _OURS in lesson.release.get("metadata", {}):
            source_json, release_json = lesson.copies()
            return JoinedLesson(
                lesson.name, lesson.source_path, lesson.release_path, source_json=source_json, release_json=release_json
            )
    return lesson


def _described(item: Item, slot: Slot, text_above: Sequence[str]) -> Item:
    """An item with what a marker is shown of it. A task is its own prompt, and its mark scheme is the model answer."""
    if slot.role == "task":
        released_lines = slot.cell.source.split("\n")
        scheme = [line for line in slot.source.split("\n") if line not in released_lines or not line.strip()]
        scheme = [line for line in scheme if not _DELIMITER.search(line)]
        return replace(item, form="task", prompt=slot.cell.source, source="\n".join(scheme).strip())
    item = replace(item, prompt="\n\n".join(text_above[-_PROMPT_CELLS:]))
    if slot.role == "question" and slot.cell.kind == "code":
        return replace(item, form="code", source=fenced(slot.source, "python"))
    return item


def _role(cell: RawCell) -> Role:
    roles = grading(cell)
    if roles.get("task"):
        return "task"
    if roles.get("grade"):
        return "question" if roles.get("solution") or cell["cell_type"] != "code" else "test"
    if roles.get("solution"):
        return "answer"
    return "locked" if roles.get("locked") else "provided"


def _names_of_graded_cells(notebooks: Sequence[ConvertedNotebook]) -> dict[tuple[str, str], str]:
    """The grade id within the lesson of each cell that has a role, by its notebook and its grade id there."""
    places = []
    for notebook in notebooks:
        with_roles = [cell for cell in notebook.release["cells"] if _role(cell) != "provided"]
        places += [(notebook.name, grading(cell).get("grade_id", "")) for cell in with_roles]
    uses = Counter(grade_id for _, grade_id in places)

    names = {}
    taken = set(uses)
    for notebook_name, grade_id in places:
        name = grade_id
        while uses[grade_id] > 1 and name in taken:
            name = f"{_NOT_IN_A_GRADE_ID.sub('_', notebook_name)}-{name}"
        names[notebook_name, grade_id] = name
        taken.add(name)
    return names


def _joined(notebooks: dict[str, Notebook], names: dict[tuple[str, str], str]) -> bytes:
    """One notebook's JSON. It is in the last format without ids for cells, since two notebooks may share those."""
    cells = []
    for notebook_name, notebook in notebooks.items():
        for cell in notebook["cells"]:
            grade_id = grading(cell).get("grade_id", "")
            name = names.get((notebook_name, grade_id))
            origin = {"notebook": notebook_name, "id": cell.get("id"), "grade_id": grade_id if name else None}
            metadata = {_OURS: origin, "tags": tags(cell)}
            if name:
                is_graded = bool(grading(cell).get("grade")) and _role(cell) != "task"  # or it would count twice
                metadata["nbgrader"] = {**grading(cell), "grade_id": name, "grade": is_graded}
            without_id = {key: value for key, value in cell.items() if key != "id"}
            cells.append({**without_id, "metadata": metadata})
    metadata = {_OURS: {"notebooks": list(notebooks)}}
    return json.dumps({"metadata": metadata, "nbformat": 4, "nbformat_minor": 4, "cells": cells}).encode()


def _notebook_of(cell: RawCell) -> str:
    return cell["metadata"][_OURS]["notebook"]


def _as_handed_out(cell: RawCell) -> Cell:
    """A cell of the joined notebook, with the ids that it has in its own."""
    origin = cell["metadata"][_OURS]
    return Cell(
        kind="code" if cell["cell_type"] == "code" else "markdown",
        source=cell["source"],
        id=origin["id"],
        grade_id=origin["grade_id"],
        tags=tuple(tags(cell)),
    )
