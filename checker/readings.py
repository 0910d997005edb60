"""Readings: what an encoded result says once its packaging is gone, and whether two of them say the same."""

import itertools
import math
from typing import Any

from checker.outcome import Encoded, Outcome
from checker.registry import Reading, register, registered

RAISED = "<raised>"  # the reading of any error
TOLERANCE = 1e-6
_LOOSER_TOLERANCES = {"float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


def read(reading: str, outcome: Outcome, case: list[Encoded]) -> Any:
    """An outcome, as the `Reading` of this name sees it."""
    return RAISED if outcome.error else registered(Reading, reading).read(outcome.value, case)


def bare(value: Encoded) -> Any:
    """A value as nested lists of numbers and words. Axes of length 1 are dropped: the shape is judged apart."""
    if isinstance(value, list):
        return bare(value[0]) if len(value) == 1 else [bare(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value["type"] == "dict":
        return sorted(map(bare, value["items"]), key=repr)
    if "data" in value:
        return bare(value["data"])
    return bare(value["items"] if "items" in value else value.get("name"))


def same(a: Any, b: Any, tolerance: float = TOLERANCE) -> bool:
    """Whether two readings are equal, with their numbers within the tolerance. NaN equals NaN."""
    if a == b:
        return True
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b, itertools.repeat(tolerance)))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance) or (math.isnan(a) and math.isnan(b))
    return False


def tolerance_for(value: Encoded) -> float:
    """The tolerance that suits a result's dtype. So single precision is one fault, and not two."""
    tolerance = TOLERANCE
    for item in parts(value) or [value]:
        if isinstance(item, dict):
            tolerance = max(tolerance, _LOOSER_TOLERANCES.get(item.get("dtype", ""), TOLERANCE))
    return tolerance


def type_of(value: Encoded) -> str | None:
    """The "type" of an encoded value. A number, a string, None and a list have none."""
    return value["type"] if isinstance(value, dict) else None


def shape_of(value: Encoded) -> list[int] | None:
    """The shape of an encoded array."""
    return value.get("shape") if isinstance(value, dict) else None


def parts(value: Encoded) -> list[Encoded]:
    """The items of an encoded list or tuple. Anything else has none."""
    if type_of(value) == "tuple":
        return value["items"]
    return value if isinstance(value, list) else []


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
    items = value["data"] if shape_of(value) else parts(value)
    return sorted(map(bare, items), key=repr) if items else bare(value)


EXACT = Reading("exact", _read_exactly)
ANY_ORDER = Reading("any_order", _read_in_any_order, remark=lambda _right: "The order does not matter.")
register(EXACT, ANY_ORDER)
