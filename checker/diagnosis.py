"""All that `check` does: judge an answer, and if it fails, find out where."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from checker.earlier import earlier_answers, waiting_for_earlier
from checker.finding import Finding
from checker.judge import Verdict, judge
from checker.key import Key
from checker.observe import keeping_state, observe
from checker.trial import try_answer


class Diagnosis(NamedTuple):
    verdict: Verdict
    finding: Finding | None = None


def diagnose(key: Key, function: object) -> Diagnosis:
    if not callable(function):
        return Diagnosis(try_answer(key, function))
    with keeping_state():
        outcomes = observe(function, replace(key.task(), listen=True))
        verdict = judge(key, outcomes)
        if verdict.passed or not verdict.attempted:
            return Diagnosis(verdict)
        if waiting := waiting_for_earlier(key, function, verdict):
            return Diagnosis(Verdict.saying(waiting, share=verdict.share))

    from checker.search import locate  # here, so that a right answer does not wait for it

    finding = None
    with suppress(Exception):  # whatever the student's code does to the search, they still get their verdict
        finding = locate(key, function, outcomes, verdict.mistakes, earlier_answers(key, function))
    return Diagnosis(judge(key, outcomes, finding), finding)
