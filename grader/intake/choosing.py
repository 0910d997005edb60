"""Choose the submissions of a whole class: one for each student and lesson, even where nothing was handed in."""

from collections.abc import Collection, Iterator, Sequence

from grader.assignment import Assignment
from grader.intake.attempts import Contenders, submissions
from grader.intake.by_sender import Senders, with_roster_times
from grader.intake.groups import Group, find_groups
from grader.intake.lesson_choice import meant_by
from grader.intake.owners import Directory
from grader.intake.values import UNKNOWN, Submission, Upload
from grader.lms.labels import Student


def choose(found: Senders, assignment: Assignment, directory: Directory) -> list[Contenders]:
    """The contenders for each student and lesson, sorted by both."""
    found = with_roster_times(found, directory)
    groups = find_groups(found, assignment, directory)
    student_ids = set(found.students) - groups.stand_ins
    if not directory.roster:  # then a member who sent nothing is known only from the adjustments
        student_ids.update(groups.by_member)

    chosen: list[Contenders] = []
    for student_id in sorted(student_ids):
        student = found.students.get(student_id, Student(student_id))
        group = groups.by_member.get(student_id)
        uploads = group.uploads if group else found.sent.get(student_id, [])
        handed_in = _handed_in(student, uploads, assignment, directory.by_products)
        chosen += _for_each_lesson(student, handed_in, group, assignment)
    return chosen


def _handed_in(
    student: Student, uploads: Sequence[Upload], assignment: Assignment, by_products: tuple[str, ...]
) -> dict[str, Contenders]:
    """The contenders in a student's uploads, by lesson: for the assigned ones, and any other that they meant."""
    lessons = {*assignment.lessons, *meant_by(uploads)}
    found = submissions(student, uploads, lessons, assignment.lessons, by_products=by_products, rule=assignment.attempt)
    return {contenders[0].lesson: contenders for contenders in found}


def _for_each_lesson(
    student: Student, handed_in: dict[str, Contenders], group: Group | None, assignment: Assignment
) -> Iterator[Contenders]:
    """One student's contenders, with their flags. Of somebody who is not on the roster, nothing is missing."""
    expected = () if student.on_roster is False else assignment.lessons
    for lesson in sorted({*expected, *handed_in}):
        contenders = handed_in.get(lesson) or [_missing(student, lesson)]
        if group:
            contenders = [group.share(submission) for submission in contenders]
        for flag in _flags(student, lesson, handed_in.keys(), assignment):
            contenders = [submission.flagged(flag) for submission in contenders]
        yield contenders


def _missing(student: Student, lesson: str) -> Submission:
    return Submission(student, lesson, "missing", notes=("Nothing was handed in for this lesson.",))


def _flags(student: Student, lesson: str, handed_in: Collection[str], assignment: Assignment) -> Iterator[str]:
    """Where a student's submission for a lesson does not fit the class. `handed_in` names all that they sent."""
    assigned = assignment.lessons
    unassigned = sorted(set(handed_in) - {*assigned, UNKNOWN})
    is_missing = lesson not in handed_in
    if lesson in unassigned or (unassigned and is_missing):
        yield f"This student sent {' and '.join(unassigned)}, where the class sent {' and '.join(assigned)}."
    if is_missing:
        return
    if len(assigned) > 1 and not assignment.summed:
        yield f"This is {lesson}, and others sent another lesson."
    if student.on_roster is False:
        yield "This student is not on the roster."
