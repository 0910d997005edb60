"""Whether a result equals the right one, and where the two first part. Marks rest on this, so nothing is left out.

It is Python's `==`, with these differences. Floats have a tolerance, and NaN equals NaN. A list, a tuple, an iterator
and an array are equal if their items are, and an array of one number stands for that number.
Only a boolean equals a right boolean.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from checker.outcome import Encoded
from checker.readings import bare, leaves
from checker.values.atoms import EXACT_NUMBERS, decode_atom
from checker.values.parts import ARRAYS, items_in_order, shape_of, type_of
from checker.values.showing import shown
from checker.values.tolerance import Tolerance

_LONGEST_KEY = 40  # characters, in a place


class Mismatch(NamedTuple):
    """The first parts of two values that differ."""

    got: Encoded
    wanted: Encoded
    place: str = ""  # as Python would reach them, such as `[2].name`

    def within(self, step: str) -> "Mismatch":
        return self._replace(place=step + self.place)


@dataclass(frozen=True)
class Comparison:
    """A way to compare encoded values."""

    tolerance: Tolerance
    # If another criterion judges the form, an array may have other axes of length 1, and numbers for booleans.
    form_is_judged_apart: bool = False

    def mismatch(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        """Where the values first differ. None if they are equal."""
        if type(got) is type(wanted) and not isinstance(got, list | dict) and got == wanted:
            return None
        if type_of(got) in ARRAYS or type_of(wanted) in ARRAYS:
            return self._arrays(got, wanted)
        if items_in_order(wanted) is not None:
            return self._sequences(got, wanted)
        if type_of(got) == type_of(wanted):
            match type_of(wanted):
                case "dict":
                    return self._dictionaries(got, wanted)
                case "dataclass":
                    return self._dataclasses(got, wanted)
                case "set":
                    return None if self._are_same_items(got["items"], wanted["items"]) else Mismatch(got, wanted)
                case "interval":
                    return Mismatch(got, wanted) if self.mismatch(got["items"], wanted["items"]) else None
                case "series" | "frame":
                    return self._tables(got, wanted)
        return None if self._are_same_scalar(got, wanted) else Mismatch(got, wanted)

    def mismatch_in_any_order(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        """The same, where the order of the outermost items does not count. Those of a table are its rows."""
        if type_of(wanted) in ("series", "frame"):
            return self._rows_in_any_order(got, wanted)
        got_items = got["items"] if type_of(got) == "set" else items_in_order(got)
        wanted_items = wanted["items"] if type_of(wanted) == "set" else items_in_order(wanted)
        if got_items is None or wanted_items is None:
            return self.mismatch(got, wanted)
        return None if self._are_same_items(got_items, wanted_items) else Mismatch(got, wanted)

    def _are_same_scalar(self, got: Encoded, wanted: Encoded) -> bool:
        if type_of(got) == type_of(wanted) == "enum":
            return (got["name"], got["member"]) == (wanted["name"], wanted["member"])
        got = _without_enum(got)
        wanted = _without_enum(wanted)
        if isinstance(wanted, bool):
            return got is wanted
        got_number = got.get("near") if type_of(got) == "other" else _number(got)
        wanted_number = _number(wanted)
        if got_number is not None and wanted_number is not None:
            return self._are_same_number(got_number, wanted_number)
        if isinstance(got, dict) and isinstance(wanted, dict) and "value" in wanted:
            return got["type"] == wanted["type"] and got["value"] == wanted["value"]
        return not isinstance(wanted, dict) and got == wanted

    def _are_same_number(self, got: Any, wanted: Any) -> bool:
        try:
            if isinstance(wanted, float | complex):
                return self.tolerance.allows(complex(got), wanted)
            if isinstance(wanted, int) and isinstance(got, float):
                return self.tolerance.allows(got, wanted)
            return got == wanted or (got != got and wanted != wanted)
        except (ArithmeticError, ValueError):  # too large for a float, or a signalling NaN
            return False

    def _sequences(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        got_items = items_in_order(got)
        wanted_items = items_in_order(wanted) or []
        if got_items is None or len(got_items) != len(wanted_items):
            return Mismatch(got, wanted)
        both_are_named = all(isinstance(value, dict) and "fields" in value for value in (got, wanted))
        if both_are_named and got["fields"] != wanted["fields"]:
            return Mismatch(got, wanted)
        for position, (got_item, wanted_item) in enumerate(zip(got_items, wanted_items, strict=True)):
            mismatch = self.mismatch(got_item, wanted_item)
            if mismatch:
                return mismatch.within(f"[{position}]")
        return None

    def _arrays(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        """Two values of which one at least is an array."""
        shapes = [shape_of(got), shape_of(wanted)]
        if None not in shapes and self._axes(shapes[0]) != self._axes(shapes[1]):
            return Mismatch(got, wanted)
        if any(isinstance(value, dict) and "digest" in value for value in (got, wanted)):
            return None if self._have_same_digest(got, wanted) else Mismatch(got, wanted)
        is_one_number = shapes[0] is not None and math.prod(shapes[0]) == 1 and _number(wanted) is not None
        if is_one_number:  # which NumPy and torch take to be equal too
            return self.mismatch(leaves(got["data"])[0], wanted)
        may_have_gaps = type_of(wanted) == "column"
        return self.mismatch(self._entries(got, may_have_gaps), self._entries(wanted, may_have_gaps))

    def _axes(self, shape: Any) -> list[int]:
        return [length for length in shape if length != 1] if self.form_is_judged_apart else shape

    def _entries(self, value: Encoded, may_have_gaps: bool) -> Encoded:
        entries = value["data"] if type_of(value) in ARRAYS else value
        if may_have_gaps and isinstance(entries, list):
            entries = [None if _is_missing(entry) else entry for entry in entries]
        holds_objects = isinstance(value, dict) and value.get("dtype") == "object"
        return _without_form(entries) if self.form_is_judged_apart and not holds_objects else entries

    def _have_same_digest(self, got: Encoded, wanted: Encoded) -> bool:
        if not all(isinstance(value, dict) and "digest" in value for value in (got, wanted)):
            return False
        if wanted["dtype"] == "bool" and got["dtype"] != "bool" and not self.form_is_judged_apart:
            return False
        is_rough = math.isinf(self.tolerance.negligible)
        return got["digest"] == wanted["digest"] or (is_rough and got["rough"] == wanted["rough"])

    def _dictionaries(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        if got.get("name") == wanted.get("name") == "OrderedDict":
            return Mismatch(got, wanted) if self.mismatch(got["items"], wanted["items"]) else None
        if len(got["items"]) != len(wanted["items"]):
            return Mismatch(got, wanted)
        got_pairs = {json.dumps(pair[0]): pair for pair in got["items"]}
        wanted_pairs = {json.dumps(pair[0]): pair for pair in wanted["items"]}
        are_told_apart = len(got_pairs) == len(wanted_pairs) == len(wanted["items"])  # two NaNs are not
        if not are_told_apart or got_pairs.keys() != wanted_pairs.keys():  # keys may be equal, and be written otherwise
            return None if self._are_same_items(got["items"], wanted["items"]) else Mismatch(got, wanted)
        for text, (name, wanted_item) in wanted_pairs.items():
            mismatch = self.mismatch(got_pairs[text][1], wanted_item)
            if mismatch or type_of(name) == "other":
                return (mismatch or Mismatch(got, wanted)).within(f"[{shown(name, longest=_LONGEST_KEY)}]")
        return None

    def _dataclasses(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        got_fields = dict(got["items"])
        wanted_fields = dict(wanted["items"])
        if got["name"] != wanted["name"] or got_fields.keys() != wanted_fields.keys():
            return Mismatch(got, wanted)
        for name, wanted_item in wanted_fields.items():
            mismatch = None if name in wanted["uncompared"] else self.mismatch(got_fields[name], wanted_item)
            if mismatch:
                return mismatch.within(f".{name}")
        return None

    def _tables(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        if wanted["type"] == "series":
            steps = [(".index", got["index"], wanted["index"]), (".iloc", got["values"], wanted["values"])]
        else:
            steps = [(".columns", got["labels"], wanted["labels"]), (".index", got["index"], wanted["index"])]
            labels = wanted["labels"].get("data") or range(len(wanted["columns"]))
            names = [f"[{shown(label, longest=_LONGEST_KEY)}].iloc" for label in labels]
            steps += zip(names, got["columns"], wanted["columns"], strict=False)
            if len(got["columns"]) != len(wanted["columns"]):
                return Mismatch(got["labels"], wanted["labels"], ".columns")
        for step, got_column, wanted_column in steps:
            mismatch = self.mismatch(got_column, wanted_column)
            if mismatch:
                return mismatch.within(step if mismatch.place else step.removesuffix(".iloc"))
        return None

    def _rows_in_any_order(self, got: Encoded, wanted: Encoded) -> Mismatch | None:
        if type_of(got) != wanted["type"]:
            return Mismatch(got, wanted)
        if self.mismatch(got.get("labels"), wanted.get("labels")):
            return Mismatch(got["labels"], wanted["labels"], ".columns")
        index = wanted["index"]
        only_counts_rows = index["names"] == [None] and index["data"] == list(range(len(index["data"])))

        def rows(table: Encoded) -> list[Encoded]:
            columns = table["columns"] if table["type"] == "frame" else [table["values"]]
            columns = columns if only_counts_rows else [table["index"], *columns]
            entries = [[None if _is_missing(entry) else entry for entry in column["data"]] for column in columns]
            return [list(row) for row in zip(*entries, strict=True)]

        return None if self._are_same_items(rows(got), rows(wanted)) else Mismatch(got, wanted)

    def _are_same_items(self, got: Sequence[Encoded], wanted: Sequence[Encoded]) -> bool:
        """Whether each right item has an equal one of its own."""
        if len(got) != len(wanted):
            return False
        unmatched = sorted(_not_among(got, wanted), key=_rank, reverse=True)
        for wanted_item in sorted(_not_among(wanted, got), key=_rank):
            # Both are sorted, so the match is nearly always the first to be tried.
            for position in reversed(range(len(unmatched))):
                if not self.mismatch(unmatched[position], wanted_item):
                    del unmatched[position]
                    break
            else:
                return False
        return True


def _not_among(items: Iterable[Encoded], others: Iterable[Encoded]) -> list[Encoded]:
    """The items that are left once each has been paired off with an exact copy, where it has one."""
    copies = Counter(text for text in map(json.dumps, others) if '{"type": "other"' not in text)
    left = []
    for item in items:
        text = json.dumps(item)
        if copies[text]:
            copies[text] -= 1
        else:
            left.append(item)
    return left


def _rank(item: Encoded) -> list[tuple[bool, Any]]:
    return [(True, leaf) if isinstance(leaf, int | float) else (False, str(leaf)) for leaf in leaves(bare(item))]


def _number(value: Encoded) -> Any:
    """The number that an encoded value is, or None."""
    if type_of(value) == "complex":
        return complex(value["real"], value["imag"])
    if type_of(value) in EXACT_NUMBERS:
        return decode_atom(value)
    return value if isinstance(value, int | float) else None


def _without_enum(value: Encoded) -> Encoded:
    return value["content"] if type_of(value) == "enum" and value["is_plain"] else value


def _without_form(entries: Encoded) -> Encoded:
    if type_of(entries) in ("tuple", *ARRAYS):
        entries = entries.get("items", entries.get("data", entries))
    if isinstance(entries, list):
        return _without_form(entries[0]) if len(entries) == 1 else [_without_form(entry) for entry in entries]
    return int(entries) if isinstance(entries, bool) else entries


def _is_missing(entry: Encoded) -> bool:
    """Whether an entry is one of pandas's several ways to say that there is none."""
    return entry is None or entry != entry or type_of(entry) == "missing"
