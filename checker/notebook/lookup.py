"""Find the exercise that a student means by a function, or by a name."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any

from checker.key import Key, visible_key
from checker.reach import is_given


def key_for(function: object, notebook: Mapping[str, Any]) -> Key:
    """The key of the exercise that this function answers, or that this string names. `notebook` has its variables."""
    if isinstance(function, str):
        name = function
        key = visible_key(name)
    elif callable(function):
        name = getattr(function, "__name__", "")
        key = key_among_names(function, notebook)
    else:
        raise TypeError(
            f"Expected the function itself, as in check(my_function), and got a {type(function).__name__}. "
            "If the name now holds something else, run your answer's cell again."
        )
    if key:
        return key

    wrapper = _wrapper_of(name, notebook)
    if wrapper:
        raise ValueError(f"{name} is tried through {wrapper}. Run check({wrapper}), or hint({wrapper}).")
    raise ValueError(f"There is no exercise named {name!r}. Keep the name that the lesson gives it.")


def key_among_names(function: object, notebook: Mapping[str, Any]) -> Key | None:
    """The key for a function's own name, or else for one that the notebook gave it, as it would to a lambda."""
    aliases = [name for name, value in notebook.items() if value is function]
    for name in (getattr(function, "__name__", ""), *aliases):
        key = visible_key(name)
        if key:
            return key
    return None


def _wrapper_of(name: str, notebook: Mapping[str, Any]) -> str | None:
    """The exercise that the lesson gives whole, in order to try the student's class or loop of this name."""
    for candidate, value in list(notebook.items()):
        uses_it = isinstance(value, FunctionType) and name in value.__code__.co_names
        if uses_it and is_given(value) and visible_key(candidate):
            return candidate
    return None
