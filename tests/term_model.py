"""What the manual says that a term's marks are, in as few rules as it takes. It imports nothing of the grader."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

STUDENTS = ("ann", "bob", "cy")
DUE = datetime(2027, 2, 1, 4, 59, 59, tzinfo=timezone.utc)  # the end of 31 January in New York
AUTOMATIC_MARKS = 18


@dataclass(frozen=True)
class Attempt:
    sender: str
    time: datetime  # no two have the same
    automatic: int
    answer: str  # nor the same written answer


@dataclass
class Model:
    received: set = field(default_factory=set)
    forgotten: set = field(default_factory=set)
    group: tuple = ()
    maximum: int = 2  # of the written answer
    marks: dict = field(default_factory=dict)  # by the answer, and the maximum that it was marked out of
    rule: str = "latest"

    def attempts(self, student):
        """Those that could count for the student, the latest last."""
        senders = self.group if student in self.group else (student,)
        counting = [attempt for attempt in self.received - self.forgotten if attempt.sender in senders]
        return sorted(counting, key=lambda attempt: attempt.time)

    def mark(self, attempt):
        return self.marks.get((attempt.answer, self.maximum))

    def worth(self, attempt, if_unmarked=0):
        mark = self.mark(attempt)
        earned = attempt.automatic + (if_unmarked if mark is None else mark)
        days = max(0, math.ceil((attempt.time - DUE) / timedelta(days=1)))
        return round(max(0, earned - days * (AUTOMATIC_MARKS + self.maximum) / 10), 2)

    def counting(self, student):
        """The attempt that counts. An unmarked one could still be the best, so it counts until it is marked."""
        attempts = self.attempts(student)
        if self.rule == "best":
            attempts.sort(key=lambda attempt: (self.worth(attempt, self.maximum), self.worth(attempt)))
        return attempts[-1] if attempts else None

    def was_ever_marked(self, attempt):
        return any(answer == attempt.answer for answer, _ in self.marks)

    def must_be_flagged(self, student):
        """Whether another attempt is sure to earn more than the one that counts can."""
        most = self.worth(self.counting(student), self.maximum)
        return any(self.worth(attempt) > most for attempt in self.attempts(student))

    def may_be_flagged(self, student):
        """Whether another attempt might earn more, an older mark might stand in, or the members' code differs."""
        attempts = self.attempts(student)
        counting = self.counting(student)
        mark = self.mark(counting)
        could_be_beaten = any(self.worth(attempt, mark or 0) > self.worth(counting) for attempt in attempts)
        could_be_outdated = mark is None and any(map(self.was_ever_marked, attempts))
        members_differ = len({a.sender for a in attempts}) > 1 and len({a.automatic for a in attempts}) > 1
        return could_be_beaten or could_be_outdated or members_differ
