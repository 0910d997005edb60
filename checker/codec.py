"""Arguments and results as JSON, so that they can be stored in a key and leave a process without a pickle.

None, a boolean, a number, a string and a list stand for themselves. Any other value is a dictionary with a "type":

    tuple, set, dict      "items", which for a dict are pairs. A named tuple also has a "name" and "fields".
    dataclass             "name", and "items", which are pairs of a field's name and its value
    enum                  "name", "member" and "content"
    complex               "real" and "imag"
    date, decimal, ...    "value" and "text": see values/atoms.py
    array, tensor         "dtype", "shape", and "data" or, for a large result, a "digest"
    frame, series, column see backends/pandas.py
    probe, script         only as arguments
    other                 a "name" for what could not be held. It equals nothing, not even itself.
"""

import collections
import dataclasses
import json
import numbers
from collections.abc import Iterator, Mapping, Set, ValuesView
from enum import Enum
from fractions import Fraction
from typing import Any

from checker.backends import ARRAY_TYPES, backend_named, loaded_backends
from checker.outcome import MOST_ITEMS, Encoded
from checker.registry import Formula, registered
from checker.values.atoms import LARGEST_INTEGER, atom, decode_atom, encode_atom
from checker.values.digests import MOST_WHOLE_CHARACTERS, MOST_WHOLE_ENTRIES, Digests, Grid, Place, hashed
from checker.values.records import Namespace, make_dataclass, make_member, make_named_tuple
from checker.values.scripts import Line, Remark, Script

MOST_ITEMS_EVER = 500_000  # in a case, or in a result of a reference
_DEEPEST = 64
_CHARACTERS_IN_AN_ITEM = 20
_DICTIONARIES = {kind.__name__: kind for kind in (collections.Counter, collections.OrderedDict)}
_FACTORIES = {kind.__name__: kind for kind in (list, set, dict, int, float, str)}  # of a defaultdict


@dataclasses.dataclass(frozen=True)
class Probe:
    """A function that a case passes as an argument. A key holds only the name of its `Formula`, and its numbers."""

    name: str
    weights: Any

    def __call__(self, x: Any) -> Any:
        return registered(Formula, self.name).compute(self.weights, x)


def encode(value: object, *, most_items: int = MOST_ITEMS, digests: Digests | None = None) -> Encoded:
    return Encoder(most_items, digests).encode_all(value)


def other(value: object, description: str = "") -> Encoded:
    """What stands for a value that cannot be held."""
    name = type(value).__name__
    article = "an" if name[0] in "aeiouAEIOU" else "a"
    return {"type": "other", "name": description or f"{article} {name}"}


