"""Run an nbgrader assignment's notebooks in order, in one folder, each in a fresh child.

A cell that outlasts its time is interrupted, and the notebook goes on. A cell that kills its child, or will not stop,
is left out, and all is run again from the start.
"""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.assignment import Limits
from grader.execution.launchers import Launcher
from grader.execution.one_child import (
    Budget,
    Ending,
    despite_mishaps,
    job_folder,
    lay,
    no_room,
    run_in,
    write_job,
)
from grader.execution.protocol import MOST_DENIALS, SCRATCH_FOLDER, Denied, InCell, KernelJob, Ran
from grader.execution.watch import Stop, Usage, usage_of

_log = logging.getLogger(__name__)

_MOST_LEFT_OUT = 8  # cells of one notebook; after those, it is given up


@dataclass(frozen=True)
class Workplace:
    """The files that the notebooks find beside them, by path."""

    course_files: Mapping[str, Path]  # these take the place of a student's
    students_files: Mapping[str, bytes]


@dataclass
class NotebookRun:
    """What one notebook showed. A cell that is in neither `ran` nor `stops` was never reached."""

    # The child's word, which is not to be trusted.
    ran: dict[int, Ran] = field(default_factory=dict)  # by the number of the cell
    denials: list[Denied] = field(default_factory=list)
    # What was seen from outside.
    stops: dict[int, Stop] = field(default_factory=dict)  # why each cell that was left out was
    machine_failed: bool = False


def run_notebooks(
    launcher: Launcher, jobs: Sequence[KernelJob], workplace: Workplace, limits: Limits, *, seconds: float
) -> list[NotebookRun]:
    """A run for each job. Together they may take that many `seconds`."""
    return _Supervisor(launcher, jobs, workplace, limits, seconds).run()


class _Supervisor:
    """One submission's progress. `_jobs` are what the next children get."""

    def __init__(
        self, launcher: Launcher, jobs: Sequence[KernelJob], workplace: Workplace, limits: Limits, seconds: float
    ) -> None:
        self._launcher = launcher
        self._jobs = list(jobs)
        self._workplace = workplace
        self._limits = limits
        self._seconds_left = seconds
        self._runs = [NotebookRun() for _ in jobs]
        self._current = 0  # the index of the notebook that ran last

    def run(self) -> list[NotebookRun]:
        while self._jobs:
            ending = despite_mishaps(self._launcher, self._run_until_one_stops)
            self._runs[self._current].machine_failed |= bool(ending.mishap)
            if ending.stop is None:
                break
            _log.debug("A child %s, in %r", ending.stop.phrase(self._limits), ending.last_activity)
            self._leave_out(ending, ending.stop)
            if ending.stop is Stop.BUDGET or self._seconds_left <= 0:
                break
        return self._runs

    def _run_until_one_stops(self) -> Ending:
        """Run the notebooks in a new folder, and return how the last that ran ended."""
        with job_folder(self._launcher) as folder:
            laid = self._furnish(folder)
            for index, job in enumerate(self._jobs):
                self._current = index
                write_job(folder, job)
                budget = Budget(in_all=self._seconds_left, outside_tries=self._seconds_left)
                ending = run_in(self._launcher, folder, self._limits, budget, laid=laid, interrupts=True)
                self._seconds_left -= ending.seconds
                self._take_events(ending)
                if ending.stop:
                    break
        return ending

    def _furnish(self, folder: Path) -> Usage:
        """Lay the files, and return how much room they take."""
        home = folder / SCRATCH_FOLDER / self._jobs[0].folder
        try:
            home.mkdir(parents=True)
            for path, original in self._workplace.course_files.items():
                (home / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(original, home / path)
                (home / path).chmod(original.stat().st_mode | 0o600)  # the source may be read-only
            for path, content in self._workplace.students_files.items():
                lay(home / path, content)
        except OSError as error:
            raise no_room(folder.parent, error) from None
        return usage_of(folder)

    def _take_events(self, ending: Ending) -> None:
        run = self._runs[self._current]
        run.ran = {event.cell: event for event in ending.events if isinstance(event, Ran)}
        run.denials = [event for event in ending.events if isinstance(event, Denied)][:MOST_DENIALS]

    def _leave_out(self, ending: Ending, stop: Stop) -> None:
        """Have the next children skip the cell at which one stopped. Where that is of no use, they skip the rest."""
        job = self._jobs[self._current]
        run = self._runs[self._current]
        cell = _cell_to_blame(ending, job)
        stopped_at = 0 if cell is None else cell
        run.stops[stopped_at] = stop
        if cell is not None and len(run.stops) < _MOST_LEFT_OUT:
            to_skip = [cell]
        else:
            first_to_skip = max(stopped_at, 0)
            to_skip = list(range(first_to_skip, len(job.cells)))
            stops_though_nothing_runs = set(to_skip) <= set(job.skipped)
            if stops_though_nothing_runs:
                self._seconds_left = 0
        self._jobs[self._current] = replace(job, skipped=[*job.skipped, *to_skip])


def _cell_to_blame(ending: Ending, job: KernelJob) -> int | None:
    """The cell in which a child stopped, unless it was in none, or claims one that it was to skip."""
    activity = ending.last_activity
    if isinstance(activity, InCell) and activity.cell not in job.skipped:
        return activity.cell
    return None
