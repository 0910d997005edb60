"""Watch one failing call, and note what each expression gave. That says which edits are worth a try."""

import ast
import inspect
import math
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
from torch import Tensor

from checker.codec import encode
from checker.readings import bare, is_broken, leaves, same
from checker.search.runner import TRIAL_FILE, Runner
from checker.search.trees import called, expression, is_read, rebuilt

_MOST_VISITS = 12
UNKNOWN = "unknown"  # it raised


def sort_of(value: Any) -> str:
    if isinstance(value, Tensor):
        return "tensor" if value.is_floating_point() else "ids" if value.ndim else "int"
    if isinstance(value, np.ndarray):
        return "array"
    if isinstance(value, bool | np.bool_):
        return "bool"
    for sort, types in _SORTS.items():
        if isinstance(value, types):
            return sort
    return "code" if isinstance(value, ModuleType | type) or inspect.isroutine(value) else "other"


_SORTS: dict[str, Any] = {
    "int": (int, np.integer),
    "float": (float, np.floating),
    "str": str,
    "dict": Mapping,
    "list": (list, tuple, range, set, Iterator, type({}.items()), type({}.keys()), type({}.values())),
}


class Trace:
    def __init__(self, runner: Runner, case: int, right_values: list[Any], watch_arguments: bool) -> None:
        """`right_values` are the encoded steps and results of the solution, on this case."""
        self.program, self.case = runner.program, case
        self.categories: dict[ast.AST, str] = {}  # of each expression that was reached
        self.axes: dict[ast.AST, int] = {}
        self.finished: dict[ast.AST, None] = {}  # in order
        self.visits: Counter[ast.AST] = Counter()
        self._nodes = [node for node in self.program.suspects if self._has_a_value(node)]
        self._numbers = {node: number for number, node in enumerate(self._nodes)}
        self._values: dict[ast.AST, list[Any]] = {}
        self._known: dict[str, str] = {}
        self.not_finite_at: ast.AST | None = None  # the first operation that gave an infinity or a NaN
        self.argument_writers: list[ast.AST] = []  # the statements that changed an argument
        self._as_they_were: Any = None
        self._last: ast.AST | None = None  # to begin or end
        self._open: list[ast.AST] = []
        self._variables: dict[ast.AST, dict[str, str]] = {}
        self._in_scope: dict[ast.AST, dict[str, str]] = {}
        self._own = {one: _bound_in(one.tree) for one in self.program.definitions}

        trees = {one.tree: self._watched(one.tree) for one in self.program.definitions}
        function = runner.build_from(trees, _enter_=self._enter, _leave_=self._leave)

        def watch(*arguments: Any) -> Any:
            self._arguments, self._as_they_were = arguments, encode(arguments) if watch_arguments else None
            result = function and function(*arguments)
            self._look_at_arguments()
            return result

        self.error = runner.run(watch, case)[1]
        self.raised_at = self._raiser(self.error) if self.error else None
        self.finished |= dict.fromkeys(reversed(self._open))
        right = [flat for value in right_values if _telling(flat := leaves(bare(value)))]
        self.confirmed = {node for node, seen in self._values.items() if _matches(seen, right)}
        read = {node.id for node in self.program.suspects if isinstance(node, ast.Name) and is_read(node)}
        self.unused = {name for names in self._own.values() for name in names} - read

    def variables(self, node: ast.AST, *sorts: str) -> list[str]:
        """The function's own variables of these sorts, or of any, that had a value when the node was reached."""
        if node not in self._in_scope:
            near = next((one for one in ast.walk(node) if one in self._variables), None)
            known, own = (
                self._known if near is None else self._variables[near],
                self._own[self.program.definition_of[node]],
            )
            self._in_scope[node] = {name: sort for name, sort in known.items() if name in own}
        return [name for name, sort in self._in_scope[node].items() if (sort in sorts if sorts else sort != "code")]

    def is_local(self, node: ast.Name) -> bool:
        return node.id in self._own[self.program.definition_of[node]]

    def notebook_arrays(self) -> list[ast.AST]:
        """Where the call read a tensor or an array of the notebook's, which no case can have set."""
        names = (node for node in self.categories if isinstance(node, ast.Name) and not self.is_local(node))
        return [node for node in names if isinstance(self.program.borrowed.get(node.id), Tensor | np.ndarray)]

    def category(self, node: ast.AST) -> str:
        return self.categories.get(node, UNKNOWN)

    def is_cleared(self, node: ast.AST) -> bool:
        """Whether it is a part of an expression that gave a right value."""
        return any(one in self.confirmed for one in self.program.ancestors(node))

    def _raiser(self, error: BaseException) -> ast.AST | None:
        """The innermost expression that began and never ended, unless a statement raised by itself."""
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == TRIAL_FILE
        ]
        if self._last and lines:
            statement = self.program.statement(self._last)
            is_open = bool(self._open) and self.program.statement(self._open[-1]) is statement
            if not is_open and statement.lineno <= lines[-1] <= (statement.end_lineno or 0):
                return statement
        return self._open[-1] if self._open else None

    def _has_a_value(self, node: ast.AST) -> bool:
        if not is_read(node) or isinstance(node, ast.Starred | ast.Slice | ast.FormattedValue | ast.Lambda):
            return False
        parent = self.program.parents[node]
        if (
            isinstance(parent, ast.Call)
            and node is parent.func
            or isinstance(parent, ast.JoinedStr | ast.FormattedValue)
        ):
            return False
        if isinstance(node, ast.Tuple) and any(isinstance(one, ast.Slice) for one in node.elts):
            return False
        if isinstance(parent, ast.Expr) and isinstance(node, ast.Constant):
            return False
        around = [node, *self.program.ancestors(node)]
        notes = {getattr(one, field, None) for one in around for field in ("annotation", "returns", "pattern")}
        return not any(one in notes or called(one) == "print" for one in around)

    def _watched(self, node: ast.AST) -> Any:
        new = rebuilt(node, self._watched)
        return expression(f"_leave_(_enter_({self._numbers[node]}), _0)", new) if node in self._numbers else new

    def _look_at_arguments(self) -> None:
        if self._as_they_were and self._last and (now := encode(self._arguments)) != self._as_they_were:
            self._as_they_were = now
            self.argument_writers.append(self.program.statement(self._last))

    def _enter(self, number: int) -> int:
        self._look_at_arguments()
        node = self._last = self._nodes[number]
        self._open.append(node)
        self.categories.setdefault(node, UNKNOWN)
        self.visits[node] += 1
        if self.visits[node] <= 3:
            self._known |= {name: sort_of(value) for name, value in sys._getframe(1).f_locals.items()}
            self._variables[node] = dict(self._known)
        return number

    def _leave(self, number: int, value: Any) -> Any:
        self._look_at_arguments()
        node = self._last = self._nodes[number]
        while self._open and self._open.pop() is not node:
            pass
        if node not in self.finished:
            self.finished[node], self.categories[node] = None, sort_of(value)
            self.axes[node] = value.ndim if isinstance(value, Tensor | np.ndarray) else 0
        if self.visits[node] <= _MOST_VISITS and isinstance(value, Tensor | np.ndarray | list | dict | float):
            self._values.setdefault(node, []).append(flat := leaves(bare(encode(value))))
            if not self.not_finite_at and is_broken(flat) and isinstance(node, ast.BinOp | ast.Call):
                self.not_finite_at = None if re.search(r"\binf\b", ast.unparse(node)) else node
        return value


def _bound_in(tree: ast.AST) -> set[str]:
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and not is_read(node)}
    return names | {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}


def _telling(flat: list[Any]) -> bool:
    """Zeros, ones and the like are matched by accident."""
    return len(set(flat)) > 1 or any(isinstance(x, float) and math.isfinite(x) and x % 0.5 for x in flat)


def _matches(seen: list[list[Any]], right: list[list[Any]]) -> bool:
    """Whether an expression gave a right value each time, or gave its rows one by one."""
    joined = [leaf for flat in seen for leaf in flat]
    return any(same(joined, one) or all(same(flat, one) for flat in seen) for one in right)
