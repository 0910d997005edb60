"""A lesson's cells, in the form in which a student's file is compared with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from grader.util.files import digest


@dataclass(frozen=True)
class Cell:
    """One cell of a lesson or of a student's file, without its outputs."""

    kind: Literal["code", "markdown"]
    source: str
    id: str | None = None
    grade_id: str | None = None  # nbgrader's name for the cell, where the file has kept it
    tags: tuple[str, ...] = ()


# A test is marked by running it, and a question or a task by a person. A locked cell is restored before it runs.
Role = Literal["provided", "locked", "answer", "test", "question", "task"]
MARKED_ROLES: tuple[Role, ...] = ("test", "question", "task")  # of the cells that carry marks


@dataclass(frozen=True)
class Slot:
    """One cell of an nbgrader assignment's notebook, for which a student's file should have a cell."""

    cell: Cell  # as it was released
    role: Role
    name: str  # its grade id within the whole lesson; empty if it is only provided
    source: str  # with its solution, or its hidden tests


@dataclass(frozen=True)
class Outline:
    """A lesson as students receive it."""

    name: str
    cells: tuple[Cell, ...]
    exercises: tuple[str, ...]  # the functions that the student writes
    questions: tuple[str, ...]  # the grade ids of the written answers
    # The id of each prose, demo or test cell of an earlier release, by the digest of its text. Students hold copies.
    released_cells: Mapping[str, str] = field(default_factory=dict, compare=False)

    # Only an nbgrader assignment has these.
    notebooks: Mapping[str, tuple[Slot, ...]] = field(default_factory=dict, compare=False)  # by name
    handed_out: tuple[str, ...] = ()  # the paths of the files that take the place of a student's copies
    provided_code: tuple[str, ...] = ()  # its own cells and modules, which may load a student's files

    def earlier_id(self, source: str) -> str | None:
        """The id of the cell that had this text in an earlier release of the course, if one did."""
        return self.released_cells.get(digest(source))
