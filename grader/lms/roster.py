"""A class list, and the index by which a file's owner is looked up in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from grader.errors import UsageError
from grader.lms.labels import Student
from grader.util.spreadsheets import Sheet
from grader.util.text import fold, name_words, words

# In order of preference. Blackboard names its files by the username, so that comes before a student number.
IDS = (
    *("id", "identifier", "username", "orgdefinedid", "studentid", "studentnumber", "studentno", "idnumber"),
    *("userid", "sisuserid", "sisid", "sid", "sisloginid", "loginid", "login", "netid", "integrationid"),
    *("email", "emailaddress", "student"),
)
_WHOLE_NAMES = ("name", "fullname", "studentname", "displayname", "student")
_FIRST_NAMES = ("firstname", "givenname", "forename", "first")
_LAST_NAMES = ("lastname", "surname", "familyname", "last")
NAMES = (*_WHOLE_NAMES, *_FIRST_NAMES, *_LAST_NAMES)
_MANGLED = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]0{1,2}|\d{1,3}([, \xa0]\d{3})+|#(REF|VALUE|N/A|NAME|#).*", re.I)


@dataclass(frozen=True)
class Enrolment:
    student: Student
    line: int
    cells: tuple[str, ...]
    aliases: tuple[str, ...]  # login, SIS id, e-mail address
    group: str = ""
    out_of: float | None = None  # what the LMS marks the assignment out of
    submitted_at: datetime | None = None
    late: bool = False
    excused: bool = False
    renumbered: bool = False  # the id is another one in each assignment
    extension: datetime | None = None
    doubts: tuple[str, ...] = ()  # what a person should know before this student's mark is uploaded


@dataclass(frozen=True)
class Roster:
    """Without a roster, it is empty, and false."""

    system: str = "plain"
    header: tuple[str, ...] = ()
    enrolled: tuple[Enrolment, ...] = ()
    grade_column: int | None = None
    problem: str = ""  # why there is no grade column
    fresh: bool = True  # it came with this download, and so its times are those of these files

    def __bool__(self) -> bool:
        return bool(self.enrolled)

    @property
    def heading(self) -> str:
        """The assignment's column, in an export that can hold several."""
        if self.grade_column is None or any(one.renumbered for one in self.enrolled):
            return ""
        return " ".join(self.header[self.grade_column].split())

    @cached_property
    def by_id(self) -> dict[str, Enrolment]:
        return {one.student.id: one for one in self.enrolled}

    @cached_property
    def groups(self) -> dict[str, list[Enrolment]]:
        groups = defaultdict(list)
        for one in (one for one in self.enrolled if one.group):
            groups[one.group].append(one)
        return dict(groups)

    def identified(self, text: str) -> Enrolment | None:
        return self.by_id.get(text) or self._only(("id", fold(text)), ("alias", fold(text)))

    def named(self, name: str) -> Enrolment | None:
        return self._only(("name", "".join(name_words(name))))

    def _only(self, *keys: tuple[str, str]) -> Enrolment | None:
        ids = next((self._index[key] for key in keys if key in self._index), set())
        return self.by_id[min(ids)] if len(ids) == 1 else None

    @cached_property
    def _index(self) -> dict[tuple[str, str], set[str]]:
        index = defaultdict(set)
        for one in self.enrolled:
            name = name_words(one.student.name)  # as "Jane Doe", "Doe, Jane" or "doejane"
            keys = [("name", "".join(name[turn:] + name[:turn])) for turn in range(len(name))]
            keys += [("alias", fold(form)) for alias in one.aliases for form in (alias, alias.partition("@")[0])]
            for key in (("id", fold(one.student.id)), *keys):
                index[key].add(one.student.id)
        return dict(index)


def enrolments(sheet: Sheet, id_key: str, ids: Iterable[tuple[int, str]]) -> Iterator[Enrolment]:
    """The students on these lines, each with its id. Whatever could be misread is refused."""
    if sheet.keys.count(id_key) > 1:
        raise UsageError(f'{sheet.path} has two columns named "{id_key}". Remove or rename one.')
    line_of: dict[str, int] = {}
    for line, text in ids:
        if not (student_id := unwrap(text)):
            heading = sheet.header[sheet.keys.index(id_key)]
            raise sheet.error(line, f'the "{heading}" cell is empty. Fill it in, or remove the line.')
        for value in (student_id, sheet.cell(line, "sisuserid"), sheet.cell(line, "sisloginid")):
            if _MANGLED.fullmatch(value):
                raise sheet.error(line, f'a spreadsheet has turned an id into "{value}". Export the roster again.')
        if re.search(r"[\n\t;,]|: ", student_id):
            raise sheet.error(line, f"{student_id!r} is not an id. Mend or remove the line.")
        if (first := line_of.setdefault(student_id, line)) != line:
            raise sheet.error(line, f'the id "{student_id}" is also on line {first}. Keep one of the two.')
        both = f"{sheet.cell(line, *_FIRST_NAMES)} {(last := sheet.cell(line, *_LAST_NAMES))}"
        whole = sheet.cell(line, *(key for key in _WHOLE_NAMES if key != id_key))
        if whole and fold(last) not in fold(whole):
            whole = f"{whole} {both}"  # "Name" and "Surname"
        aliases = tuple(filter(None, (unwrap(sheet.cell(line, key)) for key in IDS if key != "student")))
        student, group = (
            Student(student_id, " ".join((whole or both).split()), True),
            group_name(sheet.cell(line, "group")),
        )
        yield Enrolment(student, line, sheet.rows[line], aliases, group)


def group_name(text: str) -> str:
    """In one spelling. A dash, or a word for nothing, is no group."""
    name = " ".join(words(text))
    return "" if name in ("n a", "na", "nan", "null", "none", "no group", "individual") else name


def unwrap(text: str) -> str:
    """`#0001` and `="0001"` are ways to stop a spreadsheet from dropping the zeros."""
    found = re.fullmatch(r'="(.*)"|#(?!REF|VALUE|N/A|NAME|#)(.*)|\'(\d+)', text)
    return "".join(found.groups("")) if found else text
