"""What lets a demo use any answer that `check` accepts, in any order of cells."""

import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from checker.key import visible_key
from checker.notebook.short_errors import explained

_PATIENCE = 10  # seconds


def yours(function: Callable[..., Any]) -> Callable[..., Any]:
    """Your answer, with its result in the form that the exercise shows: a list for a generator, and so on.

    It also says so if one call is very slow, or fails.
    """
    from checker.codec import decode  # here, so that importing coursekit does not import torch

    notebook = sys._getframe(1).f_globals
    names = [getattr(function, "__name__", ""), *(name for name, f in notebook.items() if f is function)]
    key = next(filter(None, map(visible_key, names)), None)
    if key is None:
        raise ValueError(f"There is no exercise named {names[0]!r}.")
    example = max((decode(outcome.value) for outcome in key.expected), key=lambda value: len(str(value)))
    slow = (
        f"Your {key.name} is right, but slow on an input of this size: one call has taken {_PATIENCE} seconds so far. "
        "Wait, or press Stop and look for work that it repeats or does not need."
    )

    def call(*arguments: Any) -> Any:
        training = any(getattr(one, "requires_grad", False) for one in arguments)
        # An answer may call `requires_grad_()` on what it is given, and the notebook's tensor must not keep that.
        given = [one.detach() if hasattr(one, "detach") and not training else one for one in arguments]
        timer = threading.Timer(_PATIENCE, print, [slow])
        timer.start()
        try:
            with explained(function):
                result = function(*given)
                return result if training else _like(example, result)
        finally:
            timer.cancel()

    return call


def made(*names: str) -> bool:
    """Whether an earlier cell has made these variables. If not, say so."""
    notebook = sys._getframe(1).f_globals
    missing = [name for name in names if notebook.get(name) is None]
    if missing:
        print(f"This cell needs `{missing[0]}`, which a cell above makes. Run that cell first.")
    return not missing


def _like(example: Any, value: Any) -> Any:
    """`check` overlooks packaging, such as a tuple for a list or a sparse tensor for a dense one."""
    if isinstance(example, str):
        return value if isinstance(value, str) else "".join(map(str, _leaves(value)))
    if isinstance(example, int | float):
        return type(example)(_leaves(value)[0])
    if isinstance(example, dict):
        return {word: _like(next(iter(example.values())), item) for word, item in dict(value).items()}
    if isinstance(example, tuple):
        return tuple(map(_like, example, _items(value)))
    if isinstance(example, list):
        items = _leaves(value) if isinstance(example[0], int) else _items(value)
        return [_like(example[0], item) for item in items]
    return value.detach().to_dense() if hasattr(value, "to_dense") else value


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, Mapping):
        return [value[place] for place in range(len(value))]
    if hasattr(value, "tolist"):
        value = value.tolist()
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _leaves(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return [leaf for item in _items(value) for leaf in _leaves(item)]
