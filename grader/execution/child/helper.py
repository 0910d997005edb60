"""The warm helper: it loads the course's libraries once, and forks a child for each job. It reads no submission."""

import gc
import os
import shutil
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from grader.execution.child.moving_in import Confine
from grader.execution.child.runners import make_runner
from grader.execution.protocol import (
    Exited,
    Fork,
    Forked,
    Greeting,
    Reap,
    Reply,
    Setup,
    Warm,
    Warmed,
    read_request,
    serialise,
)

_LONGEST_REQUEST = 1 << 20  # bytes
_TRIAL_MEMORY = 1 << 30


class _CannotConfine(Exception):
    """The message completes "Students' code cannot be confined here: ..."."""


def serve(descriptor: int, setup: Setup) -> None:
    """Answer the grader's requests. When it goes away, however it does, end every child."""
    channel = socket.socket(fileno=descriptor)
    root = Path.cwd()
    try:
        with suppress(ConnectionError):  # the grader has gone
            confine = _greet(channel, setup)
            _Helper(channel, setup, confine).serve()
        shutil.rmtree(root, ignore_errors=True)
    except Exception:
        traceback.print_exc(file=sys.__stderr__)  # into the log in `root`, from which the grader takes its message
    finally:
        os.killpg(0, signal.SIGKILL)


class _Helper:
    def __init__(self, channel: socket.socket, setup: Setup, confine: Confine | None) -> None:
        gc.disable()  # imports make many objects and little garbage
        self._channel = channel
        self._runner = make_runner(setup, confine)  # only now, since the greeting must not wait for IPython
        self._running: set[int] = set()
        self._statuses: dict[int, int] = {}  # of the children that have ended, by process id

    def serve(self) -> None:
        try:
            self._answer_requests()
        finally:
            for pid in self._running:  # one that may start processes has a group of its own
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)

    def _answer_requests(self) -> None:
        while True:
            data, descriptors, _, _ = socket.recv_fds(self._channel, _LONGEST_REQUEST, 1)
            if not data:
                return
            self._collect_ended_children()
            reply: Reply
            match read_request(data):
                case Warm() as request:
                    reply = self._warm(request)
                case Fork() as request:
                    reply = self._fork(request, lifeline=descriptors[0])
                case Reap() as request:
                    reply = self._reap(request)
            self._channel.send(serialise(reply))

    def _warm(self, request: Warm) -> Warmed:
        self._runner.warm_up(request.cells)
        gc.freeze()  # or each child's collector would copy every page
        gc.enable()
        return Warmed()

    def _fork(self, request: Fork, lifeline: int) -> Forked:
        """Start a child. It alone keeps the lifeline, so the grader sees that close when the child ends."""
        pid = os.fork()
        if pid == 0:
            try:
                self._channel.close()
                self._runner.run(Path(request.folder))
            finally:
                os._exit(1)
        os.close(lifeline)
        self._statuses.pop(pid, None)  # an earlier child may have had this id
        self._running.add(pid)
        return Forked(pid)

    def _reap(self, request: Reap) -> Exited:
        status = self._statuses.pop(request.pid, None)
        if status is None:
            _, status = os.waitpid(request.pid, 0)
            self._running.discard(request.pid)
        return Exited(os.waitstatus_to_exitcode(status))

    def _collect_ended_children(self) -> None:
        with suppress(ChildProcessError):  # there are none
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    return
                self._statuses[pid] = status
                self._running.discard(pid)


def _greet(channel: socket.socket, setup: Setup) -> Confine | None:
    """Tell the grader whether children can be confined, and return what confines one.

    This comes before the warm-up, so that a run with nothing to mark need not wait for it.
    """
    try:
        confine = _tested_confinement(setup)
    except _CannotConfine as problem:
        channel.send(serialise(Greeting(why_unconfined=str(problem))))
        return None
    channel.send(serialise(Greeting(why_unconfined=None)))
    return confine


def _tested_confinement(setup: Setup) -> Confine:
    """What to call in each child, once it has worked in a trial child."""
    secrets = [Path(path) for path in setup.secrets]
    packages = [Path(folder) for folder in (*setup.packages.values(), *setup.libraries)]
    try:
        from grader.execution.child.confinement import Confinement

        confine = Confinement(secrets, packages, as_kernel=setup.as_kernel).apply
        pid = os.fork()
    except Exception as error:
        raise _CannotConfine(f"Landlock or libseccomp is missing ({error})") from None
    if pid == 0:
        with suppress(BaseException):
            confine(Path.cwd(), _TRIAL_MEMORY)
            os._exit(0)
        os._exit(1)
    _, status = os.waitpid(pid, 0)
    if status != 0:
        raise _CannotConfine("the kernel refuses Landlock or seccomp")
    return confine
