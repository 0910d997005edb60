"""The first stages: from the instructor's call to the attempts that are to be marked."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader import intake
from grader.assignment import Adjustment, Assignment, Options
from grader.course.finding import AnyCourse
from grader.course.nbgrader_course import NbgraderCourse
from grader.errors import UsageError
from grader.intake.adjustments import read_adjustments
from grader.intake.attempts import Contenders
from grader.intake.forgetting import Forgetting, Request, resolve
from grader.intake.lesson_choice import choose_lessons
from grader.intake.owners import Directory
from grader.intake.passing_over import without_other_assignments
from grader.intake.recognising import Recogniser
from grader.intake.recognising_notebooks import recogniser_for
from grader.intake.uploads import receive
from grader.lms.roster import Roster
from grader.stages.logs import log, log_stage
from grader.store import settings
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger, with_slugs
from grader.util.clocks import local_offset


@dataclass(frozen=True)
class Given:
    """What a run of `grade` starts from, besides the students' files."""

    course: AnyCourse
    folder: GradedFolder
    options: Options
    directory: Directory
    adjustments: Sequence[Adjustment]

    @property
    def secrets(self) -> list[Path]:
        """What students' code must not read, besides the course."""
        tables = [path for path in (self.options.roster, self.options.adjustments) if path]
        return [self.folder.path, *self.options.paths, *tables]


def prepare(named: AnyCourse | None, folder: GradedFolder, ledger: Ledger, options: Options) -> Given:
    """Find the course, and read the instructor's own files. Most wrong calls end here, before any process starts."""
    started = time.perf_counter()
    folder.require_untouched_tables(ledger)
    settings.require_a_due_date(ledger.assignment, options)
    course = settings.course_for(named, ledger.assignment, [folder.lesson(name) for name in ledger.recorded])
    options = replace(options, column=folder.column_for(ledger.assignment, options))
    directory = directory_of(
        course,
        folder.roster(ledger.assignment, options),
        _set_lessons(course, ledger, options) or ledger.assignment.lessons,
    )
    adjustments = read_adjustments(options.adjustments, directory) if options.adjustments else []
    log.debug("The course is in %s", course.root)
    log_stage("Preparing", started, f"{len(directory.roster.enrolled)} on the roster, {len(adjustments)} adjustments")
    return Given(course, folder, options, directory, adjustments)


def _set_lessons(course: AnyCourse, ledger: Ledger, options: Options) -> Sequence[str]:
    """The lessons that --lesson names, in this run or else in an earlier one."""
    choice = ledger.assignment.choice
    return [course.lesson(name).name for name in options.lessons] or (choice.expected if choice.named else ())


def directory_of(course: AnyCourse, roster: Roster, set_lessons: Sequence[str] = ()) -> Directory:
    recogniser = recogniser_for(course.outlines, set_lessons)
    if isinstance(course, NbgraderCourse):
        return Directory(roster, recogniser)
    manifest = course.manifest
    return Directory(
        roster,
        recogniser,
        by_products=manifest.by_products,
        packages=tuple(manifest.students_packages),
    )


def find_files(given: Given, ledger: Ledger, request: Request) -> Forgetting:
    """The files in the folder that `cbow forget` is to set aside, or to bring back."""
    uploads, _ = given.folder.uploads(ledger, received=())
    everybody = intake.senders(uploads, given.directory, ledger.forgotten)
    return resolve(request, everybody, ledger.assignment, given.directory)


def take_in(given: Given, ledger: Ledger) -> tuple[Ledger, list[Contenders]]:
    """Read the new files. Returns the ledger with them and with this run's settings, and the attempts to mark."""
    started = time.perf_counter()
    options = given.options
    directory = given.directory
    dating_roster = replace(directory.roster, fresh=bool(options.roster))
    received, strays = receive(options.paths, replace(directory, roster=dating_roster), skip=given.folder.path)
    outlines = directory.recogniser.outlines.values()
    named = _set_lessons(given.course, ledger, options)
    received, left_out = without_other_assignments(received, named=named, outlines=outlines)
    utc_offset = local_offset().total_seconds()
    received = [replace(upload, utc_offset=utc_offset) for upload in received]
    uploads, ledger = given.folder.uploads(ledger, received)
    everybody = intake.senders(uploads, directory, ledger.forgotten)
    arrived = intake.senders(received, directory, ledger.forgotten)
    assignment = _settings(given, ledger, everybody=everybody, arrived=arrived)
    _require_gradable(given.course, assignment.lessons)
    chosen = [_if_gradable(given.course, found) for found in intake.choose(everybody, assignment, directory)]
    notes = (*strays, *left_out, *intake.doubts(everybody, assignment, directory), *_if_none_fits(given, chosen))
    slugs = with_slugs(ledger.slugs, [contenders[0].student.id for contenders in chosen])
    log_stage("Intake", started, f"{len(received)} uploads read, {len(uploads)} in all, {len(chosen)} submissions")
    return replace(ledger, assignment=assignment, notes=notes, slugs=slugs), chosen


def _require_gradable(course: AnyCourse, lessons: Sequence[str]) -> None:
    """Refuse the run if a lesson that was set cannot be graded."""
    for name in sorted(course.lessons.keys() & lessons):
        try:
            course.lesson(name)
        except UsageError as error:
            advice = " To grade the others, name them with --lesson." if len(lessons) > 1 else ""
            raise UsageError(f"{error}{advice}") from None


def _if_gradable(course: AnyCourse, contenders: Contenders) -> Contenders:
    """A student's contenders, unless they are for a lesson that nobody set and that cannot be graded."""
    latest = contenders[0]
    try:
        if latest.status == "graded" and latest.lesson in course.lessons:
            course.lesson(latest.lesson)
    except UsageError:
        return [replace(latest, status="unreadable").flagged(f"{latest.lesson} cannot be graded.")]
    return contenders


def _if_none_fits(given: Given, chosen: Sequence[Contenders]) -> list[str]:
    """A note if files came and none could be graded, since they may well be another course's."""
    statuses = {contenders[0].status for contenders in chosen}
    if "graded" in statuses or "unreadable" not in statuses:
        return []
    return [f"No file holds a lesson of {given.course.manifest.title}. If they are another course's, give --course."]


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
    if isinstance(given.course, NbgraderCourse) and options.time_limit is not None:
        new = replace(new, overrules_timeout=True)
    settings.require_the_whole_class(old, new, ledger.entries, arrived.sent)
    log.debug("Lessons: %s", new.choice)
    log.debug("Deadlines: %s, and %s", new.deadlines, new.limits)
    return new


def stored_directory(folder: GradedFolder, ledger: Ledger) -> Directory:
    """The class as the folder knows it, without the course."""
    outlines = [folder.lesson(name).outline for name in ledger.recorded]
    return Directory(folder.roster(ledger.assignment, Options()), Recogniser(outlines))
