"""The limits of a trial, so that no edit of the student's code can loop or allocate without end.

They are counts of ticks and sizes, and no clock is read, so a search gives the same result on a busy machine. A tick is
one turn of a loop, one call or one operation. A slow call and a large value count as several.
"""

import itertools
import math
import numbers
import queue
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from checker.backends import array_backend, loaded_backends

_LARGEST_COUNT = 2_000  # as an exponent, a number of repeats, or an argument of a call that allocates
_FIRST_SIZE_LIMIT = 1_000_000
_MOST_VALUES_KEPT = 400  # of one call
_TICKS_OF_A_SLOW_CALL = 25
_ITEMS_PER_TICK = 200
_CONTAINERS = (list, tuple, str, bytes, range, dict, set)
_NESTING = (list, tuple)
_ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)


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
