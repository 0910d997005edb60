"""Reasons to think that marks were lost to the way in which a notebook was run here. Each flags the submission."""

import re
from collections.abc import Sequence

from checker.explain import BELOW_THE_RAISE
from checker.key import Key
from grader.course.lessons import Item, Lesson
from grader.execution.protocol import MOST_TRIES, Denied, NotDefined, Whereabouts
from grader.execution.supervisor import Observations
from grader.marking.denials import doubt_about_denials
from grader.marking.tries import JudgedTry

MACHINE_FAILED = "The process that ran this code failed, perhaps through no fault of the code."

_UNREACHED: dict[Whereabouts, str] = {
    "below": BELOW_THE_RAISE,
    "inside": "Your function only defines another one of the same name. Delete the outer `def`.",
    "elsewhere": "There is code for it in the notebook, but calling the function of this name does not finish it.",
}


def why_unreached(test: Item, best: JudgedTry, observations: Observations) -> str | None:
    """What to tell a student whose code for this test earned nothing because no call reached it."""
    where = observations.unreached.get(test.id)
    if where is None:
        return None
    # A function that only defines another returns None, which looks like an attempt.
    only_defines_another = where == "inside" and not best.verdict.share
    return _UNREACHED[where] if only_defines_another or not best.verdict.attempted else None


def never_reached(test: Item) -> str:
    return f"{test.id} has code that was never reached."


def carried_from_an_echo(test: Item, name: str) -> str:
    return f"{test.id} has marks carried forward from {name}, which only hands back an argument. Is that an attempt?"


def changed_harness(test: Item) -> str:
    return (
        f"{test.id} was marked with the lesson's own version of the code that the lesson provides. "
        "With the notebook's version it would earn more."
    )


def rewritten_class(test: Item, name: str) -> str:
    return f"{test.id} is tested through {name}, which the lesson provides and the notebook has changed."


def has_a_listed_mistake(key: Key | None, best: JudgedTry) -> bool:
    return key is not None and any(mistake in key.advice for mistake in best.verdict.mistakes)


def doubts_about_lost_marks(
    lesson: Lesson,
    test: Item,
    key: Key | None,
    best: JudgedTry,
    observations: Observations,
    denials: Sequence[Denied],
) -> list[str]:
    """The doubts about a test that did not pass. A plain test has no key."""
    is_listed = has_a_listed_mistake(key, best)
    is_plainly_unwritten = not best.verdict.attempted and best.event is not None
    doubts = [doubt_about_denials(test.id, denials, is_explained=is_listed or is_plainly_unwritten)]
    if not best.carried_from:  # or else the first tries only show what an earlier exercise did to it
        doubts.append(_doubt_about_the_tries(test, observations))
        doubts.append(None if is_listed else _doubt_about_definitions(lesson, test, best))
    return [doubt for doubt in doubts if doubt]


def _doubt_about_the_tries(test: Item, observations: Observations) -> str | None:
    if test.id in observations.interruptions:
        return f"{test.id} was stopped. {observations.interruptions[test.id].sentence}"
    if len(observations.tries.get(test.id, ())) >= MOST_TRIES:
        return f"{test.id} was tried {MOST_TRIES} times, and a better version may have been passed over."
    return None


def _doubt_about_definitions(lesson: Lesson, test: Item, best: JudgedTry) -> str | None:
    errors = [outcome.error for outcome in best.outcomes if outcome.error]
    for name in _names_to_define(lesson, test):
        if any(f"name '{name}' is not" in error.text for error in errors):  # as Python's NameError says it
            return f"{test.id} needs {name}, which is not defined. It may be there under another name."
    if isinstance(best.event, NotDefined) and best.failure == "crash":
        return never_reached(test)
    return None


def _names_to_define(lesson: Lesson, test: Item) -> list[str]:
    """The functions and classes of the test's answer cell."""
    solution = lesson.answer_cells.get(lesson.cell_of.get(test.id, ""), "")
    return re.findall(r"(?m)^(?:def|class) (\w+)", solution)
