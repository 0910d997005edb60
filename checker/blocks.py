"""A message as blocks, and those as plain text or as HTML."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple


class Block(NamedTuple):
    style: Literal["title", "prose", "code", "value", "output"]
    text: str
    label: str = ""  # of a value
    marked: tuple[int, int] = (0, 0)  # the part of a line of code that is at fault


# The sign and the line's style tell the states apart without the colour, and each colour suits both themes.
_STATES = {
    "passed": ("✓", "solid", "#2e9e5b"),
    "failed": ("✗", "double", "#e0603a"),
    "waiting": ("○", "dotted", "#8a8a8a"),
}
_FIXED = "font-family:monospace;font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere"
_WIDEST_CODE = 94


def as_text(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if block.style == "title":
            lines.append(block.text)
        elif block.style == "prose":
            lines += textwrap.wrap(block.text, 100, initial_indent="  ", subsequent_indent="  ")
        elif block.style == "value":
            head = f"    {block.label} " if block.label.endswith("=") else f"    {block.label:<12}"
            lines += textwrap.wrap(block.text, 100, initial_indent=head, subsequent_indent=" " * min(len(head), 16))
        elif block.style == "output":
            lines += [f"      {line}" for line in block.text.splitlines()]
        else:
            lines += _with_carets(block.text, *block.marked)
    return "\n".join(lines)


def as_html(blocks: Sequence[Block], state: str) -> str:
    """Styles are inline, since Jupyter strips a style sheet from a notebook that it does not trust."""
    sign, line, colour = _STATES[state]
    parts = []
    for block in blocks:
        text = html.escape(block.text)
        if block.style == "title":
            parts.append(f'<div><b><span style="color:{colour};font-size:1.25em">{sign}</span> {text}</b></div>')
        elif block.style == "prose":
            parts.append(f'<div style="margin-top:6px">{re.sub("`([^`]+)`", _as_code, text)}</div>')
        elif block.style == "value":
            parts.append(f'<div style="{_FIXED};padding-left:3em;text-indent:-2em">{_value(block.label, text)}</div>')
        else:
            start, end = block.marked
            before, fault, after = map(html.escape, (block.text[:start], block.text[start:end], block.text[end:]))
            mark = f"font-weight:bold;border-bottom:3px solid {colour};background-color:{colour}30"
            fault = fault and f'<span style="{mark}">{fault}</span>'
            box = "margin-top:4px;padding:6px 1em;line-height:1.7;background-color:#8882"
            parts.append(f'<div style="{_FIXED};{box}">{before}{fault}{after}</div>')
    frame = f"border-left:6px {line} {colour};padding:4px 0 6px 10px;max-width:60em;min-width:0;overflow-wrap:anywhere"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{frame}">{"".join(parts)}</div>'


def _as_code(quoted: re.Match[str]) -> str:
    return f"<code>{quoted[1]}</code>"


def _value(label: str, text: str) -> str:
    return f"{html.escape(label)} {text}" if label.endswith("=") else f"<b>{html.escape(label):<11}</b> {text}"


def _with_carets(text: str, start: int, end: int) -> list[str]:
    """A line that a terminal would wrap is cut to the part around the fault, or the carets would miss it."""
    if len(text) > _WIDEST_CODE:
        first = max(0, min(start - 20, len(text) - _WIDEST_CODE))
        cut = text[first : first + _WIDEST_CODE]
        text = "…" * (first > 0) + cut[first > 0 :] + "…" * (first + _WIDEST_CODE < len(text))
        start, end = start - first, min(end - first, _WIDEST_CODE)
    return [f"      {text}".replace("\t", " "), f"      {' ' * start}{'^' * max(1, end - start)}"]
