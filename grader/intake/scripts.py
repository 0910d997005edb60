"""Split a .py file into cells: one for each top-level statement, and one for each block of prose.

Python's own parser gives up at the first error or magic, so a small scanner finds the boundaries.
"""

import re
from collections.abc import Iterator, Sequence

from grader.course.outline import Cell
from grader.intake.set_up import without_set_up

# The cell markers of Jupyter, of VS Code and Spyder, and of jupytext.
_MARKER = re.compile(r"^#(?: ?%%(?: .*)?| In\[[ \d*]*\]:? *| \+(?: \[markdown\].*| \w+=.*)?| -)$", re.M)
_TOKEN = re.compile(r"""\#.*|\"\"\"|'''|["']|\\\n|[(\[{]|[)\]}]|\n(?=[^\s\#])""")
_CLOSER = {
    '"""': re.compile(r'\\.|"""', re.S),
    "'''": re.compile(r"\\.|'''", re.S),
    '"': re.compile(r'\\.|"|(?=\n)', re.S),
    "'": re.compile(r"\\.|'|(?=\n)", re.S),
}
_CONTINUES = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_SURE_START = re.compile(r"(?:def|class|import|async def) |from \S+ import |@\w")
_HEADER_BEFORE = re.compile(r"^def .*(?:\n[ )].*){0,12}:\n[ \t]+r?\Z", re.M)
_PROSE = re.compile(r"""r?(\"\"\"|''')(.*)\1""", re.S)
# Colab comments out the whole of a cell that starts with a cell magic.
_COMMENTED_CELL = re.compile(r"^# %%(?:time|capture)\b.*\n((?:#.*\n?)*)", re.M)
_NOT_PYTHON = ("#", "%", "!", "get_ipython()")


def script_cells(text: str) -> tuple[Cell, ...]:
    text = _COMMENTED_CELL.sub(lambda found: _uncomment(found[1]), without_set_up(text))
    return tuple(cell for part in _MARKER.split(text) for piece in _pieces(part) for cell in _cells(piece))


class Regrouper:
    """Puts statements back into the lesson's own cells, so that an unchanged demo is known as one."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._starting_with: dict[str, list[tuple[list[str], str]]] = {}
        for source in sorted(sources, key=len, reverse=True):
            statements = [_essence(cell.source) for cell in script_cells(source) if cell.kind == "code"]
            if statements := [statement for statement in statements if statement]:
                self._starting_with.setdefault(statements[0], []).append((statements, source))

    def regroup(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        essences = [_essence(cell.source) if cell.kind == "code" else "" for cell in cells]
        places = [place for place, essence in enumerate(essences) if essence]
        merged: dict[int, tuple[int, str]] = {}
        for order, place in enumerate(places):
            for statements, source in self._starting_with.get(essences[place], ()):
                run = places[order : order + len(statements)]
                if [essences[member] for member in run] == statements:
                    merged[place] = (run[-1], source)
                    break
        result, place = [], 0
        while place < len(cells):
            last, source = merged.get(place, (place, ""))
            result.append(Cell("code", source) if source else cells[place])
            place = last + 1
        return tuple(result)


def _essence(source: str) -> str:
    """The lines that every exporter leaves as they are."""
    lines = (line.rstrip() for line in source.split("\n"))
    return "\n".join(line for line in lines if line and not line.startswith(_NOT_PYTHON))


def _pieces(text: str) -> Iterator[str]:
    """Each statement, with the comments that follow it."""
    start = line = position = depth = 0
    while token := _TOKEN.search(text, position):
        found, position = token[0], token.end()
        if found in _CLOSER:
            position = _end_of_string(text, found, position)
        elif found in "([{":
            depth += 1
        elif found in ")]}":
            depth = max(depth - 1, 0)
        elif found == "\n" and not _CONTINUES.match(text, position):
            sure = _SURE_START.match(text, position)
            if depth and not sure and text[line] not in "%!":
                continue
            if not (sure and text[line] == "@"):
                yield text[start:position]
                start = position
            line, depth = position, 0
    yield text[start:]


def _end_of_string(text: str, quote: str, start: int) -> int:
    """Where the string ends, or `start` if it was never closed."""
    for found in _CLOSER[quote].finditer(text, start):
        if not found[0].startswith("\\"):
            opens_docstring = _HEADER_BEFORE.search(text, max(start, found.start() - 500), found.start())
            return start if opens_docstring else found.end()
    return start


def _cells(piece: str) -> Iterator[Cell]:
    lines = piece.split("\n")
    end = len(lines)
    while end and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
        end -= 1
    if code := "\n".join(lines[:end]).strip("\n"):
        prose = _PROSE.fullmatch(code.rstrip())  # Colab writes text cells as strings
        yield Cell("markdown", prose[2].strip()) if prose else Cell("code", code)
    for block in re.split(r"\n[ \t]*\n", "\n".join(lines[end:])):
        if comment := _uncomment(block).strip():
            yield Cell("markdown", comment)


def _uncomment(block: str) -> str:
    return re.sub(r"(?m)^# ?", "", block)
