"""Run one submission in children, within its limits, and bring back what they observed."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from grader.launchers import Child, Launcher

_TICK = 0.1
_EVENT_BYTES = 16 << 20
_SCRATCH_BYTES, _SCRATCH_FILES, _THREADS = 128 << 20, 2_000, 64
_SCRATCH_LIMITS, _SCRATCH_RESTARTS = 3, 8  # past either, only what the answers need is run
_SPARE_LIMITS = 7  # a submission's budget is one limit for each test, and these
_PATIENCE = 30  # wall seconds for each charged one, before a step is stopped whatever the reason
_NOTES = 8
_OUT_OF_TIME = "used up the notebook's time"


class Stopped(Exception):
    """The run was called off, so this submission has no result."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 5  # for one statement, or one exercise
    megabytes: int = 1024


@dataclass(frozen=True)
class Job:
    setup: Sequence[str]
    code: Sequence[str]
    demos: str  # statements that stand in here are skipped
    tasks: dict[str, str]  # as JSON: for an exercise, what `observe` takes; for a plain test, its source


@dataclass
class Observed:
    results: dict[str, dict[str, Any]] = field(default_factory=dict)  # the child's word, so not to be trusted
    stopped: dict[str, str] = field(default_factory=dict)  # why a task has no result
    notes: list[str] = field(default_factory=list)
    needs_look: bool = False


def run(launcher: Launcher, job: Job, limits: Limits) -> Observed:
    """Whatever hangs or kills the child is left out, and a new child runs the rest."""
    observed = Observed()
    dropped: list[str] = []
    budget = limits.seconds * (len(job.tasks) + _SPARE_LIMITS)
    on_scratch, essentials_only, exercises = 0.0, False, [*job.tasks]
    while tasks := {n: t for n, t in job.tasks.items() if n not in observed.results and n not in observed.stopped}:
        order = {**vars(job), "tasks": tasks, "exercises": exercises, "dropped": dropped}
        order |= {"essentials_only": essentials_only, "memory": limits.megabytes << 20}
        allowance = budget if essentials_only else _SCRATCH_LIMITS * limits.seconds - on_scratch
        events, cause, spent = _attempt(launcher, order, limits, budget, allowance)
        budget -= spent

        step = ""
        for event in events:
            step = str(event.get("step", step))
            if isinstance(event.get("result"), str) and event["result"] in tasks:
                observed.results.setdefault(event["result"], event)
            if "note" in event and len(observed.notes) < _NOTES and str(event["note"])[:400] not in observed.notes:
                observed.notes.append(str(event["note"])[:400])
        if observed.results.keys() >= tasks.keys():
            break
        cause = cause or ("ran out of memory" if "exhausted" in events[-1] else "ended Python itself")

        if step in tasks and step not in observed.results:
            observed.stopped[step] = f"It {cause}."
        elif essentials_only and (step in dropped or len(dropped) > 2 * _SCRATCH_RESTARTS):
            budget = 0
        else:
            on_scratch += spent
            spent_out = on_scratch >= _SCRATCH_LIMITS * limits.seconds or len(dropped) >= _SCRATCH_RESTARTS
            if cause != _OUT_OF_TIME:
                dropped.append(step)
                observed.notes.append(f"{_name(step, job)} {cause}, and was left out.")
            if not essentials_only and (spent_out or not step[:1].isdigit()):
                essentials_only = True
                observed.notes.append("Too much of the other code failed to finish, so only the answers were run.")
        if budget <= 0:
            for name in tasks.keys() - observed.results.keys():
                observed.stopped.setdefault(name, "The notebook used up its time before this could be tried.")
            observed.needs_look = True
            observed.notes.append("The notebook used up its time, and some exercises were not tried.")
    return observed


