"""Which failing case to show, and how its result differs from the right one. Pure, and without torch."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from checker.key import Key
from checker.outcome import Outcome
from checker.readings import bare, is_broken, leaves, parts, same, tolerance_for

_ORDINALS = ("first", "second", "third", "fourth")


def telling_case(key: Key, cases: Sequence[int]) -> int:
    """The smallest that can teach: with a size of 1, a sum is a mean and a row is a column."""

    def trivial(value: Any) -> bool:
        return 1 in value.get("shape", ()) if isinstance(value, dict) else isinstance(value, list) and not value

    def rank(number: int) -> tuple[bool, int]:
        values = [*key.cases[number], key.expected[number].value]
        return any(map(trivial, values)), len(leaves(bare(key.cases[number])))

    return min(cases, key=rank)


def differences(key: Key, number: int, outcome: Outcome) -> list[str]:
    """Sentences about this case alone."""
    got, wanted = outcome.value, key.expected[number].value
    tolerance = tolerance_for(got)
    if key.reading == "any_order":
        return _missing_and_extra(list(map(bare, parts(got))), list(map(bare, parts(wanted))), "Your result")
    if key.reading != "exact":
        return []
    is_tuple = isinstance(wanted, dict) and wanted["type"] == "tuple"
    if not is_tuple or not 1 < len(parts(got)) == len(parts(wanted)) <= len(_ORDINALS):
        return _how(got, wanted, tolerance, "Your result")

    labels = {one.part: one.label for one in key.criteria if one.part is not None}
    sentences = []
    for n, (mine, right) in enumerate(zip(parts(got), parts(wanted), strict=True)):
        subject = f"Your {_ORDINALS[n]} result" + (f" ({labels[n]})" if n in labels else "")
        if same(bare(mine), bare(right), tolerance):
            sentences.append(f"{subject} is right.")
        else:
            sentences += _how(mine, right, tolerance, subject) or [f"{subject} is wrong."]
    return sentences


def _how(got: Any, wanted: Any, tolerance: float, subject: str) -> list[str]:
    mine, right = bare(got), bare(wanted)
    a, b = leaves(mine), leaves(right)
    if is_broken(mine) and not is_broken(right):
        if any(isinstance(x, float) and math.isnan(x) for x in a):
            return [f"{subject} holds NaN, which comes from 0/0, inf − inf, or the log or root of a negative number."]
        return [f"{subject} holds an infinity, which comes from log(0), a division by 0, or too large an `exp`."]
    if not (isinstance(wanted, dict) and "shape" in wanted):
        if isinstance(wanted, list) and isinstance(got, list):
            return _missing_and_extra(list(map(bare, got)), list(map(bare, wanted)), subject)
        return []

    shape = got.get("shape") if isinstance(got, dict) else None
    if (
        shape
        and len(shape) == 2
        and same(bare([list(row) for row in zip(*got["data"], strict=True)]), right, tolerance)
    ):
        return [f"{subject} is the transpose of the right one."]
    if len(a) != len(b) or not all(isinstance(x, int | float) for x in a):
        return []
    if shape and shape != wanted["shape"] and same(a, b, tolerance):
        return [f"{subject} has the right numbers in another shape."]
    if ratio := _common_ratio(a, b, tolerance):
        return [f"{subject} is {ratio} the right one."]
    if len(b) > 2 and same([x - a[0] for x in a], [y - b[0] for y in b], tolerance):
        return [f"{subject} is off by {a[0] - b[0]:+.5g} in every entry."]
    if shape and shape == wanted["shape"]:
        rows = [n for n, pair in enumerate(zip(got["data"], wanted["data"], strict=True)) if not same(*pair, tolerance)]
        if 0 < len(rows) < shape[0]:
            what = (("entry", "entries"), ("row", "rows"))[len(shape) > 1][len(rows) > 1]
            return [f"{subject} is wrong only in {what} {_listed(rows)}, counting from 0."]
    if len(b) > 1 and same(sorted(a), sorted(b), tolerance):
        return [f"{subject} has the right numbers in another order."]
    return []


def _common_ratio(a: list[Any], b: list[Any], tolerance: float) -> str:
    largest = max(range(len(b)), key=lambda n: abs(b[n]), default=None)
    if largest is None or not b[largest] or not math.isfinite(ratio := a[largest] / b[largest]):
        return ""
    if abs(ratio) < 1e-4 or not same([x / ratio for x in a], b, tolerance):
        return ""
    simple = Fraction(ratio).limit_denominator(12)
    if math.isclose(simple, ratio, rel_tol=tolerance):
        return "minus" if simple == -1 else f"{simple} times"
    # Any one number is some multiple of any other.
    return f"{ratio:.4g} times" if len({abs(y) for y in b if y}) > 1 else ""


def _missing_and_extra(got: list[Any], wanted: list[Any], subject: str) -> list[str]:
    extra, missing = list(got), []
    for item in wanted:
        if item in extra:
            extra.remove(item)
        else:
            missing.append(item)
    if not missing and not extra:
        return [f"{subject} has the right items in another order."]
    if len(missing) == len(wanted) and extra:
        return []
    sentences = [f"{subject} lacks {_some(missing)}."] if missing else []
    return sentences + ([f"{'It' if missing else subject} should not have {_some(extra)}."] if extra else [])


def _some(items: list[Any]) -> str:
    return repr(items[0])[:120] + f", and {len(items) - 1} more" * (len(items) > 1)


def _listed(numbers: list[int]) -> str:
    *others, last = map(str, numbers)
    return f"{', '.join(others)} and {last}" if others else last
