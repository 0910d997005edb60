"""Which failing case to show, and how its result differs from the right one."""

import math
import os.path
import sys
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from checker.key import Key
from checker.outcome import Encoded, Outcome
from checker.readings import ANY_ORDER, EXACT, bare, is_broken, leaves, same
from checker.rightness import mismatch
from checker.values.comparison import Comparison, Mismatch
from checker.values.parts import items_in_order, parts, shape_of, type_of
from checker.values.showing import LONGEST, description, script_lines, shown
from checker.values.tolerance import Tolerance

_ORDINALS = ("first", "second", "third", "fourth")
_SMALLEST_RATIO = 1e-4
_LARGEST_DENOMINATOR = 12  # of a ratio that is shown as a fraction
_LONGEST_ITEM = 120
_SAME_DIGITS = 9
_CLOSE_DIGITS = 12
_SHOWN_CHARACTERS = 30  # of a long string, from where it differs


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
    found = mismatch(key, case, got) if key.reading in (EXACT.name, ANY_ORDER.name) else None
    if not found:
        return []
    if key.is_of_a_class:
        return _first_wrong_line(key, case, got)
    sentences = _simple_relations(key, got, wanted, key.tolerance_for(case, got))
    is_too_long_to_read = len(shown(wanted)) > LONGEST
    is_plain_to_see = shape_of(wanted) is not None and "data" in wanted and not is_too_long_to_read
    if is_plain_to_see or (sentences and not is_too_long_to_read):
        return sentences
    return sentences + _first_mismatch(found)


def _simple_relations(key: Key, got: Encoded, wanted: Encoded, tolerance: Tolerance) -> list[str]:
    if type_of(got) == type_of(wanted) == "set":
        return _missing_and_extra("Your result", got["items"], wanted["items"])
    if key.reading == ANY_ORDER.name:
        are_lists = isinstance(got, list) or type_of(got) == "tuple"
        return _missing_and_extra("Your result", parts(got), parts(wanted)) if are_lists else []
    count = len(parts(wanted))
    has_several_results = type_of(wanted) == "tuple" and 1 < count <= len(_ORDINALS)
    if has_several_results and len(parts(got)) == count:
        return _result_by_result(key, got, wanted, tolerance)
    is_judged_in_parts = any(criterion.part is not None for criterion in key.criteria)
    if is_judged_in_parts and count and parts(got) and len(parts(got)) != count:
        return [f"You return {len(parts(got))} values, and {count} are asked for. So none can be told to be right."]
    return _how_it_differs("Your result", got, wanted, tolerance)


def _first_mismatch(found: Mismatch) -> list[str]:
    got, wanted, place = found
    subject = f"`result{place}`" if place else "Your result"
    if isinstance(got, str) and isinstance(wanted, str) and max(len(got), len(wanted)) > _SHOWN_CHARACTERS:
        start = len(os.path.commonprefix([got, wanted]))
        rest = slice(start, start + _SHOWN_CHARACTERS)
        return [f"From position {start}, {subject.removeprefix('Your ')} has {got[rest]!r}, not {wanted[rest]!r}."]
    if isinstance(wanted, dict) and "digest" in wanted and shape_of(got) == wanted["shape"]:
        return [f"{subject} differs in at least one entry. It is too large for the right entries to be kept."]
    are_numbers = type(got) in (int, float) and type(wanted) in (int, float)
    are_sequences = items_in_order(got) is not None and items_in_order(wanted) is not None
    if description(got) != description(wanted) and not are_numbers and not are_sequences:
        return [f"{subject} is {description(got)}, and should be {description(wanted)}."]
    texts = [shown(value, longest=_LONGEST_ITEM) for value in (got, wanted)]
    if texts[0] == texts[1]:
        texts = [shown(value, _CLOSE_DIGITS, _LONGEST_ITEM) for value in (got, wanted)]
    return [f"{subject} is {texts[0]}, and should be {texts[1]}."] if place and texts[0] != texts[1] else []


def _first_wrong_line(key: Key, case: int, got: Encoded) -> list[str]:
    _, *lines = script_lines(key.cases[case][0], key.name)
    for number, line in enumerate(lines):
        if isinstance(got, list) and mismatch(key, case, got, part=number):
            wanted = key.expected[case].value
            results = [shown(values[number], longest=_LONGEST_ITEM) for values in (got, wanted)]
            return [f"Line {number + 2}, `{line}`, gives {results[0]}, and should give {results[1]}."]
    return []


def _result_by_result(key: Key, got: Encoded, wanted: Encoded, tolerance: Tolerance) -> list[str]:
    labels = {criterion.part: criterion.label for criterion in key.criteria}
    sentences = []
    for part, (got_item, wanted_item) in enumerate(zip(parts(got), parts(wanted), strict=True)):
        subject = f"Your {_ORDINALS[part]} result"
        if part in labels:
            subject += f" ({labels[part]})"
        if not Comparison(tolerance, key.has_criterion("form")).mismatch(got_item, wanted_item):
            sentences.append(f"{subject} is right.")
        else:
            sentences += _how_it_differs(subject, got_item, wanted_item, tolerance) or [f"{subject} is wrong."]
    return sentences


