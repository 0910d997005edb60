"""How a run commits in one step: the gradebook's transaction.

Its files wait in a side folder, whose number that transaction writes into the gradebook. So whoever finds that folder
knows whether to move its files into place or to throw them away.
"""

import json
import logging
import os
import secrets
import shutil
import signal
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from grader.errors import UsageError
from grader.util.files import as_bytes, write_file

_log = logging.getLogger(__name__)

GRADEBOOK = "gradebook.db"

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")  # by name, since Windows lacks the last


class _Plan(NamedTuple):
    """What a commit does to the folder. It is stored as a list, so the order of its fields is fixed."""

    number: int  # which the gradebook has as its `user_version` once the run counts
    written: list[str]  # in the side folder, each of these files is named for its place in this list
    removed: list[str]


class Staging:
    """The files that one run writes or removes, held back until its commit. A name is a path within the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._side = folder / ".cbow-next"
        self._plan_path = self._side / "plan"
        self._written: list[str] = []
        self._removed: list[str] = []

    @property
    def written(self) -> int:
        """How many files differ from the folder's own, and so were staged."""
        return len(self._written)

    def write(self, name: str, content: str | bytes) -> None:
        """Stage a file, unless the folder has it already. One that could not be replaced stops the run here."""
        data = as_bytes(content)
        target = self._folder / name
        try:
            with suppress(FileNotFoundError):
                if target.read_bytes() == data:
                    return
                target.open("r+b").close()  # fails on Windows while Excel has it open
            self._side.mkdir(exist_ok=True)
            self._staged_path(len(self._written)).write_bytes(data)
        except OSError as error:
            raise UsageError(f"{_cannot_write(target, error)} No mark was changed.") from None
        self._written.append(name)

    def remove(self, name: str) -> None:
        """Stage the removal of a file, which need not exist."""
        self._removed.append(name)

    def commit(self, commit_gradebook: Callable[[int], None]) -> None:
        """Commit the gradebook under a new number, and then move the files into place."""
        number = secrets.randbits(31)  # SQLite's `user_version` is a signed 32-bit integer
        plan = _Plan(number, written=self._written, removed=self._removed)
        write_file(self._plan_path, json.dumps(plan))
        with _unstoppable():
            commit_gradebook(number)
            self._carry_out(plan)

    def recover(self) -> None:
        """Finish a run that was killed after the gradebook's commit, or throw away one that was killed before."""
        if self._plan_path.exists():
            plan = self._read_plan()
            is_committed = self._committed_number() == plan.number
            _log.info("An interrupted run is being %s", "finished" if is_committed else "undone")
            if is_committed:
                self._carry_out(plan)
        shutil.rmtree(self._side, ignore_errors=True)

    def _read_plan(self) -> _Plan:
        try:
            return _Plan(*json.loads(self._plan_path.read_bytes()))
        except (ValueError, TypeError):
            raise UsageError(
                f"{self._plan_path} is empty or damaged, so a run that was stopped cannot be finished. "
                f"Move {self._side} away, and give that run's command again."
            ) from None

    def _committed_number(self) -> int:
        """The number of the gradebook's last commit."""
        try:
            with closing(sqlite3.connect(self._folder / GRADEBOOK)) as connection:
                (number,) = connection.execute("PRAGMA user_version").fetchone()
        except sqlite3.Error as error:
            raise gradebook_error(self._folder, error) from None
        return number

    def _carry_out(self, plan: _Plan) -> None:
        """Move and remove the plan's files. It is safe to do again."""
        try:
            for index, name in enumerate(plan.written):
                target = self._folder / name
                target.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):  # moved before the run was killed
                    os.replace(self._staged_path(index), target)
            for name in plan.removed:
                target = self._folder / name
                target.unlink(missing_ok=True)
        except OSError as error:
            advice = "The marks are safe: `cbow export` finishes the files."
            raise UsageError(f"{_cannot_write(target, error)} {advice}") from None
        shutil.rmtree(self._side, ignore_errors=True)

    def _staged_path(self, index: int) -> Path:
        return self._side / str(index)


def gradebook_error(folder: Path, error: BaseException | None) -> UsageError:
    """One of SQLite's errors, in words for the instructor."""
    message = f"Cannot use {folder / GRADEBOOK}: {error}."
    if "locked" in str(error):  # before Python 3.11, these errors have no code
        message += " Close Formgrader, or whatever else has it open, and try again."
    return UsageError(message)


@contextmanager
def _unstoppable() -> Iterator[None]:
    """Ignore Ctrl-C, `kill` and a closed terminal for a moment. The command is about to end anyway."""
    stops = [stop for stop in signal.Signals if stop.name in _STOP_SIGNALS]
    with ExitStack() as afterwards:
        for stop in stops:
            with suppress(ValueError):  # only the main thread may set a handler
                earlier_handler = signal.signal(stop, signal.SIG_IGN)
                afterwards.callback(signal.signal, stop, earlier_handler)
        yield


def _cannot_write(path: Path, error: OSError) -> str:
    message = f"Cannot write {path}: {error.strerror}."
    if isinstance(error, PermissionError):
        message += " If Excel or another program has it open, close it."
    return message
