"""The class list: how a student is looked up in it, and how the columns that all rosters share are read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from grader.errors import UsageError
from grader.lms.labels import Student
from grader.util.files import digest
from grader.util.spreadsheets import Sheet
from grader.util.text import fold, name_words, words

PLAIN = "plain"  # stands for the LMS of a roster or a label that comes from none

HandedIn = Literal["unknown", "nothing", "draft", "reopened", "submitted"]  # what an LMS says that it holds

# The keys of the columns that hold an id, in order of preference.
IDS = (
    "id",
    "identifier",
    "username",  # Blackboard names its files by this, so it comes before a student number
    "orgdefinedid",
    "studentid",
    "studentnumber",
    "studentno",
    "idnumber",
    "userid",
    "sisuserid",
    "sisid",
    "sid",
    "sisloginid",
    "loginid",
    "login",
    "netid",
    "integrationid",
    "email",
    "emailaddress",
    "student",
)
_ALIASES = tuple(key for key in IDS if key != "student")  # that column may hold a name
_WHOLE_NAMES = ("name", "fullname", "studentname", "displayname", "student")
_FIRST_NAMES = ("firstname", "givenname", "forename", "first")
_LAST_NAMES = ("lastname", "surname", "familyname", "last")
NAMES = (*_WHOLE_NAMES, *_FIRST_NAMES, *_LAST_NAMES)

# What a spreadsheet makes of an id: 1.23E+11, 123.0, 1,234,567 or #REF!.
_MANGLED_ID = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]0{1,2}|\d{1,3}([, \xa0]\d{3})+|#(REF|VALUE|N/A|NAME|#).*", re.I)
_NEVER_IN_AN_ID = re.compile(r"[\n\t;,]|: ")
_WRAPPED_ID = re.compile(r'="(.*)"|#(?!REF|VALUE|N/A|NAME|#)(.*)|\'(\d+)')
_NO_GROUP = ("n a", "na", "nan", "null", "none", "no group", "individual")


@dataclass(frozen=True)
class Enrolment:
    """One student's row of a roster. The fields from `out_of` on are filled in by an LMS whose export has them."""

    student: Student
    line: int
    cells: tuple[str, ...]  # the whole row, since a grade file repeats some of it
    aliases: tuple[str, ...]  # login, SIS id, e-mail address
    group: str = ""
    out_of: float | None = None  # what the LMS marks the assignment out of
    submitted_at: datetime | None = None
    handed_in: HandedIn = "unknown"
    late: bool = False
    excused: bool = False
    renumbered: bool = False  # the id is another one in each assignment
    extension: datetime | None = None
    doubts: tuple[str, ...] = ()  # what a person should know before this student's mark is uploaded


@dataclass(frozen=True)
class Roster:
    """The students of a class. Where the instructor gave no roster, it is empty, and false."""

    system: str = PLAIN
    header: tuple[str, ...] = ()
    enrolled: tuple[Enrolment, ...] = ()
    grade_column: int | None = None  # its index in the header
    problem: str = ""  # why there is no grade column
    fresh: bool = True  # it came with this download, and so its times are those of these files

    def __bool__(self) -> bool:
        return bool(self.enrolled)

    @property
    def heading(self) -> str:
        """The heading of the assignment's column, on one line. Empty unless the export is one that can hold several."""
        is_for_one_assignment = any(enrolment.renumbered for enrolment in self.enrolled)
        if self.grade_column is None or is_for_one_assignment:
            return ""
        return " ".join(self.header[self.grade_column].split())

    @cached_property
    def version(self) -> str:
        """A digest of the table, which tells this roster from an earlier or a later one."""
        return digest(self.header, [enrolment.cells for enrolment in self.enrolled])

    @cached_property
    def by_id(self) -> dict[str, Enrolment]:
        return {enrolment.student.id: enrolment for enrolment in self.enrolled}

    @cached_property
    def groups(self) -> dict[str, list[Enrolment]]:
        """The members of each group, by the group's name."""
        groups = defaultdict(list)
        for enrolment in self.enrolled:
            if enrolment.group:
                groups[enrolment.group].append(enrolment)
        return dict(groups)

    def identified(self, text: str) -> Enrolment | None:
        """The student who has this id, or else this alias. None if several have it."""
        if text in self.by_id:
            return self.by_id[text]
        folded = fold(text)
        return self._only(self._ids_by_folded_id.get(folded) or self._ids_by_alias.get(folded))

    def named(self, name: str) -> Enrolment | None:
        """The student who has this name. None if several have it."""
        return self._only(self._ids_by_name.get("".join(name_words(name))))

    def _only(self, student_ids: set[str] | None) -> Enrolment | None:
        if not student_ids or len(student_ids) > 1:
            return None
        (student_id,) = student_ids
        return self.by_id[student_id]

    @cached_property
    def _ids_by_folded_id(self) -> Mapping[str, set[str]]:
        index = defaultdict(set)
        for student_id in self.by_id:
            index[fold(student_id)].add(student_id)
        return index

    @cached_property
    def _ids_by_alias(self) -> Mapping[str, set[str]]:
        """Each student's id under their aliases. An e-mail address counts without its domain, too."""
        index = defaultdict(set)
        for enrolment in self.enrolled:
            for alias in enrolment.aliases:
                index[fold(alias)].add(enrolment.student.id)
                index[fold(alias.partition("@")[0])].add(enrolment.student.id)
        return index

    @cached_property
    def _ids_by_name(self) -> Mapping[str, set[str]]:
        """Each student's id under each rotation of their name, so that "Jane Doe", "Doe, Jane" and "doejane" agree."""
        index = defaultdict(set)
        for enrolment in self.enrolled:
            name = name_words(enrolment.student.name)
            for start in range(len(name)):
                index["".join(name[start:] + name[:start])].add(enrolment.student.id)
        return index


