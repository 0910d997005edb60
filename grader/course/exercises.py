"""An exercise: a reference, criteria with seeded cases, and known mistakes. `grader.authoring` is their public home."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from checker.backends import backend_named
from checker.registry import Recipe, registered
from checker.values.scripts import Script

Function = Callable[..., Any]
Case = tuple[Any, ...]  # the arguments of one call

_WORDS = "the cat sat on a mat and dog ran to its red barn in rain".split()  # noqa: SIM905


class Draw:
    """A source of seeded inputs. `random` is a `random.Random`, and a course's kit may register further methods."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)

    def numbers(self, *shape: int, scale: float = 1.0) -> Any:
        """A float64 tensor, with two decimals so that a student can read a failing case.

        The entries have either sign, and none is near 0, where a mistake could hide.
        """
        values = []
        for _ in range(math.prod(shape)):
            sign = self.random.choice((-1, 1))
            size = self.random.uniform(0.15, 1)
            values.append(round(sign * size * scale, 2))
        return backend_named("torch").array(values, "float64", shape)

    def ids(self, pattern: str, V: int) -> Any:
        """An int64 tensor of ids below V. In the pattern, such as "abac", equal letters are equal ids."""
        return backend_named("torch").array(self._fill(pattern, range(V)), "int64", [len(pattern)])

    def words(self, pattern: str) -> list[str]:
        """A list of short words. In the pattern, equal letters are equal words."""
        return self._fill(pattern, _WORDS)

    def __getattr__(self, name: str) -> Function:
        try:
            return partial(registered(Recipe, name).make, self)
        except LookupError as error:
            raise AttributeError(str(error)) from None

    def _fill(self, pattern: str, stock: Sequence[Any]) -> list[Any]:
        letters = sorted(set(pattern))
        chosen = dict(zip(letters, self.random.sample(stock, len(letters)), strict=True))
        return [chosen[letter] for letter in pattern]


@dataclass(frozen=True)
class Values:
    """A criterion: the result equals the reference's on these cases.

    The other criteria are tried only once every `core` one is met. With `part`, only that part of the result counts:
    an item by its position, or by its key, its field or its column's label.

    With a `predicate`, any result is right of which that holds. It is the name of a `Predicate` that the kit registers.
    With `calls` too, the answer is called so many times on each case, and the predicate gets the list of results.
    """

    label: str
    weight: float
    cases: Callable[[Draw], Sequence[Case | Script]]
    core: bool = True
    part: int | str | None = None
    predicate: str | None = None
    calls: int = 1


@dataclass(frozen=True)
class Rule:
    """A criterion that is observed on the other criteria's cases."""

    label: str
    weight: float
    kind: Literal["form", "gradients", "unchanged"]


def returns(what: str, weight: float = 1) -> Rule:
    """A criterion: the result has the reference's type, dtype and shape."""
    return Rule(f"returns {what}", weight, "form")


def differentiable(weight: float = 0.5) -> Rule:
    """A criterion: autograd gives the reference's gradient."""
    return Rule("autograd can differentiate it", weight, "gradients")


def unchanged(weight: float = 0.5) -> Rule:
    """A criterion: the arguments are left as they were."""
    return Rule("leaves its inputs unchanged", weight, "unchanged")


class Mistake:
    """A named mistake, what to tell the student, and each form in which it gets written.

    A `harmless` one is sound on ordinary inputs, and keeps the core marks. In a `slip` the method is sound, and one
    sign, order, factor or bound is off: as an answer's only fault, it keeps part of the marks. `section` is the
    heading that explains it, if that is not the exercise's own.
    """

    def __init__(
        self,
        name: str,
        advice: str,
        *forms: Function,
        harmless: bool = False,
        slip: bool = False,
        section: str | None = None,
    ) -> None:
        self.name = name
        self.advice = advice
        self.forms = forms
        self.harmless = harmless
        self.slip = slip
        self.section = section


@dataclass(frozen=True)
class Exercise:
    """One function or class for the student to write. It takes its name and its parameters from the reference."""

    reference: Function
    criteria: Sequence[Values | Rule]
    mistakes: Sequence[Mistake] = ()
    hints: Sequence[str] = ()
    reading: str = "exact"  # "exact", "any_order", or the name of a `Reading` that the kit registers
    forbidden: str | None = None  # the name of a `Ban` that the kit registers
    combinations: Sequence[tuple[tuple[str, ...], Function]] = ()  # several of the mistakes at once
    delicate: Callable[[Draw], Case] | None = None  # a case with tiny entries in its result, which an estimate loses
    tolerance: float | None = None  # the relative error that a float may have; by default 1e-6, or what suits its dtype
    absolute_tolerance: float | None = None  # an error that any float may have, however small it is

    def __post_init__(self) -> None:
        if not callable(self.reference) or not getattr(self.reference, "__name__", "").isidentifier():
            raise TypeError("an exercise's reference must be made by `def` or `class`, which gives it its name")

    @property
    def name(self) -> str:
        return self.reference.__name__
