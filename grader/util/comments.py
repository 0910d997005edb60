"""Find one comment in a text that holds several, each on lines of its own."""

import unicodedata
from collections.abc import Sequence


def holds(lines: Sequence[str], comment: str) -> bool:
    """Whether some run of whole lines says just this, however it is spaced. "Good" is no part of "Good start"."""
    return _place_of(comment, lines) is not None


def without(lines: Sequence[str], comment: str) -> list[str]:
    """The lines, less the last run of them that says just this."""
    place = _place_of(comment, lines) or range(0)
    return [line for index, line in enumerate(lines) if index not in place]


def _place_of(comment: str, lines: Sequence[str]) -> range | None:
    wanted = _words(comment)
    for start in reversed(range(len(lines))):
        found: list[str] = []
        end = start
        while end < len(lines) and len(found) < len(wanted):
            found += _words(lines[end])
            end += 1
        if found == wanted:
            return range(start, end)
    return None


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()
