"""The notebook that Formgrader shows for an nbgrader assignment: its notebooks end to end, with the student's work.

As in marking_copy.py, nothing of the student's is there as Markdown or HTML.
"""

import json
from collections.abc import Sequence
from typing import Any

from grader.course.joined import JoinedLesson
from grader.course.lessons import RawCell, grading
from grader.execution.protocol import Output
from grader.intake.values import Submission
from grader.marking.results import Judged, Observed
from grader.store.marking_copy import code_cell, inert, markdown_cell, printed
from grader.util.markdown import fenced, is_picture


def notebook_copy(lesson: JoinedLesson, submission: Submission, judged: Judged, *, for_marker: bool) -> str:
    """The notebook's JSON. With `for_marker`, it also has outputs, verdicts and model answers."""
    observed = judged.observed or Observed()
    questions = {question.id: question for question in lesson.questions}
    cells = []
    for released in lesson.release["cells"]:
        grade_id = grading(released).get("grade_id", "")
        question = questions.get(grade_id)
        written = submission.written.get(grade_id, "")
        outputs = _as_outputs(observed.shown.get(grade_id, ())) if for_marker else []
        code = observed.answers.get(grade_id)

        if for_marker and grade_id in judged.results:
            result = judged.results[grade_id]
            cells.append({**released, "outputs": [printed(f"{result.message}\n{result.detail}")]})
        elif code is not None and written in ("", fenced(code, "python")):
            cells.append({**released, "source": code, "outputs": outputs})
        elif question and written:
            cells += _with_answer(released, written, outputs, is_in_place=question.form == "words")
        else:
            cells.append(released)
        if for_marker and question and question.source:
            cells.append(markdown_cell(f"**Model answer**\n\n{question.source}"))

    shown = [*observed.answers.values(), *submission.written.values()]
    others = [source for source in lesson.own_cells(judged.code) if not any(source in text for text in shown)]
    others += [f"# {path}\n{source}" for path, source in judged.modules.items()]
    if others:
        cells += [markdown_cell("## The rest of the student's code"), *(code_cell(source) for source in others)]
    return json.dumps({**lesson.release, "cells": cells})


def _with_answer(released: RawCell, written: str, outputs: list[dict[str, Any]], *, is_in_place: bool) -> list[RawCell]:
    """A question's cell and its answer, which takes the cell's place or else follows it."""
    cells = [{**released, "source": inert(written)}] if is_in_place else [released, markdown_cell(inert(written))]
    return [*cells, code_cell("# The output of that code", outputs)] if outputs else cells


def _as_outputs(shown: Sequence[Output]) -> list[dict[str, Any]]:
    outputs = []
    for output in shown:
        if output.kind == "picture" and is_picture(output.text):
            media_type, _, content = output.text.removeprefix("data:").partition(";base64,")
            outputs.append({"output_type": "display_data", "data": {media_type: content}, "metadata": {}})
        else:
            outputs.append(printed(output.in_words))
    return outputs
