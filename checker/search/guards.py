"""Guards that are put into the student's code, so that no edit of it can loop or allocate without end.

They count ticks and sizes, and never read a clock, so a search gives the same result on a busy machine. A tick is one
turn of a loop, one call or one operation. A slow call and a large value count as several.
"""

import ast
import itertools
import math
import numbers
import queue
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any

from checker.backends import array_backend, loaded_backends
from checker.search.trees import called, changed, expression, rebuilt, statements

_LARGEST_COUNT = 2_000  # as an exponent, a number of repeats, or an argument of a call that allocates
_FIRST_SIZE_LIMIT = 1_000_000
_MOST_VALUES_KEPT = 400  # of one call
_TICKS_OF_A_SLOW_CALL = 25
_ITEMS_PER_TICK = 200
_CONTAINERS = (list, tuple, str, bytes, range, dict, set)
_NESTING = (list, tuple)
_ADDING_CALLS = ("append", "extend", "insert", "heappush")
_ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)

INERT_NAME = "_inert_"  # what instrumented code calls in place of a function that reaches outside


class Overrun(BaseException):
    """A trial went past a limit. No `except Exception` of the student's can catch it."""


class Meter:
    """The guards that instrumented code calls, and what they have counted."""

    def __init__(self) -> None:
        self.ticks = 0  # in all
        self.other_work = 0  # that no tick counts, such as compiling
        self.tick_limit = 0  # where the present call must end
        self.largest = 0  # the size of the largest value met so far
        self.size_limit = _FIRST_SIZE_LIMIT
        self.computed: list[Any] = []  # the values that the present call has computed
        self._held: Any = None

    def guards(self) -> dict[str, Any]:
        """The guards, by the names that instrumented code has for them."""
        return {
            "_tick_": self.tick,
            "_slow_": self.count_slow_call,
            "_size_": self.check_size,
            "_hold_": self.hold,
            "_held_": self.check_held,
            "_count_": self.check_count,
            "_times_": self.multiply,
        }

    def tick(self) -> bool:
        """Count one tick. It returns True, so that it can stand in a condition."""
        self.ticks += 1
        if self.ticks > self.tick_limit:
            raise Overrun
        return True

    def count_slow_call(self, result: Any) -> Any:
        self.ticks += _TICKS_OF_A_SLOW_CALL
        return result

    def check_size(self, value: Any) -> Any:
        """Note a value and pass it on, unless it is too large. An endless iterator gets an end."""
        self.ticks += 1
        if len(self.computed) < _MOST_VALUES_KEPT:
            self.computed.append(value)
        value_class: type = type(value)
        measure = _measure_for(value_class)
        if measure is None:
            return itertools.islice(value, self.size_limit + 1) if isinstance(value, _ENDLESS) else value
        size = _nested_size(value, self.size_limit) if value_class in _NESTING else measure(value)
        if size > self.largest:
            if size > self.size_limit:
                raise Overrun
            self.largest = size
        self.ticks += size // _ITEMS_PER_TICK
        return value

    def hold(self, item: Any) -> Any:
        """Pass on an item that is about to be put into a container."""
        self._held = item
        return item

    def check_held(self, result: Any = None) -> Any:
        """Measure that item once it is in. If it now holds itself it has no end, and NumPy would follow it."""
        self.check_size(self._held)
        return result

    def check_count(self, value: Any) -> Any:
        """Pass on a number or a shape that says how much to make, unless it asks for too much."""
        if _as_count(value) > _LARGEST_COUNT:
            raise Overrun
        return value

    def multiply(self, left: Any, right: Any) -> Any:
        """`left * right`, which may repeat a list."""
        if isinstance(left, _CONTAINERS):
            self.check_count(right)
        elif isinstance(right, _CONTAINERS):
            self.check_count(left)
        return self.check_size(left * right)


@lru_cache(maxsize=256)
def _measure_for(value_class: type) -> Callable[[Any], int] | None:
    """The function that gives the size of a value of this class, if it can grow."""
    if issubclass(value_class, _CONTAINERS):
        return len
    if issubclass(value_class, int):
        return int.bit_length
    if issubclass(value_class, queue.Queue):
        return _unblock_and_measure
    for backend in loaded_backends():
        if issubclass(value_class, backend.array_classes):
            return backend.size
    return None


def _nested_size(container: Any, limit: int) -> int:
    """How many items a list or a tuple holds at every depth, counted until the limit is passed."""
    size = 0
    level = [container]
    while level:
        size += sum(map(len, level))
        if size > limit:
            break
        level = [item for inner in level for item in inner if type(item) in _NESTING]
    return size


def _unblock_and_measure(students_queue: queue.Queue) -> int:
    """A queue's size. Waiting on it becomes an overrun, since nobody else will ever fill it or empty it."""
    for condition in (students_queue.not_empty, students_queue.not_full, students_queue.all_tasks_done):
        vars(condition)["wait"] = _overrun
    return students_queue.qsize()


def _overrun(*_arguments: object) -> None:
    raise Overrun


def _as_count(value: Any) -> int:
    """How many items a value would ask an allocating call for."""
    if isinstance(value, int):
        return value
    backend = array_backend(value)
    if backend:
        return backend.as_count(value)
    if isinstance(value, tuple | list):
        is_shape = all(isinstance(length, int) for length in value)
        return math.prod(value) if is_shape else 0
    return int(value) if isinstance(value, numbers.Integral) else 0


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
