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

_MAX_MEGABYTES = 32
_MAX_BYTES = _MAX_MEGABYTES * 1024 * 1024
_SAVE_AS = 'Save it as "CSV UTF-8".'
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x80-\x9f]")

_SEPARATORS = ",;\t|"  # the likeliest first
_HEADER_WITHIN_LINES = 30
_HEADER_CHARACTERS = 100_000
_DECORATION = re.compile(r"\s*(```|~~~)\w*[\s,;]*|(?=.*--)[\s|:+=-]*")  # Markdown's fences, and its tables' rules

_NUMBER = re.compile(
    r"(?P<sign>[+-]?) ?(?=[.,]?\d)"
    r"(?P<whole>\d*|\d{1,3}(?:[., \xa0]\d{3})+(?=[.,]))"
    r"(?:[.,](?P<fraction>\d+))?"
    r"(?P<exponent>[Ee][+-]?\d\d?)?"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(r"-|-?\d+(\.\d+)?")


class NoHeader(UsageError):
    """No line of the file has a heading for ids. It carries the lines, so that a caller can give a better reason."""

    def __init__(self, message: str, lines: list[str]) -> None:
        super().__init__(message)
        self.lines = lines


class Verbatim(str):
    """Text that is written exactly as it is, even if it looks like a formula, because a program must recognise it."""


@dataclass(frozen=True)
class Sheet:
    """The table in a CSV file. A column is asked for by its key: see `heading_key`."""

    path: Path
    header: tuple[str, ...]
    rows: dict[int, tuple[str, ...]]  # by line number, each as long as the header

    @cached_property
    def keys(self) -> list[str]:
        return [heading_key(heading) for heading in self.header]

    def cell(self, line: int, *keys: str) -> str:
        """The text in the first of these columns that is filled in on the line. The sheet need not have them."""
        for key in keys:
            if key in self.keys:
                text = self.rows[line][self.keys.index(key)]
                if text:
                    return text
        return ""

    def error(self, line: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {line}: {problem}")

    def number(self, line: int, text: str, what: str) -> float | None:
        """The number in a cell's text, with a decimal point or a decimal comma. None for an empty cell.

        1,500 is refused, since it is two different numbers. `line` and `what` are for the message.
        """
        if not text:
            return None
        bare = text.lstrip("'").replace("\u2212", "-")
        found = _NUMBER.fullmatch(bare)
        if not found or _THOUSANDS_OR_DECIMALS.fullmatch(bare):
            raise self.error(line, f'cannot read "{text}" as {what}. Write it like 20 or 20.5.')
        parts = found.groupdict(default="")
        whole = re.sub("[^0-9]", "", parts["whole"])
        return float(f"{parts['sign']}0{whole}.{parts['fraction']}0{parts['exponent']}")


def csv_text(rows: Iterable[Iterable[Value]], quote_all: bool = False) -> str:
    """CSV in which no text is a formula to a spreadsheet. None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    for row in rows:
        writer.writerow([guarded(value) for value in row])
    return text.getvalue()


def guarded(value: Value) -> Value:
    """The value as it goes into a cell. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if not isinstance(value, str) or isinstance(value, Verbatim):
        return value
    is_formula = _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return f"'{value}" if is_formula else value


def unguarded(text: str) -> str:
    """The text of a cell, without the apostrophe that `guarded` gave it."""
    is_guarded = text.startswith("'") and _FORMULA.match(text[1:])
    return text[1:] if is_guarded else text


def heading_key(heading: str) -> str:
    """A heading in one spelling: `Student ID`, `student_id` and `StudentID` all give `studentid`."""
    return "".join(words(heading))


def read_sheet(path: Path, id_headings: Collection[str], other_headings: Collection[str]) -> Sheet:
    """The table under the line that has a heading for ids, and the most other known headings. Both are keys."""
    lines = io.StringIO(_read_text(path), newline=None).readlines()
    layout = _find_header(lines, id_headings, other_headings)
    if layout is None:
        example = next(iter(id_headings))
        raise NoHeader(f'{path} has no column of ids. Give it a first line such as "{example},name".', lines)

    records = _read_records(path, lines, layout)
    header = records.pop(layout.header_line)
    while not header[-1]:
        header.pop()

    width = len(header)
    rows = {}
    for line, cells in records.items():
        if any(cells[width:]):
            raise UsageError(
                f"{path}, line {line} has more cells than the header. "
                f"Name every column, and put quotation marks round a cell that holds {layout.separator!r}."
            )
        row = (cells + [""] * width)[:width]
        if any(row) and row != header:
            rows[line] = tuple(row)
    return Sheet(path, tuple(header), rows)


@dataclass(frozen=True)
class _Layout:
    """Where a file's table starts, and what parts its cells."""

    header_line: int  # counted from 1
    separator: str


def _find_header(lines: list[str], id_headings: Collection[str], other_headings: Collection[str]) -> _Layout | None:
    """The layout that gives the most known headings, one for ids among them. Between equals, the first."""
    known_headings = {*id_headings, *other_headings}
    best = None
    most_known = 0
    for line, text in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        if _DECORATION.fullmatch(text):
            continue
        for separator in _SEPARATORS:
            reader = csv.reader([text[:_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True)
            keys = {heading_key(cell) for cell in next(reader, [])}
            known = len(keys & known_headings)
            if keys.intersection(id_headings) and known > most_known:
                best = _Layout(line, separator)
                most_known = known
    return best


def _read_records(path: Path, lines: list[str], layout: _Layout) -> dict[int, list[str]]:
    """The cells of each record from the header on, by its first line. A quoted cell may run over several lines."""
    lines_above = layout.header_line - 1
    reader = csv.reader(lines[lines_above:], delimiter=layout.separator, skipinitialspace=layout.separator != "\t")
    records = {}
    first_line = layout.header_line
    try:
        for cells in reader:
            last_line = lines_above + reader.line_num
            text = "".join(lines[first_line - 1 : last_line])
            has_odd_quote = text.count('"') % 2 == 1
            if has_odd_quote and any("\n" in cell for cell in cells):
                raise UsageError(f"{path}, line {first_line}: a quotation mark is never closed. Close or remove it.")
            if not _DECORATION.fullmatch(text):
                records[first_line] = [unicodedata.normalize("NFC", cell).strip() for cell in cells]
            first_line = last_line + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {first_line}: {error}. {_SAVE_AS}") from None
    return records


def _read_text(path: Path) -> str:
    """The text of a file that could be CSV. Any other is refused, with what to do about it."""
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise UsageError(f"{path} is an Excel workbook or a zip, not a CSV file. {_SAVE_AS}")
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path} is too large: the limit is {_MAX_MEGABYTES} MB.")

    text = decode(data).replace("\ufeff", "").rstrip("\x1a")
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    if _CONTROL_CHARACTER.search(text):
        raise UsageError(f"{path} is not text in an encoding that can be read. {_SAVE_AS}")
    return text
