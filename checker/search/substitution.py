"""Put the right value of one of the solution's steps in place of one of the student's expressions.

If the function then passes, all that follows that expression is right, and the fault lies in it or in what feeds it.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from checker.backends.categories import UNKNOWN
from checker.codec import decode
from checker.key import Key
from checker.readings import parts
from checker.search.runner import Runner
from checker.search.trace import Trace
from checker.search.trees import Changes, called, expression, is_read, root_name, statements

_REPLACEABLE = ("tensor", "array", "float", "ids", "list", "dict", "int", "other", UNKNOWN)
# A line that only starts a container or takes a size is seldom the one at fault.
_ROUTINE = ("zeros", "zeros_like", "empty", "empty_like", "clone", "copy", "len", "numel", "size", "tolist")


class Step(NamedTuple):
    name: str  # empty for a result
    values: Sequence[Any]  # encoded, one for each case


class Substitution(NamedTuple):
    step: str
    suspects: list[ast.AST]  # where the value was put in, then the lines that feed it and were not confirmed

    @property
    def is_sharp(self) -> bool:
        """Whether it narrows the fault down to what can be shown."""
        return len(self.suspects) <= 2


def steps_of(key: Key) -> list[Step]:
    results = [outcome.value for outcome in key.expected]
    steps = [*(Step(name, values) for name, values in key.steps.items()), Step("", results)]
    if all(isinstance(result, dict) and result["type"] == "tuple" for result in results):
        steps += [Step("", values) for values in zip(*map(parts, results), strict=False)]
    return steps


@dataclass
class _Filler:
    """What a trial calls in place of the expression."""

    value: Any = None
    sign: int = 1
    by_rows: bool = False  # in a loop, each visit gets the next row
    visits: int = 0

    def __call__(self, own: Callable[[], Any]) -> Any:
        value = decode(self.value)
        if self.by_rows:
            value = (value if isinstance(value, list) or value.ndim < 3 else value.flatten(0, 1))[self.visits]
            self.visits += 1
        value = value if self.sign == 1 else -value
        with suppress(Exception):  # the student may keep the same numbers in another shape
            if isinstance(like := own(), Tensor) and isinstance(value, Tensor | np.ndarray):
                value = torch.as_tensor(value).reshape(like.shape)
                return value.bool() if like.dtype == torch.bool else value
            if isinstance(like, np.ndarray):
                return np.asarray(value).reshape(like.shape)
        return value


def substitute(runner: Runner, trace: Trace, order: Sequence[int], budget: float) -> Substitution | None:
    """The earliest and smallest place at which a right value mends every case."""
    steps, filler = steps_of(runner.key), _Filler()

    def mends(function: Any, step: Step) -> bool:
        for case in order:
            filler.value, filler.visits = step.values[case], 0
            if not runner.is_right(function, case):
                return False
        return True

    for node, changes in _places(trace):
        if runner.work > budget:
            break
        if function := runner.build(changes, _fill_=filler):
            ways = [(1, False), (-1, False)] + [(1, True), (-1, True)] * (trace.visits[node] > 1)
            for filler.sign, filler.by_rows in ways:
                if step := next((step for step in steps if mends(function, step)), None):
                    return Substitution(step.name if filler.sign == 1 else "", _suspects(node, trace))
    return None


def _places(trace: Trace) -> Iterator[tuple[ast.AST, Changes]]:
    program = trace.program
    for node in trace.finished:
        if trace.category(node) not in _REPLACEABLE or node in trace.confirmed or trace.is_cleared(node):
            continue
        if not isinstance(node, ast.Name):
            is_a_start = _is_routine(node) and not getattr(node, "elts", None) and called(node) != "tolist"
            if not is_a_start and not isinstance(program.parents[node], ast.Expr):
                yield node, {node: expression("_fill_(lambda: _0)", node)}
        elif trace.is_local(node) and _writers(node, trace) and node.id not in _written_by(program.statement(node)):
            # A variable that was built up in place is mended for all its later uses at once.
            statement = program.statement(node)
            yield node, {statement: statements(f"{node.id} = _fill_(lambda: {node.id})\n_0", statement)}


def _suspects(node: ast.AST, trace: Trace) -> list[ast.AST]:
    found: list[ast.AST] = [] if _is_routine(node) else [node]
    waiting: list[Any] = [node]
    for one in waiting:
        for name in ast.walk(one):
            if isinstance(name, ast.Name) and name not in trace.confirmed and not trace.is_cleared(name):
                waiting += [writer for writer in _writers(name, trace) if writer not in waiting]
    for writer in waiting[1:]:
        is_plain = isinstance(writer, ast.Assign) and not isinstance(writer.targets[0], ast.Subscript)
        part = writer.value if is_plain or isinstance(writer, ast.Return) else writer
        found += [] if _is_routine(part) else [part]
    # Of a long chain, the first line to go astray says more than the last but one.
    rest = sorted(found[1:], key=lambda one: (trace.category(one) == "int", trace.program.line_order(one)))
    return [*found[:1], *rest] or waiting[1:2] or [node]


def _writers(name: ast.Name, trace: Trace) -> list[ast.stmt]:
    """The lines that gave this variable its value, last first."""
    program, here = trace.program, trace.program.statement(name)
    if not is_read(name):
        return []
    if not trace.is_local(name):  # a helper gives what it returns
        returns = (node for node in program.suspects if isinstance(node, ast.Return) and node.value in trace.categories)
        return [node for node in returns if program.definition_of[node].name == name.id]
    lines = (node for node in reversed(program.suspects) if isinstance(node, ast.stmt) and node is not here)
    earlier = (
        node
        for node in lines
        if program.definition_of[node] is program.definition_of[name] and node.lineno <= here.lineno
    )
    return [node for node in earlier if name.id in _written_by(node)]


def _written_by(node: Any) -> set[str | None]:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return {root_name(node.value.func)}
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return set()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {root_name(one) for target in targets for one in getattr(target, "elts", [target])}


def _is_routine(node: Any) -> bool:
    if isinstance(node, ast.Tuple | ast.List | ast.Dict):
        return all(map(_is_routine, getattr(node, "elts", [])))
    is_shape = "shape" in (getattr(node, "attr", ""), getattr(getattr(node, "value", None), "attr", ""))
    if isinstance(node, ast.ListComp):
        return isinstance(node.elt, ast.Constant)
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List)
    return isinstance(node, ast.Constant | ast.Name) or called(node) in _ROUTINE or is_shape
