"""Bring the marks from marking sheets into the gradebook. One that is in doubt is named, and not applied.

This module keeps the sheets' files and reads their rows. `grader.store.settling` decides between the rows.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course.lessons import Item
from grader.course.rubrics import answer_id, rubric_of, whose_answer
from grader.errors import UsageError
from grader.scoring.hand_marks import Given, marks_that_count
from grader.scoring.saves import Save
from grader.scoring.values import Mark, RubricMark
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger
from grader.store.settling import Answer, settle
from grader.store.sheet_saves import MARKERS_COLUMNS, save_of, sheets_name
from grader.util.files import checksum, write_file
from grader.util.spreadsheets import Sheet, read_sheet, unguarded

if TYPE_CHECKING:
    from grader.store.gradebook import Book

_OUR_SHEET = re.compile(r"marker-\d+\.(html|csv)")
_BETWEEN_TICKS = re.compile(r"(?:[\s#✓,;+&']|\band\b)+")
_LONGEST_QUOTED_ID = 40


# The files


def read_marking_sheet(path: Path) -> Sheet:
    """The table in a marker's CSV file. Any other file is refused."""
    if path.suffix.lower() in (".html", ".htm"):
        raise UsageError(f'{path} is the marking page, which holds no marks. Its "Save" button writes a CSV file.')
    sheet = read_sheet(path, id_headings=["id"], other_headings=["answer", "marker", *MARKERS_COLUMNS])
    if sheet.keys.count("mark") != 1:
        raise UsageError(f'{path} needs one column named "mark". Is it a sheet that `cbow sheets` wrote?')
    return sheet


def put_sheets(folder: GradedFolder, files: Mapping[str, str]) -> list[Path]:
    """Write new sheets in place of the earlier ones. Returns where those went that somebody had typed into."""
    home = folder.path / "marking"
    set_aside = []
    for path in sorted(home.glob("marker-*.*")):
        if _is_ours_and_blank(path):
            path.unlink()
        elif path.name in files:
            new_path = home / f"earlier-{checksum(path)[:6]}" / path.name
            new_path.parent.mkdir(exist_ok=True)
            path.replace(new_path)
            set_aside.append(new_path)
    for name, text in files.items():
        write_file(home / name, text)
    return set_aside


def _is_ours_and_blank(path: Path) -> bool:
    """Whether nobody's work is lost with this file. A CSV file that cannot be read may hold some."""
    if not _OUR_SHEET.fullmatch(path.name):
        return False
    if path.suffix == ".html":
        return True
    try:
        sheet = read_marking_sheet(path)
    except UsageError:
        return False
    return not any(_is_filled_in(sheet, line) for line in sheet.rows)


def _is_filled_in(sheet: Sheet, line: int) -> bool:
    return bool(sheet.cell(line, *MARKERS_COLUMNS))


# Their marks


@dataclass(frozen=True)
class _Named:
    """The answer that a row's id names."""

    answer: Answer
    slug: str  # that the id was made from; a roster may have renamed the student since


@dataclass(frozen=True)
class _AnswerRows:
    """Every row that the sheets have for one answer."""

    answer: Answer
    rows: list[Given] = field(default_factory=list)


def apply_sheets(
    sheets: Sequence[Sheet], folder: GradedFolder, ledger: Ledger, book: "Book"
) -> tuple[Ledger, list[str]]:
    """Write the sheets' marks and comments into the gradebook.

    Returns the ledger with who gave each mark, and a note for each mark that was not applied, or was replaced.
    """
    if not sheets:
        return ledger, []
    rows_by_answer, notes = _read_sheets(sheets, _answers_by_id(folder, ledger))
    standing = {lesson: marks_that_count(book.marks(lesson), records) for lesson, records in ledger.recorded.items()}

    recorded = {lesson: dict(records) for lesson, records in ledger.recorded.items()}
    new_marks: dict[str, dict[tuple[str, str], Mark]] = defaultdict(dict)  # by lesson, and by slug and grade id
    for found in rows_by_answer:
        lesson = found.answer.lesson
        slug = found.answer.entry.slug
        cell = found.answer.question.id
        mark = standing[lesson][slug].get(cell, Mark())
        settlement = settle(found.answer, found.rows, standing=mark, record=recorded[lesson][slug])
        recorded[lesson][slug] = settlement.record
        if settlement.mark:
            new_marks[lesson][slug, cell] = settlement.mark
        notes += settlement.notes

    for lesson, marks in new_marks.items():
        book.mark_by_hand(lesson, marks)
    return replace(ledger, recorded=recorded), list(dict.fromkeys(notes))


