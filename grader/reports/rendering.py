"""Markdown, mathematics and pasted pictures as HTML that can do nothing: no script, link, style or request."""

import html
from functools import cache, lru_cache

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.util.markdown import split_pictures

# Past these lengths, a formula or a text is shown as it was typed.
_LONGEST_FORMULA = 2_000
_LONGEST_TEXT = 50_000

# All that may be left in the HTML.
_PROSE_TAGS = "p br hr em strong s code pre blockquote ul ol li table thead tbody tr th td span div"
_MATHML_TAGS = """math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mstyle mpadded
mphantom menclose munder mover munderover mtable mtr mtd"""
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "form", "accent", "displaystyle", "linethickness"}
_ALLOWED_TAGS = {*_PROSE_TAGS.split(), *_MATHML_TAGS.split()}
_ALLOWED_ATTRIBUTES = dict.fromkeys(_MATHML_TAGS.split(), _MATHML_ATTRIBUTES) | {"ol": {"start"}}


@lru_cache(maxsize=64)
def rendered(source: str) -> Markup:
    """Anybody's Markdown as safe HTML, with its pictures after the text."""
    text, pictures = split_pictures(source)
    if len(text) > _LONGEST_TEXT:
        page = Markup("<pre>%s</pre>") % text
    else:
        unsafe = _markdown().render(text)
        page = Markup(nh3.clean(unsafe, tags=_ALLOWED_TAGS, attributes=_ALLOWED_ATTRIBUTES))
    for address in pictures:
        page += Markup('<img alt="A pasted picture" src="%s">') % address
    return page


@cache
def _markdown() -> MarkdownIt:
    """A parser of Markdown with tables and mathematics, and without raw HTML or links."""
    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable(["table", "strikethrough"])
    parser.disable(["link", "autolink", "reference", "image"])  # an address stays in sight, as text
    parser.use(
        dollarmath_plugin,
        double_inline=True,
        allow_labels=False,
        renderer=lambda latex, options: _formula(latex, is_block=options["display_mode"]),
    )
    parser.use(amsmath_plugin, renderer=lambda latex: _formula(latex, is_block=True))
    # A heading in an answer is no heading of the page.
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


def _formula(latex: str, *, is_block: bool) -> str:
    """LaTeX as MathML, or as it was typed if it cannot safely be converted."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    may_define_macros = "command" in latex or "\\def" in latex  # which can expand without end
    if may_define_macros or len(latex) > _LONGEST_FORMULA:
        return as_typed
    try:
        return convert(latex, display="block" if is_block else "inline")
    except Exception:  # its errors have no common base
        return as_typed
