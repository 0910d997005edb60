"""How close a number must be to the right one."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from fractions import Fraction

DEFAULT = 1e-6
_BY_DTYPE = {"float32": 1e-4, "complex64": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}
_DEFAULT_IF_SMALL = 1e-4  # a small number often comes of a subtraction, which costs digits
_ROUNDING_ERROR = 1e-14  # of the largest number in a computation
_NEAREST_INTEGER = 1e-3  # the furthest that a float may lie from a right integer, however large that is


@dataclass(frozen=True)
class Tolerance:
    """A relative tolerance, and an absolute one for right numbers that are so near 0 that no ratio means anything."""

    relative: float = DEFAULT
    absolute: float = DEFAULT
    negligible: float = math.inf  # the absolute one applies to right numbers up to this size
    relative_if_small: float = 0  # a looser relative tolerance, for an error that is within the absolute one

    def allows(self, got: complex, wanted: complex) -> bool:
        """Whether a number is close enough to the right one. Two integers must be equal, and NaN equals NaN."""
        if got == wanted:
            return True
        if isinstance(wanted, int):
            return isinstance(got, float) and self._stands_for_integer(got, wanted)
        if got != got or wanted != wanted:
            return got != got and wanted != wanted
        size = math.hypot(wanted.real, wanted.imag)
        error = math.hypot(got.real - wanted.real, got.imag - wanted.imag)
        if math.isinf(size):
            return False
        if error <= self.relative * size:
            return True
        return error <= self.absolute and (size <= self.negligible or error <= self.relative_if_small * size)

    def times(self, factor: float) -> "Tolerance":
        return replace(self, relative=self.relative * factor, absolute=self.absolute * factor)

    def rough(self) -> "Tolerance":
        """The tolerance that forgives the absolute error in any number. What only this allows may be rounding."""
        return replace(self, negligible=math.inf)

    def _stands_for_integer(self, got: float, wanted: int) -> bool:
        margin = min(max(self.relative * abs(wanted), self.absolute), _NEAREST_INTEGER)
        return math.isfinite(got) and abs(Fraction(got) - wanted) <= margin


ROUGH = Tolerance()  # for comparisons on which no mark depends


def tolerance_of(*, relative: float | None, absolute: float | None, scale: float, dtypes: Collection[str]) -> Tolerance:
    """The tolerance for a result that was worked out from numbers of the size `scale`, in these dtypes.

    `relative` and `absolute` are the exercise's own, where its author has set them.
    """
    for_the_dtypes = max((_BY_DTYPE.get(dtype, DEFAULT) for dtype in dtypes), default=DEFAULT)
    chosen = for_the_dtypes if relative is None else relative
    if absolute is not None:
        return Tolerance(chosen, absolute)
    if for_the_dtypes > DEFAULT:  # rounding then reaches numbers of any size
        return Tolerance(chosen, absolute=min(chosen, for_the_dtypes) * min(scale, 1))
    return Tolerance(
        chosen,
        absolute=chosen * min(scale, 1),
        negligible=_ROUNDING_ERROR * scale,
        relative_if_small=_DEFAULT_IF_SMALL if relative is None else 0,
    )
