"""Run an exercise's reference and its mistakes on seeded cases, to make its key."""

import inspect
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from checker.codec import decode, encode
from checker.estimates import TINY, has_tiny_entries
from checker.key import Criterion, Key, LazyReadings, WrongAnswer, stored_form
from checker.observe import observe
from checker.outcome import Encoded, Outcome
from checker.readings import RAISED, is_broken, read, rounded, same
from checker.registry import Ban, Reading, registered
from grader.course.exercises import Draw, Exercise, Function, Values
from grader.course.steps import reference_steps
from grader.errors import UsageError

_ONE_ITEM_A_LINE = ("cases", "expected", "criteria", "hints", "suspects")


@dataclass(frozen=True)
class _Cases:
    """An exercise's cases: first the visible ones, and then any hidden ones."""

    arguments: list[list[Encoded]]
    shown: int
    numbers: dict[Function, list[int]]  # of the cases that each of the exercise's functions drew


def make_key(exercise: Exercise, hidden_seed: object = None) -> Key:
    """The visible key. Given a seed, the hidden key: the visible cases, and as many again."""
    _require_registered_names(exercise)
    cases = _draw_cases(exercise, hidden_seed)
    key = Key(
        name=exercise.name,
        parameters=list(inspect.signature(exercise.reference).parameters),
        cases=cases.arguments,
        shown=cases.shown,
        expected=(),
        criteria=_criteria(exercise, cases),
        reading=exercise.reading,
        forbidden=exercise.forbidden,
        hints=exercise.hints,
        advice={mistake.name: mistake.advice for mistake in exercise.mistakes},
        harmless=[mistake.name for mistake in exercise.mistakes if mistake.harmless],
        slips=[mistake.name for mistake in exercise.mistakes if mistake.slip],
        wrong_answers=_wrong_answers(exercise, cases.arguments),
        delicate_case=_draw_delicate_case(exercise),
    )
    expected = observe(exercise.reference, replace(key.task(), forbidden=None))
    for outcome in expected:
        if outcome.error:
            raise UsageError(f"The reference for {exercise.name} fails on one of its cases: {outcome.error.text}")
    if exercise.delicate and not has_tiny_entries(expected[0].on_delicate_case):
        raise UsageError(f"On its delicate case, {exercise.name} must return an entry between 0 and {TINY:g} in size.")
    results = [outcome.value for outcome in expected[: cases.shown]]
    steps = reference_steps(exercise.reference, cases.arguments[: cases.shown], results)
    return replace(key, expected=expected, steps=steps)


def key_text(key: Key) -> str:
    """A key as JSON, with a line for each case and each wrong answer, so that a change can be read in a diff."""
    fields = stored_form(key, store_readings=lambda readings: rounded(list(readings)))
    entries = []
    for name, value in fields.items():
        if name in _ONE_ITEM_A_LINE:
            text = "[\n" + ",\n".join(map(_compact, value)) + "\n]"
        elif name == "steps":
            lines = [f"{json.dumps(step)}:{_compact(values)}" for step, values in value.items()]
            text = "{\n" + ",\n".join(lines) + "\n}"
        else:
            text = json.dumps(value)
        entries.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def confusions(key: Key) -> Iterator[str]:
    """Where the cases cannot tell a single mistake from another, or from a right answer."""
    right = WrongAnswer(["a right answer"], key.right_readings())
    singles = [wrong for wrong in key.wrong_answers if len(wrong.mistakes) == 1]
    for first, second in itertools.combinations([*singles, right], 2):
        are_two_forms_of_one_mistake = first.mistakes[0] == second.mistakes[0]
        if not are_two_forms_of_one_mistake and all(map(_look_alike, first.readings, second.readings, right.readings)):
            yield f"no case of {key.name} tells {first.mistakes[0]} from {second.mistakes[0]}"
    for wrong in singles:
        if all(reading == RAISED for reading in wrong.readings):
            yield f"{key.name}'s mistake {wrong.mistakes[0]} raises on every case"


def _require_registered_names(exercise: Exercise) -> None:
    try:
        registered(Reading, exercise.reading)
        if exercise.forbidden:
            registered(Ban, exercise.forbidden)
    except LookupError as error:
        raise UsageError(f"{exercise.name}: {error}") from None


def _draw_cases(exercise: Exercise, hidden_seed: object) -> _Cases:
    arguments: list[list[Encoded]] = []
    numbers: dict[Function, list[int]] = {
        criterion.cases: [] for criterion in exercise.criteria if isinstance(criterion, Values)
    }

    def add_cases(seed: str) -> None:
        draw = Draw(f"{exercise.name} {seed}")
        for source in numbers:
            for case in source(draw):
                numbers[source].append(len(arguments))
                arguments.append([encode(argument) for argument in case])

    add_cases("visible")
    shown = len(arguments)
    if hidden_seed is not None:
        add_cases(f"hidden {hidden_seed}")
    return _Cases(arguments, shown, numbers)


def _draw_delicate_case(exercise: Exercise) -> list[Encoded] | None:
    """The arguments of the delicate case. They are the same in both keys, so that `check` and the grader agree."""
    if not exercise.delicate:
        return None
    case = exercise.delicate(Draw(f"{exercise.name} delicate"))
    return [encode(argument) for argument in case]


def _criteria(exercise: Exercise, cases: _Cases) -> list[Criterion]:
    core = [written for written in exercise.criteria if isinstance(written, Values) and written.core]
    if not core or not all(cases.numbers.values()):
        raise UsageError(f"{exercise.name} needs a core `Values` criterion, and a case for every `Values`.")
    criteria = []
    for written in exercise.criteria:
        if isinstance(written, Values):
            numbers = cases.numbers[written.cases]
            criterion = Criterion(
                written.label, written.weight, "values", numbers, core=written.core, part=written.part
            )
        else:
            # Gradients are slow to take, so they are taken on the last core criterion's cases alone.
            numbers = cases.numbers[core[-1].cases] if written.kind == "gradients" else []
            criterion = Criterion(written.label, written.weight, written.kind, numbers)
        criteria.append(criterion)
    return criteria


def _wrong_answers(exercise: Exercise, cases: Sequence[list[Encoded]]) -> list[WrongAnswer]:
    wrong_answers = []
    for mistake in exercise.mistakes:
        for form in mistake.forms:
            wrong_answers.append(WrongAnswer((mistake.name,), _readings(form, cases, exercise.reading)))
    for names, form in exercise.combinations:
        wrong_answers.append(WrongAnswer(names, _readings(form, cases, exercise.reading)))
    return sorted(wrong_answers, key=lambda wrong: len(wrong.mistakes))


def _readings(form: Function, cases: Sequence[list[Encoded]], reading: str) -> LazyReadings:
    def work_out(number: int) -> Any:
        case = cases[number]
        try:
            value = encode(form(*decode(case)))
            return read(reading, Outcome(value), case)
        except Exception:
            return RAISED

    return LazyReadings(work_out, count=len(cases), known={})


def _look_alike(first: Any, second: Any, right: Any) -> bool:
    both_break = is_broken(first) and is_broken(second) and not is_broken(right)
    return both_break or same(first, second)


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
