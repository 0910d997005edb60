"""Turn what the experiments showed into a `Finding`: the strongest claim that they prove."""

import ast
import re
from typing import Any, NamedTuple

from checker.finding import Finding, Place, Proof
from checker.outcome import Outcome
from checker.readings import bare, is_broken
from checker.registry import Ban, registered
from checker.search.program import Program
from checker.search.repair import RepairSearch
from checker.search.substitution import Substitution
from checker.search.trace import Trace
from checker.search.trees import called

_MOST_PLACES = 2


class Symptom(NamedTuple):
    """Something that the traced call was seen to do."""

    kind: str
    nodes: list[ast.AST]


def forbidden_call(trace: Trace, ban_name: str) -> Finding | None:
    """The first call in the student's own code that the ban covers."""
    pattern = registered(Ban, ban_name).pattern
    for node in trace.finished:
        if re.search(pattern, called(node)):
            return Finding("seen", "forbidden", _places(trace.program, node))
    return None


def find_symptom(trace: Trace, outcome: Outcome, wanted: Any, *, values_are_right: bool) -> Symptom | None:
    """The most telling symptom of the traced call.

    `outcome` is what the student's function did on that case. A crash or a NaN counts only if it shows there too.
    """
    notebook_arrays = trace.notebook_arrays()
    if notebook_arrays and not values_are_right:
        return Symptom("global", notebook_arrays[:1])
    if trace.raised_at and outcome.error and outcome.error.text.startswith(type(trace.error).__name__):
        return Symptom("crash", [trace.raised_at])
    if trace.not_finite_at and is_broken(bare(outcome.value)) and not is_broken(wanted):
        return Symptom("not_finite", [trace.not_finite_at])
    if trace.argument_writers and values_are_right:
        return Symptom("writes", trace.argument_writers)
    return None


def repair_finding(program: Program, repairs: RepairSearch) -> Finding | None:
    """The best repair, if there is one."""
    edits = repairs.best_repairs()
    if not edits:
        return None
    best, *rivals = edits
    places = _places(program, best.at, best.also_at, *(rival.at for rival in rivals))
    proof: Proof
    if len(_places(program, best.at, best.also_at)) > 1:
        proof = "both"
    elif len(places) > 1:
        proof = "either"
    else:
        proof = "repairs"
    return Finding(proof, best.kind, places, diff=program.diff(best.changes()))


def weaker_finding(
    program: Program, repairs: RepairSearch, substitution: Substitution | None, symptom: Symptom | None
) -> Finding | None:
    """The next best thing to a repair."""
    partial_repairs = list(repairs.partial_repairs.values())
    if partial_repairs:
        nodes = sorted((edit.at for edit in partial_repairs), key=program.line_order)
        places = tuple(dict.fromkeys(program.place(node) for node in nodes))
        return Finding("helps", partial_repairs[0].kind, places[:_MOST_PLACES])

    suspects = substitution.suspects if substitution else []
    if symptom:
        return Finding("seen", symptom.kind, _places(program, *symptom.nodes, *suspects))

    gain = repairs.best_gain()
    has_sharp_substitution = substitution is not None and substitution.is_sharp
    if gain and not has_sharp_substitution:
        return Finding("helps", gain.kind, _places(program, gain.at))
    if substitution:
        return Finding("step", "step", _places(program, *suspects), step=substitution.step)
    return None


def _places(program: Program, *nodes: ast.AST | None) -> tuple[Place, ...]:
    """The places of the first two nodes that lie on different lines."""
    by_line: dict[str, Place] = {}
    for node in nodes:
        if node:
            place = program.place(node)
            by_line.setdefault(place.text, place)
    return tuple(by_line.values())[:_MOST_PLACES]
