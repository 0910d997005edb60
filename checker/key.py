"""A key: an exercise's cases, and what right and wrong answers give on them. It holds no code."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from checker.outcome import Encoded, Outcome, Task
from checker.readings import read
from checker.registry import Kit, all_registered, register

KEYS_FOLDER = "keys"  # in a kit

State = Literal["passed", "failed", "not tried"]  # of a criterion, in a verdict

register(Kit("checker", Path(__file__).parent))  # for a course that has no kit of its own


@dataclass(frozen=True)
class Criterion:
    """One thing that is asked of an answer, which students see as one "check"."""

    label: str
    weight: float
    kind: Literal["values", "form", "gradients", "unchanged"]
    cases: Sequence[int] = ()  # by number
    core: bool = False  # the other criteria are tried once every core one is met
    part: int | None = None  # the item of a returned pair that counts


@dataclass(frozen=True)
class WrongAnswer:
    """What a function that makes these mistakes gives."""

    mistakes: Sequence[str]
    readings: Sequence[Any]  # one for each case


@dataclass(frozen=True)
class Key:
    """All that is needed to judge an answer to one exercise."""

    name: str
    parameters: Sequence[str]
    cases: Sequence[list[Encoded]]  # the arguments of each
    shown: int  # the cases from here on are hidden, and never appear in a message
    expected: Sequence[Outcome]  # the reference's
    criteria: Sequence[Criterion]
    reading: str  # the name of the `Reading` by which results are compared
    forbidden: str | None  # the name of a `Ban`
    hints: Sequence[str]
    advice: dict[str, str]  # for each listed mistake
    harmless: Sequence[str]  # mistakes that leave the mathematics sound on ordinary inputs
    wrong_answers: Sequence[WrongAnswer]  # those with the fewest mistakes first
    # Keys of version 1.0 end here, so each later field needs a default.
    slips: Sequence[str] = ()  # mistakes that keep part of the marks when they come alone
    steps: dict[str, list[Encoded]] = field(default_factory=dict)  # the reference's variables, on each visible case
    delicate_case: list[Encoded] | None = None  # arguments on which an estimate shows: see estimates.py

    def task(self) -> Task:
        """All that `observe` needs, and no answer."""
        differentiated: list[int] = []
        for criterion in self.criteria:
            if criterion.kind == "gradients":
                differentiated += criterion.cases
        return Task(
            self.cases, differentiate=differentiated, forbidden=self.forbidden, delicate_case=self.delicate_case
        )

    def readings(self, outcomes: Sequence[Outcome]) -> list[Any]:
        """The reading of the outcome of each case."""
        return [read(self.reading, outcome, case) for outcome, case in zip(outcomes, self.cases, strict=True)]

    def failed_criteria(self, states: Sequence[State]) -> list[Criterion]:
        """The criteria that a verdict with these states has failed."""
        return [criterion for criterion, state in zip(self.criteria, states, strict=True) if state == "failed"]

    def right_readings(self) -> list[Any]:
        return self.readings(self.expected)


class LazyReadings(Sequence[Any]):
    """A wrong answer's readings, each worked out when it is first asked for. One case rules most mistakes out."""

    def __init__(self, work_out: Callable[[int], Any], count: int, known: dict[str, Any]) -> None:
        self._work_out = work_out
        self._count = count
        self._known = known  # by the case's number as text, so that it can be kept as JSON

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, case: Any) -> Any:
        if str(case) not in self._known:
            self._known[str(case)] = self._work_out(case)
        return self._known[str(case)]


def key_from(stored: dict[str, Any]) -> Key:
    """A key from its stored form, in which the wrong answers are called "suspects"."""
    fields = dict(stored)
    fields["expected"] = [Outcome(**outcome) for outcome in fields["expected"]]
    fields["criteria"] = [Criterion(**criterion) for criterion in fields["criteria"]]
    fields["wrong_answers"] = [WrongAnswer(mistakes, readings) for mistakes, readings in fields.pop("suspects")]
    return Key(**fields)


def stored_form(key: Key, store_readings: Callable[[Sequence[Any]], Any] = list) -> dict[str, Any]:
    """The JSON object that `key_from` reads. `store_readings` gives what to keep of each wrong answer's readings."""
    fields = {"suspects" if name == "wrong_answers" else name: value for name, value in vars(key).items()}
    fields["expected"] = [_stored_outcome(outcome) for outcome in key.expected]
    fields["criteria"] = [vars(criterion) for criterion in key.criteria]
    fields["suspects"] = [[wrong.mistakes, store_readings(wrong.readings)] for wrong in key.wrong_answers]
    if key.delicate_case is None:
        del fields["delicate_case"]
    return fields


def visible_key(name: str) -> Key | None:
    """An exercise's key from the course that the notebook lies in, or else from a kit that was imported."""
    if not name.isidentifier():
        return None
    for kit_folder in _kit_folders():
        path = kit_folder / KEYS_FOLDER / f"{name}.json"
        if path.is_file():
            return _load(path, path.stat().st_mtime_ns)
    return None


def _kit_folders() -> Iterator[Path]:
    kits = all_registered(Kit)
    here = Path.cwd()
    for folder in (here, *here.parents):
        yield from (folder / kit.name for kit in kits)
    yield from (kit.folder for kit in kits)


@lru_cache(maxsize=64)
def _load(path: Path, _modified: int) -> Key:
    """Read a key. The file's time is an argument so that a rebuilt key is read again."""
    return key_from(json.loads(path.read_text(encoding="utf-8")))


def _stored_outcome(outcome: Outcome) -> dict[str, Any]:
    fields = {"value": outcome.value}
    if outcome.changed:
        fields["changed"] = True
    if outcome.gradients is not None:
        fields["gradients"] = outcome.gradients
    if outcome.on_delicate_case is not None:
        fields["on_delicate_case"] = outcome.on_delicate_case
    return fields
