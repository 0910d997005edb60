"""Run one notebook within its limits. Whatever hangs or kills a child is left out, and a new child runs the rest."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from grader.assignment import Limits
from grader.execution.launchers import Launcher
from grader.execution.one_child import Budget, run_child, run_child_fairly
from grader.execution.protocol import (
    MOST_DENIALS,
    MOST_TRIES,
    Activity,
    Denied,
    Event,
    InCell,
    InStatement,
    Job,
    NotDefined,
    Note,
    Tried,
    Trying,
    Unreached,
    Whereabouts,
)
from grader.execution.watch import Stop

_log = logging.getLogger(__name__)

# Budgets, in multiples of the time limit.
_SPARE_LIMITS = 7  # a submission has one for each test, and these
_LIMITS_OUTSIDE_TRIES = 3  # past this, only what the answers need is run
_MOST_LEFT_OUT = 8  # past this many statements too; past twice as many, nothing more is run
_MOST_STOPS = 2  # of one test, before it is abandoned
# How much of a child's word is kept.
_MOST_KEPT_TRIES = MOST_TRIES + 4
_MOST_NOTES = 8
_LONGEST_NOTE = 400
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Interruption:
    """Why a try had no result."""

    stop: Stop
    sentence: str


@dataclass
class Observations:
    """All that the children of one job showed."""

    # The children's word, which is not to be trusted. The first three are by test.
    tries: dict[str, list[Tried]] = field(default_factory=dict)
    not_defined: dict[str, NotDefined] = field(default_factory=dict)
    unreached: dict[str, Whereabouts] = field(default_factory=dict)
    denials: list[Denied] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What was seen from outside.
    interruptions: dict[str, Interruption] = field(default_factory=dict)  # by test
    left_out: list[Activity] = field(default_factory=list)  # the statements that hung or killed a child
    essentials_only: bool = False  # the code that no answer needs had to be left out
    machine_failed: bool = False  # or so it seemed

    def add(self, event: Event, tests: Collection[str]) -> None:
        match event:
            case Tried() if event.at.test in tests:
                tries = self.tries.setdefault(event.at.test, [])
                if len(tries) < _MOST_KEPT_TRIES:
                    tries.append(event)
            case NotDefined() if event.test in tests:
                self.not_defined[event.test] = event
            case Unreached() if event.test in tests:
                self.unreached[event.test] = event.where
            case Note():
                _add_text(self.notes, event.text)
            case Denied() if event not in self.denials and len(self.denials) < MOST_DENIALS:
                self.denials.append(event)


def run_job(launcher: Launcher, job: Job, limits: Limits) -> Observations:
    """Run a job on which marks depend, in as many children as it takes."""
    return _Supervisor(launcher, job, limits).run()


def run_job_once(launcher: Launcher, job: Job, limits: Limits) -> list[Event]:
    """Run a job on which no mark depends. Whatever stops the child, what it has reported is all there is."""
    seconds = limits.seconds * (len(job.tasks) + _LIMITS_OUTSIDE_TRIES)
    return run_child(launcher, job, limits, Budget(in_all=seconds, outside_tries=seconds)).events


class _Supervisor:
    """One job's progress. `_job` is what the next child gets, so it grows with each thing that is left out."""

    def __init__(self, launcher: Launcher, job: Job, limits: Limits) -> None:
        self._launcher = launcher
        self._job = job
        self._limits = limits
        self._observations = Observations()
        self._stop_counts: Counter[str] = Counter()
        self._seconds_left = limits.seconds * (len(job.tests) + _SPARE_LIMITS)
        self._seconds_left_outside_tries = limits.seconds * _LIMITS_OUTSIDE_TRIES

    def run(self) -> Observations:
        while self._seconds_left > 0:
            stop, activity = self._run_next_child()
            if stop is None:
                return self._observations
            _log.debug("A child %s, in %r", stop.phrase(self._limits), activity)
            if isinstance(activity, Trying) and self._is_being_tried(activity.test):
                self._skip_try(activity, stop)
            elif self._is_hopeless(activity):
                break
            else:
                self._leave_out(activity, stop)

        out_of_time = Interruption(Stop.BUDGET, "The notebook used up its time before this could be tried in full.")
        for test in self._job.tasks:
            self._observations.interruptions.setdefault(test, out_of_time)
        return self._observations

    def _run_next_child(self) -> tuple[Stop | None, Activity]:
        """Run a child, and return why and where it stopped."""
        outside_tries = self._seconds_left if self._job.essentials_only else self._seconds_left_outside_tries
        budget = Budget(in_all=self._seconds_left, outside_tries=outside_tries)
        ending = run_child_fairly(self._launcher, self._job, self._limits, budget)
        self._seconds_left -= ending.seconds
        self._seconds_left_outside_tries -= ending.seconds_outside_tries
        if ending.mishap:
            self._observations.machine_failed = True
        for event in ending.events:
            self._observations.add(event, self._job.tasks)
        return ending.stop, ending.last_activity

    def _is_being_tried(self, test: str) -> bool:
        return test in self._job.tasks and test not in self._job.abandoned

    def _is_hopeless(self, activity: Activity) -> bool:
        too_many = len(self._observations.left_out) > 2 * _MOST_LEFT_OUT
        return self._job.essentials_only and (too_many or activity in self._job.skipped)

    def _skip_try(self, trying: Trying, stop: Stop) -> None:
        self._observations.interruptions[trying.test] = Interruption(stop, f"It {stop.phrase(self._limits)}.")
        self._stop_counts[trying.test] += 1
        if self._stop_counts[trying.test] < _MOST_STOPS:
            self._job = replace(self._job, skipped=[*self._job.skipped, trying])
        else:
            self._job = replace(self._job, abandoned=[*self._job.abandoned, trying.test])

    def _leave_out(self, activity: Activity, stop: Stop) -> None:
        observations = self._observations
        phrase = stop.phrase(self._limits)
        cell = _students_cell(activity, self._job)
        if stop is not Stop.BUDGET:  # which is no fault of the statement that happened to be running
            self._job = replace(self._job, skipped=[*self._job.skipped, activity])
            observations.left_out.append(activity)
            observations.notes.append(f"{_describe_code(cell)} {phrase}, and was left out.")
        observations.denials.append(Denied("room", f"a statement {phrase}"))

        is_spent = self._seconds_left_outside_tries <= 0 or len(observations.left_out) >= _MOST_LEFT_OUT
        if not self._job.essentials_only and (is_spent or cell is None):
            self._job = replace(self._job, essentials_only=True)
            observations.essentials_only = True
            observations.notes.append("Too much of the other code failed to finish, so only the answers were run.")


def _add_text(texts: list[str], text: str) -> None:
    text = text[:_LONGEST_NOTE]
    if len(texts) < _MOST_NOTES and text not in texts:
        texts.append(text)


def _students_cell(activity: Activity, job: Job) -> str | None:
    """The source of the notebook's cell that a child was in, if it was in one."""
    if isinstance(activity, InCell | InStatement) and 0 <= activity.cell < len(job.code):
        return job.code[activity.cell]
    return None


def _describe_code(cell: str | None) -> str:
    if cell is None:
        return "Some code"
    first_line = cell.strip().partition("\n")[0]
    return f"A statement in the cell that starts `{first_line[:_LONGEST_QUOTE]}`"
