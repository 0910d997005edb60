"""A written question's model answer and rubric, and the ids by which marking sheets name an answer."""

import math
import re
from dataclasses import dataclass
from functools import cache

from grader.course.lessons import Item
from grader.util.files import digest

_MODEL_HEADING = re.compile(r"(?i)\A\s*\*\*Model answer[.:]?\*\*")
_RUBRIC_HEADING = re.compile(r"(?im)(?:^#+ *|\*\*|^)Rubric\b[.:]?(?:\*\*)?[.:]?")
_ITEM_START = re.compile(r"(?:^[ \t]*[-*+] +|(?<![\w.]))(\d+(?:\.\d+)?) (?:marks?|points?): ", re.M)  # "1 mark: "
_MOST_ITEMS = 9  # a marker picks each with one digit


@dataclass(frozen=True)
class Rubric:
    """What a marker is shown beside the answers to one question."""

    model: str  # the model answer
    prose: str = ""  # whatever in the rubric is no item
    # Each item's text and marks. There are none unless they add up to the question's marks.
    # They are plain tuples because `answer_id` hashes them.
    items: tuple[tuple[str, float], ...] = ()


@cache
def rubric_of(question: Item) -> Rubric:
    """The rubric in a question's cell of the lesson's source."""
    source = _MODEL_HEADING.sub("", question.source)
    model, *below_the_heading = _RUBRIC_HEADING.split(source, maxsplit=1)
    rubric_text = "".join(below_the_heading)

    introduction, *marks_and_texts = _ITEM_START.split(rubric_text)
    items = []
    for marks, text in zip(marks_and_texts[::2], marks_and_texts[1::2], strict=True):
        items.append((" ".join(text.split()), float(marks)))
    adds_up = math.isclose(sum(marks for _, marks in items), question.points)
    if adds_up and 0 < len(items) <= _MOST_ITEMS:
        return Rubric(model.strip(), introduction.strip(), tuple(items))
    return Rubric(model.strip(), rubric_text.strip())


def whose_answer(lesson: str, question: Item, slug: str) -> str:
    """The first half of an answer's id, which hides the student. With the letter, no spreadsheet sees a number."""
    return f"a{digest(lesson, question.id, slug)[:10]}"


def answer_id(lesson: str, question: Item, slug: str, text: str) -> str:
    """The id of an answer on a marking sheet. Its second half changes with the text, and with the rubric."""
    version = digest(text, question.points, rubric_of(question).items)[:6]
    return f"{whose_answer(lesson, question, slug)}-{version}"
