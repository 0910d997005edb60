"""Cases that are near an exercise's own: each has one argument altered in one way.

A mutant that passes may be the reference in other words. If it gives another result on one of these, it is not.
"""

import copy
import json
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from checker.key import Key
from checker.outcome import Encoded

_TRIES = 12  # of each alteration, on each argument
_LONGEST_CASE = 20_000  # characters of JSON
_CONTENTS = ("items", "data", "columns", "values")  # of an encoded value


class Altered(NamedTuple):
    how: str  # such as "`x` is larger"
    original: int  # the case's number
    arguments: list[Encoded]


class _Slot(NamedTuple):
    """Where a number or a string stands."""

    holder: Any
    at: int | str

    @property
    def value(self) -> Any:
        return self.holder[self.at]

    def put(self, value: Any) -> None:
        self.holder[self.at] = value


class _Argument:
    """One encoded argument, which each method alters in place. `others` are numbers that it may be compared with."""

    def __init__(self, case: list[Encoded], position: int, others: Sequence[float], generator: random.Random) -> None:
        self._others = others
        self._random = generator
        self._slots: list[_Slot] = []
        self._sequences: list[tuple[list[Any], list[int] | None]] = []  # with the shape, of an array's rows
        self._gather(_Slot(case, position), is_free=True)
        self._numbers = [slot for slot in self._slots if type(slot.value) in (int, float)]
        self._floats = [slot for slot in self._slots if type(slot.value) is float]

    def numbers(self) -> list[float]:
        return [slot.value for slot in self._numbers]

    def reorder(self) -> None:
        items, _ = self._random.choice(self._sequences)
        self._random.shuffle(items)

    def repeat(self) -> None:
        items, _ = self._random.choice(self._sequences)
        items[self._random.randrange(len(items))] = self._random.choice(items)

    def lengthen(self) -> None:
        items, shape = self._random.choice(self._sequences)
        items += self._random.choices(items, k=self._random.choice((1, 3)))
        if shape:
            shape[0] = len(items)

    def shorten(self) -> None:
        items, shape = self._random.choice(self._sequences)
        del items[self._random.randrange(1, max(2, len(items))) :]
        if shape:
            shape[0] = len(items)

    def empty(self) -> None:
        items, shape = self._random.choice(self._sequences)
        items.clear()
        if shape:
            shape[0] = 0

    def enlarge(self) -> None:
        factor = self._random.choice((2, 5, 20))
        for slot in self._floats:
            slot.put(slot.value * factor)
        if not self._floats:
            self._change(self._numbers, lambda number: number + self._random.choice((1, 1, 2, 5, abs(number) * 20)))

    def shrink(self) -> None:
        factor = self._random.choice((2, 10, 100))
        for slot in self._floats:
            slot.put(slot.value / factor)
        if not self._floats:
            self._change([slot for slot in self._numbers if slot.value > 1], lambda n: self._random.randrange(1, n))

    def equate(self) -> None:
        slot = self._random.choice(self._numbers)
        same_kind = [number for number in self._others if isinstance(slot.value, float) or isinstance(number, int)]
        same_sign = [number for number in same_kind if number * slot.value > 0]
        slot.put(type(slot.value)(self._random.choice(same_sign)))

    def zero(self) -> None:
        self._change(self._numbers, lambda number: type(number)(0))

    def negate(self) -> None:
        self._change(self._numbers, lambda number: -number)

    def respell(self) -> None:
        ways: list[Callable[[str], str]] = [str.swapcase, str.title, " {} ".format, "{0}, {0}!".format, lambda _: ""]
        self._change([slot for slot in self._slots if isinstance(slot.value, str)], self._random.choice(ways))

    def _change(self, slots: Sequence[_Slot], change: Callable[[Any], Any]) -> None:
        slot = self._random.choice(slots)
        slot.put(change(slot.value))

    def _gather(self, slot: _Slot, *, is_free: bool, shape: list[int] | None = None) -> None:
        """Find what can be altered. A list `is_free` if it may have other items, as a row of a matrix may not."""
        value = slot.value
        if isinstance(value, list):
            if is_free and value:
                self._sequences.append((value, shape))
            for position in range(len(value)):
                self._gather(_Slot(value, position), is_free=is_free and shape is None)
        elif isinstance(value, dict):
            self._gather_within(value)
        else:
            self._slots.append(slot)

    def _gather_within(self, value: Encoded) -> None:
        if value["type"] == "script":
            for line in value["lines"]:
                self._gather(_Slot(line, 1), is_free=True)
        elif value["type"] in ("dict", "dataclass"):
            for pair in value["items"]:
                self._gather(_Slot(pair, 1), is_free=True)
        elif value["type"] in ("array", "tensor"):
            self._gather(_Slot(value, "data"), is_free=True, shape=value["shape"])
        else:
            for name in filter(value.__contains__, _CONTENTS):
                self._gather(_Slot(value, name), is_free=False)


# Those that an exercise is likeliest to allow come first.
_ALTERATIONS: dict[str, Callable[[_Argument], None]] = {
    "is in another order": _Argument.reorder,
    "is larger": _Argument.enlarge,
    "has a repeat": _Argument.repeat,
    "is longer": _Argument.lengthen,
    "is shorter": _Argument.shorten,
    "is smaller": _Argument.shrink,
    "meets another number": _Argument.equate,
    "is or has a 0": _Argument.zero,
    "is spelt otherwise": _Argument.respell,
    "is empty": _Argument.empty,
    "has the other sign": _Argument.negate,
}


def altered_cases(key: Key, constants: Sequence[float]) -> Iterator[Altered]:
    """Altered copies of the visible cases. `constants` are the numbers in the reference's code, which may be bounds."""
    generator = random.Random(key.name)
    seen = {json.dumps(case) for case in key.cases}
    small = [number for number in range(key.shown) if len(json.dumps(key.cases[number])) <= _LONGEST_CASE]
    for phrase, alter in _ALTERATIONS.items():
        for position in range(max((len(key.cases[number]) for number in small), default=0)):
            candidates = [number for number in small if position < len(key.cases[number])]
            for turn in range(max(_TRIES, len(candidates))):
                number = candidates[turn % len(candidates)]
                case = copy.deepcopy(key.cases[number])
                neighbours = _Argument([case[:position] + case[position + 1 :]], 0, (), generator).numbers()
                try:
                    alter(_Argument(case, position, [*neighbours, *constants], generator))
                except IndexError:  # the argument has nothing of the kind to choose from
                    continue
                if json.dumps(case) not in seen:
                    seen.add(json.dumps(case))
                    yield Altered(f"{_subject(key, position)} {phrase}", number, case)


def _subject(key: Key, position: int) -> str:
    is_named = position < len(key.parameters) and not key.is_of_a_class
    return f"`{key.parameters[position]}`" if is_named else "an argument"
