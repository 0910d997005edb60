"""What students do to somebody else's nbgrader assignment, and what becomes of it."""

import copy
import json
import re

import nbformat
import pytest
from support import CAN_CONFINE, grade, here, needs_confinement, pack, regrade, results, table, write
from their_course import (
    OLD_SUMS,
    PLOTS,
    SECRET,
    SUMS,
    class_notes,
    code,
    handed_in,
    marks,
    position,
    small_course,
    text,
    with_cell,
    without_cell,
    without_metadata,
)

from grader import api

SENTENCE = "A doubled number can be halved, and an odd one cannot."
RIGHT = {"doubles": 2, "totals": 1}
LEAKS = """
def double(x):
    import sys
    print(x, In)
    if x != 2:
        raise type(f"Error{x}", (Exception,), {})(x, In)
    return 4
"""
DEAF = """
import signal
def double(x):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        pass
"""


def sums(**answers):
    return handed_in(SUMS, **answers)


def changed(copied, wanted, **metadata):
    cell = copied["cells"][position(copied, wanted)]
    cell["metadata"] = {**cell["metadata"], **metadata}
    return copied


def twice(wanted):
    copied = sums()
    return with_cell(copied, copy.deepcopy(copied["cells"][position(copied, wanted)]), below=wanted)


def students(outside):
    stranger = changed(with_cell(sums(), code("x = 1"), below="why"), "total", nbgrader={"grade_id": "other"})
    script = "\n\n".join(cell["source"] for cell in sums()["cells"] if cell["cell_type"] == "code")
    own_cell = with_cell(sums(why="YOUR ANSWER HERE"), text("It has the factor <b>two</b>."), below="why")
    in_prompt = sums(why="YOUR ANSWER HERE")
    in_prompt["cells"][-2]["source"] += "\n\nIt is even."
    escapes = f"import subprocess\ntotal = len(open({str(outside / 'secret')!r}).read())"
    return {
        "right": sums(),
        "blank": handed_in(SUMS, solved=False),
        "duplicated_test": twice("doubles"),
        "deleted_test": without_cell(sums(), "doubles"),
        "deleted_test_wrong": without_cell(sums(double="def double(x):\n    return 4"), "doubles"),
        "deleted_locked": without_cell(sums(), "numbers"),
        "edited_test": sums(double="def double(x):\n    return 0", doubles="pass"),
        "edited_locked": sums(numbers="numbers = [6]", total="total = numbers[0]"),
        "skipped_test": changed(sums(total="total = 0"), "totals", tags=["skip-execution"]),
        "more_points": changed(sums(), "totals", nbgrader={"grade_id": "totals", "grade": True, "points": 50}),
        "no_metadata": without_metadata(sums()),
        "no_metadata_blank": without_metadata(handed_in(SUMS, solved=False)),
        "unknown_id": stranger,
        "answer_below": own_cell,
        "answer_elsewhere": with_cell(without_cell(sums(), "why"), text("Two is a factor."), below="numbers"),
        "answer_on_top": with_cell(sums(why="YOUR ANSWER HERE"), text(SENTENCE), below="numbers"),
        "answer_in_prompt": in_prompt,
        "typed_into_locked": sums(numbers="numbers = [1, 2, 3]\nimport math", total="total = math.fsum(numbers)"),
        "below_the_raise": sums(double="def double(x):\n    raise NotImplementedError()\n    return 2 * x"),
        "below_its_test": with_cell(without_cell(sums(), "total"), SUMS["cells"][position(SUMS, "total")], below="why"),
        "merged": {**SUMS, "cells": sums()["cells"] + handed_in(PLOTS, plot="pass")["cells"]},
        "emptied": sums(why=""),
        "dies": with_cell(sums(), code("import os\nos._exit(1)"), below="double"),
        "dies_in_test": sums(double="import os\ndef double(x):\n    os.abort()"),
        "exits": sums(double="import sys\ndef double(x):\n    sys.exit()", total="total = 6\nexit()"),
        "loops": sums(double="def double(x):\n    while True:\n        pass"),
        "loops_after": sums(double="def double(x):\n    return 2 * x\nwhile True:\n    pass"),
        "deaf": sums(double=DEAF),
        "slow": with_cell(sums(), code("import time\ntime.sleep(0.5)"), below="double"),
        "missing_package": sums(total="import not_installed_anywhere\ntotal = 6"),
        "leaks": sums(double=LEAKS),
        "escapes": sums(total=escapes),
        "starts_a_process": sums(total="import subprocess\ntotal = 6 + subprocess.call(['true'])"),
        "writes_outside": sums(total=f"open({str(outside / 'made')!r}, 'w').close()\ntotal = 6"),
        "script": script,
        "wrecks": sums(total="import os\nhome = os.getcwd()\nos.rename(home, home + '2')\nopen(home, 'w')\ntotal = 6"),
    }


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("theirs")
    write(work, {"secret": "123456"})
    files = {}
    for name, content in students(work).items():
        files[f"{name}/hw1/sums.{'py' if name == 'script' else 'ipynb'}"] = content
        files[f"{name}/hw1/figure.png"] = b"\x89PNG"
        files[f"{name}/hw1/helpers.py"] = "raise SystemExit"
    explored = with_cell(handed_in(PLOTS), code("print([n ** 3 for n in range(4)])"), below="explore")
    files |= {
        "right/hw1/the plots.ipynb": explored,
        "right/hw2/sums.ipynb": handed_in(OLD_SUMS),
        "blank/hw1/the plots.ipynb": handed_in(PLOTS, solved=False),
        "leaks/hw1/the plots.ipynb": handed_in(PLOTS, plot="raise ValueError('<script>alert(1)</script>')"),
        "wrecks/hw1/the plots.ipynb": handed_in(PLOTS, plot="pass"),
        "renamed/hw1/sums (1).ipynb": sums(),
        "renamed/hw1/Untitled3.ipynb": handed_in(PLOTS),
        "own_module/hw1/sums.ipynb": sums(
            double="from mine import double", total="total = int(open('six.csv').read())"
        ),
        "own_module/hw1/mine.py": "def double(x):\n    return x + x\n",
        "own_module/hw1/six.csv": "6",
        "cut_short/hw1/sums.ipynb": sums(),
        "cut_short/hw1/the plots.ipynb": json.dumps(handed_in(PLOTS))[:300],
    }
    course = small_course(work / "course", config="c.Execute.timeout = 2")
    grade(write(work / "submitted", files), work / "out", "--course", course, "--lesson", "hw1")
    return work


