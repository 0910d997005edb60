"""Find the written answers: in their own cells where those are known, and else by their place after the prompt.

walk.py finds what the student added to the lesson, and where. This module decides which of that answers what.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.course.outline import Cell
from grader.intake import limits
from grader.intake.landmarks import Landmarks
from grader.intake.prose import PLACEHOLDER, as_answer, is_sentence
from grader.intake.walk import START, Additions, find_additions
from grader.util.markdown import fenced, split_pictures

_FARTHEST_LANDMARK = 3  # cells above an answer's: text that follows an earlier one may be about anything
_IMAGE_TAG = re.compile(r"<img [^>]{0,200}?(data:image/\w+;base64,[\w+/=]+)[^>]{0,200}>")
_ANY_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\(|<img ")
_EMBEDDED_DATA = re.compile(r"data:[\w/.+-]+;base64,[\w+/=]+")


@dataclass(frozen=True)
class Answers:
    """The written answers in one file."""

    by_question: dict[str, str] = field(default_factory=dict)  # unanswered ones are left out
    doubts: list[str] = field(default_factory=list)  # what a person should be told about them


def find_answers(lesson: Landmarks, cells: Sequence[Cell], *, is_script: bool) -> Answers:
    """The answers to a lesson's questions in a student's cells."""
    answers = Answers()
    if not lesson.questions:
        return answers
    additions = find_additions(lesson, cells)
    for position, question in lesson.questions.items():
        text = _answer_in_place(lesson, additions, position)

        # A student may answer in a new cell, most often at the end. The marker can tell which question it is for.
        if not text or position == max(lesson.questions):
            # A script's prose cannot be told from the comments on its code, so a script is not searched throughout.
            loose = _loose_texts(lesson, additions, below=position, throughout=not text and not is_script)
            text = as_answer([text, *(extra for extra in loose if extra not in text)])

        text, doubt = with_shown_pictures(question, text)
        if doubt:
            answers.doubts.append(doubt)
        if text:
            answers.by_question[question] = text
    return answers


def with_shown_pictures(question: str, answer: str) -> tuple[str, str]:
    """An answer with its pictures in the form that a page shows, and a doubt if one of them cannot be shown."""
    answer = _IMAGE_TAG.sub(r"![](\1)", answer)
    if not _has_a_picture_that_cannot_be_shown(answer):
        return answer, ""
    doubt = f"The answer to {question} has a picture that cannot be shown. Open the student's file."
    return _EMBEDDED_DATA.sub("picture", answer)[: limits.ANSWER_BYTES], doubt


def _answer_in_place(lesson: Landmarks, additions: Additions, position: int) -> str:
    """What stands in and after the answer's cell at this position, or after its prompt."""
    prompt = position - 1
    if prompt not in additions.passed and position not in additions.passed:
        return _answer_without_prompt(lesson, additions, position)
    text = as_answer([*additions.text[prompt], *additions.text[position]])
    if not text:  # it may have been typed into a code cell
        return as_answer([*additions.code[prompt], *additions.code[position]])
    code_blocks = [fenced(code) for code in additions.code[position] if code.strip()]
    return as_answer([text, *code_blocks])


def _answer_without_prompt(lesson: Landmarks, additions: Additions, position: int) -> str:
    """What stands where a prompt stood that is gone, or is reworded beyond recognition."""
    landmark = max((passed for passed in additions.passed if passed < position), default=START)
    if position - landmark > _FARTHEST_LANDMARK or lesson.is_under_a_question(landmark):
        return ""
    texts = additions.text[landmark]
    for index, text in enumerate(texts):
        if PLACEHOLDER.search(text):
            return as_answer(texts[index:])
    starts_with_the_question = len(texts) > 1 and "?" in texts[0]
    return as_answer(texts[1:] if starts_with_the_question else texts)


def _loose_texts(lesson: Landmarks, additions: Additions, *, below: int, throughout: bool) -> list[str]:
    """The student's text that stands under no question, and lies below a position.

    A search `throughout` takes comments too, and from above the position whatever is a sentence or a picture.
    """
    loose = []
    for position in sorted({*additions.text, *additions.comments}):
        if lesson.is_under_a_question(position):
            continue
        texts = list(additions.text[position])
        if throughout:
            texts += additions.comments[position]
        if position > below:
            loose += texts
        elif throughout:
            loose += [text for text in texts if is_sentence(text) or "base64," in text]
    return loose


def _has_a_picture_that_cannot_be_shown(answer: str) -> bool:
    """Whether an answer is too large, or has a picture that is only linked to or is of an unknown kind."""
    if len(answer) > limits.ANSWER_BYTES:
        return True
    without_good_pictures, _ = split_pictures(answer)
    return bool(_ANY_PICTURE.search(without_good_pictures))
