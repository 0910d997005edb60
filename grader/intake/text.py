"""Bytes to text, and names in a form that can be compared."""

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_SUFFIXES = re.compile(r"(\.(ipynb|py|txt|json|zip|pdf|html?|docx?|odt|rar|7z|tar|t?gz)){1,4}$", re.I)


def decode(data: bytes) -> str:
    """Honour a byte-order mark; without one, read UTF-8 or else Windows-1252."""
    from bs4.dammit import UnicodeDammit  # here, to keep it out of `cbow --help`

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def tidy(source: str) -> str:
    """Text with Unix line ends that Python can compile and UTF-8 can hold."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return source if source.isascii() else _SURROGATE.sub("\ufffd", source).lstrip("\ufeff")


def printable(name: str) -> str:
    """A file's name on one line. Escapes keep two different names apart."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], name))


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def stem(name: str) -> str:
    """`jane.doe.ipynb.txt` gives `jane.doe`."""
    return _SUFFIXES.sub("", name).strip() or name


def suffix(name: str) -> str:
    found = re.search(r"\.[a-z][a-z0-9]{0,10}$|\.7z$", name.lower().rstrip())
    return found[0] if found else ""
