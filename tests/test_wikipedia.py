"""The prose of a Wikipedia dump."""

import bz2
import sys
from collections import Counter
from xml.sax.saxutils import escape

import pytest
from support import write

from coursekit import data, wikipedia
from coursekit.text import TextError, tokenize


def words_of(folder, markup, namespace=0):
    page = f"<page><title>t</title><ns>{namespace}</ns><revision><text>{escape(markup)}</text></revision></page>"
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{page}</mediawiki>'
    write(folder, {"dump": bz2.compress(dump.encode())})
    return " ".join(tokenize(" ".join(wikipedia.articles(folder / "dump"))))


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("{{Box|x={{y}}}} A [[cat|kitten]]&nbsp;sat.<ref>Book</ref>", "a kitten sat"),
        ('One<ref name="a" /> two<ref name="b">Book</ref> three', "one two three"),
        ("== Cats ==\n'''[[Cat]]s''' purr<!-- why -->.[[Category:Pets]]", "cats cats purr"),
        ("[[File:Cat.jpg|thumb|200px|alt=Fur|A [[cat]] asleep]]", "a cat asleep"),
        ("[http://example.org A site] http://example.org <math>x^y</math>", "a site"),
        ('{| class="wide"\n|-\n| left || right<br>below\n|}', "left right below"),
        ("#REDIRECT [[a]]", ""),
    ],
    ids=["template", "footnotes", "styles", "picture", "links", "table", "redirect"],
)
def test_an_article_loses_its_markup(tmp_path, markup, words):
    assert words_of(tmp_path, markup) == words


def test_a_talk_page_is_no_article(tmp_path):
    assert words_of(tmp_path, "Talk", namespace=1) == ""


def test_an_installation_without_the_parser_is_told_to_add_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mwparserfromhell", None)
    with pytest.raises(TextError, match="%pip install .mwparserfromhell"):
        words_of(tmp_path, "Cats")


@pytest.mark.full
def test_wikipedia_has_nearly_the_words_that_gensim_reads():
    reader = pytest.importorskip("gensim.corpora.wikicorpus")
    path = data.GENSIM.folder() / data.WIKIPEDIA
    with bz2.open(path) as dump:
        pages = [markup for _, markup, _ in reader.extract_pages(dump, filter_namespaces=("0",))]
    articles = [reader.filter_wiki(page) for page in pages if not page.lower().startswith("#redirect")]
    theirs = Counter(tokenize(" ".join(articles)))
    ours = Counter(tokenize(" ".join(wikipedia.articles(path))))
    assert theirs.total() > 400_000
    assert (ours & theirs).total() > 0.98 * max(ours.total(), theirs.total())
