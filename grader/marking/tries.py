"""Judge the tries that children made of a test, and pick the one that counts."""

import json
import marshal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from checker.blocks import Block
from checker.judge import Verdict, judge, not_attempted
from checker.key import Key
from checker.outcome import Outcome
from checker.readings import bare, leaves
from grader.course.lessons import Item
from grader.execution.protocol import NotDefined, Tried
from grader.execution.supervisor import Interruption, Observations
from grader.execution.watch import Stop
from grader.marking.results import Failure
from grader.util.files import digest

_MOST_REMEMBERED = 64
_MARSHAL_WITHOUT_SHARING = 2  # a version of the format. Later ones depend on which objects are the same.
_LONGEST_REASON = 500
_LONGEST_TEST_ERROR = 100
# What the judge raises on a value that no honest child would send.
_UNREADABLE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_FAILURES: dict[Stop, Failure] = {Stop.MEMORY: "out of memory", Stop.TIME_LIMIT: "time-out", Stop.BUDGET: "time-out"}


@dataclass(frozen=True)
class JudgedTry:
    """A verdict, and the evidence for it."""

    verdict: Verdict
    event: Tried | NotDefined | None = None
    behaviour: str = ""  # equal for wrong answers that give the same results
    failure: Failure = ""  # why it gave no results at all
    carried_from: Sequence[str] = ()  # the earlier exercises that were replaced by right ones

    @property
    def outcomes(self) -> Sequence[Outcome]:
        return self.event.outcomes if isinstance(self.event, Tried) else ()

    @property
    def is_blank(self) -> bool:
        """Whether it shows no work on the exercise: there was no function, or only a placeholder."""
        if isinstance(self.event, Tried):
            return self.event.is_placeholder and not self.verdict.passed
        return not self.verdict.attempted

    @property
    def is_echo(self) -> bool:
        return isinstance(self.event, Tried) and self.event.is_echo and not self.verdict.passed

    @property
    def cell(self) -> int | None:
        """The number of the cell that the verdict is about, as the child gave it."""
        if isinstance(self.event, NotDefined):
            return self.event.invalid_cell
        return self.event.cell if self.event else None


def best_try(tries: Sequence[JudgedTry]) -> JudgedTry:
    """The try that counts. Students have unlimited tries with `check`, so it is the best.

    Between equals it is the one that says most, and then the last.
    """

    def worth(judged: JudgedTry) -> tuple[float, bool, bool]:
        return judged.verdict.share, judged.verdict.attempted, bool(judged.verdict.mistakes)

    return max(reversed(tries), key=worth)


class TryJudge:
    """The judge of one lesson's tries. `keys` are the hidden ones, by exercise."""

    def __init__(self, keys: Mapping[str, Key]) -> None:
        self._keys = keys
        # Most of a class gives the same few sets of outcomes, and comparing those is quicker than judging.
        self._remembered: dict[tuple[str, bytes], JudgedTry] = {}

    def judge_all(self, test: Item, observations: Observations) -> list[JudgedTry]:
        """Every try of a test, and what kept it from being tried. There is always at least one."""
        tries = [self._judge(test, event) for event in observations.tries.get(test.id, ())]
        was_attempted = any(judged.verdict.attempted for judged in tries)
        if test.id in observations.interruptions:
            tries.append(_interrupted(test, observations.interruptions[test.id]))
        elif test.id in observations.not_defined and not was_attempted:
            tries.append(_not_defined(test, observations.not_defined[test.id]))
        return tries or [JudgedTry(not_attempted(test.id, "The notebook has no function of that name."))]

    def _judge(self, test: Item, event: Tried) -> JudgedTry:
        if not test.exercise:
            return _judge_plain_test(test, event)
        try:
            which = (test.id, exact_form(event.outcomes))
            if which in self._remembered:
                return replace(self._remembered[which], event=event)
            judged = _judge_exercise(self._keys[test.exercise], event)
        except _UNREADABLE:
            verdict = Verdict.saying([Block("title", f"{test.id}: what it returned could not be read.")])
            return JudgedTry(verdict, behaviour="unreadable")
        may_be_common = judged.verdict.share or judged.verdict.mistakes
        if may_be_common and len(self._remembered) < _MOST_REMEMBERED:
            self._remembered[which] = judged
        return judged


def exact_form(outcomes: Sequence[Outcome]) -> bytes:
    """Bytes that are equal only for the same outcomes. To `==`, True is 1, and 1 is 1.0. They are never read back."""
    fields = [{**vars(outcome), "error": outcome.error and vars(outcome.error)} for outcome in outcomes]
    return marshal.dumps(fields, _MARSHAL_WITHOUT_SHARING)


def _judge_exercise(key: Key, event: Tried) -> JudgedTry:
    verdict = judge(key, event.outcomes)
    if verdict.passed or not verdict.attempted:
        return JudgedTry(verdict, event)
    crashed = not verdict.share and any(outcome.error for outcome in event.outcomes)
    return JudgedTry(verdict, event, behaviour=_behaviour(event.outcomes), failure="crash" if crashed else "")


def _judge_plain_test(test: Item, event: Tried) -> JudgedTry:
    if not event.test_error:
        return JudgedTry(Verdict.saying([Block("title", f"{test.id}: passed.")], share=1), event)
    reason = f"The test stopped with {event.test_error}."[:_LONGEST_TEST_ERROR]
    return JudgedTry(_no_marks(test, reason), event, behaviour=digest(reason))


def _interrupted(test: Item, interruption: Interruption) -> JudgedTry:
    failure = _FAILURES.get(interruption.stop, "crash")
    return JudgedTry(_no_marks(test, interruption.sentence), behaviour=digest(interruption.sentence), failure=failure)


def _not_defined(test: Item, event: NotDefined) -> JudgedTry:
    reason = event.why[:_LONGEST_REASON]
    failure: Failure = "crash" if event.invalid_cell is None else "syntax error"
    return JudgedTry(_no_marks(test, reason), event, behaviour=digest(reason), failure=failure)


def _no_marks(test: Item, reason: str) -> Verdict:
    return Verdict.saying([Block("title", f"{test.id}: no marks. {reason}")])


def _behaviour(outcomes: Sequence[Outcome]) -> str:
    """A digest that is equal for two answers that give the same results, however they are written."""
    results = []
    for outcome in outcomes:
        entries = [outcome.error.name] if outcome.error else leaves(bare(outcome.value))
        results.append([f"{entry + 0:.5g}" if isinstance(entry, int | float) else entry for entry in entries])
    return digest(json.dumps(results))
