"""Read Moodle's grading worksheet, which has the times, extensions, drafts and groups that its downloads lack."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.errors import UsageError
from grader.lms.roster import Enrolment, HandedIn, Roster, read_enrolments
from grader.util.spreadsheets import Sheet, heading_key
from grader.util.text import fold, read_time, words

DRAFT = "Moodle has this work as a draft, which was never submitted. It was graded all the same."

# By how the column "Status" begins.
_STATUSES: dict[str, HandedIn] = {
    "no submission": "nothing",
    "no attempt": "nothing",
    "draft": "draft",
    "reopened": "reopened",
    "submitted": "submitted",
}
# How the column "Group" begins for a student who cannot hand in.
_NO_GROUP = ("not a member of any group", "member of more than one group")
NEEDED_HEADINGS = ("Identifier", "Grade", "Last modified (grade)")
_PARTICIPANT = re.compile(r"\D*(?P<number>\d+)")
_EXTENSION = re.compile(r"(?i)extension granted until:? *(?P<until>.*?\d:\d\d(?:\s?[AP]M)?|.*)")

# A worksheet in any language has two headings that differ only in their brackets, as "Last modified (...)" do,
# and each of its rows starts with a word and a number.
_TWIN_HEADINGS = re.compile(r'(?:^|[,;\t])"?([^,;\t"(（]{3,60})[(（][^\d()（）]+[)）].*?[,;\t]"?\1[(（]')
_WORD_AND_NUMBER = re.compile(r'"?[^\W\d][^\d,;\t]*\d+"?[,;\t]')
_HEADER_WITHIN_LINES = 30
_HEADER_CHARACTERS = 2000

_DOWNLOAD_AGAIN = "Download the grading worksheet again."


def read_worksheet(sheet: Sheet, *, system: str) -> Roster | None:
    """The students by the number in "Identifier". None if the sheet is no worksheet."""
    refuse_other_languages(sheet.path, [",".join(row) for row in (sheet.header, *sheet.rows.values())])
    has_participants = any("participant" in fold(sheet.cell(line, "identifier")) for line in sheet.rows)
    if "lastmodifiedgrade" not in sheet.keys and not has_participants:
        return None
    for heading in NEEDED_HEADINGS:
        if heading_key(heading) not in sheet.keys:
            raise UsageError(f'{sheet.path} lacks the column "{heading}", which Moodle needs. {_DOWNLOAD_AGAIN}')
    if "scale" in sheet.keys:
        raise UsageError(f"{sheet.path} is for an assignment graded on a scale. Set its grade type to Point.")

    ids = {line: _participant_number(sheet, line) for line in sheet.rows}
    enrolled = tuple(_with_status(enrolment, sheet) for enrolment in read_enrolments(sheet, "identifier", ids))
    return Roster(system, sheet.header, enrolled, grade_column=sheet.keys.index("grade"))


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

    handed_in = _handed_in(status)
    is_empty = handed_in in ("nothing", "reopened")  # so its time is not that of any work
    granted = _EXTENSION.search(status)
    until = granted["until"] if granted else due_date
    extension = read_time(until)

    doubts = []
    if (granted or until) and not extension:
        doubts.append(f'Moodle has this work due on "{until}", which cannot be read. Give that in --adjustments.')
    if handed_in == "draft":
        doubts.append(DRAFT)
    if fold(can_be_changed) == "no":
        doubts.append("The grade is locked or overridden in Moodle, which will skip this mark.")
    return replace(
        enrolment,
        out_of=sheet.number(line, maximum, "the maximum mark"),
        group="" if enrolment.group.startswith(_NO_GROUP) else enrolment.group,
        submitted_at=None if is_empty else read_time(submitted_at),
        handed_in=handed_in,
        late="late" in words(status) and not is_empty,
        extension=extension,
        renumbered=True,
        doubts=tuple(doubts),
    )


def _handed_in(status: str) -> HandedIn:
    plain = " ".join(words(status))
    for beginning, handed_in in _STATUSES.items():
        if plain.startswith(beginning):
            return handed_in
    return "unknown"
