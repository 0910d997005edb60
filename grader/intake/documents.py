"""Turn one file's bytes into cells. Outputs are dropped here."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from grader.course.outline import Cell
from grader.intake import limits
from grader.intake.limits import Unreadable, megabytes
from grader.intake.names import suffix, tidy
from grader.intake.scripts import script_cells
from grader.util.text import decode

NOT_WORK = "is not a notebook or a Python file"
_SEND_NOTEBOOK = "which cannot be run; hand in the .ipynb file"
_PRINTED = {".pdf": "a PDF", ".html": "an HTML page", ".htm": "an HTML page"}
_TOO_LONG = f"is too long: the limit is {limits.FILE_LINES:,} lines"


@dataclass(frozen=True)
class Document:
    cells: tuple[Cell, ...]
    is_script: bool = False
    notes: tuple[str, ...] = ()


def read_document(name: str, data: bytes) -> Document:
    """Go by the content where it is plain, since names are often wrong."""
    if data.startswith(b"%PDF"):
        raise Unreadable(f"is a PDF, {_SEND_NOTEBOOK}")
    text = decode(data).lstrip("\ufeff\0 \t\r\n")
    kind = suffix(name)
    if not text:
        raise Unreadable("is empty")
    if text.startswith("{") and kind != ".py" or re.match(r'\{\s*"(cells|metadata|nbformat)"', text):
        return _notebook(text)
    if re.match(r"<(!doctype|html|head|meta|body|\?xml)", text, re.I):
        raise Unreadable(f"is an HTML page, {_SEND_NOTEBOOK}")
    if kind in _PRINTED:
        raise Unreadable(f"is {_PRINTED[kind]}, {_SEND_NOTEBOOK}")
    if kind == ".py" or re.search(r"^def \w+\(", text[: limits.SCRIPT_BYTES], re.M):
        return _script(text)
    if kind == ".zip":
        raise Unreadable("is damaged, or is not a zip")
    raise Unreadable("is damaged, or is not a notebook" if ".ipynb" in name.lower() else NOT_WORK)


def _script(text: str) -> Document:
    if len(text) > limits.SCRIPT_BYTES:
        raise Unreadable(f"is too large: the limit for a Python file is {megabytes(limits.SCRIPT_BYTES)}")
    text = tidy(text)
    if text.count("\n") > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)
    return Document(script_cells(text), True, ("This is a Python file, not a notebook; its code was used.",))


def _notebook(text: str) -> Document:
    if len(text) > limits.JSON_CONTAINERS and text.count("[") + text.count("{") > limits.JSON_CONTAINERS:
        raise Unreadable("holds too much data; clear its outputs and save it again")
    try:
        notebook = json.loads(text.rstrip("\0\x1a \t\r\n"), strict=False)
    except RecursionError:
        raise Unreadable("is nested too deeply to be a notebook") from None
    except ValueError:
        raise Unreadable("is cut short or damaged: it is not valid JSON, as a notebook must be") from None

    notes = []
    raw = notebook.get("cells")
    if raw is None and isinstance(sheets := notebook.get("worksheets"), list):
        raw = [cell for sheet in sheets for cell in _part(sheet, "cells", list)]
        notes.append("The notebook is in an old format (before nbformat 4).")
    if not isinstance(raw, list):
        raise Unreadable("is not a notebook: it has no cells")
    if len(raw) > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)
    cells = tuple(_cell(cell, old=bool(notes)) for cell in raw if isinstance(cell, dict))
    if not any(cell.kind == "code" for cell in cells):
        raise Unreadable("has no code cells, or none of a kind that can be read")
    if sum(cell.source.count("\n") + 1 for cell in cells) > limits.FILE_LINES:
        raise Unreadable(_TOO_LONG)
    return Document(cells, notes=tuple(notes))


def _cell(raw: dict[str, Any], old: bool) -> Cell:
    source = next((raw[key] for key in ("source", "input", "code", "text") if key in raw), "")
    if isinstance(source, list):
        lines = [line for line in source if isinstance(line, str)]
        source = ("\n" if old and not any("\n" in line for line in lines) else "").join(lines)  # as nbformat 2 has them
    source = _with_pictures(tidy(source), _part(raw, "attachments", dict)) if isinstance(source, str) else ""
    if raw.get("cell_type") == "heading":
        source = f"# {source}"
    metadata = _part(raw, "metadata", dict)
    return Cell(
        "code" if str(raw.get("cell_type", "code")).lower() == "code" else "markdown",
        source,
        _part(raw, "id", str) or _part(metadata, "id", str) or None,  # Colab keeps it in the metadata
        _part(metadata.get("nbgrader"), "grade_id", str) or None,
    )


def _with_pictures(source: str, attachments: dict[str, Any]) -> str:
    """A pasted picture goes into the text, in Markdown's own form, in place of the link to it."""
    for name, forms in list(attachments.items())[: limits.PICTURES]:
        for kind, data in list(forms.items())[:1] if isinstance(forms, dict) else ():
            data = re.sub(r"[^A-Za-z0-9+/=]", "", "".join(map(str, data)) if isinstance(data, list) else str(data))
            target = f"attachment:(?:{re.escape(name)}|{re.escape(quote(name, errors='replace'))})"
            picture = f"![](data:{re.sub(r'[^a-z/+]', '', kind).replace('jpg', 'jpeg')};base64,{data})"
            link = re.compile(
                rf"!\[[^\]\n]{{0,200}}\]\({target}[^)\n]{{0,200}}\)|<img [^>]{{0,200}}{target}[^>]{{0,200}}>"
            )
            source = link.sub(picture, source, 1) if link.search(source) else f"{source}\n\n{picture}"
    return source


def _part(parent: object, key: str, kind: type) -> Any:
    """`parent[key]`, or an empty value where the file holds something of another type."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()
