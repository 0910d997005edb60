"""What a course adds to the checker. A key holds no code, so it refers to each of these by name.

A course's kit calls `register` when it is imported. docs/writing-an-exercise.md has an example.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from checker.outcome import Encoded

__all__ = ["Ban", "Formula", "Kit", "Predicate", "Reading", "Recipe", "register"]


@dataclass(frozen=True)
class Kit:
    """A package that lessons import `check` from. The visible keys lie in its folder `keys`."""

    name: str
    folder: Path
    outward: Sequence[str] = ()  # its modules that draw or take long, which the search must never run


@dataclass(frozen=True)
class Reading:
    """A way to compare results: two are equal if `read` gives the same for both."""

    name: str
    read: Callable[[Encoded, list[Encoded]], Any]  # from a result and its arguments to nested lists of plain values
    remark: Callable[[Any], str] | None = None  # from the right reading to a sentence below a failing case


@dataclass(frozen=True)
class Predicate:
    """A test of a result, for an exercise that has more than one right result."""

    name: str
    holds: Callable[..., Any]  # from the result and then the case's arguments, to whether the result is right


@dataclass(frozen=True)
class Ban:
    """Functions of a library that an exercise may not reach."""

    name: str  # the mistake is called "used_" and this
    library: str  # only torch's back end can watch calls
    pattern: str  # a regular expression, which is searched for in each called function's name
    description: str  # completes "your function reaches ..."
    equivalents: str = ""  # a regular expression for the full names of functions of any library, which count too


@dataclass(frozen=True)
class Formula:
    """What a `Probe` of this name computes."""

    name: str
    compute: Callable[[Any, Any], Any]  # from the probe's weights, and its argument
    description: str  # what a failing case shows in its place


@dataclass(frozen=True)
class Recipe:
    """A further method of `Draw`, for inputs that many of a course's exercises need."""

    name: str
    make: Callable[..., Any]  # from the `Draw`, and the call's own arguments


Addition = TypeVar("Addition", Kit, Reading, Predicate, Ban, Formula, Recipe)

_additions: dict[tuple[type, str], Any] = {}


def register(*additions: Kit | Reading | Predicate | Ban | Formula | Recipe) -> None:
    """Make these known by their names. Each replaces any earlier one of its class and name."""
    for addition in additions:
        _additions[type(addition), addition.name] = addition


def registered(kind: type[Addition], name: str) -> Addition:
    if (kind, name) not in _additions:
        raise LookupError(f"No {kind.__name__} is called {name!r}. The course's kit must register it, and be imported.")
    return _additions[kind, name]


def all_registered(kind: type[Addition]) -> list[Addition]:
    return [addition for addition in _additions.values() if isinstance(addition, kind)]
