"""Arguments and results as JSON, so that they can be stored in a key and leave a process without a pickle.

A number, a string, None and a list stand for themselves. Any other value is a dictionary with a "type": "tuple" and
"dict" have "items", an array has "dtype", "shape" and "data", and "probe" and "other" have a "name".
"""

import itertools
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from checker.backends import ARRAY_TYPES, array_backend, backend_named, loaded_backends
from checker.outcome import Encoded
from checker.registry import Formula, registered

_MOST_ITEMS = 5_000  # far above any right answer
_DEEPEST = 6
_LONGEST_STRING = 200
_LARGEST_INTEGER = 2**63


@dataclass(frozen=True)
class Probe:
    """A function that a case passes as an argument. A key holds only the name of its `Formula`, and its numbers."""

    name: str
    weights: Any

    def __call__(self, x: Any) -> Any:
        return registered(Formula, self.name).compute(self.weights, x)


def encode(value: object) -> Encoded:
    try:
        return _Encoder().encode(value, depth=0)
    except OverflowError:
        return {"type": "other", "name": f"a very large {type(value).__name__}"}


def decode(value: Encoded) -> Any:
    """A fresh copy of an encoded argument."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value["type"] in ARRAY_TYPES:
        backend = backend_named(ARRAY_TYPES[value["type"]].library)
        return backend.array(value["data"], value["dtype"], value["shape"])
    if value["type"] == "probe":
        return Probe(value["name"], decode(value["weights"]))
    items = decode(value["items"])
    return dict(items) if value["type"] == "dict" else tuple(items)


def is_whole(value: Encoded) -> bool:
    """Whether nothing was lost in encoding a value, beyond the end of a long string."""
    if isinstance(value, list):
        return all(map(is_whole, value))
    if isinstance(value, dict):
        return value["type"] != "other" and is_whole(value.get("items"))
    return True


class _Encoder:
    """One walk through a value. It raises OverflowError once the value proves too large or too deep."""

    def __init__(self) -> None:
        self._items_left = _MOST_ITEMS

    def encode(self, value: Any, depth: int) -> Encoded:
        backend = array_backend(value)
        self._items_left -= backend.size(value) if backend else 1
        if self._items_left < 0 or depth > _DEEPEST:
            raise OverflowError
        if backend:
            return backend.encode(value) or _other(value)
        if value is None:
            return None
        if isinstance(value, str):
            return str(value)[:_LONGEST_STRING]
        if isinstance(value, numbers.Real):
            is_integer = isinstance(value, numbers.Integral) and abs(int(value)) < _LARGEST_INTEGER
            return int(value) if is_integer else float(value)  # type: ignore[call-overload]
        return self._encode_object(value, depth)

    def _encode_object(self, value: Any, depth: int) -> Encoded:
        if isinstance(value, Probe):
            return {"type": "probe", "name": value.name, "weights": self.encode(value.weights, depth)}
        if isinstance(value, Mapping):
            return {"type": "dict", "items": [self.encode(list(pair), depth + 1) for pair in value.items()]}
        if isinstance(value, list | tuple | range | Iterator):
            items = [self.encode(item, depth + 1) for item in itertools.islice(value, _MOST_ITEMS)]
            return {"type": "tuple", "items": items} if isinstance(value, tuple) else items
        if any(isinstance(value, backend.number_classes) for backend in loaded_backends()):
            return float(value)
        return _other(value)


def _other(value: object) -> Encoded:
    return {"type": "other", "name": f"a {type(value).__name__}"}
