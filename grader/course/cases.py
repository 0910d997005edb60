"""Draw an exercise's cases, and refuse those that a key cannot hold."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from checker.calling import seeded
from checker.codec import MOST_ITEMS_EVER, encode, what_was_lost
from checker.observe import describe_error
from checker.outcome import Encoded
from checker.values.scripts import Script
from grader.course.exercises import Case, Draw, Exercise, Function, Values
from grader.errors import UsageError

# Criteria share their cases if they have the same function for them, and call the answer in the same way.
Source = tuple[Function, int]


@dataclass(frozen=True)
class Cases:
    """An exercise's cases: first the visible ones, and then any hidden ones."""

    arguments: list[list[Encoded]]
    shown: int
    numbers: dict[Source, list[int]]  # of the cases from each source


def source_of(criterion: Values) -> Source:
    return criterion.cases, criterion.calls if criterion.predicate else 0


def draw_cases(exercise: Exercise, hidden_seed: object) -> Cases:
    arguments: list[list[Encoded]] = []
    numbers: dict[Source, list[int]] = {source: [] for source in _sources(exercise)}
    shown = 0
    for source, case, is_visible in as_drawn(exercise, hidden_seed):
        numbers[source].append(len(arguments))
        arguments.append(_encoded(exercise, case))
        shown += is_visible
    return Cases(arguments, shown, numbers)


def as_drawn(exercise: Exercise, hidden_seed: object) -> Iterator[tuple[Source, Case, bool]]:
    """Each case as the exercise's file makes it, with its source and whether it is visible."""
    seeds = ["visible"] if hidden_seed is None else ["visible", f"hidden {hidden_seed}"]
    for seed in seeds:
        draw = Draw(f"{exercise.name} {seed}")
        for position, source in enumerate(_sources(exercise)):
            for case in _cases_from(source[0], draw, exercise, seed=f"{exercise.name} {seed} {position}"):
                yield source, case, seed == "visible"


def draw_delicate_case(exercise: Exercise) -> list[Encoded] | None:
    """The arguments of the delicate case. They are the same in both keys, so that `check` and the grader agree."""
    if not exercise.delicate:
        return None
    return _encoded(exercise, exercise.delicate(Draw(f"{exercise.name} delicate")))


def _sources(exercise: Exercise) -> list[Source]:
    return list(dict.fromkeys(source_of(written) for written in exercise.criteria if isinstance(written, Values)))


def _cases_from(function: Function, draw: Draw, exercise: Exercise, *, seed: str) -> list[Case]:
    try:
        with seeded(zlib.crc32(seed.encode())):  # for a function that takes its numbers from a library, not from `draw`
            return [_as_case(case, exercise) for case in function(draw)]
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"The cases of {exercise.name} cannot be drawn: {describe_error(error)}") from error


def _as_case(case: Any, exercise: Exercise) -> Case:
    arguments = (case,) if isinstance(case, Script) else case
    if not isinstance(arguments, tuple | list):
        kind = type(case).__name__
        raise UsageError(f"A case of {exercise.name} is a {kind}. It must be a tuple of arguments: write (x,) for one.")
    is_a_script = [type(argument) for argument in arguments] == [Script]
    if isinstance(exercise.reference, type) and not is_a_script:
        raise UsageError(f"{exercise.name} is a class, so each of its cases must be a `Script`.")
    if is_a_script and len(arguments[0].lines) == 1:
        raise UsageError(f"A script of {exercise.name} has no `call` and no `read`, so it shows nothing.")
    return tuple(arguments)


def _encoded(exercise: Exercise, case: Case) -> list[Encoded]:
    arguments = [encode(argument, most_items=MOST_ITEMS_EVER) for argument in case]
    lost = what_was_lost(arguments)
    if lost:
        raise UsageError(f"A case of {exercise.name} has {lost}, which a key cannot hold. Pass plainer or less data.")
    return arguments
