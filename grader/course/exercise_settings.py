"""Refuse an exercise whose settings make no sense, before any of its code runs."""

import math
from collections.abc import Iterator

from checker.registry import Ban, Predicate, Reading, registered
from grader.course.exercises import Exercise, Rule, Values
from grader.errors import UsageError


def require_sound_settings(exercise: Exercise) -> None:
    try:
        for problem in _problems(exercise):
            raise UsageError(f"{exercise.name}: {problem}.")
    except LookupError as error:
        raise UsageError(f"{exercise.name}: {error}") from None


def _problems(exercise: Exercise) -> Iterator[str]:
    registered(Reading, exercise.reading)
    if exercise.forbidden:
        registered(Ban, exercise.forbidden)
    if exercise.tolerance is not None and not _is_number(exercise.tolerance, below=1):
        yield "`tolerance` is a share of the right number, from 0 to below 1, such as 1e-3"
    if exercise.absolute_tolerance is not None and not _is_number(exercise.absolute_tolerance):
        yield "`absolute_tolerance` must be a number that is not negative"
    if isinstance(exercise.hints, str):
        yield "`hints` must be a list of strings"
    for mistake in exercise.mistakes:
        if not all(map(callable, mistake.forms)):
            yield f"each form of the mistake {mistake.name} must be a function or a class"
    yield from _problems_of_criteria(exercise)


def _problems_of_criteria(exercise: Exercise) -> Iterator[str]:
    for criterion in exercise.criteria:
        if not isinstance(criterion, Values | Rule):
            yield "each criterion must be a `Values(...)`, or a call such as `unchanged()`"
        if not _is_number(criterion.weight):
            yield f'the weight of "{criterion.label}" must be a number that is not negative'
        if isinstance(criterion, Values):
            yield from _problems_of_values(criterion)
    if exercise.criteria and not any(criterion.weight for criterion in exercise.criteria):
        yield "some criterion needs a weight above 0"


def _problems_of_values(criterion: Values) -> Iterator[str]:
    label = f'"{criterion.label}"'
    if not callable(criterion.cases):
        yield f"the cases of {label} must be a function of `draw`, so that the hidden ones can differ"
    if not isinstance(criterion.part, int | str | None):
        yield f"the `part` of {label} must be an integer or a string"
    if not isinstance(criterion.predicate, str | None):
        yield f"a key holds no code, so the `predicate` of {label} must be the name of one that the kit registers"
    if criterion.predicate is not None:
        registered(Predicate, criterion.predicate)
    if not isinstance(criterion.calls, int) or criterion.calls < 1:
        yield f"the `calls` of {label} must be a whole number, 1 or more"
    if criterion.calls > 1 and not criterion.predicate:
        yield f"{label} has `calls`, and so needs a `predicate` to judge them"


def _is_number(value: object, below: float = math.inf) -> bool:
    return isinstance(value, int | float) and 0 <= value < below
