"""Brightspace.

Download:    `<user's id>-<folder's id> - <name> - <time>`, as a folder, a zip, or before ` - <file>`.
             Those ids are in no export, so students are matched by name. Some sites put the OrgDefinedId before
             or after the name, and then that decides.
Roster:      the export of Grades, read in `Brightspace.read_roster`.
Grade file:  written in `Brightspace.grade_file`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.lms.columns import GradeColumn, grade_heading, read_gradebook_export
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, unwrap
from grader.lms.system import (
    SHORT_NUMBER_DIGITS,
    Feedback,
    FeedbackFile,
    Grade,
    Match,
    ParsedName,
    System,
    joined_pages,
)
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import read_time

# The date follows the site's language. Where it cannot be read, the student is still known.
_NAME = re.compile(
    r"(?P<prefix>(?P<first_id>\d+)-(?P<second_id>\d+) ?- (?P<name>.*?) ?- "
    r"(?P<day>(?:(?!- ).){0,30}?(?:19|20)\d\d(?:(?! - ).){0,12}?) "
    r"(?P<hour>\d{1,2})[:_.h]?(?P<minute>\d\d(?:\s?[AaPp]\.? ?[Mm]\.?)?))(?: - (?P<file>.*)|\.zip)?"
)
_ID_THEN_NAME = re.compile(r"(?P<id>\S*\d\S*) ?- (?P<name>.+)")
_NAME_THEN_ID = re.compile(r"(?P<name>.+?)(?: -)? (?P<id>\S*\d\S*)")
_GRADE_HEADING = re.compile(
    r"(?P<title>.*?) Points Grade(?: ?<Numeric(?: ?Max ?Points: ?(?P<maximum>[\d.,]+))?.*>)?", re.I | re.S
)
_ID_HEADINGS = {"username": "Username", "orgdefinedid": "OrgDefinedId"}  # by key, in order of preference


class Brightspace(System):
    """Brightspace's names and files."""

    name = "brightspace"
    numbered = True

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        time = read_time(f"{found['day']} {found['hour']}:{found['minute']}")
        label = Label(self.name, found["first_id"], name=found["name"], file=found["file"] or "", time=time)
        return ParsedName(label, end=0)  # so it counts before what any other LMS makes of the name

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """The labels, with the id that differs between people.

        The user's id comes first in the one known sample. Should it come second, nobody is merged.
        """
        parsed = {}
        for name in labels:
            found = _NAME.fullmatch(name)
            if found:
                parsed[name] = found

        def distinct(part: str) -> int:
            return len({found[part] for found in parsed.values()})

        user_comes_second = distinct("first_id") == 1 and distinct("second_id") > 1 and distinct("name") > 1
        user_id = "second_id" if user_comes_second else "first_id"
        return {name: replace(label, id=parsed[name][user_id]) for name, label in labels.items()}

    def owner(self, label: Label, roster: Roster) -> Match:
        """The student whose file this is: by the OrgDefinedId if the name holds one, and else by the name."""
        found = _ID_THEN_NAME.fullmatch(label.name) or _NAME_THEN_ID.fullmatch(label.name)
        if not found or roster.named(label.name):
            return super().owner(label, roster)
        by_id = roster.identified(found["id"])
        by_name = roster.named(found["name"])
        may_be_chance = len(found["id"]) <= SHORT_NUMBER_DIGITS and by_id is not by_name  # as in "Team 12"
        if by_id and not may_be_chance:
            return Match(by_id)
        if by_name and _org_defined_id(by_name, roster):  # which is another, so this is a namesake
            return Match(None)
        return Match(by_name, by_name=True)

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The students by "Username", or else "OrgDefinedId". An assignment's heading gives its title and maximum."""
        id_keys = [key for key in _ID_HEADINGS if any(unwrap(sheet.cell(line, key)) for line in sheet.rows)]
        if "endoflineindicator" not in sheet.keys or not id_keys:
            return None
        columns = []
        for index, heading in enumerate(sheet.header):
            found = _GRADE_HEADING.fullmatch(heading)
            if found:
                columns.append(GradeColumn(index, (heading, found["title"]), maximum=found["maximum"] or ""))
        return read_gradebook_export(sheet, system=self.name, id_key=id_keys[0], columns=columns, wanted=column)

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The export's columns of ids, the assignment's, and "End-of-Line Indicator"."""
        keys = [heading_key(heading) for heading in roster.header]
        id_columns = [index for index, key in enumerate(keys) if key in _ID_HEADINGS]
        id_headings = [_ID_HEADINGS[keys[index]] for index in id_columns]

        table: list[list[Value]] = [[*id_headings, grade_heading(roster), "End-of-Line Indicator"]]
        for enrolment, grade in grades:
            ids = [Verbatim(enrolment.cells[index]) for index in id_columns]
            table.append([*ids, grade.scaled(enrolment.out_of), "#"])
        return csv_text(table)

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> FeedbackFile | None:
        """A page in a folder that is named as the student's own upload was."""
        first = feedback[0]
        found = _NAME.fullmatch(first.label.raw)
        if not found or not first.own:
            return None
        return FeedbackFile(f"{found['prefix']}/feedback.html", joined_pages(lesson.page for lesson in feedback))


def _org_defined_id(enrolment: Enrolment, roster: Roster) -> str:
    """A student's OrgDefinedId. Empty if the roster gives none."""
    cells = dict(zip(map(heading_key, roster.header), enrolment.cells, strict=True))
    return unwrap(cells.get("orgdefinedid", ""))
