"""Turn outcomes into a verdict. Pure, and without torch: it never touches the student's code."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from checker import explain
from checker.blocks import Block, as_text
from checker.finding import Finding
from checker.key import Criterion, Key
from checker.outcome import Outcome
from checker.readings import RAISED, bare, is_broken, leaves, parts, read, same, tolerance_for

State = Literal["passed", "failed", "not tried"]
SLIP_SHARE = 0.4  # under half, and more than one right gradient out of two earns


@dataclass(frozen=True)
class Verdict:
    """`mistakes` are the names of those found, and `share` is the part of the marks earned, from 0 to 1."""

    message: str
    attempted: bool = True
    share: float = 0.0
    mistakes: tuple[str, ...] = ()
    states: tuple[State, ...] = ()  # one for each criterion; none if the function could not be tried
    lines: tuple[str, ...] = ()  # the text of at most two of the student's lines, where the fault was found
    kind: str = ""  # a few words for the kind of fault, if it was found by experiment and is on no list
    is_stub: bool = False  # the function is still the lesson's `raise NotImplementedError()`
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
        """`check` has printed it already."""


def not_attempted(name: str, reason: str, is_stub: bool = False) -> Verdict:
    return Verdict.saying([Block("title", f"{name}: not attempted. {reason}")], attempted=False, is_stub=is_stub)


def judge(key: Key, outcomes: Sequence[Outcome], finding: Finding | None = None) -> Verdict:
    """A finding adds to the message, and never changes the marks."""
    if all(map(_gave_up, outcomes)) and (error := outcomes[0].error):
        if error.code_below:
            return not_attempted(key.name, explain.BELOW_THE_RAISE)
        if error.function not in ("", key.name):
            return not_attempted(key.name, f"It calls {error.function}, which is not written yet.")
        return not_attempted(key.name, explain.UNWRITTEN, is_stub=True)

    evidence = _Evidence(key, outcomes)
    known = evidence.known_mistakes()
    observed = evidence.observed_faults(known)
    states = evidence.states(known, observed)
    earned = sum(one.weight for one, state in zip(key.criteria, states, strict=True) if state == "passed")
    share = earned / sum(one.weight for one in key.criteria)
    slipped = len(known) == 1 and known[0] in key.slips and not observed and share < SLIP_SHARE

    failed = [one for one, state in zip(key.criteria, states, strict=True) if state == "failed"]
    wrong = next((cases for one in failed if (cases := evidence.wrong_cases(one, shown_only=True))), [])
    if "wrong_shape" in observed:  # show a case of what is said
        wrong = [n for n in wrong if _outline(evidence.got[n]) != _outline(evidence.wanted[n])] or wrong
    mistakes = {**{name: key.advice[name] for name in known}, **observed}
    finding = finding if share < 1 else None
    blocks = explain.message(key, outcomes, states, mistakes, wrong, SLIP_SHARE * slipped, finding)
    lines = tuple(place.text for place in finding.places) if finding else ()
    kind = finding.label if finding and not known else ""
    share = SLIP_SHARE if slipped else share
    return Verdict.saying(blocks, share=share, mistakes=tuple(mistakes), states=states, lines=lines, kind=kind)


def _gave_up(outcome: Outcome) -> bool:
    """Torch raises this error too, for a wrong dtype, and that is an attempt."""
    error = outcome.error
    if error is None or error.name != "NotImplementedError":
        return False
    return error.text == error.name or error.line.startswith("raise ")


def faultless(key: Key, case: int, outcome: Outcome) -> bool:
    """Whether one outcome meets every criterion."""
    rules = [replace(one, cases=[0], part=None) for one in key.criteria]
    alone = replace(key, cases=[key.cases[case]], shown=1, expected=[key.expected[case]], criteria=rules)
    evidence = _Evidence(alone, [outcome])
    return not outcome.calls and all(map(evidence.meets, rules))


class _Evidence:
    def __init__(self, key: Key, outcomes: Sequence[Outcome]) -> None:
        self.key = key
        self.outcomes = outcomes
        self.got = [read(key.reading, *pair) for pair in zip(outcomes, key.cases, strict=True)]
        self.wanted = [read(key.reading, *pair) for pair in zip(key.expected, key.cases, strict=True)]
        self.tolerances = [tolerance_for(outcome.value) for outcome in outcomes]
        self.right = list(map(same, self.got, self.wanted, self.tolerances))
        self.returned = [n for n, outcome in enumerate(outcomes) if not outcome.error]

    def known_mistakes(self) -> tuple[str, ...]:
        """The smallest set of mistakes that explains every case. A tie names nothing."""
        if all(self.right):
            return ()
        broken = [is_broken(a) and not is_broken(b) for a, b in zip(self.got, self.wanted, strict=True)]
        # Failing in the same places, and giving 0 in the rest, could be anything.
        if any(broken) and all(bad or not any(leaves(a)) for bad, a in zip(broken, self.got, strict=True)):
            return ()

        def fits(readings: Sequence[Any]) -> bool:
            return all(
                is_broken(readings[n]) if broken[n] else same(got, readings[n], self.tolerances[n])
                for n, got in enumerate(self.got)
            )

        for _, candidates in itertools.groupby(self.key.wrong_answers, key=lambda wrong: len(wrong.mistakes)):
            if found := {tuple(wrong.mistakes) for wrong in candidates if fits(wrong.readings)}:
                return found.pop() if len(found) == 1 else ()
        return ()

    def observed_faults(self, known: tuple[str, ...]) -> dict[str, str]:
        """The faults that need no comparison with a known mistake, each with its advice. Root causes only."""
        faults = {}
        if calls := sorted({call for outcome in self.outcomes for call in outcome.calls}):
            faults[f"used_{self.key.forbidden}"] = explain.forbidden(self.key, calls)
        if self._changed():
            faults["changed_inputs"] = explain.CHANGED
        if not self.returned:
            return faults
        if all(self.outcomes[n].value is None for n in self.returned):
            return {**faults, "returned_none": explain.RETURNED_NONE}
        if not known and self._is_constant():
            return {**faults, "ignores_inputs": explain.CONSTANT}

        form = self._form_faults()
        if known and any(_outline(self.got[n]) != _outline(self.wanted[n]) for n in self.returned):
            form.pop("wrong_shape", None)  # the known mistake is what changed the shape
        # Wrong numbers may have no gradient just because they never came from the arguments.
        from_inputs = known or all(self.right[n] for n in self.returned if self.key.expected[n].gradients is not None)
        if from_inputs and self._detached() and "not_a_tensor" not in form and "changed_inputs" not in faults:
            form.pop("wrong_dtype", None)  # building a new tensor is what lost the dtype
            form["detached"] = explain.DETACHED
        return {**faults, **form}

    def states(self, known: tuple[str, ...], observed: dict[str, str]) -> tuple[State, ...]:
        if f"used_{self.key.forbidden}" in observed:
            return tuple("not tried" for _ in self.key.criteria)
        sound = bool(known) and set(known) <= set(self.key.harmless)
        met = [one.core and sound or self.meets(one) for one in self.key.criteria]
        core_met = all(ok for one, ok in zip(self.key.criteria, met, strict=True) if one.core)
        return tuple(
            "not tried" if not (one.core or core_met) else "passed" if ok else "failed"
            for one, ok in zip(self.key.criteria, met, strict=True)
        )

    def wrong_cases(self, criterion: Criterion, shown_only: bool = False) -> list[int]:
        if criterion.kind != "values":
            return []
        cases = [n for n in criterion.cases if not self.right[n] and (n < self.key.shown or not shown_only)]
        if (part := criterion.part) is None:
            return cases

        def item(outcome: Outcome) -> Any:
            items = parts(outcome.value)
            return bare(items[part]) if len(items) == 2 else RAISED

        expected = self.key.expected
        return [n for n in cases if not same(item(self.outcomes[n]), item(expected[n]), self.tolerances[n])]

    def meets(self, criterion: Criterion) -> bool:
        if criterion.kind == "form":
            return not self._form_faults()
        if criterion.kind == "gradients":
            return not self._detached()
        return not (self._changed() if criterion.kind == "unchanged" else self.wrong_cases(criterion))

    def _changed(self) -> bool:
        matters = any(one.kind == "unchanged" for one in self.key.criteria)
        return matters and any(outcome.changed for outcome in self.outcomes)

    def _is_constant(self) -> bool:
        first = self.got[self.returned[0]]
        return (
            len(self.returned) == len(self.got)
            and not is_broken(first)
            and all(same(first, other) for other in self.got)
        )

    def _detached(self) -> bool:
        """Whether autograd fails, or gives the wrong gradient of a right value."""
        exact = [n for n in self.returned if same(self.got[n], self.wanted[n], self.tolerances[n] / 1000)]
        for n in self.returned:
            if (wanted := self.key.expected[n].gradients) is not None:
                got = self.outcomes[n].gradients
                if got is None or n in exact and all(self.right) and not same(bare(got), bare(wanted), 1e-4):
                    return True
        return False

    def _form_faults(self) -> dict[str, str]:
        faults: dict[str, str] = {}
        if any(one.kind == "form" for one in self.key.criteria):
            for n in self.returned:
                for name, advice in _form(self.outcomes[n].value, self.key.expected[n].value):
                    faults.setdefault(name, advice if n < self.key.shown else explain.HIDDEN_FORM)
        return faults


def _form(got: Any, wanted: Any) -> list[tuple[str, str]]:
    """How a result's type, dtype and shape differ from the reference's."""
    kind = wanted.get("type") if isinstance(wanted, dict) else None
    if kind == "tuple":
        if len(parts(got)) != len(parts(wanted)):
            return [("wrong_shape", f"It should return {len(parts(wanted))} results, with a comma between.")]
        return [fault for pair in zip(parts(got), parts(wanted), strict=True) for fault in _form(*pair)]
    if kind not in ("tensor", "array"):
        return []
    if not isinstance(got, dict) or got["type"] != kind:
        return [("not_a_tensor" if kind == "tensor" else "not_an_array", explain.wrong_type(got, kind))]
    return [
        (f"wrong_{field}", explain.wrong_field(field, got[field], wanted[field]))
        for field in ("dtype", "shape")
        if got[field] != wanted[field]
    ]


def _outline(reading: Any) -> Any:
    return [_outline(item) for item in reading] if isinstance(reading, list) else None