def read_plain_roster(sheet: Sheet) -> Roster:
    """A list of ids and names that is no LMS's export. The ids are in the most preferred column that is filled in."""
    id_keys = [key for key in IDS if key in sheet.keys]
    filled_keys = [key for key in id_keys if any(sheet.cell(line, key) for line in sheet.rows)]
    id_key = (filled_keys or id_keys)[0]
    return Roster(PLAIN, sheet.header, tuple(read_enrolments(sheet, id_key)))


def read_enrolments(sheet: Sheet, id_key: str, ids: Mapping[int, str] | None = None) -> Iterator[Enrolment]:
    """The students of a sheet, each with an id, a name, aliases and a group. Whatever could be misread is refused.

    `ids` gives the id on each student's line, where that is not simply the column `id_key` of every line.
    """
    if sheet.keys.count(id_key) > 1:
        raise UsageError(f'{sheet.path} has two columns named "{id_key}". Remove or rename one.')
    if ids is None:
        ids = {line: sheet.cell(line, id_key) for line in sheet.rows}

    first_lines: dict[str, int] = {}
    for line, text in ids.items():
        student_id = unwrap(text)
        _require_sound_id(sheet, line, id_key, student_id)
        if student_id in first_lines:
            problem = f'the id "{student_id}" is also on line {first_lines[student_id]}. Keep one of the two.'
            raise sheet.error(line, problem)
        first_lines[student_id] = line

        aliases = [unwrap(sheet.cell(line, key)) for key in _ALIASES]
        yield Enrolment(
            student=Student(student_id, _read_name(sheet, line, id_key), on_roster=True),
            line=line,
            cells=sheet.rows[line],
            aliases=tuple(alias for alias in aliases if alias),
            group=group_name(sheet.cell(line, "group")),
        )


def group_name(text: str) -> str:
    """A group's name in one spelling. A dash, or a word for nothing, is no group, and gives an empty name."""
    name = " ".join(words(text))
    return "" if name in _NO_GROUP else name


def unwrap(text: str) -> str:
    """An id without its wrapping: `#0001` and `="0001"` are ways to stop a spreadsheet from dropping the zeros."""
    found = _WRAPPED_ID.fullmatch(text)
    return "".join(found.groups(default="")) if found else text


def _require_sound_id(sheet: Sheet, line: int, id_key: str, student_id: str) -> None:
    """Refuse a line whose id is missing, was changed by a spreadsheet, or is some other text."""
    if not student_id:
        heading = sheet.header[sheet.keys.index(id_key)]
        raise sheet.error(line, f'the "{heading}" cell is empty. Fill it in, or remove the line.')
    for text in (student_id, sheet.cell(line, "sisuserid"), sheet.cell(line, "sisloginid")):
        if _MANGLED_ID.fullmatch(text):
            raise sheet.error(line, f'a spreadsheet has turned an id into "{text}". Export the roster again.')
    if _NEVER_IN_AN_ID.search(student_id):
        raise sheet.error(line, f"{student_id!r} is not an id. Mend or remove the line.")


def _read_name(sheet: Sheet, line: int, id_key: str) -> str:
    """A student's name, from one column or from several."""
    whole = sheet.cell(line, *(key for key in _WHOLE_NAMES if key != id_key))
    first = sheet.cell(line, *_FIRST_NAMES)
    last = sheet.cell(line, *_LAST_NAMES)
    # Beside a column "Surname", the column "Name" may hold only the given name.
    is_complete = whole and fold(last) in fold(whole)
    name = whole if is_complete else f"{whole} {first} {last}"
    return " ".join(name.split())
