"""Check the arguments of `grader.api`, and bring each into the one form that the pipeline takes.

Each function is given the argument's name for its message, and raises `UsageError`.
"""

import numbers
import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from grader.assignment import ATTEMPT_RULES, AttemptRule
from grader.errors import UsageError
from grader.ranges import Range
from grader.util.text import read_due


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise UsageError(f"{name}: {value!r} is not a path.")
    return Path(value)


def paths(name: str, value: object) -> list[Path]:
    """One path or several."""
    return [path(name, item) for item in _one_or_several(value)]


def lessons(name: str, value: object) -> list[str]:
    """One lesson or several, each by its name or its number."""
    given = _one_or_several(value)
    for lesson in given:
        if not isinstance(lesson, str | numbers.Integral):
            raise UsageError(f"{name}: {lesson!r} is neither a lesson's name nor its number.")
    return [str(lesson) for lesson in given]


def text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise UsageError(f"{name}: {value!r} is not a string.")
    return value


def attempt_rule(name: str, value: object) -> AttemptRule | None:
    if value is None:
        return None
    for rule in ATTEMPT_RULES:
        if value == rule:
            return rule
    raise UsageError(f'{name}: {value!r} is neither "latest" nor "best".')


def student(name: str, value: object) -> str:
    """An id or a name. An LMS's ids are numbers, so one of those will do."""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Integral):
        raise UsageError(f"{name}: {value!r} is neither a student's id nor their name.")
    return str(value)


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that is merely true, as "no" is."""
    if not isinstance(value, bool):
        raise UsageError(f"{name}: {value!r} is neither True nor False.")
    return value


def number(name: str, value: object, allowed: Range) -> float | None:
    """Always as a float, since a limit is hashed into each verdict's name, where 5 and 5.0 would differ."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise UsageError(f"{name}: {value!r} is not a number.")
    if float(value) not in allowed:
        raise UsageError(f"{name}: {value} is not {allowed}.")
    return float(value)


def whole_number(name: str, value: object, allowed: Range) -> int | None:
    checked = number(name, value, allowed)
    if checked is None:
        return None
    if not checked.is_integer():
        raise UsageError(f"{name}: {value} is not a whole number.")
    return int(checked)


def due_date(name: str, value: object) -> datetime | None:
    """A datetime as it is, or text that can be read in just one way. Empty text gives no date."""
    if value is None or isinstance(value, datetime):
        return value
    if not isinstance(value, str):
        raise UsageError(f"{name}: {value!r} is neither a string nor a datetime.")
    if not value:
        return None
    due = read_due(value)
    if not due:
        raise UsageError(f'Cannot read the due date "{value}" in just one way. Write it like "2027-01-31 23:59".')
    return due


def _one_or_several(value: object) -> list[object]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    return list(value)
