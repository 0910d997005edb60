"""The articles of a Wikipedia dump, as plain text."""

import bz2
import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from coursekit._failures import TextError

if TYPE_CHECKING:
    from mwparserfromhell.nodes import Node, Tag, Wikilink
    from mwparserfromhell.wikicode import Wikicode

_ARTICLE_NAMESPACE = "0"
_FOOTNOTE = re.compile(r"<ref\b[^<>]*(?<!/)>.*?</ref>", re.DOTALL)
_PLAIN_TEMPLATE = re.compile(r"\{\{[^{}]*\}\}")
_TAGS_WITHOUT_PROSE = ("ref", "references", "math", "nowiki", "gallery")
_PICTURE_OPTION = re.compile(r"\s*(thumb(nail)?|frame(less)?|left|right|center|upright[\d.]*|[\dx]+ ?px|\w+ ?=.*)\s*")


def articles(dump: Path) -> Iterator[str]:
    """The prose of each article in a dump that is compressed as .bz2."""
    for markup in _markup_of_articles(dump):
        # Neither holds prose, and parsing them would take most of the time.
        markup = _FOOTNOTE.sub("", markup)
        markup = _PLAIN_TEMPLATE.sub("", markup)
        yield html.unescape(_prose(_parse(markup)))


def _markup_of_articles(dump: Path) -> Iterator[str]:
    with bz2.open(dump) as file:
        for _event, element in ElementTree.iterparse(file):
            if not element.tag.endswith("}page"):
                continue
            markup = element.findtext("{*}revision/{*}text", default="")
            is_redirect = markup.lower().startswith("#redirect")
            if element.findtext("{*}ns") == _ARTICLE_NAMESPACE and not is_redirect:
                yield markup
            element.clear()


def _parse(markup: str) -> "Wikicode":
    # Imported late, since a single-file lesson installs what it imports, and most runs read no dump.
    try:
        import mwparserfromhell
    except ModuleNotFoundError as error:
        if error.name != "mwparserfromhell":
            raise
        raise TextError(
            'The default text needs one more package. Run `%pip install "mwparserfromhell<0.7"` in a new cell.'
        ) from None
    # An unclosed '' would leave the markup around it unparsed.
    return mwparserfromhell.parse(markup, skip_style_tags=True)


def _prose(code: "Wikicode | None") -> str:
    if code is None:
        return ""
    return "".join(map(_prose_of_node, code.nodes))


def _prose_of_node(node: "Node") -> str:
    from mwparserfromhell import nodes

    if isinstance(node, nodes.Text | nodes.HTMLEntity):
        return str(node)
    if isinstance(node, nodes.Wikilink):
        return _prose_of_link(node)
    if isinstance(node, nodes.Tag):
        return _prose_of_tag(node)
    if isinstance(node, nodes.Heading | nodes.ExternalLink):
        return _prose(node.title)
    return ""


def _prose_of_link(link: "Wikilink") -> str:
    namespace = str(link.title).partition(":")[0].lower()
    if namespace == "category":
        return ""
    if namespace in ("file", "image"):
        fields = _prose(link.text).split("|")
        return " ".join(field for field in fields if not _PICTURE_OPTION.fullmatch(field))
    return _prose(link.text or link.title)


def _prose_of_tag(tag: "Tag") -> str:
    if str(tag.tag).lower() in _TAGS_WITHOUT_PROSE:
        return ""
    if tag.self_closing:  # such as <br>, which parts two words
        return " "
    return _prose(tag.contents)
