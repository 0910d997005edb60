"""An exercise proves itself: the judge that marks students must pass its reference, and fail answers that are wrong."""

import copy
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from checker.calling import result_of, seeded
from checker.judge import judge
from checker.key import Key, WrongAnswer, key_from, stored_form
from checker.observe import observe, undisturbed
from checker.outcome import Outcome, Raised
from checker.readings import RAISED, is_broken, same
from checker.rightness import is_right
from checker.trying import try_answer
from checker.values.parts import sizes_in
from grader.course.cases import as_drawn, draw_cases
from grader.course.exercises import Exercise, Function
from grader.course.keys import RANDOM

_SEEDS_FOR_A_PREDICATE = 20
_SEEDS_APART = 1000  # each case adds its own number


def weaknesses(exercise: Exercise, visible: Key, hidden: Key, hidden_seed: object) -> Iterator[str]:
    """Each reason why this exercise's marks could not be trusted, as a clause that names it."""
    yield from _of_the_reference(exercise, visible, hidden)
    yield from _of_the_cases(exercise, hidden, hidden_seed)
    yield from _of_idle_answers(visible, hidden)
    yield from _of_the_mistakes(exercise, visible, hidden)


def caution(key: Key) -> str | None:
    """What an author should know of a number that may be a rounding error, and may be a result."""
    for case, outcome in enumerate(key.expected):
        tolerance = key.tolerance_for(case)
        largest_unseen = min(tolerance.negligible, tolerance.absolute) if tolerance != tolerance.rough() else 0
        size = max((size for size in sizes_in(outcome.value) if size <= largest_unseen), default=0)
        if size and not _has_a_predicate(key, case):
            return (
                f"{key.name} returns a number of size {size:.1g}, which counts as 0 "
                f"beside numbers of size {key.scales[case]:.1g}. "
                "Set `absolute_tolerance`: to 0 if such digits matter, or else to the error that you allow."
            )
    return None


def as_students_have_it(key: Key) -> Key:
    """A key that has been through JSON, without its wrong answers."""
    return key_from(json.loads(json.dumps(stored_form(replace(key, wrong_answers=())))))


def _of_the_reference(exercise: Exercise, visible: Key, hidden: Key) -> Iterator[str]:
    name = exercise.name
    has_predicates = bool(hidden.task().calls)
    trials = [(visible, 0), (hidden, 0)]
    if has_predicates:
        trials += [(hidden, number * _SEEDS_APART) for number in range(1, _SEEDS_FOR_A_PREDICATE)]
    for number, (original, seed) in enumerate(trials):
        key = replace(as_students_have_it(original), forbidden=None)
        with seeded(number):
            verdict = judge(key, observe(exercise.reference, replace(key.task(), seed=seed)))
        for criterion in key.failed_criteria(verdict.states):
            failure = f'the reference for {name} fails its own check "{criterion.label}"'
            if criterion.predicate and seed:
                yield f"{failure} on some random numbers, and so would right answers. Loosen the predicate"
            elif criterion.predicate:
                yield f"{failure}: the predicate {criterion.predicate} is false of its result, or raises"
            elif criterion.kind == "unchanged":
                yield f"{failure}, since it changes its arguments"
            else:
                yield (
                    f"{failure} when it runs again. If it is random, pass it a seeded generator or judge it by a "
                    "predicate"
                )
    if hidden.has_criterion("gradients") and all(outcome.gradients is None for outcome in hidden.expected):
        yield f"autograd cannot differentiate the reference for {name}, so `differentiable` would pass any answer"


def _of_the_cases(exercise: Exercise, hidden: Key, hidden_seed: object) -> Iterator[str]:
    """Whether the cases in the key are the ones that the author wrote."""
    name = exercise.name
    if json.dumps(draw_cases(exercise, hidden_seed).arguments) != json.dumps(hidden.cases):
        yield f"the cases of {name} differ each time that they are drawn. Take their random numbers from `draw.random`"
    task = hidden.task()
    originals = [_copied(case) for _, case, _ in as_drawn(exercise, hidden_seed)]
    for number, arguments in enumerate(originals):
        try:
            with undisturbed():
                outcome = Outcome(result_of(exercise.reference, arguments, task, number))
        except Exception:
            continue  # it needs what the key makes of them, such as a list for an iterator
        if not is_right(hidden, number, outcome):
            kinds = ", ".join(type(argument).__name__ for argument in arguments)
            yield f"a key cannot hold all that {name} uses of its arguments ({kinds}). Pass plainer data"


