"""What scoring starts from: the submissions that count, their cells' marks, and the last run's totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.intake.values import Submission


@dataclass(frozen=True)
class Entry:
    """A submission as a graded folder keeps it. Its code is kept with its verdicts, under the fingerprint."""

    submission: Submission
    slug: str  # the student's name for folders, and in the gradebook
    fingerprint: str | None = None  # None where no work was graded

    @property
    def place(self) -> tuple[str, str]:
        """The student's id and the lesson. Just one entry counts in each place."""
        return self.submission.student.id, self.submission.lesson

    @property
    def feedback(self) -> str:
        """The path of the feedback page, within the graded folder."""
        return f"feedback/{self.slug}/{self.submission.lesson}.html"


@dataclass(frozen=True)
class Tie:
    """What an adjustment was given for."""

    line: str  # a digest of what the instructor wrote
    work: str  # a digest of the work that it first met
    out_of: float = 0


@dataclass(frozen=True)
class Standing:
    """A final mark and what it was made of, so that the next run can say what changed."""

    student: str
    lesson: str
    status: str
    score: float | None
    upload: str  # the id of the file that counted
    items: Mapping[str, float | None]  # each cell's mark, by grade id
    by_hand: Sequence[str]  # the cells whose marks a person had a part in
    penalty: float = 0  # for lateness
    points: float = 0  # the adjustment
    out_of: float | None = None
    excused: bool = False
    called: str = ""  # the file that counted, as a note names it
    points_tie: Tie | None = None
    days_tie: Tie | None = None


class RubricMark(NamedTuple):
    """How an answer fared on one item of a rubric. It is stored as a list, so the order of its fields is fixed."""

    text: str
    points: float  # what the item is worth
    met: bool

    @property
    def earned(self) -> float:
        return self.points if self.met else 0


@dataclass(frozen=True)
class Mark:
    """One student's mark for one cell, with its history."""

    # What the gradebook holds.
    automatic: float | None = None
    by_hand: float | None = None
    extra: float = 0  # Formgrader's extra credit
    flagged: bool = False  # nbgrader's "needs manual grade"
    comment: str = ""
    # What `hand_marks.marks_that_count` adds from the ledger.
    outdated: bool = False  # it was marked by hand, and the work or the maximum has changed since
    was_out_of: float | None = None  # the maximum that it was made on, if that is another
    disputed: str = ""  # who gives which other mark
    marker: str = ""  # whose sheet it came from
    rubric: Sequence[RubricMark] = ()

    @property
    def score(self) -> float | None:
        """The mark that counts, with any extra credit. None while it waits for a person."""
        base = self.automatic if self.by_hand is None else self.by_hand
        return None if base is None else base + self.extra
