"""Choosing and loading a text."""

import gzip
import hashlib
import http.server
import json
import lzma
import threading
from functools import partial

import pytest
from support import write

from coursekit.text import TextError, choose_text, load_corpus, tokenize

TEXT = "The cat saw the café.\n" * 5 + "once"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CBOW_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", TEXT),
        ("windows.txt", TEXT.upper().replace("\n", "\r\n").encode("utf-8-sig")),
        ("decomposed.txt", TEXT.replace("é", "e\u0301")),
        ("text.gz", gzip.compress(TEXT.encode(), mtime=0)),
        ("text.xz", lzma.compress(TEXT.encode())),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_text_loads_the_same_however_it_was_saved(tmp_path, name, content):
    corpus = load_corpus(write(tmp_path, {name: content}) / name)
    assert (corpus.words, corpus.counts.tolist()) == (["the", "cat", "saw", "café"], [10, 5, 5, 5])
    assert corpus.ids.tolist() == [0, 1, 2, 0, 3] * 5


def test_words_in_other_scripts_stay_whole():
    assert tokenize("Кошка, हिन्दी भाषा; 42 Straße") == ["кошка", "हिन्दी", "भाषा", "straße"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t", b"", "no words"),
        ("t", b"a tiny text", "too small"),
        ("t", TEXT.encode("cp1252"), "not UTF-8"),
        ("t", TEXT.encode("utf-16"), "not UTF-8"),
        ("t.gz", gzip.compress(TEXT.encode(), mtime=0)[:20], "whole .gz"),
    ],
    ids=["empty", "tiny", "cp1252", "utf16", "truncated"],
)
def test_a_text_that_cannot_be_used_names_the_cause_and_leaves_the_choice(tmp_path, name, content, cause):
    choose_text(write(tmp_path, {"good": TEXT, name: content}) / "good")
    with pytest.raises(TextError, match=cause):
        choose_text(tmp_path / name)
    assert load_corpus().name == "good"


def test_an_edited_file_is_read_again(tmp_path):
    assert "cat" in load_corpus(write(tmp_path, {"t": TEXT}) / "t").index
    assert "dog" in load_corpus(write(tmp_path, {"t": TEXT.replace("cat", "dog")}) / "t").index


def test_text8_is_downloaded_once_and_says_so_when_it_cannot_be(tmp_path, monkeypatch):
    from gensim import downloader

    packed = gzip.compress(TEXT.encode())
    entry = {"checksum": hashlib.md5(packed).hexdigest(), "file_name": "text8.gz", "parts": 1}
    (tmp_path / "site").mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{address}/list.json", "utf-8"))
        monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", address)
        monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim"))
        with pytest.raises(TextError, match="needs the internet"):
            load_corpus("text8")
        catalogue = json.dumps({"corpora": {"text8": entry}, "models": {}})
        write(tmp_path / "site", {"list.json": catalogue, "text8/text8.gz": packed, "text8/__init__.py": ""})
        assert load_corpus("text8").words[0] == "the"
        server.shutdown()
    assert load_corpus("text8", min_count=1).words[-1] == "once"
