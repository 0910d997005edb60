"""A test cell's mark by stock nbgrader's rules, and what the student and the instructor are told of it.

Students' code can read a hidden test while it runs, and repeat it in any text. So where an assignment has hidden
tests, the student is told nothing in the run's own words: only a built-in error's name, and a line that was released.
"""

import builtins
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from checker.blocks import Block
from grader.course.outline import Slot
from grader.execution.protocol import Output, Ran

_LONGEST_QUOTE = 200
# Stock nbgrader reads none of these as a number from 0 up, and so gives full marks.
_LOOKS_LIKE_FAILURE = re.compile(r"\bFalse|\bfailed=[1-9]|\b(errors|failures)=[1-9]")
_WRAPPED_NUMBER = re.compile(r"[\w.]+\(\[?'?(-?[\d.]+(?:e-?\d+)?|nan)'?\]?(?:, *\w+=[^,]*)*\)")  # np.float64(0.5)


class Grounds(Enum):
    """What decided a test's mark."""

    PASSED = "passed"
    VALUE = "value"  # its last expression is the mark
    ODD_VALUE = "odd value"  # that looks like a mark or a failure, and is not taken for one
    ERROR = "error"
    STDERR = "stderr"  # and no error
    TIME_OUT = "time-out"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class TestOutcome:
    """What came of a test cell."""

    grounds: Grounds
    score: float = 0
    output: Output | None = None  # the one that decided

    @property
    def passed(self) -> bool:
        return self.grounds in (Grounds.PASSED, Grounds.ODD_VALUE)

    @property
    def quote(self) -> str:
        """The deciding output on one line, for the instructor."""
        return _on_one_line(self.output) if self.output else ""


def _on_one_line(output: Output) -> str:
    text = " ".join(output.text.split())[:_LONGEST_QUOTE]
    return ": ".join(part for part in (output.name[:_LONGEST_QUOTE], text) if part)


def outcome_of(ran: Ran | None, points: float, ignored_stderr: str) -> TestOutcome:
    """The first error, output on stderr or value decides. Without any, the test has passed."""
    if ran is None:
        return TestOutcome(Grounds.NOT_RUN)
    if ran.timed_out:
        return TestOutcome(Grounds.TIME_OUT)
    for output in ran.outputs:
        is_ignored = bool(ignored_stderr) and output.kind == "stderr" and re.search(ignored_stderr, output.text)
        if output.kind in ("error", "stderr") and not is_ignored:
            error = first_error(ran)
            return TestOutcome(Grounds.ERROR, output=error) if error else TestOutcome(Grounds.STDERR, output=output)
        if output.kind == "value":
            return _outcome_by_value(output, points)
    return TestOutcome(Grounds.PASSED, points)


def first_error(ran: Ran) -> Output | None:
    return next((output for output in ran.outputs if output.kind == "error"), None)


def _outcome_by_value(value: Output, points: float) -> TestOutcome:
    number = _as_number(value.text)
    if number is not None and 0 <= number <= points:
        return TestOutcome(Grounds.PASSED if number == points else Grounds.VALUE, number + 0.0, value)
    wrapped = _WRAPPED_NUMBER.fullmatch(value.text)
    is_another_mark = wrapped is not None and not math.isclose(_as_number(wrapped[1]) or 0, points)
    is_odd = number is not None or is_another_mark or bool(_LOOKS_LIKE_FAILURE.search(value.text))
    return TestOutcome(Grounds.ODD_VALUE if is_odd else Grounds.PASSED, points, value)


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def has_hidden_part(slot: Slot) -> bool:
    return slot.source != slot.cell.source


def for_the_student(
    outcome: TestOutcome, slot: Slot, *, answers_errors: Sequence[Output], may_quote: bool
) -> list[Block]:
    """A test's verdict. `answers_errors` stopped the answer cells above it. Only `may_quote` allows the run's words."""
    if outcome.passed:
        return [Block("prose", "The test passed.")]
    blocks = [Block("prose", f"Your answer's cell stopped with {_named(error, may_quote)}") for error in answers_errors]
    match outcome.grounds:
        case Grounds.VALUE:
            blocks.append(Block("prose", f"The test gave your answer {outcome.score:g} marks."))
        case Grounds.TIME_OUT:
            blocks.append(Block("prose", "The test did not finish in time. Look for a loop that never ends."))
        case Grounds.NOT_RUN:
            blocks.append(Block("prose", "The test could not be run to its end."))
        case Grounds.STDERR:
            blocks.append(Block("prose", "A warning or some other text was written to stderr, which fails a test."))
            blocks += [Block("output", outcome.quote)] if may_quote else []
        case Grounds.ERROR:
            assert outcome.output
            blocks += _on_error(outcome.output, slot, may_quote)
    return blocks


def _on_error(error: Output, slot: Slot, may_quote: bool) -> list[Block]:
    line = failing_line(error, slot)
    if not line:
        return [Block("prose", f"The test stopped with {_named(error, may_quote)}")]
    if line not in slot.cell.source.split("\n"):
        return [Block("prose", f"A hidden part of the test stopped with {_named(error, may_quote=False)}")]
    return [
        Block("prose", f"This line of the test stopped with {_named(error, may_quote)}"),
        Block("output", line.strip()),
    ]


def failing_line(error: Output, slot: Slot) -> str:
    """The line of a test at which it stopped, which may be a hidden one. Empty if that cannot be told."""
    lines = slot.source.split("\n")
    while lines and not lines[0].strip():  # IPython does not count these
        lines.pop(0)
    is_cell_magic = bool(lines) and lines[0].lstrip().startswith("%%")
    return lines[error.line - 1] if 0 < error.line <= len(lines) and not is_cell_magic else ""


def error_name(error: Output) -> str:
    """The name of an error's class, if it is one of Python's own. Any other is a text that the run chose."""
    is_built_in = isinstance(getattr(builtins, error.name, None), type)
    return error.name if is_built_in else "an error"


def _named(error: Output, may_quote: bool) -> str:
    """The end of a sentence, which names an error."""
    if not may_quote:
        return f"{error_name(error)}."
    quote = _on_one_line(error)
    return f"{quote.removesuffix('.')}."
