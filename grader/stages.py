"""The stages that the commands in `grader.pipeline` are lists of, in the order in which they run.

Whatever needs nbgrader is imported where it is used. That takes a second, which a wrong call must not wait for.
"""

import importlib
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from grader import intake
from grader.assignment import Adjustment, Assignment, Limits, Options
from grader.course import Course
from grader.errors import UsageError
from grader.execution.launchers import Launcher, open_launcher
from grader.intake.adjustments import read_adjustments
from grader.intake.attempts import Contenders, submissions
from grader.intake.lesson_choice import choose_lessons
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.uploads import receive, receive_one
from grader.intake.values import Program, Submission
from grader.lms.labels import Student
from grader.lms.roster import Roster
from grader.marking.lesson_grader import LessonGrader
from grader.marking.pool import Unmarked, mark_all, warm_for
from grader.marking.results import Judged
from grader.reports import Reports, render
from grader.scoring.lesson_marks import LessonMarks, with_verdicts
from grader.scoring.scores import Scores, score_class
from grader.scoring.ties import best_attempt
from grader.scoring.values import Entry
from grader.store import settings
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger, with_slugs
from grader.store.staging import Staging
from grader.util.clocks import local_offset

if TYPE_CHECKING:
    from grader.store.gradebook import Book

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Given:
    """What a run of `grade` starts from, besides the students' files."""

    course: Course
    folder: GradedFolder
    options: Options
    directory: Directory
    adjustments: Sequence[Adjustment]

    @property
    def secrets(self) -> list[Path]:
        """What students' code must not read, besides the course."""
        tables = [path for path in (self.options.roster, self.options.adjustments) if path]
        return [self.folder.path, *self.options.paths, *tables]


@dataclass(frozen=True)
class Marked:
    """The attempts that were marked."""

    tied: Sequence[Sequence[Entry]]  # for each submission, the attempt that counts, or those that tie
    verdicts: Mapping[str, Judged]  # by fingerprint


@dataclass(frozen=True)
class Scored:
    """The work that counts, and its marks."""

    entries: Sequence[Entry]
    lessons: Sequence[LessonMarks]  # those that this run graded
    scores: Scores


# Intake


def prepare(found: Course, folder: GradedFolder, ledger: Ledger, options: Options) -> Given:
    """Find the course, and read the instructor's own files. Most wrong calls end here, before any process starts."""
    started = time.perf_counter()
    folder.require_untouched_tables(ledger)
    settings.require_a_due_date(ledger.assignment, options)
    course = settings.course_for(found, ledger.assignment, [folder.lesson(name) for name in ledger.recorded])
    directory = _directory(course, folder.roster(ledger.assignment, options))
    adjustments = read_adjustments(options.adjustments, directory) if options.adjustments else []
    _log.debug("The course is in %s", course.root)
    _log_stage("Preparing", started, f"{len(directory.roster.enrolled)} on the roster, {len(adjustments)} adjustments")
    return Given(course, folder, options, directory, adjustments)


def _directory(course: Course, roster: Roster) -> Directory:
    manifest = course.manifest
    return Directory(
        roster,
        Recogniser(course.outlines),
        by_products=manifest.by_products,
        packages=tuple(manifest.students_packages),
    )


def take_in(given: Given, ledger: Ledger, launcher: Launcher) -> tuple[Ledger, list[Contenders]]:
    """Read the new files. Returns the ledger with them and with this run's settings, and the attempts that count."""
    started = time.perf_counter()
    options = given.options
    directory = given.directory
    dating_roster = replace(directory.roster, fresh=bool(options.roster))
    received, strays = receive(options.paths, replace(directory, roster=dating_roster), skip=given.folder.path)
    utc_offset = local_offset().total_seconds()
    received = [replace(upload, utc_offset=utc_offset) for upload in received]
    _require_confinement(launcher, options)  # only now, since the answer waits for the helper
    uploads, ledger = given.folder.uploads(ledger, received)
    everybody = intake.senders(uploads, directory)
    assignment = _settings(given, ledger, everybody=everybody, arrived=intake.senders(received, directory))
    chosen = intake.choose(everybody, assignment, directory)
    notes = (*strays, *intake.doubts(everybody, assignment, directory))
    slugs = with_slugs(ledger.slugs, [contenders[0].student.id for contenders in chosen])
    _log_stage("Intake", started, f"{len(received)} uploads read, {len(uploads)} in all, {len(chosen)} submissions")
    return replace(ledger, assignment=assignment, notes=notes, slugs=slugs), chosen


