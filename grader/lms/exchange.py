"""nbgrader's exchange: `<student>+<assignment>+<time>`, or folders with a timestamp.txt."""

import re
from datetime import datetime

from grader.lms.labels import Label
from grader.lms.system import System
from grader.util.text import read_time

_NAME = re.compile(r"(?P<id>[^+]+)\+[^+]+\+(?P<time>\d{4}-\d\d-\d\d.*)")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d)[:_-](\d\d)[:_-](\d\d(?:\.\d+)? ?(?:UTC|GMT|Z|[+-]\d\d:?\d\d)?)")


class Exchange(System):
    name, imports = "exchange", False

    def read_name(self, name: str) -> tuple[int, Label] | None:
        found = _NAME.fullmatch(name)
        return (found.start("time"), Label(self.name, found["id"], time=timestamp(found["time"]))) if found else None


def timestamp(text: str) -> datetime | None:
    """`2024-09-24 21:26:00.123456 UTC`. A zip tool may have replaced the colons."""
    return read_time(found.expand(r"\1 \2:\3:\4")) if (found := _TIME.match(text.strip())) else None
