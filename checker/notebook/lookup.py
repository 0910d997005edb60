"""Find the exercise that a student means by a function, or by a name."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

from checker.key import Key, visible_key
from checker.notebook.short_errors import NoSuchExercise, NotAnAnswer
from checker.reach import is_given


class Meant(NamedTuple):
    """An exercise, and the function that is to be tried for it."""

    key: Key
    function: object  # None if the notebook has none


def meant_by(given: object, notebook: Mapping[str, Any]) -> Meant:
    """What a student means by a function or its name. `notebook` has their variables.

    For a class or a loop that the lesson tries through a function of its own, it is that function.
    """
    if isinstance(given, str):
        name = given
        key = visible_key(name)
        function = notebook.get(name)
    elif callable(given):
        name = getattr(given, "__name__", "")
        key = _key_among_names(given, notebook)
        function = given
    else:
        raise NotAnAnswer(
            f"Expected the function itself, as in check(my_function), and got a {type(given).__name__}. "
            "If the name now holds something else, run your answer's cell again."
        )
    if key:
        return Meant(key, function)

    wrapper = _wrapper_of(name, notebook)
    if wrapper:
        return meant_by(wrapper, notebook)
    raise NoSuchExercise(f"There is no exercise named {name!r}. Keep the name that the lesson gives it.")


def _key_among_names(function: object, notebook: Mapping[str, Any]) -> Key | None:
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
