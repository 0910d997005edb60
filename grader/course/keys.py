"""Run an exercise's reference and its mistakes on seeded cases, to make its key."""

import inspect
import json
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.calling import arguments_for, call, randomness_for, result_of
from checker.codec import MOST_ITEMS_EVER, Encoder, what_was_lost
from checker.estimates import TINY, has_tiny_entries
from checker.key import Criterion, Key, LazyReadings, WrongAnswer, stored_form, with_scales
from checker.observe import observe, undisturbed
from checker.outcome import MOST_ITEMS, Outcome, Task
from checker.readings import EXACT, RAISED, UNREADABLE, read, rounded
from checker.values.digests import Digests
from checker.values.parts import NO_SUCH_PART, part_of
from checker.values.showing import description, shown
from checker.values.tolerance import DEFAULT, Tolerance, tolerance_of
from grader.course.cases import Cases, draw_cases, draw_delicate_case, source_of
from grader.course.data_files import inside
from grader.course.exercise_settings import require_sound_settings
from grader.course.exercises import Exercise, Function, Values
from grader.course.steps import reference_steps
from grader.errors import UsageError

_ONE_ITEM_A_LINE = ("cases", "expected", "criteria", "hints", "suspects", "grids")
_LONGEST_ARGUMENT = 60  # characters, in a message
_SIZE_MARGIN = 3  # times the reference's largest result, since a right one may be packed otherwise
_SPARE_DIGITS = 2  # of a stored reading, beyond the tolerance
_MOST_DIGITS = 17
RANDOM = "<random>"  # the reading of a wrong answer that never gives the same twice


def make_key(exercise: Exercise, hidden_seed: object = None, *, folder: Path | None = None) -> Key:
    """The visible key. Given a seed, the hidden key: the visible cases, and as many again.

    If the exercise's code needs data files, `folder` is where it finds them.
    """
    require_sound_settings(exercise)
    with inside(folder):
        key = _with_room_for_results(_key_without_results(exercise, hidden_seed), exercise)
        task = replace(key.task(), forbidden=None)
        expected = observe(exercise.reference, task)
        key = with_scales(replace(key, expected=expected))
        _require_results_to_judge_by(key)
        wrong_answers = _wrong_answers(exercise, task)
        if folder:  # later, when other threads run, the working folder must stay as it is
            wrong_answers = [replace(wrong, readings=_all_of(wrong.readings)) for wrong in wrong_answers]
        has_steps = not task.calls and not key.is_of_a_class
        results = [outcome.value for outcome in expected[: key.shown]]
        steps = reference_steps(exercise.reference, key.cases[: key.shown], results) if has_steps else {}
    return replace(key, wrong_answers=wrong_answers, steps=steps)


def key_text(key: Key) -> str:
    """A key as JSON, with a line for each case and each wrong answer, so that a change can be read in a diff."""
    tolerance = min(DEFAULT if key.tolerance is None else key.tolerance, DEFAULT)
    digits = round(-math.log10(tolerance)) + _SPARE_DIGITS if tolerance else _MOST_DIGITS
    fields = stored_form(key, store_readings=lambda readings: rounded(_all_of(readings), digits))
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


def _key_without_results(exercise: Exercise, hidden_seed: object) -> Key:
    cases = draw_cases(exercise, hidden_seed)
    return Key(
        name=exercise.name,
        parameters=_parameters(exercise.reference),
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
        wrong_answers=(),
        delicate_case=draw_delicate_case(exercise),
        tolerance=exercise.tolerance,
        absolute_tolerance=exercise.absolute_tolerance,
    )


def _parameters(reference: Function) -> list[str]:
    try:
        return list(inspect.signature(reference).parameters)
    except ValueError:  # as for a class that extends a built-in one
        return []


def _criteria(exercise: Exercise, cases: Cases) -> list[Criterion]:
    core = [written for written in exercise.criteria if isinstance(written, Values) and written.core]
    if not core or not all(cases.numbers.values()):
        raise UsageError(f"{exercise.name} needs a core `Values` criterion, and a case for every `Values`.")
    criteria = []
    for written in exercise.criteria:
        if isinstance(written, Values):
            criterion = Criterion(
                written.label,
                written.weight,
                "values",
                cases.numbers[source_of(written)],
                core=written.core,
                part=written.part,
                predicate=written.predicate,
                calls=written.calls,
            )
        else:
            # Gradients are slow to take, so they are taken on the last core criterion's cases alone.
            numbers = cases.numbers[source_of(core[-1])] if written.kind == "gradients" else []
            criterion = Criterion(written.label, written.weight, written.kind, numbers)
        criteria.append(criterion)
    return criteria


