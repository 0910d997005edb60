"""Turn outcomes into a verdict. It is pure: it never touches the student's code, and needs no library."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from checker import explain
from checker.blocks import Block, as_text
from checker.estimates import sign_of_an_estimate
from checker.evidence import Evidence
from checker.finding import Finding
from checker.key import Key, State
from checker.outcome import Outcome, Raised

SLIP_SHARE = 0.4  # under half, and more than one right result out of two earns


@dataclass(frozen=True)
class Verdict:
    """The judgement of one answer. `check` returns it."""

    message: str
    attempted: bool = True
    share: float = 0.0  # the part of the marks earned, from 0 to 1
    mistakes: tuple[str, ...] = ()  # the names of those found
    states: tuple[State, ...] = ()  # one for each criterion; none if the function could not be tried
    lines: tuple[str, ...] = ()  # the text of at most two of the student's lines, where the fault was found
    kind: str = ""  # a few words for the kind of fault, if it was found by experiment and is on no list
    is_stub: bool = False  # the function is still the lesson's `raise NotImplementedError()`
    doubt: str = ""  # a sentence for the marker, if the marks may not be those that the answer deserves
    blocks: tuple[Block, ...] = field(default=(), compare=False, repr=False)  # the message, before it became text

    @classmethod
    def saying(cls, blocks: Sequence[Block], **fields: Any) -> "Verdict":
        """A verdict whose message is these blocks."""
        return cls(as_text(blocks), blocks=tuple(blocks), **fields)

    @property
    def passed(self) -> bool:
        return self.share == 1

    def __str__(self) -> str:
        return self.message

    def _ipython_display_(self) -> None:
        """Show nothing as a cell's result, since `check` has printed the message already."""


def not_attempted(name: str, reason: str, is_stub: bool = False) -> Verdict:
    return Verdict.saying([Block("title", f"{name}: not attempted. {reason}")], attempted=False, is_stub=is_stub)


def judge(key: Key, outcomes: Sequence[Outcome], finding: Finding | None = None) -> Verdict:
    """The verdict on the outcomes of the key's cases. A finding adds to the message, and never changes the marks."""
    first_error = outcomes[0].error
    if first_error and all(_gave_up(outcome) for outcome in outcomes):
        return _unwritten(key, first_error)

    evidence = Evidence(key, outcomes)
    listed = evidence.listed_mistakes()
    seen = evidence.seen_mistakes(listed)
    states = evidence.states(listed, seen)
    share = _share(key, states)
    is_one_slip = len(listed) == 1 and listed[0] in key.slips and not seen
    kept_for_slip = SLIP_SHARE if is_one_slip and share < SLIP_SHARE else 0
    if share == 1:
        finding = None

    case = evidence.case_to_show(states, listed, seen)
    if case is not None:
        seen = evidence.as_on_case(seen, case)
    uncovered = [mistake.name for mistake in finding.uncovered] if finding else []
    mistakes = {name: key.advice[name] for name in (*listed, *uncovered)} | seen
    blocks = explain.message(
        key,
        outcomes,
        states=states,
        mistakes=mistakes,
        case=case,
        kept_for_slip=kept_for_slip,
        finding=finding,
    )
    sign = sign_of_an_estimate(outcomes[0], key.expected[0]) if share else ""
    if sign:
        blocks.append(explain.estimated(sign))
    doubt = explain.estimated_for_the_marker(key.name, sign) if sign else ""
    if not doubt and not listed and evidence.may_be_rounding():
        doubt = explain.rounded_for_the_marker(key.name)
    return Verdict.saying(
        blocks,
        doubt=doubt,
        share=kept_for_slip or share,
        mistakes=tuple(mistakes),
        states=states,
        lines=tuple(pointer.place.text for pointer in finding.pointers) if finding else (),
        kind=finding.pointers[0].label if finding and not listed else "",
    )


def unmet_criteria(key: Key, case: int, outcome: Outcome) -> int:
    """How many criteria the outcome of one case misses. A forbidden call misses them all."""
    if outcome.calls:
        return len(key.criteria)
    bearing = [criterion for criterion in key.criteria if criterion.kind != "values" or case in criterion.cases]
    criteria = [replace(criterion, cases=[0]) for criterion in bearing]
    key_of_one_case = replace(
        key,
        cases=[key.cases[case]],
        shown=1,
        expected=[key.expected[case]],
        criteria=criteria,
        scales=key.scales[case : case + 1],
    )
    evidence = Evidence(key_of_one_case, [outcome])
    return sum(not evidence.meets(criterion) for criterion in criteria)


def _gave_up(outcome: Outcome) -> bool:
    """Whether a call ended at a stub. A library may raise the same error, with a message, and that is an attempt."""
    error = outcome.error
    if error is None or error.name != "NotImplementedError":
        return False
    has_a_message = error.text != error.name
    return not has_a_message or error.line.startswith("raise ")


def _unwritten(key: Key, error: Raised) -> Verdict:
    if error.code_below:
        return not_attempted(key.name, explain.BELOW_THE_RAISE)
    if error.function not in ("", key.name) and key.is_of_a_class:
        return not_attempted(key.name, f"Its {error.function} is not written yet.", is_stub=True)
    if error.function not in ("", key.name):
        return not_attempted(key.name, f"It calls {error.function}, which is not written yet.")
    return not_attempted(key.name, explain.UNWRITTEN, is_stub=True)


def _share(key: Key, states: Sequence[State]) -> float:
    weights = [criterion.weight for criterion in key.criteria]
    earned = sum(weight for weight, state in zip(weights, states, strict=True) if state == "passed")
    return earned / sum(weights)
