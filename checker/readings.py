"""What a result says once its packaging is gone, and whether two results say the same."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from checker.outcome import Outcome

RAISED = "<raised>"
TOLERANCE = 1e-6
_LOOSER = {"float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


def read(reading: str, outcome: Outcome, case: list[Any]) -> Any:
    return RAISED if outcome.error else READINGS[reading](outcome.value, case)


def bare(value: Any) -> Any:
    """Nested lists of numbers and words. Axes of length 1 are dropped: the shape is judged apart."""
    if isinstance(value, list):
        return bare(value[0]) if len(value) == 1 else [bare(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value["type"] == "dict":
        return sorted(map(bare, value["items"]), key=repr)
    return bare(value.get("data", value.get("items", value.get("name"))))


def same(a: Any, b: Any, tolerance: float = TOLERANCE) -> bool:
    if a == b:
        return True
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b, itertools.repeat(tolerance)))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance) or math.isnan(a) and math.isnan(b)
    return False


def tolerance_for(value: Any) -> float:
    """A result in single precision is held to single precision, so that it is one fault and not two."""
    items = parts(value) or [value]
    dtypes = {item.get("dtype") for item in items if isinstance(item, dict)}
    return max([TOLERANCE, *(_LOOSER[dtype] for dtype in dtypes if dtype in _LOOSER)])


def parts(value: Any) -> list[Any]:
    """The items of an encoded list or tuple."""
    if isinstance(value, dict) and value["type"] == "tuple":
        return value["items"]
    return value if isinstance(value, list) else []


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def is_broken(reading: Any) -> bool:
    """Whether it raised, or holds an infinity or a NaN. Which of those is an accident of the wording."""
    return any(leaf == RAISED or isinstance(leaf, float) and not math.isfinite(leaf) for leaf in leaves(reading))


def _any_order(value: Any, _case: list[Any]) -> Any:
    items = value["data"] if isinstance(value, dict) and value.get("shape") else parts(value)
    return sorted(map(bare, items), key=repr) if items else bare(value)


def _prefix_code(value: Any, case: list[Any]) -> Any:
    """Every optimal code reads the same: which way it can be decoded, and its total length."""
    counts, codes = leaves(bare(case[0])), parts(value)
    if isinstance(value, dict) and value["type"] == "dict":
        by_word = {pair[0]: pair[1] for pair in value["items"] if isinstance(pair[0], int)}
        codes = [by_word.get(word) for word in range(len(value["items"]))]
    codes = ["".join(map(str, leaves(bare(code)))) for code in codes]
    if len(codes) != len(counts) or set("".join(codes)) - {"0", "1"}:
        return bare(value)

    def decodable(words: list[str]) -> bool:
        return not any(longer.startswith(word) for word, longer in itertools.pairwise(sorted(words)))

    way = "forwards" if decodable(codes) else "backwards" if decodable([c[::-1] for c in codes]) else "no"
    return [way, sum(count * len(code) for count, code in zip(counts, codes, strict=True))]


READINGS: dict[str, Callable[[Any, list[Any]], Any]] = {
    "exact": lambda value, _case: bare(value),
    "any_order": _any_order,
    "prefix_code": _prefix_code,
}
