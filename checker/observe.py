"""Call a student's function and record what happened. This module knows no answers."""

import io
import linecache
import random
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from checker.codec import decode, encode
from checker.outcome import Outcome, Raised, Task

FORBIDDEN = {
    "softmax": re.compile(r"softm(ax|in)|log(cum)?sumexp|cross_entropy"),
    "autograd": re.compile(r"^_?(backward|grad|make_dual)$"),
}
_MOST_PRINTED = 800
_MOST_PRINTED_LINES = 15


def observe(function: Callable[..., Any], task: Task) -> list[Outcome]:
    """One outcome for each of the task's cases."""
    outcomes = []
    with undisturbed():
        for number in range(len(task.cases)):
            outcomes.append(outcome := observe_case(function, task, number))
            if outcome.error and ran_out_of_memory(outcome.error.text):  # once is slow enough
                return outcomes + [outcome] * (len(task.cases) - len(outcomes))
    return outcomes


def observe_case(function: Callable[..., Any], task: Task, number: int) -> Outcome:
    case, listener = task.cases[number], _Listener()
    with redirect_stdout(listener), redirect_stderr(listener):
        outcome = _call(function, case, task.forbidden)
    if task.listen and listener.heard:
        outcome = replace(outcome, printed=listener.excerpt())
    if number in task.differentiate and not outcome.error:
        outcome = replace(outcome, gradients=_gradients(function, case))
    return outcome


def ran_out_of_memory(error: str) -> bool:
    return bool(re.search(r"MemoryError|can't allocate memory|bad_alloc", error))


def describe_error(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip().partition("\n")[0][:300]


def _call(function: Callable[..., Any], case: list[Any], forbidden: str | None) -> Outcome:
    arguments = decode(case)
    watcher = _Watcher(FORBIDDEN[forbidden]) if forbidden else None
    try:
        with watcher or nullcontext():
            result = function(*arguments)
        outcome = Outcome(encode(result), changed=not _unchanged(encode(arguments), case))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # exit() too
        outcome = Outcome(error=Raised(describe_error(error), **_place(error, function)))
    if watcher and watcher.calls:
        outcome = replace(outcome, calls=sorted(watcher.calls))
    return outcome


def _unchanged(after: Any, before: Any) -> bool:
    """Nudging an entry and nudging it back may leave a rounding error, which is no change."""
    if after == before:
        return True
    if isinstance(after, dict) and isinstance(before, dict):
        return _unchanged(list(after.values()), list(before.values()))
    if isinstance(after, list) and isinstance(before, list):
        return len(after) == len(before) and all(map(_unchanged, after, before))
    return isinstance(after, float) and isinstance(before, float) and abs(after - before) < 1e-12


def _gradients(function: Callable[..., Any], case: list[Any]) -> Any:
    """Autograd's gradient for each matrix, or None if the result is cut off from them."""
    arguments = decode(case)
    inputs = [x.requires_grad_() for x in arguments if isinstance(x, torch.Tensor) and x.is_floating_point()]
    try:
        result = function(*arguments).flatten()
        # Unequal weights, since the plain sum of a normalised vector hides its gradient.
        total = (result * torch.arange(1, len(result) + 1)).sum()
        return encode(list(torch.autograd.grad(total, inputs, allow_unused=True)))
    except (Exception, SystemExit):
        return None


def _place(error: BaseException, function: Callable[..., Any]) -> dict[str, Any]:
    """The last function and line of the student's own that the error passed through."""
    own = getattr(function, "__globals__", None)
    place: dict[str, Any] = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is own:
            source = linecache.getline(frame.f_code.co_filename, line)
            place = {"function": frame.f_code.co_name, "line": source.strip()[:200]}
            if isinstance(error, NotImplementedError):  # is there code below it, in the same block?
                below = linecache.getlines(frame.f_code.co_filename)[line:]
                code = next((text for text in below if text.strip() and not text.lstrip().startswith("#")), "")
                place["code_below"] = code.startswith(source[: len(source) - len(source.lstrip())] or "\0")
    return place


class _Watcher(TorchFunctionMode):
    """Sees each call into torch, however it was spelt or imported."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        super().__init__()
        self.pattern = pattern
        self.calls: set[str] = set()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self.pattern.search(name := getattr(func, "__name__", "")):
            self.calls.add(name)
        return func(*args, **(kwargs or {}))


class _Listener(io.TextIOBase):
    """Keeps the start of what is written, and swallows the rest."""

    heard = ""

    def write(self, text: str) -> int:
        if len(self.heard) <= _MOST_PRINTED:
            self.heard += text[: _MOST_PRINTED + 1]
        return len(text)

    def excerpt(self) -> str:
        start = "".join(self.heard[:_MOST_PRINTED].splitlines(keepends=True)[:_MOST_PRINTED_LINES])
        return start if start == self.heard else f"{start.rstrip()}\n..."


@contextmanager
def keeping_state() -> Iterator[None]:
    """The notebook's later cells get the random numbers, and the default dtype, that they would have got."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state(), torch.get_default_dtype()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])
        torch.set_default_dtype(states[3])


@contextmanager
def undisturbed() -> Iterator[None]:
    """A right answer may print or warn, and nbgrader gives nothing to a test that writes to stderr."""
    with (
        redirect_stdout(_Listener()),
        redirect_stderr(_Listener()),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        warnings.simplefilter("ignore")
        yield
