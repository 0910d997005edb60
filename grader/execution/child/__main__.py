"""`python -m grader.execution.child serve FD` is the warm helper, and `... once FOLDER` is a spawned child."""

import os
import sys
import threading
from pathlib import Path

from grader.execution.child.runners import make_runner
from grader.execution.protocol import SETUP_FILE, Setup, read_setup


def _exit_with_the_grader(pipe: int) -> None:
    os.read(pipe, 1)  # it returns when the grader's end closes
    os._exit(1)


def _run_once(folder: Path, setup: Setup) -> None:
    threading.Thread(target=_exit_with_the_grader, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    make_runner(setup, confine=None).run(folder)


def _main(mode: str, argument: str) -> None:
    setup = read_setup(Path(SETUP_FILE).read_bytes())
    if mode == "serve":
        from grader.execution.child.helper import serve

        serve(int(argument), setup)
    else:
        _run_once(Path(argument), setup)


if __name__ == "__main__":
    _main(*sys.argv[1:])
