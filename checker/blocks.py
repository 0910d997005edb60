"""A message as blocks, and those as plain text or as HTML. A message stays in blocks until somebody is shown it."""

import html
import re
import textwrap
from collections.abc import Sequence
from enum import Enum
from typing import Literal, NamedTuple

_WIDTH = 100  # of plain text
_WIDEST_CODE = 94
_CONTEXT = 20  # characters that are kept before the fault, where a long line is cut
_LABEL_WIDTH = 11
_DEEPEST_INDENT = 16
_MONOSPACE = "font-family:monospace;font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere"


class Block(NamedTuple):
    """One part of a message. "code" is a line of the student's, and "output" any lines that must stay as they are."""

    style: Literal["title", "prose", "code", "value", "output"]
    text: str
    label: str = ""  # of a value: "x =" or "expected:"
    marked: tuple[int, int] = (0, 0)  # the part of a line of code that is at fault


class Look(Enum):
    """How a message is framed. The sign and the line tell them apart without colour, and each suits both themes."""

    PASSED = "✓", "solid", "#2e9e5b"
    FAILED = "✗", "double", "#e0603a"
    WAITING = "○", "dotted", "#8a8a8a"

    def __init__(self, sign: str, line: str, colour: str) -> None:
        self.sign = sign
        self.line = line
        self.colour = colour


def as_text(blocks: Sequence[Block]) -> str:
    return "\n".join(line for block in blocks for line in _lines(block))


def as_html(blocks: Sequence[Block], look: Look) -> str:
    """The message for a notebook. Styles are inline, since Jupyter strips a style sheet that it does not trust."""
    content = "".join(_html(block, look) for block in blocks)
    border = f"border-left:6px {look.line} {look.colour}"
    style = f"{border};padding:4px 0 6px 10px;max-width:60em;min-width:0;overflow-wrap:anywhere"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{content}</div>'


def _lines(block: Block) -> list[str]:
    if block.style == "title":
        return [block.text]
    if block.style == "prose":
        return textwrap.wrap(block.text, _WIDTH, initial_indent="  ", subsequent_indent="  ")
    if block.style == "value":
        label = block.label if _names_a_variable(block) else block.label.ljust(_LABEL_WIDTH)
        head = f"    {label} "
        indent = " " * min(len(head), _DEEPEST_INDENT)
        return textwrap.wrap(block.text, _WIDTH, initial_indent=head, subsequent_indent=indent)
    if block.style == "output":
        return [f"      {line}" for line in block.text.splitlines()]
    block = _shortened(block)
    start, end = block.marked
    carets = " " * start + "^" * max(1, end - start)
    return [f"      {block.text}".replace("\t", " "), f"      {carets}"]


def _shortened(code: Block) -> Block:
    """A line of code, cut to the part around the fault if a terminal would wrap it and the carets so miss it."""
    if len(code.text) <= _WIDEST_CODE:
        return code
    start, end = code.marked
    first = max(0, min(start - _CONTEXT, len(code.text) - _WIDEST_CODE))
    text = code.text[first : first + _WIDEST_CODE]
    if first > 0:
        text = f"…{text[1:]}"
    if first + _WIDEST_CODE < len(code.text):
        text += "…"
    return code._replace(text=text, marked=(start - first, min(end - first, _WIDEST_CODE)))


def _html(block: Block, look: Look) -> str:
    text = html.escape(block.text)
    if block.style == "title":
        return f'<div><b><span style="color:{look.colour};font-size:1.25em">{look.sign}</span> {text}</b></div>'
    if block.style == "prose":
        return f'<div style="margin-top:6px">{with_code_tags(text)}</div>'
    if block.style == "value":
        label = html.escape(block.label)
        if not _names_a_variable(block):
            label = f"<b>{label.ljust(_LABEL_WIDTH)}</b>"
        return f'<div style="{_MONOSPACE};padding-left:3em;text-indent:-2em">{label} {text}</div>'

    start, end = block.marked
    before = html.escape(block.text[:start])
    fault = html.escape(block.text[start:end])
    after = html.escape(block.text[end:])
    if fault:
        underline = f"font-weight:bold;border-bottom:3px solid {look.colour};background-color:{look.colour}30"
        fault = f'<span style="{underline}">{fault}</span>'
    box = "margin-top:4px;padding:6px 1em;line-height:1.7;background-color:#8882"
    return f'<div style="{_MONOSPACE};{box}">{before}{fault}{after}</div>'


def with_code_tags(escaped: str) -> str:
    """Prose that has been escaped for HTML, with what stands in backquotes set as code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escaped)


def _names_a_variable(value: Block) -> bool:
    return value.label.endswith("=")
