"""A reference's steps: the values of its variables, which the search can put in place of a student's."""

import inspect
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from checker.backends import array_backend
from checker.calling import arguments_for
from checker.codec import encode, what_was_lost
from checker.observe import undisturbed
from checker.outcome import Encoded
from checker.readings import bare, leaves, rounded
from grader.course.exercises import Function

_MOST_NUMBERS = 600  # in one step, over all the cases, to keep a key small
_DIGITS = 11


def reference_steps(
    reference: Function, cases: Sequence[list[Encoded]], results: Sequence[Encoded]
) -> dict[str, list[Encoded]]:
    """The last value on each case of each variable of the reference, and of the helpers in its file.

    A variable is left out if some case lacks it, or if it only repeats the result or an earlier step.
    """
    with undisturbed():
        variables_by_case = [_variables(reference, arguments_for(reference, case)) for case in cases]
    steps: dict[str, list[Encoded]] = {}
    for name in variables_by_case[0]:
        values = [variables.get(name) for variables in variables_by_case]
        is_repeated = any(rounded(known) == rounded(values) for known in (list(results), *steps.values()))
        if None not in values and not is_repeated and len(leaves(bare(values))) <= _MOST_NUMBERS:
            steps[name] = rounded(values, _DIGITS)
    return steps


def _variables(reference: Function, arguments: list[Any]) -> dict[str, Encoded]:
    """Call the reference, and take the variables of each function of its file as that returns."""
    found: dict[str, Encoded] = {}
    references_file = inspect.unwrap(reference).__globals__

    def on_event(frame: FrameType, event: str, _value: object) -> None:
        is_a_def = frame.f_code.co_name.isidentifier()  # and no lambda or comprehension
        if event == "return" and is_a_def and frame.f_globals is references_file:
            found.update(_own_data(frame))

    profiler = sys.getprofile()
    sys.setprofile(on_event)
    try:
        reference(*arguments)
    finally:
        sys.setprofile(profiler)
    return {name: value for name, value in found.items() if not what_was_lost(value)}


def _own_data(frame: FrameType) -> dict[str, Encoded]:
    """The data that a function has computed itself, and has not hidden under a name that starts with `_`."""
    code = frame.f_code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    given = {*parameters, *code.co_freevars}
    data = {}
    for name, value in frame.f_locals.items():
        is_data = isinstance(value, list | dict | float) or array_backend(value)
        if is_data and name not in given and not name.startswith("_"):
            data[name] = encode(value)
    return data
