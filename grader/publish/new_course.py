"""`cbow init DIR --empty`: a course of one small lesson in plain Python, for an instructor to build on."""

import json
import re
import secrets
from pathlib import Path
from typing import Any

from grader.course import EXERCISES
from grader.course.lessons import DEMO_TAG, RawCell
from grader.course.manifest import MANIFEST
from grader.publish.course_files import NBGRADER_CONFIG
from grader.publish.handout import write_new_course
from grader.publish.start_page import KERNEL

_LESSON = "01_averages"
_SEEDS = 10**9  # each course gets its own, so that students cannot work out the hidden cases from this file

_MANIFEST = """id = "{id}"
title = {title}

[handout]
requirements = []  # what students must install, such as ["numpy", "pandas"]

[grading]
warm_up = ""  # code that is run once before grading, such as "import numpy, pandas"
"""

_TERM = '''"""The hidden cases are drawn from this seed. Change it each term, and keep it from students."""

SEED = {seed}
'''

_EXERCISE = '''"""The exercises of the first lesson. Every `Exercise` in a file of this folder is found."""

from grader.authoring import Exercise, Mistake, Values, unchanged


def mean(numbers):  # the reference, which gives the exercise its name
    total = sum(numbers)
    return total / len(numbers)


def lists(draw):  # called once for the visible cases, and once for the hidden ones
    cases = []
    for size in (1, 2, 3, 8):
        numbers = [draw.random.randint(-500, 999) / 10 for _ in range(size)]
        cases.append((numbers,))  # a case is a tuple of arguments
    return [*cases, ([0, 2, 2],)]


MEAN = Exercise(
    mean,
    criteria=[Values("the mean", 3, lists), unchanged(1)],
    mistakes=[
        Mistake("not_divided", "This is the total. Divide it by how many numbers there are.", sum),
        Mistake(
            "rounded_down",
            "`//` rounds down. Divide with `/`.",
            lambda numbers: sum(numbers) // len(numbers),
            slip=True,
        ),
    ],
    hints=["`sum` adds up a list, and `len` counts its items."],
)
'''

_INTRODUCTION = """# Averages

**Goal.** Work out the mean of some numbers.

**Time.** 5 minutes."""

_TASK = """## The mean

Write `mean(numbers)`, which returns the total of a list divided by its length.
The list is never empty. Leave it as it is."""

_ANSWER = """def mean(numbers):
    ### BEGIN SOLUTION
    return sum(numbers) / len(numbers)
    ### END SOLUTION"""

_TEST = """validate("mean", globals())
### BEGIN HIDDEN TESTS
from grader import hidden_test

hidden_test("mean", globals())
### END HIDDEN TESTS"""


def start_course(folder: Path) -> None:
    """Write the course into a new folder, from whose name it takes its own."""
    name = folder.resolve().name
    course_id = "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "course"
    title = " ".join(re.findall(r"[^\W_]+", name)) or "course"
    quoted_title = json.dumps(title[0].upper() + title[1:], ensure_ascii=False)
    texts = {
        MANIFEST: _MANIFEST.format(id=course_id, title=quoted_title),
        "nbgrader_config.py": NBGRADER_CONFIG,
        f"{EXERCISES}/term.py": _TERM.format(seed=secrets.randbelow(_SEEDS)),
        f"{EXERCISES}/averages.py": _EXERCISE,
        f"solutions/{_LESSON}/{_LESSON}.ipynb": _notebook(),
    }
    write_new_course(folder, {path: text.encode() for path, text in texts.items()})


def _notebook() -> str:
    cells = [
        _text("introduction", _INTRODUCTION),
        _code("imports", "from checker import check, hint, summary, validate"),
        _text("mean-task", _TASK),
        _code("mean-answer", _ANSWER, nbgrader=_grading("mean_answer", solution=True)),
        _code("mean-check", "check(mean)", tags=[DEMO_TAG]),
        _code("mean-test", _TEST, nbgrader=_grading("mean", grade=True, locked=True, points=4)),
        _code("summary", 'summary("mean")', tags=[DEMO_TAG]),
    ]
    notebook = {"cells": cells, "metadata": {"kernelspec": KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, sort_keys=True) + "\n"


def _text(cell_id: str, source: str) -> RawCell:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": source.splitlines(keepends=True)}


def _code(cell_id: str, source: str, **metadata: Any) -> RawCell:
    return _text(cell_id, source) | {"cell_type": "code", "metadata": metadata, "execution_count": None, "outputs": []}


def _grading(grade_id: str, **roles: Any) -> dict[str, Any]:
    return {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False} | roles
