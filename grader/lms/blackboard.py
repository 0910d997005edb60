"""Blackboard.

Download:    `<assignment>_<username>_attempt_<time>_<file>`, and a receipt that ends `<time>.txt`.
             Both the assignment's title and the username may hold underscores.
Roster:      the Grade Center's export, read in `Blackboard.read_roster`.
Grade file:  written in `Blackboard.grade_file`.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from grader.lms.columns import GradeColumn, grade_heading, read_gradebook_export
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster
from grader.lms.system import Grade, ParsedName, System
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text
from grader.util.text import fold, read_time

_NAME = re.compile(r"(?P<title_and_username>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.*)|\.txt)")
_SENDER_IN_RECEIPT = re.compile(r"Name: *(?P<name>.*) \((?P<username>.+)\)\s*$", re.M)
_TYPED_IN = re.compile(r"^(Submission Field|Comments):\s*(?!There (is|are) no student|Comments:|Files:)\S", re.M)

_NUMBERED_HEADING = re.compile(r"\|\d+$")
# The heading of a total says "up to" before its maximum, and so does not match.
_GRADE_HEADING = re.compile(
    r"(?P<title>.*?) ?\[Total Pts: (?P<maximum>[\d.,]+) (?P<display>[^\[\]]+)\] ?\|(?P<id>\d+)", re.I | re.S
)


class Blackboard(System):
    """Blackboard's names and files. It takes no feedback in bulk."""

    name = "blackboard"
    takes_feedback = False

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        """A label whose id is still `<assignment>_<username>`: `settle` parts the two."""
        found = _NAME.fullmatch(name)
        if not found:
            return None
        time = read_time(found["time"].replace("-", ""))
        label = Label(self.name, found["title_and_username"], file=found["file"] or "", time=time)
        return ParsedName(label, end=found.end("time"))

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """The labels with usernames for ids. A receipt gives the username; without one, it follows the title."""
        receipts = {label.id: heads[name] for name, label in labels.items() if not label.file}
        titles = _titles(labels.values())
        settled = {}
        for name, label in labels.items():
            endings = [label.id[underscore.end() :] for underscore in re.finditer("_", label.id)]
            sender = _SENDER_IN_RECEIPT.search(receipts.get(label.id, ""))
            if sender and sender["username"] in endings:
                settled[name] = replace(label, id=sender["username"], name=sender["name"])
            else:
                title = titles[_first_word(label)]
                settled[name] = replace(label, id=_username(endings, title, roster))
        return settled

    def is_receipt(self, label: Label, head: str) -> bool:
        return not label.file and not _TYPED_IN.search(head)

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The students by "Username". An assignment's heading gives its title, its maximum and its number."""
        has_numbered_heading = any(_NUMBERED_HEADING.search(heading) for heading in sheet.header)
        if "username" not in sheet.keys or not has_numbered_heading:
            return None
        columns = _grade_columns(sheet)
        return read_gradebook_export(sheet, system=self.name, id_key="username", columns=columns, wanted=column)

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The columns "Username" and the assignment's. Without its number, Blackboard would make a new column."""
        table: list[list[Value]] = [["Username", grade_heading(roster)]]
        for enrolment, grade in grades:
            table.append([Verbatim(enrolment.student.id), grade.scaled(enrolment.out_of)])
        return csv_text(table, quote_all=True)


def _grade_columns(sheet: Sheet) -> list[GradeColumn]:
    """The columns that could be the assignment's. One that shows no score counts, or another would take its marks."""
    columns = []
    for index, heading in enumerate(sheet.header):
        found = _GRADE_HEADING.fullmatch(heading)
        if not found:
            continue
        column = GradeColumn(index, (heading, found["title"], found["id"]), maximum=found["maximum"])
        is_worth_points = bool(found["maximum"].strip("0.,"))
        if fold(found["display"]) == "score":
            columns.append(column)
        elif is_worth_points:
            problem = (
                f'Blackboard shows "{found["title"]}" as {found["display"]}, and the marks are points. '
                "In Edit Column Information, set its Primary Display to Score, and download the roster again."
            )
            columns.append(replace(column, problem=problem))
    return columns


def _first_word(label: Label) -> str:
    return label.id.partition("_")[0]


def _titles(labels: Iterable[Label]) -> dict[str, str]:
    """Each assignment's title, by its first word. It is taken to be what the students' labels have in common."""
    titles: dict[str, str] = {}
    for label in labels:
        first_word = _first_word(label)
        common_so_far = titles.get(first_word, label.id)
        titles[first_word] = os.path.commonprefix([common_so_far, label.id])
    return titles


def _username(endings: Sequence[str], title: str, roster: Roster) -> str:
    """The username, among the endings that follow each underscore of a label, the longest first."""
    after_title = endings[title.count("_") - 1]
    if after_title == endings[-1]:
        # The title may have swallowed part of the username, as it does where a student is alone in the folder.
        for ending in endings:
            if roster.identified(ending):
                return ending
    return after_title
