"""Whether the outcome of one case is right: by the reference's result, by a kit's reading, or by a predicate."""

from checker.codec import decode, what_was_lost
from checker.key import Criterion, Key
from checker.outcome import Encoded, Outcome
from checker.reach import namespace_of
from checker.readings import ANY_ORDER, EXACT, UNREADABLE, read, same
from checker.registry import Predicate, registered
from checker.values.comparison import Comparison, Mismatch
from checker.values.parts import Part, part_of
from checker.values.tolerance import Tolerance


def is_right(key: Key, case: int, outcome: Outcome) -> bool:
    """Whether a result meets every criterion of values that has this case."""
    criteria = [criterion for criterion in key.criteria if criterion.kind == "values" and case in criterion.cases]
    return all(meets(key, criterion, case, outcome) for criterion in criteria)


def meets(key: Key, criterion: Criterion, case: int, outcome: Outcome, *, roughly: bool = False) -> bool:
    """Whether a result meets one criterion of values. `roughly` forgives a small absolute error in any number."""
    if outcome.error:
        return False
    if criterion.predicate:
        return _holds(criterion, outcome.value, key.cases[case], key.expected[case].value)
    tolerance = key.tolerance_for(case, outcome.value)
    if roughly:
        tolerance = tolerance.rough()
    if key.reading in (EXACT.name, ANY_ORDER.name):
        return not mismatch(key, case, outcome.value, part=criterion.part, tolerance=tolerance)

    got = read(key.reading, outcome, key.cases[case])
    wanted = read(key.reading, key.expected[case], key.cases[case])
    if got != UNREADABLE and same(got, wanted, tolerance) and not what_was_lost(key.expected[case].value):
        return True
    has_a_part = criterion.part is not None
    return has_a_part and not mismatch(key, case, outcome.value, part=criterion.part, tolerance=tolerance)


def mismatch(
    key: Key, case: int, got: Encoded, *, part: Part | None = None, tolerance: Tolerance | None = None
) -> Mismatch | None:
    """Where a result, or this part of it, first differs from the reference's."""
    comparison = Comparison(tolerance or key.tolerance_for(case, got), form_is_judged_apart=key.has_criterion("form"))
    wanted = key.expected[case].value
    if part is not None:
        got = part_of(got, part, model=wanted)
        wanted = part_of(wanted, part, model=wanted)
    if key.reading == ANY_ORDER.name:
        return comparison.mismatch_in_any_order(got, wanted)
    return comparison.mismatch(got, wanted)


def _holds(criterion: Criterion, result: Encoded, case: list[Encoded], model: Encoded) -> bool:
    predicate = registered(Predicate, criterion.predicate or "")
    namespace = namespace_of(predicate.holds)
    try:
        if criterion.part is not None and criterion.calls > 1:
            result = [part_of(item, criterion.part, model=model[0]) for item in result]
        elif criterion.part is not None:
            result = part_of(result, criterion.part, model=model)
        return bool(predicate.holds(decode(result, namespace), *decode(case, namespace)))
    except Exception:  # a student may return anything
        return False
