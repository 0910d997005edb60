"""Read a CSV file as spreadsheets save it: any usual separator, empty rows, a title above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.intake import limits
from grader.intake.text import decode, words

_SAVE_AS = 'Save it as "CSV UTF-8".'
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: dict[int, tuple[str, ...]]  # by line number, each as long as the header


def heading_key(heading: str) -> str:
    """`Student ID`, `student_id` and `StudentID` are one heading."""
    return "".join(words(heading))


def read_table(path: Path, id_headings: Collection[str], other_headings: Collection[str]) -> Table:
    """The table under the line that has a heading for ids, and the most other known headings."""
    lines = io.StringIO(_text(path), newline=None).readlines()
    best: tuple[int, int, int, str] | None = None
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            keys = set(map(heading_key, cells))
            if keys.intersection(id_headings):
                known = len(keys.intersection([*id_headings, *other_headings]))
                best = max(best or (0, 0, 0, ""), (known, -number, -_SEPARATORS.index(separator), separator))
    if best is None:
        raise UsageError(f'{path} has no column of ids. Give it a first line such as "id,name".')

    start, separator = -best[1], best[3]
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=separator != "\t")
    rows, number = {}, start + 1
    try:
        for cells in reader:
            record = "".join(lines[number - 1 : start + reader.line_num])
            if record.count('"') % 2 and any("\n" in cell for cell in cells):
                raise UsageError(f"{path}, line {number}: a quotation mark is never closed. Close or remove it.")
            rows[number] = [unicodedata.normalize("NFC", cell).strip() for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {number}: {error}. {_SAVE_AS}") from None

    header = rows.pop(start + 1)
    while not header[-1]:
        header.pop()
    for number, cells in rows.items():
        if any(cells[len(header) :]):
            raise UsageError(
                f"{path}, line {number} has more cells than the header. "
                f"Name every column, and put quotation marks round a cell that holds {separator!r}."
            )
    padded = {number: (cells + [""] * len(header))[: len(header)] for number, cells in rows.items()}
    return Table(tuple(header), {n: tuple(cells) for n, cells in padded.items() if any(cells) and cells != header})


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(limits.ROSTER_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the roster {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is an Excel workbook or a zip, not a CSV file. {_SAVE_AS}")
    if len(data) > limits.ROSTER_BYTES:
        raise UsageError(f"{path} is too large for a roster: the limit is {limits.megabytes(limits.ROSTER_BYTES)}.")
    text = decode(data).replace("\ufeff", "").rstrip("\x1a")
    if not text.strip():
        raise UsageError(f"The roster {path} is empty.")
    if re.search("[\x00-\x08\x80-\x9f]", text):
        raise UsageError(f"{path} is not text in an encoding that can be read. {_SAVE_AS}")
    return text