def _how_it_differs(subject: str, got: Encoded, wanted: Encoded, tolerance: Tolerance) -> list[str]:
    if is_broken(bare(got)) and not is_broken(bare(wanted)):
        if any(isinstance(entry, float) and math.isnan(entry) for entry in leaves(bare(got))):
            return [f"{subject} holds NaN, which comes from 0/0, inf − inf, or the log or root of a negative number."]
        return [f"{subject} holds an infinity, which comes from log(0), a division by 0, or too large an `exp`."]
    if bare(got) == bare(wanted):  # only the nesting differs, which none of these relations describes
        return []
    if _holds_numbers(wanted) and (shape_of(got) is None or _holds_numbers(got)):
        predicate = _how_an_array_differs(got, wanted, tolerance)
        return [f"{subject} {predicate}."] if predicate else []
    if isinstance(got, list) and isinstance(wanted, list):
        return _missing_and_extra(subject, got, wanted)
    return []


def _holds_numbers(value: Encoded) -> bool:
    """Whether a value is an array whose entries were kept, and are real numbers."""
    if shape_of(value) is None or "data" not in value:
        return False
    return all(isinstance(entry, int | float) for entry in leaves(value["data"]))


def _how_an_array_differs(got: Encoded, wanted: Encoded, tolerance: Tolerance) -> str | None:
    """The first simple relation that holds between a result and the right array, as the end of a sentence."""
    shape = shape_of(got)
    if shape and len(shape) == 2 and same(bare(_transposed(got["data"])), bare(wanted), tolerance):
        return "is the transpose of the right one"

    numbers = leaves(bare(got))
    right_numbers = leaves(bare(wanted))
    if len(numbers) != len(right_numbers) or not all(isinstance(number, int | float) for number in numbers):
        return None
    if same(numbers, right_numbers, tolerance):
        return "has the right numbers in another shape"
    return (
        _common_ratio(numbers, right_numbers, tolerance)
        or _common_offset(numbers, right_numbers, tolerance)
        or _wrong_rows(got, wanted, tolerance)
        or _other_order(numbers, right_numbers, tolerance)
    )


def _transposed(rows: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _common_ratio(numbers: list[float], right: list[float], tolerance: Tolerance) -> str | None:
    if not any(right):
        return None
    largest = max(range(len(right)), key=lambda index: abs(right[index]))
    ratio = numbers[largest] / right[largest]
    if not math.isfinite(ratio) or abs(ratio) < _SMALLEST_RATIO:
        return None
    if not same([number / ratio for number in numbers], right, tolerance):
        return None

    fraction = Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR)
    if math.isclose(fraction, ratio, rel_tol=tolerance.relative):
        return "is minus the right one" if fraction == -1 else f"is {fraction} times the right one"
    sizes = {abs(number) for number in right if number}
    # Any one number is some multiple of any other.
    return f"is {ratio:.4g} times the right one" if len(sizes) > 1 else None


def _common_offset(numbers: list[float], right: list[float], tolerance: Tolerance) -> str | None:
    if len(right) <= 2:
        return None
    if not same(
        [number - numbers[0] for number in numbers], [number - right[0] for number in right], tolerance.rough()
    ):
        return None
    return f"is off by {numbers[0] - right[0]:+.5g} in every entry"


def _wrong_rows(got: Encoded, wanted: Encoded, tolerance: Tolerance) -> str | None:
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


def _other_order(numbers: list[float], right: list[float], tolerance: Tolerance) -> str | None:
    if len(right) > 1 and same(sorted(numbers), sorted(right), tolerance):
        return "has the right numbers in another order"
    return None


def _missing_and_extra(subject: str, got: list[Encoded], wanted: list[Encoded]) -> list[str]:
    missing = _not_among(wanted, got)
    extra = _not_among(got, wanted)
    if not missing and not extra:
        is_reordered = list(map(_as_text, got)) != list(map(_as_text, wanted))
        return [f"{subject} has the right items in another order."] if is_reordered else []
    if not extra:
        return [f"{subject} lacks {_some_of(missing)}."]
    if len(missing) == len(wanted):  # they have nothing in common
        return []
    if not missing:
        return [f"{subject} should not have {_some_of(extra)}."]
    return [f"{subject} lacks {_some_of(missing)}.", f"It should not have {_some_of(extra)}."]


def _not_among(items: list[Encoded], others: list[Encoded]) -> list[Encoded]:
    unpaired = Counter(map(_as_text, others))
    left = []
    for item in items:
        unpaired[_as_text(item)] -= 1
        if unpaired[_as_text(item)] < 0:
            left.append(item)
    return left


def _as_text(item: Encoded) -> str:
    """The same text for items that differ only in their packaging, or by rounding."""
    return shown(bare(item), digits=_SAME_DIGITS, longest=sys.maxsize)


def _some_of(items: list[Encoded]) -> str:
    first = shown(items[0], longest=_LONGEST_ITEM)
    return f"{first}, and {len(items) - 1} more" if len(items) > 1 else first
