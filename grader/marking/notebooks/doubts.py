"""Reasons to think that a test's mark is wrong. They may quote a hidden test, so only the instructor is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.course.lessons import Item
from grader.execution.protocol import Denied
from grader.marking.denials import in_words
from grader.marking.notebooks.test_cells import Grounds, TestOutcome


@dataclass(frozen=True)
class Baseline:
    """What the solution and the blank showed, and so says nothing about a student."""

    failed: Sequence[str] = ()  # the tests in which the solution loses marks
    odd_values: Mapping[str, str] = field(default_factory=dict)  # the solution's, by test
    denials: Sequence[tuple[str, str]] = ()  # each as its need and its detail


@dataclass(frozen=True)
class Circumstances:
    """What else is known of one test's run."""

    is_attempted: bool
    is_put_back: bool
    why_unreached: str  # see unreached.py
    mishaps: Sequence[str]  # a sentence on each cell, down to this one, that was stopped
    denials: Sequence[Denied]  # down to this cell


def doubts_about(test: Item, outcome: TestOutcome, circumstances: Circumstances, baseline: Baseline) -> list[str]:
    if not test.points:
        return []
    if outcome.grounds is Grounds.ODD_VALUE and outcome.quote != baseline.odd_values.get(test.id):
        return [on_odd_value(test, outcome.quote)]
    if outcome.score >= test.points:
        return []

    doubts = []
    if outcome.grounds is Grounds.STDERR:
        doubts.append(f"{test.id} raised no error, and earns 0 as in nbgrader, for this on stderr: {outcome.quote}")
    is_cut_short = outcome.grounds in (Grounds.TIME_OUT, Grounds.NOT_RUN)
    if is_cut_short or circumstances.is_attempted:
        doubts += [f"Marks were lost, and may be owed to this: {mishap}" for mishap in circumstances.mishaps]
    if outcome.grounds is Grounds.NOT_RUN and not circumstances.mishaps:
        doubts.append(f"{test.id} was never run.")
    if circumstances.is_attempted:
        doubts += _doubts_about_an_attempt(test, circumstances, baseline)
    return doubts


def _doubts_about_an_attempt(test: Item, circumstances: Circumstances, baseline: Baseline) -> list[str]:
    doubts = []
    if test.id in baseline.failed:
        doubts.append(f"{test.id} lost marks, and so does the solution.")
    if circumstances.why_unreached:
        doubts.append(f"{test.id} lost marks. {circumstances.why_unreached}")
    if circumstances.is_put_back:
        doubts.append(f"{test.id} was missing from the notebook, and lost marks where it was put back.")
    denials = [denial for denial in circumstances.denials if (denial.need, denial.detail) not in baseline.denials]
    if denials:
        doubts.append(f"Marks were lost, and the notebook may run differently here. It may need {in_words(denials)}.")
    return doubts


def on_odd_value(test: Item, value: str) -> str:
    return (
        f"{test.id} earns full marks, since it raised no error. "
        f"But it ends in `{value}`, which is not read as a mark from 0 to {test.points:g}."
    )
