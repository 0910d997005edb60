"""Try edits in turn, and keep those that repair the answer, or a part of it."""

import ast
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from checker.key import Key
from checker.search.edits.edit import Edit
from checker.search.runner import Function, Runner
from checker.search.trees import nodes_in

# The first repair is often a roundabout one, so the search goes on for a little.
_FURTHER_COST = 1
_FURTHER_WORK = 150_000

# A repair's score is its cost, plus a penalty for making the code longer or less one for making it shorter.
_EXPRESSIONS_PER_POINT = 6
_LARGEST_PENALTY = 1
_RIVAL_MARGIN = 1.25  # a repair on another line is shown too, if it scores within this of the best


class _Repair(NamedTuple):
    edit: Edit
    score: float  # the lower, the likelier


class _Gain(NamedTuple):
    """An edit that puts at least half of the wrong cases right, and breaks none."""

    edit: Edit
    cases_put_right: int


class _Mistake(NamedTuple):
    name: str
    readings: Sequence[Any]  # what it gives on each case


def core_cases(key: Key) -> list[int]:
    """The ordinary cases: those of the criteria that must be met before the others are tried."""
    cases: list[int] = []
    for criterion in key.criteria:
        if criterion.core:
            cases.extend(criterion.cases)
    return cases


class RepairSearch:
    """The edits that have done some good so far.

    `cases` holds every case, a failing one first. `wrong_cases` are those whose values are wrong, and `mistakes` are
    the listed ones that the verdict names.
    """

    def __init__(
        self, runner: Runner, cases: Sequence[int], wrong_cases: Sequence[int], mistakes: Sequence[str]
    ) -> None:
        # With two listed mistakes at once no one edit passes, but one can leave just the other mistake.
        self.partial_repairs: dict[str, Edit] = {}  # by the mistake that is left
        self._mistakes = _each_alone(runner.key, mistakes) if len(mistakes) > 1 else []
        self._runner = runner
        self._program = runner.program
        self._cases = cases
        self._wrong_cases = [case for case in cases if case in wrong_cases]
        self._right_cases = [case for case in cases if case not in wrong_cases]
        self._core_cases = core_cases(runner.key)
        self._repairs: list[_Repair] = []
        self._gains: list[_Gain] = []

    @property
    def is_done(self) -> bool:
        return bool(self._repairs) or self._has_both_parts

    @property
    def _has_both_parts(self) -> bool:
        return len(self.partial_repairs) > 1

    def try_edits(self, edits: list[Edit], budget: float, highest_cost: float = math.inf) -> list[Edit]:
        """Try edits until the runner's work passes the budget, and return those that were not reached."""
        for position, edit in enumerate(edits):
            if self._runner.work > budget or edit.cost > highest_cost or self._has_both_parts:
                return edits[position:]
            if self._cannot_win(edit):
                continue
            function = self._runner.build(edit.changes())
            if not function or not self._try(function, edit):
                continue
            if not self._repairs:
                budget = self._runner.work + _FURTHER_WORK
                highest_cost = edit.cost + _FURTHER_COST
            trimmed = self._trimmed(edit)
            self._repairs.append(_Repair(trimmed, score=trimmed.cost + self._length_penalty(trimmed)))
        return []

    def best_repairs(self) -> list[Edit]:
        """The best repair, and its rival on another line if it has one."""
        if not self._repairs:
            return []
        best, *others = sorted(self._repairs, key=lambda repair: repair.score)
        best_line = self._program.place(best.edit.at).text
        for rival in others:
            is_close = rival.score <= best.score + _RIVAL_MARGIN
            if is_close and self._program.place(rival.edit.at).text != best_line:
                return [best.edit, rival.edit]
        return [best.edit]

    def best_gain(self) -> Edit | None:
        """The edit that put the most cases right, if one put half of them right and broke none."""
        if not self._gains:
            return None
        return max(self._gains, key=lambda gain: gain.cases_put_right).edit

    def _cannot_win(self, edit: Edit) -> bool:
        """Whether an edit's line has a repair already that no edit of this cost can beat."""
        for repair in self._repairs:
            is_same_line = self._program.line_order(edit.at) == self._program.line_order(repair.edit.at)
            if is_same_line and edit.cost - _LARGEST_PENALTY >= repair.score:
                return True
        return False

    def _try(self, function: Function, edit: Edit) -> bool:
        """Whether an edited function passes. Any lesser good that the edit does is noted on the way."""
        case = self._cases[0]
        outcome = self._runner.outcome(function, case)
        for mistake in self._mistakes:
            fits_first_case = self._runner.reads_as(outcome, case, mistake.readings[case])
            if fits_first_case and mistake.name not in self.partial_repairs and self._makes_only(function, mistake):
                self.partial_repairs[mistake.name] = edit
        if not self._runner.has_right_value(outcome, case):
            return False

        if self._wrong_cases:
            put_right = self._count_put_right(function)
            if self._is_a_gain(put_right):
                self._gains.append(_Gain(edit, put_right))
            if put_right < len(self._wrong_cases):
                return False
        return self._passes(function)

    def _passes(self, function: Function) -> bool:
        return all(self._runner.is_faultless(function, case) for case in self._cases)

    def _makes_only(self, function: Function, mistake: _Mistake) -> bool:
        runner = self._runner
        return all(
            runner.reads_as(runner.outcome(function, case), case, mistake.readings[case]) for case in self._core_cases
        )

    def _count_put_right(self, function: Function) -> int:
        """How many of the wrong cases have become right. It is 0 if a case that was right goes wrong."""
        if not all(self._runner.is_right(function, case) for case in self._right_cases):
            return 0
        return sum(self._runner.is_right(function, case) for case in self._wrong_cases)

    def _is_a_gain(self, put_right: int) -> bool:
        wrong_core_cases = [case for case in self._wrong_cases if case in self._core_cases]
        return put_right >= len(wrong_core_cases or self._wrong_cases) / 2

    def _trimmed(self, edit: Edit) -> Edit:
        """A repair that makes one change in several places, without the places that were right as they stood."""
        changes = edit.changes()
        replacements = {id(replacement) for replacement in changes.values()}
        if len(changes) < 2 or len(replacements) > 1:
            return edit
        for spared in list(changes):
            fewer = {node: replacement for node, replacement in changes.items() if node is not spared}
            function = self._runner.build(fewer) if fewer else None
            if function and self._passes(function):
                changes = fewer
        first, *others = changes
        return edit._replace(at=first, changes=changes.copy, also_at=others[-1] if others else None)

    def _length_penalty(self, edit: Edit) -> float:
        """What an edit's length adds to its score.

        Code that gets shorter has lost its fault, and code that gets longer may only make up for it.
        """
        before = self._program.definition_of[edit.at].tree
        after = self._program.apply(edit.changes(), before)
        growth = len(nodes_in(after, ast.expr)) - len(nodes_in(before, ast.expr))
        return max(-_LARGEST_PENALTY, min(_LARGEST_PENALTY, growth / _EXPRESSIONS_PER_POINT))


def _each_alone(key: Key, names: Sequence[str]) -> list[_Mistake]:
    """What each of these listed mistakes gives when it is the only one."""
    mistakes = []
    for wrong_answer in key.wrong_answers:
        if len(wrong_answer.mistakes) == 1 and wrong_answer.mistakes[0] in names:
            mistakes.append(_Mistake(wrong_answer.mistakes[0], wrong_answer.readings))
    return mistakes
