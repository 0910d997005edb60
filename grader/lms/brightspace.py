"""Brightspace. The ids in its names are in no export, so students are matched by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, unwrap
from grader.lms.system import Feedback, Grade, System, pages, with_column
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import read_time

# The date follows the site's language. Where it cannot be read, the student is still known.
_NAME = re.compile(
    r"(?P<head>(?P<id>\d+)-(?P<folder>\d+) ?- (?P<name>.*?) ?- "
    r"(?P<day>(?:(?! - ).){0,30}?(?:19|20)\d\d(?:(?! - ).){0,12}?) "
    r"(?P<hour>\d{1,2})[:_.h]?(?P<minute>\d\d(?:\s?[AaPp]\.? ?[Mm]\.?)?))(?: - (?P<file>.*)|\.zip)?"
)
_COLUMN = re.compile(r"(.*?) Points Grade(?: ?<Numeric(?: ?Max ?Points: ?([\d.,]+))?.*>)?", re.I | re.S)
_IDS = {"orgdefinedid": "OrgDefinedId", "username": "Username"}


class Brightspace(System):
    name, numbered = "brightspace", True

    def read_name(self, name: str) -> tuple[int, Label] | None:
        if not (found := _NAME.fullmatch(name)):
            return None
        time = read_time(f"{found['day']} {found['hour']}:{found['minute']}")
        return 0, Label(self.name, found["id"], found["name"], found["file"] or "", time)

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """The user's id comes first in the one known sample. Should it come second, nobody is merged."""
        found = {name: match for name in labels if (match := _NAME.fullmatch(name))}
        ids, folders, names = (len({one[part] for one in found.values()}) for part in ("id", "folder", "name"))
        part = "folder" if ids == 1 and folders > 1 and names > 1 else "id"
        return {name: replace(label, id=found[name][part]) for name, label in labels.items()}

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        ids = [key for key in reversed(_IDS) if any(unwrap(sheet.cell(line, key)) for line in sheet.rows)]
        if "endoflineindicator" not in sheet.keys or not ids:
            return None
        columns = {index: found for index, heading in enumerate(sheet.header) if (found := _COLUMN.fullmatch(heading))}
        return with_column(self.name, sheet, ids[0], columns, column)

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        ids = {n: _IDS[key] for n, key in enumerate(map(heading_key, roster.header)) if key in _IDS}
        table: list[list[Value]] = [
            [*ids.values(), Verbatim(roster.header[roster.grade_column or 0]), "End-of-Line Indicator"]
        ]
        return csv_text(
            table + [[*(Verbatim(row.cells[n]) for n in ids), grade.scaled(row.out_of), "#"] for row, grade in grades]
        )

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> tuple[str, bytes] | None:
        found = _NAME.fullmatch(feedback[0].label.raw)
        return (f"{found['head']}/feedback.html", pages(feedback)) if found and feedback[0].own else None
