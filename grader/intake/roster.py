"""Read a roster: Canvas's gradebook export, Moodle's grading worksheet, or a plain list of ids and names."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from grader.errors import UsageError
from grader.intake.labels import parse_time
from grader.intake.tables import Table, heading_key, read_table
from grader.intake.text import fold
from grader.values import Student

# In order of preference. Blackboard names its files by the username, so that comes before a student number.
_IDS = (
    *("id", "identifier", "username", "orgdefinedid", "studentid", "studentnumber", "studentno", "idnumber"),
    *("userid", "sisuserid", "sisid", "sid", "sisloginid", "loginid", "login", "netid", "integrationid"),
    *("email", "emailaddress", "student"),
)
_NAMES = ("name", "fullname", "studentname", "displayname", "student")
_FIRST_NAMES = ("firstname", "givenname", "forename", "first")
_LAST_NAMES = ("lastname", "surname", "familyname", "last")
_ASSIGNMENT = re.compile(r"(?P<title>.*?) ?\((?P<id>\d+)\)", re.S)
_MANGLED = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]0{1,2}|\d{1,3}([, \xa0]\d{3})+|#(REF|VALUE|N/A|NAME|#).*", re.I)
_MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


@dataclass(frozen=True)
class Row:
    student: Student
    cells: tuple[str, ...]
    aliases: tuple[str, ...] = ()  # login, SIS id, e-mail address
    out_of: float | None = None  # what the LMS marks the assignment out of
    submitted_at: datetime | None = None
    late: bool = False


@dataclass(frozen=True)
class Roster:
    kind: Literal["canvas", "moodle", "plain"]
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    grade_column: int | None = None

    @property
    def students(self) -> tuple[Student, ...]:
        return tuple(row.student for row in self.rows)


def read_roster(path: Path, column: str | None = None) -> Roster:
    """`column` picks the assignment in a Canvas export, by its title, its id or both."""
    sheet = _Sheet(path, read_table(path, _IDS, (*_NAMES, *_FIRST_NAMES, *_LAST_NAMES)))
    if sheet.is_canvas():
        roster = _canvas(sheet, column)
    elif column is not None:
        raise UsageError(f"--column picks an assignment in a Canvas export, and {path} is not one. Leave it out.")
    else:
        roster = _moodle(sheet) if sheet.is_moodle() else _plain(sheet)
    if not roster.rows:
        raise UsageError(f"{path} has a header and no students.")
    return roster


class _Sheet:
    def __init__(self, path: Path, table: Table) -> None:
        self.path = path
        self.header = table.header
        self.rows = table.rows
        self.keys = [heading_key(heading) for heading in table.header]
        self._line_of: dict[str, int] = {}

    def is_canvas(self) -> bool:
        if "id" not in self.keys or not {"student", "lastname"}.intersection(self.keys):
            return False
        points = any("pointspossible" in map(heading_key, row) for row in list(self.rows.values())[:3])
        assignments = any(_ASSIGNMENT.fullmatch(heading) for heading in self.header)
        return points or ("section" in self.keys and (assignments or "sisloginid" in self.keys))

    def is_moodle(self) -> bool:
        ids = (self.cell(line, "identifier") for line in self.rows)
        return "lastmodifiedgrade" in self.keys or any(fold(one).startswith("participant") for one in ids)

    def cell(self, line: int, *keys: str) -> str:
        """The first of these columns that is filled in on the line."""
        cells = (self.rows[line][self.keys.index(key)] for key in keys if key in self.keys)
        return next(filter(None, cells), "")

    def error(self, line: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {line}: {problem}")

    def student(self, line: int, id_key: str, text: str) -> Student:
        if self.keys.count(id_key) > 1:
            raise UsageError(f'{self.path} has two columns named "{id_key}". Remove or rename one.')
        student_id = _unwrap(text)
        if not student_id:
            heading = self.header[self.keys.index(id_key)]
            raise self.error(line, f'the "{heading}" cell is empty. Fill it in, or remove the line.')
        for value in (student_id, self.cell(line, "sisuserid"), self.cell(line, "sisloginid")):
            if _MANGLED.fullmatch(value):
                raise self.error(line, f'a spreadsheet has turned an id into "{value}". Export the roster again.')
        if re.search(r"[\n\t;,]|: ", student_id):
            raise self.error(line, f"{student_id!r} is not an id. Mend or remove the line.")
        if (first := self._line_of.setdefault(student_id, line)) != line:
            raise self.error(line, f'the id "{student_id}" is also on line {first}. Keep one of the two.')
        both = f"{self.cell(line, *_FIRST_NAMES)} {self.cell(line, *_LAST_NAMES)}"
        whole = self.cell(line, *(key for key in _NAMES if key != id_key))
        if whole and self.cell(line, *_LAST_NAMES) and fold(self.cell(line, *_LAST_NAMES)) not in fold(whole):
            whole = f"{whole} {both}"  # "Name" and "Surname"
        return Student(student_id, " ".join((whole or both).split()), on_roster=True)

    def aliases(self, line: int) -> tuple[str, ...]:
        return tuple(filter(None, (_unwrap(self.cell(line, key)) for key in _IDS if key != "student")))

    def number(self, line: int, text: str) -> float | None:
        """A maximum mark, with a decimal point or a decimal comma."""
        if not text:
            return None
        found = re.fullmatch(r"(\d+|\d{1,3}(?:[., \xa0]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", text)
        if not found:
            raise self.error(line, f'cannot read "{text}" as the maximum mark. Write it like 20 or 20.5.')
        return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0"))


def _canvas(sheet: _Sheet, column: str | None) -> Roster:
    # Above the students stand the rows without an id: the posting policy, and the points.
    lines = list(sheet.rows)
    points = next((n for n in lines if "pointspossible" in map(heading_key, sheet.rows[n])), None)
    start = next((n for n in lines if sheet.cell(n, "id")), 0)
    if points is None:  # in another language
        points = next((n for n in lines if n < start and sheet.cell(n, "student", "lastname")), None)
    grade_column = _assignment(sheet, column, points)
    out_of = sheet.number(points, sheet.rows[points][grade_column]) if points else None
    rows = (
        Row(sheet.student(n, "id", sheet.cell(n, "id")), sheet.rows[n], sheet.aliases(n), out_of)
        for n in lines
        if n != points and sheet.cell(n, "id", "student", "lastname")
    )
    return Roster("canvas", sheet.header, tuple(rows), grade_column)


def _assignment(sheet: _Sheet, column: str | None, points: int | None) -> int:
    assignments = {
        index: found
        for index, heading in enumerate(sheet.header)
        if (found := _ASSIGNMENT.fullmatch(heading))
        and not (points and heading_key(sheet.rows[points][index]) == "readonly")
    }
    if not assignments:
        raise UsageError(f"{sheet.path} has no assignment. Publish one in Canvas, and export the gradebook again.")
    chosen = [
        index
        for index, found in assignments.items()
        if column is None or fold(column) in map(fold, (found[0], found["title"], found["id"]))
    ]
    if len(chosen) == 1:
        return chosen[0]
    choices = ", ".join(f'"{" ".join(sheet.header[index].split())}"' for index in chosen or assignments)
    problem = "has several assignments" if chosen else "has no assignment"
    called = "" if column is None else f' called "{column}"'
    raise UsageError(f"{sheet.path} {problem}{called}. Pick one with --column: {choices}.")


def _moodle(sheet: _Sheet) -> Roster:
    again = "Download the grading worksheet again."
    for heading in ("Identifier", "Grade", "Last modified (grade)"):
        if heading_key(heading) not in sheet.keys:
            raise UsageError(f'{sheet.path} lacks the column "{heading}", which Moodle needs. {again}')
    if "scale" in sheet.keys:
        raise UsageError(f"{sheet.path} is for an assignment graded on a scale. Set its grade type to Point.")
    rows = []
    for line, cells in sheet.rows.items():
        if not (found := re.fullmatch(r"\D*(\d+)", sheet.cell(line, "identifier"))):
            raise sheet.error(line, f'the Identifier is not like "Participant 123". {again}')
        row = Row(
            sheet.student(line, "identifier", found[1]),
            cells,
            sheet.aliases(line),
            sheet.number(line, sheet.cell(line, "maximumgrade")),
            parse_time(sheet.cell(line, "lastmodifiedsubmission"), *_MOODLE_TIMES),
            "late" in fold(sheet.cell(line, "status")).split(),
        )
        rows.append(row)
    return Roster("moodle", sheet.header, tuple(rows), sheet.keys.index("grade"))


def _plain(sheet: _Sheet) -> Roster:
    present = [key for key in _IDS if key in sheet.keys]
    key = next((key for key in present if any(sheet.cell(line, key) for line in sheet.rows)), present[0])
    rows = (
        Row(sheet.student(line, key, sheet.cell(line, key)), cells, sheet.aliases(line))
        for line, cells in sheet.rows.items()
    )
    return Roster("plain", sheet.header, tuple(rows))


def _unwrap(text: str) -> str:
    """Brightspace writes `#0001`, and others `="0001"`, to stop a spreadsheet from dropping the zeros."""
    found = re.fullmatch(r'="(.*)"|#(?!REF|VALUE|N/A|NAME|#)(.*)|\'(\d+)', text)
    return "".join(found.groups("")) if found else text
