"""What the grader asks of an LMS. Each system's module overrides the parts in which it differs."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.errors import UsageError
from grader.lms.labels import Label, Student
from grader.lms.roster import Enrolment, Roster, enrolments
from grader.util.spreadsheets import Sheet
from grader.util.text import fold, name_words

Match = tuple[Enrolment | None, bool]  # and whether only the name says so


@dataclass(frozen=True)
class Grade:
    score: float
    max_score: float
    comment: str = ""
    waiting: bool = False  # for a mark by hand

    def scaled(self, out_of: float | None) -> float:
        return round(self.score * out_of / self.max_score if out_of and self.max_score else self.score, 2)


@dataclass(frozen=True)
class Feedback:
    """All that one student may see of one lesson."""

    student: Student
    label: Label  # of the file that counts, which may be a team-mate's
    own: bool  # the student handed that file in
    lesson: str
    page: str
    text: Sequence[str]  # the same, as blocks of Markdown that a group may share


class System:
    name: str
    imports = True  # grades, from a file
    capped = False  # it skips a grade above its maximum
    timed = True  # it tells when work came
    numbered = False  # the ids in its file names mean nothing outside it

    def read_name(self, name: str) -> tuple[int, Label] | None:
        """Where the system's own part of a file's name ends, and what it says."""
        return None

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """One folder's labels, with what takes the whole folder, the start of each file, or the roster to know."""
        return labels

    def is_receipt(self, label: Label, head: str) -> bool:
        """Whether the system wrote this file, and the student put no words into it."""
        return False

    def owner(self, label: Label, roster: Roster) -> Match:
        row, named = roster.identified(label.id), roster.named(label.name)
        if row and (not self.numbered or row is named or not named and _may_be(row, label, roster)):
            return row, False
        return named, True

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """None if the sheet is not this system's."""
        return None

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """What the system imports. It has a row for these students only, so that no other grade is touched."""
        raise NotImplementedError

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> tuple[str, bytes] | None:
        """One student's member of the zip that the system takes in bulk, if it can reach them."""
        return None


def pages(feedback: Sequence[Feedback]) -> bytes:
    return "\n".join(one.page for one in feedback).encode(errors="replace")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100644 << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def pick_column(sheet: Sheet, names: Mapping[int, Sequence[str]], column: str | None) -> int | str:
    """The index of the assignment that goes by that name, or of the only one. Or else the problem."""
    chosen = [index for index, own in names.items() if not column or fold(column) in map(fold, own)]
    if len(chosen) == 1:
        return chosen[0]
    if not names:
        return f"{sheet.path} has no assignment that is marked in points. Make one in the LMS, and export again."
    choices = ", ".join(f'"{" ".join(sheet.header[index].split())}"' for index in chosen or names)
    problem = ("has several assignments" if chosen else "has no assignment") + f' called "{column}"' * bool(column)
    return f"{sheet.path} {problem}. Pick one with --column: {choices}."


def with_column(name: str, sheet: Sheet, key: str, columns: Mapping[int, re.Match[str]], column: str | None) -> Roster:
    """An export that serves as a class list even where its assignment cannot be told."""
    roster = Roster(name, sheet.header, tuple(enrolments(sheet, key, ((n, sheet.cell(n, key)) for n in sheet.rows))))
    index = pick_column(sheet, {n: [found[0], *found.groups("")[::2]] for n, found in columns.items()}, column)
    if isinstance(index, str):
        if column:
            raise UsageError(index)
        return replace(roster, problem=index)
    out_of = sheet.number(min(sheet.rows, default=2) - 1, columns[index][2] or "", "the maximum mark")
    return replace(roster, enrolled=tuple(replace(row, out_of=out_of) for row in roster.enrolled), grade_column=index)


def _may_be(row: Enrolment, label: Label, roster: Roster) -> bool:
    """Whether the names allow a match by number. A short number is easily shared by chance."""
    theirs, ours = "".join(name_words(label.name)), name_words(row.student.name)
    agree = len(label.id) > 3 or not theirs or not ours or any(word in theirs for word in ours)
    return agree and roster.system == "plain"