def nodes(value: Encoded) -> Iterator[dict[str, Any]]:
    """Every dictionary in an encoded value."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            item = list(item.values())
        if isinstance(item, list):
            waiting += [part for part in item if isinstance(part, list | dict)]


def what_was_lost(value: Encoded) -> str | None:
    """The name of a part of a value that could not be held, if there is one."""
    return next((node["name"] for node in nodes(value) if node.get("type") == "other"), None)


class _OutOfRoom(Exception):
    """A value is too large or too deep. The message says which."""


class Encoder:
    """One walk through a value. A back end is handed it, to encode the parts of its own values."""

    def __init__(self, most_items: int, digests: Digests | None = None) -> None:
        self.items = 0  # so far
        self.digests = digests
        self._most_items = most_items
        self._backends = loaded_backends()

    def encode_all(self, value: object) -> Encoded:
        try:
            return self.encode(value, place=())
        except _OutOfRoom as error:
            return other(value, f"a very {error} {type(value).__name__}")

    def encode(self, value: Any, place: Place) -> Encoded:
        self.count(1)
        if len(place) > _DEEPEST:
            raise _OutOfRoom("deeply nested")
        value_class = type(value)
        if value is None or value_class in (bool, float) or (value_class is int and abs(value) < LARGEST_INTEGER):
            return value
        if isinstance(value, Enum):
            return self._member(value, place)
        if isinstance(value, str | bytes | bytearray):
            return self._text(value, place)
        for backend in self._backends:
            if isinstance(value, backend.encoded_classes):
                return backend.encode(value, self, place)
        if isinstance(value, list | tuple | range | Iterator | ValuesView | collections.deque):
            return self._sequence(value, place)
        return self._object(value, place)

    def count(self, items: int) -> None:
        """Take note of so many more items, before they are encoded."""
        self.items += items
        if self.items > self._most_items:
            raise _OutOfRoom("large")

    def grid_at(self, place: Place, entries: int) -> Grid | None:
        """The grid for an array of this size, or None if it is to be held whole."""
        return self.digests.grid_at(place, is_large=entries > MOST_WHOLE_ENTRIES) if self.digests else None

    def _text(self, value: str | bytes | bytearray, place: Place) -> Encoded:
        is_string = isinstance(value, str)
        content = str.__str__(value) if isinstance(value, str) else bytes(value)
        if self.digests and self.digests.grid_at(place, is_large=len(value) > MOST_WHOLE_CHARACTERS) is not None:
            kind, unit = ("long str", "characters") if is_string else ("long bytes", "bytes")
            return atom(kind, hashed(content), f"{content[:_CHARACTERS_IN_AN_ITEM]!r}... ({len(value)} {unit})")
        self.count(len(value) // _CHARACTERS_IN_AN_ITEM)
        return content if is_string else encode_atom(value)

    def _sequence(self, value: Any, place: Place) -> Encoded:
        as_array = self._in_place_of_a_large_array(value, place)
        if as_array:
            return as_array
        items = [self.encode(item, (*place, position)) for position, item in enumerate(value)]
        if isinstance(value, collections.deque):
            return {"type": "deque", "items": items, "maxlen": value.maxlen}
        if not isinstance(value, tuple):
            return items
        fields = getattr(value, "_fields", None)
        names = {"name": type(value).__name__, "fields": list(fields)} if fields else {}
        return {"type": "tuple", "items": items, **names}

    def _in_place_of_a_large_array(self, value: Any, place: Place) -> Encoded:
        """A list as a digest, where the reference has one. It is right for a small array, so it is for a large one."""
        if not self.digests or self.digests.make_tolerance or not isinstance(value, list | tuple):
            return None
        if self.digests.grid_at(place, is_large=True) is None:
            return None
        for backend in self._backends:
            encoded = backend.encode_as_array(value, self, place)
            if encoded:
                return encoded
        return None

    def _object(self, value: Any, place: Place) -> Encoded:
        if isinstance(value, Mapping):
            return self._mapping(value, place)
        if isinstance(value, Set):
            items = sorted((self.encode(item, (*place, None)) for item in value), key=json.dumps)
            return {"type": "set", "items": items, "frozen": isinstance(value, frozenset)}
        if isinstance(value, Probe):
            return {"type": "probe", "name": value.name, "weights": self.encode(value.weights, place)}
        if isinstance(value, Script):
            return {"type": "script", "lines": self.encode([list(line) for line in value.lines], place)}
        if isinstance(value, Remark):
            return atom("remark", value.text, f"<{value.text}>")
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self._dataclass(value, place)
        return self._number_or_atom(value, place)

    def _number_or_atom(self, value: Any, place: Place) -> Encoded:
        if isinstance(value, numbers.Integral) and type(value) is not int:
            return self.encode(int(value), place)
        if isinstance(value, numbers.Rational) and not isinstance(value, int | Fraction):
            return self.encode(Fraction(int(value.numerator), int(value.denominator)), place)
        encoded = encode_atom(value)
        if encoded:
            self.count(len(str(encoded["value"])) // _CHARACTERS_IN_AN_ITEM)
            return encoded
        if isinstance(value, numbers.Real):
            # One with more digits than a float can be an answer, and cannot be the right result.
            is_a_float = float(value) == value or value != value
            return float(value) if is_a_float else other(value) | {"near": float(value)}
        if isinstance(value, numbers.Complex):
            return {"type": "complex", "real": float(value.real), "imag": float(value.imag)}
        return other(value)

    def _mapping(self, value: Mapping[Any, Any], place: Place) -> Encoded:
        pairs = []
        for name, item in value.items():
            encoded_name = self.encode(name, (*place, None))
            pairs.append([encoded_name, self.encode(item, (*place, encoded_name))])
        encoded = {"type": "dict", "items": pairs}
        if type(value) in _DICTIONARIES.values():
            encoded["name"] = type(value).__name__
        elif isinstance(value, collections.defaultdict) and value.default_factory in _FACTORIES.values():
            encoded["factory"] = getattr(value.default_factory, "__name__", "")
        return encoded

    def _dataclass(self, value: Any, place: Place) -> Encoded:
        fields = dataclasses.fields(value)
        return {
            "type": "dataclass",
            "name": type(value).__name__,
            "items": [[field.name, self.encode(getattr(value, field.name), (*place, field.name))] for field in fields],
            "uncompared": [field.name for field in fields if not field.compare],
        }

    def _member(self, value: Enum, place: Place) -> Encoded:
        return {
            "type": "enum",
            "name": type(value).__name__,
            "member": value.name or str(value.value),  # a combination of flags may have no name
            "content": self.encode(value.value, (*place, None)),
            "is_plain": isinstance(value, int | str),
        }


def decode(value: Encoded, namespace: Namespace | None = None) -> Any:
    """A fresh copy of an encoded value. The classes of dataclasses, named tuples and enums come from `namespace`."""
    if isinstance(value, list):
        return [decode(item, namespace) for item in value]
    if not isinstance(value, dict):
        return value
    library = ARRAY_TYPES[value["type"]].library if value["type"] in ARRAY_TYPES else value.get("library")
    if library:
        return backend_named(library).decode(value, lambda part: decode(part, namespace))
    if "value" in value:
        return decode_atom(value)
    if "items" in value:
        return _container(value, decode(value["items"], namespace), namespace or {})
    return _decode_object(value, namespace or {})


def _container(value: Encoded, items: list[Any], namespace: Namespace) -> Any:
    match value:
        case {"type": "tuple", "fields": fields}:
            return make_named_tuple(value["name"], fields, items, namespace)
        case {"type": "dataclass"}:
            return make_dataclass(value["name"], dict(items), namespace)
        case {"type": "set"}:
            return frozenset(items) if value["frozen"] else set(items)
        case {"type": "deque"}:
            return collections.deque(items, value["maxlen"])
        case {"type": "dict", "factory": factory}:
            return collections.defaultdict(_FACTORIES[factory], items)
        case {"type": "dict"}:
            return _DICTIONARIES.get(value.get("name"), dict)(dict(items))
    return tuple(items)


def _decode_object(value: Encoded, namespace: Namespace) -> Any:
    match value["type"]:
        case "complex":
            return complex(value["real"], value["imag"])
        case "enum":
            content = decode(value["content"], namespace)
            return make_member(value["name"], value["member"], content, is_plain=value["is_plain"], namespace=namespace)
        case "probe":
            return Probe(value["name"], decode(value["weights"]))
        case "script":
            script = Script()
            script.lines = [Line(*line) for line in decode(value["lines"], namespace)]
            return script
    raise ValueError(f"{value['name']} was not kept")
