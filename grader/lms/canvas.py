"""Canvas.

Download:    `<name>[_LATE]_<user's id>_<upload's number>_<file>`. That gives the order of uploads, and no times.
Roster:      the gradebook's export, read in `Canvas.read_roster`.
Grade file:  written in `Canvas.grade_file`.
"""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.lms.columns import GradeColumn, grade_heading, pick_column
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, read_enrolments
from grader.lms.system import Caution, Feedback, FeedbackFile, Grade, Match, ParsedName, System, zipped
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import fold

_NAME = re.compile(
    r"(?!.+_attempt_\d{4}(?:-\d\d){5}[_.])"  # Blackboard's start with a title, which may well hold two numbers
    r"(?:(?P<late_if_anonymous>LATE)_(?=anon_))?(?P<name>[^ ]*?)(?P<late>_LATE|_late)?_"
    r"(?!20\d\d_[01]?\d_[0-3]?\d(?:\.|$|_\d))"  # a date is not a pair of ids
    r"(?P<id>\d+|(?<=anon_)[A-Za-z0-9]+)_(?:(?P<number>[1-9]\d{0,20}|\d{3,20})_(?P<file>.+)|(?:text|link)\.html)"
)
_GRADE_HEADING = re.compile(r"(?P<title>.*?) ?\((?P<id>\d+)\)", re.S)
_EXCUSED = ("ex", "excused")
_ANONYMOUS_NAME = re.compile(r"(LATE_)?anon_")
_NOT_GRADABLE = "n/a"  # the assignment is not given to this student, or its grades are anonymous and not posted
_WILL_BE_DROPPED = (
    "Canvas's export has N/A here, so Canvas will drop this mark. Is the assignment given to this student?"
)

# The columns that a grade file copies from the export, in the order that the import expects.
_NAME_HEADINGS = ("Student", "LastName", "FirstName")
_ID_HEADINGS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account")


