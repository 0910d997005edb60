"""The output folder: an nbgrader course directory, and what `cbow` remembers beside it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from coursekit._files import digest, write_file
from grader.errors import UsageError
from grader.lateness import Deadline
from grader.lessons import Lesson
from grader.values import Entry, Judged, Result, Student, Submission

FORMAT = 1
_STATE, _LOCK = "cbow.json", ".cbow.lock"


@dataclass
class State:
    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)  # by student id and lesson
    deadlines: dict[str, Deadline] = field(default_factory=dict)  # by lesson
    roster: str | None = None  # the name of our copy
    column: str | None = None
    upload: list[str] = field(default_factory=list)  # the lessons that the LMS file adds up
    notes: list[str] = field(default_factory=list)  # from the last run's intake


@dataclass(frozen=True)
class GradedFolder:
    path: Path

    def lesson(self, name: str) -> Lesson:
        """The lesson as it was when it was graded."""
        return Lesson(name, *(self.path / part / name / f"{name}.ipynb" for part in ("source", "release")))

    def state(self, may_be_new: bool = False) -> State:
        marker = self.path / _STATE
        if marker.is_file():
            return self._read_state(marker)
        if not may_be_new:
            raise UsageError(f"{self.path} is not a folder that `cbow grade` wrote.")
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file. Give --out a new or empty folder.")
        names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
        if names - {".DS_Store", _LOCK, _STATE} and _LOCK not in names:
            raise UsageError(f"{self.path} holds other files. Give --out a new or empty folder.")
        return State()

    def save(self, state: State) -> None:
        saved = {
            "format": FORMAT,
            **vars(state),
            "entries": [asdict(entry) for _, entry in sorted(state.entries.items())],
            "deadlines": {lesson: asdict(deadline) for lesson, deadline in state.deadlines.items()},
        }
        write_file(self.path / _STATE, json.dumps(saved, default=datetime.isoformat))

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / _LOCK, timeout=0):
                yield
        except Timeout:
            raise UsageError(f"Another cbow command is using {self.path}. Wait for it to end.") from None

    def holds(self, fingerprint: str) -> bool:
        return self._judged(fingerprint).is_file()

    def store(self, fingerprint: str, judged: Judged) -> None:
        write_file(self._judged(fingerprint), json.dumps(asdict(judged)))

    def load(self, fingerprint: str) -> Judged:
        try:
            saved = json.loads(self._judged(fingerprint).read_bytes())
        except (OSError, ValueError):
            raise UsageError(
                f"{self._judged(fingerprint)} is missing or damaged. Remove it, and grade that work again."
            ) from None
        return Judged(**{**saved, "results": {name: Result(**one) for name, one in saved["results"].items()}})

    def _judged(self, fingerprint: str) -> Path:
        return self.path / "judged" / f"{fingerprint}.json"

    def _read_state(self, marker: Path) -> State:
        try:
            saved = json.loads(marker.read_bytes())
            if (version := saved.pop("format")) != FORMAT:
                raise UsageError(f"{self.path} is in format {version}, which needs a newer cbow.")
            entries = [_entry(one) for one in saved.pop("entries")]
            deadlines = {
                lesson: Deadline(datetime.fromisoformat(one["due"]), one["percent_a_day"])
                for lesson, one in saved.pop("deadlines").items()
            }
            return State({(e.submission.student.id, e.submission.lesson): e for e in entries}, deadlines, **saved)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UsageError(f"{marker} is damaged, or is not ours. Give a new folder.") from None


def slug(student_id: str) -> str:
    """The id itself where it is safe as a folder's name, in a URL and in Formgrader's unescaped pages."""
    if re.fullmatch(r"[^\W_]([\w.@-]{0,60}[^\W_])?", student_id):
        return student_id
    return f"{'-'.join(re.findall('[A-Za-z0-9]+', student_id))[:40] or 'student'}-{digest(student_id)[:8]}"


def _entry(saved: dict[str, Any]) -> Entry:
    fields = saved["submission"]
    fields |= {"student": Student(**fields["student"]), "code": (), "notes": tuple(fields["notes"])}
    fields["submitted_at"] = fields["submitted_at"] and datetime.fromisoformat(fields["submitted_at"])
    return Entry(Submission(**fields), saved["fingerprint"], saved["outdated"])
