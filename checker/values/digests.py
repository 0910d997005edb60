"""Digests, which stand for results that are too large to keep. Two digests can only show that the values differ.

A *place* is the way from a result to one of its parts. An answer's result is digested in the places where the
reference's was, so a key lists those. For floats it also has a *grid* there: see backends/numpy_digests.py.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from checker.values.tolerance import Tolerance

Place = tuple[Any, ...]
Grid = dict[str, Any]  # empty for a value that is digested exactly
ToleranceMaker = Callable[[float, Collection[str]], Tolerance]  # from an array's largest entry, and its dtype

MOST_WHOLE_ENTRIES = 5_000  # of an array
MOST_WHOLE_CHARACTERS = 50_000


class Digests:
    """Where one result is digested. Given `make_tolerance`, the result is the reference's, and adds the places."""

    def __init__(self, grids: Mapping[str, Grid], make_tolerance: ToleranceMaker | None = None) -> None:
        self.grids = dict(grids)
        self.make_tolerance = make_tolerance

    def grid_at(self, place: Place, *, is_large: bool) -> Grid | None:
        """The grid for a value, or None if that is to be held whole. A new one is empty, for the caller to fill in."""
        if not is_large:
            return None
        name = json.dumps(place)
        return self.grids.setdefault(name, {}) if self.make_tolerance else self.grids.get(name)


def hashed(content: bytes | str) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()
