"""Call a student's function and record what happened. This module knows no answers."""

import io
import itertools
import linecache
import math
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from types import CodeType, FrameType
from typing import Any

from checker.backends import array_backend, loaded_backends
from checker.bans import Watch
from checker.calling import arguments_for, result_of
from checker.codec import MOST_ITEMS_EVER, encode
from checker.outcome import Encoded, Outcome, Raised, Task
from checker.profiling import profiling
from checker.reach import namespace_of
from checker.values.parts import sizes_in, type_of

_MOST_PRINTED = 800  # characters
_MOST_PRINTED_LINES = 15
_LONGEST_ERROR = 300
_LONGEST_LINE = 200
_ROUNDING_ERROR = 1e-12
_OUT_OF_MEMORY = re.compile(r"MemoryError|can't allocate memory|bad_alloc")  # as Python, torch and C++ say it


def observe(function: Callable[..., Any], task: Task) -> list[Outcome]:
    """One outcome for each of the task's cases."""
    outcomes: list[Outcome] = []
    watch = Watch(task.forbidden)
    with undisturbed(), watch.ready():
        for number in range(len(task.cases)):
            outcome = _observe_watched(function, task, number, watch)
            if outcome.error and ran_out_of_memory(outcome.error.text):  # once is slow enough
                return outcomes + [outcome] * (len(task.cases) - number)
            outcomes.append(outcome)
        if task.delicate_case and not outcomes[0].error:
            outcomes[0] = _with_delicate_case(outcomes[0], function, task.delicate_case)
    return outcomes


def observe_case(function: Callable[..., Any], task: Task, number: int) -> Outcome:
    """The outcome of the case with this number."""
    watch = Watch(task.forbidden)
    with watch.ready():
        return _observe_watched(function, task, number, watch)


def ran_out_of_memory(error_text: str) -> bool:
    return bool(_OUT_OF_MEMORY.search(error_text))


def describe_error(error: BaseException) -> str:
    """An exception's class and message, on one line."""
    description = traceback.format_exception_only(error)[-1].strip()
    return description.partition("\n")[0][:_LONGEST_ERROR]


@contextmanager
def undisturbed() -> Iterator[None]:
    """A block in which nothing is printed and no warning is given, and libraries have their usual settings.

    A right answer may print or warn, and nbgrader gives nothing to a test that writes to stderr.
    """
    with redirect_stdout(_Listener()), redirect_stderr(_Listener()), ExitStack() as stack:
        for backend in loaded_backends():
            stack.enter_context(backend.undisturbed())
        yield


def _observe_watched(function: Callable[..., Any], task: Task, number: int, watch: Watch) -> Outcome:
    case = task.cases[number]
    listener = _Listener()
    with redirect_stdout(listener), redirect_stderr(listener):
        outcome = _call(function, task, number, watch)
    if task.listen and listener.heard:
        outcome = replace(outcome, printed=listener.excerpt())
    if number in task.differentiate and not outcome.error:
        outcome = replace(outcome, gradients=_gradients(function, case, task.most_items))
    return outcome


def _call(function: Callable[..., Any], task: Task, number: int, watch: Watch) -> Outcome:
    case = task.cases[number]
    try:
        arguments = arguments_for(function, case)
        with watch.one_call():
            value = result_of(function, arguments, task, number)
        changed = _has_changed(arguments, case, function)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # exit() too
        return Outcome(error=_raised(error, function), calls=watch.calls)
    return Outcome(value, changed=changed, calls=watch.calls)


def _with_delicate_case(outcome: Outcome, function: Callable[..., Any], case: list[Encoded]) -> Outcome:
    """The outcome, with what the function returns on the delicate case, and whether it holds a complex number there."""
    notebook = namespace_of(function)
    went_complex = False

    def listen(frame: FrameType, event: str, result: Any) -> None:
        nonlocal went_complex
        if event == "return" and frame.f_globals is notebook and not went_complex:
            went_complex = any(map(_is_complex, [result, *frame.f_locals.values()]))

    arguments = arguments_for(function, case)
    try:
        with profiling(listen):
            result = function(*arguments)
        return replace(outcome, on_delicate_case=encode(result), went_complex=went_complex)
    except (Exception, SystemExit):
        return outcome


def _is_complex(value: object) -> bool:
    backend = array_backend(value)
    return backend.is_complex(value) if backend else isinstance(value, complex)


def _has_changed(arguments: list[Any], case: list[Encoded], function: Callable[..., Any]) -> bool:
    after = [encode(argument, most_items=MOST_ITEMS_EVER) for argument in arguments]
    if after == case:
        return False
    before = [encode(argument, most_items=MOST_ITEMS_EVER) for argument in arguments_for(function, case)]
    largest = max(sizes_in(before), default=0) or 1
    return not _is_unchanged(after, before, margin=_ROUNDING_ERROR * min(largest, 1))


def _is_unchanged(after: Encoded, before: Encoded, margin: float) -> bool:
    """Whether an argument is as it was. Nudging an entry and nudging it back may leave a rounding error."""
    if after == before or type_of(after) == type_of(before) == "generator":  # which is there to be drawn from
        return True
    if isinstance(after, dict) and isinstance(before, dict):
        return _is_unchanged(list(after.values()), list(before.values()), margin)
    if isinstance(after, list) and isinstance(before, list):
        return len(after) == len(before) and all(map(_is_unchanged, after, before, itertools.repeat(margin)))
    if isinstance(after, float) and isinstance(before, float):
        return abs(after - before) < margin or (math.isnan(after) and math.isnan(before))
    return False


def _gradients(function: Callable[..., Any], case: list[Encoded], most_items: int) -> Encoded:
    """The gradient for each argument, or None if the result is cut off from them."""
    arguments = arguments_for(function, case)
    try:
        for backend in loaded_backends():
            gradients = backend.gradients(function, arguments)
            if gradients is not None:
                return encode(gradients, most_items=most_items)
    except (Exception, SystemExit):
        pass
    return None


def _raised(error: BaseException, function: Callable[..., Any]) -> Raised:
    notebook = namespace_of(function)
    frames = traceback.walk_tb(error.__traceback__)
    students_lines = [(frame.f_code, number) for frame, number in frames if frame.f_globals is notebook]
    if not students_lines:
        return Raised(describe_error(error))
    code, number = students_lines[-1]
    return Raised(
        describe_error(error),
        function=code.co_name,
        line=linecache.getline(code.co_filename, number).strip()[:_LONGEST_LINE],
        code_below=isinstance(error, NotImplementedError) and _has_code_below(code, number),
    )


def _has_code_below(code: CodeType, line_number: int) -> bool:
    """Whether the next line of code is in the same block as this one."""
    line = linecache.getline(code.co_filename, line_number)
    indentation = line.removesuffix(line.lstrip())
    for below in linecache.getlines(code.co_filename)[line_number:]:
        if below.strip() and not below.lstrip().startswith("#"):
            return bool(indentation) and below.startswith(indentation)
    return False


class _Listener(io.TextIOBase):
    """A stream that keeps the start of what is written, and swallows the rest."""

    heard = ""

    def write(self, text: str) -> int:
        if len(self.heard) <= _MOST_PRINTED:
            self.heard += text[: _MOST_PRINTED + 1]
        return len(text)

    def excerpt(self) -> str:
        lines = self.heard[:_MOST_PRINTED].splitlines(keepends=True)
        start = "".join(lines[:_MOST_PRINTED_LINES])
        return start if start == self.heard else f"{start.rstrip()}\n..."
