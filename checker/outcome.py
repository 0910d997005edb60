"""What is asked of a function, and what it did. Both are plain data, and neither holds an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Encoded = Any  # a value as JSON can hold it: see codec.py

MOST_ITEMS = 5_000  # in a result, unless its key allows more


@dataclass(frozen=True)
class Task:
    """The calls to make of a function."""

    cases: Sequence[list[Encoded]]  # the arguments of each call
    differentiate: Sequence[int] = ()  # the cases whose gradients are wanted too
    forbidden: str | None = None  # the name of a ban, whose calls are watched for
    listen: bool = False  # keep what the function prints
    delicate_case: list[Encoded] | None = None  # the arguments of one more call: see estimates.py
    most_items: int = MOST_ITEMS  # a larger result is not kept, and cannot be right
    grids: Sequence[Mapping[str, Any]] = ()  # for each case, where its result is digested: see values/digests.py
    calls: Sequence[int] = ()  # for each case, how many calls a predicate judges; 0 if the case has no predicate
    seed: int = 0  # of the libraries' own random numbers, on the cases that have a predicate


@dataclass(frozen=True)
class Raised:
    """An exception, and the last place in the student's own code that it passed through."""

    text: str  # the last line of its traceback
    function: str = ""
    line: str = ""
    code_below: bool = False  # more code follows a `raise NotImplementedError` in its block

    @property
    def name(self) -> str:
        """The name of the exception's class."""
        return self.text.partition(":")[0]


@dataclass(frozen=True)
class Outcome:
    """What one call of a function did."""

    value: Encoded = None
    error: Raised | None = None  # if there is one, there is no value
    changed: bool = False  # it wrote into an argument
    calls: Sequence[str] = ()  # the forbidden functions that it reached
    gradients: Encoded = None  # None if they were not asked for, or could not be taken
    printed: str = ""
    # The first of a task's outcomes also tells what the function did on the delicate case.
    on_delicate_case: Encoded = None  # None if there is none, or the call raised
    went_complex: bool = False  # it held a complex number there
