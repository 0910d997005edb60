"""A child's whole life: read the job, move into the scratch folder, be confined, run the notebook, and exit."""

import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from os import _exit, write  # by name, since a notebook may patch `os`
from pathlib import Path
from typing import NoReturn

from checker.search.edits.tables import loaded_table
from grader.execution.child.denials import Denials
from grader.execution.child.runner import NotebookRunner
from grader.execution.child.shell import Shell
from grader.execution.child.state import InterpreterState, mute_the_course
from grader.execution.protocol import (
    CANNOT_WRITE,
    EVENTS_FILE,
    JOB_FILE,
    SCRATCH_FOLDER,
    Began,
    Event,
    Finished,
    Setup,
    Starting,
    read_job,
    serialise,
)


class JobRunner:
    """What every child needs, made once before they are forked. `confine` takes the scratch folder and the memory."""

    def __init__(self, shell: Shell, setup: Setup, confine: Callable[[Path, int], None] | None) -> None:
        self._shell = shell
        self._setup = setup
        self._confine = confine
        for package in setup.packages:  # the kit registers its probes and bans
            importlib.import_module(package)
        loaded_table()  # or every child that searches would import the back ends' edits anew
        self._state = InterpreterState(setup.packages)

    def run(self, folder: Path) -> NoReturn:
        job = read_job((folder / JOB_FILE).read_bytes())
        report = _reporter(folder / EVENTS_FILE)
        _move_into(folder / SCRATCH_FOLDER)
        self._state.start()
        if self._setup.user:
            _become(self._setup.user, folder)
        if self._confine:
            self._confine(folder / SCRATCH_FOLDER, job.memory_bytes)
        report(Began(Starting()))
        # As in a kernel, for the student's own modules. No import may find one of them before the confinement.
        sys.path.insert(0, str(folder / SCRATCH_FOLDER))

        denials = Denials(job, self._shell.user_ns, self._setup.packages, report)
        if not job.searches:
            denials.install()
        self._shell.on_refusal = lambda what: denials.add("system", what)
        # Before the runner is made: its stand-ins would import the real plots, which is ten times a notebook's time.
        mute_the_course(
            list(self._setup.packages), self._setup.mute, on_check=lambda function: runner.on_check(function)
        )
        runner = NotebookRunner(self._shell, job, self._state, denials, report)
        runner.run()
        report(Finished())
        _exit(0)


def _reporter(path: Path) -> Callable[[Event], None]:
    """A function that adds an event to this file, or else ends the process."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)

    def report(event: Event) -> None:
        line = serialise(event) + b"\n"
        with suppress(OSError):
            if write(descriptor, line) == len(line):
                return
        _exit(CANNOT_WRITE)

    return report


def _move_into(scratch: Path) -> None:
    os.chdir(scratch)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(scratch)
    sys.dont_write_bytecode = True  # or a module that is rewritten within a second would reload as it was
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _become(user: str, folder: Path) -> None:
    """Give up root for another account, which owns the scratch folder and nothing else."""
    import pwd  # Windows has none

    account = pwd.getpwnam(user)
    scratch = folder / SCRATCH_FOLDER
    for path in (folder, folder.parent):
        path.chmod(0o711)
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, account.pw_uid, account.pw_gid)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
