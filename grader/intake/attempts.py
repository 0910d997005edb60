"""Make one student's submissions out of all their files.

ranking.py decides which attempt is the latest, and attempt_notes.py words what is said about that. Earlier attempts
are offered too, since only their marks tell whether they are better.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType

from grader.assignment import AttemptRule
from grader.course.outline import Outline
from grader.intake.assembling import Part, assembled, versions
from grader.intake.attempt_notes import Note, flag_answer_elsewhere, notes_on_choice, notes_on_unreadable
from grader.intake.data_files import with_data_files
from grader.intake.left_out import flag_answers_left_out
from grader.intake.modules import modules_among, with_modules, without_loaded_modules
from grader.intake.passing_over import notes_on_changed_modules, without_handed_out
from grader.intake.ranking import Attempt, Ranking, rank
from grader.intake.values import UNKNOWN, Program, Status, Submission, Upload
from grader.lms.labels import Student

Contenders = list[Submission]  # the latest attempt, or those that tie for that, and then the earlier ones

_MOST_EARLIER_ATTEMPTS = 20  # that are marked
_NO_OUTLINES: Mapping[str, Outline] = MappingProxyType({})


def submissions(
    student: Student,
    sent: Sequence[Upload],
    lessons: Collection[str],
    assigned: Collection[str],
    *,
    by_products: tuple[str, ...] = (),
    outlines: Mapping[str, Outline] = _NO_OUTLINES,
    rule: AttemptRule = "latest",
) -> Iterator[Contenders]:
    """The contenders for each of the `lessons` that these files hold, or were meant to hold and do not.

    A file that cannot be read, and gives no hint of its lesson, is taken to be for the `assigned` ones.
    `by_products` names the files that running a lesson leaves behind, which hold no written answer.
    An nbgrader assignment needs its outline, which tells its notebooks and the files that came with it.
    """
    everything_sent = sent
    sent = without_handed_out(sent, [outlines[lesson] for lesson in lessons if lesson in outlines]) or sent
    sent = sorted(sent, key=lambda upload: (upload.name, upload.sequence, upload.id))
    modules = modules_among(sent)
    uploads = without_loaded_modules(sent, modules) or sent
    attempts = _attempts_by_lesson(uploads, lessons)
    without_work = [upload for upload in uploads if not upload.file.works]
    failures = _failures_by_lesson(without_work, lessons=lessons, assigned=assigned, attempted=set(attempts))

    for lesson in attempts:
        outline = outlines.get(lesson)  # the course may have lost it since
        provided_code = outline.provided_code if outline else ()
        has_questions = not outline or not outline.notebooks or bool(outline.questions)
        changed_modules = notes_on_changed_modules(everything_sent, outline) if outline and outline.handed_out else []
        contenders = []
        for submission, attempt in _candidates(student, attempts[lesson], failures.get(lesson, []), outline, rule):
            submission = with_modules(submission, attempt.upload, modules, provided_code)
            submission = with_data_files(submission, attempt.upload, sent, by_products, provided_code)
            submission = flag_answers_left_out(submission, attempt.work, without_work)
            if has_questions:
                submission = flag_answer_elsewhere(submission, without_work, by_products)
            contenders.append(replace(submission, notes=(*submission.notes, *changed_modules)))
        yield contenders
    for lesson in sorted(failures.keys() - attempts.keys()):
        yield [_unreadable(student, lesson, failures[lesson])]


def _attempts_by_lesson(uploads: Sequence[Upload], lessons: Collection[str]) -> dict[str, list[Attempt]]:
    attempts = defaultdict(list)
    for upload in uploads:
        for work in upload.file.works:
            if work.lesson in lessons:
                attempts[work.lesson].append(Attempt(upload, work))
    return dict(attempts)


def _failures_by_lesson(
    without_work: Sequence[Upload], *, lessons: Collection[str], assigned: Collection[str], attempted: set[str]
) -> dict[str, list[Upload]]:
    """The files that were meant as work and hold none, under each lesson that they may have been meant for.

    If the student sent nothing better, any file is taken to have been meant as work.
    """
    failed = [upload for upload in without_work if upload.file.meant_as_work and not upload.file.is_checkpoint]
    unaccounted_for = set(assigned) - attempted - {upload.file.guess for upload in failed}
    if not failed and not attempted:
        failed = list(without_work)

    failures = defaultdict(list)
    for upload in failed:
        if upload.file.guess and upload.file.guess in lessons:
            meant_for = {upload.file.guess}
        elif not attempted:
            meant_for = unaccounted_for or set(assigned) or {UNKNOWN}
        elif upload.file.broken and unaccounted_for:
            meant_for = unaccounted_for
        else:
            meant_for = attempted
        for lesson in meant_for:
            failures[lesson].append(upload)
    return dict(failures)


def _candidates(
    student: Student,
    attempts: Sequence[Attempt],
    failures: Sequence[Upload],
    outline: Outline | None,
    rule: AttemptRule,
) -> Iterator[tuple[Submission, Attempt]]:
    """The submissions that are to be marked, each with its main attempt: of several notebooks, the fullest."""
    by_notebook = defaultdict(list)
    for attempt in attempts:
        by_notebook[attempt.work.notebook].append(attempt)
    parts = {}
    for notebook in sorted(by_notebook):
        ranking = rank(by_notebook[notebook])
        parts[notebook] = [
            Part(attempt, replace(_graded(student, attempt, ranking, failures, rule), behind=behind))
            for attempt, behind in _contending(ranking)
        ]
    everything = [part for of_notebook in parts.values() for part in of_notebook]
    if not outline or not outline.notebooks:
        yield from ((part.submission, part.attempt) for part in everything)
        return
    for version, behind in versions(parts):
        fullest = max(version.values(), key=lambda part: part.attempt.work.attempted)
        yield replace(assembled(version, outline, everything, failures), behind=behind), fullest.attempt


def _contending(ranking: Ranking) -> Iterator[tuple[Attempt, int]]:
    """The attempts that are to be marked, each with how far it is behind the latest."""
    for winner in ranking.winners:
        yield winner, 0
    for behind, attempt in enumerate(ranking.earlier[:_MOST_EARLIER_ATTEMPTS], start=1):
        yield attempt, behind


def _graded(
    student: Student, chosen: Attempt, ranking: Ranking, failures: Sequence[Upload], rule: AttemptRule
) -> Submission:
    """The submission in which the chosen attempt counts."""
    work = chosen.work
    rivals = ranking.rivals_of(chosen)
    written, lenders = _written_answers(chosen, rivals)
    if rule == "best":  # then a rival with answers loses on its marks, whenever it came
        rivals = [rival for rival in rivals if not rival.is_genuine]

    notes = notes_on_choice(chosen, rivals=rivals, lenders=lenders, failures=failures)
    if rule == "best" and len(ranking.earlier) > _MOST_EARLIER_ATTEMPTS:
        notes.append(Note(f"Only the last {_MOST_EARLIER_ATTEMPTS + 1} attempts were marked.", needs_look=True))
    return replace(
        _submission_of(chosen.upload, student, work.lesson, "graded"),
        program=Program(work.code),
        written=written,
        passed_checks=work.passed_checks,
        notes=(*work.notes, *(note.text for note in notes)),
        needs_look=work.needs_look or any(note.needs_look for note in notes),
        first_sent=_first_sent(chosen, rivals),
        latest=ranking.attempts[0].upload.id,
        attempts=tuple(sorted({attempt.upload.id for attempt in ranking.attempts})),
    )


def _unreadable(student: Student, lesson: str, failures: Sequence[Upload]) -> Submission:
    """The submission of a student whose files for a lesson all failed. It stands on the likeliest to hold work."""
    likeliest_first = sorted(failures, key=lambda upload: (upload.file.broken, upload.sequence), reverse=True)
    return replace(
        _submission_of(likeliest_first[0], student, lesson, "unreadable"),
        notes=tuple(note.text for note in notes_on_unreadable(likeliest_first)),
        needs_look=True,
    )


def _submission_of(upload: Upload, student: Student, lesson: str, status: Status) -> Submission:
    origin = "/".join(upload.file.parts)
    return Submission(student, lesson, status, origin=origin, label=upload.label, upload=upload.id, called=str(upload))


def _written_answers(chosen: Attempt, rivals: Sequence[Attempt]) -> tuple[dict[str, str], list[Upload]]:
    """The written answers that count, and the other files that lent some.

    A script borrows those that it lacks from the files that came with it, since an export may have dropped its text.
    """
    written = dict(chosen.work.written)
    lenders = []
    for rival in rivals:
        came_together = rival.upload.label.time == chosen.upload.label.time
        if chosen.work.is_script and came_together and rival.work.written.keys() - written.keys():
            written = {**rival.work.written, **written}
            lenders.append(rival.upload)
    return written, lenders


def _first_sent(chosen: Attempt, rivals: Sequence[Attempt]) -> datetime | None:
    """When the very same work first came, if that was before the chosen attempt."""
    if not chosen.upload.label.time:
        return None
    for rival in reversed(rivals):  # of two copies, the earlier ranks lower
        upload = rival.upload
        came_earlier = upload.label.time and upload.sequence < chosen.upload.sequence
        if came_earlier and rival.is_copy_of(chosen) and not upload.file.is_checkpoint:
            return upload.label.time
    return None
