"""A lesson's notebook, read as plain JSON: importing nbformat would cost seconds."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.course.outline import Cell, Outline
from grader.errors import UsageError
from grader.util.files import digest

Notebook = dict[str, Any]

DEMO_TAG = "demo"  # a provided cell that grading skips
_HOMES = (Path(__file__).parents[1] / "bundled", Path(__file__).parents[2])
_RELEASED = json.loads(
    next(path for home in _HOMES for path in home.glob("exercises/released_cells.json")).read_bytes()
)
# Besides `def name(`: `name = lambda ...` and `name = other`, and a definition inside a magic's string.
_DEFINITION = re.compile(r"(?:^[ \t]{0,16}|\\n|')def +(\w+) *\(|^(\w+) *=(?!=)", re.M)
_FUNCTION = re.compile(r"^def (\w+)\(.*(?:\n(?:[ \t)].*)?)*", re.M)


@dataclass(frozen=True)
class Item:
    """A cell that carries marks."""

    id: str
    points: float
    section: str  # the heading above it
    source: str  # with its hidden test, or its model answer
    prompt: str = ""  # the text above a written answer
    exercise: str | None = None  # what its `hidden_test` names

    def marks_for(self, share: float) -> float:
        return float(min(round(self.points * share, 2), self.points))


@dataclass(frozen=True)
class Lesson:
    name: str
    source_path: Path
    release_path: Path

    @cached_property
    def source(self) -> Notebook:
        return read_notebook(self.source_path)

    @cached_property
    def release(self) -> Notebook:
        if not self.release_path.is_file():
            raise UsageError(f"{self.name} has not been built. Run `cbow build`.")
        return read_notebook(self.release_path)

    @cached_property
    def headings(self) -> list[str]:
        return [heading for cell in self.source["cells"] for heading in _headings(cell)]

    @property
    def title(self) -> str:
        return self.headings[0] if self.headings else self.name

    @cached_property
    def tests(self) -> list[Item]:
        """The automatic items: exercises, and any plain `assert` tests."""
        return self._items(automatic=True)

    @cached_property
    def questions(self) -> list[Item]:
        return self._items(automatic=False)

    @property
    def exercises(self) -> list[str]:
        return [test.exercise for test in self.tests if test.exercise]

    @cached_property
    def answer_cells(self) -> dict[str, str]:
        """The source of each solution cell, by its grade id."""
        return {grading(c)["grade_id"]: c["source"] for c in self.source["cells"] if grading(c).get("solution")}

    @cached_property
    def setup(self) -> list[str]:
        """The provided code that answers may rely on: every cell that is not graded, and not a demo."""
        code = (cell for cell in self.source["cells"] if cell["cell_type"] == "code")
        graded = ("grade", "solution", "task")
        return [c["source"] for c in code if DEMO_TAG not in tags(c) and not any(map(grading(c).get, graded))]

    @cached_property
    def outline(self) -> Outline:
        released = {grading(cell).get("grade_id") for cell in self.release["cells"]}
        if any(item.id not in released for item in (*self.tests, *self.questions)):
            raise UsageError(f"{self.name} has changed since it was built. Run `cbow build`.")
        cells = tuple(
            Cell(
                "code" if c["cell_type"] == "code" else "markdown", c["source"], c.get("id"), grading(c).get("grade_id")
            )
            for c in self.release["cells"]
        )
        worded = {cell.grade_id for cell in cells if cell.kind == "markdown"}
        questions = tuple(item.id for item in self.questions if item.id in worded)
        return Outline(self.name, cells, tuple(self.exercises), questions)

    def own_cells(self, code: Sequence[str]) -> list[str]:
        """The cells that a student wrote or changed."""
        return [source for source in code if source.strip() not in self._provided and not earlier_id(source)]

    @cached_property
    def cell_of(self) -> dict[str, str]:
        """The grade id of the answer cell that defines each exercise."""
        return {name: cell for cell, text in self.answer_cells.items() for name in defined(text) & {*self.exercises}}

    @cached_property
    def wrappers(self) -> dict[str, str]:
        """The exercises that are given whole, in order to try a class or a loop of the student's. By name."""
        cells = (
            cell for cell in self.release["cells"] if grading(cell).get("solution") and cell["cell_type"] == "code"
        )
        found = (one for cell in cells for one in _FUNCTION.finditer(cell["source"]))
        return {one[1]: one[0] for one in found if one[1] in self.exercises and "NotImplementedError" not in one[0]}

    @cached_property
    def _provided(self) -> set[str]:
        sources = [*(cell.source for cell in self.outline.cells), *(test.source for test in self.tests), ""]
        return {source.strip() for source in sources}

    def _items(self, automatic: bool) -> list[Item]:
        items, section, above = [], self.name, ""
        for cell in self.source["cells"]:
            meta = grading(cell)
            if meta.get("grade") or meta.get("task"):
                is_test = cell["cell_type"] == "code" and not meta.get("solution") and not meta.get("task")
                named = re.search(r"""hidden_test\(\s*["'](\w+)""", cell["source"]) if is_test else None
                if is_test == automatic:
                    points, exercise = float(meta.get("points", 0)), named[1] if named else None
                    items.append(Item(meta["grade_id"], points, section, cell["source"], above, exercise))
            section = (_headings(cell) or [section])[-1]
            above = cell["source"]
        return items


def earlier_id(source: str) -> str | None:
    """The id of the prose, demo or test cell that an earlier release had with this text. Students hold copies."""
    return _RELEASED.get(digest(source))


def defined(source: str) -> set[str]:
    """The names that a cell defines. It need not be valid Python."""
    return {function or value for function, value in _DEFINITION.findall(source)}


def definition(name: str, cells: Sequence[str]) -> str:
    return next((source for source in reversed(cells) if name in defined(source)), "")


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def grading(cell: dict[str, Any]) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def tags(cell: dict[str, Any]) -> list[str]:
    return cell.get("metadata", {}).get("tags", [])


def read_notebook(path: Path) -> Notebook:
    try:
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not a valid notebook.") from None
    return notebook


def _headings(cell: dict[str, Any]) -> list[str]:
    if cell["cell_type"] != "markdown" or grading(cell).get("solution"):
        return []
    return re.findall(r"^#{1,2} +(.+)$", re.sub(r"(?s)```.*?```", "", cell["source"]), re.M)
