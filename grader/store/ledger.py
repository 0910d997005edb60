"""cbow.json: what a graded folder remembers besides its gradebook."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cattrs.preconf.json import make_converter

from grader.assignment import Assignment
from grader.intake.by_sender import Forgotten
from grader.scoring.hand_marks import HandMark, Recorded
from grader.scoring.values import Entry, Standing
from grader.util.files import digest
from grader.util.text import fold

LEDGER = "cbow.json"
FORMAT = 3

JSON = make_converter()
JSON.register_structure_hook(str, lambda text, _: sys.intern(text))  # a class shares most of its cells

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
    shelved: Mapping[str, tuple[HandMark, ...]] = field(default_factory=dict)  # on work that does not count, by lesson
    forgotten: Forgotten = field(default_factory=dict)
    history: tuple[str, ...] = ()  # the paths of its files, oldest first
    # Which run this is. One that changes nothing keeps both.
    run: int = 0
    stamp: str = ""  # tells it from a run with that number in another copy of the folder
    # What the last run derived from the facts.
    entries: tuple[Entry, ...] = ()  # the submissions that count
    passed_over: tuple[Entry, ...] = ()  # the other attempts that were marked
    notes: tuple[str, ...] = ()  # on the class as a whole
    standings: tuple[Standing, ...] = ()  # the final marks
    tables: Mapping[str, str] = field(default_factory=dict)  # the checksum of each CSV file as we wrote it
    lesson_copies: Mapping[str, str] = field(default_factory=dict)  # the checksum of each, by path
    # Not in cbow.json.
    unsaved: Mapping[str, str] = field(default_factory=dict)  # the new files that it names, by path, until the commit
    notices: tuple[str, ...] = ()  # on what it took to open the folder


def numbered(ledger: Ledger, before: Ledger) -> Ledger:
    """The ledger as the next run, unless it is just as it was `before`."""
    text = ledger_text(ledger)
    if before.run and json.loads(text) == json.loads(ledger_text(before)):
        return ledger
    return replace(ledger, run=before.run + 1, stamp=digest(text))


def ledger_text(ledger: Ledger) -> str:
    """The text of cbow.json, which spreads the choice of lessons among the other settings."""
    fields = JSON.unstructure(ledger)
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
    del saved["unsaved"], saved["notices"]
    return json.dumps(saved)


def ledger_from(saved: dict[str, Any]) -> Ledger:
    """The ledger that cbow.json's fields make: the reverse of `ledger_text`."""
    settings = dict(saved["assignment"])
    choice = {
        "expected": settings.pop("lessons", []),
        "summed": settings.pop("summed", []),
        "named": bool(settings.pop("named_lessons", [])),
        "settled": settings.pop("taught", []),
        "columns": settings.pop("filled", {}),
    }
    return JSON.structure({**saved, "assignment": {**settings, "choice": choice}}, Ledger)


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