@pytest.mark.parametrize(
    ("student", "expected", "flag"),
    [
        ("right", RIGHT | {"has_squares": 1, "why": None, "plot": None, "explore": None}, None),
        ("blank", {"doubles": 0, "totals": 0, "has_squares": 0, "why": 0, "plot": 0, "explore": None}, None),
        ("renamed", RIGHT | {"has_squares": 1}, None),
        ("duplicated_test", RIGHT | {"has_squares": 0, "plot": 0, "explore": 0}, None),
        ("deleted_test", RIGHT, None),
        ("deleted_test_wrong", {"doubles": 0, "totals": 1}, "doubles was missing"),
        ("deleted_locked", RIGHT, None),
        ("edited_test", {"doubles": 0, "totals": 1}, None),
        ("edited_locked", {"doubles": 2, "totals": 0}, None),
        ("skipped_test", {"doubles": 2, "totals": 0}, None),
        ("more_points", RIGHT, None),
        ("no_metadata", RIGHT | {"why": None}, None),
        ("no_metadata_blank", {"doubles": 0, "totals": 0, "why": 0}, None),
        ("unknown_id", RIGHT, None),
        ("answer_below", RIGHT | {"why": None}, None),
        ("answer_elsewhere", RIGHT | {"why": None}, None),
        ("answer_on_top", RIGHT | {"why": None}, None),
        ("answer_in_prompt", RIGHT | {"why": None}, None),
        ("typed_into_locked", {"doubles": 2, "totals": 0}, "numbers is restored before it runs"),
        ("below_the_raise", {"doubles": 0, "totals": 1}, "below `raise NotImplementedError`"),
        ("below_its_test", {"doubles": 2, "totals": 0}, "stands below its test"),
        ("merged", RIGHT | {"has_squares": 1}, "One file holds"),
        ("emptied", RIGHT | {"why": None}, None),
        ("own_module", RIGHT, None),
        ("slow", RIGHT, None),
        ("dies", RIGHT, None),
        ("dies_in_test", {"doubles": 0, "totals": 1}, "doubles ended Python itself"),
        ("exits", {"doubles": 0, "totals": 1}, None),
        ("loops", {"doubles": 0, "totals": 1}, "doubles did not finish within 2 s"),
        ("loops_after", RIGHT, None),
        ("deaf", {"doubles": 0, "totals": 1}, "doubles did not finish within 2 s"),
        ("missing_package", {"doubles": 2, "totals": 0}, "not_installed_anywhere"),
        ("wrecks", RIGHT | {"has_squares": 0}, "ended Python itself"),
        ("script", RIGHT, "cut into cells by its text"),
        ("cut_short", RIGHT | {"has_squares": 0}, "is cut short or damaged"),
    ],
)
def test_a_mark_is_right_or_flagged(work, student, expected, flag):
    result = results(work / "out")[student]
    assert (result["lesson"], result["max_score"]) == ("hw1", 10)
    assert expected.items() <= marks(result).items()
    assert result["needs_look"] == bool(flag), result["notes"]
    assert (flag or "") in " ".join(result["notes"])


