"""What a student calls."""

import os
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from coursekit._judge import Verdict, judge, not_attempted
from coursekit._key import Key, visible_key

_hints_given: Counter[str] = Counter()


def check(function: Callable[..., Any]) -> Verdict:
    """Try your answer to an exercise, and print what is right, or which mistake it makes."""
    key = _key_for(function)
    verdict = try_answer(key, function)
    print(verdict.message)
    if verdict.attempted and not verdict.passed and key.hints:
        print(f"  For a nudge, run hint({key.name}).")
    return verdict


def hint(function: Callable[..., Any] | str) -> None:
    """Print the next hint for an exercise. Run it again for a stronger one."""
    key = _key_for(function)
    _hints_given[key.name] = given = min(_hints_given[key.name] + 1, len(key.hints))
    for number, text in enumerate(key.hints[:given], 1):
        print(textwrap.fill(f"Hint {number} of {len(key.hints)}: {text}", 100, subsequent_indent="  "))
    if not key.hints:
        print(f"{key.name} has no hints.")


def ready(*functions: Callable[..., Any]) -> bool:
    """Whether these answers pass their checks. If not, say which ones this cell is waiting for."""
    waiting = []
    for function in functions:
        key = _key_for(function)
        if not try_answer(key, function).passed:
            waiting.append(key.name)
    if waiting:
        print(f"This cell needs {' and '.join(waiting)}. When `check` passes, run it again.")
    return not waiting


def validate(name: str, namespace: Mapping[str, Any]) -> None:
    """Make nbgrader's Validate button report what `check` finds. Anywhere else it does nothing."""
    if os.environ.get("NBGRADER_EXECUTION") == "validate":
        verdict = try_answer(_key_for(name), namespace.get(name))
        if not verdict.passed:
            raise AssertionError(verdict.message)


def try_answer(key: Key, function: object) -> Verdict:
    from coursekit._observe import observe  # here, so that importing coursekit does not import torch

    if not callable(function):
        return not_attempted(key.name, "There is no function of that name.")
    return judge(key, observe(function, key.task()))


def _key_for(function: object) -> Key:
    if isinstance(function, str):
        names = [function]
    elif callable(function):
        # A lambda or a wrapped function goes by the name that the notebook gave it.
        notebook = sys._getframe(2).f_globals
        names = [getattr(function, "__name__", ""), *(name for name, f in notebook.items() if f is function)]
    else:
        raise TypeError(
            f"Expected the function itself, as in check(cbow_forward), and got a {type(function).__name__}. "
            "If the name now holds something else, run your answer's cell again."
        )
    for name in names:
        if key := visible_key(name):
            return key
    raise ValueError(f"There is no exercise named {names[0]!r}. Keep the name that the lesson gives it.")
