"""`yours` and `made`, which let a demo use any answer that `check` accepts, in any order of cells."""

import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from checker.codec import decode, nodes
from checker.key import Key
from checker.loops import SECONDS_IN_A_DEMO, watching_loops
from checker.notebook.lookup import meant_by
from checker.notebook.short_errors import explained

_PATIENCE = 10  # seconds


def yours(function: Callable[..., Any]) -> Callable[..., Any]:
    """Your answer, with its result in the form that the exercise shows: a list for a generator, and so on.

    It also says so if one call is very slow, has a loop that does not end, or fails.
    """
    notebook = sys._getframe(1).f_globals
    key, tried = meant_by(function, notebook)
    if key.is_of_a_class or (callable(function) and tried is not function):  # the key does not describe its results
        return function
    answer: Any = tried
    example = None if key.task().calls else _fullest_result(key)
    slow = (
        f"Your {key.name} is right, but slow on an input of this size: one call has taken {_PATIENCE} seconds so far. "
        "Wait, or press Stop and look for work that it repeats or does not need."
    )

    def call(*arguments: Any, **keywords: Any) -> Any:
        is_training = any(getattr(value, "requires_grad", False) for value in (*arguments, *keywords.values()))
        if not is_training:
            arguments = tuple(map(_detached, arguments))
            keywords = {name: _detached(value) for name, value in keywords.items()}
        reminder = threading.Timer(_PATIENCE, print, args=[slow])
        reminder.start()
        try:
            with explained(answer), watching_loops([answer], SECONDS_IN_A_DEMO):
                result = answer(*arguments, **keywords)
                return result if is_training else _packaged_like(example, result)
        finally:
            reminder.cancel()

    return call


def made(*names: str) -> bool:
    """Whether an earlier cell has made these variables. If not, say so."""
    notebook = sys._getframe(1).f_globals
    missing = [name for name in names if notebook.get(name) is None]
    if missing:
        print(f"This cell needs `{missing[0]}`, which a cell above makes. Run that cell first.")
    return not missing


def _detached(argument: Any) -> Any:
    """An answer may call `requires_grad_()` on what it is given, and the notebook's tensor must not keep that."""
    return argument.detach() if hasattr(argument, "detach") else argument


def _fullest_result(key: Key) -> Any:
    """The reference's longest result, in which no list is likely to be empty."""
    kept = [outcome.value for outcome in key.expected if all("digest" not in node for node in nodes(outcome.value))]
    results = [decode(value) for value in kept]
    return max(results, key=lambda result: len(str(result)), default=None)


def _packaged_like(example: Any, value: Any) -> Any:
    """A value in the example's containers. `check` accepts a tuple for a list, or a sparse tensor for a dense one."""
    if isinstance(example, str):
        return value if isinstance(value, str) else "".join(map(str, _leaves(value)))
    if isinstance(example, int | float):
        return type(example)(_leaves(value)[0])
    if isinstance(example, dict):
        example_item = next(iter(example.values()), None)
        return {name: _packaged_like(example_item, item) for name, item in dict(value).items()}
    if type(example) is tuple:
        return tuple(map(_packaged_like, example, _items(value)))
    if isinstance(example, list) and example:
        items = _leaves(value) if isinstance(example[0], int) else _items(value)
        return [_packaged_like(example[0], item) for item in items]
    return value.detach().to_dense() if hasattr(value, "to_dense") else value


def _items(value: Any) -> Iterable[Any]:
    """What stands for the items of a list. A dictionary may be keyed by position, and one value may stand alone."""
    if isinstance(value, Mapping):
        return [value[position] for position in range(len(value))]
    if hasattr(value, "tolist"):
        value = value.tolist()
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _leaves(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return [leaf for item in _items(value) for leaf in _leaves(item)]
