"""The Jinja templates in templates/, and the filters that they share. Every page is one file that needs no network."""

import html
import itertools
import textwrap
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from checker.blocks import Block, as_text, with_code_tags
from grader.course.lessons import Item
from grader.marking.results import Result
from grader.reports.rendering import rendered


def _marks(value: float) -> str:
    """A number of marks, with at most two decimals."""
    return f"{round(value, 2):g}"


def _answered_in(question: Item) -> str:
    return {"words": "In words", "code": "In code", "task": "A task"}[question.form]


def _highlighted(code: str, faulty_lines: Sequence[str]) -> Markup:
    """Code as HTML, with the lines in which a fault was found highlighted."""
    faulty = {line.strip() for line in faulty_lines if line.strip()}
    lines = []
    for line in code.split("\n"):
        is_faulty = line.strip() in faulty
        lines.append(Markup("<mark>%s</mark>") % line if is_faulty else escape(line))
    return Markup("\n").join(lines)


def _message(result: Result) -> Markup:
    """A verdict's message as HTML. Its sentences fit any width, and its code and values keep their columns."""
    if not result.blocks:
        return Markup('<pre class="wrapped">%s</pre>') % result.message
    parts = []
    for is_words, blocks in itertools.groupby(result.blocks, key=_is_words):
        if is_words:
            parts += [Markup("<p>%s</p>") % _prose(block.text) for block in blocks]
        else:
            text = textwrap.dedent(as_text(list(blocks)))
            parts.append(Markup("<pre>%s</pre>") % text)
    return Markup().join(parts)


def _is_words(block: Block) -> bool:
    return block.style in ("title", "prose")


def _prose(text: str) -> Markup:
    """Sentences of ours as HTML, in which what stood between backticks is code."""
    return Markup(with_code_tags(html.escape(text)))  # given a `Markup`, it would have its own tags escaped


TEMPLATES = Environment(
    loader=PackageLoader("grader.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "answered_in": _answered_in,
    "marks": _marks,
    "highlighted": _highlighted,
    "message": _message,
    "prose": _prose,
    "rendered": rendered,
}
