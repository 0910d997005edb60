"""Try edits in turn, and keep those that mend the answer, or a part of it."""

import ast
import math
from collections.abc import Sequence

from checker.search.edits.edit import Edit
from checker.search.runner import Function, Runner

# The first mend is often a roundabout one, so the search goes on for a little.
_FURTHER_COST, _FURTHER_WORK = 1, 150_000
_RIVAL = 1.25  # a mend on another line is shown too, if it scores within this of the best


class RepairSearch:
    def __init__(self, runner: Runner, order: Sequence[int], wrong: Sequence[int], mistakes: Sequence[str]) -> None:
        """`order` holds every case, a failing one first, and `wrong` holds those whose values are wrong."""
        self.runner, self._order, self._wrong = runner, order, set(wrong)
        self._ordinary = [n for one in runner.key.criteria if one.core for n in one.cases]
        # With two listed mistakes at once no one edit passes, but one can leave just the other mistake.
        singles = (one for one in runner.key.wrong_answers if len(one.mistakes) == 1) if len(mistakes) > 1 else ()
        self._halfway = [(one.mistakes[0], one.readings) for one in singles if one.mistakes[0] in mistakes]
        self.partial_repairs: dict[str, Edit] = {}  # by the mistake that is left
        self._mends: list[tuple[float, Edit]] = []  # each with its score: the lower, the likelier
        self._gains: list[tuple[int, Edit]] = []  # each with the number of cases that it mends

    @property
    def is_done(self) -> bool:
        return bool(self._mends) or len(self.partial_repairs) > 1

    def try_edits(self, edits: list[Edit], budget: float, up_to: float = math.inf) -> list[Edit]:
        """Returns those that were not reached."""
        for number, edit in enumerate(edits):
            if self.runner.work > budget or edit.cost > up_to or len(self.partial_repairs) > 1:
                return edits[number:]
            if self._cannot_matter(edit):
                continue
            changes = edit.changes()
            if (function := self.runner.build(changes)) and self._passes(function, edit):
                if not self._mends:
                    budget, up_to = self.runner.work + _FURTHER_WORK, edit.cost + _FURTHER_COST
                edit = self._trimmed(edit)
                self._mends.append((edit.cost + self._clumsiness(edit), edit))
        return []

    def best_repairs(self) -> list[Edit]:
        """The best, and its rival on another line if it has one."""
        if not self._mends:
            return []
        (score, best), *others = sorted(self._mends, key=lambda one: one[0])
        text = self.runner.program.place(best.at).text
        rivals = (
            edit
            for other, edit in others
            if other <= score + _RIVAL and self.runner.program.place(edit.at).text != text
        )
        return [best, *rivals][:2]

    def best_gain(self) -> Edit | None:
        return max(self._gains, key=lambda one: one[0])[1] if self._gains else None

    def _cannot_matter(self, edit: Edit) -> bool:
        """Whether its line has a mend already that no such edit can beat."""
        line = self.runner.program.line_order
        return any(line(edit.at) == line(mend.at) and edit.cost - 1 >= score for score, mend in self._mends)

    def _trimmed(self, edit: Edit) -> Edit:
        """An edit that was made in several places, without those that were right as they stood."""
        changes = edit.changes()
        if len(changes) < 2 or len(set(map(id, changes.values()))) > 1:
            return edit
        for place in list(changes):
            fewer = {node: new for node, new in changes.items() if node is not place}
            function = self.runner.build(fewer) if fewer else None
            if function and all(self.runner.is_faultless(function, n) for n in self._order):
                changes = fewer
        first, *others = changes
        return edit._replace(at=first, changes=changes.copy, also_at=others[-1] if others else None)

    def _clumsiness(self, edit: Edit) -> float:
        """Code that gets shorter has lost its slip, and code that gets longer may only make up for it."""
        program = self.runner.program
        tree = program.definition_of[edit.at].tree
        before, after = (
            sum(isinstance(one, ast.expr) for one in ast.walk(root))
            for root in (tree, program.apply(edit.changes(), tree))
        )
        return max(-1, min(1, (after - before) / 6))

    def _passes(self, function: Function, edit: Edit) -> bool:
        runner, case = self.runner, self._order[0]
        right, *fits = runner.gives(function, case, [runner.wanted[case], *(one[case] for _, one in self._halfway)])
        for (name, readings), fit in zip(self._halfway, fits, strict=True):
            if (
                fit
                and name not in self.partial_repairs
                and all(runner.gives(function, n, [readings[n]])[0] for n in self._ordinary)
            ):
                self.partial_repairs[name] = edit
        if not right:
            return False
        if self._wrong:
            mended = self._mended_cases(function)
            if mended and len(self._wrong.intersection(self._ordinary) or self._wrong) <= 2 * mended:
                self._gains.append((mended, edit))
            if mended < len(self._wrong):
                return False
        return all(runner.is_faultless(function, n) for n in self._order)

    def _mended_cases(self, function: Function) -> int:
        """None counts if a case that was right goes wrong."""
        if not all(self.runner.is_right(function, n) for n in self._order if n not in self._wrong):
            return 0
        return sum(self.runner.is_right(function, n) for n in self._order if n in self._wrong)
