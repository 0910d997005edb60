"""The hints for an answer: one on the fault that was found, then the exercise's own, and last the repair."""

from checker import explain
from checker.blocks import Block
from checker.diagnosis import Diagnosis
from checker.difference import telling_case
from checker.finding import KINDS, Finding
from checker.key import Key

Hint = list[Block]


def hints_for(key: Key, diagnosis: Diagnosis | None) -> list[Hint]:
    """Every hint, the gentlest first. Without a diagnosis there are only the exercise's own."""
    general = [[Block("prose", text)] for text in key.hints]
    if diagnosis is None or diagnosis.verdict.passed or not diagnosis.verdict.attempted:
        return general
    hints = [_first_hint(key, diagnosis), *general]
    if diagnosis.finding:
        hints.append(_last_hint(key, diagnosis.finding))
    return [hint for hint in hints if hint]


def _first_hint(key: Key, diagnosis: Diagnosis) -> Hint:
    verdict, finding = diagnosis
    waits_for_an_earlier_exercise = not verdict.states
    if waits_for_an_earlier_exercise:
        return [block for block in verdict.blocks if block.style == "prose"]
    advice = " ".join(key.advice[name] for name in verdict.mistakes if name in key.advice)
    if not finding:
        return [Block("prose", advice)] if advice else []
    first = finding.pointers[0]
    is_named = bool(advice) and not finding.uncovered
    return [Block("prose", advice if is_named else KINDS[first.kind].nudge), explain.underlined(first.place)]


def _last_hint(key: Key, finding: Finding) -> Hint:
    if finding.repair:
        return [Block("prose", "This change makes every check pass."), Block("output", "\n".join(finding.repair))]
    for pointer in finding.pointers:
        if pointer.step:
            case = telling_case(key, range(key.shown))
            introduction = Block("prose", f"Here is the right `{pointer.step}` for one case.")
            return [introduction, *explain.step_value(key, pointer.step, case)]
    return []
