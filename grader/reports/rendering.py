"""Markdown, mathematics and pasted pictures as HTML that can do nothing: no script, link, style or request."""

import html
from functools import lru_cache

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.util.markdown import split_pictures

_LONGEST_FORMULA, _LONGEST_TEXT = 2_000, 50_000  # past these, it is shown as it was typed
_PROSE = "p br hr em strong s code pre blockquote ul ol li table thead tbody tr th td span div"
_MATHEMATICS = """math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mstyle mpadded
mphantom menclose munder mover munderover mtable mtr mtd"""
_LAYOUT = {"display", "mathvariant", "stretchy", "fence", "form", "accent", "displaystyle", "linethickness"}


def _formula(latex: str, block: bool = True) -> str:
    try:
        if len(latex) <= _LONGEST_FORMULA and "command" not in latex and "\\def" not in latex:  # macros can explode
            return convert(latex, display="block" if block else "inline")
    except Exception:  # its errors have no common base
        pass
    return f"<code>{html.escape(latex)}</code>"


_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["link", "autolink", "reference", "image"])  # an address stays in sight, as text
    .use(
        dollarmath_plugin,
        double_inline=True,
        allow_labels=False,
        renderer=lambda text, how: _formula(text, how["display_mode"]),
    )
    .use(amsmath_plugin, renderer=_formula)
)
# A heading in an answer is no heading of the page.
_MARKDOWN.add_render_rule("heading_open", lambda *_: "<p><strong>")
_MARKDOWN.add_render_rule("heading_close", lambda *_: "</strong></p>")
_TAGS = {*_PROSE.split(), *_MATHEMATICS.split()}


@lru_cache(maxsize=64)
def rendered(source: str) -> Markup:
    text, pictures = split_pictures(source)
    if len(text) > _LONGEST_TEXT:
        page = Markup("<pre>%s</pre>") % text
    else:
        attributes = dict.fromkeys(_MATHEMATICS.split(), _LAYOUT) | {"ol": {"start"}}
        page = Markup(nh3.clean(_MARKDOWN.render(text), tags=_TAGS, attributes=attributes))
    return page + Markup().join(Markup('<img alt="A pasted picture" src="%s">') % one for one in pictures)
