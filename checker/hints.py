"""An exercise's hints, between a first that speaks to the fault that was found and a last that shows its mend."""

from checker import explain
from checker.blocks import Block
from checker.diagnosis import Diagnosis
from checker.difference import telling_case
from checker.finding import KINDS
from checker.key import Key


def hints_for(key: Key, diagnosis: Diagnosis | None) -> list[list[Block]]:
    general = [[Block("prose", text)] for text in key.hints]
    if diagnosis is None or diagnosis.verdict.passed or not diagnosis.verdict.attempted:
        return general
    verdict, finding = diagnosis
    if not verdict.states:  # it waits for an earlier exercise
        return [[block for block in verdict.blocks if block.style == "prose"], *general]

    words = [key.advice[name] for name in verdict.mistakes if name in key.advice]
    if not finding:
        return [[Block("prose", " ".join(words))]] * bool(words) + general
    place = finding.places[0]
    first = [
        Block("prose", " ".join(words) or KINDS[finding.kind].nudge),
        Block("code", place.text, marked=(place.start, place.end)),
    ]
    last = []
    if finding.diff:
        last = [Block("prose", "This change makes every check pass."), Block("output", "\n".join(finding.diff))]
    elif finding.step:
        case = telling_case(key, range(key.shown))
        last = [
            Block("prose", f"Here is the right `{finding.step}` for one case."),
            *explain.step_value(key, finding.step, case),
        ]
    return [first, *general, *[last] * bool(last)]
