"""Checks that are woven into the student's code, so that no edit of it can loop or allocate without end.

They count steps and sizes, and not seconds, so a search gives the same result on a busy machine.
"""

import ast
import itertools
import math
import queue
import time
from typing import Any

import numpy as np
from torch import Tensor

from checker.search.trees import called, changed, expression, rebuilt, statements

_LARGEST_COUNT = 2_000
_SEQUENCES = (list, tuple, str, bytes, range, dict, set)
_ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)
# Calls that make as much as a number tells them to.
_ALLOCATING = set(
    """zeros ones empty full eye identity arange linspace rand randn randint randperm new_zeros new_ones new_empty
    new_full repeat repeat_interleave tile expand one_hot bincount pad pow factorial multinomial choices Embedding
    Linear Tensor DoubleTensor FloatTensor LongTensor ndindex""".split()  # noqa: SIM905
)
# Calls by which torch, NumPy or a library reach outside the process.
_OUTWARD = {"save", "savez", "savez_compressed", "savetxt", "savefig", "tofile", "dump", "memmap", "to_csv"}


class Overrun(BaseException):
    """No `except Exception` of the student's can catch it."""


def _overrun(*_arguments: object) -> None:
    raise Overrun


class Meter:
    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.ticks = 0  # in all
        self.tick_limit = 0  # where the present call must end
        self.largest = 0  # the largest value met so far
        self.size_limit = 1_000_000

    def names(self) -> dict[str, Any]:
        return {"_tick_": self.tick, "_small_": self.small, "_count_": self.count, "_times_": self.times}

    def tick(self) -> bool:
        self.ticks += 1
        if self.ticks > self.tick_limit or time.process_time() > self.deadline:
            raise Overrun
        return True

    def small(self, value: Any) -> Any:
        self.ticks += 1
        if isinstance(value, Tensor):
            size = value.numel()
        elif isinstance(value, _SEQUENCES):
            size = len(value)
        elif isinstance(value, int):
            size = value.bit_length()
        elif isinstance(value, np.ndarray):
            size = value.size
        elif isinstance(value, queue.Queue):  # nobody else will ever fill it or empty it
            for condition in (value.not_empty, value.not_full, value.all_tasks_done):
                vars(condition)["wait"] = _overrun
            size = value.qsize()
        else:
            return itertools.islice(value, self.size_limit + 1) if isinstance(value, _ENDLESS) else value
        if size > self.largest:
            if size > self.size_limit:
                raise Overrun
            self.largest = size
        return value

    def count(self, value: Any) -> Any:
        number: Any
        if isinstance(value, Tensor) and value.numel() and not value.is_floating_point():
            number = value.max().item()
        elif isinstance(value, tuple | list) and all(isinstance(one, int) for one in value):
            number = math.prod(value)
        else:
            number = value if isinstance(value, int | np.integer) else 0
        if number > _LARGEST_COUNT:
            raise Overrun
        return value

    def times(self, a: Any, b: Any) -> Any:
        if isinstance(a, _SEQUENCES) or isinstance(b, _SEQUENCES):
            self.count(b if isinstance(a, _SEQUENCES) else a)
        return self.small(a * b)


class Instrumenter:
    """It remembers each node, since one edit leaves most of a tree as it was."""

    def __init__(self) -> None:
        self._woven: dict[ast.AST, Any] = {}

    def __call__(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Name | ast.Constant):
            return node
        if node not in self._woven:
            self._woven[node] = _guarded(rebuilt(node, self))
        return self._woven[node]


_CALLS = {name: expression(f"_{name}_()") for name in ("tick", "small", "count", "times", "inert")}
_TICK = statements("_tick_()")[0]


def _through(guard: str, *values: Any) -> Any:
    if isinstance(values[0], ast.Starred):
        return changed(values[0], value=_through(guard, values[0].value))
    return ast.copy_location(changed(_CALLS[guard], args=list(values)), values[0])


def _guarded(node: Any) -> Any:
    if isinstance(node, ast.Call):
        if called(node) in _OUTWARD:
            return _CALLS["inert"]
        if called(node) in _ALLOCATING:
            node.args = [_through("count", one) for one in node.args]
            node.keywords = [changed(one, value=_through("count", one.value)) for one in node.keywords]
        elif called(node) == "extend":
            node.args = [_through("small", one) for one in node.args]
        return _through("small", node)
    if isinstance(node, ast.BinOp):
        if isinstance(node.op, ast.Mult):
            return ast.copy_location(_through("times", node.left, node.right), node)
        if isinstance(node.op, ast.Pow | ast.LShift):
            node.right = _through("count", node.right)
        return _through("small", node)
    if isinstance(node, ast.AugAssign):
        if isinstance(node.op, ast.Mult | ast.Pow | ast.LShift):
            node.value = _through("count", node.value)
        return [node, changed(_TICK, value=_through("small", changed(node.target, ctx=ast.Load())))]
    if isinstance(node, ast.JoinedStr | ast.List | ast.Tuple) and _can_double(node):
        return _through("small", node)
    if isinstance(node, ast.For | ast.While | ast.FunctionDef):
        node.body = [_TICK, *node.body]
    elif isinstance(node, ast.comprehension):
        node.ifs = [_CALLS["tick"], *node.ifs]
    elif isinstance(node, ast.Lambda):
        node.body = expression("_tick_() and _0", node.body)
    elif isinstance(node, ast.ExceptHandler) and getattr(node.type, "id", "BaseException") == "BaseException":
        node.type = node.type if isinstance(node.type, ast.Tuple) else expression("Exception")  # so that Stop works
    return node


def _can_double(node: Any) -> bool:
    if isinstance(node, ast.JoinedStr):
        return sum(isinstance(one, ast.FormattedValue) for one in node.values) > 1
    return isinstance(node.ctx, ast.Load) and any(isinstance(one, ast.Starred) for one in node.elts)
