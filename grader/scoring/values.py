"""What scoring starts from: the submissions that count, their cells' marks, and the last run's totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.intake.values import Submission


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
    """What the gradebook holds for one cell."""

    automatic: float | None = None
    by_hand: float | None = None
    extra: float = 0
    flagged: bool = False  # nbgrader's "needs manual grade"
    comment: str = ""
    outdated: bool = False  # it was marked by hand, and the work has changed since
    disputed: str = ""  # who gives which other mark
    marker: str = ""  # whose sheet it came from
    rubric: Sequence[RubricMark] = ()

    @property
    def score(self) -> float | None:
        """None while it waits for a person."""
        base = self.automatic if self.by_hand is None else self.by_hand
        return None if base is None else base + self.extra
