"""Choose the submissions of a whole class: one for each student and lesson, even where nothing was handed in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from grader.assignment import Assignment
from grader.intake.attempts import Contenders, submissions
from grader.intake.by_sender import Senders, with_roster_times
from grader.intake.groups import Group, find_groups
from grader.intake.lesson_choice import meant_by
from grader.intake.owners import Directory
from grader.intake.values import UNKNOWN, Submission, Upload
from grader.lms import doubt_on
from grader.lms.labels import Student

_NOTHING_HANDED_IN = "Nothing was handed in for this lesson."
_SET_ASIDE = "What was handed in has been set aside by the instructor."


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
        set_aside = group.set_aside if group else found.set_aside.get(student_id, [])
        handed_in = _handed_in(student, uploads, assignment, directory)
        for contenders in _for_each_lesson(student, handed_in, group, assignment):
            contenders = [_with_last_time(submission, [*uploads, *set_aside]) for submission in contenders]
            contenders = [_with_set_aside(submission, set_aside, found.sent_again) for submission in contenders]
            chosen.append([_with_doubt_of_lms(submission, directory) for submission in contenders])

    places = {(contenders[0].student.id, contenders[0].lesson) for contenders in chosen}
    chosen += [[submission] for submission in _late_joiners(places, assignment, directory)]
    return sorted(chosen, key=lambda contenders: (contenders[0].student.id, contenders[0].lesson))


def _late_joiners(
    places: Collection[tuple[str, str]], assignment: Assignment, directory: Directory
) -> Iterator[Submission]:
    """A submission for each who is excused from a lesson, and has none among these `places`."""
    for lesson in assignment.lessons:
        for student_id, adjustment in assignment.adjustments_for(lesson, directory.find).items():
            if adjustment.excused and (student_id, lesson) not in places:
                yield _missing(Student(student_id, on_roster=False if directory.roster else None), lesson)


def _with_last_time(submission: Submission, uploads: Sequence[Upload]) -> Submission:
    """The submission with the time of the last file that came from the same LMS."""
    comparable = [upload for upload in uploads if upload.label.time and upload.label.system == submission.label.system]
    if not comparable:
        return submission
    last = max(comparable, key=lambda upload: upload.sequence)
    return replace(submission, last_sent=last.label.time)


def _with_set_aside(submission: Submission, set_aside: Sequence[Upload], sent_again: Collection[str]) -> Submission:
    """The submission with what must be said of the student's files that do not count."""
    if set_aside and submission.status == "missing":
        notes = [_SET_ASIDE if note == _NOTHING_HANDED_IN else note for note in submission.notes]
        submission = replace(submission, notes=tuple(notes))
    for name in sorted({upload.name for upload in set_aside if upload.id in sent_again}):
        submission = submission.flagged(
            f'"{name}" has been handed in again since it was set aside, and does not count.'
        )
    return submission


def _with_doubt_of_lms(submission: Submission, directory: Directory) -> Submission:
    doubt = doubt_on(submission.label, directory.roster) if submission.status == "graded" else ""
    return submission.flagged(doubt) if doubt else submission


def _handed_in(
    student: Student, uploads: Sequence[Upload], assignment: Assignment, directory: Directory
) -> dict[str, Contenders]:
    """The contenders in a student's uploads, by lesson: for the assigned ones, and any other that they meant."""
    lessons = {*assignment.lessons, *meant_by(uploads)}
    found = submissions(
        student,
        uploads,
        lessons,
        assignment.lessons,
        by_products=directory.by_products,
        outlines=directory.recogniser.outlines,
        rule=assignment.attempt,
    )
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
    return Submission(student, lesson, "missing", notes=(_NOTHING_HANDED_IN,))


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
