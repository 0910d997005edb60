"""judged/: each program with its verdicts, under its fingerprint, which is a hash of all that they depend on."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import cattrs

from grader.errors import UsageError
from grader.marking.results import Judged
from grader.scoring.values import Entry
from grader.util.files import write_file


class Verdicts:
    """A folder of verdicts, by fingerprint. It reads each file only once, so a command should hold just one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cache: dict[str, Judged] = {}

    def is_settled(self, fingerprint: str) -> bool:
        """Whether there is a whole verdict that the machine had no part in, so that the code need not run again."""
        try:
            judged = self[fingerprint]
        except UsageError:
            return False
        return not judged.unsure

    def keep(self, fingerprint: str, judged: Judged) -> None:
        """Store a verdict at once, outside the run's commit, so that a run that is stopped loses no work."""
        write_file(self._path(fingerprint), json.dumps(asdict(judged)))
        self._cache.pop(fingerprint, None)  # to be read back, so that this run sees just what a later one will

    def of(self, entries: Iterable[Entry]) -> dict[str, Judged]:
        """The verdicts on those entries that were graded, by fingerprint."""
        return {entry.fingerprint: self[entry.fingerprint] for entry in entries if entry.fingerprint}

    def __getitem__(self, fingerprint: str) -> Judged:
        if fingerprint not in self._cache:
            self._cache[fingerprint] = self._read(fingerprint)
        return self._cache[fingerprint]

    def _read(self, fingerprint: str) -> Judged:
        path = self._path(fingerprint)
        try:
            return cattrs.structure(json.loads(path.read_bytes()), Judged)
        except (OSError, ValueError, cattrs.BaseValidationError):
            raise UsageError(f"{path} is missing or damaged. Run `cbow grade` again.") from None

    def _path(self, fingerprint: str) -> Path:
        return self._folder / f"{fingerprint}.json"
