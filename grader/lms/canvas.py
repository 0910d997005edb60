"""Canvas. Its names give the order of attempts, and no times."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.errors import UsageError
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, enrolments
from grader.lms.system import Feedback, Grade, Match, System, pick_column, zipped
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import fold

_NAME = re.compile(
    r"(?!.+_attempt_\d{4}(?:-\d\d){5}[_.])"  # Blackboard's start with a title, which may well hold two numbers
    r"(?:(?P<early>LATE)_(?=anon_))?(?P<name>[^ ]*?)(?P<late>_LATE|_late)?_"
    r"(?!20\d\d_[01]?\d_[0-3]?\d(?:\.|$|_\d))"  # a date is not a pair of ids
    r"(?P<id>\d+|(?<=anon_)[A-Za-z0-9]+)_(?:(?P<order>[1-9]\d{0,20}|\d{3,20})_(?P<file>.+)|(?:text|link)\.html)"
)
_ASSIGNMENT = re.compile(r"(?P<title>.*?) ?\((?P<id>\d+)\)", re.S)
# In the order that the import expects.
_NAMES = ("Student", "LastName", "FirstName")
_IDS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account")


class Canvas(System):
    name, numbered, timed = "canvas", True, False

    def read_name(self, name: str) -> tuple[int, Label] | None:
        if not (found := _NAME.fullmatch(name)):
            return None
        person = "" if found["name"] == "anon" else found["name"]
        order, late = int(found["order"] or 0), bool(found["late"] or found["early"])
        return found.end("id"), Label(self.name, found["id"], person, found["file"] or "", None, order, late)

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        return {name: _past_a_groups_digits(label, roster) for name, label in labels.items()}

    def owner(self, label: Label, roster: Roster) -> Match:
        return (roster.by_id.get(label.id), False) if roster.system == self.name else super().owner(label, roster)

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        # Above the students stand the rows without an id: the posting policy, and the points.
        points = next((n for n, row in sheet.rows.items() if "pointspossible" in map(heading_key, row)), None)
        exported = "section" in sheet.keys and ("sisloginid" in sheet.keys or any(map(_ASSIGNMENT.match, sheet.header)))
        if "id" not in sheet.keys or not {"student", "lastname"} & set(sheet.keys) or not (points or exported):
            return None
        lines = [n for n in sheet.rows if sheet.cell(n, "id", "student", "lastname")]
        if points is None and lines and not sheet.cell(lines[0], "id"):  # in another language
            points = lines[0]
        assignments = {
            index: found.group(0, 1, 2)
            for index, heading in enumerate(sheet.header)
            if (found := _ASSIGNMENT.fullmatch(heading))
            and not (points and heading_key(sheet.rows[points][index]) == "readonly")
        }
        if isinstance(index := pick_column(sheet, assignments, column), str):
            raise UsageError(index)
        out_of = sheet.number(points, sheet.rows[points][index], "the maximum mark") if points else None
        rows = enrolments(sheet, "id", ((n, sheet.cell(n, "id")) for n in lines if n != points))
        enrolled = (replace(row, out_of=out_of, excused=fold(row.cells[index]) in ("ex", "excused")) for row in rows)
        return Roster(self.name, sheet.header, tuple(enrolled), index)

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        keys = [heading_key(heading) for heading in roster.header]
        headings = [one for one in (*_NAMES, *_IDS) if heading_key(one) in keys] + ["Section"]
        table: list[list[Value]] = [[*headings, Verbatim(roster.header[roster.grade_column or 0])]]
        if (out_of := roster.enrolled[0].out_of) is not None:
            table.append(["    Points Possible", *[None] * (len(headings) - 1), out_of])
        for row, grade in grades:
            own = dict(zip(keys, row.cells, strict=True), id=row.student.id)
            cells = [(Verbatim if one in _IDS else str)(own.get(heading_key(one), "")) for one in headings]
            table.append([*cells, grade.scaled(out_of)])
        return csv_text(table)

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> tuple[str, bytes] | None:
        """The student gets it under the name of their own upload, so it has to be a file of that kind."""
        label, blocks = feedback[0].label, [block for one in feedback for block in one.text]
        if not feedback[0].own or label.system != self.name or not label.order:
            return None
        name, kind = label.raw, label.file.rpartition(".")[2].lower()
        if any(map(str.isdigit, label.name.split("_"))):  # Canvas takes the first two numbers for its ids
            name = f"{label.name.replace('_', '')}_{label.id}_{label.order}_{label.file}"
        if kind in ("py", "txt"):
            return name, textwrap.indent("\n\n".join(blocks), "# ").encode(errors="replace")
        from nbformat.v4 import new_markdown_cell, new_notebook  # here, since it is slow to import

        cells = [new_markdown_cell(block, id=f"feedback-{n}") for n, block in enumerate(blocks)]
        notebook = json.dumps(new_notebook(cells=cells), indent=1).encode()
        return {"ipynb": (name, notebook), "zip": (name, zipped({"feedback.ipynb": notebook}))}.get(kind)


def _past_a_groups_digits(label: Label, roster: Roster) -> Label:
    """In `team_7_11_900_x`, the sender may be 7 or 11. The roster can tell."""
    row = roster.by_id.get(label.id)
    further = _NAME.fullmatch(f"_{label.order}_{label.file}")
    if not further or row and row is roster.named(label.name):
        return label
    other = replace(label, name=f"{label.name}_{label.id}", id=further["id"], file=further["file"] or "")
    other = _past_a_groups_digits(replace(other, order=int(further["order"] or 0)), roster)
    return other if other.id in roster.by_id else label
