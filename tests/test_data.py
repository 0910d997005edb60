"""Fetching the texts: text8 from a server, and the default text from a package index."""

import gzip
import hashlib
import http.server
import importlib.metadata
import importlib.util
import sys
import threading
from dataclasses import replace

import pytest
from support import pack, run, write

from coursekit import data
from coursekit.text import TextError, choose_text, load_corpus
from grader.util.files import checksum

TEXT8 = gzip.compress(b" anarchism originated as a term" * 5 + b" once")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CBOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "gensim-data"))
    return tmp_path / "cache"


@pytest.fixture
def replies(monkeypatch):
    """What the server answers to each request in turn: a status, the length that it announces, and a body."""
    waiting = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, length, body = waiting.pop(0)
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(data, "TEXT8_URL", f"http://127.0.0.1:{server.server_port}/text8.gz")
        monkeypatch.setattr(data, "TEXT8_MD5", hashlib.md5(TEXT8).hexdigest())
        yield waiting
        server.shutdown()


def test_text8_is_downloaded_once(replies):
    replies += [(200, len(TEXT8), TEXT8)] * 2
    assert choose_text("text8").words[0] == "anarchism"
    assert load_corpus(min_count=1).words[-1] == "once"
    assert len(replies) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [((200, len(TEXT8), TEXT8[:30]), "cut short"), ((200, None, TEXT8[:30]), "cut short"), ((403, 0, b""), "403")],
    ids=["cut short", "cut short with no length", "refused"],
)
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(replies, cache, tmp_path, reply, cause):
    choose_text(write(tmp_path, {"mine": "my text " * 5}) / "mine")
    before = set(cache.iterdir())
    replies += [reply, (200, len(TEXT8), TEXT8)]
    with pytest.raises(TextError, match=f"{cause}.*needs the internet"):
        choose_text("text8")
    assert (load_corpus().name, set(cache.iterdir())) == ("mine", before)
    assert choose_text("text8").words[0] == "anarchism"


def test_the_text8_that_gensim_downloaded_is_used(replies, tmp_path):
    write(tmp_path, {"gensim-data/text8/text8.gz": gzip.compress(b"kept before " * 5)})
    assert load_corpus("text8").words == ["kept", "before"]


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A package whose only wheel is for one Python on one system, in a folder that stands for the index."""
    files = {
        "texts/corpus/one.txt": "words",
        "texts/__init__.py": "",
        "texts-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: texts\nVersion: 1.0\nRequires-Dist: absent\n",
        "texts-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
    }
    (tmp_path / "index").mkdir()
    wheel = pack(tmp_path / "index/texts-1.0-cp311-cp311-manylinux_2_28_x86_64.whl", files)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheel.parent))
    return data.Package("texts", "1.0", checksum(wheel), ("corpus",)), wheel


def test_a_packages_data_is_fetched_once_and_nothing_is_installed(published, capsys):
    package, wheel = published
    assert [path.name for path in package.folder().rglob("*")] == ["corpus", "one.txt"]
    wheel.unlink()
    assert (package.folder() / "corpus/one.txt").read_text() == "words"
    assert capsys.readouterr().out.count("Fetching") == 1
    assert importlib.util.find_spec("texts") is None


def test_a_kernel_that_fetched_data_can_still_import_setuptools(published):
    fetch = f"from coursekit.data import Package; {published[0]!r}.folder()"
    assert "Fetching" in run(sys.executable, "-c", f"{fetch}; import setuptools").stdout


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": "2.0"}, "No matching distribution"), ({"sha256": "0"}, "not the one")]
)
def test_data_that_is_missing_or_altered_is_refused(published, cache, change, cause):
    with pytest.raises(TextError, match=cause):
        replace(published[0], **change).folder()
    assert not list(cache.iterdir())


@pytest.mark.full
def test_data_is_fetched_where_python_has_no_pip(published, monkeypatch):
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: iter(()))
    assert (published[0].folder() / "corpus/one.txt").read_text() == "words"
