"""The first steps of every child, whatever its job: a way to report, a working folder, and an account."""

import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from os import _exit, write  # by name, since a notebook may patch `os`
from pathlib import Path
from typing import Protocol

from grader.execution.protocol import CANNOT_WRITE, SCRATCH_FOLDER, Event, serialise


class Confine(Protocol):
    """What confines this process for good. It can then write only in `scratch`."""

    def __call__(self, scratch: Path, memory_bytes: int, *, may_start_processes: bool = False) -> None: ...


def reporter(path: Path) -> Callable[[Event], None]:
    """A function that adds an event to this file, or else ends the process."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)

    def report(event: Event) -> None:
        line = serialise(event) + b"\n"
        with suppress(OSError):
            if write(descriptor, line) == len(line):
                return
        _exit(CANNOT_WRITE)

    return report


def move_into(folder: Path, *, home: Path) -> None:
    os.chdir(folder)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(home)
    sys.dont_write_bytecode = True  # or a module that is rewritten within a second would reload as it was
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def become(user: str, folder: Path) -> None:
    """Give up root for another account, which owns the scratch folder and nothing else."""
    import pwd  # Windows has none

    account = pwd.getpwnam(user)
    scratch = folder / SCRATCH_FOLDER
    for path in (folder, folder.parent):
        path.chmod(0o711)
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
