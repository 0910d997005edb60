"""Put the right value of one of the reference's steps in place of one of the student's expressions.

If the function then passes, all that follows that expression is right, and the fault lies in it or in what feeds it.
"""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from checker.backends import array_backend
from checker.backends.categories import BOOL, CODE, STR
from checker.codec import decode
from checker.key import Key
from checker.outcome import Encoded
from checker.search.data_flow import is_routine, suspects_behind, writers, written_by
from checker.search.edits.tables import loaded_table
from checker.search.runner import Function, Runner
from checker.search.trace import Trace
from checker.search.trees import Changes, called, expression, statements
from checker.values.parts import parts

_MOST_SHOWN = 2  # places in a finding


class Step(NamedTuple):
    """A named value of the reference, or its result."""

    name: str  # empty for a result
    values: Sequence[Encoded]  # one for each case


class Substitution(NamedTuple):
    """A place at which a right value made the function pass."""

    step: str  # empty for a result, and for a step whose sign had to be changed
    suspects: list[ast.AST]  # where the value was put in, then the lines that feed it and were not confirmed

    @property
    def is_sharp(self) -> bool:
        """Whether it narrows the fault down to what can be shown."""
        return len(self.suspects) <= _MOST_SHOWN


def steps_of(key: Key) -> list[Step]:
    """The key's steps, then its result, and then each item of the result if that is a tuple."""
    results = [outcome.value for outcome in key.expected]
    steps = [Step(name, values) for name, values in key.steps.items()]
    steps.append(Step("", results))
    if all(isinstance(result, dict) and result["type"] == "tuple" for result in results):
        items_by_case = [parts(result) for result in results]
        steps.extend(Step("", values) for values in zip(*items_by_case, strict=False))
    return steps


def substitute(runner: Runner, trace: Trace, cases: Sequence[int], budget: float) -> Substitution | None:
    """The earliest and smallest place at which a right value puts every case right."""
    steps = steps_of(runner.key)
    filler = _Filler(runner, cases)
    for node in trace.finished:
        changes = _opening_at(node, trace)
        if not changes:
            continue
        if runner.work > budget:
            break
        function = runner.build(changes, _fill_=filler.fill)
        if not function:
            continue
        manners = _MANNERS_IN_A_LOOP if trace.visits[node] > 1 else _MANNERS
        for manner in manners:
            for step in steps:
                if filler.puts_right(function, step, manner):
                    return Substitution("" if manner.negated else step.name, suspects_behind(node, trace))
    return None


@dataclass(frozen=True)
class _Manner:
    """How a step's value is put in."""

    negated: bool = False
    by_rows: bool = False  # each visit gets the next row


_MANNERS = (_Manner(), _Manner(negated=True))
_MANNERS_IN_A_LOOP = (*_MANNERS, _Manner(by_rows=True), _Manner(by_rows=True, negated=True))


class _Filler:
    """Gives a step's values to a function that calls `fill` in place of an expression."""

    def __init__(self, runner: Runner, cases: Sequence[int]) -> None:
        self._runner = runner
        self._cases = cases
        self._value: Encoded = None
        self._manner = _Manner()
        self._next_row = 0

    def puts_right(self, function: Function, step: Step, manner: _Manner) -> bool:
        """Whether the function is right on every case when it is given this step."""
        self._manner = manner
        for case in self._cases:
            self._value = step.values[case]
            self._next_row = 0
            if not self._runner.is_right(function, case):
                return False
        return True

    def fill(self, students_expression: Callable[[], Any]) -> Any:
        value = decode(self._value)
        if self._manner.by_rows:
            value = _rows(value)[self._next_row]
            self._next_row += 1
        if self._manner.negated:
            value = -value
        with suppress(Exception):  # the student may keep the same numbers in another shape
            model = students_expression()
            backend = array_backend(model)
            if backend:
                return backend.shaped_like(value, model)
        return value


def _rows(value: Any) -> Any:
    if isinstance(value, list):
        return value
    backend = array_backend(value)
    if not backend:
        raise TypeError("Only a list or an array has rows.")
    return backend.rows(value)


def _opening_at(node: ast.AST, trace: Trace) -> Changes | None:
    """The changes that let a value be put in for an expression. None if that is not worth a try."""
    if trace.category(node) in (BOOL, STR, CODE) or node in trace.confirmed or trace.is_cleared(node):
        return None
    if isinstance(node, ast.Name):
        return _opening_for_variable(node, trace)
    is_discarded = isinstance(trace.program.parents[node], ast.Expr)
    if is_discarded or _is_only_a_start(node):
        return None
    return {node: expression("_fill_(lambda: _0)", node)}


def _opening_for_variable(name: ast.Name, trace: Trace) -> Changes | None:
    """Changes that set a variable before this use, so one that was built up in place is right for all later uses."""
    statement = trace.program.statement(name)
    if not trace.is_local(name) or not writers(name, trace) or name.id in written_by(statement):
        return None
    return {statement: statements(f"{name.id} = _fill_(lambda: {name.id})\n_0", statement)}


def _is_only_a_start(node: ast.AST) -> bool:
    """Whether an expression is routine, and is not just a packaging of values that were computed."""
    has_items = bool(getattr(node, "elts", None))
    is_conversion = called(node) in loaded_table().conversions
    return is_routine(node) and not has_items and not is_conversion
