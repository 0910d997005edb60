"""The plain values that pass between the stages of `cbow grade`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from checker.blocks import Block
from grader.util.files import digest

UNKNOWN = "unknown"  # the lesson of a file that could not be read
_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\((data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+)\)")

Status = Literal["graded", "unreadable", "missing"]
Failure = Literal["", "syntax error", "crash", "time-out", "out of memory"]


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
class Label:
    """What a file's name or place says of it: whose it is, and when it came."""

    system: str  # an LMS, or "plain"
    id: str
    name: str = ""
    file: str = ""  # the name that the student gave the file
    time: datetime | None = None
    order: int = 0  # where the LMS gives no time, but numbers its uploads
    late: bool = False
    raw: str = ""  # the LMS's whole name for the file or folder


@dataclass(frozen=True)
class Work:
    """What one file holds of one lesson."""

    lesson: str
    code: tuple[str, ...]
    written: Mapping[str, str]
    attempted: int  # exercises that are more than the stub
    is_script: bool
    notes: tuple[str, ...]
    incidental: bool = False  # the file is mainly another lesson's
    needs_look: bool = False

    @property
    def untouched(self) -> bool:
        return not self.attempted and not self.written


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its path in the download
    modified: float
    checksum: str
    meant_as_work: bool
    works: tuple[Work, ...] = ()
    problem: str = ""  # why there is no work; completes a sentence that starts with the name
    guess: str | None = None  # the lesson of a file with a problem
    broken: bool = False  # it may hold work that could not be reached
    module: str | None = None  # the text of a .py file, which a notebook may import
    head: str = ""  # the start of a text file, for timestamps and receipts

    @property
    def is_checkpoint(self) -> bool:
        return ".ipynb_checkpoints" in self.parts


@dataclass(frozen=True)
class Upload:
    """One file, with what is known of its arrival. A graded folder keeps every one that it has seen."""

    label: Label
    file: File
    name: str  # as the student knows it
    download: str = ""  # equal for the files that came together

    @property
    def id(self) -> str:
        """The same in every download that holds it. A time that only a roster gave is no part of it."""
        label = self.label
        return digest(label.system, label.id, label.raw or str(label.time), self.name, self.file.checksum)

    @property
    def sequence(self) -> tuple[datetime, int]:
        time = self.label.time or datetime.min
        return time.replace(tzinfo=time.tzinfo or timezone.utc), self.label.order

    @property
    def clock(self) -> tuple[bool, bool]:
        """Only with equal clocks can two sequences be compared."""
        return bool(self.label.time), bool(self.label.order)

    def __str__(self) -> str:
        name = self.name if len(self.name) <= 120 else f"...{self.name[-117:]}"
        return f'"{name}" ({self.label.time:%Y-%m-%d %H:%M})' if self.label.time else f'"{name}"'


@dataclass(frozen=True)
class Program:
    cells: tuple[str, ...] = ()  # every code cell, in the order of the file
    modules: Mapping[str, str] = field(default_factory=dict)  # the student's own .py files that it uses, by path


@dataclass(frozen=True)
class Submission:
    """What counts as one student's work on one lesson."""

    student: Student
    lesson: str
    status: Status
    program: Program = Program()
    written: Mapping[str, str] = field(default_factory=dict)  # by question; unanswered ones are left out
    origin: str = ""  # the file's name inside the download
    label: Label = Label("plain", "")  # its time is naive where the LMS gives no time zone
    upload: str = ""  # the id of the file that counts
    group: str = ""
    own: bool = True  # and not a team-mate's file
    notes: tuple[str, ...] = ()
    first_sent: datetime | None = None  # if the same work came before
    needs_look: bool = False  # one of the notes asks for a person's decision

    def flagged(self, note: str) -> "Submission":
        return replace(self, notes=(*self.notes, note), needs_look=True)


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
class Result:
    """The verdict on one test cell."""

    score: float
    attempted: bool
    mistakes: Sequence[str]
    message: str
    criteria: Sequence[tuple[str, float, str]]  # label, marks, and "passed", "failed" or "not tried"
    sections: Sequence[str]  # the headings of the lesson to go back to
    behaviour: str  # equal for wrong answers that give the same results
    code: str = ""  # the cell that the verdict is about
    carried_from: Sequence[str] = ()  # the earlier exercises that were replaced by right ones
    failure: Failure = ""  # why it gave no results at all
    lines: Sequence[str] = ()  # the student's lines in which the fault was found
    kind: str = ""  # of a fault that is on no list
    advice: Mapping[str, str] = field(default_factory=dict)  # for each of its listed mistakes
    blocks: Sequence[Block] = ()  # the message, for a page; none if it was cut short, or stored before version 1.2


@dataclass(frozen=True)
class Judged:
    """Some code, and what came of running it."""

    code: Sequence[str]
    results: Mapping[str, Result]
    notes: Sequence[str]
    needs_look: bool
    modules: Mapping[str, str] = field(default_factory=dict)
    unsure: bool = False  # the machine may have been at fault, so the next run tries again

    def code_of(self, name: str) -> str:
        return self.results[name].code if name in self.results else ""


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

    @property
    def lessons(self) -> tuple[str, ...]:
        """The lessons that are expected of everybody."""
        return self.choice.expected

    @property
    def summed(self) -> tuple[str, ...]:
        """The lessons that the LMS's column stands for."""
        return self.choice.summed


@dataclass(frozen=True)
class Entry:
    """The submission that counts. Its code is kept with its verdict, under the fingerprint."""

    submission: Submission
    slug: str  # the student's name for folders, and in the gradebook
    fingerprint: str | None = None

    @property
    def place(self) -> tuple[str, str]:
        return self.submission.student.id, self.submission.lesson

    @property
    def feedback(self) -> str:
        return f"feedback/{self.slug}/{self.submission.lesson}.html"


@dataclass(frozen=True)
class Standing:
    """A mark and what it was made of, so that the next run can say what changed."""

    student: str
    lesson: str
    status: str
    score: float | None
    upload: str
    items: Mapping[str, float | None]
    by_hand: Sequence[str]
    penalty: float = 0
    points: float = 0


@dataclass(frozen=True)
class Mark:
    """What the gradebook holds for one cell."""

    automatic: float | None = None
    by_hand: float | None = None
    extra: float = 0
    flagged: bool = False  # nbgrader's "needs manual grade"
    comment: str = ""
    outdated: bool = False  # it was marked by hand, and the work has changed since
    disputed: str = ""  # who gives which other mark
    marker: str = ""  # whose sheet it came from
    rubric: Sequence[tuple[str, float, bool]] = ()  # each item, its marks, and whether it was met

    @property
    def score(self) -> float | None:
        """None while it waits for a person."""
        base = self.automatic if self.by_hand is None else self.by_hand
        return None if base is None else base + self.extra


def split_pictures(answer: str) -> tuple[str, list[str]]:
    """A written answer's words, and the addresses of its pictures, which hold nothing but an image's bytes."""
    return _PICTURE.sub("[picture]", answer), _PICTURE.findall(answer)
