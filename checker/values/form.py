"""The form of a result: its types, dtypes and shapes, and in pandas its names. `returns` is the criterion for it."""

import json
from collections.abc import Iterator

from checker.backends import ARRAY_TYPES
from checker.outcome import Encoded
from checker.values.parts import ARRAYS, items_in_order, parts, type_of
from checker.values.showing import description, shown

Faults = Iterator[tuple[str, str]]  # the name of each mistake, and the advice for it

_TEXT_DTYPES = ("object", "str", "string")  # which of these a column of strings has depends on pandas's version


def faults_of_form(got: Encoded, wanted: Encoded, *, has_floats: bool, is_in_order: bool = True) -> Faults:
    """Each way in which a result's form differs from the reference's.

    If the reference `has_floats` on some case, one of its integers may be an accident, as the 0 of an empty sum is.
    Only if the result `is_in_order` is it known which items of a list belong together, and are those looked into.
    """
    is_several_arrays = type_of(wanted) == "tuple" and any(type_of(item) in ARRAY_TYPES for item in parts(wanted))
    if is_several_arrays and len(parts(got)) != len(parts(wanted)):
        yield "wrong_shape", f"It should return {len(parts(wanted))} results, with a comma between."
    elif type_of(wanted) in ARRAY_TYPES and type_of(got) != type_of(wanted):
        yield ARRAY_TYPES[wanted["type"]].mistake, _wrong_type(got, wanted)
    elif not is_several_arrays and not _has_right_type(got, wanted, has_floats):
        yield "wrong_type", _wrong_type(got, wanted)
    elif type_of(wanted) in ARRAYS:
        yield from _faults_of_array(got, wanted)
    elif is_in_order or items_in_order(wanted) is None or is_several_arrays:
        if type_of(wanted) == "series" and got["name"] != wanted["name"]:
            yield "wrong_name", f"Your Series is named {shown(got['name'])}, and should be {shown(wanted['name'])}."
        for got_part, wanted_part in _matching_parts(got, wanted):
            yield from faults_of_form(got_part, wanted_part, has_floats=has_floats)


def _has_right_type(got: Encoded, wanted: Encoded, has_floats: bool) -> bool:
    if type(got) in (int, float) and type(wanted) in (int, float):
        return type(got) in (int, type(wanted)) or has_floats
    if type_of(got) == type_of(wanted) == "tuple" and "fields" not in wanted:
        return True
    return description(got) == description(wanted)


def _faults_of_array(got: Encoded, wanted: Encoded) -> Faults:
    both_hold_text = wanted["type"] == "column" and got["dtype"] in _TEXT_DTYPES and wanted["dtype"] in _TEXT_DTYPES
    if got["dtype"] != wanted["dtype"] and not both_hold_text:
        advice = " A new tensor needs `dtype=` to match." if wanted["type"] == "tensor" else ""
        subject = "A column or an index of your result" if wanted["type"] == "column" else "Your result"
        yield "wrong_dtype", f"{subject} is {got['dtype']}, and it should be {wanted['dtype']}.{advice}"
    elif _categories(got) != _categories(wanted):
        yield "wrong_dtype", "A categorical of your result has other categories than it should, or another order."
    if got["shape"] != wanted["shape"]:
        shapes = f"shape {tuple(got['shape'])}, where it should have shape {tuple(wanted['shape'])}"
        yield "wrong_shape", f"Your result has {shapes}."
    if got.get("names") != wanted.get("names"):
        names = f"{shown(got.get('names'))}, and should be named {shown(wanted.get('names'))}"
        yield "wrong_name", f"An index of your result is named {names}."


def _categories(column: Encoded) -> tuple[bool, list[str]] | None:
    if "categories" not in column:
        return None
    categories = column["categories"]
    texts = [categories["digest"]] if "digest" in categories else list(map(json.dumps, categories["data"]))
    return column["ordered"], texts if column["ordered"] else sorted(texts)


def _matching_parts(got: Encoded, wanted: Encoded) -> list[tuple[Encoded, Encoded]]:
    """The parts that stand in the same places of two values of one type."""
    match type_of(wanted):
        case "dict" | "dataclass":
            by_name = {json.dumps(name): item for name, item in got["items"]}
            named = [(json.dumps(name), item) for name, item in wanted["items"]]
            return [(by_name[name], item) for name, item in named if name in by_name]
        case "series":
            return [(got["index"], wanted["index"]), (got["values"], wanted["values"])]
        case "frame":
            columns = zip(got["columns"], wanted["columns"], strict=False)
            return [(got["index"], wanted["index"]), (got["labels"], wanted["labels"]), *columns]
    return list(zip(items_in_order(got) or (), items_in_order(wanted) or (), strict=False))


def _wrong_type(got: Encoded, wanted: Encoded) -> str:
    advice = f"You return {description(got)}, and it should be {description(wanted)}."
    if isinstance(got, float) and type_of(wanted) == "tensor":
        advice += " `.item()`, `float()` and the `math` module leave torch."
    return advice
