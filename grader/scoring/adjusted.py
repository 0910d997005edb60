"""Keep `points` and `days_late` with the work that they were given for.

Each is tied to the work that it first meets. If that work changes, the adjustment still counts, and is flagged until
its line says something new.
"""

from dataclasses import replace

from grader.scoring.final_mark import FinalMark
from grader.scoring.hand_marks import Recorded
from grader.scoring.values import Standing, Tie
from grader.util.files import digest

_TO_CONFIRM = "If that is still right, change its reason in the adjustments."


def with_ties(final: FinalMark, record: Recorded | None, last_run: Standing | None) -> FinalMark:
    """The final mark with what its adjustment was given for, and a doubt if that is no longer what counts.

    `record` is that of the work that counts, if any was graded.
    """
    adjustment = final.adjustment
    points_tie = _kept(last_run.points_tie if last_run else None, adjustment.points_line)
    days_tie = _kept(last_run.days_tie if last_run else None, adjustment.days_line)
    doubts = []

    if record and adjustment.points:
        present = tie_to_marks(record, adjustment.points_line)
        points_tie = points_tie or present
        doubts += _doubts_on_points(adjustment.points, given_for=points_tie, present=present)
    if record and adjustment.days_late is not None:
        present = Tie(adjustment.days_line, work=final.submission.latest)
        days_tie = days_tie or present
        if days_tie.work != present.work and not _is_borne_out(final):
            given = f"The days_late of {adjustment.days_late} counts, and was given before this student's files changed"
            doubts.append(f"{given}. {_TO_CONFIRM}")
    return replace(final, points_tie=points_tie, days_tie=days_tie).doubting(doubts)


def tie_to_marks(record: Recorded, line: str) -> Tie:
    """A tie to a submission's answers, its automatic marks and its maximum."""
    marked_cells = sorted((cell, record.cells.get(cell)) for cell in record.out_of)
    return Tie(line, work=digest(marked_cells), out_of=sum(record.out_of.values()))


def _kept(tie: Tie | None, line: str) -> Tie | None:
    """The last run's tie, if the same line still gives the adjustment."""
    return tie if tie and tie.line == line else None


def _doubts_on_points(points: float, *, given_for: Tie, present: Tie) -> list[str]:
    if given_for.out_of != present.out_of:
        when = f"when the lesson was out of {given_for.out_of:g}"
    elif given_for.work != present.work:
        when = "before the work or its automatic marks changed"
    else:
        return []
    return [f"The adjustment of {points:+g} counts, and was given {when}. {_TO_CONFIRM}"]


def _is_borne_out(final: FinalMark) -> bool:
    """Whether the LMS itself makes the work just as late as the adjustment does."""
    return final.timing.days_by_lms() == final.adjustment.days_late