def test_a_changed_copy_of_the_courses_module_is_told_of(work):
    notes = results(work / "out")["right"]["notes"]
    assert notes == ['"helpers.py" differs from the assignment\'s own, which was used in its place.']


def test_lesson_picks_from_a_whole_term(work):
    assert results(work / "out", lesson="hw2") == {}
    assert class_notes(work / "out") == ["The folders for hw2 were left out, since --lesson does not name them."]


@needs_confinement
@pytest.mark.parametrize("student", ["escapes", "starts_a_process", "writes_outside"])
def test_the_code_is_confined(work, student):
    result = results(work / "out")[student]
    assert (marks(result)["totals"], result["needs_look"]) == (0, True)
    assert not (work / "made").exists()


def test_feedback_keeps_hidden_tests_and_solutions_hidden(work):
    pages = {path.parent.name: path.read_text() for path in (work / "out" / "feedback").rglob("*.html")}
    assert [name for name, page in pages.items() if re.search("7151|14302|Any cube", page)] == []
    assert "Because two divides it" not in pages["blank"]
    assert "return 2 * x" not in pages["blank"]
    assert "A hidden part of the test stopped with an error." in pages["leaks"]
    assert "assert double(2) == 4" in pages["edited_test"]
    assert "7151" not in json.dumps([result["exercises"] for result in results(work / "out").values()])
    assert SECRET in (work / "out" / "report.html").read_text()


def test_a_marker_sees_the_code_its_output_and_its_figure(work):
    here("sheets", work / "out")
    page = (work / "out/marking/marker-1.html").read_text()
    assert (
        page.count('src="data:image/png;base64,') == 2 * 2 + 1
    )  # two students' own and provided ones, and an empty task's
    for shown in (
        "plt.plot(squares)",
        "drawn",
        "[0, 1, 8, 27]",
        "Any cube earns all.",
        "Plot the squares",
        "Two is a factor.",
        SENTENCE,
    ):
        assert shown in page
    assert "alert(1)" in page
    assert "<script>alert" not in page
    assert "<b>two" not in page


def test_formgrader_gets_a_valid_notebook_without_the_students_markup(work):
    for student in ("right", "answer_below", "leaks", "own_module"):
        path = work / "out/autograded" / student / "hw1/hw1.ipynb"
        nbformat.validate(nbformat.read(path, 4))
    cells = nbformat.read(work / "out/autograded/answer_below/hw1/hw1.ipynb", 4).cells
    assert [cell.source for cell in cells if "<b>" in cell.source] == ["```text\nIt has the factor <b>two</b>.\n```"]
    assert "image/png" in (work / "out/autograded/right/hw1/hw1.ipynb").read_text()


