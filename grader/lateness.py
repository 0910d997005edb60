"""Due dates, and what lateness costs."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.parser import isoparse

from grader.errors import UsageError
from grader.values import Submission


@dataclass(frozen=True)
class Deadline:
    due: datetime
    percent_a_day: float = 0  # of the lesson's marks, for each day begun


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    days: int | None = None  # None where there is no due date, or the LMS gives no time
    penalty: float = 0


def parse_due(text: str) -> datetime:
    """Only the year-first form, since 01/02 is two different days. A bare date means its last second."""
    try:
        if not re.match(r"\d{4}-\d\d-\d\d", text.strip()):
            raise ValueError
        due = isoparse(re.sub(r" (?=[+-]\d|Z$)", "", text.strip()).replace(" UTC", "Z"))
    except ValueError:
        raise UsageError(f'Cannot read the due date "{text}". Write it like "2027-01-31 23:59".') from None
    return due + timedelta(days=1, microseconds=-1) if len(text.strip()) == 10 else due


def lateness(submission: Submission, deadline: Deadline | None, score: float, max_score: float) -> Lateness:
    if deadline is None or submission.submitted_at is None:
        return Lateness(submission.marked_late)
    handed_in, due = submission.submitted_at, deadline.due
    if handed_in.tzinfo is None:  # the LMS shows the course's own clock, and so does the due date
        due = due.replace(tzinfo=None)
    elif due.tzinfo is None:
        due = due.astimezone()
    days = max(0, math.ceil((handed_in - due) / timedelta(days=1)))
    return Lateness(days > 0, days, round(min(score, max_score * days * deadline.percent_a_day / 100), 2))
