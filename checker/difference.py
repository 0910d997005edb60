"""Which failing case to show, and how its result differs from the right one."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from checker.key import Key
from checker.outcome import Encoded, Outcome
from checker.readings import ANY_ORDER, EXACT, bare, is_broken, leaves, parts, same, shape_of, tolerance_for, type_of

_ORDINALS = ("first", "second", "third", "fourth")
_SMALLEST_RATIO = 1e-4
_LARGEST_DENOMINATOR = 12  # of a ratio that is shown as a fraction
_LONGEST_ITEM = 120


def telling_case(key: Key, cases: Sequence[int]) -> int:
    """The smallest of these cases that can teach. With a size of 1, a sum is a mean and a row is a column."""

    def rank(case: int) -> tuple[bool, int]:
        values = [*key.cases[case], key.expected[case].value]
        is_degenerate = any(value == [] or 1 in (shape_of(value) or ()) for value in values)
        size = len(leaves(bare(key.cases[case])))
        return is_degenerate, size

    return min(cases, key=rank)


def differences(key: Key, case: int, outcome: Outcome) -> list[str]:
    """Sentences on how the result of this one case differs. There are none if nothing simple can be said."""
    got = outcome.value
    wanted = key.expected[case].value
    if key.reading == ANY_ORDER.name:
        return _missing_and_extra("Your result", parts(got), parts(wanted))
    if key.reading != EXACT.name:
        return []
    count = len(parts(wanted))
    has_several_results = type_of(wanted) == "tuple" and 1 < count <= len(_ORDINALS)
    if has_several_results and len(parts(got)) == count:
        return _result_by_result(key, got, wanted)
    return _how_it_differs("Your result", got, wanted, tolerance_for(got))


def _result_by_result(key: Key, got: Encoded, wanted: Encoded) -> list[str]:
    tolerance = tolerance_for(got)
    labels = {criterion.part: criterion.label for criterion in key.criteria}
    sentences = []
    for part, (got_item, wanted_item) in enumerate(zip(parts(got), parts(wanted), strict=True)):
        subject = f"Your {_ORDINALS[part]} result"
        if part in labels:
            subject += f" ({labels[part]})"
        if same(bare(got_item), bare(wanted_item), tolerance):
            sentences.append(f"{subject} is right.")
        else:
            sentences += _how_it_differs(subject, got_item, wanted_item, tolerance) or [f"{subject} is wrong."]
    return sentences


def _how_it_differs(subject: str, got: Encoded, wanted: Encoded, tolerance: float) -> list[str]:
    if is_broken(bare(got)) and not is_broken(bare(wanted)):
        if any(isinstance(entry, float) and math.isnan(entry) for entry in leaves(bare(got))):
            return [f"{subject} holds NaN, which comes from 0/0, inf − inf, or the log or root of a negative number."]
        return [f"{subject} holds an infinity, which comes from log(0), a division by 0, or too large an `exp`."]
    if shape_of(wanted) is not None:
        predicate = _how_an_array_differs(got, wanted, tolerance)
        return [f"{subject} {predicate}."] if predicate else []
    if isinstance(got, list) and isinstance(wanted, list):
        return _missing_and_extra(subject, got, wanted)
    return []


def _how_an_array_differs(got: Encoded, wanted: Encoded, tolerance: float) -> str | None:
    """The first simple relation that holds between a result and the right array, as the end of a sentence."""
    shape = shape_of(got)
    if shape and len(shape) == 2 and same(bare(_transposed(got["data"])), bare(wanted), tolerance):
        return "is the transpose of the right one"

    numbers = leaves(bare(got))
    right_numbers = leaves(bare(wanted))
    if len(numbers) != len(right_numbers) or not all(isinstance(number, int | float) for number in numbers):
        return None
    if shape and shape != wanted["shape"] and same(numbers, right_numbers, tolerance):
        return "has the right numbers in another shape"
    return (
        _common_ratio(numbers, right_numbers, tolerance)
        or _common_offset(numbers, right_numbers, tolerance)
        or _wrong_rows(got, wanted, tolerance)
        or _other_order(numbers, right_numbers, tolerance)
    )


def _transposed(rows: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _common_ratio(numbers: list[float], right: list[float], tolerance: float) -> str | None:
    if not any(right):
        return None
    largest = max(range(len(right)), key=lambda index: abs(right[index]))
    ratio = numbers[largest] / right[largest]
    if not math.isfinite(ratio) or abs(ratio) < _SMALLEST_RATIO:
        return None
    if not same([number / ratio for number in numbers], right, tolerance):
        return None

    fraction = Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR)
    if math.isclose(fraction, ratio, rel_tol=tolerance):
        return "is minus the right one" if fraction == -1 else f"is {fraction} times the right one"
    sizes = {abs(number) for number in right if number}
    # Any one number is some multiple of any other.
    return f"is {ratio:.4g} times the right one" if len(sizes) > 1 else None


def _common_offset(numbers: list[float], right: list[float], tolerance: float) -> str | None:
    if len(right) <= 2:
        return None
    if not same([number - numbers[0] for number in numbers], [number - right[0] for number in right], tolerance):
        return None
    return f"is off by {numbers[0] - right[0]:+.5g} in every entry"


def _wrong_rows(got: Encoded, wanted: Encoded, tolerance: float) -> str | None:
    shape = shape_of(got)
    if not shape or shape != wanted["shape"]:
        return None
    rows = [row for row in range(shape[0]) if not same(got["data"][row], wanted["data"][row], tolerance)]
    if len(rows) in (0, shape[0]):
        return None
    singular, plural = ("row", "rows") if len(shape) > 1 else ("entry", "entries")
    *others, last = map(str, rows)
    where = f"{plural} {', '.join(others)} and {last}" if others else f"{singular} {last}"
    return f"is wrong only in {where}, counting from 0"


def _other_order(numbers: list[float], right: list[float], tolerance: float) -> str | None:
    if len(right) > 1 and same(sorted(numbers), sorted(right), tolerance):
        return "has the right numbers in another order"
    return None


def _missing_and_extra(subject: str, got: list[Encoded], wanted: list[Encoded]) -> list[str]:
    extra = [bare(item) for item in got]
    missing = []
    for item in map(bare, wanted):
        if item in extra:
            extra.remove(item)
        else:
            missing.append(item)

    if not missing and not extra:
        return [f"{subject} has the right items in another order."]
    if not extra:
        return [f"{subject} lacks {_some_of(missing)}."]
    if len(missing) == len(wanted):  # they have nothing in common
        return []
    if not missing:
        return [f"{subject} should not have {_some_of(extra)}."]
    return [f"{subject} lacks {_some_of(missing)}.", f"It should not have {_some_of(extra)}."]


def _some_of(items: list[Any]) -> str:
    first = repr(items[0])[:_LONGEST_ITEM]
    return f"{first}, and {len(items) - 1} more" if len(items) > 1 else first
