"""Split a .py file into cells: one for each top-level statement, and one for each block of prose.

Python's own parser gives up at the first error or magic, so a small scanner finds the boundaries.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.course.outline import Cell
from grader.intake.set_up import without_set_up

# The lines that Jupyter, VS Code and Spyder, and jupytext put between cells.
_CELL_SEPARATOR = re.compile(r"^#(?: ?%%(?: .*)?| In\[[ \d*]*\]:? *| \+(?: \[markdown\].*| \w+=.*)?| -)$", re.M)
# Colab writes text cells as strings.
_TEXT_CELL = re.compile(r"""r?(?P<quote>\"\"\"|''')(?P<text>.*)(?P=quote)""", re.S)

# What the scanner stops at: a comment, a quote, an escaped line end, a bracket, or the end of a line that is followed
# by code at the margin.
_TOKEN = re.compile(r"""\#.*|\"\"\"|'''|["']|\\\n|[(\[{]|[)\]}]|\n(?=[^\s\#])""")
_OPENING_BRACKETS = ("(", "[", "{")
_CLOSING_BRACKETS = (")", "]", "}")
# For each quote, an escape to step over, or else the end of the string.
_ESCAPE_OR_END = {
    '"""': re.compile(r'\\.|"""', re.S),
    "'''": re.compile(r"\\.|'''", re.S),
    '"': re.compile(r'\\.|"|(?=\n)', re.S),
    "'": re.compile(r"\\.|'|(?=\n)", re.S),
}
_CONTINUATION = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_SURE_START = re.compile(r"(?:def|class|import|async def) |from \S+ import |@\w")
_ENDS_IN_A_SIGNATURE = re.compile(r"^def .*(?:\n[ )].*){0,12}:\n[ \t]+r?\Z", re.M)
_LONGEST_SIGNATURE = 500  # characters
_MAGIC = ("%", "!")
_NOT_PYTHON = ("#", *_MAGIC, "get_ipython()")


def script_cells(text: str) -> tuple[Cell, ...]:
    """The statements and the prose of a script, in order. It need not be valid Python."""
    cells: list[Cell] = []
    for section in sections(without_set_up(text)):
        for piece in _pieces(section):
            cells += _cells(piece)
    return tuple(cells)


def sections(text: str) -> list[str]:
    """The parts of a script between the lines that editors put between cells."""
    return _CELL_SEPARATOR.split(text)


def uncomment(block: str) -> str:
    return re.sub(r"(?m)^# ?", "", block)


@dataclass(frozen=True)
class _ReleasedCell:
    """A code cell of the lesson, and the essence of each of its statements."""

    source: str
    statements: list[str]


class Regrouper:
    """Puts a script's statements back into the lesson's own cells, so that an unchanged demo is known as one."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._by_first_statement: dict[str, list[_ReleasedCell]] = {}
        for source in sorted(sources, key=len, reverse=True):  # of two cells that fit, the longer counts
            statements = [essence for essence in map(_essence, script_cells(source)) if essence]
            if statements:
                self._by_first_statement.setdefault(statements[0], []).append(_ReleasedCell(source, statements))

    def regroup(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        """The cells, with each run of statements that makes up a cell of the lesson replaced by that cell."""
        essences = [_essence(cell) for cell in cells]
        statements = [essence for essence in essences if essence]
        regrouped = []
        statements_seen = 0
        covered = 0  # statements up to here are part of a cell of the lesson, and so is the prose between them
        for cell, essence in zip(cells, essences, strict=True):
            if statements_seen >= covered:
                released = self._cell_at(statements, statements_seen) if essence else None
                if released:
                    covered = statements_seen + len(released.statements)
                regrouped.append(Cell("code", released.source) if released else cell)
            if essence:
                statements_seen += 1
        return tuple(regrouped)

    def _cell_at(self, statements: list[str], start: int) -> _ReleasedCell | None:
        """The cell of the lesson that the statements from `start` on make up."""
        for released in self._by_first_statement.get(statements[start], ()):
            if statements[start : start + len(released.statements)] == released.statements:
                return released
        return None


def _essence(cell: Cell) -> str:
    """The lines of a statement that every exporter leaves as they are. Empty for prose, and for a magic."""
    if cell.kind != "code":
        return ""
    lines = (line.rstrip() for line in cell.source.split("\n"))
    return "\n".join(line for line in lines if line and not line.startswith(_NOT_PYTHON))


def _pieces(text: str) -> Iterator[str]:
    """Each top-level statement, with the comments that follow it. A bracket that is never closed swallows no `def`."""
    piece_start = 0
    line_start = 0  # of the last line that began a statement or a decorator
    position = 0
    open_brackets = 0
    while found := _TOKEN.search(text, position):
        token = found[0]
        position = found.end()
        if token in _ESCAPE_OR_END:
            position = _end_of_string(text, token, position)
        elif token in _OPENING_BRACKETS:
            open_brackets += 1
        elif token in _CLOSING_BRACKETS:
            open_brackets = max(open_brackets - 1, 0)
        elif token == "\n" and not _CONTINUATION.match(text, position):
            surely_starts = _SURE_START.match(text, position)
            is_in_brackets = open_brackets and not text.startswith(_MAGIC, line_start)
            if is_in_brackets and not surely_starts:
                continue
            is_decorated = surely_starts and text.startswith("@", line_start)
            if not is_decorated:
                yield text[piece_start:position]
                piece_start = position
            line_start = position
            open_brackets = 0
    yield text[piece_start:]


def _end_of_string(text: str, quote: str, start: int) -> int:
    """Where a string ends, or `start` if it was never closed. The quote that opens a later docstring closes nothing."""
    for found in _ESCAPE_OR_END[quote].finditer(text, start):
        if not found[0].startswith("\\"):
            look_from = max(start, found.start() - _LONGEST_SIGNATURE)
            opens_docstring = _ENDS_IN_A_SIGNATURE.search(text, look_from, found.start())
            return start if opens_docstring else found.end()
    return start


def _cells(piece: str) -> Iterator[Cell]:
    """A cell for the statement in a piece, and a text cell for each block of comments after it."""
    lines = piece.split("\n")
    code_lines = len(lines)
    while code_lines and _is_blank_or_comment(lines[code_lines - 1]):
        code_lines -= 1

    code = "\n".join(lines[:code_lines]).strip("\n")
    text_cell = _TEXT_CELL.fullmatch(code.rstrip())
    if text_cell:
        yield Cell("markdown", text_cell["text"].strip())
    elif code:
        yield Cell("code", code)

    for block in re.split(r"\n[ \t]*\n", "\n".join(lines[code_lines:])):
        comment = uncomment(block).strip()
        if comment:
            yield Cell("markdown", comment)


def _is_blank_or_comment(line: str) -> bool:
    return not line.strip() or line.startswith("#")
