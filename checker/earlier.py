"""Earlier exercises that an answer calls. While one of them is broken, the student is sent to that one."""

import inspect
from dataclasses import replace

from checker import explain
from checker.blocks import Block
from checker.judge import Verdict
from checker.key import Key, visible_key
from checker.reach import Reach, innermost, reach
from checker.trying import try_answer


def waiting_for_earlier(key: Key, function: object, verdict: Verdict) -> list[Block] | None:
    """What to say in place of a failing verdict, if an exercise that the function calls may be the cause."""
    reached = reach(function)
    reasons = {}
    for earlier in _other_exercises(key, reached):
        reason = _why_it_may_be_the_cause(earlier, reached, callers_key=key, callers_verdict=verdict)
        if reason:
            reasons[earlier.name] = reason
    if not reasons:
        return None

    def calls_another_broken_one(name: str) -> bool:
        called = reach(reached.namespace.get(name)).names
        return any(other in called for other in reasons if other != name)

    root_causes = {name: reason for name, reason in reasons.items() if not calls_another_broken_one(name)}
    return explain.fix_earlier_first(key.name, root_causes or reasons)


def earlier_answers(key: Key, function: object) -> list[str]:
    """The names of the student's answers to other exercises that the function calls."""
    reached = reach(function)
    return [earlier.name for earlier in _other_exercises(key, reached) if _is_an_answer(earlier, reached)]


def _other_exercises(key: Key, reached: Reach) -> list[Key]:
    keys = [visible_key(name) for name in reached.names if name != key.name]
    return [other for other in keys if other]


def _is_an_answer(key: Key, reached: Reach) -> bool:
    """Whether the exercise's name holds the student's answer, and not a library's function or some other helper."""
    value = innermost(reached.namespace.get(key.name))
    if not any(value is function for function in reached.functions):
        return False
    try:
        inspect.signature(value).bind(*key.parameters)
    except TypeError:
        return False
    return True


def _why_it_may_be_the_cause(key: Key, reached: Reach, callers_key: Key, callers_verdict: Verdict) -> str | None:
    """What is amiss with an earlier exercise, as the end of a sentence. None if it does its caller no harm."""
    if key.name not in reached.namespace:
        return "is not defined: run its cell, or copy it here if it is from another lesson"
    if not _is_an_answer(key, reached):
        return None
    if key.forbidden != callers_key.forbidden:  # what is forbidden there is allowed here
        key = replace(key, forbidden=None)

    verdict = try_answer(key, reached.namespace[key.name])
    if not verdict.attempted:
        return "is not written yet"
    if verdict.passed:
        return None
    has_wrong_values = any(criterion.kind == "values" for criterion in key.failed_criteria(verdict.states))
    # Right numbers in the wrong form can crash the caller or pass their form on, but explain no other mistake.
    shares_a_mistake = any(mistake in verdict.mistakes for mistake in callers_verdict.mistakes)
    if has_wrong_values or shares_a_mistake or not callers_verdict.mistakes:
        return f"does not pass check({key.name})"
    return None
