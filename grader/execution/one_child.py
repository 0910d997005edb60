"""Run one child to its end, and tell what the machine did to it from what the student's code did."""

import errno
import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from grader.assignment import Limits
from grader.errors import UsageError
from grader.execution.launchers import Child, Launcher
from grader.execution.protocol import (
    CANNOT_WRITE,
    EVENTS_FILE,
    JOB_FILE,
    SCRATCH_FOLDER,
    Activity,
    Began,
    Event,
    Finished,
    Job,
    KernelJob,
    OutOfMemory,
    Starting,
    Trying,
    read_events,
    serialise,
)
from grader.execution.watch import TICK, Stop, Usage, Watch
from grader.util.files import as_bytes

_log = logging.getLogger(__name__)

_MOST_EVENT_BYTES = 16 << 20
_MOST_MISHAPS = 3
_KILLED_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL and SIGTERM
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)
# As the operating systems say it.
_DISK_FULL = re.compile(rb"No space left on device|Disk quota exceeded|not enough space on the disk")


class CalledOff(Exception):
    """The whole run was stopped, so this submission has no result."""


class Mishap(Enum):
    """What the machine may have done to a child. Each value completes a sentence about it."""

    DISK_FULL = "could not write its files"
    KILLED = "was killed from outside"
    NO_START = "could not be started"


@dataclass(frozen=True)
class Budget:
    """The seconds that a submission has left."""

    in_all: float
    outside_tries: float


@dataclass(frozen=True)
class Ending:
    """What a child reported, and how it ended."""

    events: list[Event]
    stop: Stop | None  # None if it finished
    mishap: Mishap | None
    seconds: float
    seconds_outside_tries: float

    @property
    def last_activity(self) -> Activity:
        for event in reversed(self.events):
            if isinstance(event, Began):
                return event.activity
        return Starting()


def run_child_fairly(launcher: Launcher, job: Job, limits: Limits, budget: Budget) -> Ending:
    return despite_mishaps(launcher, lambda: run_child(launcher, job, limits, budget))


def despite_mishaps(launcher: Launcher, run: Callable[[], Ending]) -> Ending:
    """Run a child, and run it again after a mishap. If that does not help, the whole run stops."""
    places = set()
    for _ in range(_MOST_MISHAPS):
        ending = run()
        if not ending.mishap:
            return ending
        _log.info("A child %s, in %r", ending.mishap.value, ending.last_activity)
        places.add(ending.last_activity)

    _require_room(launcher.root)
    if not ending.events:
        raise launcher.failure()
    # Code can fake a full disk and, unless it is confined, kill itself. It must not be able to stop every run.
    may_be_the_code = ending.mishap is Mishap.DISK_FULL or launcher.why_unconfined
    if may_be_the_code and len(places) == 1:
        return ending
    assert ending.mishap
    raise UsageError(
        f"The process that runs this code {ending.mishap.value} {_MOST_MISHAPS} times, so no mark was changed. "
        "If the machine is short of memory, lower --jobs or --memory-limit."
    )


def run_child(launcher: Launcher, job: Job, limits: Limits, budget: Budget) -> Ending:
    """Run one child in a folder of its own."""
    with job_folder(launcher) as folder:
        _lay_files(folder / SCRATCH_FOLDER, job)
        write_job(folder, replace(job, files={}))
        ending = run_in(launcher, folder, limits, budget, laid=Usage())
    return ending


@contextmanager
def job_folder(launcher: Launcher) -> Iterator[Path]:
    """A new folder for a child, which is removed afterwards."""
    if launcher.closed.is_set():
        raise CalledOff
    with (
        suppress(RecursionError),  # from folders that a student nested too deeply to remove
        tempfile.TemporaryDirectory(dir=launcher.root, ignore_cleanup_errors=True) as name,
    ):
        yield Path(name)


def run_in(
    launcher: Launcher, folder: Path, limits: Limits, budget: Budget, *, laid: Usage, interrupts: bool = False
) -> Ending:
    """Run a child on the job in a folder, until it ends or breaks a limit.

    With `interrupts`, what outlasts the time limit is first interrupted, and stops the child only if it goes on.
    """
    child = launcher.start(folder)
    watch = Watch(child.process, folder, limits, laid)
    try:
        stop = _wait(launcher, child, watch, budget, interrupts=interrupts)
    finally:
        child.stop()
    if launcher.closed.is_set():
        raise CalledOff
    with (folder / EVENTS_FILE).open("rb") as stream:
        data = stream.read(_MOST_EVENT_BYTES)

    events = list(read_events(data))
    last_event = events[-1] if events else None
    exit_code = None
    if not stop and not isinstance(last_event, Finished):
        exit_code = child.exit_code()
        stop = _why_it_died(exit_code, last_event)
    mishap = _mishap(exit_code, data, reported=bool(events))
    return Ending(events, stop, mishap, watch.seconds, watch.seconds_outside_tries)


def _wait(launcher: Launcher, child: Child, watch: Watch, budget: Budget, *, interrupts: bool) -> Stop | None:
    """Wait until the child ends by itself, or has to be stopped."""
    while not child.has_ended(TICK) and not watch.is_dead and not launcher.closed.is_set():
        stop = watch.look()
        if stop is Stop.TIME_LIMIT and interrupts and watch.grant_grace():
            child.interrupt()
        elif stop:
            return stop
        is_trying = isinstance(watch.activity, Trying)
        too_long_outside_tries = not is_trying and watch.seconds_outside_tries > budget.outside_tries
        if too_long_outside_tries or watch.seconds > budget.in_all:
            return Stop.BUDGET
    return None


def _why_it_died(exit_code: int, last_event: Event | None) -> Stop:
    if exit_code in _KILLED_FROM_OUTSIDE:
        return Stop.KILLED
    return Stop.MEMORY if isinstance(last_event, OutOfMemory) else Stop.EXIT


def _mishap(exit_code: int | None, data: bytes, reported: bool) -> Mishap | None:
    """What the machine may have done. There is an exit code only if the child died unasked."""
    if exit_code in _KILLED_FROM_OUTSIDE:
        return Mishap.KILLED
    if exit_code == CANNOT_WRITE or _DISK_FULL.search(data):
        return Mishap.DISK_FULL
    return None if reported else Mishap.NO_START


def write_job(folder: Path, job: Job | KernelJob) -> None:
    """Write a job for the next child in this folder, and an empty file for its events."""
    try:
        (folder / JOB_FILE).write_bytes(serialise(job))
        (folder / EVENTS_FILE).write_bytes(b"")
    except OSError as error:
        raise no_room(folder.parent, error) from None


def _lay_files(scratch: Path, job: Job) -> None:
    modules = {path: as_bytes(source) for path, source in job.modules.items()}
    try:
        scratch.mkdir()
        for path, content in (*modules.items(), *job.files.items()):
            lay(scratch / path, content)
    except OSError as error:
        raise no_room(scratch.parents[1], error) from None


def lay(path: Path, content: bytes) -> None:
    """Write one of the student's files, unless its name is taken or impossible here. Code that misses it is denied."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except UnicodeEncodeError:
        pass
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise


def _require_room(root: Path) -> None:
    try:
        with tempfile.TemporaryFile(dir=root) as file:
            file.write(os.urandom(_MOST_EVENT_BYTES))
    except OSError as error:
        raise no_room(root, error) from None


def no_room(root: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Cannot write in the temporary folder {root.parent}: {error.strerror}. Make room, or set TMPDIR."
    )