def _answers_by_id(folder: GradedFolder, ledger: Ledger) -> dict[str, _Named]:
    """Every answer in the folder, by the first half of its row's id, and under each slug that its work has had."""
    answers = {}
    for lesson, records in ledger.recorded.items():
        graded = [entry for entry in ledger.entries if entry.submission.lesson == lesson and entry.fingerprint]
        by_slug = {entry.slug: entry for entry in graded}
        first_by_upload = {entry.submission.upload: entry for entry in reversed(graded)}
        questions = folder.lesson(lesson).questions
        for slug, record in records.items():
            entry = by_slug.get(slug) or first_by_upload.get(record.upload)
            if entry is None:
                continue
            for question in questions:
                answers[whose_answer(lesson, question, slug)] = _Named(Answer(entry, question), slug)
    return answers


def _read_sheets(sheets: Sequence[Sheet], answers: Mapping[str, _Named]) -> tuple[list[_AnswerRows], list[str]]:
    """The rows of each answer, and a note for each row that is filled in and cannot be used."""
    by_answer: dict[str, _AnswerRows] = {}
    notes = []
    for sheet in sheets:
        save = save_of(sheet)
        for line in sheet.rows:
            row_id = sheet.cell(line, "id").lower()
            try:
                answer = _find_answer(sheet, line, row_id, answers)
                given = _read_row(sheet, line, answer, save)
            except UsageError as error:
                if _is_filled_in(sheet, line):
                    notes.append(f"Not applied: {error}")
                continue
            present_id = whose_answer(answer.lesson, answer.question, answer.entry.slug)
            by_answer.setdefault(present_id, _AnswerRows(answer)).rows.append(given)
    return list(by_answer.values()), notes


def _find_answer(sheet: Sheet, line: int, row_id: str, answers: Mapping[str, _Named]) -> Answer:
    """The answer that a row is about. It must still be what the marker saw."""
    whose, _, _ = row_id.partition("-")
    if whose not in answers:
        raise sheet.error(line, f'no answer in this folder has the id "{row_id[:_LONGEST_QUOTED_ID]}".')
    named = answers[whose]
    answer = named.answer
    text = answer.entry.submission.written.get(answer.question.id, "")
    if row_id != answer_id(answer.lesson, answer.question, named.slug, text):
        raise sheet.error(line, f"{answer} ({row_id}), or its rubric, has changed since. Run `cbow sheets` again.")
    return answer


def _read_row(sheet: Sheet, line: int, answer: Answer, save: Save) -> Given:
    """What a marker put into a row. Without a mark, the ticked items of the rubric give one."""
    question = answer.question
    row_id = sheet.cell(line, "id").lower()
    mark = sheet.number(line, sheet.cell(line, "mark"), what=f"a mark for {row_id}")
    ticks = sheet.cell(line, "rubric")
    rubric = _ticked_rubric(question, ticks)
    if rubric is None:
        if mark is None:
            raise sheet.error(line, f'cannot read "{ticks}" as items of the rubric for {answer}. Write it like #1 #2.')
        rubric = _rubric(question, met=()) if mark == question.points else ()
    from_rubric = sum(item.earned for item in rubric)
    if mark is None and from_rubric:
        mark = from_rubric
    if mark is not None and not 0 <= mark <= question.points:
        raise sheet.error(line, f"the mark {mark:g} for {answer} ({row_id}) is out of range: 0 to {question.points:g}.")

    if mark == question.points:  # typed as a number, full marks still meet every item
        rubric = tuple(item._replace(met=True) for item in rubric)
    elif mark is None or not math.isclose(mark, from_rubric):  # the ticks do not explain the mark
        rubric = ()

    file = sheets_name(sheet)
    return Given(
        marker=sheet.cell(line, "marker") or file,
        file=file,
        mark=mark,
        rubric=rubric,
        comment=unguarded(sheet.cell(line, "comment")),
        path=str(sheet.path),
        save=save,
        version=row_id.partition("-")[2],
    )


def _ticked_rubric(question: Item, ticks: str) -> tuple[RubricMark, ...] | None:
    """The question's rubric with these `ticks`, as in "#1 #3". None if any of them is not the number of an item."""
    ticked = set(_BETWEEN_TICKS.split(ticks)) - {""}
    numbers = {str(number) for number in range(1, len(rubric_of(question).items) + 1)}
    return _rubric(question, met=ticked) if ticked <= numbers else None


def _rubric(question: Item, *, met: Collection[str]) -> tuple[RubricMark, ...]:
    items = enumerate(rubric_of(question).items, start=1)
    return tuple(RubricMark(text, points, met=str(number) in met) for number, (text, points) in items)
