"""What the instructor has set: the options of one run, and the settings that a graded folder keeps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from grader.util.files import digest

AttemptRule = Literal["latest", "best"]  # which of a student's attempts counts
ATTEMPT_RULES: tuple[AttemptRule, ...] = ("latest", "best")


@dataclass(frozen=True)
class Deadline:
    """When a lesson is due for the class, and what lateness costs."""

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
    excused: bool | None = None

    # Once lines are laid over each other: a digest of the one that gives the points, and of the one for the days.
    points_line: str = ""
    days_line: str = ""

    def laid_over(self, earlier: "Adjustment") -> "Adjustment":
        """This adjustment, with its blanks filled from an earlier one. Both reasons are kept."""
        reasons = dict.fromkeys(reason for reason in (earlier.reason, self.reason) if reason)
        gives_days = self.days_late is not None
        gives_points = self.points is not None
        return replace(
            self,
            due=self.due or earlier.due,
            days_late=self.days_late if gives_days else earlier.days_late,
            days_line=digest(self.days_late, self.reason) if gives_days else earlier.days_line,
            points=self.points if gives_points else earlier.points,
            points_line=digest(self.points, self.reason) if gives_points else earlier.points_line,
            excused=earlier.excused if self.excused is None else self.excused,
            reason=" ".join(reasons),
            group=self.group or earlier.group,
        )


@dataclass(frozen=True)
class Limits:
    """The time and memory that one submission's code may use. Its `repr` is part of each verdict's fingerprint."""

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
    attempt: AttemptRule | None = None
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
    column: str | None = None  # of the roster, as --column gave it
    deadlines: Mapping[str, Deadline] = field(default_factory=dict)  # by lesson
    limits: Limits = Limits()
    adjustments: Mapping[str, tuple[Adjustment, ...]] = field(default_factory=dict)  # by the name of their file
    course_id: str = "cbow"  # in the gradebook, where it never changes; every folder had this one before version 1.2
    attempt: AttemptRule = "latest"
    overrules_timeout: bool = False  # --time-limit was given for an nbgrader course, and holds in place of its own

    @property
    def lessons(self) -> tuple[str, ...]:
        """The lessons that are expected of everybody."""
        return self.choice.expected

    @property
    def summed(self) -> tuple[str, ...]:
        """The lessons that the LMS's column stands for."""
        return self.choice.summed

    def adjustments_for(self, lesson: str, student_id: Callable[[str], str]) -> dict[str, Adjustment]:
        """Each student's one adjustment for a lesson, by id. `student_id` tells whom the instructor meant by a name.

        Where several files speak of one student, each thing is as the last that gives it.
        """
        merged: dict[str, Adjustment] = {}
        for lines in self.adjustments.values():
            for line in lines:
                if lesson not in line.lessons:
                    continue
                if lesson != min(line.lessons):  # points are added once, and so to the first of a line's lessons
                    line = replace(line, points=None)
                student = student_id(line.student)
                merged[student] = line.laid_over(merged.get(student, Adjustment(student)))
        return merged
