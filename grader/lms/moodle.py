"""Moodle.

Download:    `<name>_<participant's number>_assignsubmission_file_<file>`, or a folder of that name.
Roster:      the assignment's grading worksheet, read in `Moodle.read_roster` and `_with_status`.
             Times, extensions, drafts and groups are there, and not in the names.
Grade file:  the same worksheet, filled in by `Moodle.grade_file`.
"""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader.errors import UsageError
from grader.lms.labels import Label
from grader.lms.roster import Enrolment, Roster, group_name, read_enrolments
from grader.lms.system import Feedback, Grade, Match, ParsedName, System, joined_pages
from grader.util.spreadsheets import Sheet, Value, Verbatim, csv_text, heading_key
from grader.util.text import fold, name_words, read_time, words

_NAME = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")

_NEEDED_HEADINGS = ("Identifier", "Grade", "Last modified (grade)")
_COMMENTS_HEADING = "Feedback comments"
_PARTICIPANT = re.compile(r"\D*(?P<number>\d+)")
_EXTENSION = re.compile(r"(?i)extension granted until:? *(?P<until>.*?\d:\d\d(?:\s?[AP]M)?|.*)")

# A worksheet in any language has two headings that differ only in their brackets, as "Last modified (...)" do,
# and each of its rows starts with a word and a number.
_TWIN_HEADINGS = re.compile(r'(?:^|[,;\t])"?([^,;\t"(（]{3,60})[(（][^\d()（）]+[)）].*?[,;\t]"?\1[(（]')
_WORD_AND_NUMBER = re.compile(r'"?[^\W\d][^\d,;\t]*\d+"?[,;\t]')
_HEADER_WITHIN_LINES = 30
_HEADER_CHARACTERS = 2000

_WAITING = "This total still waits for a manual mark."
_DOWNLOAD_AGAIN = "Download the grading worksheet again."


class Moodle(System):
    """Moodle's names and files."""

    name = "moodle"
    numbered = True
    capped = True

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        label = Label(self.name, found["id"], name=found["name"], file=found["file"])
        return ParsedName(label, end=found.start("file"))

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """The labels with the worksheet's times, if it came with this download."""
        if not roster.fresh:
            return labels
        return {name: replace(label, time=self._submitted_at(label, roster)) for name, label in labels.items()}

    def owner(self, label: Label, roster: Roster) -> Match:
        """The student whose file this is. A group's file is no one student's."""
        if roster.system != self.name:
            return super().owner(label, roster)
        if group_name(label.name) in roster.groups:
            return Match(None)
        # A group's id can equal a participant's, and participants are numbered anew for each assignment.
        enrolment = roster.by_id.get(label.id)
        if enrolment and _may_be_same_person(enrolment.student.name, label.name):
            return Match(enrolment)
        return Match(roster.named(label.name), by_name=True)

    def _submitted_at(self, label: Label, roster: Roster) -> datetime | None:
        """When the worksheet says that the label's student, or the last member of its group, handed in."""
        senders = roster.groups.get(group_name(label.name))
        if not senders:
            match = self.owner(label, roster)
            senders = [match.enrolment] if match.enrolment and not match.by_name else []
        return max((sender.submitted_at for sender in senders if sender.submitted_at), default=None)

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The students by the number in "Identifier". A worksheet is for one assignment, whose column is "Grade"."""
        refuse_other_languages(sheet.path, [",".join(row) for row in (sheet.header, *sheet.rows.values())])
        has_participants = any("participant" in fold(sheet.cell(line, "identifier")) for line in sheet.rows)
        if "lastmodifiedgrade" not in sheet.keys and not has_participants:
            return None
        for heading in _NEEDED_HEADINGS:
            if heading_key(heading) not in sheet.keys:
                raise UsageError(f'{sheet.path} lacks the column "{heading}", which Moodle needs. {_DOWNLOAD_AGAIN}')
        if "scale" in sheet.keys:
            raise UsageError(f"{sheet.path} is for an assignment graded on a scale. Set its grade type to Point.")

        ids = {line: _participant_number(sheet, line) for line in sheet.rows}
        enrolled = tuple(_with_status(enrolment, sheet) for enrolment in read_enrolments(sheet, "identifier", ids))
        return Roster(self.name, sheet.header, enrolled, grade_column=sheet.keys.index("grade"))

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The worksheet's own columns, with "Identifier", "Grade" and "Feedback comments" written anew."""
        spellings = {heading_key(heading): heading for heading in (*_NEEDED_HEADINGS, _COMMENTS_HEADING)}
        headings = [spellings.get(heading_key(heading), heading) for heading in roster.header]
        table: list[list[Value]] = [list(headings)]
        for enrolment, grade in grades:
            score = grade.scaled(enrolment.out_of)
            if enrolment.out_of:
                score = min(score, enrolment.out_of)
            written: dict[str, Value] = {"Identifier": f"Participant {enrolment.student.id}", "Grade": score}
            if _COMMENTS_HEADING in headings:
                existing = enrolment.cells[headings.index(_COMMENTS_HEADING)]
                written[_COMMENTS_HEADING] = _comments(existing, grade)
            table.append([written.get(heading, cell) for heading, cell in zip(headings, enrolment.cells, strict=True)])
        return csv_text(table)

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> tuple[str, bytes] | None:
        """A page in a folder that has the student's number.

        Moodle goes by the number alone, so it must be a participant's: the worksheet's, or that of a known name.
        """
        first = feedback[0]
        if not first.student.on_roster:
            return None
        if roster.system == self.name:
            number = first.student.id
        elif first.own and first.label.system == self.name:
            number = first.label.id
        else:
            return None
        name = re.sub(r"[\W_]+", " ", first.student.name).strip() or "Participant"
        return f"{name}_{number}_assignsubmission_file_/feedback.html", joined_pages(feedback)


