"""Carrying marks forward: a right function loses nothing because an earlier exercise that it calls is wrong.

The function is tried again with right versions of those exercises. `cbow grade` does that in a child, and `hidden_test`
in the notebook's own kernel. An exercise that was not attempted gives no such marks: a call of it would earn them for
nothing.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from checker.blocks import Block
from checker.judge import Verdict
from checker.key import Key
from grader.course.lessons import Lesson
from grader.execution.protocol import StandIns


@dataclass(frozen=True)
class Retry:
    """What came of a try with stand-ins."""

    verdict: Verdict
    called: Collection[str]  # the stand-ins that the function used, and with which it earned the verdict


def earlier_exercises(lesson: Lesson, name: str) -> list[str]:
    """The exercises whose solutions may stand beside this one's answer: those in the cells before its own."""
    cells = list(lesson.answer_cells)
    position = {exercise: cells.index(cell) for exercise, cell in lesson.cell_of.items()}
    own_position = position.get(name, 0)
    return [exercise for exercise in lesson.exercises if exercise in position and position[exercise] < own_position]


def carry_forward(
    lesson: Lesson,
    key: Key,
    verdict: Verdict,
    *,
    wrong_earlier: Sequence[str],
    unattempted: Collection[str],
    retry: Callable[[StandIns], Retry],
) -> Retry | None:
    """Try a failing answer again with right versions of `wrong_earlier`. None unless that is fairer than `verdict`.

    If it needs one that is `unattempted`, it keeps what it earns without that one, and is told why.
    """

    def carried_with(names: Sequence[str]) -> Retry | None:
        second = retry(_stand_ins(lesson, key.name, names))
        called = [name for name in names if name in second.called]
        if not called or not _is_fairer(second.verdict, verdict):
            return None
        return Retry(_carried_verdict(key, second.verdict, called), called)

    carried = carried_with(wrong_earlier)
    lacking = [name for name in carried.called if name in unattempted] if carried else []
    if carried is None or not lacking:
        return carried

    attempted = [name for name in carried.called if name not in unattempted]
    without_them = carried_with(attempted) if attempted else None
    if without_them is None or not without_them.verdict.share:
        without_them = Retry(verdict, called=())
    return replace(without_them, verdict=_held_back(key, without_them.verdict, lacking))


def _held_back(key: Key, verdict: Verdict, lacking: Sequence[str]) -> Verdict:
    """The verdict on an answer that calls unattempted exercises. A crash or a mistake in it may be theirs."""
    those = " and ".join(lacking)
    why = Block("prose", f"It calls {those}, which is not written yet. Write {those} first.")
    rule = Block("prose", "Marks are carried forward only from an exercise that was attempted.")
    if not verdict.share:
        return Verdict.saying([Block("title", f"{key.name}: no marks."), why, rule])
    blocks = [*verdict.blocks, why, rule]
    return _reworded(verdict, blocks)


def _stand_ins(lesson: Lesson, name: str, wrong_earlier: Sequence[str]) -> StandIns:
    earlier_cells = [lesson.answer_cells[lesson.cell_of[exercise]] for exercise in earlier_exercises(lesson, name)]
    return StandIns(cells=[*lesson.setup, *dict.fromkeys(earlier_cells)], names=wrong_earlier)


def _is_fairer(second: Verdict, first: Verdict) -> bool:
    was_tried = bool(second.states)
    says_the_same = (second.share, second.mistakes, second.attempted) == (first.share, first.mistakes, first.attempted)
    return was_tried and second.share >= first.share and not says_the_same


def _carried_verdict(key: Key, second: Verdict, called: Sequence[str]) -> Verdict:
    """The second try's marks, in our own words. It ran beside reference code, so none of its text or values is kept."""
    those = " and ".join(called)
    sentences = [f"It calls {those}, which does not pass yet. So it was marked with a right {those} in place of yours."]
    for mistake in second.mistakes:
        in_words = mistake.replace("_", " ").capitalize() + "."
        sentences.append(f"{key.advice.get(mistake, in_words)} [{mistake}]")
    failed = [criterion.label for criterion in key.failed_criteria(second.states)]
    if failed:
        sentences.append(f"Not yet: {'; '.join(failed)}.")
    outlook = "This one is right." if second.passed else "Then `check` can say more."
    sentences.append(f"Mend {those} first. {outlook}")

    passed = second.states.count("passed")
    title = f"{key.name}: {passed} of {len(second.states)} checks passed, with its marks carried forward."
    blocks = [Block("title", title), *(Block("prose", sentence) for sentence in sentences)]
    return _reworded(second, blocks)


def _reworded(verdict: Verdict, blocks: Sequence[Block]) -> Verdict:
    """A verdict with another message, and with only those of its fields that hold nothing of the student's."""
    return Verdict.saying(
        blocks, share=verdict.share, mistakes=verdict.mistakes, states=verdict.states, doubt=verdict.doubt
    )
