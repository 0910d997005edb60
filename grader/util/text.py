"""Text, names and times, as people and their programs write them."""

import re
import unicodedata
from collections import Counter
from datetime import datetime, tzinfo

from bs4.dammit import UnicodeDammit
from dateutil import parser, tz

_BLANKS = datetime(2001, 1, 1, 0), datetime(2002, 3, 2, 1)  # two, so that a part that is left out shows
_SHIFTED = re.compile(r"(UTC|GMT) ?[+-]")  # dateutil gives these the opposite sign
_SMALL_NUMBER = re.compile(r"(?<!\d)\d\d?(?!\d)")
_FRACTION_OR_OFFSET = re.compile(r"(?<=:\d\d:\d\d)[.,]\d+|[+-]\d\d?(:\d\d)?$")


def decode(data: bytes) -> str:
    """Honour a byte-order mark; without one, read UTF-8 or else Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def name_words(name: str) -> list[str]:
    # Accents go, as they do in some LMSs' file names; other scripts' marks are letters, and stay.
    return words(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)))


def read_time(text: str) -> datetime | None:
    """A date with its time of day. None unless it can be read in just one way: 01/02 is two different days."""
    text = re.sub(r"(?i)(?<![\d.:])(\d\d?)\.(\d\d\s?[ap]\.?m)", r"\1:\2", text)  # 11.59pm
    orders = {False, not re.match(r"\s*\d{4}", text)}
    try:
        readings = {
            parser.parse(text, default=blank, dayfirst=first, tzinfos=_zone) for blank in _BLANKS for first in orders
        }
    except (ValueError, OverflowError):
        return None
    if len(readings) > 1 or not re.search(r"\d{4}", text) or _SHIFTED.search(text):
        return None
    time = readings.pop()
    # dateutil drops some numbers that it cannot place.
    placed = Counter([time.month, time.day, *{time.hour, time.hour % 12 or 12}, time.minute, time.second])
    return time if Counter(map(int, _SMALL_NUMBER.findall(_FRACTION_OR_OFFSET.sub("", text)))) <= placed else None


def read_due(text: str) -> datetime | None:
    """A bare date means its last moment."""
    has_a_time = re.search(r"(?i):|\d\s?[ap]\.?m\b|\dh", text)
    return read_time(text) or (None if has_a_time else read_time(f"{text} 23:59:59.999999"))


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name not in (None, "UTC", "GMT", "Z"):
        raise ValueError  # such as CST, which is three different zones
    return None if offset is None else tz.tzoffset(None, offset)
