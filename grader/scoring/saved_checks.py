"""Doubt the marks that were lost here for an answer that passed `check` on the student's own machine."""

from collections.abc import Sequence

from grader.course.lessons import Item
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.scoring.hand_marks import Marks


def doubts_from_saved_checks(submission: Submission, judged: Judged, marks: Marks, items: Sequence[Item]) -> list[str]:
    """A doubt for each such exercise, unless a listed mistake explains the loss, or a person has set its mark."""
    doubts = []
    for item in items:
        result = judged.results.get(item.id)
        if result is None or item.exercise not in submission.passed_checks:
            continue
        is_unexplained_loss = result.score < item.points and not result.advice
        is_marked_by_hand = item.id in marks and marks[item.id].by_hand is not None
        if is_unexplained_loss and not is_marked_by_hand:
            doubts.append(
                f"{item.id} lost marks with no listed mistake, though the notebook's saved output shows that "
                "`check` passed for it."
            )
    return doubts
