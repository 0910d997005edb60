"""A written question's model answer and rubric, and the ids by which marking sheets name an answer."""

import math
import re
from dataclasses import dataclass
from functools import cache

from grader.course.lessons import Item
from grader.util.files import digest

_HEADING = re.compile(r"(?im)(?:^#+ *|\*\*|^)Rubric\b[.:]?(?:\*\*)?[.:]?")
_ITEM = re.compile(r"(?:^[ \t]*[-*+] +|(?<![\w.]))(\d+(?:\.\d+)?) (?:marks?|points?): ", re.M)
_MODEL = re.compile(r"(?i)\A\s*\*\*Model answer[.:]?\*\*")
_KEYS = 9  # one digit for each item


@dataclass(frozen=True)
class Rubric:
    model: str
    prose: str = ""  # what is no item
    items: tuple[tuple[str, float], ...] = ()  # none, unless they add up to the question's marks


@cache
def rubric_of(question: Item) -> Rubric:
    model, *rest = _HEADING.split(_MODEL.sub("", question.source), maxsplit=1)
    prose, *pieces = _ITEM.split(whole := "".join(rest))
    items = tuple((" ".join(text.split()), float(marks)) for marks, text in zip(pieces[::2], pieces[1::2], strict=True))
    if len(items) <= _KEYS and items and math.isclose(sum(marks for _, marks in items), question.points):
        return Rubric(model.strip(), prose.strip(), items)
    return Rubric(model.strip(), whole.strip())


def whose_answer(lesson: str, question: Item, slug: str) -> str:
    """Without the student's name, and starting with a letter, so that no spreadsheet takes it for a number."""
    return f"a{digest(lesson, question.id, slug)[:10]}"


def answer_id(lesson: str, question: Item, slug: str, text: str) -> str:
    """Its second half changes with the answer, and with what it is marked against."""
    return f"{whose_answer(lesson, question, slug)}-{digest(text, question.points, rubric_of(question).items)[:6]}"
