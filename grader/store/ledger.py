"""cbow.json: what a graded folder remembers besides its gradebook."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.assignment import Assignment
from grader.scoring.hand_marks import Recorded
from grader.scoring.values import Entry, Standing
from grader.util.files import digest
from grader.util.text import fold

FORMAT = 2

_SAFE_ID = re.compile(r"[^\W_]([\w.@-]{0,60}[^\W_])?")  # it starts and ends with a letter or a digit
_DEVICES = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\..*)?", re.I)  # no folder on Windows can have these names
_READABLE_CHARACTERS = 40  # of a slug that is made up
_DIGEST_CHARACTERS = 8


@dataclass(frozen=True)
class Ledger:
    """The contents of cbow.json. Its fields, and those of every value in it, are part of the folder's format."""

    # Facts.
    assignment: Assignment = Assignment()
    downloads: tuple[str, ...] = ()  # files under attempts/, oldest first
    slugs: Mapping[str, str] = field(default_factory=dict)  # by student id
    recorded: Mapping[str, Mapping[str, Recorded]] = field(default_factory=dict)  # by lesson and slug
    # What the last run derived from them.
    entries: tuple[Entry, ...] = ()  # the submissions that count
    notes: tuple[str, ...] = ()  # on the class as a whole
    standings: tuple[Standing, ...] = ()  # the final marks
    tables: Mapping[str, str] = field(default_factory=dict)  # the checksum of each CSV file as we wrote it
    # Not in cbow.json: the text of those `downloads` that wait for this run's commit, by name.
    unsaved: Mapping[str, str] = field(default_factory=dict)


def as_saved(fields: dict[str, Any]) -> dict[str, Any]:
    """A ledger's fields as cbow.json has them, which spreads the choice of lessons among the other settings."""
    settings = dict(fields["assignment"])
    course = settings.pop("course")
    choice = settings.pop("choice")
    assignment = {
        "course": course,
        "named_lessons": choice["expected"] if choice["named"] else [],
        "taught": choice["settled"],
        "lessons": choice["expected"],
        "summed": choice["summed"],
        **settings,
        "filled": choice["columns"],
    }
    saved = {"format": FORMAT, **fields, "assignment": assignment}
    del saved["unsaved"]
    return saved


def from_saved(saved: dict[str, Any]) -> dict[str, Any]:
    """A ledger's fields, from cbow.json's: the reverse of `as_saved`."""
    settings = dict(saved["assignment"])
    choice = {
        "expected": settings.pop("lessons", []),
        "summed": settings.pop("summed", []),
        "named": bool(settings.pop("named_lessons", [])),
        "settled": settings.pop("taught", []),
        "columns": settings.pop("filled", {}),
    }
    return {**saved, "assignment": {**settings, "choice": choice}}


def with_slugs(slugs: Mapping[str, str], student_ids: Iterable[str]) -> dict[str, str]:
    """The `slugs`, and a new one for each student who has none. A slug never changes, since marks are kept under it.

    A slug is a name that is safe in a URL, in Formgrader's unescaped pages, and as a folder on any system.
    """
    extended = dict(slugs)
    taken = {fold(slug) for slug in slugs.values()}  # some file systems ignore case
    for student_id in sorted(set(student_ids) - slugs.keys()):
        clashes = fold(student_id) in taken or _DEVICES.fullmatch(student_id)
        slug = _made_up_slug(student_id) if clashes else plain_slug(student_id)
        extended[student_id] = slug
        taken.add(fold(slug))
    return extended


def plain_slug(student_id: str) -> str:
    """A student's slug, whatever the others' are: their id itself, if that is safe."""
    return student_id if _SAFE_ID.fullmatch(student_id) else _made_up_slug(student_id)


def _made_up_slug(student_id: str) -> str:
    """What is safe of an id, and a digest that tells it from the others."""
    readable = "-".join(re.findall("[A-Za-z0-9]+", student_id))[:_READABLE_CHARACTERS]
    return f"{readable or 'student'}-{digest(student_id)[:_DIGEST_CHARACTERS]}"
