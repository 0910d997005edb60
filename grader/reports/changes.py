"""Each mark that is not what it was after the last run, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.scoring.final_mark import FinalMark
from grader.values import Standing


@dataclass(frozen=True)
class Change:
    student: str
    lesson: str
    before: float | None
    after: float | None
    why: str

    def __str__(self) -> str:
        return f"{self.student}, {self.lesson}: {_shown(self.before)} -> {_shown(self.after)}. {self.why}"


def changes(standings: Sequence[Standing], rows: Sequence[FinalMark]) -> list[Change]:
    if not standings:
        return []
    last, found = {(one.student, one.lesson): one for one in standings}, []
    for row in rows:
        old, new = last.pop(row.entry.place, None), row.standing
        if (old.score if old else None) != new.score:
            why = " ".join(_reasons(old, new, row)) or "The marks were added up again."
            found.append(Change(new.student, new.lesson, old.score if old else None, new.score, why))
    gone = "These files now count for another student, or for a group."
    return found + [Change(*place, one.score, None, gone) for place, one in last.items() if one.score is not None]


def _reasons(old: Standing | None, new: Standing, row: FinalMark) -> Iterator[str]:
    if new.score is None:
        yield f"The work is now {new.status}."
        return
    if not old or old.upload != new.upload:
        yield f'The file "{row.submission.origin}" {"now counts" if old and old.score is not None else "is new"}.'
    if not old or old.score is None:
        return
    moved = [name for name in {**old.items, **new.items} if old.items.get(name) != new.items.get(name)]
    by_hand = [name for name in moved if name in (*old.by_hand, *new.by_hand)]
    again = "Marked again, since the lesson, the limits or the grader changed" if old.upload == new.upload else "So"
    for cause, names in (("Marked by hand", by_hand), (again, [name for name in moved if name not in by_hand])):
        if names:
            steps = (f"{name} {_shown(old.items.get(name))} -> {_shown(new.items.get(name))}" for name in names)
            yield f"{cause}: {', '.join(steps)}."
    if old.penalty != new.penalty:
        yield f"The late penalty went from {old.penalty:g} to {new.penalty:g}."
    if old.points != new.points:
        yield f"The adjustment went from {old.points:+g} to {new.points:+g}."
    if row.adjustment.reason and (old.penalty, old.points) != (new.penalty, new.points):
        yield f"Reason: {row.adjustment.reason}"


def _shown(mark: float | None) -> str:
    return "no mark" if mark is None else f"{mark:g}"
