"""Have a child of its own search the wrong answers, once their marks are settled. What it says is checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from coursekit.engine.finding import KINDS, Finding, Place, Proof
from coursekit.engine.key import Key, WrongAnswer, stored_form
from grader.marking.supervisor import Event
from grader.values import Program


def search_order(
    key: Key, outcomes: Sequence[Event], mistakes: Sequence[str], verdicts: Mapping[str, bool]
) -> dict[str, Any]:
    """All that the search needs, and nothing of a hidden case. `verdicts` says which exercises passed."""
    shown = range(key.shown)
    named = [
        one for one in key.wrong_answers if len(mistakes) > 1 and len(one.mistakes) == 1 and one.mistakes[0] in mistakes
    ]
    visible = replace(
        key,
        cases=key.cases[: key.shown],
        expected=key.expected[: key.shown],
        criteria=[replace(one, cases=[n for n in one.cases if n in shown]) for one in key.criteria],
        wrong_answers=[WrongAnswer(one.mistakes, [one.readings[n] for n in shown]) for one in named],
    )
    others = {name: passed for name, passed in verdicts.items() if name != key.name}
    return {
        "key": stored_form(visible),
        "outcomes": outcomes[: key.shown],
        "mistakes": mistakes,
        "passed": [name for name, passed in others.items() if passed],
        "failed": [name for name, passed in others.items() if not passed],
    }


def believable(key: Key, events: Collection[Event], program: Program) -> Finding | None:
    """A finding may only choose among our own words, and the lines that the student handed in."""
    said = next((event.get("finding") for event in events if event.get("found") == key.name), None)
    own = {line.strip() for source in (*program.cells, *program.modules.values()) for line in source.splitlines()}
    try:
        places = tuple(Place(*place) for place in said["places"])  # type: ignore[index]
        finding = Finding(said["proof"], said["kind"], places, said["step"])  # type: ignore[index]
        words = finding.proof in get_args(Proof) and finding.kind in KINDS and finding.step in ("", *key.steps)
        lines = all(
            text in own and start in range(len(text)) and end in range(len(text) + 1) for text, start, end in places
        )
        whole = all(type(number) is int for place in places for number in place[1:])
    except (LookupError, TypeError):
        return None
    return finding if words and lines and whole and 1 <= len(places) <= 2 else None
