"""Atoms: the standard library's values that have no parts, and that JSON lacks.

An encoded atom has a "value", by which it is compared exactly, and a "text", which is what a student is shown.
"""

import base64
import random
import struct
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import ZoneInfo

from checker.outcome import Encoded

LARGEST_INTEGER = 2**1000  # a larger one is an atom, since it would overflow a float, and soon Python's `str`
EXACT_NUMBERS = ("integer", "fraction", "decimal")

_EPOCH = datetime(1970, 1, 1)
_NANOSECONDS_IN_A_MICROSECOND = 1000


def atom(kind: str, value: object, text: str, **more: object) -> Encoded:
    return {"type": kind, "value": value, "text": text, **more}


def encode_atom(value: object) -> Encoded:
    """The encoded atom, or None if the value is none."""
    match value:
        case int():
            return atom("integer", hex(value), f"an integer of {value.bit_length()} bits")
        case Fraction():
            is_short = max(abs(value.numerator), value.denominator) < LARGEST_INTEGER
            text = repr(value) if is_short else "a very long fraction"
            return atom("fraction", [hex(value.numerator), hex(value.denominator)], text)
        case Decimal():
            return atom("decimal", str(value), repr(value))
        case bytes() | bytearray():
            return atom("bytes", value.hex(), repr(value), mutable=isinstance(value, bytearray))
        case PurePath():
            return atom("path", value.as_posix(), f"Path({value.as_posix()!r})")
        case random.Random() if type(value) is random.Random:
            return atom("generator", _packed_state(value), "a seeded random.Random")
    return _encode_time(value)


def decode_atom(value: Encoded) -> Any:
    content = value["value"]
    match value["type"]:
        case "integer":
            return int(content, 16)
        case "fraction":
            return Fraction(int(content[0], 16), int(content[1], 16))
        case "decimal":
            return Decimal(content)
        case "bytes":
            return bytearray.fromhex(content) if value["mutable"] else bytes.fromhex(content)
        case "path":
            return Path(content)
        case "generator":
            return _unpacked_generator(*content)
    return _decode_time(value)


def moment(nanoseconds: int, text: str, *, zone: str | float | None = None, **more: object) -> Encoded:
    """An encoded datetime, from its distance to 1970. Two that have a zone, by name or in seconds, compare in UTC."""
    return atom("datetime", [nanoseconds, zone is not None], text, zone=zone, **more)


def zone_of(value: datetime) -> str | float | None:
    offset = value.utcoffset()
    if offset is None:
        return None
    return getattr(value.tzinfo, "key", None) or offset.total_seconds()


def time_zone(zone: str | float | None) -> Any:
    if zone is None:
        return None
    return ZoneInfo(zone) if isinstance(zone, str) else timezone(timedelta(seconds=zone))


def _encode_time(value: object) -> Encoded:
    match value:
        case datetime():
            since_epoch = value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or timedelta())
            return moment(_nanoseconds(since_epoch), str(value), zone=zone_of(value))
        case date():
            return atom("date", value.isoformat(), str(value))
        case time():
            return atom("time", value.isoformat(), str(value))
        case timedelta():
            return atom("timedelta", _nanoseconds(value), str(value))
    return None


def _decode_time(value: Encoded) -> Any:
    content = value["value"]
    match value["type"]:
        case "datetime":
            plain = _EPOCH + _duration(content[0])
            zone = time_zone(value["zone"])
            return plain.replace(tzinfo=timezone.utc).astimezone(zone) if zone else plain
        case "date":
            return date.fromisoformat(content)
        case "time":
            return time.fromisoformat(content)
        case "timedelta":
            return _duration(content)
    raise ValueError(f"{value['text']} cannot be made again")


def _nanoseconds(duration: timedelta) -> int:
    return duration // timedelta(microseconds=1) * _NANOSECONDS_IN_A_MICROSECOND


def _duration(nanoseconds: int) -> timedelta:
    return timedelta(microseconds=nanoseconds // _NANOSECONDS_IN_A_MICROSECOND)


def _packed_state(generator: random.Random) -> list[Any]:
    version, words, next_gauss = generator.getstate()
    packed = struct.pack(f"<{len(words)}I", *words)
    return [version, base64.b64encode(packed).decode(), next_gauss]


def _unpacked_generator(version: int, packed: str, next_gauss: float | None) -> random.Random:
    words = tuple(word for (word,) in struct.iter_unpack("<I", base64.b64decode(packed)))
    generator = random.Random(0)
    generator.setstate((version, words, next_gauss))
    return generator
