"""What marking makes of a program. A graded folder stores these, so their fields are part of its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from checker.blocks import Block
from grader.execution.protocol import Output

Failure = Literal["", "syntax error", "crash", "time-out", "out of memory"]


class CriterionMark(NamedTuple):
    """How an answer fared on one criterion. It is stored as a list, so the order of its fields is fixed."""

    label: str
    points: float  # what the criterion is worth
    state: str  # "passed", "failed" or "not tried"

    @property
    def earned(self) -> float:
        return self.points if self.state == "passed" else 0


@dataclass(frozen=True)
class Result:
    """The verdict on one test cell."""

    score: float
    attempted: bool
    mistakes: Sequence[str]  # the names of the listed mistakes that were found
    message: str
    criteria: Sequence[CriterionMark]
    sections: Sequence[str]  # the headings of the lesson to go back to
    behaviour: str  # equal for wrong answers that give the same results
    code: str = ""  # the cell that the verdict is about
    carried_from: Sequence[str] = ()  # the earlier exercises that were replaced by right ones
    failure: Failure = ""  # why it gave no results at all
    lines: Sequence[str] = ()  # the student's lines in which the fault was found
    kind: str = ""  # of a fault that is on no list
    advice: Mapping[str, str] = field(default_factory=dict)  # for each of its listed mistakes
    blocks: Sequence[Block] = ()  # the message, for a page; none if it was cut short, or stored before version 1.2
    # Only a test of an nbgrader assignment has these. They may quote a hidden test, so no student is shown them.
    cause: str = ""  # equal for wrong answers that fail in the same way
    detail: str = ""  # the line at which it stopped, and the error's own words


@dataclass(frozen=True)
class Observed:
    """What the run of an nbgrader assignment showed, besides its tests' results. No student is shown any output."""

    answers: Mapping[str, str] = field(default_factory=dict)  # the code in each answer cell, by grade id
    shown: Mapping[str, Sequence[Output]] = field(default_factory=dict)  # the outputs of each question's code
    # The rehearsal reads these of the solution and the blank.
    odd_values: Mapping[str, str] = field(default_factory=dict)  # by test
    denials: Sequence[tuple[str, str]] = ()  # each as its need and its detail
    missing_modules: Sequence[str] = ()
    wanted_a_process: bool = False
    marker_needs_a_process: bool = False  # a question's code wanted one


@dataclass(frozen=True)
class Judged:
    """A program, with the verdict on each of the lesson's test cells."""

    code: Sequence[str]  # every code cell
    results: Mapping[str, Result]  # by the test cell's grade id
    notes: Sequence[str]
    needs_look: bool
    modules: Mapping[str, str] = field(default_factory=dict)  # the student's own .py files, by path
    unsure: bool = False  # the machine may have been at fault, so the next run tries again
    doubts: Sequence[str] = ()  # unlike the notes, these are for the instructor alone
    observed: Observed | None = None

    def code_of(self, name: str) -> str:
        """The cell that a test's verdict is about, or nothing."""
        return self.results[name].code if name in self.results else ""
