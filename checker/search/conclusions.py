"""Turn what the experiments showed into a `Finding`: the strongest claims that they prove."""

import re
from collections.abc import Iterable

from checker.finding import MOST_POINTERS, Claim, Finding, Place, Pointer, Uncovered, changed_lines
from checker.readings import bare, is_broken
from checker.registry import Ban, registered
from checker.search.data_flow import suspects_behind
from checker.search.edits.edit import Edit
from checker.search.program import Program
from checker.search.repair import CLEAR_GAIN, Lead, RepairSearch
from checker.search.sequels import Sequel, Sequels
from checker.search.trace import Trace
from checker.search.trees import called

_TELLING_SHARE = 0.5  # of the failing cases. An edit may put fewer right by accident.


def forbidden_call(trace: Trace, ban_name: str) -> Finding | None:
    """The first call in the student's own code that the ban covers."""
    pattern = registered(Ban, ban_name).pattern
    for node in trace.finished:
        if re.search(pattern, called(node)):
            return Finding((Pointer("seen", "forbidden", trace.program.place(node)),))
    return None


def of_a_repair(search: RepairSearch) -> Finding:
    """The best repair, with its other end or else its rival."""
    program = search.program
    best = search.repairs[0].edit
    rival = search.repair_away_from(program.place(best.at))
    if best.also_at and program.place(best.also_at).text != program.place(best.at).text:
        pointers = [_at("starts_repair", best, program), Pointer("ends_repair", best.kind, program.place(best.also_at))]
    else:
        pointers = [_at("repairs", best, program)]
        if rival:
            pointers.append(_at("repairs_instead", rival.edit, program))
    return Finding(tuple(pointers), repair=changed_lines(program.source({}), pointers[0].proof))


def of_two_repairs(search: RepairSearch, sequel: Sequel) -> Finding:
    """A lead and the repair of what it leaves, in the order of their lines."""
    rest = sequel.search
    first = sequel.lead.edit
    second = (sequel.repair_elsewhere or rest.repairs[0]).edit
    proof = rest.program.source(second.changes())
    repair = changed_lines(search.program.source({}), proof)
    if not sequel.repair_elsewhere:  # the first edit may have made a mistake there, so none is named
        return Finding((Pointer("repairs_twice", first.kind, sequel.place, proof=proof),), repair=repair)

    faults = [(first.kind, sequel.place), (second.kind, rest.program.place(second.at))]
    uncovered = _uncovered_by(sequel.lead, search.program) + search.undone_by(sequel.lead, *faults[1])
    if rest.program.line_order(second.at) < search.program.line_order(first.at):
        faults.reverse()
    pointers = (Pointer("first_of_two", *faults[0], proof=proof), Pointer("second_of_two", *faults[1], proof=proof))
    return Finding(pointers, _each_once(uncovered), repair)


def without_a_repair(search: RepairSearch, sequels: Sequels) -> Finding | None:
    """The next best thing to a repair: what is proved, and then what is only likely."""
    program = search.program
    lead = next(iter(search.leads()), None)
    symptoms = _symptoms(search)
    # An edit that takes code out may have made the mistake that is left.
    uncovered = _uncovered_by(lead, program) if lead and not lead.shortens else []
    if lead and (uncovered or lead.progress.share_put_right >= _TELLING_SHARE):
        pointers = [_at("helps", lead.edit, program), *_left_by(lead, sequels), *symptoms]
    elif lead and lead.progress.gain >= CLEAR_GAIN:
        pointers = [*symptoms, _at("suspect", lead.edit, program), *_left_by(lead, sequels)]
    elif search.first_departure:
        node, *_ = suspects_behind(search.first_departure.edit.at, search.trace)
        pointers = [*symptoms, _suspect(program.place(node)), *_left_by(search.first_departure, sequels)]
    else:
        pointers = symptoms
    pointers = _on_different_lines([*pointers, *_going_wrong(search)])
    return Finding(tuple(pointers), tuple(uncovered)) if pointers else None


def _at(claim: Claim, edit: Edit, program: Program) -> Pointer:
    return Pointer(claim, edit.kind, program.place(edit.at), proof=program.source(edit.changes()))


def _suspect(place: Place, kind: str = "step") -> Pointer:
    return Pointer("suspect", kind, place)


def _left_by(lead: Lead, sequels: Sequels) -> list[Pointer]:
    """Where the fault that a lead leaves may lie. What is shown of the edited answer is not proved of the student's."""
    sequel = sequels.of(lead)
    if not sequel:
        return []
    rest = sequel.search
    repaired = [_suspect(rest.program.place(repair.edit.at), repair.edit.kind) for repair in rest.repairs[:1]]
    return repaired + [_suspect(pointer.place) for pointer in (*_symptoms(rest), *_going_wrong(rest))]


def _going_wrong(search: RepairSearch) -> list[Pointer]:
    """The place at which a right value made every result right, and the lines that feed it."""
    if not search.substitution:
        return []
    program = search.program
    fill = search.substitution.edit
    nearest, *others = map(program.place, suspects_behind(fill.at, search.trace))
    first = Pointer("goes_wrong", "step", nearest, step=search.substitution.name, proof=program.source(fill.changes()))
    return [first, *map(_suspect, others)]


def _symptoms(search: RepairSearch) -> list[Pointer]:
    """The most telling thing that the traced call was seen to do. A crash or a NaN has to show in the outcome too."""
    trace = search.trace
    outcome = search.failure.outcome
    values_are_right = search.failure.values_are_right
    wanted = search.runner.wanted[search.failure.case]
    notebook_arrays = trace.notebook_arrays()
    if notebook_arrays and not values_are_right:
        kind, nodes = "global", notebook_arrays[:1]
    elif trace.raised_at and outcome.error and outcome.error.text.startswith(type(trace.error).__name__):
        kind, nodes = "crash", [trace.raised_at]
    elif trace.not_finite_at and is_broken(bare(outcome.value)) and not is_broken(wanted):
        kind, nodes = "not_finite", [trace.not_finite_at]
    else:
        kind, nodes = "writes", trace.argument_writers if values_are_right else []
    return [Pointer("seen", kind, search.program.place(node)) for node in nodes]


def _uncovered_by(lead: Lead, program: Program) -> list[Uncovered]:
    if not lead.progress.uncovers_a_mistake:
        return []
    return [Uncovered(lead.progress.mistake_left, proof=program.source(lead.edit.changes()))]


def _each_once(uncovered: Iterable[Uncovered]) -> tuple[Uncovered, ...]:
    return tuple({mistake.name: mistake for mistake in uncovered}.values())


def _on_different_lines(pointers: Iterable[Pointer]) -> list[Pointer]:
    by_line: dict[str, Pointer] = {}
    for pointer in pointers:
        by_line.setdefault(pointer.place.text, pointer)
    return list(by_line.values())[:MOST_POINTERS]
