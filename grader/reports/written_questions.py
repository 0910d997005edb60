"""The class report's section on a written question: who waits, how it was marked, and which answers are alike."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.course.lessons import Item
from grader.course.rubrics import rubric_of
from grader.reports.likeness import nearly_the_same
from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Mark


@dataclass(frozen=True)
class _MarkerMean:
    """The marks that one marker gave for a question."""

    marker: str
    answers: int
    mean: float


@dataclass(frozen=True)
class _RubricTally:
    """How often one item of a rubric was met, among the answers that were marked against it."""

    text: str
    answers: int
    percent_met: int


@dataclass(frozen=True)
class _AlikeGroup:
    """Students whose answers are nearly the same."""

    students: Sequence[FinalMark]
    like_the_model: bool  # and so is the model answer


@dataclass(frozen=True)
class QuestionSection:
    """How the class did in one written question, and how it was marked."""

    item: Item
    waiting: Sequence[FinalMark]
    markers: Sequence[_MarkerMean]
    rubric: Sequence[_RubricTally]
    alike: Sequence[_AlikeGroup]


def question_section(question: Item, graded: Sequence[FinalMark]) -> QuestionSection:
    marks = [final.mark(question.id) for final in graded]
    return QuestionSection(
        item=question,
        waiting=[final for final in graded if question in final.waiting],
        markers=_marker_means(marks),
        rubric=_rubric_tallies(marks),
        alike=_alike_groups(question, graded) if question.form == "words" else [],  # code shares its stub
    )


def _marker_means(marks: Sequence[Mark]) -> list[_MarkerMean]:
    """Each marker's mean, by name. A mark by hand that came on no sheet was given in Formgrader."""
    by_marker = defaultdict(list)
    for mark in marks:
        if mark.by_hand is not None:
            by_marker[mark.marker or "Formgrader"].append(mark.by_hand or 0)
    return [
        _MarkerMean(marker, answers=len(scores), mean=statistics.mean(scores))
        for marker, scores in sorted(by_marker.items())
    ]


def _rubric_tallies(marks: Sequence[Mark]) -> list[_RubricTally]:
    """A tally for each item that any mark by hand was given against."""
    was_met = defaultdict(list)
    for mark in marks:
        if mark.by_hand is not None:
            for item in mark.rubric:
                was_met[item.text].append(item.met)
    return [
        _RubricTally(text, answers=len(met), percent_met=round(100 * sum(met) / len(met)))
        for text, met in was_met.items()
    ]


def _alike_groups(question: Item, graded: Sequence[FinalMark]) -> list[_AlikeGroup]:
    """The answers that are nearly the same as each other, or as the model answer."""
    # A group's members share one answer, and that is no likeness.
    by_upload = {final.submission.upload: final for final in graded if question.id in final.submission.written}
    authors = dict(enumerate(by_upload.values(), start=1))  # by the index of their text, after the model's
    model_index = 0
    texts = [rubric_of(question).model]
    texts += [final.submission.written[question.id] for final in authors.values()]

    groups = []
    for indices in nearly_the_same(texts):
        students = [authors[index] for index in indices if index != model_index]
        groups.append(_AlikeGroup(students, like_the_model=model_index in indices))
    return groups
