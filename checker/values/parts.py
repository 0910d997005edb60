"""What an encoded value is, and the parts of it."""

import json
import math
from collections.abc import Iterator
from typing import Any

from checker.outcome import Encoded

ARRAYS = ("array", "tensor", "column", "long list")  # the types that have a "shape"
NO_SUCH_PART = {"type": "other", "name": "nothing"}

Part = int | str


def type_of(value: Encoded) -> str | None:
    """The "type" of an encoded value. A boolean, a number, a string, None and a list have none."""
    return value["type"] if isinstance(value, dict) else None


def shape_of(value: Encoded) -> list[int] | None:
    """The shape of an encoded array."""
    return value.get("shape") if isinstance(value, dict) else None


def parts(value: Encoded) -> list[Encoded]:
    """The items of an encoded list or tuple. Anything else has none."""
    if type_of(value) == "tuple":
        return value["items"]
    return value if isinstance(value, list) else []


def items_in_order(value: Encoded) -> list[Encoded] | None:
    """The items of any kind of sequence, or the rows of an array. None if the value is no such thing."""
    if type_of(value) in ("tuple", "deque"):
        return value["items"]
    items = value.get("data") if type_of(value) in ARRAYS else value
    return items if isinstance(items, list) else None


def part_of(value: Encoded, part: Part, *, model: Encoded) -> Encoded:
    """An item by its position, or by its key, its field or its column's label. It is `NO_SUCH_PART` if there is none.

    A position counts only in a sequence as long as the `model`, which also lends a plain tuple its fields' names.
    """
    named = _named_parts(value)
    if named is not None:
        return named.get(json.dumps(part), NO_SUCH_PART)
    items = items_in_order(value)
    if items is None or len(items) != len(items_in_order(model) or ()):
        return NO_SUCH_PART
    if isinstance(part, int):
        return items[part] if -len(items) <= part < len(items) else NO_SUCH_PART
    fields = _fields(value) or _fields(model)
    return items[fields.index(part)] if part in fields else NO_SUCH_PART


def sizes_in(value: Encoded, *, integers_too: bool = False) -> Iterator[float]:
    """The sizes of the finite floats in a value."""
    counted = (float, int) if integers_too else (float,)
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if type(item) in counted and math.isfinite(item):
            yield float(abs(item))
        elif isinstance(item, list):
            waiting += item
        elif isinstance(item, dict) and "value" not in item:
            waiting += [content for name, content in item.items() if name != "shape"]


def dtypes_in(value: Encoded) -> set[str]:
    """The dtypes of the arrays in a value."""
    if isinstance(value, dict) and "dtype" in value:
        return {value["dtype"]}
    contents = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set().union(*(dtypes_in(item) for item in contents if isinstance(item, list | dict)))


def _fields(value: Encoded) -> list[str]:
    return value.get("fields", []) if isinstance(value, dict) else []


def _named_parts(value: Encoded) -> dict[str, Encoded] | None:
    """The parts of a value that has names for them, by each name as JSON."""
    pairs: Any
    match type_of(value):
        case "dict" | "dataclass":
            pairs = value["items"]
        case "series":
            pairs = zip(value["index"].get("data", ()), value["values"].get("data", ()), strict=False)
        case "frame":
            series = [{"type": "series", "index": value["index"], "values": column} for column in value["columns"]]
            pairs = zip(value["labels"].get("data", ()), series, strict=False)
        case _:
            return None
    by_name: dict[str, list[Encoded]] = {}
    for name, item in pairs:
        by_name.setdefault(json.dumps(name), []).append(item)
    return {name: items[0] if len(items) == 1 else items for name, items in by_name.items()}
