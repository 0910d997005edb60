"""The search for one fault: try edits and fills on an answer, and keep those that repair it or bring it nearer."""

import math
from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from checker.finding import Place, Uncovered
from checker.search.edits import all_edits
from checker.search.edits.edit import Edit
from checker.search.failure import Failure
from checker.search.fills import steps_of
from checker.search.progress import Gauge, Progress
from checker.search.runner import Runner
from checker.search.substitution import Substitution, substitutions
from checker.search.tracer import trace_call
from checker.search.trees import count_expressions, unread_variables

# The first repair is often a roundabout one, so the search goes on for a little.
_FURTHER_COST = 1
_FURTHER_WORK = 150_000
_WORK_TO_LIST_AN_EDIT = 10

# An edit's score is its cost, plus a penalty for making the code longer or less one for making it shorter.
_EXPRESSIONS_PER_POINT = 6
_LARGEST_PENALTY = 1
_FOR_A_VARIABLE_LEFT_UNREAD = 0.75
_RIVAL_MARGIN = 1.25  # a repair on another line is shown too, if it scores within this of the best
_GAIN_PER_POINT = 0.4  # of a score
_SMALLEST_GAIN = 0.01
CLEAR_GAIN = 0.9  # about one more of the reference's steps
_KINDS_THAT_DROP_WORK = ("extra_line", "extra_step")


class Lead(NamedTuple):
    """An edit or a substitution that does some good."""

    edit: Edit
    progress: Progress
    score: float  # the lower, the likelier it is that the student's fault is the one that it undoes

    @property
    def shortens(self) -> bool:
        return self.score < self.edit.cost

    @property
    def promise(self) -> float:
        return self.progress.gain - _GAIN_PER_POINT * self.score


