"""Turn one file's bytes into cells, whether it is a notebook or a script. Outputs are dropped here.

Nothing in a notebook's JSON is trusted to have the type that the format gives it.
"""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from grader.course.outline import Cell
from grader.intake import limits
from grader.intake.exports import exported_cells, keeps_its_cells
from grader.intake.limits import Unreadable, megabytes
from grader.intake.names import suffix, tidy
from grader.intake.saved_checks import passed_in
from grader.util.text import decode

NOT_WORK = "is not a notebook or a Python file"
_SEND_NOTEBOOK = "which cannot be run; hand in the .ipynb file"
_TOO_LONG = f"is too long: the limit is {limits.FILE_LINES:,} lines"
_PRINTOUTS = {".pdf": "a PDF", ".html": "an HTML page", ".htm": "an HTML page"}

_NOTEBOOK_START = re.compile(r'\{\s*"(cells|metadata|nbformat)"')
_HTML_START = re.compile(r"<(!doctype|html|head|meta|body|\?xml)", re.I)
_FUNCTION = re.compile(r"^def \w+\(", re.M)
_SOURCE_KEYS = ("source", "input", "code", "text")  # the first is nbformat 4's


@dataclass(frozen=True)
class Document:
    """The cells of one file, and what a person should know of its form."""

    cells: tuple[Cell, ...]
    is_script: bool = False
    notes: tuple[str, ...] = ()
    mixes_prose_and_comments: bool = False  # as most scripts do, whose text cells are comments too
    passed_checks: frozenset[str] = frozenset()  # as its saved output has it


def read_document(name: str, data: bytes) -> Document:
    """The cells of a file, or `Unreadable`. It goes by the content where that is plain, since names are often wrong."""
    if data.startswith(b"%PDF"):
        raise Unreadable(f"is a PDF, {_SEND_NOTEBOOK}")
    as_written = decode(data)
    text = as_written.lstrip("\ufeff\0 \t\r\n")
    kind = suffix(name)
    if not text:
        raise Unreadable("is empty")
    if _NOTEBOOK_START.match(text) or (text.startswith("{") and kind != ".py"):
        return _read_notebook(text)
    if _HTML_START.match(text):
        raise Unreadable(f"is an HTML page, {_SEND_NOTEBOOK}")
    if kind in _PRINTOUTS:
        raise Unreadable(f"is {_PRINTOUTS[kind]}, {_SEND_NOTEBOOK}")
    if kind == ".py" or _FUNCTION.search(text[: limits.SCRIPT_BYTES]):
        return _read_script(as_written)
    if kind == ".zip":
        raise Unreadable("is damaged, or is not a zip")
    raise Unreadable("is damaged, or is not a notebook" if ".ipynb" in name.lower() else NOT_WORK)


def _read_script(text: str) -> Document:
    if len(text) > limits.SCRIPT_BYTES:
        raise Unreadable(f"is too large: the limit for a Python file is {megabytes(limits.SCRIPT_BYTES)}")
    text = tidy(text)
    if text.count("\n") > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)
    note = "This is a Python file, not a notebook; its code was used."
    return Document(
        exported_cells(text), is_script=True, notes=(note,), mixes_prose_and_comments=not keeps_its_cells(text)
    )


def _read_notebook(text: str) -> Document:
    """The cells of a notebook in any version of the format."""
    notebook = _parse_json(text)
    raw_cells = notebook.get("cells")
    worksheets = notebook.get("worksheets")
    is_old_format = raw_cells is None and isinstance(worksheets, list)
    if is_old_format:
        raw_cells = []
        for worksheet in worksheets:
            raw_cells += _field(worksheet, "cells", list)
    if not isinstance(raw_cells, list):
        raise Unreadable("is not a notebook: it has no cells")
    if len(raw_cells) > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)

    cells = tuple(_read_cell(raw, is_old_format) for raw in raw_cells if isinstance(raw, dict))
    if sum(cell.source.count("\n") + 1 for cell in cells) > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)
    notes = ("The notebook is in an old format (before nbformat 4).",) if is_old_format else ()
    return Document(cells, notes=notes, passed_checks=passed_in(raw_cells))


def _parse_json(text: str) -> Any:
    """The object in a text that starts with a brace. Padding after it, and control characters in it, are allowed."""
    may_be_too_much = len(text) > limits.JSON_CONTAINERS  # this spares most files the count
    if may_be_too_much and text.count("[") + text.count("{") > limits.JSON_CONTAINERS:
        raise Unreadable("holds too much data; clear its outputs and save it again")
    try:
        return json.loads(text.rstrip("\0\x1a \t\r\n"), strict=False)
    except RecursionError:
        raise Unreadable("is nested too deeply to be a notebook") from None
    except ValueError:
        raise Unreadable("is cut short or damaged: it is not valid JSON, as a notebook must be") from None


def _read_cell(raw: dict[str, Any], is_old_format: bool) -> Cell:
    """One cell of a notebook. Every kind of cell but code counts as text."""
    source = _read_source(raw, is_old_format)
    if raw.get("cell_type") == "heading":
        source = f"# {source}"
    is_code = str(raw.get("cell_type", "code")).lower() == "code"
    metadata = _field(raw, "metadata", dict)
    return Cell(
        kind="code" if is_code else "markdown",
        source=source,
        id=_field(raw, "id", str) or _field(metadata, "id", str) or None,  # Colab keeps it in the metadata
        grade_id=_field(metadata.get("nbgrader"), "grade_id", str) or None,
        tags=tuple(tag for tag in _field(metadata, "tags", list) if isinstance(tag, str)),
    )


def _read_source(raw: dict[str, Any], is_old_format: bool) -> str:
    """The text of a cell, with the pictures that were pasted into it."""
    source = next((raw[key] for key in _SOURCE_KEYS if key in raw), "")
    if isinstance(source, list):
        lines = [line for line in source if isinstance(line, str)]
        lacks_line_ends = is_old_format and not any("\n" in line for line in lines)  # as in nbformat 2
        source = "\n".join(lines) if lacks_line_ends else "".join(lines)
    if not isinstance(source, str):
        return ""

    source = tidy(source)
    attachments = _field(raw, "attachments", dict)
    for name in list(attachments)[: limits.PICTURES]:
        forms = _field(attachments, name, dict)
        if forms:
            media_type = next(iter(forms))
            source = _with_picture(source, name, _inline_picture(media_type, forms[media_type]))
    return source


def _inline_picture(media_type: str, data: object) -> str:
    """A picture in Markdown's own form, with its bytes in the address. Nothing else gets into that address."""
    text = "".join(map(str, data)) if isinstance(data, list) else str(data)
    base64 = re.sub(r"[^A-Za-z0-9+/=]", "", text)
    media_type = re.sub(r"[^a-z/+]", "", media_type).replace("jpg", "jpeg")
    return f"![](data:{media_type};base64,{base64})"


def _with_picture(source: str, name: str, picture: str) -> str:
    """A cell's text with a picture in place of the link to the attachment of that name, or else at the end."""
    target = f"attachment:(?:{re.escape(name)}|{re.escape(quote(name, errors='replace'))})"
    markdown_link = rf"!\[[^\]\n]{{0,200}}\]\({target}[^)\n]{{0,200}}\)"
    html_link = rf"<img [^>]{{0,200}}{target}[^>]{{0,200}}>"
    linked, links = re.subn(f"{markdown_link}|{html_link}", picture, source, count=1)
    return linked if links else f"{source}\n\n{picture}"


def _field(parent: object, key: str, kind: type) -> Any:
    """`parent[key]`, or an empty value of its kind where the file holds nothing or something else."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()
