"""Each mark that is not what it was after the last run, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Standing


@dataclass(frozen=True)
class Change:
    """One final mark that moved. None stands for no mark."""

    student: str
    lesson: str
    before: float | None
    after: float | None
    why: str

    def __str__(self) -> str:
        return f"{self.student}, {self.lesson}: {_shown(self.before)} -> {_shown(self.after)}. {self.why}"


def changes(standings: Sequence[Standing], final_marks: Sequence[FinalMark]) -> list[Change]:
    """How the final marks differ from the last run's `standings`. A first run changes nothing."""
    if not standings:
        return []
    unmatched = {(standing.student, standing.lesson): standing for standing in standings}
    found = []
    for final in final_marks:
        old = unmatched.pop(final.entry.place, None)
        before = old.score if old else None
        if before != final.score:
            student, lesson = final.entry.place
            why = " ".join(_reasons(old, final)) or "The marks were added up again."
            found.append(Change(student, lesson, before=before, after=final.score, why=why))
    for gone in unmatched.values():
        if gone.score is not None:
            why = "These files now count for another student, or for a group."
            found.append(Change(gone.student, gone.lesson, before=gone.score, after=None, why=why))
    return found


def _reasons(old: Standing | None, final: FinalMark) -> list[str]:
    """A sentence for each part of the mark that moved."""
    new = final.standing
    origin = final.submission.origin
    if new.score is None:
        return [f"The work is now {new.status}."]
    if old is None or old.score is None:
        is_same_file = old is not None and old.upload == new.upload
        return [] if is_same_file else [f'The file "{origin}" is new.']

    reasons = []
    if old.upload != new.upload:
        reasons.append(f'The file "{origin}" now counts.')
    reasons += _reasons_in_cells(old, new)
    if old.penalty != new.penalty:
        reasons.append(f"The late penalty went from {old.penalty:g} to {new.penalty:g}.")
    if old.points != new.points:
        reasons.append(f"The adjustment went from {old.points:+g} to {new.points:+g}.")
    circumstances_changed = old.penalty != new.penalty or old.points != new.points
    if circumstances_changed and final.adjustment.reason:
        reasons.append(f"Reason: {final.adjustment.reason}")
    return reasons


def _reasons_in_cells(old: Standing, new: Standing) -> list[str]:
    """The cells whose marks moved: first by a person's hand, and then by the grader's."""
    by_hand = []
    automatic = []
    for cell in {**old.items, **new.items}:
        before = old.items.get(cell)
        after = new.items.get(cell)
        if before == after:
            continue
        move = f"{cell} {_shown(before)} -> {_shown(after)}"
        if cell in old.by_hand or cell in new.by_hand:
            by_hand.append(move)
        else:
            automatic.append(move)

    reasons = []
    if by_hand:
        reasons.append(f"Marked by hand: {', '.join(by_hand)}.")
    if automatic and old.upload == new.upload:
        reasons.append(f"Marked again, since the lesson, the limits or the grader changed: {', '.join(automatic)}.")
    elif automatic:
        reasons.append(f"So: {', '.join(automatic)}.")
    return reasons


def _shown(mark: float | None) -> str:
    return "no mark" if mark is None else f"{mark:g}"