def _attempt(
    launcher: Launcher, order: dict[str, Any], limits: Limits, budget: float, allowance: float
) -> tuple[list[dict[str, Any]], str, float]:
    """One child's events, why it was stopped if it was, and the seconds charged."""
    if launcher.closed.is_set():
        raise Stopped
    with (
        suppress(RecursionError),  # from folders that a student nested too deeply to remove
        tempfile.TemporaryDirectory(dir=launcher.root, ignore_cleanup_errors=True) as name,
    ):
        folder = Path(name)
        (folder / "scratch").mkdir()
        (folder / "job.json").write_text(json.dumps(order), encoding="utf-8")
        (folder / "events").touch()
        child = launcher.start(folder)
        watch = _Watch(child, folder, limits)
        cause = ""
        try:
            while not cause and not child.ended(_TICK) and not launcher.closed.is_set():
                cause = watch.look()
                if not cause and watch.total > (budget if watch.step in order["tasks"] else min(budget, allowance)):
                    cause = _OUT_OF_TIME
        finally:
            child.stop()
        if launcher.closed.is_set():
            raise Stopped
        with (folder / "events").open("rb") as stream:
            events = list(_events(stream.read(_EVENT_BYTES)))
    if not events and not cause:
        raise launcher.failure()
    return events or [{}], cause, watch.total


class _Watch:
    """Charges a child for the time that it computes or sleeps, and not for waiting on a busy machine."""

    def __init__(self, child: Child, folder: Path, limits: Limits) -> None:
        self._process, self._folder, self._limits = child.process, folder, limits
        self.step: str | None = None
        self.total = self._on_step = 0.0
        self._cpu: float | None = None
        self._memory = 0
        self._clock = self._step_began = self._began = time.monotonic()

    def look(self) -> str:
        """Why the child must be stopped, or nothing."""
        now, step = time.monotonic(), self._current_step()
        try:
            if self._process is None:
                return ""
            with self._process.oneshot():
                cpu, memory = sum(self._process.cpu_times()[:2]), self._process.memory_info().rss
                waiting = self._process.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                threads = self._process.num_threads()
        except psutil.Error:
            return ""
        if step is None:  # still starting, which is not the student's time
            return "could not be started" if now - self._began > 300 else ""
        if self._cpu is None:
            self._cpu, self._memory = cpu, memory
        charge = max(cpu - self._cpu, min(now - self._clock, 2 * _TICK) if waiting else 0)
        self._cpu, self._clock, self.total = cpu, now, self.total + charge
        if step == self.step:
            self._on_step += charge
        else:
            self.step, self._on_step, self._step_began = step, 0.0, now

        if self._on_step > self._limits.seconds or now - self._step_began > _PATIENCE * self._limits.seconds:
            return f"did not finish within {self._limits.seconds:g} s"
        if memory - self._memory > self._limits.megabytes << 20:
            return "ran out of memory"
        if threads > _THREADS:
            return "started too many threads"
        return "wrote too many files" if _is_full(self._folder) else ""

    def _current_step(self) -> str | None:
        with (self._folder / "events").open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(0, size - 4096))
            steps = [str(event["step"]) for event in _events(stream.read(4096)) if "step" in event]
        return steps[-1] if steps else (self.step or "") if size else None


def _events(data: bytes) -> Iterator[dict[str, Any]]:
    for line in data.splitlines()[:200_000]:
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(line), dict):
                yield event


def _is_full(folder: Path) -> bool:
    size, count, waiting = 0, 0, [str(folder)]
    while waiting and count <= _SCRATCH_FILES:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:  # a folder made so that it cannot be measured
            return True
    return size > _SCRATCH_BYTES or count > _SCRATCH_FILES


def _name(step: str, job: Job) -> str:
    cell = step.partition(".")[0]
    if not (cell.isdecimal() and len(cell) < 9 and int(cell) < len(job.code)):
        return "Some code"
    first_line = job.code[int(cell)].strip().partition("\n")[0]
    return f"A statement in the cell that starts `{first_line[:60]}`"
