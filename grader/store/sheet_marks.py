"""Bring the marks from marking sheets into the gradebook. One that is in doubt is named, and not applied."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course.lessons import Item
from grader.course.rubrics import answer_id, rubric_of, whose_answer
from grader.errors import UsageError
from grader.scoring.hand_marks import Given, Recorded, marks_that_count
from grader.scoring.values import Entry, Mark, RubricMark
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger
from grader.util.files import checksum, write_file
from grader.util.spreadsheets import Sheet, read_sheet, unguarded

if TYPE_CHECKING:
    from grader.store.gradebook import Book

_FILLED_IN = ("mark", "rubric", "comment")


@dataclass(frozen=True)
class _Answer:
    entry: Entry
    question: Item

    @property
    def place(self) -> tuple[str, str, str]:
        return self.entry.submission.lesson, self.entry.slug, self.question.id

    def __str__(self) -> str:
        return f"{self.entry.submission.student.id}'s answer to {self.question.id}"


def read_marking_sheet(path: Path) -> Sheet:
    if path.suffix.lower() in (".html", ".htm"):
        raise UsageError(f'{path} is the marking page, which holds no marks. Its "Save" button writes a CSV file.')
    sheet = read_sheet(path, ["id"], ("answer", "marker", *_FILLED_IN))
    if sheet.keys.count("mark") != 1:
        raise UsageError(f'{path} needs one column named "mark". Is it a sheet that `cbow sheets` wrote?')
    return sheet


def put_sheets(folder: GradedFolder, files: Mapping[str, str]) -> list[Path]:
    """In place of the earlier ones. Returns where those went that somebody had typed into."""
    home, kept = folder.path / "marking", []
    for path in sorted(home.glob("marker-*.*")):
        if re.fullmatch(r"marker-\d+\.(html|csv)", path.name) and (path.suffix == ".html" or not _is_filled_in(path)):
            path.unlink()
        elif path.name in files:
            kept.append(home / f"earlier-{checksum(path)[:6]}" / path.name)
            kept[-1].parent.mkdir(exist_ok=True)
            path.replace(kept[-1])
    for name, text in files.items():
        write_file(home / name, text)
    return kept


def apply_sheets(
    sheets: Sequence[Sheet], folder: GradedFolder, ledger: Ledger, book: "Book"
) -> tuple[Ledger, list[str]]:
    """Returns the ledger with who gave each mark, and a note for each mark that was not applied, or was replaced."""
    if not sheets:
        return ledger, []
    answers, problems = _answers(folder, ledger), []
    marks = {name: marks_that_count(book.marks(name), own) for name, own in ledger.recorded.items()}
    recorded = {name: dict(own) for name, own in ledger.recorded.items()}
    offered: dict[tuple[str, str, str], tuple[_Answer, list[Given]]] = {}
    for sheet, line in ((one, number) for one in sheets for number in one.rows):
        try:
            answer, given = _read(sheet, line, answers)
            offered.setdefault(answer.place, (answer, []))[1].append(given)
        except UsageError as error:
            problems += [f"Not applied: {error}"] * bool(sheet.cell(line, *_FILLED_IN))

    updates: dict[str, dict[tuple[str, str], Mark]] = defaultdict(dict)
    for (lesson, slug, cell), (answer, offers) in offered.items():
        standing = marks[lesson][slug].get(cell, Mark())
        recorded[lesson][slug], new, note = _settle(answer, offers, standing, recorded[lesson][slug])
        updates[lesson] |= {(slug, cell): new} if new else {}
        problems += [note] * bool(note)
    for lesson, own in updates.items():
        book.mark_by_hand(lesson, own)
    return replace(ledger, recorded=recorded), problems


def _answers(folder: GradedFolder, ledger: Ledger) -> dict[str, tuple[str, _Answer]]:
    """By the first half of a row's id, with the slug that it was made from: a roster may have renamed the student."""
    answers: dict[str, tuple[str, _Answer]] = {}
    for name, recorded in ledger.recorded.items():
        entries = {one.slug: one for one in ledger.entries if one.submission.lesson == name and one.fingerprint}
        by_upload = {one.submission.upload: one for one in reversed(entries.values())}
        questions = folder.lesson(name).questions
        for slug, one in recorded.items():
            if entry := entries.get(slug) or by_upload.get(one.upload):
                answers |= {whose_answer(name, item, slug): (slug, _Answer(entry, item)) for item in questions}
    return answers


