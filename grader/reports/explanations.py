"""Sentences for a student, on marks that the checks and the rubric do not account for."""

from grader.course.lessons import Item
from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Mark

_COUNTS_FOR_NOW = "The mark by hand counts until your instructor has looked at it again."


def on_mark(item: Item, mark: Mark, *, is_test: bool) -> list[str]:
    """What a person did to one cell's mark. That a written answer is marked by hand needs no saying."""
    sentences = []
    if mark.by_hand is not None:
        if mark.was_out_of is not None:
            sentences.append(f"This mark was given by hand when the maximum was {mark.was_out_of:g}. {_COUNTS_FOR_NOW}")
        elif is_test:
            sentences.append(_on_override(mark))
        elif mark.outdated:
            sentences.append("The mark, and what follows, were given to an earlier version of this answer.")
        if mark.by_hand > item.points:
            sentences.append(f"Your instructor gave {mark.by_hand:g}, which is more than the {item.points:g} on offer.")
    if mark.extra and mark.score is not None:
        sentences.append(f"This mark includes {mark.extra:+g} of extra credit from your instructor.")
    return sentences


def on_total(final: FinalMark, *, shared: bool) -> str:
    """Why the total is above the maximum, if it is. A total that a group shares has no member's adjustment."""
    total = final.earned if shared else final.score
    if total is None or round(total, 2) <= final.max_score:
        return ""
    causes = []
    for item in final.items:
        mark = final.mark(item.id)
        if (mark.by_hand or 0) > item.points:
            causes.append(f"a mark by hand of {mark.by_hand:g} out of {item.points:g} for {item.id}")
        if mark.extra > 0 and mark.score is not None:
            causes.append(f"{mark.extra:g} of extra credit for {item.id}")
    if final.points > 0 and not shared:
        causes.append(f"an adjustment of {final.points:+g}")
    return f"That is above the maximum, because it includes {', and '.join(causes)}." if causes else ""


def _on_override(mark: Mark) -> str:
    by_the_checks = f"{round(mark.automatic or 0, 2):g}"
    if mark.outdated:
        return (
            f"Your instructor set this mark by hand, to {mark.by_hand:g}, for an earlier version of your code or of "
            f"its checks. Your present code earns {by_the_checks} from the checks. {_COUNTS_FOR_NOW}"
        )
    return f"Your instructor set this mark by hand, to {mark.by_hand:g}. The checks alone give {by_the_checks}."
