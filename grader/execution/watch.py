"""Hold one child to its limits of time, memory and files, from outside it. No code in the child can block that."""

import os
import sys
import time
from collections import deque
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

import psutil

from grader.assignment import Limits
from grader.execution.protocol import EVENTS_FILE, Activity, Began, Starting, Trying, read_events

TICK = 0.1  # seconds between two looks
_MOST_FILE_BYTES = 128 << 20
_MOST_FILES = 2_000
_MOST_THREADS = 64  # of the child and all that it has started
_GRACE = 3  # seconds in which a cell must heed an interrupt
_LONGEST_START = 300  # wall seconds
_PATIENCE = 30  # wall seconds for each charged one, before an activity is stopped whatever the reason
_IDLE_CPU = 0.005  # seconds of the processor's time, in one second
_TAIL_BYTES = 4096  # of the events, in which the last activity is looked for


class Stop(Enum):
    """Why a child did not finish. Each value completes a sentence about the code that it was running."""

    TIME_LIMIT = "did not finish within {seconds:g} s"
    BUDGET = "used up the notebook's time"
    MEMORY = "ran out of memory"
    THREADS = "started too many threads or processes"
    FILES = "wrote too many files"
    NO_START = "could not be started"
    EXIT = "ended Python itself"
    KILLED = "was killed"

    def phrase(self, limits: Limits) -> str:
        return self.value.format(seconds=limits.seconds)


@dataclass(frozen=True)
class Usage:
    """What a folder holds."""

    files: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class _Sample:
    cpu_seconds: float
    memory_bytes: int
    status: str
    threads: int


class Watch:
    """A child's account. It is charged for the time that it computes or sleeps, and not for a busy machine.

    What was `laid` in its folder for it does not count.
    """

    def __init__(self, process: psutil.Process | None, folder: Path, limits: Limits, laid: Usage) -> None:
        self._most = Usage(files=laid.files + _MOST_FILES, bytes=laid.bytes + _MOST_FILE_BYTES)
        self._interrupted: Activity | None = None
        self._process = process
        self._folder = folder
        self._limits = limits
        self.activity: Activity | None = None  # None until the child has reported anything
        self.seconds = 0.0
        self.seconds_outside_tries = 0.0
        self._seconds_on_activity = 0.0
        self._recent_cpu: deque[float] = deque(maxlen=round(1 / TICK))  # over the last second
        self._first_memory_bytes = 0
        self._began = self._last_look = self._activity_began = time.monotonic()

    def look(self) -> Stop | None:
        """Charge the child for the time since the last look, and say why it must be stopped, if it must."""
        now = time.monotonic()
        activity = self._read_activity()
        sample = self._sample()
        if sample is None:
            return None
        if activity is None:  # still starting, which is not the student's time
            return Stop.NO_START if now - self._began > _LONGEST_START else None
        if not self._recent_cpu:
            self._recent_cpu.append(sample.cpu_seconds)
            self._first_memory_bytes = sample.memory_bytes
        self._charge(activity, self._seconds_used(sample, now), now)
        self._recent_cpu.append(sample.cpu_seconds)
        self._last_look = now
        return self._broken_limit(sample, now)

    def grant_grace(self) -> bool:
        """Give the present activity a moment more, in which to heed an interrupt. It is given only once."""
        if self.activity == self._interrupted:
            return False
        self._interrupted = self.activity
        self._seconds_on_activity = self._limits.seconds - _GRACE
        self._activity_began = time.monotonic()
        return True

    @property
    def is_dead(self) -> bool:
        """Whether the child has ended, though a process that it started may hold its lifeline."""
        try:
            return self._process is None or self._process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True

    def _sample(self) -> _Sample | None:
        if self._process is None:
            return None
        try:
            with self._process.oneshot():
                times = self._process.cpu_times()
                sample = _Sample(
                    cpu_seconds=times.user + times.system,
                    memory_bytes=self._process.memory_info().rss,
                    status=self._process.status(),
                    threads=self._process.num_threads(),
                )
            # Only a child with a group of its own can have started any.
            leads_a_group = hasattr(os, "getpgid") and os.getpgid(self._process.pid) == self._process.pid
            started = self._process.children(recursive=True) if leads_a_group else []
        except (psutil.Error, OSError):
            return None
        memory_bytes = sample.memory_bytes + sum(map(_own_memory, started[:_MOST_THREADS]))
        return replace(sample, memory_bytes=memory_bytes, threads=sample.threads + len(started))

    def _seconds_used(self, sample: _Sample, now: float) -> float:
        computed = sample.cpu_seconds - self._recent_cpu[-1]
        slept = min(now - self._last_look, 2 * TICK) if self._is_asleep(sample) else 0
        return max(computed, slept)

    def _is_asleep(self, sample: _Sample) -> bool:
        if sample.status != psutil.STATUS_RUNNING:
            return sample.status == psutil.STATUS_SLEEPING
        # On macOS and Windows a sleeping process is said to be running, and only its idleness tells.
        has_a_full_second = len(self._recent_cpu) == self._recent_cpu.maxlen
        return has_a_full_second and sample.cpu_seconds - self._recent_cpu[0] < _IDLE_CPU

    def _charge(self, activity: Activity, seconds: float, now: float) -> None:
        self.seconds += seconds
        if not isinstance(activity, Trying):
            self.seconds_outside_tries += seconds
        if activity == self.activity:
            self._seconds_on_activity += seconds
        else:
            self.activity = activity
            self._seconds_on_activity = 0.0
            self._activity_began = now

    def _broken_limit(self, sample: _Sample, now: float) -> Stop | None:
        limit = self._limits.seconds
        if self._seconds_on_activity > limit or now - self._activity_began > _PATIENCE * limit:
            return Stop.TIME_LIMIT
        if sample.memory_bytes - self._first_memory_bytes > self._limits.megabytes << 20:
            return Stop.MEMORY
        if sample.threads > _MOST_THREADS:
            return Stop.THREADS
        usage = usage_of(self._folder, most_files=self._most.files)
        return Stop.FILES if usage.files > self._most.files or usage.bytes > self._most.bytes else None

    def _read_activity(self) -> Activity | None:
        with (self._folder / EVENTS_FILE).open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(0, size - _TAIL_BYTES))
            tail = stream.read(_TAIL_BYTES)
        if not size:
            return None
        activities = [event.activity for event in read_events(tail) if isinstance(event, Began)]
        return activities[-1] if activities else self.activity or Starting()


def _own_memory(process: psutil.Process) -> int:
    """The bytes that a process shares with no other."""
    try:
        return process.memory_full_info().uss
    except psutil.Error:
        return 0


def usage_of(folder: Path, most_files: int = sys.maxsize) -> Usage:
    """What a folder holds. Past `most_files`, the count stops."""
    size = 0
    count = 0
    unvisited = [str(folder)]
    while unvisited and count <= most_files:
        try:
            with os.scandir(unvisited.pop()) as entries:
                for entry in entries:
                    size += entry.stat(follow_symlinks=False).st_size
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        unvisited.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:  # a folder made so that it cannot be measured
            return Usage(files=most_files + 1, bytes=size)
    return Usage(files=count, bytes=size)
