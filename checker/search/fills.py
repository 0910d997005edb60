"""Fills: the right value of one of the reference's steps, put in place of one of the student's expressions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from checker.backends import array_backend
from checker.codec import decode
from checker.key import Key
from checker.outcome import Encoded
from checker.values.parts import parts

FILL_NAME = "_fill_"  # what edited code calls `Filler.fill`


class Step(NamedTuple):
    """A named value of the reference, or its result."""

    name: str  # empty for a result
    values: Sequence[Encoded]  # one for each case


def steps_of(key: Key) -> list[Step]:
    """The key's steps, then its result, and then each item of the result if that is a tuple."""
    results = [outcome.value for outcome in key.expected]
    steps = [Step(name, values) for name, values in key.steps.items()]
    steps.append(Step("", results))
    if all(isinstance(result, dict) and result["type"] == "tuple" for result in results):
        items_by_case = [parts(result) for result in results]
        steps.extend(Step("", values) for values in zip(*items_by_case, strict=False))
    return steps


class Filler:
    """What gives the steps' values to edited code, on the case that is being run."""

    def __init__(self, key: Key) -> None:
        self._steps = steps_of(key)
        self._case = 0
        self._next_row = 0

    def begin(self, case: int) -> None:
        self._case = case
        self._next_row = 0

    def fill(self, students_expression: Callable[[], Any], step: int, sign: int, by_rows: bool) -> Any:
        """The value of the step with this number. If it goes in `by_rows`, each visit gets the next row."""
        value = decode(self._steps[step].values[self._case])
        if by_rows:
            value = _rows(value)[self._next_row]
            self._next_row += 1
        if sign < 0:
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
