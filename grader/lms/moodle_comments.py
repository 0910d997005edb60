"""The column "Feedback comments" of Moodle's worksheet.

Moodle keeps a comment as HTML, and exports it without its tags and with three spaces for each line break. It imports
whatever differs from its own, as HTML. So a comment that is merely sent back can be damaged, and a blank erases one.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.lms.roster import Enrolment, Roster
from grader.lms.system import Grade
from grader.util.comments import holds
from grader.util.spreadsheets import heading_key, unguarded

COMMENTS_HEADING = "Feedback comments"

_WAITING = "This total still waits for a manual mark."
_LINE_BREAK = re.compile(r"\s{3,}|[\r\n]+")
_ENTITY = re.compile(r"&#?\w+;")  # `html.unescape` alone would also take the `&copy` of an address for one
_FORMULA_SIGN = re.compile(r"\A[=+@-]")


@dataclass(frozen=True)
class Comments:
    """What a grade file does to the comments of the students that it has rows for."""

    roster: Roster
    grades: Sequence[tuple[Enrolment, Grade]]

    @cached_property
    def change(self) -> bool:
        """Whether any comment changes. If none does, the column must be left out."""
        if self._column is None:
            return False
        return any(self._updated(enrolment, grade) != self._existing(enrolment) for enrolment, grade in self.grades)

    @property
    def flattened(self) -> list[str]:
        """The ids of the students whose comment, from somebody else than us, goes back as plain text."""
        students = []
        for enrolment, grade in self.grades:
            existing = self._existing(enrolment)
            is_ours = holds([*grade.comments, _WAITING], " ".join(existing))
            if self.change and existing and not is_ours:
                students.append(enrolment.student.id)
        return students

    def cell(self, enrolment: Enrolment, grade: Grade) -> str:
        """A student's comment as HTML. A sign that would begin a spreadsheet's formula is written as an entity."""
        text = html.escape("\n".join(self._updated(enrolment, grade)).strip(), quote=False)
        return _FORMULA_SIGN.sub(lambda sign: f"&#{ord(sign[0])};", text)

    @cached_property
    def _column(self) -> int | None:
        keys = [heading_key(heading) for heading in self.roster.header]
        key = heading_key(COMMENTS_HEADING)
        return keys.index(key) if key in keys else None

    def _existing(self, enrolment: Enrolment) -> list[str]:
        """The lines of the comment that Moodle has, as plain text. An older Moodle leaves the entities in."""
        if self._column is None:
            return []
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unguarded(enrolment.cells[self._column]))
        return [line for line in _LINE_BREAK.split(text) if line]

    def _updated(self, enrolment: Enrolment, grade: Grade) -> list[str]:
        """The existing lines, and those of ours that they lack. The sentence on waiting stays only while it is true."""
        lines = self._existing(enrolment)
        if not grade.waiting:
            lines = [line.replace(_WAITING, "").strip() for line in lines if line != _WAITING]
        for comment in grade.comments:
            if not holds(lines, comment):
                lines.append(comment)
        if grade.waiting and not any(_WAITING in line for line in lines):
            lines.append(_WAITING)
        return lines