def _with_room_for_results(key: Key, exercise: Exercise) -> Key:
    """The key, with how large a result may be and where one is digested. A first run of the reference shows both."""

    def make_tolerance(scale: float, dtypes: Collection[str]) -> Tolerance:
        return tolerance_of(relative=key.tolerance, absolute=key.absolute_tolerance, scale=scale, dtypes=dtypes)

    task = key.task()
    sizes = [0]
    grids = []
    for number, case in enumerate(key.cases):
        has_a_predicate = bool(task.calls and task.calls[number])
        digests = Digests({}, make_tolerance)
        encoder = Encoder(MOST_ITEMS_EVER, digests if key.reading == EXACT.name and not has_a_predicate else None)
        with suppress(Exception, SystemExit), undisturbed(), randomness_for(task, number):  # `observe` will report it
            arguments = arguments_for(exercise.reference, case)
            encoder.encode_all(call(exercise.reference, arguments, task, number))
            if number in task.differentiate:  # the gradients are as large as the arguments
                encoder.digests = None
                encoder.encode_all(arguments)
        sizes.append(encoder.items)
        grids.append(digests.grids)
    most_items = min(max(MOST_ITEMS, _SIZE_MARGIN * max(sizes)), MOST_ITEMS_EVER)
    return replace(key, most_items=most_items, grids=grids if any(grids) else ())


def _require_results_to_judge_by(key: Key) -> None:
    reference = f"The reference for {key.name}"
    for given, outcome, reading in zip(key.cases, key.expected, key.right_readings(), strict=True):
        if outcome.error:
            arguments = ", ".join(shown(argument, longest=_LONGEST_ARGUMENT) for argument in given)
            place = f", at `{outcome.error.line}`" if outcome.error.line else ""
            raise UsageError(
                f"{reference} fails on one of its cases, {key.name}({arguments}){place}: {outcome.error.text}"
            )
        lost = what_was_lost([outcome.value, outcome.gradients])
        if lost:
            raise UsageError(f"{reference} returns {lost}, which cannot be judged. Return plainer or less data.")
        if reading == UNREADABLE and outcome.value != UNREADABLE:
            raise UsageError(f"{reference} returns {description(outcome.value)}, on which {key.reading!r} fails.")
    for criterion in key.criteria:
        for case in criterion.cases if criterion.part is not None else ():
            result = key.expected[case].value[0] if criterion.calls > 1 else key.expected[case].value
            if part_of(result, criterion.part or 0, model=result) is NO_SUCH_PART:
                raise UsageError(f"{reference} returns {description(result)} that has no part {criterion.part!r}.")
    if key.delicate_case and not has_tiny_entries(key.expected[0].on_delicate_case):
        raise UsageError(f"On its delicate case, {key.name} must return an entry between 0 and {TINY:g} in size.")


def _wrong_answers(exercise: Exercise, task: Task) -> list[WrongAnswer]:
    forms = [((mistake.name,), form) for mistake in exercise.mistakes for form in mistake.forms]
    wrong_answers = []
    for names, form in [*forms, *exercise.combinations]:
        work_out = partial(_repeatable_reading, exercise, form, task)
        wrong_answers.append(WrongAnswer(names, LazyReadings(work_out, count=len(task.cases), known={})))
    return sorted(wrong_answers, key=lambda wrong: len(wrong.mistakes))


def _repeatable_reading(exercise: Exercise, form: Function, task: Task, number: int) -> Any:
    reading = _reading(exercise, form, task, number)
    may_be_random = task.calls and task.calls[number]
    return RANDOM if may_be_random and repr(_reading(exercise, form, task, number)) != repr(reading) else reading


def _reading(exercise: Exercise, form: Function, task: Task, number: int) -> Any:
    case = task.cases[number]
    try:
        value = result_of(form, arguments_for(exercise.reference, case), task, number)
    except Exception:
        return RAISED
    return read(exercise.reading, Outcome(value), case)


def _all_of(readings: Sequence[Any]) -> list[Any]:
    return [readings[case] for case in range(len(readings))]


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
