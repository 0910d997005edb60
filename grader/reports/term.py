"""What `cbow total` writes and says: a row for each student, and a column for each assignment."""

from pathlib import Path

from grader.errors import UsageError
from grader.reports.tables import BYTE_ORDER_MARK
from grader.scoring.term import Term
from grader.util.spreadsheets import Value, csv_text

_FIRST_COLUMNS = ["student", "name", "total", "max_total"]
_EXCUSED = "EX"


def require_new_or_ours(path: Path) -> None:
    """Refuse to overwrite any file but an earlier table of totals."""
    our_start = BYTE_ORDER_MARK + ",".join(_FIRST_COLUMNS)
    if path.exists() and not path.read_bytes().startswith(our_start.encode()):
        raise UsageError(f"{path} exists, and is not a total as `cbow total` wrote it. Give --out another file.")


def term_csv(term: Term) -> str:
    table: list[list[Value]] = [[*_FIRST_COLUMNS, *term.assignments, "notes"]]
    for row in term.students:
        scores = [row.scores.get(assignment, _EXCUSED) for assignment in term.assignments]
        table.append([row.student, row.name, row.total, row.max_total, *scores, " ".join(row.notes)])
    return BYTE_ORDER_MARK + csv_text(table)


def term_summary(term: Term, path: Path) -> str:
    """What the terminal shows, once the table is at `path`."""
    noted = sum(1 for row in term.students if row.notes)
    counts = f"{len(term.students):,} students and {len(term.assignments):,} assignments."
    return f"{counts} {noted:,} totals have a note to read.\nTotals: {path}"
