"""What `cbow total` writes and says: a row for each student, and a column for each assignment."""

from pathlib import Path

from grader.errors import UsageError
from grader.reports.tables import BYTE_ORDER_MARK, csv_for_excel
from grader.scoring.term import Term
from grader.util.spreadsheets import Value

_FIRST_COLUMNS = ["student", "name", "total", "max_total"]  # an earlier table is recognised by these
_EXCUSED = "EX"


def require_new_or_ours(path: Path) -> None:
    """Refuse to overwrite any file but an earlier table of totals."""
    our_start = BYTE_ORDER_MARK + ",".join(_FIRST_COLUMNS)
    if path.exists() and not path.read_bytes().startswith(our_start.encode()):
        raise UsageError(f"{path} exists, and is not a total as `cbow total` wrote it. Give --out another file.")


def term_csv(term: Term) -> str:
    """The table of totals. An assignment without a mark has an empty cell."""
    table: list[list[Value]] = [[*_FIRST_COLUMNS, *term.assignments, "notes", "percent", "dropped"]]
    for student in term.students:
        first_cells: list[Value] = [student.student, student.name, student.total, student.max_total]
        scores = [student.scores.get(assignment, _EXCUSED) for assignment in term.assignments]
        last_cells: list[Value] = [" ".join(student.notes), student.percent, "; ".join(student.dropped)]
        table.append([*first_cells, *scores, *last_cells])
    return csv_for_excel(table)


def term_summary(term: Term, path: Path) -> str:
    """What the terminal shows, once the table is at `path`."""
    noted = sum(1 for student in term.students if student.notes)
    counts = f"{len(term.students):,} students and {len(term.assignments):,} assignments."
    return "\n".join([*term.notes, f"{counts} {noted:,} totals have a note to read.", f"Totals: {path}"])
