"""What intake makes of a download: uploads, and from those a submission for each student and lesson.

A graded folder stores these, so their fields are part of its format.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Literal

from grader.course.outline import Cell
from grader.intake.names import is_media
from grader.lms.labels import Label, Student
from grader.util.files import digest

UNKNOWN = "unknown"  # the lesson of a file that could not be read
_LONGEST_NAME = 120  # of a file, in a note

Status = Literal["graded", "unreadable", "missing"]


@dataclass(frozen=True)
class Copy:
    """A student's copy of one notebook of an nbgrader assignment."""

    notebook: str
    cells: tuple[Cell, ...]  # its code, and the text that the student wrote; each has its slot's grade id, if any
    answers: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # the cells that a marker sees, by question


@dataclass(frozen=True)
class Work:
    """What one file holds of one lesson."""

    lesson: str
    code: tuple[str, ...]  # every code cell
    written: Mapping[str, str]  # the answers in words, by question
    attempted: int  # how many exercises are more than the stub
    is_script: bool
    notes: tuple[str, ...]
    incidental: bool = False  # the file is mainly another lesson's
    needs_look: bool = False
    passed_checks: tuple[str, ...] = ()  # the exercises that its saved output shows as passed
    copy: Copy | None = None  # only for an nbgrader assignment

    @property
    def notebook(self) -> str:
        """Which of an nbgrader assignment's notebooks it is. Empty for any other lesson."""
        return self.copy.notebook if self.copy else ""

    @property
    def untouched(self) -> bool:
        """Whether it answers nothing, like the lesson as it was handed out."""
        return not self.attempted and not self.written


@dataclass(frozen=True)
class File:
    """A file in a download, and what could be read from it. Its bytes are kept only if it is a small data file."""

    parts: tuple[str, ...]  # its path in the download
    modified: float  # when it was last saved, in seconds
    checksum: str
    meant_as_work: bool  # and not a stray, so that its problem is worth reporting
    works: tuple[Work, ...] = ()
    problem: str = ""  # why there is no work; completes a sentence that starts with the name
    guess: str | None = None  # the lesson of a file with a problem
    broken: bool = False  # it may hold work that could not be reached
    module: str | None = None  # the text of a .py file, which a notebook may import
    head: str = ""  # the start of a text file, for timestamps and receipts
    seems_to_attempt: int = 0  # how many exercises of the guessed lesson a file with a problem has code for
    data: bytes | None = None  # the bytes of a data file, unless it is too large or one of too many

    @property
    def is_checkpoint(self) -> bool:
        """Whether it is a copy that Jupyter made by itself."""
        return ".ipynb_checkpoints" in self.parts

    @property
    def is_data(self) -> bool:
        """Whether it is there only for code to read: it is no work, no document and no picture."""
        return not self.meant_as_work and not self.is_checkpoint and not is_media(self.parts[-1])


@dataclass(frozen=True)
class Upload:
    """One file, with what is known of its arrival. A graded folder keeps every one that it has seen."""

    label: Label
    file: File
    name: str  # as the student knows it
    download: str = ""  # equal for the files that came together
    utc_offset: float | None = None  # in seconds, of the computer that read it, since a zip's times have no zone

    # Where the same file was in a later download too. `sightings.py` decides whether it was handed in again.
    seen_again: tuple[datetime, ...] = ()  # the later times that a roster gave it
    saved_again: float = 0  # when it was saved, in a download that came without a roster

    # What tells it from a namesake. These are worked out in each run.
    version: int = 0  # its place among its sender's files of this name, if there are several
    sender: str = ""  # the id of a student, if several members of a group sent files

    @property
    def id(self) -> str:
        """A digest that every download of the file shares. A time that only a roster gave is no part of it."""
        label = self.label
        return digest(label.system, label.id, label.raw or str(label.time), self.name, self.file.checksum)

    @property
    def sequence(self) -> tuple[datetime, int]:
        """A key for the order of arrival: the time, and then the LMS's number. See `clock`."""
        time = self.label.time or datetime.min
        return time.replace(tzinfo=time.tzinfo or timezone.utc), self.label.order

    @property
    def clock(self) -> tuple[bool, bool]:
        """Which parts of `sequence` are known. Only with equal clocks can two sequences be compared."""
        return bool(self.label.time), bool(self.label.order)

    @property
    def last_seen(self) -> datetime | None:
        """The latest time that any download gave this file."""
        return self.seen_again[-1] if self.seen_again else self.label.time

    def was_saved_after(self, other: "Upload") -> bool:
        """Whether this file was surely saved later, even if the two were read in different time zones."""
        uncertainty = 0.0
        if self.utc_offset is not None and other.utc_offset is not None:
            uncertainty = abs(self.utc_offset - other.utc_offset)
        return self.file.modified > other.file.modified + uncertainty

    def __str__(self) -> str:
        """The upload as a note names it."""
        name = self.name
        if len(name) > _LONGEST_NAME:
            kept = _LONGEST_NAME - len("...")
            name = f"...{name[-kept:]}"

        details = []
        if self.label.time:
            details.append(f"{self.label.time:%Y-%m-%d %H:%M}")
        if self.version:
            details.append(f"upload {self.label.order}" if self.label.order else f"version {self.version}")
        if self.sender:
            details.append(f"from {self.sender}")
        return f'"{name}" ({", ".join(details)})' if details else f'"{name}"'


@dataclass(frozen=True)
class Program:
    """All the code of a submission, which is all of it that marking sees."""

    cells: tuple[str, ...] = ()  # every code cell, in the order of the file
    modules: Mapping[str, str] = field(default_factory=dict)  # the student's own .py files that it uses, by path
    files: Mapping[str, bytes] = field(default_factory=dict)  # the data files that came with it, by path
    withheld: tuple[str, ...] = ()  # the paths of data files that came with it, and were too large or many to keep
    copies: tuple[Copy, ...] = ()  # for an nbgrader assignment, the same cells by notebook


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
    own: bool = True  # the student handed the file in, and not a team-mate
    notes: tuple[str, ...] = ()
    first_sent: datetime | None = None  # if the same work came before
    needs_look: bool = False  # one of the notes asks for a person's decision
    passed_checks: tuple[str, ...] = ()  # the exercises that the file's saved output shows as passed

    # Its place among the student's attempts at the lesson.
    called: str = ""  # its file, as a note names it
    behind: int = 0  # 0 for the latest attempt, 1 for the one before, and so on
    attempts: tuple[str, ...] = ()  # the id of every file that holds one
    latest: str = ""  # the id of the latest of those
    last_sent: datetime | None = None  # when any file of the student's last came

    @property
    def main_upload(self) -> str:
        return main_upload(self.upload)

    def flagged(self, note: str) -> "Submission":
        """The submission with one more note, which asks for a person's decision."""
        return replace(self, notes=(*self.notes, note), needs_look=True)


def main_upload(upload: str) -> str:
    """The id of the file that counts, from a `Submission.upload`. That may go on with a digest of the files it uses."""
    return upload.partition("+")[0]
