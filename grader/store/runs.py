"""The number of a folder's last run, which cbow.json and gradebook.db both carry.

A synced folder or a backup may bring back an older copy of just one of the two. Each can be rebuilt from the other: the
ledger has every mark by hand as of its run, and the gradebook has a copy of the ledger, in a table of our own.
"""

import shlex
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.store.ledger import LEDGER, Ledger
from grader.store.staging import GRADEBOOK, gradebook_error

RUN_TABLE = "cbow_run"


@dataclass(frozen=True)
class LastRun:
    """The run that last wrote a gradebook. Before format 3, runs had no number."""

    number: int = 0
    stamp: str = ""
    ledger: str = ""  # the text of cbow.json


def last_run_in_gradebook(folder: Path) -> LastRun | None:
    """The gradebook's last run. None if there is no gradebook, or no run has been committed to it."""
    path = folder / GRADEBOOK
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(path)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if "assignment" not in tables:
                raise UsageError(f"{path} is empty. {how_to_rebuild(folder)}")
            if RUN_TABLE in tables:
                return LastRun(*connection.execute(f"SELECT number, stamp, ledger FROM {RUN_TABLE}").fetchone())
            has_lessons = connection.execute("SELECT 1 FROM assignment").fetchone() is not None
    except sqlite3.Error as error:
        raise gradebook_error(folder, error) from None
    return LastRun() if has_lessons else None


def require_same_run(folder: Path, ledger: Ledger, in_gradebook: LastRun) -> None:
    """Refuse a ledger and a gradebook that were not written together."""
    if (ledger.run, ledger.stamp) == (in_gradebook.number, in_gradebook.stamp):
        return
    runs = f"{LEDGER} is from run {ledger.run}, and {GRADEBOOK} from run {in_gradebook.number}"
    if in_gradebook.number < ledger.run:
        raise UsageError(f"{folder / GRADEBOOK} is an older copy: {runs}. {how_to_rebuild(folder)}")
    if ledger.run < in_gradebook.number:
        advice = "Put the newer one back, or move this one away: the gradebook has a copy of the newer."
        raise UsageError(f"{folder / LEDGER} is an older copy: {runs}. {advice}")
    raise UsageError(
        f"In {folder}, {LEDGER} and {GRADEBOOK} are each from a run {ledger.run}, but in two copies of the folder. "
        f"Move away the one that should not count, and run {grade_again(folder)}."
    )


def how_to_rebuild(folder: Path) -> str:
    return f"Put the newer one back, or move this one away and run {grade_again(folder)}, which rebuilds it."


def grade_again(folder: Path) -> str:
    """The command that writes a folder anew from its facts, in backticks."""
    return f"`cbow grade --out {shlex.quote(str(folder))}`"
