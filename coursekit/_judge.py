"""Turn outcomes into a verdict. Pure, and without torch: it never touches the student's code."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from coursekit import _explain
from coursekit._key import Criterion, Key, Outcome
from coursekit._readings import RAISED, bare, is_broken, leaves, parts, read, same, tolerance_for

State = Literal["passed", "failed", "not tried"]


@dataclass(frozen=True)
class Verdict:
    """`mistakes` are the names of those found, and `share` is the part of the marks earned, from 0 to 1."""

    message: str
    attempted: bool = True
    share: float = 0.0
    mistakes: tuple[str, ...] = ()
    states: tuple[State, ...] = ()  # one for each criterion; none if the function could not be tried

    @property
    def passed(self) -> bool:
        return self.share == 1

    def __str__(self) -> str:
        return self.message

    def _ipython_display_(self) -> None:
        """`check` has printed it already."""


def not_attempted(name: str, reason: str) -> Verdict:
    return Verdict(f"{name}: not attempted. {reason}", attempted=False)


def judge(key: Key, outcomes: Sequence[Outcome]) -> Verdict:
    if all(outcome.get("error", "").startswith("NotImplementedError") for outcome in outcomes):
        culprit = outcomes[0].get("function", key.name)
        if culprit != key.name:
            return not_attempted(key.name, f"It calls {culprit}, which is not written yet.")
        return not_attempted(key.name, "Put your code in place of `raise NotImplementedError()`.")

    evidence = _Evidence(key, outcomes)
    known = evidence.known_mistakes()
    observed = evidence.observed_faults(known)
    states = evidence.states(known, observed)
    earned = sum(one.weight for one, state in zip(key.criteria, states, strict=True) if state == "passed")
    share = earned / sum(one.weight for one in key.criteria)

    failed = [one for one, state in zip(key.criteria, states, strict=True) if state == "failed"]
    wrong = next((cases for one in failed if (cases := evidence.wrong_cases(one, shown_only=True))), [])
    message = _explain.message(key, outcomes, states, known, observed, wrong)
    return Verdict(message, True, share, (*known, *observed), states)


class _Evidence:
    def __init__(self, key: Key, outcomes: Sequence[Outcome]) -> None:
        self.key = key
        self.outcomes = outcomes
        self.got = [read(key.reading, *pair) for pair in zip(outcomes, key.cases, strict=True)]
        self.wanted = [read(key.reading, *pair) for pair in zip(key.expected, key.cases, strict=True)]
        self.tolerances = [tolerance_for(outcome.get("value")) for outcome in outcomes]
        self.right = list(map(same, self.got, self.wanted, self.tolerances))
        self.returned = [n for n, outcome in enumerate(outcomes) if "value" in outcome]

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

        for _, suspects in itertools.groupby(self.key.suspects, key=lambda suspect: len(suspect[0])):
            if found := {tuple(names) for names, readings in suspects if fits(readings)}:
                return found.pop() if len(found) == 1 else ()
        return ()

    def observed_faults(self, known: tuple[str, ...]) -> dict[str, str]:
        """The faults that need no comparison with a known mistake, each with its advice. Root causes only."""
        faults = {}
        if calls := sorted({call for outcome in self.outcomes for call in outcome.get("calls", ())}):
            faults[f"used_{self.key.forbidden}"] = _explain.forbidden(self.key, calls)
        if self._changed():
            faults["changed_inputs"] = _explain.CHANGED
        if not self.returned:
            return faults
        if all(self.outcomes[n]["value"] is None for n in self.returned):
            return {**faults, "returned_none": _explain.RETURNED_NONE}
        if not known and self._is_constant():
            return {**faults, "ignores_inputs": _explain.CONSTANT}

        form = self._form_faults()
        if known and any(_outline(self.got[n]) != _outline(self.wanted[n]) for n in self.returned):
            form.pop("wrong_shape", None)  # the known mistake is what changed the shape
        if self._detached() and "not_a_tensor" not in form and "changed_inputs" not in faults:
            form.pop("wrong_dtype", None)  # building a new tensor is what lost the dtype
            form["detached"] = _explain.DETACHED
        return {**faults, **form}

    def states(self, known: tuple[str, ...], observed: dict[str, str]) -> tuple[State, ...]:
        if f"used_{self.key.forbidden}" in observed:
            return tuple("not tried" for _ in self.key.criteria)
        sound = bool(known) and set(known) <= set(self.key.harmless)
        met = [one.core and sound or self._meets(one) for one in self.key.criteria]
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
            items = parts(outcome.get("value"))
            return bare(items[part]) if len(items) == 2 else RAISED

        expected = self.key.expected
        return [n for n in cases if not same(item(self.outcomes[n]), item(expected[n]), self.tolerances[n])]

    def _meets(self, criterion: Criterion) -> bool:
        if criterion.kind == "form":
            return not self._form_faults()
        if criterion.kind == "gradients":
            return not self._detached()
        return not (self._changed() if criterion.kind == "unchanged" else self.wrong_cases(criterion))

    def _changed(self) -> bool:
        matters = any(one.kind == "unchanged" for one in self.key.criteria)
        return matters and any(outcome.get("changed") for outcome in self.outcomes)

    def _is_constant(self) -> bool:
        first = self.got[self.returned[0]]
        return len(self.returned) == len(self.got) and all(same(first, other) for other in self.got)

    def _detached(self) -> bool:
        """Whether autograd fails, or gives the wrong gradient of a right value."""
        exact = [n for n in self.returned if same(self.got[n], self.wanted[n], self.tolerances[n] / 1000)]
        for n in self.returned:
            if (wanted := self.key.expected[n].get("gradients")) is not None:
                got = self.outcomes[n].get("gradients")
                if got is None or n in exact and all(self.right) and not same(bare(got), bare(wanted), 1e-4):
                    return True
        return False

    def _form_faults(self) -> dict[str, str]:
        faults: dict[str, str] = {}
        if any(one.kind == "form" for one in self.key.criteria):
            for n in self.returned:
                for name, advice in _form(self.outcomes[n]["value"], self.key.expected[n]["value"]):
                    faults.setdefault(name, advice if n < self.key.shown else _explain.HIDDEN_FORM)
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
        return [("not_a_tensor" if kind == "tensor" else "not_an_array", _explain.wrong_type(got, kind))]
    return [
        (f"wrong_{field}", _explain.wrong_field(field, got[field], wanted[field]))
        for field in ("dtype", "shape")
        if got[field] != wanted[field]
    ]


def _outline(reading: Any) -> Any:
    return [_outline(item) for item in reading] if isinstance(reading, list) else None
