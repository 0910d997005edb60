"""Everything that a person reads after a run. Nothing here writes: the pipeline commits these files with the marks."""

from collections.abc import Sequence
from pathlib import Path

from grader.lms import SYSTEMS
from grader.lms.roster import Roster
from grader.reports.class_report import class_report
from grader.reports.pages import feedback_page
from grader.reports.returning import FEEDBACK_ZIP, lms_files
from grader.reports.summary import listed, summary
from grader.reports.tables import grades_csv, results_json
from grader.scoring.changes import changes
from grader.scoring.final_mark import FinalMark
from grader.values import Standing


def reports(
    folder: Path,
    rows: Sequence[FinalMark],
    last: Sequence[Standing],
    notes: Sequence[str],
    roster: Roster,
    summed: Sequence[str],
) -> tuple[dict[str, str | bytes | None], str]:
    """The files by name, with None for one that must go, and the summary for the terminal.

    `summed` are the lessons that the LMS's column stands for.
    """
    pages = {row.feedback: feedback_page(row) for row in rows}
    returned, left_out = lms_files([row for row in rows if row.submission.lesson in summed], pages, roster)
    notes, changed = [*notes, *_remarkable(rows), *left_out], changes(last, rows)
    files: dict[str, str | bytes | None] = {
        **pages,
        **dict.fromkeys([FEEDBACK_ZIP, *(f"{name}.csv" for name in SYSTEMS)]),
    }
    files |= {**returned, "report.html": class_report(rows, notes, changed)}
    files |= {"grades.csv": grades_csv(rows), "results.json": results_json(rows, notes, changed)}
    return files, summary(rows, notes, changed, folder, [*returned], summed, roster.heading)


def _remarkable(rows: Sequence[FinalMark]) -> list[str]:
    """What may well be meant, and so is told without a flag."""
    untimed = [row.submission.student.id for row in rows if row.lateness.untimed]
    above = [row.submission.student.id for row in rows if (row.score or 0) > row.max_score]
    return listed("No late penalty could be applied to work that came without a time", untimed) + listed(
        "Above the maximum", above
    )
