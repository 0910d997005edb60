"""Call a student's function and record what happened. This module knows no answers."""

import io
import linecache
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from coursekit._codec import decode, encode
from coursekit._key import Outcome

FORBIDDEN = {
    "softmax": re.compile(r"softm(ax|in)|log(cum)?sumexp|cross_entropy"),
    "autograd": re.compile(r"^_?(backward|grad|make_dual)$"),
}


def observe(function: Callable[..., Any], task: dict[str, Any]) -> list[Outcome]:
    """One outcome for each of the task's cases."""
    outcomes = []
    with _undisturbed():
        for number, case in enumerate(task["cases"]):
            outcome = _call(function, case, task["forbidden"])
            if number in task["differentiate"] and "value" in outcome:
                outcome["gradients"] = _gradients(function, case)
            outcomes.append(outcome)
            if ran_out_of_memory(outcome.get("error", "")):  # once is slow enough
                return outcomes + [outcome] * (len(task["cases"]) - len(outcomes))
    return outcomes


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
        outcome: Outcome = {"value": encode(result)}
        if not _unchanged(encode(arguments), case):
            outcome["changed"] = True
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # exit() too
        outcome = {"error": describe_error(error), **_place(error, function)}
    if watcher and watcher.calls:
        outcome["calls"] = sorted(watcher.calls)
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


def _place(error: BaseException, function: Callable[..., Any]) -> dict[str, str]:
    """The last function and line of the student's own that the error passed through."""
    own = getattr(function, "__globals__", None)
    place = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is own:
            source = linecache.getline(frame.f_code.co_filename, line)
            place = {"function": frame.f_code.co_name, "line": source.strip()[:200]}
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


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A right answer may print or warn, and nbgrader gives nothing to a test that writes to stderr."""
    with (
        redirect_stdout(_Sink()),
        redirect_stderr(_Sink()),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        warnings.simplefilter("ignore")
        yield
