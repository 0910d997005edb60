"""What a student calls."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from threading import Timer
from types import FunctionType
from typing import TYPE_CHECKING, Any

from checker.blocks import Block, as_html, as_text
from checker.judge import Verdict
from checker.key import Key, visible_key
from checker.trial import try_answer

if TYPE_CHECKING:
    from checker.diagnosis import Diagnosis

_PATIENCE = 10  # seconds
_STILL_RUNNING = "Your function is still running. It may have a loop that never ends: press Stop, and see where it is."
_last_checked: dict[str, object] = {}  # by exercise, for a hint that is asked for by name
_hints_given: Counter[tuple[str, object]] = Counter()


def check(function: Callable[..., Any]) -> Verdict:
    """Try your answer to an exercise, and show what is right, or which mistake it makes and where."""
    key = _key_for(function)
    patience = Timer(_PATIENCE, print, [_STILL_RUNNING], {"file": sys.stdout, "flush": True})
    patience.start()
    try:
        verdict = _diagnose(key, function).verdict
    finally:
        patience.cancel()
    blocks = list(verdict.blocks)
    if verdict.states and not verdict.passed and (key.hints or verdict.lines):
        blocks = [*blocks, Block("prose", f"For a nudge, run hint({key.name}).")]
    _show(blocks, "passed" if verdict.passed else "failed" if verdict.states else "waiting")
    return verdict


def hint(function: Callable[..., Any] | str) -> None:
    """Show the next hint for an exercise. Run it again for a stronger one."""
    from checker.hints import hints_for

    key = _key_for(function)
    answer = function if callable(function) else _last_checked.get(key.name)
    diagnosis = None if answer is None else _diagnose(key, answer)
    hints = hints_for(key, diagnosis)
    # A new fault starts again from the gentlest hint.
    fault = key.name, diagnosis and (diagnosis.verdict.mistakes, diagnosis.verdict.kind)
    _hints_given[fault] = given = min(_hints_given[fault] + 1, len(hints))
    blocks = [] if hints else [Block("title", f"{key.name} has no hints.")]
    for number, (first, *rest) in enumerate(hints[:given], 1):
        blocks += [first._replace(text=f"Hint {number} of {len(hints)}: {first.text}"), *rest]
    _show(blocks, "waiting")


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
        verdict = _diagnose(_key_for(name), namespace.get(name)).verdict
        if not verdict.passed:
            raise AssertionError(verdict.message)


def _diagnose(key: Key, function: object) -> "Diagnosis":
    from checker.diagnosis import diagnose  # here, so that importing coursekit does not import torch

    _last_checked[key.name] = function
    return diagnose(key, function)


def _show(blocks: Sequence[Block], state: str) -> None:
    """As HTML in a notebook, unless somebody is capturing what is printed."""
    ipython, text = sys.modules.get("IPython"), as_text(blocks).lstrip()
    if ipython and hasattr(ipython.get_ipython(), "kernel") and hasattr(sys.stdout, "parent_header"):
        from IPython.display import display

        display({"text/plain": text, "text/html": as_html(blocks, state)}, raw=True)
    else:
        # A Windows console, or a pipe, may have no minus sign or sigma.
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))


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
    # A class or a loop is tried through a function that the lesson provides.
    for name, other in list(sys._getframe(2).f_globals.items()):
        if (
            isinstance(other, FunctionType)
            and names[0] in other.__code__.co_names
            and name.startswith("try_")
            and visible_key(name)
        ):
            raise ValueError(f"{names[0]} is tried through {name}. Run check({name}), or hint({name}).")
    raise ValueError(f"There is no exercise named {names[0]!r}. Keep the name that the lesson gives it.")
