"""The notebook that Formgrader shows.

Formgrader serves markdown raw, on the instructor's own Jupyter origin. So this is the released lesson with
the student's answers put in as text, and it has none of their markdown, outputs or metadata.
"""

import json
import textwrap
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell

from grader.course.lessons import Lesson, definition, fenced, grading
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.util.markdown import split_pictures


def marking_copy(lesson: Lesson, submission: Submission, judged: Judged, for_marker: bool) -> str:
    """With `for_marker`, it also has each verdict, and each question's model answer and rubric."""
    own = lesson.own_cells(judged.code)
    answers = {grade_id: judged.code_of(name) or definition(name, own) for name, grade_id in lesson.cell_of.items()}
    others = [source for source in own if source not in answers.values()]
    others += [f"# {path}\n{source}" for path, source in judged.modules.items()]
    cells: list[dict[str, Any]] = []
    for cell in lesson.release["cells"]:
        grade_id = grading(cell).get("grade_id", "")
        if grade_id in answers:
            cells += [new_code_cell(source, id=f"own-{n}") for n, source in enumerate(others)]
            others = []
            cell = {**cell, "source": answers[grade_id] or cell["source"]}
        elif grade_id in submission.written:
            cell = {**cell, "source": _inert(submission.written[grade_id])}
        elif grade_id in judged.results and for_marker:
            verdict = {"output_type": "stream", "name": "stdout", "text": judged.results[grade_id].message}
            cell = {**cell, "outputs": [verdict]}
        cells.append(cell)
        if for_marker and grade_id in lesson.outline.questions:
            cells.append(new_markdown_cell(lesson.answer_cells.get(grade_id, ""), id=f"rubric-{len(cells)}"))
    return json.dumps({**lesson.release, "cells": cells})


def _inert(answer: str) -> str:
    """A code block that the text cannot close, and then its pictures."""
    text, pictures = split_pictures(answer)
    wrapped = "\n".join(textwrap.fill(line, 100) for line in text.splitlines())
    return fenced(wrapped) + "".join(f"\n\n![A pasted picture]({one})" for one in pictures)