def _settings(given: Given, ledger: Ledger, *, everybody: intake.Senders, arrived: intake.Senders) -> Assignment:
    """The folder's settings, with this run's lessons and flags."""
    old = ledger.assignment
    options = given.options
    decision = choose_lessons(
        old.choice,
        named=[given.course.lesson(name).name for name in options.lessons],
        everybody=everybody.sent.values(),
        arrived=arrived.sent.values(),
        heading=given.directory.roster.heading,
        new_roster=bool(options.roster or options.column),
    )
    course = str(given.course.root) if settings.is_own(given.course) else None
    course_id = old.course_id if ledger.entries else given.course.manifest.id
    new = settings.with_flags(old, options, decision, given.adjustments)
    new = replace(new, course=course, course_id=course_id)
    settings.require_the_whole_class(old, new, ledger.entries, arrived.sent)
    _log.debug("Lessons: %s", new.choice)
    _log.debug("Deadlines: %s, and %s", new.deadlines, new.limits)
    return new


def _require_confinement(launcher: Launcher, options: Options) -> None:
    problem = launcher.why_unconfined
    if problem and not options.allow_unconfined:
        advice = "To run it with your own rights, add --allow-unconfined."
        raise UsageError(f"Students' code cannot be confined here: {problem}. {advice}")
    if problem:
        _log.warning("Students' code runs unconfined: %s.", problem)


def stored_directory(folder: GradedFolder, ledger: Ledger) -> Directory:
    """The class as the folder knows it, without the course."""
    outlines = [folder.lesson(name).outline for name in ledger.recorded]
    return Directory(folder.roster(ledger.assignment, Options()), Recogniser(outlines))


# Marking


def mark(given: Given, ledger: Ledger, chosen: Sequence[Contenders], launcher: Launcher) -> Marked:
    """Judge the code that the folder has not seen. Code that several students share is run once."""
    started = time.perf_counter()
    verdicts = given.folder.open_verdicts()
    graders = _graders(given, ledger.assignment.limits, chosen)

    programs = {}  # by fingerprint
    tied = []
    for contenders in chosen:
        entries = []
        for attempt in contenders:
            fingerprint = None
            if attempt.status == "graded":
                fingerprint = graders[attempt.lesson].fingerprint(attempt.program)
                programs[fingerprint] = Unmarked(graders[attempt.lesson], attempt.program, attempt.student.id)
            without_code = replace(attempt, program=Program())
            entries.append(Entry(without_code, ledger.slugs[attempt.student.id], fingerprint))
        tied.append(entries)

    unseen = {fingerprint: programs[fingerprint] for fingerprint in programs if not verdicts.is_settled(fingerprint)}
    mark_all(unseen, verdicts.keep, launcher, given.options.jobs)
    for grader in graders.values():
        grader.stored.save()
    _log_stage("Marking", started, f"{len(unseen)} programs run, {len(programs) - len(unseen)} judged before")
    return Marked(tied, verdicts={fingerprint: verdicts[fingerprint] for fingerprint in programs})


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
    directory = _directory(course, Roster())
    with closing(open_launcher(course, secrets=[], user=user)) as launcher:
        uploads = receive_one(work, directory)
        found = list(submissions(Student(""), uploads, {lesson.name}, {lesson.name}, by_products=directory.by_products))
        submission = found[0][0] if found else None  # among attempts that tie, the first
        if not submission or submission.status != "graded":
            return submission, None
        grader = LessonGrader(course, lesson, keys, limits)
        warm_for(launcher, [Unmarked(grader, submission.program, student="")])
        return submission, grader.mark(launcher, submission.program)


# Scoring