class Canvas(System):
    """Canvas's names and files."""

    name = "canvas"
    numbered = True
    timed = False
    late_policy = "Canvas applies its own late policy to imported marks. Switch it off, or late work pays twice."

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        label = Label(
            self.name,
            found["id"],
            name="" if found["name"] == "anon" else found["name"],
            file=found["file"] or "",
            order=int(found["number"] or 0),
            late=bool(found["late"] or found["late_if_anonymous"]),
        )
        return ParsedName(label, end=found.end("id"))

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        return {name: _past_a_groups_digits(label, roster) for name, label in labels.items()}

    def owner(self, label: Label, roster: Roster) -> Match:
        """The student whose file this is. Canvas's own export has the very ids that are in the names."""
        if roster.system == self.name:
            return Match(roster.by_id.get(label.id))
        return super().owner(label, roster)

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The students by "ID". The assignment's column gives its maximum, and says who can take no mark."""
        if not _is_export(sheet):
            return None
        # Above the students stand the rows without an id: the posting policy, which has no name either, and the points.
        lines = [line for line in sheet.rows if sheet.cell(line, "id", "student", "lastname")]
        points_line = _points_line(sheet)
        if points_line is None and lines and not sheet.cell(lines[0], "id"):
            points_line = lines[0]  # in another language

        grade_column = pick_column(sheet, _grade_columns(sheet, points_line), column).index
        out_of = None
        if points_line:
            out_of = sheet.number(points_line, sheet.rows[points_line][grade_column], "the maximum mark")

        ids = {line: sheet.cell(line, "id") for line in lines if line != points_line}
        enrolled = []
        for enrolment in read_enrolments(sheet, "id", ids):
            grade = fold(enrolment.cells[grade_column])
            doubts = (_WILL_BE_DROPPED,) if grade == _NOT_GRADABLE else ()
            enrolled.append(replace(enrolment, out_of=out_of, excused=grade in _EXCUSED, doubts=doubts))
        return Roster(self.name, sheet.header, tuple(enrolled), grade_column=grade_column)

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The export's columns of names and ids, "Section", and the assignment's, under the row of points."""
        keys = [heading_key(heading) for heading in roster.header]
        copied = [heading for heading in (*_NAME_HEADINGS, *_ID_HEADINGS) if heading_key(heading) in keys]
        copied.append("Section")
        table: list[list[Value]] = [[*copied, grade_heading(roster)]]

        out_of = roster.enrolled[0].out_of
        if out_of is not None:
            blanks = [None] * (len(copied) - 1)
            table.append(["    Points Possible", *blanks, out_of])

        for enrolment, grade in grades:
            exported = dict(zip(keys, enrolment.cells, strict=True))
            exported["id"] = enrolment.student.id
            row: list[Value] = []
            for heading in copied:
                text = exported.get(heading_key(heading), "")
                row.append(Verbatim(text) if heading in _ID_HEADINGS else text)
            table.append([*row, grade.scaled(out_of)])
        return csv_text(table)

    def cautions(
        self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]], labels: Sequence[Label]
    ) -> list[Caution]:
        """A caution if the assignment is anonymous, as its names or a whole column of N/A show."""
        has_anonymous_names = any(_ANONYMOUS_NAME.match(label.raw) for label in labels)
        nobody_is_gradable = all(_WILL_BE_DROPPED in enrolment.doubts for enrolment in roster.enrolled)
        if not has_anonymous_names and not nobody_is_gradable:
            return []
        text = (
            "Canvas imports no grades for an anonymous assignment until they are posted. If this is one, post them, "
            "download the submissions and the roster again, and grade those into a new folder."
        )
        return [Caution(text)]

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> FeedbackFile | None:
        """A file of the same kind as the student's own upload, since they get it under that upload's name."""
        label = feedback[0].label
        has_both_ids = label.id.isdigit() and label.order  # Canvas finds no upload by an anonymous id
        if not feedback[0].own or label.system != self.name or not has_both_ids:
            return None
        blocks = [block for lesson in feedback for block in lesson.text]
        name = _name_for_upload(label)
        extension = label.file.rpartition(".")[2].lower()
        if extension in ("py", "txt"):
            return FeedbackFile(name, textwrap.indent("\n\n".join(blocks), "# ").encode(errors="replace"))
        if extension == "ipynb":
            return FeedbackFile(name, _notebook(blocks))
        if extension == "zip":
            return FeedbackFile(name, zipped({"feedback.ipynb": _notebook(blocks)}))
        return None


def _past_a_groups_digits(label: Label, roster: Roster) -> Label:
    """The label, read anew if its id is really part of a group's name.

    In `team_7_11_900_x`, the sender may be 7 or 11. The roster can tell.
    """
    rest = _NAME.fullmatch(f"_{label.order}_{label.file}")
    if not rest:
        return label
    enrolment = roster.by_id.get(label.id)
    if enrolment and enrolment is roster.named(label.name):
        return label
    shifted = replace(
        label,
        name=f"{label.name}_{label.id}",
        id=rest["id"],
        order=int(rest["number"] or 0),
        file=rest["file"] or "",
    )
    shifted = _past_a_groups_digits(shifted, roster)
    return shifted if shifted.id in roster.by_id else label


def _is_export(sheet: Sheet) -> bool:
    """Whether the sheet is Canvas's. A plain list may well have "Student" and "ID" too, so it takes one more sign."""
    has_names = "student" in sheet.keys or "lastname" in sheet.keys
    if "id" not in sheet.keys or not has_names:
        return False
    if _points_line(sheet):
        return True
    has_assignment = any(_GRADE_HEADING.match(heading) for heading in sheet.header)
    return "section" in sheet.keys and ("sisloginid" in sheet.keys or has_assignment)


def _points_line(sheet: Sheet) -> int | None:
    """The line that says "Points Possible", and gives each assignment's maximum."""
    for line, cells in sheet.rows.items():
        if any(heading_key(cell) == "pointspossible" for cell in cells):
            return line
    return None


def _grade_columns(sheet: Sheet, points_line: int | None) -> list[GradeColumn]:
    """The columns that are headed `<title> (<number>)`, except the totals, which are read only."""
    columns = []
    for index, heading in enumerate(sheet.header):
        found = _GRADE_HEADING.fullmatch(heading)
        is_read_only = points_line and heading_key(sheet.rows[points_line][index]) == "readonly"
        if found and not is_read_only:
            columns.append(GradeColumn(index, (heading, found["title"], found["id"])))
    return columns


def _name_for_upload(label: Label) -> str:
    """The name by which Canvas finds an upload again. It takes the first two numbers in a name for its ids."""
    name_holds_a_number = any(word.isdigit() for word in label.name.split("_"))
    if name_holds_a_number:
        return f"{label.name.replace('_', '')}_{label.id}_{label.order}_{label.file}"
    return label.raw


def _notebook(blocks: Sequence[str]) -> bytes:
    """A notebook with a text cell for each block of Markdown."""
    from nbformat.v4 import new_markdown_cell, new_notebook  # here, since it is slow to import

    cells = [new_markdown_cell(block, id=f"feedback-{index}") for index, block in enumerate(blocks)]
    return json.dumps(new_notebook(cells=cells), indent=1).encode()
