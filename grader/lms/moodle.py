"""Moodle. Times, extensions, drafts and groups are in its grading worksheet, and not in its names."""

import html
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.errors import UsageError
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, enrolments, group_name
from grader.lms.system import Feedback, Grade, Match, System, pages
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import fold, name_words, read_time, words

_NAME = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_NEEDED = ("Identifier", "Grade", "Last modified (grade)")
_COMMENTS = "Feedback comments"
_WAITING = "This total still waits for a manual mark."
_AGAIN = "Download the grading worksheet again."


class Moodle(System):
    name, numbered, capped = "moodle", True, True

    def read_name(self, name: str) -> tuple[int, Label] | None:
        found = _NAME.fullmatch(name)
        return (found.start("file"), Label(self.name, found["id"], found["name"], found["file"])) if found else None

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        rows = {name: self._senders(label, roster) for name, label in labels.items()}
        times = {name: max(filter(None, (row.submitted_at for row in own)), default=None) for name, own in rows.items()}
        return {name: replace(label, time=times[name]) for name, label in labels.items()} if roster.fresh else labels

    def owner(self, label: Label, roster: Roster) -> Match:
        if roster.system != self.name:
            return super().owner(label, roster)
        if group_name(label.name) in roster.groups:
            return None, False
        # A group's id can equal a participant's, and participants are numbered anew for each assignment.
        row = roster.by_id.get(label.id)
        return (row, False) if row and _same_person(row.student.name, label.name) else (roster.named(label.name), True)

    def _senders(self, label: Label, roster: Roster) -> list[Enrolment]:
        row, by_name = self.owner(label, roster)
        return roster.groups.get(group_name(label.name)) or ([row] if row and not by_name else [])

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        refuse_other_languages(sheet.path, [",".join(row) for row in (sheet.header, *sheet.rows.values())])
        ids = {line: sheet.cell(line, "identifier") for line in sheet.rows}
        if "lastmodifiedgrade" not in sheet.keys and not any("participant" in fold(one) for one in ids.values()):
            return None
        for heading in _NEEDED:
            if heading_key(heading) not in sheet.keys:
                raise UsageError(f'{sheet.path} lacks the column "{heading}", which Moodle needs. {_AGAIN}')
        if "scale" in sheet.keys:
            raise UsageError(f"{sheet.path} is for an assignment graded on a scale. Set its grade type to Point.")
        for line, text in ids.items():
            if not (found := re.fullmatch(r"\D*(\d+)", text)):
                raise sheet.error(line, f'the Identifier is not like "Participant 123". {_AGAIN}')
            ids[line] = found[1]
        rows = (_with_status(row, sheet) for row in enrolments(sheet, "identifier", ids.items()))
        return Roster(self.name, sheet.header, tuple(rows), sheet.keys.index("grade"))

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        exact = {heading_key(heading): heading for heading in (*_NEEDED, _COMMENTS)}
        headings = [exact.get(heading_key(heading), heading) for heading in roster.header]
        table: list[list[Value]] = [list(headings)]
        for row, grade in grades:
            score = min(grade.scaled(row.out_of), row.out_of or math.inf)
            new: dict[str, Value] = {"Identifier": f"Participant {row.student.id}", "Grade": score}
            if _COMMENTS in headings:
                new[_COMMENTS] = _comments(row.cells[headings.index(_COMMENTS)], grade)
            table.append([new.get(heading, cell) for heading, cell in zip(headings, row.cells, strict=True)])
        return csv_text(table)

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> tuple[str, bytes] | None:
        """Moodle goes by the number alone, so it must be a participant's: the worksheet's, or that of a known name."""
        student, label = feedback[0].student, feedback[0].label
        if not student.on_roster or roster.system != self.name and not (feedback[0].own and label.system == self.name):
            return None
        name, number = (
            re.sub(r"[\W_]+", " ", student.name).strip(),
            student.id if roster.system == self.name else label.id,
        )
        return f"{name or 'Participant'}_{number}_assignsubmission_file_/feedback.html", pages(feedback)


def refuse_other_languages(path: Path, lines: Sequence[str]) -> None:
    """Drafts and extensions are told by their words, so a worksheet in another language would lose them in silence."""
    # Two headings differ only in their brackets, "Last modified (...)", and each row starts with a word and a number.
    heading = re.compile(r'(?:^|[,;\t])"?([^,;\t"(（]{3,60})[(（][^\d()（）]+[)）].*?[,;\t]"?\1[(（]')
    numbered = any(re.match(r'"?[^\W\d][^\d,;\t]*\d+"?[,;\t]', line) for line in lines)
    if numbered and any(heading.search(line[:2000]) and "lastmodified" not in heading_key(line) for line in lines[:30]):
        raise UsageError(
            f"{path} looks like a Moodle worksheet in another language than English. In Moodle's user menu, set the "
            "language to English, and download it again. Keep that language until you have uploaded the grades."
        )


def _with_status(row: Enrolment, sheet: Sheet) -> Enrolment:
    status, doubts = sheet.cell(row.line, "status"), []
    granted = re.search(r"(?i)extension granted until:? *(.*?\d:\d\d(?:\s?[AP]M)?|.*)", status)
    until = granted[1] if granted else sheet.cell(row.line, "duedate").strip("-")
    if not (extension := read_time(until)) and (granted or until):
        doubts.append(f'Moodle has this work due on "{until}", which cannot be read. Give that in --adjustments.')
    if "draft" in words(status):
        doubts.append("Moodle has this work as a draft, which was never submitted. It was graded all the same.")
    if fold(sheet.cell(row.line, "gradecanbechanged")) == "no":
        doubts.append("The grade is locked or overridden in Moodle, which will skip this mark.")
    return replace(
        row,
        out_of=sheet.number(row.line, sheet.cell(row.line, "maximumgrade"), "the maximum mark"),
        submitted_at=read_time(sheet.cell(row.line, "lastmodifiedsubmission")),
        late="late" in words(status),
        extension=extension,
        renumbered=True,
        doubts=tuple(doubts),
    )


def _same_person(ours: str, theirs: str) -> bool:
    """A file's name may lack some signs or have the words in another order. Blind marking gives no names."""
    a, b = name_words(ours), name_words(theirs)
    return not a or not b or b == ["participant"] or "".join(a) in "".join(b) or {*a} <= {*b} or {*b} <= {*a}


def _comments(existing: str, grade: Grade) -> str:
    """Moodle replaces its comment with this cell, and shows it as HTML. So what is there is kept."""
    existing, new = existing.replace(_WAITING, "").strip(), html.escape(grade.comment, quote=False)
    text = "\n".join(filter(None, (existing, "" if new in existing else new, _WAITING * grade.waiting)))
    return Verbatim(text) if existing else text
