"""`cbow grade`, `export`, `sheets` and `total`, each as a list of the stages in `grader.stages`.

Data goes one way: intake, marking, scoring, store, reports, commit. No stage changes what it was given, and before
the commit nothing is written that would count. A command returns data, and its caller words it.
"""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from grader import stages
from grader.assignment import Options
from grader.course import Course
from grader.errors import UsageError
from grader.execution.launchers import open_launcher
from grader.intake.owners import Directory
from grader.reports import Reports
from grader.reports.marking_sheets import marking_sheets
from grader.reports.summary import FinishedRun, WrittenSheets
from grader.reports.term import require_new_or_ours, term_csv
from grader.scoring.scores import Scores
from grader.scoring.term import ScoredFolder, Term, term_of
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger
from grader.store.sheet_marks import apply_sheets, put_sheets, read_marking_sheet
from grader.store.staging import Staging
from grader.util.files import write_file

_log = logging.getLogger(__name__)


def grade(found: Course, folder: GradedFolder, options: Options) -> FinishedRun:
    """Grade the files that `options` names into `folder`. `found` is the course, unless the folder knows better."""
    folder.require_apart(options.paths)
    with folder.opened(may_be_new=bool(options.paths)) as ledger:
        earlier_lessons = ledger.assignment.lessons
        given = stages.prepare(found, folder, ledger, options)
        with closing(open_launcher(given.course, given.secrets)) as launcher:  # it warms up during the next stage
            ledger, chosen = stages.take_in(given, ledger, launcher)
            stages.import_store()  # and while nbgrader is imported
            marked = stages.mark(given, ledger, chosen, launcher)
        with stages.open_gradebook(folder, ledger) as book:
            staging = Staging(folder.path)
            scored = stages.score(given, ledger, marked, book)
            ledger = stages.store_work(given, ledger, scored, book, staging)
            ledger = stages.store_final_marks(ledger, scored.scores, book)
            reports = stages.report(ledger, scored.scores, given.directory)
            stages.commit(folder, ledger, reports, book, staging)
    return _finished(folder, ledger, scored.scores, reports, given.directory, earlier_lessons=earlier_lessons)


def export(folder: GradedFolder, sheet_paths: Sequence[Path] = ()) -> FinishedRun:
    """Take in the marks on these marking sheets, and write every report again from the gradebook."""
    with folder.opened() as ledger:
        folder.require_untouched_tables(ledger)
        directory = stages.stored_directory(folder, ledger)
        filled_in = [read_marking_sheet(path) for path in sheet_paths]
        with stages.open_gradebook(folder, ledger) as book:
            ledger, problems = apply_sheets(filled_in, folder, ledger, book)
            scores = stages.score_stored(folder, ledger, directory, book)
            ledger = stages.store_final_marks(ledger, scores, book)
            reports = stages.report(ledger, scores, directory, problems)
            stages.commit(folder, ledger, reports, book, Staging(folder.path))
    return _finished(folder, ledger, scores, reports, directory, earlier_lessons=ledger.assignment.lessons)


def sheets(folder: GradedFolder, markers: int) -> WrittenSheets:
    """Share the answers that wait for a mark among the markers. If none waits, the earlier sheets stay."""
    with folder.opened() as ledger, stages.open_gradebook(folder, ledger) as book:
        scores = stages.score_stored(folder, ledger, stages.stored_directory(folder, ledger), book)
        files, answers = marking_sheets(scores.final_marks, markers)
        set_aside = put_sheets(folder, files) if files else []
    _log.info("Sheets: %d answers in %d files", answers, len(files))
    pages = [folder.path / "marking" / name for name in files if name.endswith(".html")]
    return WrittenSheets(folder.path, answers=answers, pages=pages, set_aside=set_aside)


def total(folders: Sequence[GradedFolder], out: Path) -> Term:
    """Add up the folders into a table. Each gradebook is read as it stands, so a mark by hand needs no export."""
    require_new_or_ours(out)
    names = _column_names(folders)
    term = term_of({name: _score_folder(folder) for name, folder in zip(names, folders, strict=True)})
    write_file(out, term_csv(term))
    _log.info("Totals: %d students, %d assignments", len(term.students), len(term.assignments))
    return term


def _score_folder(folder: GradedFolder) -> ScoredFolder:
    """One of a term's folders, unless it is unclear what was set in it."""
    with folder.opened() as ledger, stages.open_gradebook(folder, ledger) as book:
        lessons = ledger.assignment.lessons
        if len(lessons) > 1 and not ledger.assignment.summed:
            advice = f"Run `cbow grade --out {folder.path} --lesson N`."
            raise UsageError(f"The lesson of {folder.path} cannot be told. {advice}")
        scores = stages.score_stored(folder, ledger, stages.stored_directory(folder, ledger), book)
    return ScoredFolder(lessons, scores.final_marks)


def _column_names(folders: Sequence[GradedFolder]) -> list[str]:
    """What a term's table calls each folder: its name, or its path where two have one name."""
    paths = [folder.path.resolve() for folder in folders]
    if len(set(paths)) < len(paths):
        raise UsageError("A folder is given twice, and would count twice.")
    names = [path.name for path in paths]
    return [name if names.count(name) == 1 else str(folder.path) for name, folder in zip(names, folders, strict=True)]


def _finished(
    folder: GradedFolder,
    ledger: Ledger,
    scores: Scores,
    reports: Reports,
    directory: Directory,
    *,
    earlier_lessons: tuple[str, ...],
) -> FinishedRun:
    return FinishedRun(
        folder=folder.path,
        final_marks=scores.final_marks,
        changes=scores.changes,
        notes=reports.notes,
        for_lms=reports.for_lms,
        heading=directory.roster.heading,
        choice=ledger.assignment.choice,
        earlier_lessons=earlier_lessons,
    )
