"""What marking makes of a program. A graded folder stores these, so their fields are part of its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from checker.blocks import Block

Failure = Literal["", "syntax error", "crash", "time-out", "out of memory"]


@dataclass(frozen=True)
class Result:
    """The verdict on one test cell."""

    score: float
    attempted: bool
    mistakes: Sequence[str]
    message: str
    criteria: Sequence[tuple[str, float, str]]  # label, marks, and "passed", "failed" or "not tried"
    sections: Sequence[str]  # the headings of the lesson to go back to
    behaviour: str  # equal for wrong answers that give the same results
    code: str = ""  # the cell that the verdict is about
    carried_from: Sequence[str] = ()  # the earlier exercises that were replaced by right ones
    failure: Failure = ""  # why it gave no results at all
    lines: Sequence[str] = ()  # the student's lines in which the fault was found
    kind: str = ""  # of a fault that is on no list
    advice: Mapping[str, str] = field(default_factory=dict)  # for each of its listed mistakes
    blocks: Sequence[Block] = ()  # the message, for a page; none if it was cut short, or stored before version 1.2


@dataclass(frozen=True)
class Judged:
    """Some code, and what came of running it."""

    code: Sequence[str]
    results: Mapping[str, Result]
    notes: Sequence[str]
    needs_look: bool
    modules: Mapping[str, str] = field(default_factory=dict)
    unsure: bool = False  # the machine may have been at fault, so the next run tries again

    def code_of(self, name: str) -> str:
        return self.results[name].code if name in self.results else ""
