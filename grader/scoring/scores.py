"""The final marks of a whole class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from grader.assignment import Adjustment, Assignment, Deadline
from grader.lms.roster import Roster
from grader.marking.results import Judged
from grader.scoring.changes import Change, changes
from grader.scoring.final_mark import FinalMark, final_mark
from grader.scoring.hand_marks import marks_that_count, uncounted
from grader.scoring.lesson_marks import LessonMarks
from grader.scoring.values import Entry, Standing


@dataclass(frozen=True)
class Scores:
    """What scoring hands to the store and to the reports."""

    final_marks: Sequence[FinalMark]  # by student, and then by lesson
    changes: Sequence[Change]
    notes: Sequence[str]  # on marks by hand that count for nobody


def score_class(
    entries: Sequence[Entry],
    *,
    lessons: Mapping[str, LessonMarks],
    verdicts: Mapping[str, Judged],
    assignment: Assignment,
    roster: Roster,
    student_id: Callable[[str], str],
    last_run: Sequence[Standing],
) -> Scores:
    """Give each entry its final mark. One whose lesson is not among `lessons` counts as not graded.

    `verdicts` are by fingerprint, and `student_id` tells whom the instructor meant by a name.
    """
    counting = {name: marks_that_count(stored.marks, stored.recorded) for name, stored in lessons.items()}
    lesson_names = {entry.submission.lesson for entry in entries}
    adjustments = {name: assignment.adjustments_for(name, student_id) for name in lesson_names}

    final_marks = []
    for entry in sorted(entries, key=lambda entry: entry.place):
        student, name = entry.place
        stored = lessons.get(name)
        final = final_mark(
            entry,
            lesson=stored.lesson if stored else None,
            judged=verdicts[entry.fingerprint] if stored and entry.fingerprint else None,
            marks=counting.get(name, {}).get(entry.slug, {}),
            deadline=assignment.deadlines.get(name, Deadline()),
            adjustment=adjustments[name].get(student, Adjustment(student)),
            enrolment=roster.by_id.get(student),
        )
        final_marks.append(final)

    notes = []
    for name, stored in lessons.items():
        notes += uncounted(name, stored.marks, stored.recorded, entries)
    return Scores(final_marks, changes(last_run, final_marks), notes)
