"""What lateness costs one student.

`Timing` answers three questions, each in one method, and a new rule of lateness goes into one of them:

    due        When was the work due for this student?    (another source of extensions)
    days_late  How many days late is it?                  (weekends that do not count, free days)
    penalty    What do those days cost?                   (a cap, a flat fee)

A reason to distrust the answers goes into `doubt`, and gets the submission flagged.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from grader.assignment import Adjustment, Deadline
from grader.intake.values import Submission
from grader.lms import SYSTEMS
from grader.lms.roster import Enrolment
from grader.util.clocks import time_after

_SHORTEST_EXTENSION = timedelta(minutes=1)  # up to this, the LMS's date is the class's own, give or take its seconds
_GIVE_DAYS_LATE = "so no penalty could be applied. Give days_late in --adjustments."


@dataclass(frozen=True)
class Lateness:
    """How late a submission is, and what that costs."""

    late: bool = False
    days: int | None = None  # None where there is no due date, or no time
    penalty: float = 0
    doubt: str = ""  # why a person should check it
    untimed: bool = False  # a penalty is set, and nothing says when the work came


@dataclass(frozen=True)
class Timing:
    """All that is known of when a submission was due, and of when it came."""

    submission: Submission
    deadline: Deadline
    adjustment: Adjustment
    enrolment: Enrolment | None

    def lateness(self, *, earned: float, out_of: float) -> Lateness:
        """The lateness of work that has `earned` these marks."""
        days = self.days_late()
        if days is None:
            untimed = bool(self.deadline.percent_a_day) and self.submission.label.system not in SYSTEMS
            return Lateness(late=self._lms_calls_it_late(), doubt=self.doubt(), untimed=untimed)
        penalty = self.penalty(days, earned=earned, out_of=out_of)
        return Lateness(late=days > 0, days=days, penalty=penalty, doubt=self.doubt())

    def due(self) -> datetime | None:
        """The date in the adjustments, or else an extension that the LMS granted, or else the class's date."""
        return self.adjustment.due or self._extension() or self.deadline.due

    def days_late(self) -> int | None:
        """The days in the adjustments, or else those on the clock. None if neither tells."""
        given = self.adjustment.days_late
        if given is None:
            return self._days_begun(self.submission.label.time)
        by_lms = self.days_by_lms()
        is_earlier_attempt = bool(self.submission.behind)  # the days were given for the latest
        return min(given, by_lms) if is_earlier_attempt and by_lms is not None else given

    def days_by_lms(self) -> int | None:
        """The days on the clock, or 0 where an LMS that gives no times does not call the work late."""
        system = SYSTEMS.get(self.submission.label.system)
        if system and not system.timed and not self._lms_calls_it_late():
            return 0
        return self._days_begun(self.submission.label.time)

    def penalty(self, days: int, *, earned: float, out_of: float) -> float:
        """A share of the lesson's marks for each day, but never more than the work has earned."""
        cost = out_of * days * self.deadline.percent_a_day / 100
        return round(max(0, min(earned, cost)), 2)

    def doubt(self) -> str:
        """The weightiest reason for a person to check the penalty, or nothing."""
        days = self.days_late()
        if self._roster_has_a_later_time():
            return "The roster has a later submission than the file that was graded. Download the submissions again."
        if days is None:
            return self._doubt_without_days()
        if days and self.deadline.percent_a_day and self._lacks_a_time_of_its_own():
            return "This attempt is taken to be as late as the last one, since its own time is not known."
        if self.adjustment.days_late and not self.deadline.percent_a_day:
            return "The days late cost nothing, because no --late-penalty was given."
        if days and self._is_due_before_the_class():
            return "The due date in the adjustments is before the class's. Is its year right?"
        if self.adjustment.days_late is None:
            return self._doubt_on_counted_days(days)
        return self._doubt_on_given_days(days)

    def _doubt_without_days(self) -> str:
        """A doubt for work that may be late, where nothing tells by how much."""
        system = SYSTEMS.get(self.submission.label.system)
        if self.due() and system and system.timed:
            return f"The time of handing in is missing, or could not be read in just one way, {_GIVE_DAYS_LATE}"
        if self._lms_calls_it_late() and self.deadline.percent_a_day:
            return f"The LMS calls this work late, and does not say by how much, {_GIVE_DAYS_LATE}"
        return ""

    def _doubt_on_counted_days(self, days: int) -> str:
        """A doubt on whether the file's time is the one to count from."""
        days_when_first_sent = self._days_begun(self.submission.first_sent)
        if self.deadline.percent_a_day and days_when_first_sent is not None and days_when_first_sent < days:
            return "The same work came earlier too, and the later time counts. For the earlier, give days_late."
        return ""

    def _doubt_on_given_days(self, days: int) -> str:
        """A doubt for adjustments that contradict themselves."""
        counted = self._days_begun(self.submission.label.time)
        if self.adjustment.due and counted not in (None, days):
            return f"The adjustments give days_late, which counts, and a due date that would make it {counted}."
        return ""

    def _days_begun(self, time: datetime | None) -> int | None:
        """The days begun from the end of the grace until `time`."""
        due = self.due()
        if not due or not time:
            return None
        overdue = time_after(time, due) - timedelta(minutes=self.deadline.grace_minutes)
        return max(0, math.ceil(overdue / timedelta(days=1)))

    def _extension(self) -> datetime | None:
        """The LMS's date for this student, if it is later than the class's."""
        granted = self.enrolment.extension if self.enrolment else None
        if granted and self.deadline.due and time_after(granted, self.deadline.due) > _SHORTEST_EXTENSION:
            return granted.replace(tzinfo=granted.tzinfo or self.deadline.due.tzinfo)
        return None

    def _is_due_before_the_class(self) -> bool:
        if not self.adjustment.due or not self.deadline.due:
            return False
        return time_after(self.adjustment.due, self.deadline.due) < timedelta(0)

    def _roster_has_a_later_time(self) -> bool:
        on_roster = self.enrolment.submitted_at if self.enrolment else None
        on_file = self.submission.last_sent or self.submission.label.time
        return bool(on_roster and on_file and time_after(on_roster, on_file) > timedelta(0))

    def _lacks_a_time_of_its_own(self) -> bool:
        """Whether this is an earlier attempt, for which nothing tells that it came any sooner than the last."""
        time = self.submission.label.time
        return bool(self.submission.behind) and (time is None or time == self.submission.last_sent)

    def _lms_calls_it_late(self) -> bool:
        return self.submission.label.late or bool(self.enrolment and self.enrolment.late)
