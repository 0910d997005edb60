"""A key: an exercise's cases, and what right and wrong answers give on them. It holds no code."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from checker.outcome import Outcome, Task


@dataclass(frozen=True)
class Criterion:
    label: str
    weight: float
    kind: Literal["values", "form", "gradients", "unchanged"]
    cases: Sequence[int] = ()
    core: bool = False  # the other criteria are tried once every core one is met
    part: int | None = None  # the item of a returned pair that counts


@dataclass(frozen=True)
class WrongAnswer:
    """What a function that makes these mistakes gives."""

    mistakes: Sequence[str]
    readings: Sequence[Any]  # one for each case


@dataclass(frozen=True)
class Key:
    name: str
    parameters: Sequence[str]
    cases: Sequence[list[Any]]  # encoded arguments
    shown: int  # the cases from here on are hidden, and never appear in a message
    expected: Sequence[Outcome]
    criteria: Sequence[Criterion]
    reading: str  # how a result is compared: see readings.py
    forbidden: str | None  # what may not be called: see observe.py
    hints: Sequence[str]
    advice: dict[str, str]  # by mistake
    harmless: Sequence[str]  # mistakes that leave the mathematics sound on ordinary inputs
    wrong_answers: Sequence[WrongAnswer]  # those with the fewest mistakes first
    # Keys of version 1.0 end here, so each later field needs a default.
    slips: Sequence[str] = ()  # mistakes that keep part of the marks when they come alone
    steps: dict[str, list[Any]] = field(default_factory=dict)  # the reference's variables, on each visible case

    def task(self) -> Task:
        """All that `observe` needs, and no answer."""
        differentiated = [case for one in self.criteria if one.kind == "gradients" for case in one.cases]
        return Task(self.cases, differentiate=differentiated, forbidden=self.forbidden)


class Readings(Sequence[Any]):
    """What a mistake gives on each case. Most mistakes are ruled out by one case, so the rest can wait."""

    def __init__(self, work_out: Callable[[int], Any], count: int, known: dict[str, Any]) -> None:
        self._work_out, self._count, self._known = work_out, count, known

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, case: Any) -> Any:
        if str(case) not in self._known:  # as text, so that `known` can be kept as JSON
            self._known[str(case)] = self._work_out(case)
        return self._known[str(case)]


def key_from(fields: dict[str, Any]) -> Key:
    """A key from its stored form, in which the wrong answers are called "suspects"."""
    fields = dict(fields)
    fields["expected"] = [Outcome(**outcome) for outcome in fields["expected"]]
    fields["criteria"] = [Criterion(**criterion) for criterion in fields["criteria"]]
    fields["wrong_answers"] = [WrongAnswer(mistakes, readings) for mistakes, readings in fields.pop("suspects")]
    return Key(**fields)


def stored_form(key: Key) -> dict[str, Any]:
    """The fields that `key_from` reads. Readings that are worked out on demand stay so."""
    fields = {"suspects" if name == "wrong_answers" else name: value for name, value in vars(key).items()}
    fields["expected"] = [_stored_outcome(outcome) for outcome in key.expected]
    fields["criteria"] = [vars(criterion) for criterion in key.criteria]
    fields["suspects"] = [[wrong.mistakes, wrong.readings] for wrong in key.wrong_answers]
    return fields


def _stored_outcome(outcome: Outcome) -> dict[str, Any]:
    fields = {"value": outcome.value}
    if outcome.changed:
        fields["changed"] = True
    if outcome.gradients is not None:
        fields["gradients"] = outcome.gradients
    return fields


def visible_key(name: str) -> Key | None:
    """The key from the course that the notebook lies in, or else the one that was installed."""
    here = Path.cwd()
    folders = [folder / "coursekit" / "keys" for folder in (here, *here.parents)]
    for folder in (*folders, Path(__file__).parents[1] / "coursekit" / "keys"):
        if name.isidentifier() and (path := folder / f"{name}.json").is_file():
            return _load(path, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=64)
def _load(path: Path, _version: int) -> Key:
    return key_from(json.loads(path.read_text(encoding="utf-8")))
