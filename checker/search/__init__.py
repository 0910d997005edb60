"""Find where an answer goes wrong, by experiment on its own code. docs/checker.md describes the method."""

import ast
import re
from collections.abc import Collection, Sequence

from checker.backends import loaded_backends
from checker.difference import telling_case
from checker.finding import Finding, Place, Proof
from checker.judge import faultless
from checker.key import Key
from checker.observe import keeping_state, undisturbed
from checker.outcome import Outcome
from checker.readings import bare, is_broken
from checker.registry import Ban, registered
from checker.search.edits import all_edits
from checker.search.program import NoSource, Program
from checker.search.repair import RepairSearch
from checker.search.runner import Runner
from checker.search.substitution import Substitution, steps_of, substitute
from checker.search.tracer import trace_call
from checker.search.trees import called

_WORK = 1_300_000  # about as many microseconds
_SECONDS = 2.5  # of the processor's time
_LIKELY = 2.5  # edits up to this cost are tried before the steps' values are


def locate(
    key: Key, function: object, outcomes: Sequence[Outcome], mistakes: Sequence[str], trusted: Collection[str]
) -> Finding | None:
    """Where a failing function goes wrong, if an experiment can show it. The key must hold no hidden case.

    `mistakes` are those that its verdict names, and `trusted` names the functions that pass their own checks.
    """
    with keeping_state(), undisturbed():
        for backend in loaded_backends():
            backend.seed()
        try:
            runner = Runner(key, Program(function, trusted), _SECONDS)
        except (NoSource, RecursionError):
            return None
        return _search(runner, outcomes, [name for name in mistakes if name in key.advice])


def _search(runner: Runner, outcomes: Sequence[Outcome], mistakes: Sequence[str]) -> Finding | None:
    key, program = runner.key, runner.program
    if not (own := runner.build({})):
        return None
    again = [runner.observe(own, n) for n in range(len(outcomes))]
    failing = [
        n for n, pair in enumerate(zip(outcomes, again, strict=True)) if not any(faultless(key, n, one) for one in pair)
    ]
    if not failing:
        return None
    runner.tighten()
    wrong = [n for n in failing if not runner.has_right_value(again[n], n)]
    ordinary = [n for one in key.criteria if one.core for n in one.cases if n in wrong]
    case = telling_case(key, ordinary or wrong or failing)
    order = list(dict.fromkeys([case, *failing, *range(len(outcomes))]))
    # Where only the form is at fault, a right value clears nothing.
    trace = trace_call(
        runner, case, [step.values[case] for step in steps_of(key) if wrong], watch_arguments=outcomes[case].changed
    )

    if key.forbidden and outcomes[case].calls:
        calls = (node for node in trace.finished if re.search(registered(Ban, key.forbidden).pattern, called(node)))
        if call := next(calls, None):
            return Finding("seen", "forbidden", _places(program, call))

    repairs, substitution = RepairSearch(runner, order, wrong, mistakes), None
    later = repairs.try_edits(all_edits(trace, values_are_right=not wrong), _WORK / 2, highest_cost=_LIKELY)
    if not repairs.is_done and wrong:
        substitution = substitute(runner, trace, order, runner.work + _WORK / 4)
    if not repairs.is_done:
        suspects = substitution.suspects if substitution and (substitution.step or substitution.is_sharp) else []
        near = set(map(program.statement, suspects))
        later.sort(key=lambda edit: edit.cost + 1.5 * bool(near and program.statement(edit.at) not in near))
        repairs.try_edits(later, _WORK)

    symptom = None
    if wrong and (borrowed := trace.notebook_arrays()):
        symptom = "global", [borrowed[0]]
    elif trace.raised_at and (error := outcomes[case].error) and error.text.startswith(type(trace.error).__name__):
        symptom = "crash", [trace.raised_at]
    elif trace.not_finite_at and is_broken(bare(outcomes[case].value)) and not is_broken(runner.wanted[case]):
        symptom = "not_finite", [trace.not_finite_at]
    elif trace.argument_writers and not wrong:
        symptom = "writes", trace.argument_writers
    return _mended(repairs) or _unmended(repairs, substitution, symptom)


def _mended(repairs: RepairSearch) -> Finding | None:
    if not (mends := repairs.best_repairs()):
        return None
    program, best = repairs._runner.program, mends[0]
    places = _places(program, best.at, best.also_at, *(rival.at for rival in mends[1:]))
    proof: Proof = "both" if _places(program, best.at, best.also_at)[1:] else "either"
    return Finding(proof if places[1:] else "mends", best.kind, places, mend=program.diff(best.changes()))


def _unmended(
    repairs: RepairSearch, substitution: Substitution | None, symptom: tuple[str, list[ast.AST]] | None
) -> Finding | None:
    """The next best thing to a mend."""
    program = repairs._runner.program
    suspects = substitution.suspects if substitution else []
    if partial_repairs := list(repairs.partial_repairs.values()):
        places = [
            program.place(edit.at) for edit in sorted(partial_repairs, key=lambda edit: program.line_order(edit.at))
        ]
        return Finding("helps", partial_repairs[0].kind, tuple(dict.fromkeys(places))[:2])
    if symptom:
        return Finding("seen", symptom[0], _places(program, *symptom[1], *suspects))
    if (gain := repairs.best_gain()) and not (substitution and substitution.is_sharp):
        return Finding("helps", gain.kind, _places(program, gain.at))
    if substitution:
        return Finding("step", "step", _places(program, *suspects), substitution.step)
    return None


def _places(program: Program, *nodes: ast.AST | None) -> tuple[Place, ...]:
    """The first two that lie on different lines."""
    by_line: dict[str, Place] = {}
    for place in (program.place(node) for node in nodes if node):
        by_line.setdefault(place.text, place)
    return tuple(by_line.values())[:2]
