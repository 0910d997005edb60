"""What an instructor does during a term, for the tests that follow a graded folder through one."""

import csv
import os
import time
from contextlib import contextmanager

import nbformat
from support import file, here, regrade, results, solved, table

QUESTION = "what_the_bag_loses"  # 2 of lesson 02's 20 marks
DUE = ("--due", "2027-01-31", "--late-penalty", 10)  # so the Nth of February costs 2N marks
ZONES = {"New York": "EST5EDT", "UTC": "UTC0", "Tokyo": "JST-9"}


def answering(text, *, right=True):
    """A notebook with this written answer, whose code earns 18 marks, or else 10."""
    bodies = {} if right else {"cbow_forward": "return W_out.sum() * 0"}
    return solved(**bodies, **{QUESTION: text})


def sent(folder, student, notebook, when="2027-01-30", name="x.ipynb"):
    """A file as Blackboard names it."""
    return file(folder, f"HW_{student}_attempt_{when}-10-00-00_{name}", notebook)


def adjust(out, text, *options, name="adjustments.csv", code=0):
    return regrade(out, "--adjustments", file(out.parent, name, text), *options, code=code)


def flagged(out):
    """The notes of each student who needs a look, as one text."""
    return {student: " ".join(result["notes"]) for student, result in results(out).items() if result["needs_look"]}


def on_the_sheet(out):
    """The rows of a new marking sheet, by their answer."""
    if "answers to mark" not in here("sheets", out, "--split", 1):
        return {}
    return {row["answer"]: row for row in table(out / "marking/marker-1.csv")}


def fill_in(path, rows, marks):
    """Save a sheet with these marks, which are by answer."""
    filled = [{**row, "mark": marks.get(row["answer"], ""), "marker": "Mo"} for row in rows]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(filled[0]))
        writer.writeheader()
        writer.writerows(filled)
    return path


def mark_on_a_sheet(out, marks):
    sheet = fill_in(out.parent / "marker-1.csv", on_the_sheet(out).values(), marks)
    return here("export", out, "--marks", sheet)


def set_questions_maximum(course, marks):
    """Change what lesson 02's written answer is out of, in a course from `cbow init`."""
    path = course / "solutions/02_forward/02_forward.ipynb"
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.metadata.get("nbgrader", {}).get("grade_id") == QUESTION:
            cell.metadata.nbgrader.points = marks
    nbformat.write(notebook, path)


@contextmanager
def computer_in(place):
    before = os.environ.get("TZ")
    os.environ["TZ"] = ZONES[place]
    time.tzset()
    try:
        yield
    finally:
        del os.environ["TZ"]
        if before is not None:
            os.environ["TZ"] = before
        time.tzset()
