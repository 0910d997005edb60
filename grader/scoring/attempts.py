"""Which of a student's attempts counts, and what must be said of the others.

Under the rule "best", an answer that nobody has marked is taken to earn full marks. So it goes on the marking sheets
just as long as its attempt could be the best, and once nothing waits, the best one counts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.assignment import AttemptRule
from grader.course.lessons import Item
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.scoring.final_mark import FinalMark
from grader.scoring.hand_marks import HandMark, record_of
from grader.scoring.lateness import Timing
from grader.scoring.lesson_marks import LessonMarks, automatic_scores
from grader.scoring.placing import by_upload, made_on
from grader.scoring.values import Entry

_SAME_MARK_WITHIN = 0.005


@dataclass(frozen=True)
class Appraiser:
    """Says what any attempt at one lesson would earn, after its late penalty."""

    stored: LessonMarks
    verdicts: Mapping[str, Judged]  # by fingerprint
    timing_of: Callable[[Submission], Timing]

    def counting(self, attempts: Sequence[Entry], rule: AttemptRule) -> Entry:
        """The one of a student's attempts that counts. The order in which they are given plays no part."""
        if rule == "best":
            return max(attempts, key=self._merit)
        latest = [attempt for attempt in attempts if not attempt.submission.behind]
        return max(latest, key=lambda attempt: (self._automatic(attempt), attempt.submission.upload))

    def doubts(self, final: FinalMark, passed_over: Sequence[Entry], rule: AttemptRule) -> list[str]:
        """A doubt if another attempt would earn more than the one that counts, or might."""

        def as_marked(question: Item) -> float:
            return final.mark(question.id).score or 0

        counting = final.submission.called
        earns = final.earned - final.lateness.penalty
        worth = {attempt.submission.called: self._worth(attempt, unmarked=as_marked) for attempt in passed_over}
        better = max(sorted(worth), key=lambda called: worth[called])
        if worth[better] > earns + _SAME_MARK_WITHIN:
            comparison = f"Another attempt, {better}, would earn {worth[better]:g}, and {counting} earns {earns:g}."
            if rule == "best":
                return [f"{comparison} That one counts until its written answers are marked, since it may earn more."]
            return [f"{comparison} To count the other, use `cbow forget`, or --attempt best for the whole class."]

        if rule == "best":
            for attempt in passed_over:
                doubt = self._doubt_on(attempt, must_beat=earns)
                if doubt:
                    return [f"Another attempt, {attempt.submission.called}, may be the best. {doubt}"]
        return []

    def _doubt_on(self, attempt: Entry, *, must_beat: float) -> str:
        """Why an attempt that was passed over may have been given too little, if that could have decided."""
        out_of = self.stored.lesson.points
        judged = self._judged(attempt)
        timing = self.timing_of(attempt.submission)
        most_earned = out_of if judged.needs_look else self._earned(attempt, unmarked=_full_marks)
        least_penalty = 0 if timing.doubt() else timing.lateness(earned=most_earned, out_of=out_of).penalty
        if most_earned - least_penalty <= must_beat + _SAME_MARK_WITHIN:
            return ""
        return " ".join((*judged.notes, *judged.doubts)) if judged.needs_look else timing.doubt()

    def _merit(self, attempt: Entry) -> tuple[object, ...]:
        """A key that puts the best attempt last: by what it could earn, and then by what it is sure to."""
        is_in_doubt = self._judged(attempt).needs_look or bool(self.timing_of(attempt.submission).doubt())
        return (
            self._worth(attempt, unmarked=_full_marks),
            self._worth(attempt, unmarked=lambda _: 0),
            not is_in_doubt,
            -attempt.submission.behind,
            attempt.submission.upload,
        )

    def _worth(self, attempt: Entry, *, unmarked: Callable[[Item], float]) -> float:
        """The attempt's marks after its penalty. `unmarked` gives those of an answer that waits for a person."""
        earned = self._earned(attempt, unmarked=unmarked)
        lateness = self.timing_of(attempt.submission).lateness(earned=earned, out_of=self.stored.lesson.points)
        return round(earned - lateness.penalty, 2)

    def _earned(self, attempt: Entry, *, unmarked: Callable[[Item], float]) -> float:
        lesson = self.stored.lesson
        judged = self._judged(attempt)
        record = record_of(lesson, attempt.submission, judged)
        automatic = automatic_scores(lesson, attempt, judged)
        on_their_files = self._on_files_of(attempt.submission)

        earned = 0.0
        for item in (*lesson.tests, *lesson.questions):
            by_hand = made_on(record.basis(item.id), attempt.submission, on_their_files)
            theirs = [mark for mark in by_hand if mark.slug == attempt.slug]
            scores = [automatic.get(item.id), *(mark.score for mark in (*by_hand, *theirs))]  # the last one counts
            known = [score for score in scores if score is not None]
            earned += known[-1] if known else unmarked(item)
            earned += theirs[-1].extra if theirs else 0
        return earned

    def _automatic(self, attempt: Entry) -> float:
        return sum(result.score for result in self._judged(attempt).results.values())

    def _judged(self, attempt: Entry) -> Judged:
        return self.verdicts[attempt.fingerprint or ""]

    @cached_property
    def _on_files_of(self) -> Callable[[Submission], list[HandMark]]:
        return by_upload(self.stored.by_hand.marks)


def _full_marks(question: Item) -> float:
    return question.points
