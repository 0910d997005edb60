"""How near to right a call is that is still wrong. With two faults, this tells which edit has mended one of them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from checker.backends import array_backend
from checker.outcome import Encoded
from checker.readings import RAISED, bare, leaves

_MARKS_PER_E = 500_000  # a number is known by the rounded logarithm of its size: to six digits or so
_LARGEST_VALUE = 200  # entries. A larger one is no step, since a key keeps only small ones.
_PLAIN_CLASSES = {bool, int, float, str}
_WORTH_OF_THE_SIGN = 0.25  # of a number that is otherwise right

Mark = Hashable  # what a number, or a whole value without fractions, is known by


class Landmarks:
    """The numbers that the reference works out on one case, step by step.

    A right answer meets many of them on its way, however it is written: in a loop, transposed or with the other sign.
    """

    def __init__(self, steps: Sequence[Encoded], arguments: list[Encoded]) -> None:
        given = {_size_mark(number) for number in leaves(bare(arguments)) if _is_telling(number)}
        self._sizes: list[int] = []  # how many landmarks each step has
        self._by_mark: dict[Mark, list[tuple[int, Any]]] = {}  # the step's number, and the landmark
        for number, step in enumerate(steps):
            landmarks = _landmarks_among(leaves(bare(step)), given)
            self._sizes.append(len(landmarks))
            for landmark in landmarks:
                for mark in _marks_of(landmark):
                    self._by_mark.setdefault(mark, []).append((number, landmark))

    def reached(self, computed: Iterable[Any]) -> list[float]:
        """For each step, the share of its landmarks that are among these values."""
        worths: dict[tuple[int, Any], float] = {}
        for value in computed:
            entries = _entries(value)
            if entries and not isinstance(entries[0], float):
                worths.update(dict.fromkeys(self._by_mark.get(tuple(entries), ()), 1))
                continue
            for entry in filter(_is_telling, entries):
                for step, landmark in self._by_mark.get(_size_mark(entry), ()):
                    worth = 1 if entry * landmark > 0 else 1 - _WORTH_OF_THE_SIGN
                    worths[step, landmark] = max(worth, worths.get((step, landmark), 0))
        shares = [0.0] * len(self._sizes)
        for (step, _), worth in worths.items():
            shares[step] += worth / self._sizes[step]
        return shares


def likeness(got: Any, wanted: Any) -> float:
    """How much two readings have in common, from 0 to 1: in their shapes, their entries and their items."""
    if got == RAISED:
        return 0
    ours = Counter(_features(got))
    theirs = Counter(_features(wanted))
    return (ours & theirs).total() / (ours | theirs).total()


def _landmarks_among(entries: list[Any], given: set[int]) -> set[Any]:
    """A step's telling numbers, less those whose marks were `given`. Where it has none, its whole value is one."""
    telling = [entry for entry in entries if _is_telling(entry)]
    if telling:
        return {entry for entry in telling if _size_mark(entry) not in given}
    is_varied = len(set(entries)) > 1
    return {tuple(entries)} if is_varied else set()


def _marks_of(landmark: Any) -> list[Mark]:
    """The marks by which a landmark is found. A number that is nearly the same may round to either side of it."""
    if isinstance(landmark, tuple):
        return [landmark]
    return [_size_mark(landmark) + slack for slack in (-1, 0, 1)]


def _features(reading: Any) -> list[Hashable]:
    if not isinstance(reading, list):
        return ["alone", ("alone", _rounded(reading))]
    items = [tuple(map(_rounded, leaves(item))) for item in reading]
    entries = [entry for item in items for entry in item]
    return ["list", ("length", len(items)), ("size", len(entries)), *items, *enumerate(items), *entries]


def _rounded(entry: Any) -> Hashable:
    return (_size_mark(entry), entry > 0) if _is_telling(entry) else repr(entry)


def _entries(value: Any) -> list[Any]:
    """The entries of a number, an array or a flat list. Anything else has none."""
    backend = array_backend(value)
    if backend and backend.size(value) <= _LARGEST_VALUE:
        value = backend.entries(value)
    if isinstance(value, float):
        return [value]
    is_flat = isinstance(value, list) and _PLAIN_CLASSES.issuperset(map(type, value))
    return value if is_flat else []


def _is_telling(entry: Any) -> bool:
    """Whether an entry is a number that is unlikely to be met by accident, as 0, 1 and the like are."""
    return isinstance(entry, float) and math.isfinite(entry) and entry % 0.5 != 0


def _size_mark(number: float) -> int:
    return round(math.log(abs(number)) * _MARKS_PER_E)
