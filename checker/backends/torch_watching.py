"""See which of torch's functions an answer reaches. No one place sees every call.

A function mode sees a call from Python, under the name that the student used, but only in its own thread. The
dispatcher sees the operators that any thread or TorchScript runs. Autograd is no operator, so its entrances are
watched as well.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from checker.backends.patching import replaced

_NAMESPACE = "aten"
# Every call of an operator passes this stage of the dispatcher, where only those that make new tensors have a kernel.
_STAGE = "BackendSelect"
_LATER_STAGES = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
# The functions through which every use of autograd from Python passes, by the name that a ban knows each by.
_ENTRANCES = {
    "backward": (torch.autograd, "_engine_run_backward"),
    "make_dual": (torch.autograd.forward_ad, "make_dual"),
}


class _ThreadState(threading.local):
    # While a function that the mode has seen is running, the operators are its inner workings: `mean` runs `sum`.
    is_in_a_seen_call = False


_thread = _ThreadState()


class FunctionWatcher(TorchFunctionMode):
    """A mode that adds to `calls` each function whose name matches, however it was spelt or imported."""

    def __init__(self, pattern: re.Pattern[str], calls: set[str]) -> None:
        super().__init__()
        self._pattern = pattern
        self._calls = calls

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "").partition(".")[0]  # an operator's name may end in its overload's
        if self._pattern.search(name):
            self._calls.add(name)
        _thread.is_in_a_seen_call = True
        try:
            return func(*args, **(kwargs or {}))
        finally:
            _thread.is_in_a_seen_call = False


@contextmanager
def watching_the_process(pattern: re.Pattern[str], calls: set[str]) -> Iterator[None]:
    """A block in which each operator or entrance whose name matches is added to `calls`, whoever runs it."""
    with ExitStack() as stack:
        for name in filter(pattern.search, _ENTRANCES):
            module, attribute = _ENTRANCES[name]
            stack.enter_context(replaced(module, attribute, _reporting(getattr(module, attribute), name, calls)))
        library = stack.enter_context(torch.library._scoped_library(_NAMESPACE, "IMPL"))
        for operator in _operators_matching(pattern):
            has_a_kernel = torch._C._dispatch_has_kernel_for_dispatch_key(f"{_NAMESPACE}::{operator}", _STAGE)
            if not has_a_kernel:
                library.impl(operator, _reporting_kernel(operator, calls), _STAGE, with_keyset=True)
        yield


def _reporting(function: Callable[..., Any], name: str, calls: set[str]) -> Callable[..., Any]:
    """A function that adds the name to `calls`, and passes the call on."""

    def report(*args: Any, **kwargs: Any) -> Any:
        if not _thread.is_in_a_seen_call:
            calls.add(name)
        return function(*args, **kwargs)

    return report


def _reporting_kernel(operator: str, calls: set[str]) -> Callable[..., Any]:
    name, _, overload = operator.partition(".")

    def pass_on(stages: Any, /, *args: Any, **kwargs: Any) -> Any:
        overloads = getattr(torch.ops.aten, name)
        return getattr(overloads, overload or "default").redispatch(stages & _LATER_STAGES, *args, **kwargs)

    return _reporting(pass_on, name, calls)


@cache
def _operators_matching(pattern: re.Pattern[str]) -> list[str]:
    operators = []
    for name in filter(pattern.search, _OPERATORS):
        operators += _OPERATORS[name]
    return operators


def _list_operators() -> dict[str, list[str]]:
    """Each of torch's own operators with its overloads: `{"add": ["add.Tensor", ...]}`."""
    by_name = defaultdict(list)
    for full_name in torch._C._dispatch_get_all_op_names():
        namespace, _, operator = full_name.partition("::")
        if namespace == _NAMESPACE:
            by_name[operator.partition(".")[0]].append(operator)
    return dict(by_name)


_OPERATORS = _list_operators()  # on import, so that the grader does it once, and not in every child