def _of_idle_answers(visible: Key, hidden: Key) -> Iterator[str]:
    """Whether an answer that works nothing out would pass."""
    name = hidden.name
    key = replace(hidden, wrong_answers=())
    if try_answer(key, lambda *_arguments, **_keywords: 1 / 0).share:
        yield f"an answer to {name} that only raises an error would earn marks"
    if try_answer(key, lambda *_arguments, **_keywords: None).passed:
        yield f"an answer to {name} that returns None would pass. Only what a function returns is judged"

    # Only a predicate can accept a constant that is not the first result.
    for constant in range(len(key.cases) if key.task().calls else 1):
        if judge(key, _looked_up(key, [constant] * len(key.cases))).passed:
            yield f"an answer to {name} that always returns the same would pass. Add a case with another result"

    visible_cases = {json.dumps(case): number for number, case in enumerate(visible.cases)}
    twins = [
        number if number < key.shown else visible_cases.get(json.dumps(case)) for number, case in enumerate(key.cases)
    ]
    if judge(key, _looked_up(key, twins)).passed:
        yield (
            f"a table of the visible results would pass {name}, since its hidden cases are the same. "
            "Draw some arguments from `draw.random`"
        )


def _looked_up(key: Key, sources: Sequence[int | None]) -> list[Outcome]:
    """The outcomes of an answer that gives, on each case, what the reference once gave on the case with that number."""
    calls = key.task().calls or [0] * len(key.cases)
    outcomes = []
    for case, source in enumerate(sources):
        if source is None:
            outcomes.append(Outcome(error=Raised("KeyError")))
            continue
        value = key.expected[source].value[0] if calls[source] > 1 else key.expected[source].value
        # With the right gradients, so that only the values can fail it.
        gradients = key.expected[case].gradients
        outcomes.append(Outcome([value] * calls[case] if calls[case] > 1 else value, gradients=gradients))
    return outcomes


def _of_the_mistakes(exercise: Exercise, visible: Key, hidden: Key) -> Iterator[str]:
    name = exercise.name
    singles = [wrong for wrong in visible.wrong_answers if len(wrong.mistakes) == 1]
    for first, second in itertools.combinations(singles, 2):
        are_two_forms_of_one_mistake = first.mistakes[0] == second.mistakes[0]
        if not are_two_forms_of_one_mistake and _look_alike(visible, first, second):
            yield f"no case of {name} tells {first.mistakes[0]} from {second.mistakes[0]}. Add a case that does"
    for wrong in singles:
        if all(wrong.readings[case] == RAISED for case in range(visible.shown)):
            yield f"{name}'s mistake {wrong.mistakes[0]} raises on every case"

    for mistake in exercise.mistakes:
        for form in mistake.forms:
            if _has_right_values(visible, form):
                yield f"no case of {name} tells {mistake.name} from a right answer. Add a case that does"
            if mistake.harmless and try_answer(hidden, form).passed:
                yield (
                    f"{name}'s harmless mistake {mistake.name} would earn full marks. "
                    "Put the cases that show it into a criterion with `core=False`"
                )


def _has_right_values(key: Key, answer: Function) -> bool:
    outcomes = observe(answer, replace(key.task(), forbidden=None, differentiate=(), delicate_case=None))
    return all(is_right(key, case, outcome) for case, outcome in enumerate(outcomes))


def _look_alike(key: Key, first: WrongAnswer, second: WrongAnswer) -> bool:
    for case, right in enumerate(key.right_readings()):
        readings = first.readings[case], second.readings[case]
        both_break = all(map(is_broken, readings)) and not is_broken(right)
        is_random = _has_a_predicate(key, case) and RANDOM in readings
        if is_random or not (both_break or same(*readings, key.tolerance_for(case))):
            return False
    return True


def _has_a_predicate(key: Key, case: int) -> bool:
    return any(criterion.predicate and case in criterion.cases for criterion in key.criteria)


def _copied(case: Sequence[Any]) -> Sequence[Any]:
    """A case of its own, since a reference may change what several cases share."""
    try:
        return copy.deepcopy(case)
    except Exception:  # an iterator, for one
        return case
