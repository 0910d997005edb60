"""Tell a result that was estimated from nudged inputs from one that a formula gave. It changes no mark.

The right result of a *delicate case* has some entries that are tiny beside the others. A formula keeps their digits.
A difference of two nearby values loses them to rounding, whatever the step. A step along the imaginary axis subtracts
nothing and so keeps them, but it shows by its complex numbers.
"""

import math
from typing import Any

from checker.outcome import Encoded, Outcome
from checker.readings import bare, leaves

TINY = 1e-9
_TOLERANCE = 1e-3  # loose, so that single precision is not taken for an estimate

_LOSES_TINY_ENTRIES = "it gets ordinary entries right and loses very small ones, as finite differences do"
_GOES_COMPLEX = "it computes with complex numbers, as a complex step does"


def sign_of_an_estimate(got: Outcome, wanted: Outcome) -> str:
    """What suggests an estimate on the delicate case, as a clause. Empty if nothing does, or the result is wrong."""
    got_entries = leaves(bare(got.on_delicate_case))
    wanted_entries = leaves(bare(wanted.on_delicate_case))
    if not has_tiny_entries(wanted.on_delicate_case) or len(got_entries) != len(wanted_entries):
        return ""
    pairs = list(zip(got_entries, wanted_entries, strict=True))
    if not all(_is_close(entry, right, margin=_TOLERANCE) for entry, right in pairs):
        return ""
    if got.went_complex:
        return _GOES_COMPLEX
    keeps_tiny_entries = all(_is_close(entry, right, margin=0) for entry, right in pairs if _is_tiny(right))
    return "" if keeps_tiny_entries else _LOSES_TINY_ENTRIES


def has_tiny_entries(result: Encoded) -> bool:
    return any(map(_is_tiny, leaves(bare(result))))


def _is_tiny(entry: Any) -> bool:
    return isinstance(entry, float) and 0 < abs(entry) < TINY


def _is_close(entry: Any, right: Any, margin: float) -> bool:
    if isinstance(entry, int | float) and isinstance(right, int | float):
        return math.isclose(entry, right, rel_tol=_TOLERANCE, abs_tol=margin)
    return entry == right
