"""Who a student is, and what an LMS says of one of their files.

A graded folder stores these, so their fields are part of its format.
"""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Student:
    """One student, under the roster's id if they are on it."""

    id: str
    name: str = ""
    on_roster: bool | None = None  # None when there is no roster


@dataclass(frozen=True)
class Label:
    """What a file's name or place says of it: whose it is, and when it came."""

    system: str  # an LMS, or "plain"
    id: str  # of the sender, as that system has it
    name: str = ""  # of the sender
    file: str = ""  # the name that the student gave the file
    time: datetime | None = None
    order: int = 0  # where the LMS gives no time, but numbers its uploads
    late: bool = False  # the LMS says so
    raw: str = ""  # the LMS's whole name for the file or folder
    after_roster: str = ""  # the `version` of the roster that the folder had already, if none came with this file
