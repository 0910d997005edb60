"""A run commits in one step: the gradebook's transaction.

Its files wait in a side folder, whose number that transaction writes into the gradebook. So whoever finds that folder
knows whether to move its files into place or to throw them away.
"""

import json
import logging
import os
import shutil
import signal
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from grader.errors import UsageError
from grader.util.files import write_file

_log = logging.getLogger(__name__)


class Staging:
    def __init__(self, folder: Path) -> None:
        self._folder, self._side = folder, folder / ".cbow-next"
        self._written: list[str] = []
        self._removed: list[str] = []

    @property
    def written(self) -> int:
        """How many files differ from the folder's own, and so were staged."""
        return len(self._written)

    def write(self, name: str, content: str | bytes) -> None:
        data, target = content.encode(errors="replace") if isinstance(content, str) else content, self._folder / name
        try:
            with suppress(FileNotFoundError):
                if target.read_bytes() == data:
                    return
                target.open("r+b").close()  # fails on Windows while Excel has it open
            self._side.mkdir(exist_ok=True)
            (self._side / str(len(self._written))).write_bytes(data)
        except OSError as error:
            raise UsageError(f"{_cannot_write(target, error)} No mark was changed.") from None
        self._written.append(name)

    def remove(self, name: str) -> None:
        self._removed.append(name)

    def commit(self, commit_gradebook: Callable[[int], None]) -> None:
        number = int.from_bytes(os.urandom(4), "big") >> 1
        write_file(self._side / "plan", json.dumps([number, self._written, self._removed]))
        with _unstoppable():
            commit_gradebook(number)
            self._finish(self._written, self._removed)

    def recover(self) -> None:
        if (self._side / "plan").exists():
            number, written, removed = json.loads((self._side / "plan").read_bytes())
            try:
                with closing(sqlite3.connect(self._folder / "gradebook.db")) as book:
                    committed = book.execute("PRAGMA user_version").fetchone() == (number,)
            except sqlite3.Error as error:
                raise gradebook_error(self._folder, error) from None
            _log.info("An interrupted run is being %s", "finished" if committed else "undone")
            if committed:
                self._finish(written, removed)
        shutil.rmtree(self._side, ignore_errors=True)

    def _finish(self, written: list[str], removed: list[str]) -> None:
        try:
            for number, name in enumerate(written):
                target = self._folder / name
                target.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):  # moved before the run was killed
                    os.replace(self._side / str(number), target)
            for name in removed:
                (target := self._folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise UsageError(
                f"{_cannot_write(target, error)} The marks are safe: `cbow export` finishes the files."
            ) from None
        shutil.rmtree(self._side, ignore_errors=True)


def gradebook_error(folder: Path, error: BaseException | None) -> UsageError:
    mend = " Close Formgrader, or whatever else has it open, and try again." * ("locked" in str(error))
    return UsageError(f"Cannot use {folder / 'gradebook.db'}: {error}.{mend}")


@contextmanager
def _unstoppable() -> Iterator[None]:
    """By Ctrl-C, `kill` or a closed terminal. The command is about to end anyway."""
    with ExitStack() as handlers:
        for stop in (one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")):
            with suppress(ValueError):  # only the main thread may set a handler
                handlers.callback(signal.signal, stop, signal.signal(stop, signal.SIG_IGN))
        yield


def _cannot_write(path: Path, error: OSError) -> str:
    mend = " If Excel or another program has it open, close it." * isinstance(error, PermissionError)
    return f"Cannot write {path}: {error.strerror}.{mend}"
