"""What the checker asks of a library. A back end overrides the parts that apply to its own."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

from checker.backends.categories import Category
from checker.outcome import Encoded
from checker.values.digests import Place

if TYPE_CHECKING:
    from checker.codec import Encoder


def words(text: str) -> tuple[str, ...]:
    """A list of names, written with spaces between them."""
    return tuple(text.split())


@dataclass(frozen=True)
class Alias:
    """The usual name of a module. An edit may use it, whether or not the notebook has imported the module."""

    name: str
    module: ModuleType

    @property
    def import_statement(self) -> str:
        module_name = self.module.__name__
        return f"import {module_name}" if module_name == self.name else f"import {module_name} as {self.name}"


class Snapshot:
    """The contents of some modules at one moment, so that what a notebook patches can be put back."""

    def __init__(self, *modules: ModuleType) -> None:
        self._contents = [(vars(module), dict(vars(module))) for module in modules]

    def after_statement(self) -> None:
        """Take note of what one of the notebook's statements has done."""

    def restore(self) -> None:
        for current, original in self._contents:
            patched = {name: value for name, value in original.items() if current.get(name) is not value}
            current.update(patched)


class Backend:
    """One library's arrays, random numbers and switches."""

    array_classes: tuple[type, ...] = ()
    encoded_classes: tuple[type, ...] = ()  # all that `encode` takes

    # For the search, whose edits for a library are in the module beside its back end: `numpy_edits` for `numpy`.
    packages: tuple[str, ...] = ()  # the library's own, whose loops can be trusted to end
    aliases: tuple[Alias, ...] = ()
    categories: Mapping[Category, tuple[type, ...]] = {}  # of its values that are not arrays
    function_classes: tuple[type, ...] = ()  # those that `inspect.isroutine` does not cover
    allocating_calls: tuple[str, ...] = ()  # functions that make as much as a number tells them to
    outward_calls: tuple[str, ...] = ()  # functions that reach outside the process
    slow_calls: tuple[str, ...] = ()  # functions that take about a hundred microseconds, however small their values

    # Values.

    def size(self, array: Any) -> int:
        """How many entries an array has."""
        raise NotImplementedError

    def encode(self, value: Any, encoder: "Encoder", place: Place) -> Encoded:
        """One of the library's values as JSON. Unless it is an array, its "library" says who can decode it."""
        raise NotImplementedError

    def encode_as_array(self, items: Sequence[Any], encoder: "Encoder", place: Place) -> Encoded:
        """The digest that a list would have as an array. None if it can be none of this library's."""
        return None

    def decode(self, value: Encoded, decode: Callable[[Encoded], Any]) -> Any:
        """A fresh copy of what `encode` was given. `decode` is for its parts."""
        raise NotImplementedError

    def array(self, data: Sequence[Any], dtype: str, shape: Sequence[int]) -> Any:
        """A new array."""
        raise NotImplementedError

    def category(self, array: Any) -> Category:
        raise NotImplementedError

    def is_complex(self, array: Any) -> bool:
        raise NotImplementedError

    def axes(self, array: Any) -> int:
        """How many axes an array has."""
        raise NotImplementedError

    def as_count(self, array: Any) -> int:
        """The number that an array stands for as the argument of an allocating call, or 0."""
        return 0

    def detached(self, array: Any) -> Any:
        """An array without the record of how it was computed, which cannot be copied."""
        return array

    def entries(self, array: Any) -> list[Any]:
        """An array's entries, as one flat list of Python's own values."""
        raise NotImplementedError

    def rows(self, array: Any) -> Any:
        """An array whose items are what a loop would compute one at a time."""
        raise NotImplementedError

    def shaped_like(self, value: Any, model: Any) -> Any:
        """A value's numbers in the form of the array `model`. It may raise if they do not fit."""
        raise NotImplementedError

    # State.

    def seed(self, seed: int = 0) -> None:
        """Make the library's random numbers the same on every run."""

    def keeping_state(self) -> AbstractContextManager[object]:
        """A block after which the random state, and any default that an answer may set, is as it was."""
        return nullcontext()

    def undisturbed(self) -> AbstractContextManager[object]:
        """A block in which the library behaves as usual, and gives no warning, whatever the notebook has set."""
        return nullcontext()

    def snapshot(self) -> Snapshot:
        return Snapshot()

    # Calls.

    def watching(self, pattern: re.Pattern[str], calls: set[str]) -> AbstractContextManager[object]:
        """A block in which each function of the library whose name matches is added to `calls` when it is called."""
        raise NotImplementedError

    def watching_everywhere(self, pattern: re.Pattern[str], calls: set[str]) -> AbstractContextManager[object]:
        """A block that adds to `calls` what `watching` cannot see: the calls of other threads, and of compiled code."""
        return nullcontext()

    def gradients(self, function: Callable[..., Any], arguments: Sequence[Any]) -> list[Any] | None:
        """The gradient of the function's result for each argument that has one. None if the library takes none."""
        return None

    def adapted(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Callable[[], Any] | None:
        """A call of a function of this library's arrays on arguments that hold another's. None if they hold none."""
        return None
