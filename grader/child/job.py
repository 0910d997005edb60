"""One job in a child: run the student's code, observe each exercise, and report in lines of JSON."""

import os
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from json import JSONEncoder, loads
from os import _exit, write
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch

from grader.child import CANNOT_WRITE
from grader.child.runner import Runner
from grader.child.shell import Shell
from grader.child.state import InterpreterState, mute_the_course

_STATE = InterpreterState()
_REACHING_OUT = {"socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"}
_to_json = JSONEncoder(default=vars).encode


def run_job(folder: Path, shell: Shell, confine: Callable[[Path, int], None]) -> NoReturn:
    job = loads((folder / "job.json").read_bytes())
    job["tasks"] = {name: loads(task) for name, task in job["tasks"].items()}
    events = os.open(folder / "events", os.O_WRONLY | os.O_APPEND)

    def report(**event: Any) -> None:
        line = f"{_to_json(event)}\n".encode()
        with suppress(OSError):
            if write(events, line) == len(line):
                return
        _exit(CANNOT_WRITE)

    def audit(event: str, _arguments: object) -> None:
        if event in _REACHING_OUT:
            report(differs="it uses the network, or starts a process")

    scratch = folder / "scratch"
    os.chdir(scratch)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(scratch)
    sys.path.insert(0, str(scratch))  # as in a kernel, for the student's own modules
    sys.dont_write_bytecode = True  # or a module that is rewritten within a second would reload as it was
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    random.seed(0)
    np.random.seed(0)
    torch.default_generator.manual_seed(0)
    if job["user"]:
        _become(job["user"], folder)
    confine(scratch, job["memory"])
    report(step="start")

    if any("except" in cell or "suppress" in cell for cell in job["code"]):  # where a refusal would leave no error
        sys.addaudithook(audit)
    shell.refused = lambda what: report(differs=what)
    # First, or the references' set-up would import the real plots, which takes ten times as long as a notebook.
    mute_the_course(lambda function: runner.check(function))
    runner = Runner(shell, job, _STATE, report)
    runner.run()
    report(finished=True)
    _exit(0)


def _become(user: str, folder: Path) -> None:
    """Give up root for another account, which owns the scratch folder and nothing else."""
    import pwd

    account = pwd.getpwnam(user)
    for path in (folder, folder.parent):
        path.chmod(0o711)
    for path in (folder / "scratch", *(folder / "scratch").rglob("*")):
        os.chown(path, account.pw_uid, account.pw_gid)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
