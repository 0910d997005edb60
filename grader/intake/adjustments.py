"""The instructor's list of exceptions for single students: extensions, days late, points, groups and excusals."""

import re
from dataclasses import replace
from pathlib import Path

from grader.assignment import Adjustment
from grader.errors import UsageError
from grader.intake.owners import Directory
from grader.lms.roster import IDS, NAMES, group_name, unwrap
from grader.util.spreadsheets import Sheet, read_sheet
from grader.util.text import fold, read_due

# The keys of the columns that say who is meant, that say what changes, and that are known to change nothing.
_WHO = ("student", *IDS)
_WHAT = ("due", "dayslate", "points", "reason", "group", "excused")
_HARMLESS = (*NAMES, "section")

_THE_COLUMNS = "The columns are student, due, days_late, points, reason, group and excused, each once."
_SOUNDS_COUNTED = re.compile(
    "due|deadline|exten|^late|late$|day|point|bonus|penalt|^marks?$|group|team|partner|excus|exempt|waive"
)
_YES = ("yes", "y", "true", "1", "x", "ex", "excused", "✓", "✔")
_NO = ("no", "n", "false", "0")
_BLANK = ("", "-")
_NUMBER_OR_DATE = re.compile(r"[-+\u2212]? ?[.,]?\d|\w+ \d+,? \d{4}")


def read_adjustments(path: Path, directory: Directory) -> list[Adjustment]:
    """The adjustments in a CSV file. Each names its student by id, which still finds them if they leave the roster."""
    sheet = read_sheet(path, _WHO, _WHAT)
    _require_known_columns(sheet)
    by_line = {line: _read_line(sheet, line) for line in sheet.rows}

    adjustments = []
    first_lines: dict[str, int] = {}
    for line, adjustment in by_line.items():
        named = adjustment.student
        may_have_joined_late = adjustment == Adjustment(named, excused=True, reason=adjustment.reason)
        if directory.roster and not directory.knows(named) and not may_have_joined_late:
            raise sheet.error(line, f'"{named}" is not exactly one student of the roster. Give their id or login.')
        student_id = directory.find(named)
        if student_id in first_lines:
            raise sheet.error(line, f'"{named}" is also on line {first_lines[student_id]}. Give each student one line.')
        first_lines[student_id] = line
        adjustments.append(replace(adjustment, student=student_id))
    return adjustments


def _require_known_columns(sheet: Sheet) -> None:
    """Refuse a sheet with a column that was meant to count and would not, or with none that would."""
    for index, key in enumerate(sheet.keys):
        is_known = key in (*_WHO, *_WHAT, *_HARMLESS)
        is_repeated = key in _WHAT and sheet.keys.count(key) > 1
        if is_repeated or (not is_known and _seems_meant_to_count(sheet, index)):
            heading = sheet.header[index]
            raise UsageError(f'{sheet.path} has a column "{heading}" that would not be read. {_THE_COLUMNS}')
    if not any(key in _WHAT for key in sheet.keys):
        raise UsageError(f"{sheet.path} has no column that would change anything. {_THE_COLUMNS}")


def _seems_meant_to_count(sheet: Sheet, column: int) -> bool:
    """Whether a column holds dates, numbers or groups. Other words are the instructor's own remarks."""
    texts = [row[column] for row in sheet.rows.values() if row[column]]
    if texts and _SOUNDS_COUNTED.search(sheet.keys[column]):
        return True
    return any(_NUMBER_OR_DATE.match(text) or read_due(text) for text in texts)


def _read_line(sheet: Sheet, line: int) -> Adjustment:
    """The adjustment on one line, with its student as the instructor wrote them."""
    student = unwrap(sheet.cell(line, *_WHO))
    if not student:
        raise sheet.error(line, "the student's cell is empty. Fill it in, or remove the line.")

    due_text = sheet.cell(line, "due")
    due = read_due(due_text) if due_text else None
    if due_text and not due:
        raise sheet.error(line, f'"{due_text}" is no date, or could be two. Write it like "5 Feb 2027 23:59".')

    days_late = sheet.number(line, sheet.cell(line, "dayslate"), "days_late")
    if days_late is not None and (days_late < 0 or not days_late.is_integer()):
        raise sheet.error(line, "days_late counts the days begun, so it is a whole number, 0 or more.")

    return Adjustment(
        student,
        due=due,
        days_late=None if days_late is None else int(days_late),
        points=sheet.number(line, sheet.cell(line, "points"), "points"),
        reason=sheet.cell(line, "reason"),
        group=group_name(sheet.cell(line, "group")),
        excused=_read_excused(sheet, line),
    )


def _read_excused(sheet: Sheet, line: int) -> bool | None:
    """Yes or no, or None for an empty cell."""
    text = sheet.cell(line, "excused")
    if fold(text) in _BLANK:
        return None
    if fold(text) not in (*_YES, *_NO):
        raise sheet.error(line, f'cannot read "{text}" as excused or not. Write yes or no, with any reason apart.')
    return fold(text) in _YES
