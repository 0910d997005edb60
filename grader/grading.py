"""`cbow grade` and `cbow export`: intake, run and judge, record, report."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from coursekit._files import checksum, write_file
from grader.course import Course
from grader.errors import UsageError
from grader.folder import GradedFolder, State
from grader.intake import Intake, Roster, collect, read_roster
from grader.intake.collecting import UNKNOWN
from grader.lateness import Deadline
from grader.launchers import Launcher, open_launcher
from grader.marking import Marker, mark_all
from grader.merging import Entries, main_lessons, merge
from grader.reports import write_reports
from grader.running import Limits
from grader.stored_keys import StoredKeys


@dataclass(frozen=True)
class Options:
    roster: Path | None
    column: str | None
    deadline: Deadline | None
    jobs: int
    limits: Limits
    allow_unconfined: bool


def grade(course: Course, paths: Sequence[Path], folder: GradedFolder, options: Options) -> str:
    """Returns the summary to print."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
        if path.resolve().is_relative_to(folder.path.resolve()):
            raise UsageError(f"{path} lies inside the output folder. Give --out another one.")
    state = folder.state(may_be_new=True)
    if options.column and not options.roster:
        raise UsageError("--column picks a column of the roster. Give --roster too.")
    roster = read_roster(options.roster, options.column) if options.roster else _kept_roster(folder, state)

    secrets = [course.root, folder.path, *(path for path in paths if path.is_dir()), *filter(None, [options.roster])]
    # The helper warms up while the files are read.
    with closing(open_launcher(secrets)) as launcher:
        outlines = [lesson.outline for lesson in course.lessons.values()]
        known = sorted({lesson for _, lesson in state.entries} - {UNKNOWN})
        intake = collect(paths, outlines, roster, skip=[folder.path], known_lessons=known, progress=sys.stderr.isatty())
        if problem := launcher.why_unconfined():
            if not options.allow_unconfined:
                raise UsageError(
                    f"Students' code cannot be confined here: {problem}. "
                    "To run it with your own rights, add --allow-unconfined."
                )
            print(f"Students' code runs unconfined: {problem}.", file=sys.stderr)

        with folder.locked():
            state = folder.state(may_be_new=True)
            if not state.entries:
                folder.save(state)
            entries = merge(state.entries, intake.submissions, roster)

            from grader.gradebook import open_gradebook  # slow to import, so it too waits with the helper
            from grader.recording import record

            _mark(course, entries, folder, launcher, options)
            launcher.close()
            with open_gradebook(folder.path) as book:
                record(course, folder, book, state.entries, entries)
                state = _next_state(state, entries, intake, folder, options)
                folder.save(state)
                return write_reports(folder, state, roster, book)


def export(folder: GradedFolder) -> str:
    folder.state()
    with folder.locked():
        from grader.gradebook import open_gradebook

        state = folder.state()
        if not state.entries or not (folder.path / "gradebook.db").exists():
            raise UsageError(f"{folder.path} holds no finished run. Run `cbow grade` again.")
        with open_gradebook(folder.path) as book:
            return write_reports(folder, state, _kept_roster(folder, state), book)


def _mark(course: Course, entries: Entries, folder: GradedFolder, launcher: Launcher, options: Options) -> None:
    """Give each graded entry its fingerprint, and judge the code that the folder has not seen."""
    handed_in = {lesson for (_, lesson), entry in entries.items() if entry.submission.status == "graded"}
    markers = {
        name: Marker(lesson, StoredKeys(course, lesson, folder.path / "keys" / f"{name}.json"), options.limits)
        for name, lesson in course.lessons.items()
        if name in handed_in
    }
    work = {}
    for place, entry in entries.items():
        if entry.submission.status == "graded" and (marker := markers.get(place[1])):
            code = folder.load(entry.fingerprint).code if entry.fingerprint else entry.submission.code
            fingerprint = marker.fingerprint(code)
            entries[place] = replace(entry, submission=replace(entry.submission, code=()), fingerprint=fingerprint)
            if not folder.holds(fingerprint):
                work[fingerprint] = marker, code
    mark_all(work, folder, launcher, options.jobs)
    for marker in markers.values():
        marker.stored.save()


def _next_state(state: State, entries: Entries, intake: Intake, folder: GradedFolder, options: Options) -> State:
    arrived = {one.lesson for one in intake.submissions if one.status != "missing"}
    new = replace(state, entries=entries, notes=list(intake.notes))
    if options.deadline:
        new.deadlines = state.deadlines | dict.fromkeys(arrived, options.deadline)
    if options.roster:
        new.roster, new.column = f"rosters/{checksum(options.roster)[:12]}.csv", options.column
        write_file(folder.path / new.roster, options.roster.read_bytes())
    # A late file, graded by itself, must not change what the LMS's column stands for.
    if not state.upload or options.roster and not arrived <= set(state.upload):
        new.upload = main_lessons((entry.submission for entry in entries.values()), arrived)
    return new


def _kept_roster(folder: GradedFolder, state: State) -> Roster | None:
    return read_roster(folder.path / state.roster, state.column) if state.roster else None
