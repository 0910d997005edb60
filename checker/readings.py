"""Readings: what an encoded result says once its packaging is gone, and whether two of them say the same.

A listed mistake is known by its readings. Whether a result is right is not decided by them, unless its exercise has a
`Reading` of the kit's own: see values/comparison.py.
"""

import itertools
import math
from typing import Any

from checker.outcome import Encoded, Outcome
from checker.registry import Reading, register, registered
from checker.values.parts import parts, shape_of
from checker.values.tolerance import ROUGH, Tolerance

RAISED = "<raised>"  # the reading of any error
UNREADABLE = "<unreadable>"  # of a result on which a kit's `Reading` fails


def read(reading: str, outcome: Outcome, case: list[Encoded]) -> Any:
    """An outcome, as the `Reading` of this name sees it."""
    if outcome.error:
        return RAISED
    chosen = registered(Reading, reading)
    try:
        return chosen.read(outcome.value, case)
    except Exception:  # a student may return anything
        return UNREADABLE


def bare(value: Encoded) -> Any:
    """A value as nested lists of numbers and words. Axes of length 1 are dropped."""
    if isinstance(value, list):
        return bare(value[0]) if len(value) == 1 else [bare(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "data" in value:
        return bare(value["data"])
    if value["type"] == "dict":
        return sorted(map(bare, value["items"]), key=repr)
    if value["type"] in ("tuple", "deque"):
        return bare(value["items"])
    return value["name"] if value["type"] in ("probe", "other") else [f"<{value['type']}>", *_contents(value)]


def _contents(value: Encoded) -> list[Any]:
    match value:
        case {"digest": digest}:
            return [digest]
        case {"value": content}:
            return [str(content)]
        case {"type": "set"}:
            return sorted(map(bare, value["items"]), key=repr)
        case {"type": "dataclass"}:
            return [bare(item) for name, item in value["items"] if name not in value["uncompared"]]
    fields = ("items", "real", "imag", "member", "lines", "labels", "index", "values", "columns")
    return [bare(value[field]) for field in fields if field in value]


def same(got: Any, wanted: Any, tolerance: Tolerance = ROUGH) -> bool:
    """Whether two readings are equal, with their numbers within the tolerance. NaN equals NaN."""
    if got == wanted:
        return True
    if isinstance(got, list | tuple) and isinstance(wanted, list | tuple):
        return len(got) == len(wanted) and all(map(same, got, wanted, itertools.repeat(tolerance)))
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(same(got[name], wanted[name], tolerance) for name in wanted)
    return isinstance(got, int | float) and isinstance(wanted, int | float) and tolerance.allows(got, wanted)


def leaves(reading: Any) -> list[Any]:
    """The entries of nested lists, as one flat list."""
    if not isinstance(reading, list):
        return [reading]
    return [leaf for item in reading for leaf in leaves(item)]


def is_broken(reading: Any) -> bool:
    """Whether a call raised, or gave an infinity or a NaN. Which of those it did is an accident of its wording."""
    return any(leaf == RAISED or (isinstance(leaf, float) and not math.isfinite(leaf)) for leaf in leaves(reading))


def rounded(value: Any, digits: int = 8) -> Any:
    """An encoded value or a reading, with each float cut to so many significant digits."""
    if isinstance(value, list):
        return [rounded(item, digits) for item in value]
    if isinstance(value, dict):
        return {name: rounded(item, digits) for name, item in value.items()}
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


def _read_exactly(value: Encoded, _case: list[Encoded]) -> Any:
    return bare(value)


def _read_in_any_order(value: Encoded, _case: list[Encoded]) -> Any:
    items = value.get("data") if shape_of(value) else parts(value)
    return sorted(map(bare, items), key=repr) if items else bare(value)


EXACT = Reading("exact", _read_exactly)
ANY_ORDER = Reading("any_order", _read_in_any_order, remark=lambda _right: "The order does not matter.")
register(EXACT, ANY_ORDER)
