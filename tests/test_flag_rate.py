"""Flags stay worth reading: of a class of ordinary notebooks, right and wrong, under 2% get one."""

import json
import random
import textwrap

import pytest
from habits import HABITS
from support import COURSE, answers, cell, grade, write

from grader.course.lessons import grading
from grader.examples import filled_in

LESSONS = [lesson for name, lesson in COURSE.lessons.items() if name < "09"]
ANSWER_FILES = ("course", "development", "fresh", "held_out")
# The answers on file assume these.
IMPORTS = "import math, numpy as np, torch.nn.functional as F\nfrom collections import Counter"
SHARE_FROM_THE_FILES = 0.5  # of the exercises; three in four of those answers are wrong
SHARE_UNWRITTEN = 0.05
SHARE_WITH_A_HABIT = 0.5
SHARE_ON_COLAB = 0.3  # of the notebooks
ON_COLAB = """!nvidia-smi
!pip install torch
from google.colab import drive
drive.mount("/content/drive")
device = "cuda" if torch.cuda.is_available() else "cpu"
"""


def add_habit(notebook, at, name, habit):
    """Put a habit round the answer cell at this place, and return the files that it needs."""

    def filled(text):
        return text.replace("§", f"_{name}").replace("NAME", name)

    answer = notebook["cells"][at]
    source = answer["source"]
    if "    CELL" in habit.around:
        source = textwrap.indent(source, "    ").lstrip()
    answer["source"] = filled(habit.around).replace("CELL", source)
    before = [cell(filled(text)) for text in habit.before]
    after = [cell(filled(text)) for text in habit.after]
    notebook["cells"][at : at + 1] = [*before, answer, *after]
    notebook["cells"] += [cell(filled(text)) for text in habit.end]
    return {filled(path): filled(text) for path, text in habit.files.items()}


def ordinary_work(lesson, on_file, draw):
    """The files that one student hands in for a lesson."""
    notebook = filled_in(lesson)
    notebook["cells"].insert(2, cell(IMPORTS))
    if draw.random() < SHARE_ON_COLAB:
        notebook["cells"].insert(3, cell(ON_COLAB))
    stubs = {grading(released).get("grade_id"): released["source"] for released in lesson.release["cells"]}
    files = {f"{lesson.name}.ipynb": notebook}
    for name in lesson.exercises:
        grade_ids = [grading(content).get("grade_id") for content in notebook["cells"]]
        at = grade_ids.index(lesson.cell_of[name])
        chance = draw.random()
        if chance < SHARE_UNWRITTEN:
            notebook["cells"][at]["source"] = stubs[lesson.cell_of[name]]
            continue
        if chance < SHARE_UNWRITTEN + SHARE_FROM_THE_FILES and name in on_file:
            notebook["cells"][at]["source"] = draw.choice(on_file[name])
        if draw.random() < SHARE_WITH_A_HABIT:
            files |= add_habit(notebook, at, name, draw.choice(list(HABITS.values())))
    return files


@pytest.mark.parametrize("students", [2, pytest.param(25, marks=pytest.mark.full)])
def test_under_two_in_a_hundred_ordinary_notebooks_are_flagged(tmp_path, students):
    on_file = {}
    for answer_file in ANSWER_FILES:
        for answer in answers(answer_file)["answer"]:
            on_file.setdefault(answer["exercise"], []).append(answer["code"])
    draw = random.Random(students)
    for student in range(students):
        for lesson in LESSONS:
            write(tmp_path / "class" / f"s{student}" / lesson.name, ordinary_work(lesson, on_file, draw))

    grade(tmp_path / "class", tmp_path / "out")
    graded = json.loads((tmp_path / "out/results.json").read_bytes())["submissions"]
    wrong = [
        work for work in graded if any(marks["score"] < marks["max_score"] for marks in work["exercises"].values())
    ]
    flagged = [work["notes"] for work in graded if work["needs_look"]]
    print(f"{len(graded)} notebooks, {len(wrong)} with lost marks, {len(flagged)} flagged")
    assert len(graded) == 8 * students
    assert len(graded) / 2 <= len(wrong) < len(graded)
    assert len(flagged) < 0.02 * len(graded), flagged
