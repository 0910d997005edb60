"""`cbow grade`, `export`, `sheets` and `total`, each as a list of stages. No stage changes what it was given."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from coursekit.engine.files import write_file
from grader import intake
from grader.course import Course
from grader.errors import UsageError
from grader.intake.adjustments import read_adjustments
from grader.intake.assignment import choose_lessons
from grader.intake.attempts import Contenders, submissions
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.uploads import receive, receive_one
from grader.lms.roster import Roster
from grader.marking.launchers import Launcher, open_launcher
from grader.marking.marker import Marker
from grader.marking.pool import mark_all, warm_for
from grader.marking.stored_keys import StoredKeys
from grader.reports import render
from grader.reports.marking_sheets import marking_sheets
from grader.reports.summary import summary
from grader.reports.term import require_new_or_ours, term_csv, term_summary
from grader.scoring.final_mark import FinalMark
from grader.scoring.lesson_marks import LessonMarks, with_verdicts
from grader.scoring.scores import Scores, score_class
from grader.scoring.term import add_up
from grader.scoring.ties import best_attempt
from grader.store import settings
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger, with_slugs
from grader.store.sheet_marks import apply_sheets, put_sheets, read_marking_sheet
from grader.store.staging import Staging
from grader.store.verdicts import Verdicts
from grader.values import Adjustment, Assignment, Entry, Judged, Limits, Options, Program, Student, Submission

if TYPE_CHECKING:
    from grader.store.gradebook import Book


def grade(found: Course, folder: GradedFolder, options: Options) -> str:
    """Returns the summary to print."""
    folder.require_apart(options.paths)
    with folder.opened(may_be_new=bool(options.paths)) as ledger:
        folder.require_untouched_tables(ledger)
        settings.require_a_due_date(ledger.assignment, options)
        course = settings.course_for(found, ledger.assignment, [folder.lesson(name) for name in ledger.recorded])
        directory = Directory(folder.roster(ledger.assignment, options), Recogniser(course.outlines))
        adjustments = read_adjustments(options.adjustments, directory) if options.adjustments else []

        secrets = [course.root, folder.path, *options.paths, *filter(None, (options.roster, options.adjustments))]
        with closing(open_launcher(secrets)) as launcher:  # its helper warms up while the files are read
            dating = replace(directory, roster=replace(directory.roster, fresh=bool(options.roster)))
            received, strays = receive(options.paths, dating, skip=folder.path)
            _require_confinement(launcher, options)
            uploads, ledger = folder.uploads(ledger, received)
            everybody, now = intake.senders(uploads, directory), intake.senders(received, directory)
            assignment = _assignment(course, ledger, options, everybody, now, adjustments, directory.roster)
            chosen = intake.choose(everybody, assignment, directory)
            notes = (*strays, *intake.doubts(everybody, assignment, directory))
            slugs = with_slugs(ledger.slugs, (one[0].student.id for one in chosen))
            ledger = replace(ledger, assignment=assignment, notes=notes, slugs=slugs)

            from grader.store.gradebook import open_gradebook  # slow to import, so it too waits with the helper
            from grader.store.recording import read_marks, record_work, stage_config

            verdicts = folder.open_verdicts()
            entries = _mark(course, folder, ledger, chosen, launcher, options.jobs, verdicts)
        with open_gradebook(folder.path) as book:
            staging = Staging(folder.path)
            if options.roster and assignment.roster:
                staging.write(assignment.roster, options.roster.read_bytes())
            names = sorted({entry.submission.lesson for entry in entries} & course.lessons.keys())
            lessons = read_marks(folder, ledger, book, [course.lessons[name] for name in names])
            judged = verdicts.of(entries)
            for name in names:
                lessons[name] = with_verdicts(lessons[name], entries, earlier=ledger.entries, verdicts=judged)
            scores = _score(entries, lessons, judged, ledger, directory)
            stage_config(course, staging)
            ledger = record_work(folder, ledger, entries, [lessons[name] for name in names], book, staging)
            return _commit(folder, ledger, scores, directory.roster, book, staging)


def export(folder: GradedFolder, marks: Sequence[Path] = ()) -> str:
    with folder.opened() as ledger:
        from grader.store.gradebook import open_gradebook

        folder.require_untouched_tables(ledger)
        directory, filled_in = _directory(folder, ledger), list(map(read_marking_sheet, marks))
        with open_gradebook(folder.path) as book:
            ledger, problems = apply_sheets(filled_in, folder, ledger, book)
            scores = _rescore(folder, ledger, directory, book)
            return _commit(folder, ledger, scores, directory.roster, book, Staging(folder.path), problems)


def sheets(folder: GradedFolder, markers: int) -> str:
    from grader.store.gradebook import open_gradebook

    with folder.opened() as ledger, open_gradebook(folder.path) as book:
        files, count = marking_sheets(_rescore(folder, ledger, _directory(folder, ledger), book).final_marks, markers)
        if not files:
            return "No written answer waits for a mark."
        kept = [f"An earlier sheet had marks typed into it, and is now {path}" for path in put_sheets(folder, files)]
    pages = [f"Marking page: {folder.path / 'marking' / name}" for name in files if name.endswith(".html")]
    then = f"Then: cbow export {shlex.quote(str(folder.path))} --marks marker-*.csv"
    return "\n".join([*kept, f"{count:,} answers to mark. Each page has a CSV file beside it.", *pages, then])


def total(folders: Sequence[GradedFolder], out: Path) -> str:
    """From each gradebook as it stands, so a mark by hand counts before it is exported."""
    from grader.store.gradebook import open_gradebook

    require_new_or_ours(out)
    if len({folder.path.resolve() for folder in folders}) < len(folders):
        raise UsageError("A folder is given twice, and would count twice.")
    names = [folder.path.resolve().name for folder in folders]
    columns: dict[str, list[FinalMark]] = {}
    strays = []
    for folder, name in zip(folders, names, strict=True):
        with folder.opened() as ledger, open_gradebook(folder.path) as book:
            if len(ledger.assignment.lessons) > 1 and not ledger.assignment.summed:
                raise UsageError(
                    f"The lesson of {folder.path} cannot be told. Run `cbow grade --out {folder.path} --lesson N`."
                )
            for row in _rescore(folder, ledger, _directory(folder, ledger), book).final_marks:
                column = f"{name if names.count(name) == 1 else folder.path}/{row.submission.lesson}"
                if row.submission.lesson in ledger.assignment.lessons:
                    columns.setdefault(column, []).append(row)
                elif row.judged:
                    strays.append(row)
    term = add_up(columns, strays)
    write_file(out, term_csv(term))
    return term_summary(term, out)


def grade_alone(
    course: Course, work: Path, keys: Path, limits: Limits, user: str | None = None
) -> tuple[Submission | None, Judged | None]:
    """One student's folder, against a course of one lesson, as Gradescope needs. Children run as `user`, if given."""
    (lesson,) = course.lessons.values()
    with closing(open_launcher([course.root], user)) as launcher:
        uploads = receive_one(work, Recogniser([lesson.outline]))
        submission = next(submissions(Student(""), uploads, {lesson.name}, {lesson.name}), [None])[0]
        if not submission or submission.status != "graded":
            return submission, None
        marker = Marker(lesson, StoredKeys(course, lesson, keys), limits)
        warm_for(launcher, [(marker, submission.program)])
        return submission, marker.mark(launcher, submission.program)


