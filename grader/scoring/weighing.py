"""How a term's assignments count: what each weighs, and which of a student's are dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.intake.weights import Weight, Weights
from grader.util.text import fold


@dataclass(frozen=True)
class Rules:
    """The instructor's policy for a term. Without weights, each assignment weighs its marks."""

    weights: Weights | None = None
    drop_lowest: int = 0


@dataclass(frozen=True)
class Column:
    """One assignment of a term: a lesson that was set in a folder."""

    folder: str  # as the table calls it
    path: Path  # of the folder
    lesson: str
    out_of: float

    @property
    def name(self) -> str:
        return f"{self.folder}/{self.lesson}"


@dataclass(frozen=True)
class Weighed:
    """What one student's scores come to. A dropped assignment is in none of the three numbers."""

    total: float
    max_total: float
    percent: float | None  # None if nothing counts
    dropped: tuple[str, ...]


@dataclass(frozen=True)
class Scales:
    """A term's rules, as they apply to its assignments. Each mapping is by the assignment's name."""

    out_of: Mapping[str, float]
    weights: Mapping[str, float]
    drop_lowest: int

    def weigh(self, scores: Mapping[str, float | None]) -> Weighed:
        """Add up one student's scores, which leave out the excused assignments. None counts as 0."""
        shares = {name: (score or 0) / self.out_of[name] for name, score in scores.items() if self.weights[name]}

        # Of two that are as low, the heavier costs more. One assignment always stays.
        lowest_first = sorted(shares, key=lambda name: (round(shares[name], 9), -self.weights[name], name))
        dropped = lowest_first[: min(self.drop_lowest, max(0, len(shares) - 1))]

        kept = [name for name in scores if name not in dropped]
        all_weight = sum(self.weights[name] for name in kept)
        earned_weight = sum(self.weights[name] * shares.get(name, 0) for name in kept)
        return Weighed(
            total=round(sum(scores[name] or 0 for name in kept), 2),
            max_total=sum(self.out_of[name] for name in kept),
            percent=round(100 * earned_weight / all_weight, 2) if all_weight else None,
            dropped=tuple(name for name in scores if name in dropped),
        )


def scales_for(columns: Sequence[Column], rules: Rules) -> Scales:
    """The rules for these assignments. It refuses weights that do not fit them, and a drop that leaves nothing."""
    out_of = {column.name: column.out_of for column in columns}
    weights = _weights_by_name(columns, rules.weights) if rules.weights else out_of
    counting = sum(1 for weight in weights.values() if weight)
    if rules.drop_lowest and rules.drop_lowest >= counting:
        raise UsageError(f"--drop-lowest {rules.drop_lowest} would leave nothing of {counting} assignments.")
    return Scales(out_of, weights, rules.drop_lowest)


def _weights_by_name(columns: Sequence[Column], weights: Weights) -> dict[str, float]:
    """A weight for each assignment. That of a folder with several lessons is shared among them by their marks."""
    by_name: dict[str, float] = {}
    for line in weights.lines:
        meant = _meant_by(line, columns, weights)
        all_marks = sum(column.out_of for column in meant)
        if line.weight and not all_marks:
            raise weights.error(line, f'"{line.assignment}" carries no marks, so its weight must be 0.')
        for column in meant:
            if column.name in by_name:
                raise weights.error(line, f"{column.name} has a weight already. Give each assignment one line.")
            by_name[column.name] = line.weight * column.out_of / all_marks if line.weight else 0

    lacking = [column.name for column in columns if column.name not in by_name]
    if lacking:
        raise UsageError(f"{weights.path} has no weight for {', '.join(lacking)}. To leave one out, give it 0.")
    return by_name


def _meant_by(line: Weight, columns: Sequence[Column], weights: Weights) -> list[Column]:
    """The assignments that a line names: by their heading in the table, their folder, or their lesson."""
    text = fold(line.assignment).replace("\\", "/").rstrip("/")
    path = Path(line.assignment).resolve()
    ways = (
        [column for column in columns if text == fold(column.name)],
        [column for column in columns if text == fold(column.folder)],
        [column for column in columns if path == column.path.resolve()],
        [column for column in columns if text == fold(column.lesson)],
    )
    meant = next(filter(None, ways), [])
    if len({column.folder for column in meant}) == 1:
        return meant
    problem = "could be several assignments" if meant else "is no assignment of these folders"
    names = ", ".join(column.name for column in meant or columns)
    raise weights.error(line, f'"{line.assignment}" {problem}. They are {names}.')
