"""A lesson's notebook, read as plain JSON: importing nbformat would cost seconds."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from grader.course.outline import Cell, Outline
from grader.errors import UsageError

Notebook = dict[str, Any]
RawCell = dict[str, Any]  # as in a notebook's JSON, with its source as one string

DEMO_TAG = "demo"  # a provided cell that grading skips
RELEASED_CELLS = "released_cells.json"  # see `Outline.released_cells`

# Besides `def` and `class`: `name = lambda ...` and `name = other`, and a definition inside a magic's string.
_DEFINITION = re.compile(r"(?:^[ \t]{0,16}|\\n|')(?:def|class) +(\w+) *[(:]|^(\w+) *=(?!=)", re.M)
_FUNCTION_OR_CLASS = re.compile(r"^(?:def|class) +(\w+)", re.M)
_HIDDEN_TEST = re.compile(r"""hidden_test\(\s*["'](?P<exercise>\w+)""")
_HEADING = re.compile(r"^#{1,2} +(.+)$", re.M)
_CODE_BLOCK = re.compile(r"```.*?```", re.S)


@dataclass(frozen=True)
class Item:
    """A cell that carries marks: a test, which is marked automatically, or a question, which a person marks."""

    id: str
    points: float
    section: str  # the heading above it
    source: str  # with its hidden test, or its model answer
    prompt: str = ""  # the text above a written answer
    exercise: str | None = None  # what its `hidden_test` names
    notebook: str = ""  # which of an nbgrader assignment's it is in
    form: Literal["words", "code", "task"] = "words"  # in which a question is answered

    def marks_for(self, share: float) -> float:
        return float(min(round(self.points * share, 2), self.points))


@dataclass(frozen=True)
class Lesson:
    """One lesson: its source, with the solutions, and its release, which students get."""

    name: str
    source_path: Path
    release_path: Path
    released_cells_path: Path | None = None

    def copies(self) -> tuple[bytes, bytes]:
        """The source and the release, as a graded folder keeps them."""
        return self.source_path.read_bytes(), self.release_path.read_bytes()

    @cached_property
    def source(self) -> Notebook:
        return read_notebook(self.source_path)

    @cached_property
    def release(self) -> Notebook:
        if not self.release_path.is_file():
            raise UsageError(f"{self.name} has not been built. Run `cbow build`.")
        return read_notebook(self.release_path)

    @cached_property
    def released_cells(self) -> dict[str, str]:
        """See `Outline.released_cells`. A course need not have that file."""
        path = self.released_cells_path
        if path is None or not path.is_file():
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise UsageError(f"{path} must be a JSON object, with a cell's id for each digest.") from None

    @cached_property
    def headings(self) -> list[str]:
        return [heading for cell in self.source["cells"] for heading in _headings(cell)]

    @property
    def title(self) -> str:
        return self.headings[0] if self.headings else self.name

    @cached_property
    def tests(self) -> list[Item]:
        """The items that are marked automatically: exercises, and any plain `assert` tests."""
        return [item for cell, item in self._items() if _is_test(cell)]

    @cached_property
    def questions(self) -> list[Item]:
        """The items that a person marks."""
        return [item for cell, item in self._items() if not _is_test(cell)]

    @property
    def points(self) -> float:
        """What the whole lesson is out of."""
        return sum(item.points for item in (*self.tests, *self.questions))

    @property
    def exercises(self) -> list[str]:
        return [test.exercise for test in self.tests if test.exercise]

    @cached_property
    def answer_cells(self) -> dict[str, str]:
        """The source of each solution cell, by its grade id."""
        cells = [cell for cell in self.source["cells"] if grading(cell).get("solution")]
        return {grading(cell)["grade_id"]: cell["source"] for cell in cells}

    @cached_property
    def setup(self) -> list[str]:
        """The provided code that answers may rely on: every code cell that is not graded, and not a demo."""
        return [cell["source"] for cell in self.source["cells"] if _is_setup(cell)]

    @cached_property
    def outline(self) -> Outline:
        """The release in brief. It refuses a lesson whose items have changed since it was built."""
        cells = tuple(map(_outline_cell, self.release["cells"]))
        released_ids = {cell.grade_id for cell in cells}
        if any(item.id not in released_ids for item in (*self.tests, *self.questions)):
            raise UsageError(f"{self.name} has changed since it was built. Run `cbow build`.")
        answered_in_words = {cell.grade_id for cell in cells if cell.kind == "markdown"}
        return Outline(
            self.name,
            cells,
            exercises=tuple(self.exercises),
            questions=tuple(item.id for item in self.questions if item.id in answered_in_words),
            released_cells=self.released_cells,
        )

    def own_cells(self, code: Sequence[str]) -> list[str]:
        """Those of a notebook's cells that the student wrote or changed."""
        changed = [source for source in code if source.strip() not in self._provided]
        return [source for source in changed if not self.outline.earlier_id(source)]

    @cached_property
    def cell_of(self) -> dict[str, str]:
        """The grade id of the answer cell that defines each exercise."""
        cell_of = {}
        for grade_id, source in self.answer_cells.items():
            for name in defined(source).intersection(self.exercises):
                cell_of[name] = grade_id
        return cell_of

    def answer_cells_of(self, test: str) -> list[str]:
        """The grade ids of the answer cells that a test is about."""
        return [self.cell_of[test]] if test in self.cell_of else []

    @cached_property
    def _provided(self) -> set[str]:
        released = {cell.source.strip() for cell in self.outline.cells}
        with_hidden_tests = {test.source.strip() for test in self.tests}
        return released | with_hidden_tests | {""}

    def _items(self) -> Iterator[tuple[RawCell, Item]]:
        section = self.name
        text_above = ""
        for cell in self.source["cells"]:
            metadata = grading(cell)
            if metadata.get("grade") or metadata.get("task"):
                call = _HIDDEN_TEST.search(cell["source"]) if _is_test(cell) else None
                item = Item(
                    id=metadata["grade_id"],
                    points=float(metadata.get("points", 0)),
                    section=section,
                    source=cell["source"],
                    prompt=text_above,
                    exercise=call["exercise"] if call else None,
                )
                yield cell, item
            headings = _headings(cell)
            if headings:
                section = headings[-1]
            text_above = cell["source"]


def defined(source: str) -> set[str]:
    """The names that a cell defines. It need not be valid Python."""
    return {function or variable for function, variable in _DEFINITION.findall(source)}


def functions_and_classes(source: str) -> set[str]:
    """The names of the functions and classes at a cell's top level. It need not be valid Python."""
    return set(_FUNCTION_OR_CLASS.findall(source))


def definition(name: str, cells: Sequence[str]) -> str:
    """The last of the cells that defines this name, or an empty string."""
    for source in reversed(cells):
        if name in defined(source):
            return source
    return ""


def grading(cell: RawCell) -> dict[str, Any]:
    """A cell's nbgrader metadata."""
    return cell.get("metadata", {}).get("nbgrader", {})


def tags(cell: RawCell) -> list[str]:
    return cell.get("metadata", {}).get("tags", [])


def headings_in(markdown: str) -> list[str]:
    return _HEADING.findall(_CODE_BLOCK.sub("", markdown))


def read_notebook(path: Path) -> Notebook:
    """One of the course's own notebooks, with each cell's source as one string."""
    try:
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not a valid notebook.") from None
    return notebook


def _is_test(graded_cell: RawCell) -> bool:
    metadata = grading(graded_cell)
    return graded_cell["cell_type"] == "code" and not metadata.get("solution") and not metadata.get("task")


def _is_setup(cell: RawCell) -> bool:
    is_graded = any(grading(cell).get(role) for role in ("grade", "solution", "task"))
    return cell["cell_type"] == "code" and not is_graded and DEMO_TAG not in tags(cell)


def _outline_cell(cell: RawCell) -> Cell:
    return Cell(
        kind="code" if cell["cell_type"] == "code" else "markdown",
        source=cell["source"],
        id=cell.get("id"),
        grade_id=grading(cell).get("grade_id"),
    )


def _headings(cell: RawCell) -> list[str]:
    if cell["cell_type"] != "markdown" or grading(cell).get("solution"):
        return []
    return headings_in(cell["source"])
