"""Find code that a student meant as an answer, and that a test never got to use. The mark stands, and is flagged."""

import re
from collections.abc import Collection, Sequence

from grader.course.lessons import functions_and_classes
from grader.marking.notebooks.arranging import ArrangedCell

_UNANSWERED = ("NameError", "NotImplementedError")  # how a test fails that finds no answer
_BINDING = re.compile(r"^[ \t]*(?:def |class |import |from \S+ import |\w+ *=(?!=))", re.M)
_BELOW_THE_RAISE = re.compile(r"^([ \t]*)raise NotImplementedError.*\n(?:[ \t]*(?:#.*)?\n)*\1([^\s#].*)", re.M)


def why_unreached(
    cells: Sequence[ArrangedCell], test: int, answer_cells: Collection[str], errors: Collection[str]
) -> str:
    """A sentence for the student and the instructor on the test with this number, or nothing.

    `errors` are the names of those that stopped it and its `answer_cells`.
    """
    answers = {number: cell for number, cell in enumerate(cells) if cell.name in answer_cells}
    for number, answer in answers.items():
        if number > test and answer.is_changed:
            return f"The answer cell {answer.name} stands below its test, and so ran too late."
    if not any(error in _UNANSWERED for error in errors):
        return ""

    for cell in cells[: test + 1]:
        if _BINDING.search(cell.typed_in):
            return f"The cell {cell.name} is restored before it runs, so the code that was added to it did not count."
    for number, answer in answers.items():
        if answer.is_changed and _has_code_below_the_raise(answer):
            return f"The answer in {answer.name} stands below `raise NotImplementedError`, and so never ran."
        added_above = [cell.source for cell in cells[:number] if cell.slot is None]
        replaced = functions_and_classes(answer.source) & functions_and_classes("\n".join(added_above))
        if replaced and not answer.is_changed:
            return f"`{min(replaced)}` is written in an earlier cell, and the stub in {answer.name} then replaces it."
    return ""


def _has_code_below_the_raise(answer: ArrangedCell) -> bool:
    released = answer.slot.cell.source if answer.slot else ""
    return any(line not in released for _, line in _BELOW_THE_RAISE.findall(answer.source))
