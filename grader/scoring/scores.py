"""The final marks of a whole class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.assignment import Adjustment, Assignment, Deadline
from grader.intake.values import Submission
from grader.lms.roster import Roster
from grader.marking.results import Judged
from grader.scoring.adjusted import with_ties
from grader.scoring.attempts import Appraiser
from grader.scoring.final_mark import FinalMark, final_mark
from grader.scoring.hand_marks import marks_that_count
from grader.scoring.lateness import Timing
from grader.scoring.lesson_marks import LessonMarks, uncounted, with_verdicts
from grader.scoring.values import Entry, Standing


@dataclass(frozen=True)
class Policy:
    """What the instructor and the roster say of each student."""

    assignment: Assignment
    roster: Roster
    student_id: Callable[[str], str]  # tells whom the instructor meant by a name
    _adjustments: dict[str, Mapping[str, Adjustment]] = field(default_factory=dict)  # by lesson, as they are needed

    def timing_of(self, submission: Submission) -> Timing:
        student = submission.student.id
        lesson = submission.lesson
        if lesson not in self._adjustments:
            self._adjustments[lesson] = self.assignment.adjustments_for(lesson, self.student_id)
        return Timing(
            submission,
            deadline=self.assignment.deadlines.get(lesson, Deadline()),
            adjustment=self._adjustments[lesson].get(student, Adjustment(student)),
            enrolment=self.roster.by_id.get(student),
        )


@dataclass(frozen=True)
class Scores:
    """What scoring hands to the store and to the reports."""

    final_marks: Sequence[FinalMark]  # by student, and then by lesson
    passed_over: Sequence[Entry]  # the attempts that were marked, and do not count
    lessons: Sequence[LessonMarks]
    notes: Sequence[str]  # on marks by hand that count for nobody

    @property
    def entries(self) -> list[Entry]:
        return [final.entry for final in self.final_marks]


def score_class(
    attempts: Sequence[Entry],
    *,
    stored: Mapping[str, LessonMarks],
    verdicts: Mapping[str, Judged],
    policy: Policy,
    last_entries: Sequence[Entry],
    last_run: Sequence[Standing],
) -> Scores:
    """Choose among the `attempts`, and give each student and lesson a final mark.

    `stored` has the gradebook's marks by lesson, and `verdicts` are by fingerprint.
    """
    appraisers = {name: Appraiser(marks, verdicts, policy.timing_of) for name, marks in stored.items()}
    rule = policy.assignment.attempt
    entries = []
    passed_over: dict[tuple[str, str], list[Entry]] = {}
    for place, rivals in _by_place(attempts).items():
        _, name = place
        entry = appraisers[name].counting(rivals, rule) if len(rivals) > 1 else rivals[0]
        entries.append(entry)
        passed_over[place] = [rival for rival in rivals if rival is not entry]

    lessons = {
        name: with_verdicts(marks, entries, earlier=last_entries, verdicts=verdicts) for name, marks in stored.items()
    }
    counting = {name: marks_that_count(marks.marks, marks.recorded) for name, marks in lessons.items()}
    standings = {(standing.student, standing.lesson): standing for standing in last_run}

    final_marks = []
    for entry in entries:
        name = entry.submission.lesson
        lesson = lessons.get(name)
        final = final_mark(
            entry,
            lesson=lesson.lesson if lesson else None,
            judged=verdicts[entry.fingerprint] if entry.fingerprint else None,
            marks=counting[name][entry.slug] if entry.fingerprint else {},
            timing=policy.timing_of(entry.submission),
        )
        record = lesson.recorded[entry.slug] if lesson and entry.fingerprint else None
        final = with_ties(final, record, standings.get(entry.place))

        others = passed_over[entry.place]
        if others:
            final = final.doubting(appraisers[name].doubts(final, others, rule))
        if others and rule == "best":
            remark = f"Of {len(others) + 1} attempts, {entry.submission.called} counts as the best."
            final = replace(final, remarks=(*final.remarks, remark))
        final_marks.append(final)

    notes = [note for marks in lessons.values() for note in uncounted(marks, entries)]
    all_passed_over = [rival for rivals in passed_over.values() for rival in rivals]
    return Scores(final_marks, all_passed_over, list(lessons.values()), notes)


def _by_place(attempts: Sequence[Entry]) -> dict[tuple[str, str], list[Entry]]:
    """The attempts of each student at each lesson, sorted by both, and then with the latest first."""
    by_place: dict[tuple[str, str], list[Entry]] = {}
    for attempt in sorted(attempts, key=lambda entry: (entry.place, entry.submission.behind, entry.submission.upload)):
        by_place.setdefault(attempt.place, []).append(attempt)
    return by_place
