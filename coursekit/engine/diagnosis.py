"""All that `check` does: judge an answer, and if it fails, find out where."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from coursekit.engine.earlier import earlier_answers, waiting_for_earlier
from coursekit.engine.finding import Finding
from coursekit.engine.judge import Verdict, assess
from coursekit.engine.key import Key
from coursekit.engine.layout import Block, as_text
from coursekit.engine.observe import keeping_state, observe
from coursekit.engine.trial import try_answer


class Diagnosis(NamedTuple):
    verdict: Verdict
    blocks: list[Block]
    finding: Finding | None = None


def diagnose(key: Key, function: object) -> Diagnosis:
    if not callable(function):
        verdict = try_answer(key, function)
        return Diagnosis(verdict, [Block("title", verdict.message)])
    with keeping_state():
        outcomes = observe(function, replace(key.task(), listen=True))
        verdict, blocks = assess(key, outcomes)
        if verdict.passed or not verdict.attempted:
            return Diagnosis(verdict, blocks)
        if waiting := waiting_for_earlier(key, function, verdict):
            return Diagnosis(Verdict(as_text(waiting), share=verdict.share), waiting)

    from coursekit.engine.search import locate  # here, so that a right answer does not wait for it

    finding = None
    with suppress(Exception):  # whatever the student's code does to the search, they still get their verdict
        finding = locate(key, function, outcomes, verdict.mistakes, earlier_answers(key, function))
    return Diagnosis(*assess(key, outcomes, finding), finding)
