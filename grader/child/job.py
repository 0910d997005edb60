"""One job in a child: run the student's code, observe each exercise, and report in lines of JSON."""

import os
import random
import sys
import tempfile
from collections.abc import Callable
from json import JSONEncoder, loads
from os import _exit, write
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch

from coursekit._observe import observe
from grader.child.notebook import Notebook
from grader.child.state import InterpreterState, mute_the_course

_STATE = InterpreterState()
_to_json = JSONEncoder().encode


def run_job(folder: Path, confine: Callable[[Path, int], None]) -> NoReturn:
    job = loads((folder / "job.json").read_bytes())
    tasks = {name: loads(task) for name, task in job["tasks"].items()}
    events = os.open(folder / "events", os.O_WRONLY | os.O_APPEND)

    def report(**event: Any) -> None:
        write(events, f"{_to_json(event)}\n".encode())

    scratch = folder / "scratch"
    os.chdir(scratch)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(scratch)
    sys.path.append(str(scratch))  # for a helper module that a cell writes
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    random.seed(0)
    np.random.seed(0)
    torch.default_generator.manual_seed(0)
    mute_the_course()
    confine(scratch, job["memory"])
    report(step="start")

    notebook = Notebook(job["exercises"], report, _STATE.after_statement, job["demos"], job["dropped"])
    sys.modules["__main__"] = notebook.module  # dataclasses and pickle look there
    notebook.run(job["setup"], job["code"], job["essentials_only"])
    _STATE.restore()
    for name, task in tasks.items():
        report(step=name)
        if isinstance(task, str):
            report(result=name, error=notebook.run_test(task))
        elif name in notebook.unreadable:
            report(result=name, error=notebook.unreadable[name])
        elif callable(function := notebook.namespace.get(name)):
            report(result=name, outcomes=observe(function, task))
        else:
            report(result=name)
        _STATE.after_statement()
    _exit(0)
