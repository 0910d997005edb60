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
_DEVICES = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\..*)?", re.I)  # no folder on Windows can have these names


@dataclass(frozen=True)
class Ledger:
    # Facts.
    assignment: Assignment = Assignment()
    downloads: tuple[str, ...] = ()  # files under attempts/, oldest first
    slugs: Mapping[str, str] = field(default_factory=dict)  # by student id
    recorded: Mapping[str, Mapping[str, Recorded]] = field(default_factory=dict)  # by lesson and slug
    # What the last run derived from them.
    entries: tuple[Entry, ...] = ()
    notes: tuple[str, ...] = ()
    standings: tuple[Standing, ...] = ()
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
    """A name for each that is safe in a URL, in Formgrader's unescaped pages, and as a folder on any system."""
    slugs, taken = dict(slugs), set(map(fold, slugs.values()))
    for student_id in sorted(set(student_ids) - slugs.keys()):
        clashes = fold(student_id) in taken or _DEVICES.fullmatch(student_id)
        slugs[student_id] = plain_slug(student_id, bool(clashes))
        taken.add(fold(slugs[student_id]))
    return slugs


def plain_slug(student_id: str, clashes: bool = False) -> str:
    if not clashes and re.fullmatch(r"[^\W_]([\w.@-]{0,60}[^\W_])?", student_id):
        return student_id
    return f"{'-'.join(re.findall('[A-Za-z0-9]+', student_id))[:40] or 'student'}-{digest(student_id)[:8]}"
