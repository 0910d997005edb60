"""The files that Canvas and Moodle import."""

import csv
import html
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.intake.roster import Roster, Row
from grader.intake.tables import heading_key

Value = str | int | float | None

# In the order that Canvas's import expects.
_CANVAS_NAMES = ("Student", "LastName", "FirstName")
_CANVAS_IDS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account")
_MOODLE_HEADINGS = ("Identifier", "Grade", "Last modified (grade)", "Feedback comments")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(r"-|-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Grade:
    score: float | None
    max_score: float
    comment: str = ""


class _Verbatim(str):
    """Text that goes back to the LMS exactly as it came."""


def upload_file(roster: Roster, marks: Mapping[str, Grade]) -> tuple[str, str] | None:
    """The name and text of the file for the roster's LMS, from the marks by student id."""
    if roster.grade_column is None:
        return None
    table = _canvas if roster.kind == "canvas" else _moodle
    return f"{roster.kind}.csv", csv_text(table(roster, roster.grade_column, marks))


def csv_text(rows: Iterable[Iterable[Value]]) -> str:
    """CSV in which no text is a formula to a spreadsheet. None is an empty cell; lines end in a bare LF."""
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(_cell, row))  # with its own CRLF, so that it quotes either character
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def _cell(value: Value) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return f"{value:.12g}" if isinstance(value, float) else str(value)
    if isinstance(value, _Verbatim) or not _FORMULA.match(value) or _HARMLESS.fullmatch(value):
        return value
    return f"'{value}"


def _canvas(roster: Roster, grade_column: int, marks: Mapping[str, Grade]) -> list[list[Value]]:
    keys = [heading_key(heading) for heading in roster.header]
    headings = [one for one in (*_CANVAS_NAMES, *_CANVAS_IDS) if heading_key(one) in keys] + ["Section"]
    table: list[list[Value]] = [[*headings, _Verbatim(roster.header[grade_column])]]
    if (out_of := roster.rows[0].out_of) is not None:
        table.append(["    Points Possible", *[None] * (len(headings) - 1), out_of])
    for row in roster.rows:
        own = dict(zip(keys, row.cells, strict=True), id=row.student.id)
        cells = {heading: own.get(heading_key(heading), "") for heading in headings}
        excused = row.cells[grade_column].upper() in ("EX", "EXCUSED")
        grade = "EX" if excused else _scaled(marks.get(row.student.id), row)
        table.append([*(_Verbatim(text) if one in _CANVAS_IDS else text for one, text in cells.items()), grade])
    return table


def _moodle(roster: Roster, grade_column: int, marks: Mapping[str, Grade]) -> list[list[Value]]:
    exact = {heading_key(heading): heading for heading in _MOODLE_HEADINGS}
    headings = [exact.get(heading_key(heading), heading) for heading in roster.header]
    table: list[list[Value]] = [list(headings)]
    for row in roster.rows:
        mark = marks.get(row.student.id)
        cells: list[Value] = list(row.cells)
        cells[headings.index("Identifier")] = f"Participant {row.student.id}"
        cells[grade_column] = _scaled(mark, row)
        if "Feedback comments" in headings:
            column = headings.index("Feedback comments")
            cells[column] = _comments(row.cells[column], mark.comment if mark else "")
        table.append(cells)
    return table


def _comments(existing: str, new: str) -> str:
    """Moodle replaces its comment with this cell, and shows it as HTML."""
    new = html.escape(new, quote=False)
    if not existing:
        return new
    return _Verbatim(existing if new in existing else f"{existing}\n{new}")


def _scaled(mark: Grade | None, row: Row) -> float | None:
    if mark is None or mark.score is None:
        return None
    if row.out_of and mark.max_score:
        return round(mark.score * row.out_of / mark.max_score, 2)
    return round(mark.score, 2)
