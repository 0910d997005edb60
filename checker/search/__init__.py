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
from checker.search.bench import Bench
from checker.search.edits import all_edits
from checker.search.mending import Mender
from checker.search.program import NoSource, Program
from checker.search.steps import Substitution, steps_of, substitute
from checker.search.survey import Survey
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
            bench = Bench(key, Program(function, trusted), _SECONDS)
        except (NoSource, RecursionError):
            return None
        return _search(bench, outcomes, [name for name in mistakes if name in key.advice])


def _search(bench: Bench, outcomes: Sequence[Outcome], mistakes: Sequence[str]) -> Finding | None:
    key, program = bench.key, bench.program
    if not (own := bench.build({})):
        return None
    again = [bench.observe(own, n) for n in range(len(outcomes))]
    failing = [
        n for n, pair in enumerate(zip(outcomes, again, strict=True)) if not any(faultless(key, n, one) for one in pair)
    ]
    if not failing:
        return None
    bench.tighten()
    wrong = [n for n in failing if not bench.has_right_value(again[n], n)]
    ordinary = [n for one in key.criteria if one.core for n in one.cases if n in wrong]
    case = telling_case(key, ordinary or wrong or failing)
    order = list(dict.fromkeys([case, *failing, *range(len(outcomes))]))
    # Where only the form is at fault, a right value clears nothing.
    survey = Survey(bench, case, [step.values[case] for step in steps_of(key) if wrong], outcomes[case].changed)

    if key.forbidden and outcomes[case].calls:
        calls = (node for node in survey.finished if re.search(registered(Ban, key.forbidden).pattern, called(node)))
        if call := next(calls, None):
            return Finding("seen", "forbidden", _places(program, call))

    mender, substitution = Mender(bench, order, wrong, mistakes), None
    later = mender.try_edits(all_edits(survey, values_are_right=not wrong), _WORK / 2, up_to=_LIKELY)
    if not mender.is_done and wrong:
        substitution = substitute(bench, survey, order, bench.work + _WORK / 4)
    if not mender.is_done:
        suspects = substitution.suspects if substitution and (substitution.step or substitution.is_sharp) else []
        near = set(map(program.statement, suspects))
        later.sort(key=lambda edit: edit.cost + 1.5 * bool(near and program.statement(edit.at) not in near))
        mender.try_edits(later, _WORK)

    symptom = None
    if wrong and (borrowed := survey.notebook_arrays()):
        symptom = "global", [borrowed[0]]
    elif survey.raised_at and (error := outcomes[case].error) and error.text.startswith(type(survey.error).__name__):
        symptom = "crash", [survey.raised_at]
    elif survey.broken_at and is_broken(bare(outcomes[case].value)) and not is_broken(bench.wanted[case]):
        symptom = "not_finite", [survey.broken_at]
    elif survey.writers and not wrong:
        symptom = "writes", survey.writers
    return _mended(mender) or _unmended(mender, substitution, symptom)


def _mended(mender: Mender) -> Finding | None:
    if not (mends := mender.best_mends()):
        return None
    program, best = mender.bench.program, mends[0]
    places = _places(program, best.at, best.also_at, *(rival.at for rival in mends[1:]))
    proof: Proof = "both" if _places(program, best.at, best.also_at)[1:] else "either"
    return Finding(proof if places[1:] else "mends", best.kind, places, mend=program.mend(best.changes()))


def _unmended(
    mender: Mender, substitution: Substitution | None, symptom: tuple[str, list[ast.AST]] | None
) -> Finding | None:
    """The next best thing to a mend."""
    program = mender.bench.program
    suspects = substitution.suspects if substitution else []
    if halves := list(mender.halves.values()):
        places = [program.place(edit.at) for edit in sorted(halves, key=lambda edit: program.line(edit.at))]
        return Finding("helps", halves[0].kind, tuple(dict.fromkeys(places))[:2])
    if symptom:
        return Finding("seen", symptom[0], _places(program, *symptom[1], *suspects))
    if (gain := mender.best_gain()) and not (substitution and substitution.is_sharp):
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
