"""Ordinary nbgrader courses, written as an instructor who has never heard of cbow would write them."""

import copy
import json
import re
import textwrap

from support import write

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def _cell(kind, source, grade_id=None, tags=(), **roles):
    cell = {"cell_type": kind, "metadata": {}, "source": textwrap.dedent(source).strip("\n")}
    if kind == "code":
        cell |= {"outputs": [], "execution_count": None}
    if grade_id:
        defaults = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        cell["metadata"]["nbgrader"] = {**defaults, "grade_id": grade_id, **roles}
    if tags:
        cell["metadata"]["tags"] = list(tags)
    return cell


def text(source):
    return _cell("markdown", source)


def code(source, tags=()):
    return _cell("code", source, tags=tags)


def locked(grade_id, source):
    return _cell("code", source, grade_id, locked=True)


def answer(grade_id, source):
    return _cell("code", source, grade_id, solution=True)


def graded(grade_id, points, source, tags=()):
    return _cell("code", source, grade_id, tags, grade=True, locked=True, points=points)


def question(grade_id, points, source, kind="markdown"):
    return _cell(kind, source, grade_id, grade=True, solution=True, points=points)


def task(grade_id, points, source):
    return _cell("markdown", source, grade_id, task=True, locked=True, points=points)


def notebook(*cells, kernel="python3", language="python", schema=3):
    cells = copy.deepcopy(list(cells))
    for cell in cells:
        if "nbgrader" in cell["metadata"]:
            cell["metadata"]["nbgrader"]["schema_version"] = schema
    metadata = {"kernelspec": {"name": kernel, "display_name": kernel, "language": language}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}


def grade_id(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def handed_in(source, solved=True, **answers):
    """A student's copy of a notebook that has no solution regions. `answers` replace cells' text, by grade id."""
    copied = copy.deepcopy(source)
    for cell in copied["cells"]:
        cell["source"] = re.sub(r"### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS\n?", "", cell["source"], flags=re.S)
        cell["source"] = re.sub(r"=== BEGIN MARK SCHEME.*?END MARK SCHEME ===\n?", "", cell["source"], flags=re.S)
        cell["source"] = cell["source"].rstrip("\n")
        if not solved and cell["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = STUB if cell["cell_type"] == "code" else "YOUR ANSWER HERE"
        cell["source"] = answers.get(grade_id(cell), cell["source"])
    return copied


def position(copied, wanted):
    return [grade_id(cell) for cell in copied["cells"]].index(wanted)


def with_cell(copied, cell, below):
    copied["cells"].insert(position(copied, below) + 1, cell)
    return copied


def without_cell(copied, wanted):
    del copied["cells"][position(copied, wanted)]
    return copied


def without_metadata(copied):
    return {**copied, "cells": [{**cell, "metadata": {}} for cell in copied["cells"]]}


def marks(result):
    return {name: item["score"] for name, item in (result["exercises"] | result["questions"]).items()}


def class_notes(out):
    return json.loads((out / "results.json").read_bytes())["notes"]


# A small course: hw1 has two notebooks, and hw2 is last year's copy of its first.

SECRET = "assert double(7151) == 14302"
SUMS = notebook(
    text("# Sums\n\nThis notebook is about doubling numbers, and then adding them up."),
    locked("numbers", "numbers = [1, 2, 3]"),
    text("Write `double`, which gives twice its argument."),
    answer("double", "def double(x):\n    return 2 * x"),
    graded("doubles", 2, f"assert double(2) == 4\n### BEGIN HIDDEN TESTS\n{SECRET}\n### END HIDDEN TESTS"),
    text("Add up the `numbers`, and call the result `total`."),
    answer("total", "total = sum(numbers)"),
    graded("totals", 1, "assert total == 6"),
    text("## Why\n\nWhy is a doubled number never odd?"),
    question("why", 1, "Because two divides it."),
)
PLOTS = notebook(
    text("# Plots\n\nThis notebook draws the squares of the first few numbers."),
    answer("squares", "squares = [n * n for n in range(4)]"),
    graded("has_squares", 1, "assert squares == [0, 1, 4, 9]"),
    text("Plot the squares, and label the axes."),
    question("plot", 2, "import matplotlib.pyplot as plt\nplt.plot(squares)\nprint('drawn')", kind="code"),
    code("plt.bar(range(4), squares)"),
    task(
        "explore",
        3,
        "Try another power below.\n=== BEGIN MARK SCHEME ===\nAny cube earns all.\n=== END MARK SCHEME ===",
    ),
)
OLD_SUMS = notebook(
    text("# Products\n\nThis notebook is about something else, under the same name."),
    answer("product", "product = 2 * 3 * 4"),
    graded("products", 5, "assert product == 24"),
)


def small_course(folder, config=""):
    files = {
        "source/hw1/sums.ipynb": SUMS,
        "source/hw1/the plots.ipynb": PLOTS,
        "source/hw1/figure.png": b"\x89PNG",
        "source/hw1/helpers.py": "def unused():\n    pass\n",
        "source/hw2/sums.ipynb": OLD_SUMS,
    }
    return write(folder, files | ({"nbgrader_config.py": f"c = get_config()\n{config}\n"} if config else {}))


def one_notebook_course(folder, *cells, files=None, config=""):
    source = notebook(*cells)
    beside = {f"source/hw/{name}": content for name, content in (files or {}).items()}
    write(folder, {"source/hw/work.ipynb": source, "nbgrader_config.py": f"c = get_config()\n{config}\n", **beside})
    return source
