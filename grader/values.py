"""The plain values that pass between the stages of `cbow grade`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Status = Literal["graded", "unreadable", "missing"]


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


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    on_roster: bool | None = None  # None when there is no roster


@dataclass(frozen=True)
class Submission:
    """What counts as one student's work on one lesson."""

    student: Student
    lesson: str
    status: Status
    code: tuple[str, ...] = ()  # every code cell, in the order of the file
    written: Mapping[str, str] = field(default_factory=dict)  # by question; unanswered ones are left out
    origin: str = ""  # the file's name inside the download
    submitted_at: datetime | None = None  # naive where the LMS gives no time zone
    marked_late: bool = False  # the LMS says so, with or without a time
    notes: tuple[str, ...] = ()
    needs_look: bool = False  # one of the notes asks for a person's decision


@dataclass(frozen=True)
class Result:
    """The verdict on one test cell."""

    score: float
    attempted: bool
    mistakes: Sequence[str]
    message: str
    criteria: Sequence[tuple[str, float, str]]  # label, marks, and "passed", "failed" or "not tried"
    sections: Sequence[str]  # the headings of the lesson to go back to
    behaviour: str  # equal for wrong answers that give the same results


@dataclass(frozen=True)
class Judged:
    """Some code, and what came of running it."""

    code: Sequence[str]
    results: Mapping[str, Result]
    notes: Sequence[str]
    needs_look: bool


@dataclass(frozen=True)
class Entry:
    """A submission as a graded folder remembers it. Its code is kept apart, under the fingerprint."""

    submission: Submission
    fingerprint: str | None = None
    # Marks entered by hand for work that has since changed. Each is flagged until it is entered anew.
    outdated: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Mark:
    """What the gradebook holds for one cell."""

    automatic: float | None = None
    by_hand: float | None = None
    extra: float = 0
    flagged: bool = False  # nbgrader's "needs manual grade"
    comment: str = ""

    @property
    def score(self) -> float | None:
        """None while it waits for a person."""
        base = self.automatic if self.by_hand is None else self.by_hand
        return None if base is None else base + self.extra
