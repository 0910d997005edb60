"""Take the names of files apart, and make names and sources safe to handle."""

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_KNOWN_SUFFIXES = re.compile(r"(\.(ipynb|py|txt|json|zip|pdf|html?|docx?|odt|rar|7z|tar|t?gz|bz2|xz|zst)){1,4}$", re.I)
# These count only as the last suffix, since a student's id may end in one.
_OTHER_EDITORS_SUFFIX = re.compile(r"\.([qr]?md|markdown|myst|rst|rtf|tex|pyw|deepnote|zpln|dbc)$", re.I)
_ADDRESS_IN_MOLDOVA = re.compile(r".*@.*\.md", re.I)
_MEDIA = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|heic|svg|mp4|mov|mp3|wav|docx?|odt|pptx?)")
_LAST_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,10}$|\.7z$")
_COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))+(?=(\.\w+)?$)")


def tidy(source: str) -> str:
    """The text with Unix line ends, in a form that Python can compile and UTF-8 can hold."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if source.isascii():
        return source
    return _SURROGATE.sub("\ufffd", source).lstrip("\ufeff")


def printable(name: str) -> str:
    """A file's name on one line. What cannot be printed is escaped, which keeps two different names apart."""
    escaped = _UNPRINTABLE.sub(lambda found: ascii(found[0]).strip("'"), name)
    return unicodedata.normalize("NFC", escaped)


def base_name(path: str) -> str:
    """The last part of a path that is written with slashes."""
    return path.rpartition("/")[2]


def stem(name: str) -> str:
    """A name without the suffixes that work comes in: `jane.doe.ipynb.txt` gives `jane.doe`."""
    is_another_editors = _OTHER_EDITORS_SUFFIX.search(name) and not _ADDRESS_IN_MOLDOVA.fullmatch(name)
    suffixes = _OTHER_EDITORS_SUFFIX if is_another_editors else _KNOWN_SUFFIXES
    return suffixes.sub("", name).strip() or name


def suffix(name: str) -> str:
    """The last suffix of a name, in lower case and with its dot. Empty if it has none."""
    found = _LAST_SUFFIX.search(name.lower().rstrip())
    return found[0] if found else ""


def is_media(name: str) -> bool:
    """Whether a name is that of a picture, a recording or an office document, in which neither code nor data shows."""
    return bool(_MEDIA.fullmatch(suffix(name)))


def without_copy_number(name: str) -> str:
    """A name without the number that Canvas or a browser gives to a second copy: `a-1.py` and `a (1).py` are `a.py`."""
    return _COPY_NUMBER.sub("", name)