class RepairSearch:
    """The experiments on one version of an answer, and what has come of them so far."""

    def __init__(self, runner: Runner, failure: Failure) -> None:
        self.runner = runner
        self.failure = failure
        self.program = runner.program
        self._steps = steps_of(runner.key)
        # Where only the form is at fault, a right value clears nothing.
        right_values = [] if failure.values_are_right else [step.values[failure.case] for step in self._steps]
        self.trace = trace_call(runner, failure.case, right_values, watch_arguments=failure.outcome.changed)
        self._gauge = Gauge(runner, failure)
        self._may_have_two_faults = not self._gauge.is_one_listed_mistake
        self._edits = all_edits(self.trace, values_are_right=failure.values_are_right)
        self._untried = deque(self._edits)
        self._work_on_edits = 0
        runner.meter.other_work += _WORK_TO_LIST_AN_EDIT * len(self._untried)

        self.repairs: list[Lead] = []  # the likeliest first
        self.substitution: Substitution | None = None  # the first that makes every result right
        self.first_departure: Lead | None = None  # before that, the first that brings the answer clearly nearer
        self._leads: dict[Hashable, Lead] = {}  # by behaviour

    def try_edits(self, budget: float, highest_cost: float = math.inf) -> None:
        """Try the next edits, until the work that this search has spent on edits passes the budget."""
        while self._untried and self._work_on_edits <= budget and self._untried[0].cost <= highest_cost:
            edit = self._untried.popleft()
            if self._cannot_win(edit):
                continue
            had_no_repair = not self.repairs
            work_before = self.runner.work
            self._try(edit)
            self._work_on_edits += self.runner.work - work_before
            if self.repairs and had_no_repair:
                budget = self._work_on_edits + _FURTHER_WORK
                highest_cost = edit.cost + _FURTHER_COST

    def try_substitutions(self, work: float) -> None:
        """Look for the earliest place at which a right value makes every result right."""
        if self.failure.values_are_right:
            return
        limit = self.runner.work + work
        for substitution in substitutions(self.trace, self._steps):
            if self.runner.work > limit:
                return
            function = self.runner.build(substitution.edit.changes())
            progress = self._gauge.measure(function, substitution.step) if function else Progress()
            if progress.share_put_right == 1:
                self.substitution = substitution
                return
            if progress.gain >= CLEAR_GAIN and self._may_have_two_faults and not self.first_departure:
                self.first_departure = Lead(substitution.edit, progress, substitution.edit.cost)

    def leads(self) -> list[Lead]:
        """The edits that do some good but not enough, the most promising first."""
        return sorted(self._leads.values(), key=lambda lead: -lead.promise)

    def repair_away_from(self, place: Place) -> Lead | None:
        """The likeliest repair on another line than this place's, if it does about as well as the best."""
        for repair in self.repairs:
            is_close = repair.score <= self.repairs[0].score + _RIVAL_MARGIN
            if is_close and self.program.place(repair.edit.at).text != place.text:
                return repair
        return None

    def undone_by(self, lead: Lead, kind: str, place: Place) -> list[Uncovered]:
        """The listed mistake that a lead undoes, if it has one: what is left when only the other fault is mended.

        That other fault is of this kind, and at this place.
        """
        if not lead.progress.is_clearly_nearer:
            return []
        for edit in self._edits:
            if edit.kind != kind or self.program.place(edit.at) != place:
                continue
            with_both = self.runner.build(lead.edit.changes() | edit.changes())
            alone = self.runner.build(edit.changes())
            if with_both and alone and self._gauge.passes(with_both):
                name = self._gauge.mistake_left(alone)
                return [Uncovered(name, proof=self.program.source(edit.changes()))] if name else []
        return []

    def _try(self, edit: Edit) -> None:
        function = self.runner.build(edit.changes())
        if not function:
            return
        if self.repairs or not self._may_have_two_faults:  # no lead is needed, and measuring takes time
            if self.runner.is_right(function, self.failure.case) and self._gauge.passes(function):
                self._add_repair(edit)
            return
        progress = self._gauge.measure(function)
        if self._gauge.may_pass(progress) and self._gauge.passes(function):
            self._add_repair(edit)
        elif progress.gain >= _SMALLEST_GAIN:
            self._add_lead(edit, progress)

    def _add_repair(self, edit: Edit) -> None:
        trimmed = self._trimmed(edit)
        self.repairs.append(Lead(trimmed, Progress(share_put_right=1), self._score(trimmed)))
        self.repairs.sort(key=self._rank)

    def _add_lead(self, edit: Edit, progress: Progress) -> None:
        if self.failure.outcome.error and edit.kind in _KINDS_THAT_DROP_WORK:
            progress = progress._replace(mistake_left="")  # to drop what crashes may be to make a mistake
        lead = Lead(edit, progress, self._score(edit))
        alike = self._leads.get(progress.behaviour)
        if not alike or lead.promise > alike.promise:
            self._leads[progress.behaviour] = lead

    def _cannot_win(self, edit: Edit) -> bool:
        """Whether an edit's line has a repair already that it cannot beat, or it could not even rival the best."""
        if not self.repairs:
            return False
        line = self.program.line_order(edit.at)
        to_beat = [repair.score for repair in self.repairs if self.program.line_order(repair.edit.at) == line]
        highest_score = min([self.repairs[0].score + _RIVAL_MARGIN, *to_beat])
        return edit.cost - _LARGEST_PENALTY > highest_score or self._score(edit) > highest_score

    def _trimmed(self, edit: Edit) -> Edit:
        """A repair that makes one change in several places, without the places that were right as they stood."""
        changes = edit.changes()
        replacements = {id(replacement) for replacement in changes.values()}
        if len(changes) < 2 or len(replacements) > 1:
            return edit
        for spared in list(changes):
            fewer = {node: replacement for node, replacement in changes.items() if node is not spared}
            function = self.runner.build(fewer) if fewer else None
            if function and self._gauge.passes(function):
                changes = fewer
        first, *others = changes
        return edit._replace(at=first, changes=changes.copy, also_at=others[-1] if others else None)

    def _rank(self, repair: Lead) -> tuple[float, int]:
        """A repair's place among the others. What can be added on any of several lines belongs on the last."""
        _, line_number = self.program.line_order(repair.edit.at)
        return repair.score, -line_number

    def _score(self, edit: Edit) -> float:
        """An edit's cost, and what its shape says of it.

        Code that gets shorter has lost its fault, and longer code may only make up for it. A variable that is no
        longer read was more likely given a wrong value than wrongly used.
        """
        changes = edit.changes()
        growth = sum(count_expressions(new) - count_expressions(old) for old, new in changes.items())
        score = edit.cost + max(-_LARGEST_PENALTY, min(_LARGEST_PENALTY, growth / _EXPRESSIONS_PER_POINT))
        if edit.kind != "variable":
            return score
        before = self.program.definition_of[edit.at].tree
        leaves_one_unread = unread_variables(self.program.apply(changes, before)) > unread_variables(before)
        return score + _FOR_A_VARIABLE_LEFT_UNREAD if leaves_one_unread else score
