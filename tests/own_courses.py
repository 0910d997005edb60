"""Courses as an outside instructor would write them: a file of exercises, and a lesson that is made to fit it."""

import ast
import re
import textwrap

from support import cell, write

from checker.trying import try_answer
from grader.authoring import Exercise, Values
from grader.course.keys import make_key
from grader.publish.proof import as_students_have_it

LESSON = "01_own"
NOTEBOOK = f"{LESSON}/{LESSON}.ipynb"
IMPORTS = "from grader.authoring import Exercise, Mistake, Script, Values, returns, unchanged\n"


def definitions(source):
    """The source of each function and class, by its name."""
    tree = ast.parse(textwrap.dedent(source))
    return {node.name: ast.unparse(node) for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def _with_markers(source):
    """A definition in which the body of the function, or of each method, is marked as the solution."""
    pattern = r"(?m)^( *)def .*\n((?:\1 .*\n)+)"

    def marked(found):
        head = found[0].removesuffix(found[2])
        return f"{head}{found[1]}    ### BEGIN SOLUTION\n{found[2]}{found[1]}    ### END SOLUTION\n"

    return re.sub(pattern, marked, f"{source}\n")


def graded_cell(source, grade_id, **flags):
    metadata = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "grade_id": grade_id}
    return {**cell(source), "metadata": {"nbgrader": metadata | flags}}


def lesson(answers, setup="", kit="checker"):
    """A lesson with these solutions, by name, each worth one mark."""
    cells = [cell("# Own", "markdown"), cell(f"from {kit} import check, validate\n{textwrap.dedent(setup)}")]
    for name, source in answers.items():
        hidden = f"from grader import hidden_test\nhidden_test('{name}', globals())"
        test = f"validate('{name}', globals())\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells.append(graded_cell(_with_markers(source), f"{name}-answer", solution=True))
        cells.append({**cell(f"check({name})"), "metadata": {"tags": ["demo"]}})
        cells.append(graded_cell(test, name, grade=True, locked=True, points=1))
    cells = [{**content, "id": f"cell-{number}"} for number, content in enumerate(cells)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def write_course(folder, source, names, *, setup="", kit="checker", files=None):
    """A course whose lesson's solutions are its references. `setup` is given to students, and to the references."""
    own_files = {
        "course.toml": f'id = "own"\ntitle = "Own"\nkit = "{kit}"',
        "nbgrader_config.py": "from grader.stock import configure_course\nconfigure_course(get_config(), __file__)",
        "exercises/term.py": "SEED = 1",
        "exercises/own.py": IMPORTS + textwrap.dedent(setup) + textwrap.dedent(source),
        f"solutions/{NOTEBOOK}": lesson({name: definitions(source)[name] for name in names}, setup, kit),
    }
    return write(folder, own_files | (files or {}))


def answered(release, answers):
    """A released notebook with these definitions in its answer cells."""
    cells = []
    for released in release["cells"]:
        name = released["metadata"].get("nbgrader", {}).get("grade_id", "").removesuffix("-answer")
        is_answer = released["metadata"].get("nbgrader", {}).get("solution") and name in answers
        cells.append({**released, "source": answers[name]} if is_answer else released)
    return {**release, "cells": cells}


def verdict_on(got, wanted, *criteria, part=None, **settings):
    """The verdict on an answer that returns `got`, where the reference returns `wanted`."""

    def result():
        return wanted

    exercise = Exercise(result, [Values("the result", 1, lambda draw: [()], part=part), *criteria], **settings)
    return try_answer(as_students_have_it(make_key(exercise)), lambda: got)