def refuse_other_languages(path: Path, lines: Sequence[str]) -> None:
    """Refuse a worksheet that is not in English. Drafts and extensions are told by their words, and would be lost."""
    has_participants = any(_WORD_AND_NUMBER.match(line) for line in lines)
    if has_participants and any(_is_foreign_header(line) for line in lines[:_HEADER_WITHIN_LINES]):
        raise UsageError(
            f"{path} looks like a Moodle worksheet in another language than English. In Moodle's user menu, set the "
            "language to English, and download it again. Keep that language until you have uploaded the grades."
        )


def _is_foreign_header(line: str) -> bool:
    return bool(_TWIN_HEADINGS.search(line[:_HEADER_CHARACTERS])) and "lastmodified" not in heading_key(line)


def _participant_number(sheet: Sheet, line: int) -> str:
    found = _PARTICIPANT.fullmatch(sheet.cell(line, "identifier"))
    if not found:
        raise sheet.error(line, f'the Identifier is not like "Participant 123". {_DOWNLOAD_AGAIN}')
    return found["number"]


def _with_status(enrolment: Enrolment, sheet: Sheet) -> Enrolment:
    """The enrolment, with what the columns that only a worksheet has say of this student."""
    line = enrolment.line
    status = sheet.cell(line, "status")
    due_date = sheet.cell(line, "duedate").strip("-")
    maximum = sheet.cell(line, "maximumgrade")
    submitted_at = sheet.cell(line, "lastmodifiedsubmission")
    can_be_changed = sheet.cell(line, "gradecanbechanged")

    granted = _EXTENSION.search(status)
    until = granted["until"] if granted else due_date
    extension = read_time(until)

    doubts = []
    if (granted or until) and not extension:
        doubts.append(f'Moodle has this work due on "{until}", which cannot be read. Give that in --adjustments.')
    if "draft" in words(status):
        doubts.append("Moodle has this work as a draft, which was never submitted. It was graded all the same.")
    if fold(can_be_changed) == "no":
        doubts.append("The grade is locked or overridden in Moodle, which will skip this mark.")
    return replace(
        enrolment,
        out_of=sheet.number(line, maximum, "the maximum mark"),
        submitted_at=read_time(submitted_at),
        late="late" in words(status),
        extension=extension,
        renumbered=True,
        doubts=tuple(doubts),
    )


def _may_be_same_person(name_on_roster: str, name_on_label: str) -> bool:
    """Whether two names do not disagree. A file's name may lack some signs, or have the words in another order."""
    on_roster = name_words(name_on_roster)
    on_label = name_words(name_on_label)
    is_marked_blind = not on_roster or not on_label or on_label == ["participant"]
    if is_marked_blind or "".join(on_roster) in "".join(on_label):
        return True
    return set(on_roster) <= set(on_label) or set(on_label) <= set(on_roster)


def _comments(existing: str, grade: Grade) -> str:
    """The cell "Feedback comments". Moodle shows it as HTML, in place of its comment, so what is there is kept."""
    existing = existing.replace(_WAITING, "").strip()
    comment = html.escape(grade.comment, quote=False)
    lines = [existing] if existing else []
    if comment not in existing:
        lines.append(comment)
    if grade.waiting:
        lines.append(_WAITING)
    text = "\n".join(lines)
    return Verbatim(text) if existing else text
