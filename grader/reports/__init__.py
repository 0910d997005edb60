"""Everything that a person reads after a run. It is all written from the gradebook and the folder's state."""

from typing import TYPE_CHECKING

from coursekit._files import write_file
from grader.folder import GradedFolder, State
from grader.intake import Roster
from grader.reports.pages import class_report, feedback_page
from grader.reports.rows import read_rows
from grader.reports.tables import grades_csv, lms_file, results_json, summary

if TYPE_CHECKING:
    from grader.gradebook import Book


def write_reports(folder: GradedFolder, state: State, roster: Roster | None, book: "Book") -> str:
    """Returns the summary for the terminal."""
    rows = read_rows(folder, state, book)
    for row in rows:
        path, page = folder.path / row.feedback, feedback_page(row)
        if not path.exists() or path.read_bytes() != page.encode(errors="replace"):
            write_file(path, page)

    files = {"grades.csv": grades_csv(rows), "report.html": class_report(rows, state.notes)}
    if roster and (upload := lms_file(roster, [row for row in rows if row.submission.lesson in state.upload])):
        files[upload[0]] = upload[1]
    for name, text in {**files, "results.json": results_json(rows, state.notes)}.items():
        write_file(folder.path / name, text)
    for outdated in {"canvas.csv", "moodle.csv"} - files.keys():
        (folder.path / outdated).unlink(missing_ok=True)
    return summary(rows, state, folder.path, list(files))
