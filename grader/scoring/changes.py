"""Each mark that is not what it was after the last run, and why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.intake.values import main_upload
from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Standing


@dataclass(frozen=True)
class Change:
    """One final mark that moved, or whose parts did. None stands for no mark. A folder's history stores these."""

    student: str
    lesson: str
    before: float | None
    after: float | None
    why: str
    markers: tuple[str, ...] = ()  # those whose sheets had a part in it

    @property
    def moves_the_score(self) -> bool:
        return self.before != self.after

    def __str__(self) -> str:
        return f"{self.student}, {self.lesson}: {_shown(self.before)} -> {_shown(self.after)}. {self.why}"


@dataclass(frozen=True)
class PastRun:
    """One run in a folder's history."""

    number: int
    time: datetime
    command: str
    changes: Sequence[Change]


@dataclass(frozen=True)
class Forgettings:
    """The ids of the uploads that `cbow forget` has just set aside, or brought back."""

    set_aside: Collection[str] = ()
    brought_back: Collection[str] = ()


def changes(
    standings: Sequence[Standing], final_marks: Sequence[FinalMark], forgettings: Forgettings | None = None
) -> list[Change]:
    """How the final marks differ from the last run's `standings`."""
    forgettings = forgettings or Forgettings()
    unmatched = {(standing.student, standing.lesson): standing for standing in standings}
    found = []
    for final in final_marks:
        old = unmatched.pop(final.entry.place, None)
        before = old.score if old else None
        reasons = _reasons(old, final, forgettings)
        if reasons or before != final.score:
            student, lesson = final.entry.place
            why = " ".join(reasons) or "The marks were added up again."
            found.append(Change(student, lesson, before, after=final.score, why=why, markers=_markers(old, final)))
    for gone in unmatched.values():
        if gone.score is not None:
            why = _on_set_aside(gone, forgettings) or "These files now count for another student, or for a group."
            found.append(Change(gone.student, gone.lesson, before=gone.score, after=None, why=why))
    return found


def _reasons(old: Standing | None, final: FinalMark, forgettings: Forgettings) -> list[str]:
    """A sentence for each part of the mark that moved."""
    new = final.standing
    reasons = [_on_set_aside(old, forgettings) if old else "", _on_file(old, final, forgettings)]
    if old and old.score is not None and new.score is not None:
        reasons += _reasons_in_cells(old, new)
        if old.out_of not in (None, new.out_of):
            reasons.append(f"The maximum went from {old.out_of:g} to {new.out_of:g}.")
        circumstances = _on_circumstances(old, new)
    else:
        circumstances = _on_first_circumstances(new) if new.score is not None else []

    was_excused = bool(old and old.excused)
    if new.excused != was_excused:
        circumstances.append("The student is excused." if new.excused else "The student is no longer excused.")
    if circumstances and final.adjustment.reason:
        circumstances.append(f"Reason: {final.adjustment.reason}")
    return [reason for reason in (*reasons, *circumstances) if reason]


def _on_set_aside(old: Standing, forgettings: Forgettings) -> str:
    if main_upload(old.upload) not in forgettings.set_aside:
        return ""
    return f"{old.called or 'The file that counted'} was set aside with `cbow forget`."


def _on_file(old: Standing | None, final: FinalMark, forgettings: Forgettings) -> str:
    """What became of the file that counts, if anything."""
    submission = final.submission
    had_a_mark = old is not None and old.score is not None
    if final.score is None:
        return f"The work is now {submission.status}." if had_a_mark else ""
    if old and old.upload == submission.upload:
        return ""
    if submission.main_upload in forgettings.brought_back:
        return f"{submission.called} was brought back with `cbow forget --undo`."
    if had_a_mark and submission.behind:
        return f'The file "{submission.origin}" now counts, as the best attempt.'
    through_group = "" if submission.own else f' It is the work of the group "{submission.group}".'
    return f'The file "{submission.origin}" {"now counts" if had_a_mark else "is new"}.{through_group}'


def _on_circumstances(old: Standing, new: Standing) -> list[str]:
    reasons = []
    if old.penalty != new.penalty:
        reasons.append(f"The late penalty went from {old.penalty:g} to {new.penalty:g}.")
    if old.points != new.points:
        reasons.append(f"The adjustment went from {old.points:+g} to {new.points:+g}.")
    return reasons


def _on_first_circumstances(new: Standing) -> list[str]:
    reasons = []
    if new.penalty:
        reasons.append(f"The late penalty is {new.penalty:g}.")
    if new.points:
        reasons.append(f"The adjustment is {new.points:+g}.")
    return reasons


def _markers(old: Standing | None, final: FinalMark) -> tuple[str, ...]:
    """The markers of the cells whose marks moved."""
    before = old.items if old else {}
    moved = [mark for cell, mark in final.marks.items() if mark.score != before.get(cell)]
    return tuple(sorted({mark.marker for mark in moved if mark.marker}))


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
