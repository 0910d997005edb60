"""The templates, and the filters that they share. Every page is one file that needs no network."""

import itertools
import re
import textwrap
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from checker.blocks import as_text
from grader.marking.results import Result
from grader.reports.rendering import rendered


def _marked(code: str, lines: Sequence[str]) -> Markup:
    """The code, with the lines in which a fault was found marked."""
    wanted = {line.strip() for line in lines} - {""}
    return Markup("\n").join(
        Markup("<mark>%s</mark>") % one if one.strip() in wanted else one for one in code.split("\n")
    )


def _message(result: Result) -> Markup:
    """A verdict's message as HTML. Its sentences fit any width, and its code and values keep their columns."""
    if not result.blocks:
        return Markup("<pre>%s</pre>") % result.message
    parts = []
    for is_words, blocks in itertools.groupby(result.blocks, key=lambda block: block.style in ("title", "prose")):
        if is_words:
            parts += [_paragraph(block.text) for block in blocks]
        else:
            parts.append(Markup("<pre>%s</pre>") % textwrap.dedent(as_text(list(blocks))))
    return Markup().join(parts)


def _paragraph(text: str) -> Markup:
    with_code = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return Markup("<p>%s</p>") % Markup(with_code)


TEMPLATES = Environment(
    loader=PackageLoader("grader.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "marks": lambda value: f"{round(value, 2):g}",
    "marked": _marked,
    "message": _message,
    "rendered": rendered,
}
