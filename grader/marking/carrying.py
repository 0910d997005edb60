"""A right function loses nothing because an earlier exercise that it calls is wrong."""

from collections.abc import Collection, Sequence

from coursekit.engine.judge import Verdict
from coursekit.engine.key import Key
from coursekit.engine.layout import Block
from grader.course.lessons import Lesson


def earlier_than(name: str, lesson: Lesson) -> list[str]:
    """The exercises whose solutions may stand beside this one's answer: those in the cells before its own."""
    order = list(lesson.answer_cells)
    place = {exercise: order.index(cell) for exercise, cell in lesson.cell_of.items()}
    return [one for one in lesson.exercises if one in place and place[one] < place.get(name, 0)]


def references(name: str, lesson: Lesson, failed: Sequence[str]) -> dict[str, Sequence[str]]:
    cells = dict.fromkeys(lesson.answer_cells[lesson.cell_of[one]] for one in earlier_than(name, lesson))
    return {"cells": [*lesson.setup, *cells], "names": failed}


def carried(key: Key, own: Verdict, second: Verdict, called: Collection[str]) -> Verdict | None:
    """The verdict with right versions of the `called` exercises, if that is fairer than the student's `own`.

    The second try ran beside reference code, so none of its text or values is kept: only marks and names.
    """
    same = (second.share, second.mistakes, second.attempted) == (own.share, own.mistakes, own.attempted)
    if not called or not second.states or second.share < own.share or same:
        return None
    those, passed = " and ".join(called), second.states.count("passed")
    lines = [f"It calls {those}, which does not pass yet. So it was marked with a right {those} in place of yours."]
    lines += [f"{key.advice.get(name, name.replace('_', ' ').capitalize() + '.')} [{name}]" for name in second.mistakes]
    if failed := [one.label for one, state in zip(key.criteria, second.states, strict=True) if state == "failed"]:
        lines.append(f"Not yet: {'; '.join(failed)}.")
    lines.append(f"Mend {those} first. " + ("This one is right." if second.passed else "Then `check` can say more."))
    head = f"{key.name}: {passed} of {len(second.states)} checks passed, with its marks carried forward."
    blocks = [Block("title", head), *(Block("prose", line) for line in lines)]
    return Verdict.saying(blocks, share=second.share, mistakes=second.mistakes, states=second.states)
