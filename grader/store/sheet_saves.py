"""Tell the saves of one marker's sheet apart, and find the row that is their last word on an answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.scoring.hand_marks import Given
from grader.scoring.saves import Save
from grader.util.files import digest
from grader.util.spreadsheets import Sheet

MARKERS_COLUMNS = ("mark", "rubric", "comment")  # those that a marker fills in

_STAMP = re.compile(r"(?P<time>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z) (?P<browser>\w+)")  # as sheet.js writes it
_SUFFIX = re.compile(r"\.(csv|tsv|txt)\b", re.I)  # a copy's number may stand after it
# What browsers and file managers add to the name of a second file: `a (1)`, `a(1)`, `a[1]`, `a - Copy`, `a copy 2`.
# A bare number, as in `marker-1-2` or `marker-1 2`, is a copy's only after a name of ours.
_COPY = r" ?[(\[]\d{1,3}[)\]]|(?: -)? copy(?: \d{1,3})?"
_OUR_NAME = re.compile(rf"(?P<name>marker-\d+)(?P<added>(?:{_COPY}|[-_ .]\d\d?)*)", re.I)
_ANY_NAME = re.compile(rf"(?P<name>.*?)(?P<added>(?:{_COPY})*)", re.I | re.S)
_ONE_NUMBER = re.compile(r"[\W_]*(?P<number>\d+)\W?")


# The files


def sheets_name(sheet: Sheet) -> str:
    """The name that all the saves of a sheet share."""
    return _name_parts(sheet)["name"]


def save_of(sheet: Sheet) -> Save:
    """Which save a file is. The order of its rows, its separator and its encoding play no part."""
    rows = []
    for line in sheet.rows:
        rows.append([sheet.cell(line, key) for key in ("id", "saved", *MARKERS_COLUMNS)])
    stamp = _STAMP.fullmatch(max((sheet.cell(line, "saved") for line in sheet.rows), default=""))
    return Save(
        content=digest(sorted(rows)),
        answers=digest(sorted(sheet.cell(line, "id") for line in sheet.rows)),
        time=stamp["time"] if stamp else "",
        browser=stamp["browser"] if stamp else "",
        copy=_copy_number(_name_parts(sheet)["added"]),
        modified=sheet.path.stat().st_mtime,
    )


def _name_parts(sheet: Sheet) -> re.Match[str]:
    name = _SUFFIX.sub("", sheet.path.name)
    found = _OUR_NAME.fullmatch(name) or _ANY_NAME.fullmatch(name)
    assert found
    return found


def _copy_number(added: str) -> int | None:
    """A browser's number for a file, which is 0 for the first. A copy that a person made has none."""
    if not added:
        return 0
    found = _ONE_NUMBER.fullmatch(added)
    return int(found["number"]) if found else None


# Their rows for one answer


@dataclass(frozen=True)
class LastWord:
    """What one marker's rows for an answer come to."""

    row: Given | None  # the one that counts; None if they are all out of date, or it cannot be told
    before: Given | None  # the marker's imported row that is still in force
    rivals: Sequence[Given] = ()  # rows that differ, of which the latest cannot be told
    notes: Sequence[str] = ()  # on whole files, so that many answers give the same ones


def is_same_marker(row: Given, other: Given) -> bool:
    """Whether two rows are one person's: they have one marker's name, and one file's name or one browser."""
    has_same_browser = bool(row.save.browser) and row.save.browser == other.save.browser
    return row.sender == other.sender or (has_same_browser and row.marker == other.marker)


def is_filled_in(row: Given) -> bool:
    return row.mark is not None or bool(row.comment)


def last_words(rows: Sequence[Given], imported: Sequence[Given], disputing: Given | None) -> list[LastWord]:
    """The last word of each marker who has any of these `rows`, in an order that is not that of the files.

    `imported` are the rows that counted in earlier runs, oldest first. `disputing` is one that was read, and did not.
    """
    by_marker: list[list[Given]] = []
    for row in sorted(rows, key=lambda row: (row.sender, row.path)):
        for markers_rows in by_marker:
            if any(is_same_marker(row, other) for other in markers_rows):
                markers_rows.append(row)
                break
        else:
            by_marker.append([row])
    return [_last_word(markers_rows, imported, disputing) for markers_rows in by_marker]


def _last_word(rows: Sequence[Given], imported: Sequence[Given], disputing: Given | None) -> LastWord:
    """The last word in one marker's `rows`."""
    history = _by_marker_of(rows, imported)
    disputed = _by_marker_of(rows, [disputing] if disputing else [])

    # A browser knows nothing of what was typed in another, so its empty row takes nothing back.
    filled_in_with = {row.save.browser for row in (*rows, *history) if is_filled_in(row)}
    if filled_in_with:
        rows = [row for row in rows if row.save.browser in filled_in_with]
        history = [row for row in history if row.save.browser in filled_in_with]
    before = _last_in_force(history)
    known = [*rows, *history[-1:], *disputed]

    current = []
    notes = []
    for row in rows:
        later = _later_row(row, known, history)
        if later is None:
            current.append(row)
        elif is_filled_in(row) and _said(row) != _said(later):
            notes.append(_note_on_earlier_save(row, later))
    if not current:
        return LastWord(None, before, notes=notes)

    # Where the order is not known, an empty row is no reason to doubt a filled one.
    candidates = [row for row in current if is_filled_in(row)] or current
    if before and is_filled_in(before) and any(_may_be_older(row, before) for row in candidates):
        candidates.append(before)
    different = list({_said(row): row for row in reversed(candidates)}.values())
    if len(different) > 1:
        return LastWord(None, before, rivals=different[::-1], notes=notes)
    return LastWord(candidates[0], before, notes=notes)


def empties_a_mark(row: Given, before: Given | None) -> bool:
    """Whether a row that had a mark has come back empty. That takes nothing back: a browser may have lost its work."""
    return not is_filled_in(row) and before is not None and before.mark is not None


def _last_in_force(history: Sequence[Given]) -> Given | None:
    in_force = None
    for row in history:
        if not empties_a_mark(row, in_force):
            in_force = row
    return in_force


def _by_marker_of(rows: Sequence[Given], others: Sequence[Given]) -> list[Given]:
    return [other for other in others if any(is_same_marker(other, row) for row in rows)]


def _later_row(row: Given, known: Sequence[Given], history: Sequence[Given]) -> Given | None:
    """A row that is known to have been saved after this one. A save that another has replaced stays replaced."""
    if row.save.content and row.save.content in [earlier.save.content for earlier in history[:-1]]:
        return history[-1]
    return next((other for other in known if row.save.is_before(other.save)), None)


def _note_on_earlier_save(row: Given, later: Given) -> str:
    if row.save.is_before(later.save):
        return f"{row.path} is an earlier save than {later.path}, which counts where the two differ."
    return (
        f"Not applied: {row.path} is the same as an earlier save, which a later one has replaced. "
        "To go back to its marks, give them in Formgrader."
    )


def _may_be_older(row: Given, before: Given) -> bool:
    """Whether a row may be older than one that was imported. Under the same name, it is taken for a correction."""
    if not is_filled_in(row) or not before.save.content or before.save.is_before(row.save):
        return False
    has_lower_number = (row.save.copy or 0) < (before.save.copy or 0)
    return has_lower_number or row.save.is_older_file_than(before.save)


def _said(row: Given) -> tuple[object, ...]:
    return row.mark, row.rubric, row.comment
