"""Put guards into the student's code: calls of the `Meter`, around all that can loop, grow or reach outside."""

import ast
from collections.abc import Callable, Container
from typing import Any

from checker.backends import loaded_backends
from checker.search.trees import called, changed, expression, rebuilt, statements

INERT_NAME = "_inert_"  # what instrumented code calls in place of a function that reaches outside
_ADDING_CALLS = ("append", "extend", "insert", "heappush")

_TICK = expression("_tick_()")
_TICK_STATEMENT = statements("_tick_()")[0]
_COUNT_SLOW_CALL = expression("_slow_()")
_CHECK_SIZE = expression("_size_()")
_HOLD = expression("_hold_()")
_CHECK_HELD = expression("_held_()")
_CHECK_COUNT = expression("_count_()")
_MULTIPLY = expression("_times_()")
_DO_NOTHING = expression(f"{INERT_NAME}()")


class Instrumenter:
    """Puts guards into trees. It remembers the `originals`, since one edit leaves most of a tree as it was."""

    def __init__(self, originals: Container[ast.AST]) -> None:
        self._originals = originals
        self._instrumented: dict[ast.AST, Any] = {}
        self._allocating_calls: set[str] = set()
        self._outward_calls: set[str] = set()
        self._slow_calls: set[str] = set()
        for backend in loaded_backends():
            self._slow_calls.update(backend.slow_calls)
            self._allocating_calls.update(backend.allocating_calls)
            self._outward_calls.update(backend.outward_calls)
        # Each of these is given a fresh copy of a node, which it may change.
        self._guard_by_class: dict[type, Callable[[Any], Any]] = {
            ast.Call: self._guard_call,
            ast.BinOp: _guard_operation,
            ast.Assign: _guard_assignment,
            ast.AugAssign: _guard_update,
            ast.JoinedStr: _guard_text,
            ast.List: _guard_unpacking,
            ast.Tuple: _guard_unpacking,
            ast.For: _guard_body,
            ast.While: _guard_body,
            ast.FunctionDef: _guard_body,
            ast.comprehension: _guard_comprehension,
            ast.Lambda: _guard_lambda,
            ast.ExceptHandler: _guard_handler,
        }

    def instrument(self, node: ast.AST) -> Any:
        """A copy of a tree, with guards."""
        if isinstance(node, (ast.Name, ast.Constant)):
            return node
        if node in self._instrumented:
            return self._instrumented[node]
        copy = rebuilt(node, self.instrument)
        guard = self._guard_by_class.get(type(node))
        guarded = guard(copy) if guard else copy
        if node in self._originals:  # to keep every edit's nodes would only give the garbage collector work
            self._instrumented[node] = guarded
        return guarded

    def _guard_call(self, call: ast.Call) -> ast.expr:
        name = called(call)
        if name in self._outward_calls:
            return _DO_NOTHING
        if name in self._allocating_calls:
            call.args = [_through(_CHECK_COUNT, argument) for argument in call.args]
            call.keywords = [changed(keyword, value=_through(_CHECK_COUNT, keyword.value)) for keyword in call.keywords]
        elif name in _ADDING_CALLS and call.args:  # it returns nothing to measure
            call.args[-1] = _through(_HOLD, _through(_CHECK_SIZE, call.args[-1]))
            return _through(_CHECK_HELD, call)
        return _through(_CHECK_SIZE, _through(_COUNT_SLOW_CALL, call) if name in self._slow_calls else call)


def _through(guard: ast.Call, value: ast.expr, *more: ast.expr) -> Any:
    """A call of a guard on a value."""
    if isinstance(value, ast.Starred):
        return changed(value, value=_through(guard, value.value))
    return ast.copy_location(changed(guard, args=[value, *more]), value)


def _guard_operation(operation: ast.BinOp) -> ast.expr:
    if isinstance(operation.op, ast.Mult):
        return ast.copy_location(_through(_MULTIPLY, operation.left, operation.right), operation)
    if isinstance(operation.op, ast.Pow | ast.LShift):
        operation.right = _through(_CHECK_COUNT, operation.right)
    return _through(_CHECK_SIZE, operation)


def _guard_assignment(assignment: ast.Assign) -> list[ast.stmt]:
    """An assignment whose value is noted. That of a call or an operation is noted already."""
    if not isinstance(assignment.value, ast.Call):
        assignment.value = _through(_CHECK_SIZE, assignment.value)
    if not isinstance(assignment.targets[0], ast.Subscript):
        return [assignment]
    assignment.value = _through(_HOLD, assignment.value)
    return [assignment, changed(_TICK_STATEMENT, value=_CHECK_HELD)]


def _guard_update(update: ast.AugAssign) -> list[ast.stmt]:
    """`x += y`, and then a statement that measures `x`."""
    if isinstance(update.op, ast.Mult | ast.Pow | ast.LShift):
        update.value = _through(_CHECK_COUNT, update.value)
    result = changed(update.target, ctx=ast.Load())
    return [update, changed(_TICK_STATEMENT, value=_through(_CHECK_SIZE, result))]


def _guard_text(text: ast.JoinedStr) -> ast.expr:
    fields = [part for part in text.values if isinstance(part, ast.FormattedValue)]
    can_double = len(fields) > 1
    return _through(_CHECK_SIZE, text) if can_double else text


def _guard_unpacking(sequence: ast.List | ast.Tuple) -> ast.expr:
    can_double = isinstance(sequence.ctx, ast.Load) and any(isinstance(item, ast.Starred) for item in sequence.elts)
    return _through(_CHECK_SIZE, sequence) if can_double else sequence


def _guard_body(node: ast.For | ast.While | ast.FunctionDef) -> ast.stmt:
    node.body = [_TICK_STATEMENT, *node.body]
    return node


def _guard_comprehension(loop: ast.comprehension) -> ast.comprehension:
    loop.ifs = [_TICK, *loop.ifs]
    return loop


def _guard_lambda(function: ast.Lambda) -> ast.Lambda:
    function.body = expression("_tick_() and _0", function.body)
    return function


def _guard_handler(handler: ast.ExceptHandler) -> ast.ExceptHandler:
    """Narrow a handler that may catch everything, so that an overrun and the notebook's Stop button get through."""
    names_its_classes = isinstance(handler.type, ast.Tuple)
    if isinstance(handler.type, ast.Name):
        names_its_classes = handler.type.id != "BaseException"
    if not names_its_classes:
        handler.type = expression("Exception")
    return handler
