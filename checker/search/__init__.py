"""Fault localisation: find where an answer goes wrong, by experiment on its own code.

The search traces one failing call, tries the likely edits, puts in the values of the reference's steps, and then tries
the other edits. docs/checker.md describes the method and the modules.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from checker.backends import loaded_backends
from checker.calling import keeping_state
from checker.codec import decode
from checker.difference import telling_case
from checker.finding import Finding
from checker.judge import faultless
from checker.key import Key
from checker.observe import undisturbed
from checker.outcome import Outcome
from checker.search.conclusions import find_symptom, forbidden_call, repair_finding, weaker_finding
from checker.search.edits import all_edits
from checker.search.edits.edit import Cost, Edit
from checker.search.program import NoSource, Program
from checker.search.repair import RepairSearch, core_cases
from checker.search.runner import Runner
from checker.search.substitution import Substitution, steps_of, substitute
from checker.search.tracer import trace_call

# Budgets of counted work, whose unit is about a microsecond.
_WHOLE_BUDGET = 1_300_000
_LIKELY_EDITS_BUDGET = _WHOLE_BUDGET / 2
_SUBSTITUTION_BUDGET = _WHOLE_BUDGET / 4
_MOST_SECONDS = 2.5  # of the processor's time

_COST_OF_ANOTHER_LINE = 1.5  # for an edit away from the lines that a substitution points at


@dataclass(frozen=True)
class _Failure:
    """How an answer fails, in positions in the key's list of cases."""

    case: int  # the one to trace, and to try each edit on first
    cases: list[int]  # all of them: that one, the other failing ones, and the rest
    wrong_cases: list[int]  # those with a wrong value, and not just a wrong form


def locate(
    key: Key, function: object, outcomes: Sequence[Outcome], mistakes: Sequence[str], trusted: Collection[str]
) -> Finding | None:
    """Where a failing function goes wrong, if an experiment can show it. The key must hold no hidden case.

    `mistakes` are those that its verdict names, and `trusted` names the functions that pass their own checks.
    """
    decode(list(key.cases))  # loads the back ends that the cases need, before their state is saved
    with keeping_state(), undisturbed():
        for backend in loaded_backends():
            backend.seed()
        try:
            runner = Runner(key, Program(function, trusted), seconds=_MOST_SECONDS)
        except (NoSource, RecursionError):
            return None
        failure = _reproduce(runner, outcomes)
        if not failure:
            return None
        runner.tighten()
        listed_mistakes = [name for name in mistakes if name in key.advice]
        return _search(runner, failure, outcomes[failure.case], listed_mistakes)


def _reproduce(runner: Runner, outcomes: Sequence[Outcome]) -> _Failure | None:
    """Run the unchanged answer as a trial. A case counts as failing only if it fails there too."""
    key = runner.key
    function = runner.build({})
    if not function:
        return None
    failing_cases = []
    wrong_cases = []
    for case, outcome in enumerate(outcomes):
        repeated = runner.observe(function, case)
        if faultless(key, case, outcome) or faultless(key, case, repeated):
            continue
        failing_cases.append(case)
        if not runner.has_right_value(repeated, case):
            wrong_cases.append(case)
    if not failing_cases:
        return None

    wrong_core_cases = [case for case in core_cases(key) if case in wrong_cases]
    first = telling_case(key, wrong_core_cases or wrong_cases or failing_cases)
    cases = list(dict.fromkeys([first, *failing_cases, *range(len(outcomes))]))
    return _Failure(case=first, cases=cases, wrong_cases=wrong_cases)


def _search(runner: Runner, failure: _Failure, outcome: Outcome, mistakes: Sequence[str]) -> Finding | None:
    """Make the experiments. `outcome` is what the student's function did on the case that is traced."""
    key = runner.key
    program = runner.program
    values_are_right = not failure.wrong_cases
    # Where only the form is at fault, a right value clears nothing.
    right_values = [] if values_are_right else [step.values[failure.case] for step in steps_of(key)]
    trace = trace_call(runner, failure.case, right_values, watch_arguments=outcome.changed)

    if key.forbidden and outcome.calls:  # no other change can make it pass
        return forbidden_call(trace, key.forbidden)

    repairs = RepairSearch(runner, failure.cases, failure.wrong_cases, mistakes)
    edits = all_edits(trace, values_are_right=values_are_right)
    untried = repairs.try_edits(edits, budget=_LIKELY_EDITS_BUDGET, highest_cost=Cost.PLAUSIBLE)
    substitution = None
    if not repairs.is_done:
        if not values_are_right:
            substitution = substitute(runner, trace, failure.cases, budget=runner.work + _SUBSTITUTION_BUDGET)
        repairs.try_edits(_nearest_first(untried, substitution, program), budget=_WHOLE_BUDGET)

    symptom = find_symptom(trace, outcome, runner.wanted[failure.case], values_are_right=values_are_right)
    return repair_finding(program, repairs) or weaker_finding(program, repairs, substitution, symptom)


def _nearest_first(edits: list[Edit], substitution: Substitution | None, program: Program) -> list[Edit]:
    """The edits, with those on a substitution's lines brought forward if it names a step or is sharp."""
    if not substitution or not (substitution.step or substitution.is_sharp):
        return edits
    suspect_statements = {program.statement(suspect) for suspect in substitution.suspects}

    def priority(edit: Edit) -> float:
        if program.statement(edit.at) in suspect_statements:
            return edit.cost
        return edit.cost + _COST_OF_ANOTHER_LINE

    return sorted(edits, key=priority)
