"""The instructor's list of extensions, days late, points and groups."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grader.assignment import Adjustment, Assignment
from grader.errors import UsageError
from grader.intake.owners import Directory
from grader.lms.roster import IDS, NAMES, group_name, unwrap
from grader.util.spreadsheets import Sheet, read_sheet
from grader.util.text import read_due

_WHO = ("student", *IDS)
_WHAT = ("due", "dayslate", "points", "reason", "group")
_SOUNDS_COUNTED = re.compile("due|deadline|exten|^late|late$|day|point|bonus|penalt|^marks?$|group|team|partner")
_NUMBER = re.compile(r"[-+\u2212]? ?[.,]?\d|\w+ \d+,? \d{4}")


def read_adjustments(path: Path, directory: Directory) -> list[Adjustment]:
    sheet = read_sheet(path, _WHO, _WHAT)
    _require_known_columns(sheet)
    line_of: dict[str, int] = {}
    adjustments = dict(_rows(sheet))
    for line, one in adjustments.items():
        if directory.roster and not directory.knows(one.student):
            raise sheet.error(
                line, f'"{one.student}" is not exactly one student of the roster. Give their id or login.'
            )
        if (first := line_of.setdefault(directory.find(one.student), line)) != line:
            raise sheet.error(line, f'"{one.student}" is also on line {first}. Give each student one line.')
    # By id, which still finds them if they leave the roster.
    return [replace(one, student=directory.find(one.student)) for one in adjustments.values()]


def by_student(assignment: Assignment, directory: Directory, lesson: str) -> dict[str, Adjustment]:
    """Where several files speak of one student, each thing is as the last that gives it."""
    found: dict[str, Adjustment] = {}
    for one in (one for own in assignment.adjustments.values() for one in own if lesson in one.lessons):
        old = found.get(student := directory.find(one.student), Adjustment(student))
        given = {name: value for name, value in vars(one).items() if value not in (None, "")}
        given["reason"] = " ".join(dict.fromkeys(filter(None, (old.reason, one.reason))))
        given["points"] = given.get("points", old.points) if lesson == min(one.lessons) else old.points  # added once
        found[student] = replace(old, **given)
    return found


def _require_known_columns(sheet: Sheet) -> None:
    """Words in another column are the instructor's own. A date, a number or a group was most likely meant to count."""
    columns = "The columns are student, due, days_late, points, reason and group, each once."
    for index, key in enumerate(sheet.keys):
        cells = [row[index] for row in sheet.rows.values() if row[index]]
        counts = (
            bool(cells) and _SOUNDS_COUNTED.search(key) or any(_NUMBER.match(one) or read_due(one) for one in cells)
        )
        if counts and key not in (*_WHO, *_WHAT, *NAMES, "section") or key in _WHAT and sheet.keys.count(key) > 1:
            raise UsageError(f'{sheet.path} has a column "{sheet.header[index]}" that would not be read. {columns}')
    if not {*sheet.keys} & {*_WHAT}:
        raise UsageError(f"{sheet.path} has no column that would change anything. {columns}")


def _rows(sheet: Sheet) -> Iterator[tuple[int, Adjustment]]:
    for line in sheet.rows:
        if not (student := unwrap(sheet.cell(line, *_WHO))):
            raise sheet.error(line, "the student's cell is empty. Fill it in, or remove the line.")
        if (text := sheet.cell(line, "due")) and not read_due(text):
            raise sheet.error(line, f'"{text}" is no date, or could be two. Write it like "5 Feb 2027 23:59".')
        days = sheet.number(line, sheet.cell(line, "dayslate"), "days_late")
        if days is not None and (days < 0 or days % 1):
            raise sheet.error(line, "days_late counts the days begun, so it is a whole number, 0 or more.")
        points, group = sheet.number(line, sheet.cell(line, "points"), "points"), group_name(sheet.cell(line, "group"))
        due, whole = read_due(text) if text else None, None if days is None else int(days)
        yield line, Adjustment(student, due, whole, points, sheet.cell(line, "reason"), group)
