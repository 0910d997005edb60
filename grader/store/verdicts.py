"""Each piece of code with its verdict, kept under a hash of all that the verdict depends on."""

import json
from collections.abc import Iterable
from contextlib import suppress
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
        self._read: dict[str, Judged] = {}

    def is_settled(self, fingerprint: str) -> bool:
        """Whether there is a whole verdict that the machine had no part in."""
        with suppress(UsageError):
            return not self[fingerprint].unsure
        return False

    def keep(self, fingerprint: str, judged: Judged) -> None:
        write_file(self._path(fingerprint), json.dumps(asdict(judged)))
        self._read.pop(fingerprint, None)  # to be read back, so that this run sees just what a later one will

    def of(self, entries: Iterable[Entry]) -> dict[str, Judged]:
        """The verdicts on those entries that were graded, by fingerprint."""
        return {entry.fingerprint: self[entry.fingerprint] for entry in entries if entry.fingerprint}

    def __getitem__(self, fingerprint: str) -> Judged:
        if fingerprint not in self._read:
            path = self._path(fingerprint)
            try:
                self._read[fingerprint] = cattrs.structure(json.loads(path.read_bytes()), Judged)
            except (OSError, ValueError, cattrs.BaseValidationError):
                raise UsageError(f"{path} is missing or damaged. Run `cbow grade` again.") from None
        return self._read[fingerprint]

    def _path(self, fingerprint: str) -> Path:
        return self._folder / f"{fingerprint}.json"
