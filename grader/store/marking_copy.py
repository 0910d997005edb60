"""The notebook that Formgrader shows.

Formgrader serves markdown raw, on the instructor's own Jupyter origin. So this is the released lesson with
the student's answers put in as text, and it has none of their markdown, outputs or metadata.
"""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

from grader.course.lessons import Lesson, definition, grading
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.util.markdown import fenced, split_pictures

_LINE_WIDTH = 100  # of a written answer, since a code block does not wrap

_Cell = dict[str, Any]


def marking_copy(lesson: Lesson, submission: Submission, judged: Judged, *, for_marker: bool) -> str:
    """The notebook's JSON. With `for_marker`, it also has each verdict, and each question's model answer and rubric."""
    students_cells = lesson.own_cells(judged.code)
    answers = {}  # the student's code for each answer cell, by grade id
    for exercise, grade_id in lesson.cell_of.items():
        answers[grade_id] = judged.code_of(exercise) or definition(exercise, students_cells)
    other_code = [source for source in students_cells if source not in answers.values()]
    other_code += [f"# {path}\n{source}" for path, source in judged.modules.items()]

    cells: list[_Cell] = []
    for released in lesson.release["cells"]:
        grade_id = grading(released).get("grade_id", "")
        if grade_id in answers:
            cells += [code_cell(source) | {"id": f"own-{number}"} for number, source in enumerate(other_code)]
            other_code = []  # all of it stands above the first answer
            cells.append({**released, "source": answers[grade_id] or released["source"]})
        elif grade_id in submission.written:
            cells.append({**released, "source": inert(submission.written[grade_id])})
        elif for_marker and grade_id in judged.results:
            cells.append(_with_output(released, judged.results[grade_id].message))
        else:
            cells.append(released)

        if for_marker and grade_id in lesson.outline.questions:
            model_and_rubric = lesson.answer_cells.get(grade_id, "")
            cells.append(markdown_cell(model_and_rubric) | {"id": f"rubric-{len(cells)}"})
    return json.dumps({**lesson.release, "cells": cells})


def _with_output(cell: _Cell, text: str) -> _Cell:
    """The cell, as if it had printed the text."""
    return {**cell, "outputs": [printed(text)]}


# nbformat has these too, but checks each against its schema, which is slow for a class.


def printed(text: str) -> dict[str, Any]:
    return {"output_type": "stream", "name": "stdout", "text": text}


def markdown_cell(source: str) -> _Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code_cell(source: str, outputs: Sequence[dict[str, Any]] = ()) -> _Cell:
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": list(outputs), "execution_count": None}


def inert(answer: str) -> str:
    """A written answer as Markdown that can do nothing: a code block that it cannot close, and then its pictures."""
    text, pictures = split_pictures(answer)
    wrapped = "\n".join(textwrap.fill(line, _LINE_WIDTH) for line in text.splitlines())
    images = [f"![A pasted picture]({address})" for address in pictures]
    return "\n\n".join([fenced(wrapped), *images])
