"""Undo what an editor did when it saved a notebook as a .py file: it commented magics out, or whole cells."""

import re
from collections.abc import Iterator

from grader.course.outline import Cell
from grader.intake.scripts import script_cells, sections, uncomment
from grader.intake.set_up import without_set_up

# Databricks, and Microsoft Fabric, keep every cell. One that starts with a magic has a prefix on each line.
_CELL_BOUNDARY = re.compile(r"^# (?:Databricks notebook source|COMMAND -{5,}|(CELL|MARKDOWN|METADATA) \*{5,}) *$", re.M)
_CELL_TITLE = re.compile(r"^# DBTITLE \d.*\n?", re.M)
_MAGIC_PREFIX = re.compile(r"^# MAGIC ?", re.M)
_MAGIC_CELL = re.compile(r"((?:^# MAGIC\b.*\n?)+)", re.M)
_LANGUAGE = re.compile(r"\s*%(md-sandbox|md|python|py|%pyspark|sql|sh|fs|scala|r)\b[ \t]*\n?")

# Colab comments out the whole of a cell that starts with a magic. Jupytext and VS Code comment out the magic alone.
_COMMENTED_CELL = re.compile(r"^(?P<notice># Commented out IPython magic.*\n)?(?P<cell># %%\w.*\n(?:#.*\n?)*)", re.M)
_COMMENTED_DEFINITION = re.compile(r"^# (?:def|class) \w+.*[:(,] *$", re.M)
_ONLY_MEASURES = re.compile(r"\A%%(?:time|timeit|prun|capture)\b.*\n")
_COMMENTED_TIMING = re.compile(r"^([ \t]*)#[ !]%time +(?=\w[\w, ]*=)", re.M)  # of an assignment, which others may need
_COMMENTED_RUN = re.compile(r"^#[ !](?=%run )", re.M)
_WRITES_A_FILE = re.compile(r"\s*(?:#[ !])?(?=%%(?:writefile|file) )")

_MAIN_BLOCK = re.compile(
    r"""^if __name__ *== *["']__main__["'] *:[ \t]*(?:#.*)?\n"""
    r"(?P<body>(?:(?:[ \t#].*)?\n)*)(?P<branch>el(?:se|if)\b)?",
    re.M,
)
_FIRST_INDENTATION = re.compile(r"^[ \t]*(?=[^#\s])", re.M)


def keeps_its_cells(text: str) -> bool:
    """Whether a script marks the start and the kind of every cell, as a notebook does."""
    return bool(_CELL_BOUNDARY.search(text))


def exported_cells(text: str) -> tuple[Cell, ...]:
    """The cells of a .py file, whichever editor wrote it."""
    return tuple(_marked_cells(text) if keeps_its_cells(text) else _unmarked_cells(text))


def _marked_cells(text: str) -> Iterator[Cell]:
    first, *rest = _CELL_BOUNDARY.split(text)
    yield from _unmarked_cells(first)
    for kind, section in zip(rest[::2], rest[1::2], strict=True):
        source = _CELL_TITLE.sub("", section).strip("\n")
        if kind == "MARKDOWN":
            yield Cell("markdown", uncomment(source))
        elif source and kind != "METADATA":
            yield _in_its_language(_MAGIC_PREFIX.sub("", source))


def _unmarked_cells(text: str) -> Iterator[Cell]:
    """The cells of a text without boundaries. Lines with Databricks' prefix are a cell even there."""
    first, *rest = _MAGIC_CELL.split(_CELL_TITLE.sub("", text))
    yield from _guessed_cells(first)
    for prefixed, plain in zip(rest[::2], rest[1::2], strict=True):
        yield _in_its_language(_MAGIC_PREFIX.sub("", prefixed).strip("\n"))
        yield from _guessed_cells(plain)


def _in_its_language(source: str) -> Cell:
    """A cell that may start by naming its language. One in any other than Python is text."""
    language = _LANGUAGE.match(source)
    if not language:
        return Cell("code", source)
    is_python = "py" in language[1]
    return Cell("code" if is_python else "markdown", source[language.end() :])


def _guessed_cells(text: str) -> Iterator[Cell]:
    text = _MAIN_BLOCK.sub(_without_the_guard, _outdented(without_set_up(text)) + "\n")
    text = _COMMENTED_CELL.sub(_restored_cell, text)
    text = _COMMENTED_TIMING.sub(r"\1", text)
    text = _COMMENTED_RUN.sub("", text)
    for section in sections(text):
        writes_a_file = _WRITES_A_FILE.match(section)
        if writes_a_file:
            yield Cell("code", section[writes_a_file.end() :].rstrip())
        else:
            yield from script_cells(section)


def _restored_cell(found: re.Match[str]) -> str:
    """The code of a cell that was commented out whole. If only its magic was, the comments below that are comments."""
    if not found["notice"] and not _COMMENTED_DEFINITION.search(found["cell"]):
        magic, _, comments = found["cell"].partition("\n")
        return comments if _ONLY_MEASURES.match(uncomment(f"{magic}\n")) else found[0]
    source = _ONLY_MEASURES.sub("", uncomment(found["cell"]))
    return f"# %%\n{source}\n# %%\n"


def _without_the_guard(found: re.Match[str]) -> str:
    """What stands under `if __name__ == "__main__":`, at the margin, so that it splits into statements and prose."""
    return found[0] if found["branch"] else _outdented(found["body"])


def _outdented(text: str) -> str:
    """A text less the indentation of its first line of code."""
    first = _FIRST_INDENTATION.search(text)
    return re.sub(f"(?m)^{first[0]}", "", text) if first and first[0] else text
