"""Run an exercise's reference and its mistakes on seeded cases, to make its key."""

import inspect
import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any

import numpy as np
import torch

from checker.codec import decode, encode
from checker.key import Criterion, Key, Readings, WrongAnswer, stored_form
from checker.observe import observe, undisturbed
from checker.outcome import Outcome
from checker.readings import RAISED, bare, is_broken, leaves, read, same
from grader.authoring import Draw, Exercise, Function, Values
from grader.errors import UsageError

_MOST_NUMBERS_IN_A_STEP = 600  # over all the cases, to keep a key small


def make_key(exercise: Exercise, hidden_seed: object = None) -> Key:
    """The visible key. Given a seed, the hidden key: the visible cases, and as many again."""
    cases: list[list[Any]] = []
    sources = list(dict.fromkeys(one.cases for one in exercise.criteria if isinstance(one, Values)))
    numbers: dict[Function, list[int]] = {source: [] for source in sources}
    for seed in ["visible"] if hidden_seed is None else ["visible", f"hidden {hidden_seed}"]:
        draw = Draw(f"{exercise.name} {seed}")
        for source in sources:
            for case in source(draw):
                numbers[source].append(len(cases))
                cases.append([encode(argument) for argument in case])
        if seed == "visible":
            shown = len(cases)

    core = [one for one in exercise.criteria if isinstance(one, Values) and one.core]
    if not core or not all(numbers.values()):
        raise UsageError(f"{exercise.name} needs a core `Values` criterion, and a case for every `Values`.")
    criteria = [
        Criterion(one.label, one.weight, "values", numbers[one.cases], one.core, one.part)
        if isinstance(one, Values)
        else Criterion(one.label, one.weight, one.kind, numbers[core[-1].cases] * (one.kind == "gradients"))
        for one in exercise.criteria
    ]
    singles = [((mistake.name,), form) for mistake in exercise.mistakes for form in mistake.forms]
    key = Key(
        name=exercise.name,
        parameters=list(inspect.signature(exercise.reference).parameters),
        cases=cases,
        shown=shown,
        expected=(),
        criteria=criteria,
        reading=exercise.reading,
        forbidden=exercise.forbidden,
        hints=exercise.hints,
        advice={mistake.name: mistake.advice for mistake in exercise.mistakes},
        harmless=[mistake.name for mistake in exercise.mistakes if mistake.harmless],
        slips=[mistake.name for mistake in exercise.mistakes if mistake.slip],
        wrong_answers=[
            WrongAnswer(names, _readings(form, cases, exercise.reading))
            for names, form in sorted([*singles, *exercise.combinations], key=lambda one: len(one[0]))
        ],
    )
    expected = observe(exercise.reference, replace(key.task(), forbidden=None))
    if error := next((outcome.error.text for outcome in expected if outcome.error), None):
        raise UsageError(f"The reference for {exercise.name} fails on one of its cases: {error}")
    return replace(key, expected=expected, steps=_steps(exercise.reference, cases[:shown], expected))


def key_text(key: Key) -> str:
    """JSON with a line for each case and each suspect, so that a change can be read in a diff."""
    fields = stored_form(key)
    fields["suspects"] = [[names, _rounded(list(readings))] for names, readings in fields["suspects"]]
    lines = []
    for name, value in fields.items():
        if name in ("cases", "expected", "criteria", "hints", "suspects"):
            text = "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in value) + "\n]"
        elif name == "steps":
            rows = (f"{json.dumps(step)}:{json.dumps(one, separators=(',', ':'))}" for step, one in value.items())
            text = "{\n" + ",\n".join(rows) + "\n}"
        else:
            text = json.dumps(value)
        lines.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def confusions(key: Key) -> Iterator[str]:
    """The single mistakes that the cases cannot tell from each other, or from a right answer."""
    right = [read(key.reading, *pair) for pair in zip(key.expected, key.cases, strict=True)]
    singles = [(one.mistakes[0], one.readings) for one in key.wrong_answers if len(one.mistakes) == 1]

    def alike(a: Any, b: Any, wanted: Any) -> bool:
        return same(a, b) or is_broken(a) and is_broken(b) and not is_broken(wanted)

    for (a, first), (b, second) in itertools.combinations([*singles, ("a right answer", right)], 2):
        if a != b and all(map(alike, first, second, right)):
            yield f"no case of {key.name} tells {a} from {b}"
    for name, readings in singles:
        if all(reading == RAISED for reading in readings):
            yield f"{key.name}'s mistake {name} raises on every case"


def _steps(reference: Function, cases: Sequence[list[Any]], expected: Sequence[Outcome]) -> dict[str, list[Any]]:
    """The last value of each variable of the reference, and of the helpers in its file, on each case."""
    with undisturbed():
        variables = [_variables(reference, decode(case)) for case in cases]
    steps: dict[str, list[Any]] = {}
    results = [[outcome.value for outcome in expected[: len(cases)]]]
    for name in variables[0]:
        values = [one.get(name) for one in variables]
        known = (_rounded(other) == _rounded(values) for other in [*results, *steps.values()])
        if None not in values and not any(known) and len(leaves(bare(values))) <= _MOST_NUMBERS_IN_A_STEP:
            steps[name] = _rounded(values, 11)
    return steps


def _variables(reference: Function, arguments: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    home = inspect.unwrap(reference).__globals__

    def note(frame: FrameType, event: str, _value: object) -> None:
        code = frame.f_code
        if event == "return" and frame.f_globals is home and code.co_name.isidentifier():
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            for name, value in frame.f_locals.items():
                is_data = isinstance(value, torch.Tensor | np.ndarray | list | dict | float)
                if is_data and name not in (*parameters, *code.co_freevars) and not name.startswith("_"):
                    found[name] = encode(value)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        reference(*arguments)
    finally:
        sys.setprofile(before)
    return {name: value for name, value in found.items() if '"type": "other"' not in json.dumps(value)}


def _readings(form: Function, cases: Sequence[list[Any]], reading: str) -> Readings:
    def work_out(number: int) -> Any:
        case = cases[number]
        try:
            return read(reading, Outcome(encode(form(*decode(case)))), case)
        except Exception:
            return RAISED

    return Readings(work_out, len(cases), {})


def _rounded(value: Any, digits: int = 8) -> Any:
    if isinstance(value, list):
        return [_rounded(item, digits) for item in value]
    if isinstance(value, dict):
        return {name: _rounded(item, digits) for name, item in value.items()}
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
