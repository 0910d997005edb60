"""A lesson's cells, in the form in which a student's file is compared with them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown"]
    source: str
    id: str | None = None
    grade_id: str | None = None  # nbgrader's name for the cell, where the file has kept it


@dataclass(frozen=True)
class Outline:
    """A lesson as students receive it."""

    name: str
    cells: tuple[Cell, ...]
    exercises: tuple[str, ...]  # the functions that the student writes
    questions: tuple[str, ...]  # the grade ids of the written answers
