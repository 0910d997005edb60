"""A function that calls a broken earlier exercise cannot be judged, so the student is sent to that one."""

import inspect
from dataclasses import replace

from checker import explain
from checker.blocks import Block
from checker.judge import Verdict
from checker.key import Key, visible_key
from checker.reach import innermost, reach
from checker.trial import try_answer


def waiting_for_earlier(key: Key, function: object, verdict: Verdict) -> list[Block] | None:
    """What to say in place of a failing verdict, if an exercise that the function calls may be the cause."""
    if not verdict.attempted:  # that message names the unwritten function already
        return None
    found = reach(function)
    faults = {}
    for name in found.names:
        if name == key.name or not (earlier := visible_key(name)):
            continue
        if name not in found.namespace:
            faults[name] = "is not defined: run its cell, or copy it here if it is from another lesson"
        elif _is_answer(found.namespace[name], earlier, found.functions):
            # What is forbidden there may be allowed here, and then it does the caller no harm.
            rules = earlier if earlier.forbidden == key.forbidden else replace(earlier, forbidden=None)
            if fault := _fault(rules, found.namespace[name], verdict):
                faults[name] = fault
    if not faults:
        return None
    roots = {
        name: fault
        for name, fault in faults.items()
        if not (faults.keys() - {name}) & set(reach(found.namespace.get(name)).names)
    }
    return explain.fix_earlier_first(key.name, roots or faults)


def earlier_answers(key: Key, function: object) -> list[str]:
    """The other exercises that the function calls."""
    found = reach(function)
    keys = (visible_key(name) for name in found.names if name != key.name and name in found.namespace)
    return [one.name for one in keys if one and _is_answer(found.namespace[one.name], one, found.functions)]


def _is_answer(value: object, key: Key, own_functions: list) -> bool:
    """Torch's `one_hot`, or a helper with other parameters, only shares a name with an exercise."""
    if not any(innermost(value) is function for function in own_functions):
        return False
    try:
        inspect.signature(innermost(value)).bind(*key.parameters)
    except TypeError:
        return False
    return True


def _fault(key: Key, function: object, callers: Verdict) -> str | None:
    verdict = try_answer(key, function)
    if not verdict.attempted:
        return "is not written yet"
    if verdict.passed:
        return None
    failed = {one.kind for one, state in zip(key.criteria, verdict.states, strict=True) if state == "failed"}
    # Right numbers in the wrong form can crash the caller or pass their form on, but explain no other mistake.
    if "values" in failed or not callers.mistakes or set(callers.mistakes) & set(verdict.mistakes):
        return f"does not pass check({key.name})"
    return None
