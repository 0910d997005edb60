"""What an answer's outcomes show when they are held against the key: its mistakes, and the criteria that it meets.

A *listed* mistake is one of the exercise's own, known by giving the same results as a wrong answer in the key. A *seen*
mistake, such as a changed argument or a wrong shape, shows in the outcomes by itself.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from checker import explain
from checker.backends import ARRAY_TYPES
from checker.codec import what_was_lost
from checker.difference import telling_case
from checker.key import Criterion, Key, State, WrongAnswer
from checker.outcome import Outcome
from checker.readings import EXACT, bare, is_broken, leaves, same
from checker.rightness import meets
from checker.values.form import faults_of_form
from checker.values.tolerance import Tolerance

Mistakes = dict[str, str]  # the advice for each, by its name

_GRADIENT_TOLERANCE = Tolerance(1e-4, 1e-4)
_EXACT = 1 / 1000  # of the tolerance: a result as close as this should have the reference's gradient too


class Evidence:
    """One answer's outcomes on a key's cases. Each list has an item for each case."""

    def __init__(self, key: Key, outcomes: Sequence[Outcome]) -> None:
        self._key = key
        self._outcomes = outcomes
        self._got = key.readings(outcomes)
        self._wanted = key.right_readings()
        self._tolerances = [key.tolerance_for(case, outcome.value) for case, outcome in enumerate(outcomes)]
        self._wrong_by_criterion = [self._find_wrong_cases(criterion) for criterion in key.criteria]
        wrong_cases = set().union(*self._wrong_by_criterion)
        self._is_right = [case not in wrong_cases for case in range(len(outcomes))]
        self._returned = [case for case, outcome in enumerate(outcomes) if not outcome.error]  # the cases' numbers

    def listed_mistakes(self) -> tuple[str, ...]:
        """The smallest set of listed mistakes that explains every case. A tie names nothing."""
        if all(self._is_right):
            return ()
        broke = [is_broken(got) and not is_broken(wanted) for got, wanted in zip(self._got, self._wanted, strict=True)]
        # An answer that breaks on some cases, and gives 0 on the rest, would fit many mistakes by accident.
        shows_nothing = all(broken or not any(leaves(got)) for broken, got in zip(broke, self._got, strict=True))
        if any(broke) and shows_nothing:
            return ()

        for _, candidates in itertools.groupby(self._key.wrong_answers, key=lambda wrong: len(wrong.mistakes)):
            fitting = {tuple(wrong.mistakes) for wrong in candidates if self._fits(wrong, broke)}
            if fitting:
                return fitting.pop() if len(fitting) == 1 else ()
        return ()

    def seen_mistakes(self, listed: Sequence[str]) -> Mistakes:
        """The seen mistakes, less those that only follow from another, or from a `listed` one."""
        mistakes = {}
        calls = [call for outcome in self._outcomes for call in outcome.calls]
        if calls:
            mistakes[self._forbidden_call] = explain.forbidden(self._key, min(calls))
        if self._changes_arguments():
            mistakes["changed_inputs"] = explain.changed(self._key)
        if not self._returned:
            return mistakes

        if all(self._is_right):
            mistakes |= self._mistakes_in_results(listed)
        elif all(self._outcomes[case].value is None for case in self._returned):
            mistakes["returned_none"] = explain.RETURNED_NONE
        elif not listed and self._is_constant():
            mistakes["ignores_inputs"] = explain.CONSTANT
        else:
            mistakes |= self._mistakes_in_results(listed)
        return mistakes

    def states(self, listed: Sequence[str], seen: Mistakes) -> tuple[State, ...]:
        """The state of each criterion. Until the core ones pass, the others would say nothing, and are not tried."""
        criteria = self._key.criteria
        if self._forbidden_call in seen:
            return tuple("not tried" for _ in criteria)
        is_sound = bool(listed) and all(name in self._key.harmless for name in listed)
        core_passes = is_sound or all(self.meets(criterion) for criterion in criteria if criterion.core)

        def state(criterion: Criterion) -> State:
            if not criterion.core and not core_passes:
                return "not tried"
            passes = (criterion.core and core_passes) or self.meets(criterion)
            return "passed" if passes else "failed"

        return tuple(map(state, criteria))

    def meets(self, criterion: Criterion) -> bool:
        if criterion.kind == "form":
            return not self._mistakes_of_form()
        if criterion.kind == "gradients":
            return not self._is_detached()
        if criterion.kind == "unchanged":
            return not self._changes_arguments()
        return not self._wrong_cases(criterion)

    def may_be_rounding(self) -> bool:
        """Whether some criterion is missed only by absolute errors so small that a right method could make them."""
        for criterion, cases in zip(self._key.criteria, self._wrong_by_criterion, strict=True):
            if cases and all(meets(self._key, criterion, case, self._outcomes[case], roughly=True) for case in cases):
                return True
        return False

    def case_to_show(self, states: Sequence[State], listed: Sequence[str], seen: Mistakes) -> int | None:
        """A small visible case that the first failed criterion has wrong, and that shows what the message says."""
        for criterion in self._key.failed_criteria(states):
            cases = [case for case in self._wrong_cases(criterion) if case < self._key.shown]
            if listed:  # a wrong number says more about a listed mistake than an exception does
                cases = [case for case in cases if case in self._returned] or cases
            if "wrong_shape" in seen:
                cases = [case for case in cases if "wrong_shape" in self._faults_of_form(case)] or cases
            if cases:
                return telling_case(self._key, cases)
        return None

    def as_on_case(self, seen: Mistakes, case: int) -> Mistakes:
        """The seen mistakes, with each of form worded for the case that is shown, or else said to be of another."""
        here = self._faults_of_form(case)
        worded = dict(seen)
        for name in self._mistakes_of_form().keys() & seen.keys():
            worded[name] = here.get(name) or explain.on_another_case(seen[name])
        return worded

    @property
    def _forbidden_call(self) -> str:
        return f"used_{self._key.forbidden}"

    def _fits(self, wrong: WrongAnswer, broke: Sequence[bool]) -> bool:
        for case, got in enumerate(self._got):
            reading = wrong.readings[case]
            agrees = is_broken(reading) if broke[case] else same(got, reading, self._tolerances[case])
            if not agrees:
                return False
        return True

    def _mistakes_in_results(self, listed: Sequence[str]) -> Mistakes:
        mistakes = self._mistakes_of_form()
        if listed and any(self._is_nested_wrongly(case) for case in self._returned):
            mistakes.pop("wrong_shape", None)  # the listed mistake is what changed the shape
        if not listed and not any(self._is_right):
            mistakes.pop("wrong_dtype", None)  # numbers that never came from the arguments have a dtype of their own

        # Wrong numbers may have no gradient just because they never came from the arguments.
        differentiated = [case for case in self._returned if self._key.expected[case].gradients is not None]
        comes_from_arguments = bool(listed) or all(self._is_right[case] for case in differentiated)
        has_another_cause = ARRAY_TYPES["tensor"].mistake in mistakes or self._changes_arguments()
        if comes_from_arguments and not has_another_cause and self._is_detached():
            mistakes.pop("wrong_dtype", None)  # building a new tensor is what lost the dtype
            mistakes["detached"] = explain.DETACHED
        return mistakes

    def _find_wrong_cases(self, criterion: Criterion) -> list[int]:
        cases = criterion.cases if criterion.kind == "values" else ()
        return [case for case in cases if not meets(self._key, criterion, case, self._outcomes[case])]

    def _wrong_cases(self, criterion: Criterion) -> list[int]:
        return self._wrong_by_criterion[self._key.criteria.index(criterion)]

    def _is_nested_wrongly(self, case: int) -> bool:
        return _nesting(self._got[case]) != _nesting(self._wanted[case])

    def _changes_arguments(self) -> bool:
        return self._key.has_criterion("unchanged") and any(outcome.changed for outcome in self._outcomes)

    def _is_constant(self) -> bool:
        first = self._got[0]
        always_returns = len(self._returned) == len(self._got)
        is_always_the_same = all(same(got, first, self._tolerances[0]) for got in self._got)
        has_arguments_that_differ = any(case != self._key.cases[0] for case in self._key.cases)
        is_held = not any(what_was_lost(outcome.value) for outcome in self._outcomes)  # lost values all read alike
        return always_returns and is_held and not is_broken(first) and is_always_the_same and has_arguments_that_differ

    def _is_detached(self) -> bool:
        """Whether autograd fails, or gives the wrong gradient of a right value."""
        for case in self._returned:
            wanted = self._key.expected[case].gradients
            got = self._outcomes[case].gradients
            if wanted is None:
                continue
            if got is None:
                return True
            is_exact = same(self._got[case], self._wanted[case], self._tolerances[case].rough().times(_EXACT))
            if is_exact and all(self._is_right) and not same(bare(got), bare(wanted), _GRADIENT_TOLERANCE):
                return True
        return False

    def _mistakes_of_form(self) -> Mistakes:
        mistakes: Mistakes = {}
        for case in self._returned:
            for name, advice in self._faults_of_form(case).items():
                mistakes.setdefault(name, advice if case < self._key.shown else explain.HIDDEN_FORM)
        return mistakes

    def _faults_of_form(self, case: int) -> Mistakes:
        key = self._key
        outcome = self._outcomes[case]
        faults: Mistakes = {}
        if key.has_criterion("form") and not outcome.error:
            wanted = key.expected[case].value
            is_in_order = key.reading == EXACT.name
            for name, advice in faults_of_form(
                outcome.value, wanted, has_floats=key.has_floats, is_in_order=is_in_order
            ):
                faults.setdefault(name, advice)
        return faults


def _nesting(reading: Any) -> Any:
    """A reading's lists, without the values in them."""
    return [_nesting(item) for item in reading] if isinstance(reading, list) else None