def _require_confinement(launcher: Launcher, options: Options) -> None:
    if problem := launcher.why_unconfined:
        if not options.allow_unconfined:
            mend = "To run it with your own rights, add --allow-unconfined."
            raise UsageError(f"Students' code cannot be confined here: {problem}. {mend}")
        print(f"Students' code runs unconfined: {problem}.", file=sys.stderr)


def _directory(folder: GradedFolder, ledger: Ledger) -> Directory:
    outlines = [folder.lesson(name).outline for name in ledger.recorded]
    return Directory(folder.roster(ledger.assignment, Options()), Recogniser(outlines))


def _assignment(
    course: Course,
    ledger: Ledger,
    options: Options,
    everybody: intake.Senders,
    now: intake.Senders,
    adjustments: Sequence[Adjustment],
    enrolled: Roster,
) -> Assignment:
    old = ledger.assignment
    decision = choose_lessons(
        old.choice,
        named=[course.lesson(name).name for name in options.lessons],
        everybody=everybody.sent.values(),
        arrived=now.sent.values(),
        heading=enrolled.heading,
        new_roster=bool(options.roster or options.column),
    )
    new = settings.with_flags(replace(old, choice=decision.choice), options, decision.current, adjustments)
    settings.require_the_whole_class(old, new, ledger.entries, now.sent)
    return replace(new, course=str(course.root) if settings.is_own(course) else None)


def _mark(
    course: Course,
    folder: GradedFolder,
    ledger: Ledger,
    chosen: Sequence[Contenders],
    launcher: Launcher,
    jobs: int,
    verdicts: Verdicts,
) -> list[Entry]:
    """Judge the code that the folder has not seen. Where nothing tells which file counts, the better one does."""
    graded = [one for contenders in chosen for one in contenders if one.status == "graded"]
    markers = {
        name: Marker(
            lesson := course.lesson(name), StoredKeys(course, lesson, folder.path / "keys"), ledger.assignment.limits
        )
        for name in sorted({one.lesson for one in graded})
    }
    fingerprints = {id(one): markers[one.lesson].fingerprint(one.program) for one in graded}
    work = {fingerprints[id(one)]: (markers[one.lesson], one.program, one.student.id) for one in graded}
    mark_all({one: work[one] for one in work if not verdicts.is_settled(one)}, verdicts.keep, launcher, jobs)
    for marker in markers.values():
        marker.stored.save()

    def entry(attempt: Submission) -> Entry:
        return Entry(
            replace(attempt, program=Program()), ledger.slugs[attempt.student.id], fingerprints.get(id(attempt))
        )

    tied = [[entry(attempt) for attempt in contenders] for contenders in chosen]
    return [best_attempt(attempts, verdicts.of(attempts)) for attempts in tied]


def _score(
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


def _rescore(folder: GradedFolder, ledger: Ledger, directory: Directory, book: "Book") -> Scores:
    from grader.store.recording import read_marks

    verdicts = folder.open_verdicts().of(ledger.entries)
    return _score(ledger.entries, read_marks(folder, ledger, book), verdicts, ledger, directory)


def _commit(
    folder: GradedFolder,
    ledger: Ledger,
    scores: Scores,
    roster: Roster,
    book: "Book",
    staging: Staging,
    problems: Sequence[str] = (),
) -> str:
    from grader.store.recording import record_final_marks

    ledger = record_final_marks(ledger, scores.final_marks, book)
    summed = ledger.assignment.summed
    reports = render(scores, [*ledger.notes, *problems], roster, summed)
    folder.stage(ledger, reports.files, staging)
    staging.commit(book.commit)
    return summary(
        scores.final_marks, reports.notes, scores.changes, folder.path, reports.for_lms, summed, roster.heading
    )