def _settle(answer: _Answer, rows: Sequence[Given], mark: Mark, own: Recorded) -> tuple[Recorded, Mark | None, str]:
    """What these rows make of one answer's mark: its record, the mark to write if any, and a note."""
    cell, offers = answer.question.id, [one for one in rows if one.mark is not None or one.comment]
    earlier, disputed = own.given.get(cell), dict(own.disputed)
    if cell in disputed and any(one.sender == disputed[cell][1].sender for one in rows):
        del disputed[cell]
    own, note = replace(own, disputed=disputed), ""
    if not offers:
        again = next((one for one in rows if earlier and one.sender == earlier.sender), None)
        if again and mark.by_hand is not None and not mark.outdated:
            note = f"{again.path} now has nothing for {answer}, and its earlier mark of {mark.by_hand:g} still counts."
        return own, None, note

    said = list(_opinions(offers, mark, earlier))
    if len({score for _, score in said}) > 1:
        other = next((one for one in offers if one.mark not in (None, mark.by_hand)), None)
        if other and mark.by_hand is not None:
            own = replace(own, disputed={**disputed, cell: (mark.by_hand, other)})
        opinions = ", and ".join(f"{who} gives {score:g}" for who, score in said)
        whose = whose_answer(answer.place[0], answer.question, answer.entry.slug)
        return own, None, f"Not applied: the markers disagree on {answer} ({whose}): {opinions}."

    offers.sort(key=lambda one: (one.mark is None, not one.rubric, one.marker, one.file))
    revised = earlier and (mark.outdated or any(one.sender == earlier.sender for one in offers))
    standing = mark.comment.replace(earlier.comment, "").strip() if earlier and revised else mark.comment
    comment = "\n".join(dict.fromkeys(one.comment for one in offers if one.comment and one.comment not in standing))
    given = replace(offers[0], comment=comment)
    if given.mark is not None and (revised or mark.by_hand is None or mark.outdated):
        own = replace(own, given={**own.given, cell: given})
        if earlier and mark.by_hand not in (None, given.mark) and not mark.outdated:
            change = f"{answer} gets {given.mark:g}, not {mark.by_hand:g}"
            note = f"{given.path} is taken as a correction of {earlier.path}: {change}."
    return own, Mark(by_hand=given.mark, comment="\n".join(filter(None, (standing, comment)))), note


def _opinions(offers: Sequence[Given], mark: Mark, earlier: Given | None) -> Iterator[tuple[str, float]]:
    """Who says what. A marker may revise their own mark, and a mark on work that has since changed has no say."""
    yield from dict.fromkeys((f"{one.marker} ({one.path})", one.mark) for one in offers if one.mark is not None)
    if mark.by_hand is not None and not mark.outdated:
        if not earlier or earlier.mark != mark.by_hand:
            yield "the gradebook", mark.by_hand
        elif all(one.sender != earlier.sender or one.mark is None for one in offers):
            yield f"{earlier.marker} ({earlier.path})", mark.by_hand


def _read(sheet: Sheet, line: int, answers: Mapping[str, tuple[str, _Answer]]) -> tuple[_Answer, Given]:
    whose = (row_id := sheet.cell(line, "id").lower()).partition("-")[0]
    if whose not in answers:
        raise sheet.error(line, f'no answer in this folder has the id "{row_id[:40]}".')
    slug, answer = answers[whose]
    submission, question = answer.entry.submission, answer.question
    if row_id != answer_id(submission.lesson, question, slug, submission.written.get(question.id, "")):
        raise sheet.error(line, f"{answer} ({row_id}), or its rubric, has changed since. Run `cbow sheets` again.")
    mark = sheet.number(line, sheet.cell(line, "mark"), f"a mark for {row_id}")
    items, ticked = rubric_of(question).items, sheet.cell(line, "rubric")
    rubric = tuple(RubricMark(text, marks, str(n) in ticked) for n, (text, marks) in enumerate(items, 1))
    earned = sum(marks for _, marks, met in rubric if met)
    mark = earned if mark is None and earned else mark
    if mark is not None and not 0 <= mark <= question.points:
        raise sheet.error(line, f"the mark {mark:g} for {answer} ({row_id}) is out of range: 0 to {question.points:g}.")
    if mark == question.points:  # typed as a number, full marks still meet every item
        rubric = tuple(RubricMark(text, marks, True) for text, marks in items)
    elif mark is None or not math.isclose(mark, earned):
        rubric = ()
    file = re.sub(r" ?\(\d+\)$", "", sheet.path.stem)  # as a browser names a second download
    comment = unguarded(sheet.cell(line, "comment"))
    return answer, Given(sheet.cell(line, "marker") or file, file, mark, rubric, comment, str(sheet.path))


def _is_filled_in(path: Path) -> bool:
    try:
        sheet = read_marking_sheet(path)
    except UsageError:
        return True
    return any(sheet.cell(line, *_FILLED_IN) for line in sheet.rows)
