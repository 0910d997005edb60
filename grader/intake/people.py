"""Match the names in a download to the roster. In doubt, two people stay two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from grader.intake.labels import Label
from grader.intake.layouts import Bundle
from grader.intake.lessons import Course
from grader.intake.roster import Roster, Row
from grader.intake.text import fold, words
from grader.values import Student

_NUMBERED = ("canvas", "moodle", "brightspace")  # their ids mean nothing outside that LMS


class People:
    def __init__(self, roster: Roster | None, course: Course) -> None:
        self._roster = roster
        self._course = course
        self.rows = {row.student.id: row for row in roster.rows} if roster else {}
        self._by_id: dict[str, set[str]] = defaultdict(set)
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student_id, row in self.rows.items():
            self._by_id[fold(student_id)].add(student_id)
            for alias in row.aliases:
                self._by_alias[fold(alias)].add(student_id)
                self._by_alias[fold(alias).partition("@")[0]].add(student_id)
            name = _name_words(row.student.name)
            for turn in range(len(name)):  # "Jane Doe", "Doe, Jane" and Canvas's "doejane"
                self._by_name["".join(name[turn:] + name[:turn])].add(student_id)

    def on_roster(self, name: str) -> bool:
        return bool(self.rows) and self._match(Label("plain", name))[0] is not None

    def identify(self, bundles: Sequence[Bundle]) -> list[Student]:
        """The student of each bundle."""
        matches = [self._match(bundle.label) for bundle in bundles]
        claims = defaultdict(set)
        for bundle, (row, _) in zip(bundles, matches, strict=True):
            if row and bundle.label.layout != "plain":
                claims[bundle.folder, row.student.id].add(bundle.label.id)
        students = []
        for bundle, (row, by_name) in zip(bundles, matches, strict=True):
            if row and not (by_name and len(claims[bundle.folder, row.student.id]) > 1):
                students.append(row.student)
            else:
                label = bundle.label
                # An LMS's number may by chance be somebody else's id on the roster.
                own_id = f"{label.layout}-{label.id}" if label.id in self.rows else label.id
                students.append(Student(own_id, label.name, False if self._roster else None))
        return students

    def _match(self, label: Label) -> tuple[Row | None, bool]:
        """The roster's row, and whether only the name says so."""
        if not self._roster:
            return None, False
        if label.layout == self._roster.kind != "plain":
            if label.id in self.rows or label.layout == "canvas":
                return self.rows.get(label.id), False
            return self._named(label.name), True  # Moodle numbers its participants anew for each assignment
        row = self._identified(label.id)
        if label.layout in _NUMBERED:
            named = self._named(label.name)
            if row and (row is named or not named and self._roster.kind == "plain" and _may_be(row, label)):
                return row, False
            return named, True
        if row or label.layout != "plain":
            return (row, False) if row else (self._named(label.name), True)
        bare = self._course.without_lesson(label.id)
        row = self._identified(bare) or self._identified(re.sub(r" ?\(\d+\)$", "", bare))
        return (row, False) if row else (self._named(bare), True)

    def _identified(self, text: str) -> Row | None:
        if text in self.rows:
            return self.rows[text]
        return self._only(self._by_id.get(fold(text)) or self._by_alias.get(fold(text)))

    def _named(self, name: str) -> Row | None:
        return self._only(self._by_name.get("".join(_name_words(name))))

    def _only(self, ids: set[str] | None) -> Row | None:
        return self.rows[next(iter(ids))] if ids and len(ids) == 1 else None


def _may_be(row: Row, label: Label) -> bool:
    """Whether the names allow a match by number. A short number is easily shared by chance."""
    theirs, ours = "".join(_name_words(label.name)), _name_words(row.student.name)
    return len(label.id) > 3 or not theirs or not ours or any(word in theirs for word in ours)


def _name_words(name: str) -> list[str]:
    # Accents go, as they do in some LMSs' file names; other scripts' marks are letters, and stay.
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return words(plain)
