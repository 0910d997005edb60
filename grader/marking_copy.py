"""The notebook that Formgrader shows.

Formgrader serves markdown raw, on the instructor's own Jupyter origin. So this is the released lesson with
the student's answers put in as text, and it has none of their markdown, outputs or metadata.
"""

import json
import re
import textwrap
from typing import Any

from grader.lessons import Lesson, grading
from grader.values import Judged, Submission


def marking_copy(lesson: Lesson, submission: Submission, judged: Judged, for_marker: bool) -> str:
    """With `for_marker`, it also has each verdict, and each question's model answer and rubric."""
    own = lesson.own_cells(judged.code)
    answers = {
        grade_id: lesson.definition(name, own)
        for name in lesson.exercises
        for grade_id, source in lesson.answer_cells.items()
        if f"def {name}(" in source
    }
    others = [source for source in own if source not in answers.values()]
    cells: list[dict[str, Any]] = []
    for cell in lesson.release["cells"]:
        grade_id = grading(cell).get("grade_id", "")
        if grade_id in answers:
            cells += [_new("code", f"own-{n}", source) for n, source in enumerate(others)]
            others = []
            cell = {**cell, "source": answers[grade_id] or cell["source"]}
        elif grade_id in submission.written:
            cell = {**cell, "source": _inert(submission.written[grade_id])}
        elif grade_id in judged.results and for_marker:
            verdict = {"output_type": "stream", "name": "stdout", "text": judged.results[grade_id].message}
            cell = {**cell, "outputs": [verdict]}
        cells.append(cell)
        if for_marker and grade_id in lesson.outline.questions:
            cells.append(_new("markdown", f"rubric-{len(cells)}", lesson.answer_cells.get(grade_id, "")))
    return json.dumps({**lesson.release, "cells": cells})


def _new(kind: str, cell_id: str, source: str) -> dict[str, Any]:
    cell = {"cell_type": kind, "id": cell_id, "metadata": {}, "source": source}
    return {**cell, "execution_count": None, "outputs": []} if kind == "code" else cell


def _inert(text: str) -> str:
    """A code block that the text cannot close."""
    wrapped = "\n".join(textwrap.fill(line, 100) for line in text.splitlines())
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", wrapped))])
    return f"{fence}text\n{wrapped}\n{fence}"