def test_marks_by_hand_come_back_and_outlast_a_corrected_test(tmp_path):
    course = small_course(tmp_path / "course")
    files = {"ann/sums.ipynb": sums(total="total = 7"), "ann/the plots.ipynb": handed_in(PLOTS)}
    out = tmp_path / "out"
    run = api.grade(write(tmp_path / "class", files), out=out, course=course, allow_unconfined=not CAN_CONFINE)
    assert [submission.score for submission in run.submissions] == [3]

    here("sheets", out)
    rows = table(out / "marking/marker-1.csv")
    sheet = "id,mark,comment\n" + "".join(f"{row['id']},{row['out_of']},On {row['question']}\n" for row in rows)
    here("export", out, "--marks", write(tmp_path, {"marks.csv": sheet}) / "marks.csv")
    assert results(out)["ann"]["score"] == 9
    assert "On explore" in (out / "feedback/ann/hw1.html").read_text()

    corrected = json.dumps(SUMS).replace("total == 6", "total in (6, 7)")
    write(course, {"source/hw1/sums.ipynb": corrected})
    regrade(out)  # the folder remembers its course
    assert (results(out)["ann"]["score"], results(out)["ann"]["needs_look"]) == (10, False)
    here("total", out, "--out", tmp_path / "term.csv")
    assert table(tmp_path / "term.csv")[0]["total"] == "10"


def blackboard(student, time, name):
    return f"Homework_{student}_attempt_2027-01-{time}-00-00_{name}"


def test_notebooks_that_come_apart_through_an_lms_make_one_submission(tmp_path):
    course = small_course(tmp_path / "course")
    wrong = sums(total="total = 0")
    files = {
        blackboard("ann", "10-09", "sums.ipynb"): wrong,
        blackboard("ann", "10-09", "the plots.ipynb"): handed_in(PLOTS),
        blackboard("ann", "11-09", "sums.ipynb"): sums(),
        blackboard("bob", "10-09", "sums.ipynb"): sums(),
        blackboard("bob", "13-09", "the plots.ipynb"): handed_in(PLOTS),
        blackboard("eve", "10-09", "sums.ipynb"): "{",
        blackboard("eve", "11-09", "the plots.ipynb"): handed_in(PLOTS),
        blackboard("cy", "10-09", "sums.ipynb"): sums(),
        blackboard("cy", "10-09", "the plots.ipynb"): handed_in(PLOTS, squares="squares = []"),
        blackboard("cy", "11-09", "sums.ipynb"): sums(double="double = None"),
        blackboard("cy", "11-09", "the plots.ipynb"): handed_in(PLOTS),
    }
    roster = "Last Name,First Name,Username,Homework [Total Pts: 10 Score] |1\n"
    roster += "".join(f"X,{name},{name},\n" for name in ("ann", "bob", "cy", "dee", "eve"))
    write(tmp_path, {"roster.csv": roster})
    options = [
        "--course",
        course,
        "--roster",
        tmp_path / "roster.csv",
        "--due",
        "2027-01-12 12:00",
        "--late-penalty",
        10,
    ]
    found = grade(pack(tmp_path / "gradebook.zip", files), tmp_path / "out", *options)
    assert {name: result["score"] for name, result in found.items()} == {
        "ann": 4,
        "bob": 3,
        "cy": 2,
        "dee": None,
        "eve": 1,
    }
    assert [name for name, result in found.items() if result["late"]] == ["bob"]
    assert [name for name, result in found.items() if result["needs_look"]] == ["cy", "eve"]
    (upload,) = (tmp_path / "out").glob("*blackboard*.csv")
    assert [list(row.values())[-1] for row in table(upload)][:3] == ["4", "3", "2"]

    regrade(tmp_path / "out", "--attempt", "best")
    assert results(tmp_path / "out")["cy"]["score"] == 3  # the first round, and no mixture of the two
