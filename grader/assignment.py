"""What the instructor has set: the options of one run, and the settings that a graded folder keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Deadline:
    due: datetime | None = None
    percent_a_day: float = 0  # of the lesson's marks, for each day begun
    grace_minutes: float = 0


@dataclass(frozen=True)
class Adjustment:
    """One student's circumstances. What is None or empty is as for the class."""

    student: str  # as the instructor wrote it
    due: datetime | None = None
    days_late: int | None = None
    points: float | None = None  # added to the total
    reason: str = ""
    group: str = ""
    lessons: tuple[str, ...] = ()  # those that were being graded when it was given


@dataclass(frozen=True)
class Limits:
    seconds: float = 5.0  # for one statement, or one try of an exercise
    megabytes: int = 1024


@dataclass(frozen=True)
class Options:
    """The flags of `cbow grade`. None leaves a setting as the folder remembers it."""

    paths: Sequence[Path] = ()
    roster: Path | None = None
    column: str | None = None
    lessons: Sequence[str] = ()
    adjustments: Path | None = None
    due: datetime | None = None
    late_penalty: float | None = None
    grace: float | None = None
    time_limit: float | None = None
    memory_limit: int | None = None
    jobs: int = 1
    allow_unconfined: bool = False


@dataclass(frozen=True)
class LessonChoice:
    """Which lessons were set. Only `grader.intake.lesson_choice` decides that, and its docstring has the rule."""

    # The answer.
    expected: tuple[str, ...] = ()  # of everybody
    summed: tuple[str, ...] = ()  # those that the LMS's column stands for; none, if that cannot be told
    # How firm it is, for the next run.
    named: bool = False  # by --lesson, so that no download changes it
    settled: tuple[str, ...] = ()  # each was what most of a download held, and from more than one student
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the lessons that went into each, by heading


@dataclass(frozen=True)
class Assignment:
    """A graded folder's settings. Each stays until it is given again."""

    course: str | None = None  # the folder of an instructor's own course
    choice: LessonChoice = LessonChoice()
    roster: str | None = None  # the name of our copy
    column: str | None = None
    deadlines: Mapping[str, Deadline] = field(default_factory=dict)  # by lesson
    limits: Limits = Limits()
    adjustments: Mapping[str, tuple[Adjustment, ...]] = field(default_factory=dict)  # by the name of their file
    course_id: str = "cbow"  # in the gradebook, where it never changes; every folder had this one before version 1.2

    @property
    def lessons(self) -> tuple[str, ...]:
        """The lessons that are expected of everybody."""
        return self.choice.expected

    @property
    def summed(self) -> tuple[str, ...]:
        """The lessons that the LMS's column stands for."""
        return self.choice.summed
