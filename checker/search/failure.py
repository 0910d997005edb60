"""On which cases an answer fails."""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.difference import telling_case
from checker.judge import unmet_criteria
from checker.key import Key
from checker.outcome import Outcome
from checker.search.runner import Runner


@dataclass(frozen=True)
class Failure:
    """How an answer fails. A case is a position in the key's list of cases."""

    case: int  # the one to trace, and to try each edit on first
    outcome: Outcome  # of that one
    cases: list[int]  # all of them: that one, the other failing ones, and the rest
    wrong_cases: list[int]  # those with a wrong value, and not just a wrong form

    @property
    def values_are_right(self) -> bool:
        return not self.wrong_cases


def core_cases(key: Key) -> list[int]:
    """The ordinary cases: those of the criteria that must be met before the others are tried."""
    cases: list[int] = []
    for criterion in key.criteria:
        if criterion.core:
            cases.extend(criterion.cases)
    return cases


def reproduce(runner: Runner, outcomes: Sequence[Outcome] | None) -> Failure | None:
    """Run the unchanged program as a trial. If its real `outcomes` are known, a case has to fail in both."""
    key = runner.key
    function = runner.build({})
    if not function:
        return None
    repeated = [runner.observe(function, case) for case in range(len(key.cases))]
    outcomes = outcomes or repeated
    failing_cases = []
    wrong_cases = []
    for case, outcome in enumerate(outcomes):
        if unmet_criteria(key, case, repeated[case]) and unmet_criteria(key, case, outcome):
            failing_cases.append(case)
            if not runner.has_right_value(repeated[case], case):
                wrong_cases.append(case)
    if not failing_cases:
        return None

    wrong_core_cases = [case for case in core_cases(key) if case in wrong_cases]
    first = telling_case(key, wrong_core_cases or wrong_cases or failing_cases)
    cases = list(dict.fromkeys([first, *failing_cases, *range(len(outcomes))]))
    return Failure(first, outcomes[first], cases=cases, wrong_cases=wrong_cases)
