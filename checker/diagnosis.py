"""All that `check` does: judge an answer, and if it fails, find out where."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from checker.calling import keeping_state
from checker.earlier import earlier_answers, waiting_for_earlier
from checker.finding import Finding
from checker.judge import Verdict, judge
from checker.key import Key
from checker.observe import observe
from checker.trying import try_answer


class Diagnosis(NamedTuple):
    """A verdict, and what the search found, from which the hints are made."""

    verdict: Verdict
    finding: Finding | None = None


def diagnose(key: Key, function: object) -> Diagnosis:
    """Judge a function on a visible key, and search it if it fails by a fault of its own."""
    if not callable(function):
        return Diagnosis(try_answer(key, function))
    with keeping_state():
        outcomes = observe(function, replace(key.task(), listen=True))
        verdict = judge(key, outcomes)
        if verdict.passed or not verdict.attempted:
            return Diagnosis(verdict)
        waiting = waiting_for_earlier(key, function, verdict)
        if waiting:
            return Diagnosis(Verdict.saying(waiting, share=verdict.share))

    from checker.search import locate  # here, so that a right answer does not wait for it

    finding = None
    with suppress(Exception):  # whatever the student's code does to the search, they still get their verdict
        finding = locate(key, function, outcomes, earlier_answers(key, function))
    return Diagnosis(judge(key, outcomes, finding), finding)
