"""What the instructor's lists of adjustments come to, for each student."""

from collections.abc import Callable
from dataclasses import replace

from grader.assignment import Adjustment, Assignment


def adjustments_for(lesson: str, assignment: Assignment, student_id: Callable[[str], str]) -> dict[str, Adjustment]:
    """Each student's one adjustment for a lesson, by id. `student_id` tells whom the instructor meant by a name.

    Where several files speak of one student, each thing is as the last that gives it.
    """
    merged: dict[str, Adjustment] = {}
    for lines in assignment.adjustments.values():
        for line in lines:
            if lesson not in line.lessons:
                continue
            if lesson != min(line.lessons):  # points are added once, and so to the first of a line's lessons
                line = replace(line, points=None)
            student = student_id(line.student)
            merged[student] = _overlaid(merged.get(student, Adjustment(student)), line)
    return merged


def points_applied(adjustment: Adjustment, score: float) -> float:
    """The points that are added to a `score`. Negative ones take it down to 0, and no further."""
    return max(adjustment.points or 0, -score)


def _overlaid(earlier: Adjustment, later: Adjustment) -> Adjustment:
    """The later adjustment, with its blanks filled from the earlier. Both reasons are kept."""
    reasons = dict.fromkeys(reason for reason in (earlier.reason, later.reason) if reason)
    return replace(
        later,
        due=later.due or earlier.due,
        days_late=earlier.days_late if later.days_late is None else later.days_late,
        points=earlier.points if later.points is None else later.points,
        reason=" ".join(reasons),
        group=later.group or earlier.group,
    )
