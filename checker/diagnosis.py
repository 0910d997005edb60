"""All that `check` does: judge an answer, and if it fails, find out where."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from checker import explain
from checker.calling import keeping_state
from checker.earlier import earlier_answers, waiting_for_earlier
from checker.finding import Finding, Pointer
from checker.judge import Verdict, judge
from checker.key import Key
from checker.loops import SECONDS_ON_A_CASE, EndlessLoop, watching_loops
from checker.observe import observe
from checker.trying import try_answer


class Diagnosis(NamedTuple):
    """A verdict, and what the search found, from which the hints are made."""

    verdict: Verdict
    finding: Finding | None = None


def diagnose(key: Key, function: object, before_searching: Callable[[], object] = lambda: None) -> Diagnosis:
    """Judge a function on a visible key, and search it if it fails by a fault of its own."""
    if not callable(function):
        return Diagnosis(try_answer(key, function))
    try:
        with keeping_state(), watching_loops([function], SECONDS_ON_A_CASE):
            outcomes = observe(function, replace(key.task(), listen=True))
            verdict = judge(key, outcomes)
            if verdict.passed or not verdict.attempted:
                return Diagnosis(verdict)
            waiting = waiting_for_earlier(key, function, verdict)
    except EndlessLoop as stopped:
        return _of_a_stopped_loop(key, stopped)
    if waiting:
        return Diagnosis(Verdict.saying(waiting, share=verdict.share))

    before_searching()
    from checker.search import locate  # here, so that a right answer does not wait for it

    finding = None
    with suppress(Exception):  # whatever the student's code does to the search, they still get their verdict
        finding = locate(key, function, outcomes, earlier_answers(key, function))
    return Diagnosis(judge(key, outcomes, finding), finding)


def try_while_watching(key: Key, function: object) -> Verdict:
    """A verdict without a search, which a loop without end cannot hold up."""
    try:
        with watching_loops([function], SECONDS_ON_A_CASE):
            return try_answer(key, function)
    except EndlessLoop as stopped:
        return _of_a_stopped_loop(key, stopped).verdict


def _of_a_stopped_loop(key: Key, stopped: EndlessLoop) -> Diagnosis:
    pointer = Pointer("seen", "endless", stopped.place)
    verdict = Verdict.saying(
        explain.stopped_in_a_loop(key.name, stopped.function, stopped.place),
        states=tuple("not tried" for _ in key.criteria),
        lines=(stopped.place.text,),
        kind=pointer.label,
    )
    return Diagnosis(verdict, Finding((pointer,)))
