"""nbgrader's exchange.

Download:    `<student>+<assignment>+<time>`, or folders with a timestamp.txt.
It has no roster and no grade file.
"""

import re
from datetime import datetime

from grader.lms.labels import Label
from grader.lms.system import ParsedName, System
from grader.util.text import read_time

_NAME = re.compile(r"(?P<id>[^+]+)\+[^+]+\+(?P<time>\d{4}-\d\d-\d\d.*)")
_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)[ T](?P<hour>\d\d)[:_-](?P<minute>\d\d)[:_-]"
    r"(?P<second_and_zone>\d\d(?:\.\d+)? ?(?:UTC|GMT|Z|[+-]\d\d:?\d\d)?)"
)


class Exchange(System):
    """The names of the folders in the exchange's `inbound`."""

    name = "exchange"
    imports = False
    takes_feedback = False

    def read_name(self, name: str) -> ParsedName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        label = Label(self.name, found["id"], time=timestamp(found["time"]))
        return ParsedName(label, end=found.start("time"))


def timestamp(text: str) -> datetime | None:
    """The time in nbgrader's `2024-09-24 21:26:00.123456 UTC`. A zip tool may have replaced the colons."""
    found = _TIME.match(text.strip())
    if not found:
        return None
    return read_time(f"{found['day']} {found['hour']}:{found['minute']}:{found['second_and_zone']}")