def score(given: Given, ledger: Ledger, marked: Marked, book: "Book") -> Scored:
    """Lay this run's verdicts over the gradebook's marks, and add them up. The gradebook is only read."""
    from grader.store.recording import read_marks

    started = time.perf_counter()
    entries = [best_attempt(attempts, marked.verdicts) for attempts in marked.tied]
    handed_in = {entry.submission.lesson for entry in entries}
    being_graded = [lesson for name, lesson in given.course.lessons.items() if name in handed_in]
    stored = read_marks(given.folder, ledger, book, being_graded)
    graded = {
        lesson.name: with_verdicts(stored[lesson.name], entries, earlier=ledger.entries, verdicts=marked.verdicts)
        for lesson in being_graded
    }
    scores = _add_up(entries, stored | graded, marked.verdicts, ledger, given.directory)
    _log_scores(scores, started)
    return Scored(entries, list(graded.values()), scores)


def score_stored(folder: GradedFolder, ledger: Ledger, directory: Directory, book: "Book") -> Scores:
    """Add up the last run's work again, with the marks that the gradebook has by now."""
    from grader.store.recording import read_marks

    started = time.perf_counter()
    verdicts = folder.open_verdicts().of(ledger.entries)
    scores = _add_up(ledger.entries, read_marks(folder, ledger, book), verdicts, ledger, directory)
    _log_scores(scores, started)
    return scores


def _add_up(
    entries: Sequence[Entry],
    lessons: Mapping[str, LessonMarks],
    verdicts: Mapping[str, Judged],
    ledger: Ledger,
    directory: Directory,
) -> Scores:
    return score_class(
        entries,
        lessons=lessons,
        verdicts=verdicts,
        assignment=ledger.assignment,
        roster=directory.roster,
        student_id=directory.find,
        last_run=ledger.standings,
    )


# Store, reports and commit


def import_store() -> None:
    """Import what the store needs, at a time when the run would otherwise wait."""
    importlib.import_module("grader.store.recording")


def open_gradebook(folder: GradedFolder, ledger: Ledger) -> AbstractContextManager["Book"]:
    from grader.store import gradebook

    return gradebook.open_gradebook(folder.path, ledger.assignment.course_id)


def store_work(given: Given, ledger: Ledger, scored: Scored, book: "Book", staging: Staging) -> Ledger:
    """Put the roster, the new work and its automatic marks where the commit will find them."""
    from grader.store.recording import record_work, stage_course

    started = time.perf_counter()
    if given.options.roster and ledger.assignment.roster:
        staging.write(ledger.assignment.roster, given.options.roster.read_bytes())
    stage_course(given.course, ledger.assignment.course_id, staging)
    ledger = record_work(given.folder, ledger, scored.entries, scored.lessons, book, staging)
    renewed = sum(len(lesson.new_work) for lesson in scored.lessons)
    _log_stage("Storing work", started, f"{renewed} submissions are new or changed")
    return ledger


def store_final_marks(ledger: Ledger, scores: Scores, book: "Book") -> Ledger:
    """Put the names and the penalties into the gradebook, and the final marks into the ledger."""
    from grader.store.recording import record_final_marks

    started = time.perf_counter()
    ledger = record_final_marks(ledger, scores.final_marks, book)
    _log_stage("Storing final marks", started, f"{len(scores.final_marks)} submissions")
    return ledger


def report(ledger: Ledger, scores: Scores, directory: Directory, problems: Sequence[str] = ()) -> Reports:
    """Render the files. `problems` are notes that hold for this run only, and so are not in the ledger."""
    started = time.perf_counter()
    reports = render(scores, [*ledger.notes, *problems], directory.roster, ledger.assignment.summed)
    written = sum(1 for content in reports.files.values() if content is not None)
    _log_stage("Reports", started, f"{written} files")
    return reports


def commit(folder: GradedFolder, ledger: Ledger, reports: Reports, book: "Book", staging: Staging) -> None:
    """Make the whole run count, in one step."""
    started = time.perf_counter()
    folder.stage(ledger, reports.files, staging)
    staging.commit(book.commit)
    _log_stage("Commit", started, f"{staging.written} files changed")


def _log_scores(scores: Scores, started: float) -> None:
    for final in scores.final_marks:
        _log.debug("%r, %s: %s from %r", *final.entry.place, final.score, final.submission.origin)
    _log_stage("Scoring", started, f"{len(scores.final_marks)} final marks, {len(scores.changes)} changed")


def _log_stage(name: str, started: float, counts: str) -> None:
    _log.info("%s: %s (%.2f s)", name, counts, time.perf_counter() - started)
