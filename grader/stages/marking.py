"""The stage in which students' code runs."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from grader.assignment import Limits, Options
from grader.course import Course
from grader.errors import UsageError
from grader.execution.launchers import Launcher, open_launcher
from grader.intake.attempts import Contenders, submissions
from grader.intake.uploads import receive_one
from grader.intake.values import Program, Submission
from grader.lms.labels import Student
from grader.lms.roster import Roster
from grader.marking.lesson_grader import LessonGrader
from grader.marking.pool import Unmarked, mark_all, warm_for
from grader.marking.results import Judged
from grader.scoring.values import Entry
from grader.stages.logs import log, log_stage
from grader.stages.taking_in import Given, directory_of
from grader.store.ledger import Ledger


@dataclass(frozen=True)
class Marked:
    """The attempts that were marked."""

    attempts: Sequence[Entry]  # one or more for each student and lesson
    verdicts: Mapping[str, Judged]  # by fingerprint


def mark(given: Given, ledger: Ledger, chosen: Sequence[Contenders], launcher: Launcher) -> Marked:
    """Judge the code that the folder has not seen. Code that several students share is run once."""
    started = time.perf_counter()
    verdicts = given.folder.open_verdicts()
    graders = _graders(given, ledger.assignment.limits, chosen)

    programs = {}  # by fingerprint
    attempts = []
    for attempt in chain.from_iterable(chosen):
        fingerprint = None
        if attempt.status == "graded":
            fingerprint = graders[attempt.lesson].fingerprint(attempt.program)
            programs[fingerprint] = Unmarked(graders[attempt.lesson], attempt.program, attempt.student.id)
        without_code = replace(attempt, program=Program())
        attempts.append(Entry(without_code, ledger.slugs[attempt.student.id], fingerprint))

    unseen = {fingerprint: programs[fingerprint] for fingerprint in programs if not verdicts.is_settled(fingerprint)}
    if unseen or given.options.paths:
        _require_confinement(launcher, given.options)
    mark_all(unseen, verdicts.keep, launcher, given.options.jobs)
    for grader in graders.values():
        grader.stored.save()
    log_stage("Marking", started, f"{len(unseen)} programs run, {len(programs) - len(unseen)} judged before")
    return Marked(attempts, verdicts={fingerprint: verdicts[fingerprint] for fingerprint in programs})


def _require_confinement(launcher: Launcher, options: Options) -> None:
    problem = launcher.why_unconfined
    if problem and not options.allow_unconfined:
        advice = "To run it with your own rights, add --allow-unconfined."
        raise UsageError(f"Students' code cannot be confined here: {problem}. {advice}")
    if problem:
        log.warning("Students' code runs unconfined: %s.", problem)


def _graders(given: Given, limits: Limits, chosen: Sequence[Contenders]) -> dict[str, LessonGrader]:
    """A grader for each lesson that has code to mark, by the lesson's name."""
    lessons = {attempt.lesson for attempt in chain.from_iterable(chosen) if attempt.status == "graded"}
    key_folder = given.folder.path / "keys"
    return {name: LessonGrader(given.course, given.course.lesson(name), key_folder, limits) for name in sorted(lessons)}


def grade_alone(
    course: Course, work: Path, keys: Path, limits: Limits, user: str | None = None
) -> tuple[Submission | None, Judged | None]:
    """One student's folder, against a course of one lesson, as Gradescope needs. Children run as `user`, if given."""
    (lesson,) = course.lessons.values()
    directory = directory_of(course, Roster())
    with closing(open_launcher(course, secrets=[], user=user)) as launcher:
        uploads = receive_one(work, directory)
        found = list(submissions(Student(""), uploads, {lesson.name}, {lesson.name}, by_products=directory.by_products))
        submission = found[0][0] if found else None  # the latest attempt
        if not submission or submission.status != "graded":
            return submission, None
        grader = LessonGrader(course, lesson, keys, limits)
        warm_for(launcher, [Unmarked(grader, submission.program, student="")])
        return submission, grader.mark(launcher, submission.program)
