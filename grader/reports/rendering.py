"""Markdown, mathematics and pasted pictures as HTML that can do nothing: no script, link, style or request."""

import html
import re
from collections import Counter
from functools import cache, lru_cache

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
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
menclose munder mover munderover mtable mtr mtd"""
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "form", "accent", "displaystyle", "linethickness"}
_ALLOWED_TAGS = {*_PROSE_TAGS.split(), *_MATHML_TAGS.split()}
_ALLOWED_ATTRIBUTES = dict.fromkeys(_MATHML_TAGS.split(), _MATHML_ATTRIBUTES) | {"ol": {"start"}}

_WORD = re.compile(r"[^\W\d]+")  # without digits, since a list's numbers are no part of its text
_HIDES_TEXT = re.compile(r"(?<!\\)%|phantom")  # in LaTeX, a percent sign begins a comment
_OPERATOR = re.compile(r"(?<=[^\W_]|[)\]])\*{1,2}(?=[^\W_]|[(\[])")  # as in 2*V*D, or x**2
_TAG = re.compile(r"</?([^\s/>]+)")


@lru_cache(maxsize=64)
def rendered(source: str) -> Markup:
    """Anybody's Markdown as safe HTML, with its pictures after the text. What would lose words is shown as typed."""
    text, pictures = split_pictures(source)
    if len(text) > _LONGEST_TEXT or _loses_words(text):
        page = Markup("<pre>%s</pre>") % text
    else:
        unsafe = _markdown().render(text)
        page = Markup(nh3.clean(unsafe, tags=_ALLOWED_TAGS, attributes=_ALLOWED_ATTRIBUTES))
    for address in pictures:
        page += Markup('<img alt="A pasted picture" src="%s">') % address
    return page


def _loses_words(text: str) -> bool:
    """Whether Markdown drops words, as it does beside an opening fence, and in a row that is wider than its table."""
    shown: Counter[str] = Counter()
    for token in _markdown().parse(text):
        shown.update(_WORD.findall(token.content))
        names_a_language = bool(token.content) and len(token.info.split()) == 1
        if names_a_language:
            shown.update(_WORD.findall(token.info))
    return bool(Counter(_WORD.findall(text)) - shown)


@cache
def _markdown() -> MarkdownIt:
    """A parser of Markdown with tables and mathematics, and without raw HTML or links."""
    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable(["table", "strikethrough"])
    parser.disable(["link", "autolink", "reference", "image"])  # an address stays in sight, as text
    parser.inline.ruler.before("emphasis", "operator", _read_operator)
    parser.use(
        dollarmath_plugin,
        double_inline=True,
        allow_labels=False,
        allow_digits=False,  # "$5 and $6" is no formula
        renderer=lambda latex, options: _formula(latex, is_block=options["display_mode"]),
    )
    parser.use(amsmath_plugin, renderer=lambda latex: _formula(latex, is_block=True))
    # A heading in an answer is no heading of the page.
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


def _read_operator(state: StateInline, silent: bool) -> bool:
    """A rule that keeps the stars between two operands as text. Markdown would show 2*3*4 as 234."""
    found = _OPERATOR.match(state.src, state.pos)
    if not found:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _formula(latex: str, *, is_block: bool) -> str:
    """LaTeX as MathML, or as it was typed if it cannot be converted safely and whole."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    may_define_macros = "command" in latex or "\\def" in latex  # which can expand without end
    if may_define_macros or len(latex) > _LONGEST_FORMULA or _HIDES_TEXT.search(latex):
        return as_typed
    try:
        mathml = convert(latex, display="block" if is_block else "inline")
    except Exception:  # its errors have no common base
        return as_typed
    # The converter does not escape the "<" of `\text{a<b}`, so what follows would be cleaned away as a tag.
    has_stray_tag = not set(_TAG.findall(mathml)) <= set(_MATHML_TAGS.split())
    return as_typed if has_stray_tag else mathml
