"""A single file's set-up cell is left out of the code that is graded, whatever the course is called."""

import json

import pytest

from grader.course.manifest import Manifest
from grader.course.outline import Cell, Outline
from grader.intake.documents import read_document
from grader.intake.recognising import Recogniser
from grader.publish.single_file import single_file

OUTLINE = Outline("01_sums", (Cell("code", "def add(a, b):\n    raise NotImplementedError()"),), ("add",), ())
ANSWER = "def add(a, b):\n    return a + b"
STUDENTS_CELL = "# @title Set up data\ndata = [1, 2]"
TITLES = ["the CBOW course", "Data Science 101", "data"]


def set_up_cell(title):
    """The cell as it is published, for a course with this title."""
    notebook = json.loads(single_file(Manifest("sums", title), {"cells": [], "nbformat_minor": 5}, {}, [], data={}))
    return "".join(notebook["cells"][1]["source"])


def code_in(name, text):
    (work,) = Recogniser([OUTLINE]).works(read_document(name, text.encode()), [name])
    return work.code


def in_notebook(*sources):
    return code_in("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}))


def in_script(*sources):
    return code_in("a.py", "\n\n".join(sources))


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize("graded", [in_notebook, in_script])
def test_the_cell_is_left_out_and_an_import_added_to_it_is_kept(graded, title):
    assert graded(set_up_cell(title), ANSWER) == (ANSWER,)
    assert graded(f"# By me\n{set_up_cell(title)}\nimport math", ANSWER) == ("import math", ANSWER)


@pytest.mark.parametrize("title", TITLES)
def test_a_students_cell_with_a_like_title_is_kept_on_either_side_of_it(title):
    for sources in ([STUDENTS_CELL, set_up_cell(title)], [set_up_cell(title), STUDENTS_CELL], [STUDENTS_CELL]):
        assert in_notebook(*sources, ANSWER) == (STUDENTS_CELL, ANSWER)
        assert in_script(*sources, ANSWER) == ("data = [1, 2]", ANSWER)


def test_a_students_title_does_not_stand_in_for_a_deleted_one():
    untitled = set_up_cell("Sums").partition("\n")[2]
    assert in_script(STUDENTS_CELL, untitled, ANSWER) == ("data = [1, 2]", ANSWER)


@pytest.mark.parametrize("title", TITLES)
def test_a_cell_that_was_cut_short_is_still_left_out(title):
    assert in_notebook(set_up_cell(title).removesuffix("del set_up_course"), ANSWER) == (ANSWER,)


def test_without_the_code_only_a_title_that_names_a_course_and_no_more_is_ours():
    assert in_notebook("# @title Set up the CBOW course\nx = 1 / 0", ANSWER) == (ANSWER,)
    for title in ("the course", "the course data", "the CBOW course data"):
        students_cell = f"# @title Set up {title}\nx = 1"
        assert in_notebook(students_cell, ANSWER) == (students_cell, ANSWER)
