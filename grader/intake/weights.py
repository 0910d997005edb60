"""The instructor's list of what each assignment weighs in a term."""

from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.util.spreadsheets import NoHeader, Sheet, read_sheet

# The keys of the columns, in order of preference.
_WHICH = ("assignment", "folder", "dir", "directory", "lesson", "name", "week")
_WEIGHT = ("weight", "weights", "weighting", "percent", "percentage")

_THE_COLUMNS = 'Give it the first line "assignment,weight".'


@dataclass(frozen=True)
class Weight:
    """One line of the list."""

    assignment: str  # as the instructor wrote it
    weight: float
    line: int


@dataclass(frozen=True)
class Weights:
    """The whole list. Only the ratios of the weights matter."""

    path: Path
    lines: tuple[Weight, ...]

    def error(self, weight: Weight, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {weight.line}: {problem}")


def read_weights(path: Path) -> Weights:
    """The weights in a CSV file, as numbers or as percentages."""
    try:
        sheet = read_sheet(path, _WHICH, _WEIGHT)
    except NoHeader:
        raise UsageError(f"{path} has no column of assignments. {_THE_COLUMNS}") from None
    if sum(key in _WEIGHT for key in sheet.keys) != 1:
        raise UsageError(f"{path} needs just one column of weights. {_THE_COLUMNS}")

    lines = tuple(_read_line(sheet, line) for line in sheet.rows)
    if not any(line.weight for line in lines):
        raise UsageError(f"{path} gives no assignment a weight above 0.")
    are_percentages = {sheet.cell(line.line, *_WEIGHT).endswith("%") for line in lines if line.weight}
    if len(are_percentages) > 1:
        raise UsageError(f"{path} has weights with % and weights without. Write them all in one way.")
    return Weights(path, lines)


def _read_line(sheet: Sheet, line: int) -> Weight:
    assignment = sheet.cell(line, *_WHICH)
    if not assignment:
        raise sheet.error(line, "the assignment's cell is empty. Fill it in, or remove the line.")
    text = sheet.cell(line, *_WEIGHT).removesuffix("%").strip()
    weight = sheet.number(line, text, "a weight")
    if weight is None or weight < 0:
        raise sheet.error(line, f'"{assignment}" needs a weight of 0 or more.')
    return Weight(assignment, weight, line)
