"""Blackboard. Its names start `<Assignment>_<username>`, and both may hold underscores."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster
from grader.lms.system import Grade, System, with_column
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text
from grader.util.text import read_time

_NAME = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.*)|\.txt)")
_COLUMN = re.compile(r"(.*?) ?\[Total Pts: ([\d.,]+) Score\] ?\|(\d+)", re.I | re.S)  # "up to" marks a total
_RECEIPT = re.compile(r"Name: *(.*) \((.+)\)\s*$", re.M)
_TYPED_IN = re.compile(r"^(Submission Field|Comments):\s*(?!There (is|are) no student|Comments:|Files:)\S", re.M)


class Blackboard(System):
    name = "blackboard"

    def read_name(self, name: str) -> tuple[int, Label] | None:
        if not (found := _NAME.fullmatch(name)):
            return None
        time = read_time(found["time"].replace("-", ""))
        return found.end("time"), Label(self.name, found["head"], "", found["file"] or "", time)

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        receipts = {one.id: _RECEIPT.search(heads[name]) for name, one in labels.items() if not one.file}
        titles: dict[str, str] = {}  # by first word: what the students' labels have in common
        for label in labels.values():
            first = label.id.partition("_")[0]
            titles[first] = os.path.commonprefix([titles.get(first, label.id), label.id])

        def settled(label: Label) -> Label:
            endings = [label.id[cut.end() :] for cut in re.finditer("_", label.id)]
            if (receipt := receipts.get(label.id)) and receipt[2] in endings:
                return replace(label, id=receipt[2], name=receipt[1])
            username = endings[titles[label.id.partition("_")[0]].count("_") - 1]
            alone = username == endings[-1]  # then the title may have swallowed part of the username
            return replace(label, id=next(filter(roster.identified, endings), username) if alone else username)

        return {name: settled(label) for name, label in labels.items()}

    def is_receipt(self, label: Label, head: str) -> bool:
        return not label.file and not _TYPED_IN.search(head)

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        if "username" not in sheet.keys or not any(re.search(r"\|\d+$", heading) for heading in sheet.header):
            return None
        columns = {index: found for index, heading in enumerate(sheet.header) if (found := _COLUMN.fullmatch(heading))}
        return with_column(self.name, sheet, "username", columns, column)

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The heading is copied exactly: without its id, Blackboard would make a new column."""
        table: list[list[Value]] = [["Username", Verbatim(roster.header[roster.grade_column or 0])]]
        return csv_text(table + [[Verbatim(row.student.id), grade.scaled(row.out_of)] for row, grade in grades], True)
