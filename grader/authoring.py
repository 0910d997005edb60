"""What an exercise's file is written with. docs/writing-an-exercise.md is the guide."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from checker.codec import Probe

__all__ = ["Draw", "Exercise", "Mistake", "Probe", "Rule", "Values", "differentiable", "returns", "unchanged"]

Function = Callable[..., Any]
Case = tuple[Any, ...]


class Draw:
    """Seeded inputs, with two decimals so that a student can read a failing case."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)

    def numbers(self, *shape: int, scale: float = 1.0) -> Tensor:
        """A float64 tensor of either sign. No entry is near 0, where a mistake could hide."""
        count = torch.Size(shape).numel()
        values = [self.random.choice((-1, 1)) * self.random.uniform(0.15, 1) * scale for _ in range(count)]
        return torch.tensor([round(value, 2) for value in values], dtype=torch.float64).reshape(shape)

    def ids(self, pattern: str, V: int) -> Tensor:
        """Word ids below V. In the pattern, such as "abac", equal letters are equal ids."""
        letters = sorted(set(pattern))
        chosen = dict(zip(letters, self.random.sample(range(V), len(letters)), strict=True))
        return torch.tensor([chosen[letter] for letter in pattern], dtype=torch.int64)

    def words(self, pattern: str) -> list[str]:
        """Like `ids`, but words."""
        stock = "the cat sat on a mat and dog ran to its red barn in rain".split()  # noqa: SIM905
        return [stock[word] for word in self.ids(pattern, len(stock))]

    def example(self, pattern: str, V: int, D: int) -> Case:
        """Context ids, target id, W_in and W_out. The pattern's last letter is the target."""
        ids = self.ids(pattern, V)
        return ids[:-1], int(ids[-1]), self.numbers(V, D, scale=1.5), self.numbers(V, D, scale=1.5)

    def scoring(self, h: Tensor, logits: Sequence[float]) -> Tensor:
        """A matrix whose rows give `h` about these scores."""
        aimed = torch.outer(torch.tensor(logits, dtype=torch.float64), h) / (h @ h)
        return (aimed + self.numbers(*aimed.shape)).round(decimals=2)


@dataclass(frozen=True)
class Values:
    """A criterion: the result equals the reference's on these cases.

    The other criteria are tried only once every `core` one is met. With `part`, only that item of a
    returned pair counts.
    """

    label: str
    weight: float
    cases: Callable[[Draw], Sequence[Case]]
    core: bool = True
    part: int | None = None


@dataclass(frozen=True)
class Rule:
    """A criterion that is observed on the other criteria's cases."""

    label: str
    weight: float
    kind: Literal["form", "gradients", "unchanged"]


def returns(what: str, weight: float = 1) -> Rule:
    """The result has the reference's type, dtype and shape."""
    return Rule(f"returns {what}", weight, "form")


def differentiable(weight: float = 0.5) -> Rule:
    return Rule("autograd can differentiate it", weight, "gradients")


def unchanged(weight: float = 0.5) -> Rule:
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
        self.name, self.advice, self.forms = name, advice, forms
        self.harmless, self.slip, self.section = harmless, slip, section


@dataclass(frozen=True)
class Exercise:
    """It takes its name and its parameters from the reference."""

    reference: Function
    criteria: Sequence[Values | Rule]
    mistakes: Sequence[Mistake] = ()
    hints: Sequence[str] = ()
    reading: Literal["exact", "any_order", "prefix_code"] = "exact"
    forbidden: Literal["softmax", "autograd"] | None = None
    combinations: Sequence[tuple[tuple[str, ...], Function]] = ()  # several of the mistakes at once

    @property
    def name(self) -> str:
        return self.reference.__name__
