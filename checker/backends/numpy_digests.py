"""The digest of a large array of numbers. Every entry counts, and floats keep their tolerance.

Each float is replaced by the number of its cell in a grid, whose cells are four tolerances wide, and those numbers are
hashed. A right entry near a border could fall on either side. So the key shifts the grid by half a cell for such
entries, which takes a bit for each and tells nothing of its value. An entry within the tolerance is then always in the
right cell, and one that is off by over three tolerances never is.
"""

import base64
import zlib

import numpy as np

from checker.values.digests import Digests, Grid, hashed
from checker.values.tolerance import Tolerance

_CELL = 4  # tolerances
_FINEST = 1e-12  # a tolerance below this would be lost in the rounding of a logarithm
_SMALLEST = 1e-300
# A grid has three flags for each entry.
_SHIFTED = 1
_ROUGH_SHIFTED = 2
_NEGLIGIBLE = 4


def digest_of(array: np.ndarray, grid: Grid, digests: Digests, dtype: str) -> dict[str, str]:
    """The array's digest, and that under the rough tolerance. For the reference's floats, this lays the grid."""
    entries = array.ravel()
    if digests.make_tolerance and entries.dtype.kind in "fc":
        grid.update(_lay_grid(entries, digests, dtype))
    if not grid:
        return dict.fromkeys(("digest", "rough"), _exact_digest(entries))

    numbers = _as_floats(entries, is_complex=grid["is_complex"])
    flags = np.frombuffer(zlib.decompress(base64.b64decode(grid["flags"])), dtype=np.uint8)
    if len(numbers) != len(flags):
        return dict.fromkeys(("digest", "rough"), _exact_digest(entries))
    fine, rough = _positions(numbers, Tolerance(grid["relative"], grid["absolute"]))
    fine_cells = np.floor(fine + 0.5 * (flags & _SHIFTED > 0))
    rough_cells = np.floor(rough + 0.5 * (flags & _ROUGH_SHIFTED > 0))
    is_negligible = flags & _NEGLIGIBLE > 0
    cells = np.where(is_negligible, rough_cells, fine_cells)
    signs = np.signbit(numbers) & ~is_negligible & ~np.isnan(numbers)
    return {"digest": hashed(_as_bytes(cells) + signs.tobytes()), "rough": hashed(_as_bytes(rough_cells))}


def _lay_grid(entries: np.ndarray, digests: Digests, dtype: str) -> Grid:
    assert digests.make_tolerance
    is_complex = entries.dtype.kind == "c"
    numbers = _as_floats(entries, is_complex=is_complex)
    sizes = np.abs(numbers)
    scale = float(sizes[np.isfinite(sizes)].max(initial=0)) or 1.0
    tolerance = digests.make_tolerance(scale, [dtype])
    fine, rough = _positions(numbers, tolerance)
    flags = _SHIFTED * _is_near_a_border(fine) + _ROUGH_SHIFTED * _is_near_a_border(rough)
    flags += _NEGLIGIBLE * (sizes <= tolerance.negligible)
    return {
        "relative": tolerance.relative,
        "absolute": tolerance.absolute,
        "is_complex": is_complex,
        "flags": base64.b64encode(zlib.compress(flags.astype(np.uint8).tobytes())).decode(),
    }


def _positions(numbers: np.ndarray, tolerance: Tolerance) -> tuple[np.ndarray, np.ndarray]:
    """Where numbers lie, in cells: on a logarithmic scale, and on one that is linear where the absolute error rules."""
    relative = max(tolerance.relative, _FINEST)
    knee = max(tolerance.absolute / relative, _SMALLEST)
    with np.errstate(all="ignore"):
        logarithms = np.log(np.abs(numbers))
        ratios = numbers / knee
        overflowed = np.sign(numbers) * (logarithms - np.log(knee / 2))  # which `arcsinh` is, for large ratios
        bent = np.where(np.isinf(ratios), overflowed, np.arcsinh(ratios))
    cell = _CELL * relative
    return logarithms / cell, bent / cell


def _is_near_a_border(positions: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.abs(positions - np.round(positions)) < 1 / _CELL


def _as_floats(entries: np.ndarray, *, is_complex: bool) -> np.ndarray:
    if is_complex or entries.dtype.kind == "c":
        return entries.astype(np.complex128).view(np.float64)
    return entries.astype(np.float64)


def _as_bytes(cells: np.ndarray) -> bytes:
    """The same bytes for the same cells, though NaN and 0 each have several forms."""
    return np.where(np.isnan(cells), np.nan, cells + 0.0).astype("<f8").tobytes()


def _exact_digest(entries: np.ndarray) -> str:
    """The same digest for the same integers, whatever their dtype."""
    if entries.dtype.kind == "c":
        return hashed(entries.tobytes())
    with np.errstate(invalid="ignore"):
        integers = entries.astype("<i8")
    fits = entries.min() >= 0 and integers.min() >= 0 if entries.dtype.kind == "u" else (integers == entries).all()
    return hashed(integers.tobytes()) if fits else hashed(entries.dtype.name.encode() + entries.tobytes())
