"""CSV files. They are read as spreadsheets save them: any usual separator, empty rows, a title above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.errors import UsageError
from grader.util.text import decode, words

Value = str | int | float | None

_MEGABYTES = 32
_SAVE_AS = 'Save it as "CSV UTF-8".'
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_NUMBER = re.compile(r"([+-]?) ?(?=[.,]?\d)(\d*|\d{1,3}(?:[., \xa0]\d{3})+(?=[.,]))(?:[.,](\d+))?([Ee][+-]?\d\d?)?")
_DECORATION = re.compile(r"\s*(```|~~~)\w*[\s,;]*|(?=.*--)[\s|:+=-]*")  # Markdown's fences, and its tables' rules
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(r"-|-?\d+(\.\d+)?")


class NoHeader(UsageError):
    def __init__(self, message: str, lines: list[str]) -> None:
        super().__init__(message)
        self.lines = lines


class Verbatim(str):
    """Text that goes back to the LMS exactly as it came."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: tuple[str, ...]
    rows: dict[int, tuple[str, ...]]  # by line number, each as long as the header

    @cached_property
    def keys(self) -> list[str]:
        return [heading_key(heading) for heading in self.header]

    def cell(self, line: int, *keys: str) -> str:
        """The first of these columns that is filled in on the line."""
        return next(filter(None, (self.rows[line][self.keys.index(key)] for key in keys if key in self.keys)), "")

    def error(self, line: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {line}: {problem}")

    def number(self, line: int, text: str, what: str) -> float | None:
        """With a decimal point or a decimal comma. 1,500 is refused: it is two different numbers."""
        if not text:
            return None
        found = _NUMBER.fullmatch(text.lstrip("'").replace("\u2212", "-"))
        if not found or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", found[0].lstrip("+-")):
            raise self.error(line, f'cannot read "{text}" as {what}. Write it like 20 or 20.5.')
        sign, whole, fraction, exponent = found.groups("")
        return float(f"{sign}0{re.sub('[^0-9]', '', whole)}.{fraction}0{exponent}")


def csv_text(rows: Iterable[Iterable[Value]], quote_all: bool = False) -> str:
    """CSV in which no text is a formula to a spreadsheet. None is an empty cell."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(
        map(guarded, row) for row in rows
    )
    return text.getvalue()


def guarded(value: Value) -> Value:
    if not isinstance(value, str) or isinstance(value, Verbatim):
        return f"{value:.12g}" if isinstance(value, float) else value
    return f"'{value}" if _FORMULA.match(value) and not _HARMLESS.fullmatch(value) else value


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def heading_key(heading: str) -> str:
    """`Student ID`, `student_id` and `StudentID` are one heading."""
    return "".join(words(heading))


def read_sheet(path: Path, id_headings: Collection[str], other_headings: Collection[str]) -> Sheet:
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
        raise NoHeader(
            f'{path} has no column of ids. Give it a first line such as "{next(iter(id_headings))},name".', lines
        )

    start, separator = -best[1], best[3]
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=separator != "\t")
    rows, number = {}, start + 1
    try:
        for cells in reader:
            record = "".join(lines[number - 1 : start + reader.line_num])
            if record.count('"') % 2 and any("\n" in cell for cell in cells):
                raise UsageError(f"{path}, line {number}: a quotation mark is never closed. Close or remove it.")
            if not _DECORATION.fullmatch(record):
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
    return Sheet(path, tuple(header), {n: tuple(row) for n, row in padded.items() if any(row) and row != header})


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read((_MEGABYTES << 20) + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is an Excel workbook or a zip, not a CSV file. {_SAVE_AS}")
    if len(data) > _MEGABYTES << 20:
        raise UsageError(f"{path} is too large: the limit is {_MEGABYTES} MB.")
    text = decode(data).replace("\ufeff", "").rstrip("\x1a")
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    if re.search("[\x00-\x08\x80-\x9f]", text):
        raise UsageError(f"{path} is not text in an encoding that can be read. {_SAVE_AS}")
    return text
