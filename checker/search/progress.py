"""What good an edit does: whether the answer then passes, and if not, how much nearer to right it is."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from checker.outcome import Outcome
from checker.readings import bare, is_broken, leaves, read, rounded
from checker.search.failure import Failure, core_cases
from checker.search.fills import steps_of
from checker.search.nearness import Landmarks, likeness
from checker.search.runner import Function, Runner

# What each sign of progress adds to a gain. A whole step of the reference's that is newly reached adds 1.
_FOR_A_LIKE_RESULT = 1.5
_FOR_A_LATER_CRASH = 0.5
_FOR_A_CRITERION_OF_FORM = 2
_FOR_ALL_CASES_PUT_RIGHT = 3
_FOR_A_MISTAKE_LEFT = 0.6
_FOR_A_MISTAKE_UNCOVERED = 2

_CLEARLY_NEARER = 0.3
_WEIGHT_OF_THE_BETTER_CASE = 0.25  # of the two that are measured. One alone may come right by accident.
_VALUES_OF_AN_EDIT = 2  # about how many more or fewer values a call computes just because it is edited


class Progress(NamedTuple):
    """What has come of an edit."""

    nearness: float = 0  # how much nearer to the reference's steps and result it has come
    share_put_right: float = 0  # of the failing cases. It is 0 if the edit breaks any other.
    mistake_left: str = ""  # the listed mistake that now explains every result
    behaviour: Hashable = None  # the same for two edits that seem to do the same

    @property
    def gain(self) -> float:
        gain = self.nearness + _FOR_ALL_CASES_PUT_RIGHT * self.share_put_right
        if self.uncovers_a_mistake:
            return gain + _FOR_A_MISTAKE_UNCOVERED
        return gain + _FOR_A_MISTAKE_LEFT if self.mistake_left and self.nearness >= 0 else gain

    @property
    def is_clearly_nearer(self) -> bool:
        return self.nearness >= _CLEARLY_NEARER

    @property
    def uncovers_a_mistake(self) -> bool:
        """Whether the mistake that is left was there before. An edit that comes no nearer may have made it."""
        return bool(self.mistake_left) and self.is_clearly_nearer


class _Call(NamedTuple):
    outcome: Outcome
    reading: Any
    nearness: float


class _Baseline:
    """How near to right the unedited answer is on one case."""

    def __init__(self, runner: Runner, unedited: Function, case: int) -> None:
        key = runner.key
        self.case = case
        self._runner = runner
        self._landmarks = Landmarks([step.values[case] for step in steps_of(key)], key.cases[case])
        outcome = runner.outcome(unedited, case)
        self.value = outcome.value
        self.reading = read(key.reading, outcome, key.cases[case])
        self.crashes = outcome.error is not None
        self._values_computed = len(runner.meter.computed)
        self._reached = self._landmarks.reached(runner.meter.computed)
        self._likeness = likeness(self.reading, runner.wanted[case])

    def compare(self, function: Function, given_step: int | None) -> _Call:
        """Call an edited function, and measure what it gains. A step that it was given is no merit of its own."""
        runner = self._runner
        outcome = runner.outcome(function, self.case)
        reading = read(runner.key.reading, outcome, runner.key.cases[self.case])
        computed = runner.meter.computed
        further = len(computed) - self._values_computed
        crashes_sooner = outcome.error and (not self.crashes or further < -_VALUES_OF_AN_EDIT)
        changes_nothing = not outcome.error and reading == self.reading
        if crashes_sooner or changes_nothing:
            return _Call(outcome, reading, nearness=0)

        nearness = _FOR_A_LIKE_RESULT * (likeness(reading, runner.wanted[self.case]) - self._likeness)
        if self.crashes and further > _VALUES_OF_AN_EDIT:
            nearness += _FOR_A_LATER_CRASH
        for step, share in enumerate(self._landmarks.reached(computed)):
            if step != given_step:
                nearness += share**2 - self._reached[step] ** 2  # a few numbers of a step may be met by accident
        return _Call(outcome, reading, nearness)


class Gauge:
    """What measures edited versions of an answer against the answer as it stands."""

    def __init__(self, runner: Runner, failure: Failure) -> None:
        key = runner.key
        self._runner = runner
        self._failure = failure
        self._wrong_cases = [case for case in failure.cases if case in failure.wrong_cases]
        self._right_cases = [case for case in failure.cases if case not in failure.wrong_cases]
        unedited = runner.build({})
        assert unedited
        self._unmet = runner.count_unmet(unedited, failure.case)

        wrong_core_cases = [case for case in core_cases(key) if case in self._wrong_cases[1:]]
        largest = max(wrong_core_cases, key=lambda case: len(leaves(bare(key.cases[case]))), default=failure.case)
        self._first = _Baseline(runner, unedited, failure.case)
        self._second = _Baseline(runner, unedited, largest)

        self._mistakes = [wrong for wrong in key.wrong_answers if len(wrong.mistakes) == 1]
        says_something = _is_telling(self._first.reading) or bool(self._right_cases)
        self.is_one_listed_mistake = says_something and bool(self.mistake_left(unedited))

    def passes(self, function: Function) -> bool:
        return all(self._runner.is_faultless(function, case) for case in self._failure.cases)

    def may_pass(self, progress: Progress) -> bool:
        """Whether an edit has made such progress that it is worth trying on every criterion."""
        return progress.nearness > 0 if self._failure.values_are_right else progress.share_put_right == 1

    def measure(self, function: Function, given_step: int | None = None) -> Progress:
        """The progress of an edited function. It may have been given a step."""
        if self._failure.values_are_right:
            return self._progress_in_form(function)
        first = self._first.compare(function, given_step)
        progress = Progress(behaviour=round(first.nearness, 2))
        if not first.outcome.error and (self._first.crashes or first.outcome.value != self._first.value):
            progress = self._progress_in_results(function, first)
        if first.nearness <= 0 and not progress.gain:
            return progress
        worse, better = sorted([first.nearness, self._second.compare(function, given_step).nearness])
        return progress._replace(nearness=worse + _WEIGHT_OF_THE_BETTER_CASE * (better - worse))

    def _progress_in_form(self, function: Function) -> Progress:
        runner = self._runner
        if not runner.is_right(function, self._failure.case):
            return Progress()
        newly_met = self._unmet - runner.count_unmet(function, self._failure.case)
        return Progress(nearness=_FOR_A_CRITERION_OF_FORM * newly_met, behaviour=newly_met)

    def _progress_in_results(self, function: Function, first: _Call) -> Progress:
        """The progress of a function that gives a new result on the first case."""
        runner = self._runner
        put_right: tuple[int, ...] = ()
        is_right_here = runner.has_right_value(first.outcome, self._failure.case)
        if is_right_here and all(runner.is_right(function, case) for case in self._right_cases):
            put_right = tuple(case for case in self._wrong_cases if runner.is_right(function, case))
        share = len(put_right) / len(self._wrong_cases)
        may_hide_a_mistake = share < 1 and not self.is_one_listed_mistake and _is_telling(first.reading)
        return Progress(
            share_put_right=share,
            mistake_left=self.mistake_left(function, first.outcome) if may_hide_a_mistake else "",
            behaviour=put_right or repr(rounded(first.reading)),
        )

    def mistake_left(self, function: Function, first_outcome: Outcome | None = None) -> str:
        """The one listed mistake that gives all of a function's results. Its first outcome may be known already."""
        runner = self._runner
        fitting = self._mistakes
        for case in self._failure.cases:
            known = first_outcome if case == self._failure.case else None
            fitting = runner.fitting(known or runner.outcome(function, case), case, fitting)
            if not fitting:
                return ""
        names = {wrong.mistakes[0] for wrong in fitting}
        return names.pop() if len(names) == 1 else ""


def _is_telling(reading: Any) -> bool:
    """Whether a reading is one that few edits would give. Any edit may make an answer crash, or give zeros."""
    return not is_broken(reading) and any(leaves(reading))
