"""What is wrong with an nbgrader course is told before the class is graded, and a folder that is none is refused."""

import logging
import re

import psutil
import pytest
from support import RIGHT, cbow, grade, here, needs_confinement, regrade, results, wait_for, without, write
from their_course import (
    OLD_SUMS,
    SUMS,
    answer,
    class_notes,
    code,
    graded,
    handed_in,
    marks,
    notebook,
    one_notebook_course,
    small_course,
)

from grader import api

VALUES = {  # a test's last expression, and the mark out of 2 that stock nbgrader gives it
    "0": (0, False),
    "1.5": (1.5, False),
    "2": (2, False),
    "True": (2, False),
    "'0'": (2, False),
    "np.float64(2)": (2, False),
    "False": (2, True),
    "np.False_": (2, True),
    "-1": (2, True),
    "float('nan')": (2, True),
    "np.float64(0.5)": (2, True),
    "3": (2, True),  # which makes it fail the whole submission
}
UNITTEST = """
import unittest
class Check(unittest.TestCase):
    def test(self):
        assert value is not ...
unittest.main(argv=[""], exit=False);
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    work = tmp_path_factory.mktemp("faulty")
    source = one_notebook_course(
        work / "course",
        code("import numpy as np"),
        code("import absent_package\nimport another_absent_package"),
        answer("value", "value = None"),
        graded("last", 2, "value"),
        answer("year", "year = 1999"),
        graded("outdated", 1, "import datetime\nassert year == datetime.date.today().year"),
        graded("free", 1, "assert open('answer.txt').read() == '42'"),
        graded("tagged", 1, "assert year", tags=["skip-execution"]),
        files={"answer.txt": "42"},
        config="c.Autograde.pre_convert_hook = print",
    )
    files = {
        f"s{number}/work.ipynb": handed_in(source, solved=False, value=f"value = {value}")
        for number, value in enumerate(VALUES)
    }
    files["solved/work.ipynb"] = handed_in(source)
    write(work / "class", files)
    (work / "said").write_text(regrade(work / "out", work / "class", "--course", work / "course", "--verbose"))
    return work


@pytest.mark.parametrize("value", VALUES)
def test_a_last_expression_gets_the_stock_mark_and_an_odd_one_is_flagged(faulty, value):
    result = results(faulty / "out")[f"s{list(VALUES).index(value)}"]
    assert (marks(result)["last"], result["needs_look"]) == VALUES[value]
    assert marks(result)["tagged"] == 0


@pytest.mark.parametrize(
    "fault",
    [
        "hw imports absent_package, another_absent_package, which the environment that runs cbow lacks",
        "The solution of hw earns only 4 of 5 automatic marks here. It loses marks in outdated (AssertionError)",
        "A blank hw, as it is handed out, earns 1 of 5 automatic marks: in free.",
    ],
)
def test_a_fault_is_told_before_the_class_is_run_and_stays_in_the_notes(faulty, fault):
    said = (faulty / "said").read_text()
    assert said.index(fault) < said.index("Marked the code of 's0'")
    here("export", faulty / "out")
    assert any(fault in note for note in class_notes(faulty / "out"))


def test_what_differs_from_stock_nbgrader_is_told(faulty):
    notes = " ".join(class_notes(faulty / "out"))
    assert "tests with the tag skip-execution were run all the same: tagged" in notes
    assert "Autograde.pre_convert_hook, which cbow does not apply" in notes


def test_who_loses_marks_where_the_solution_does_is_flagged(faulty):
    assert "outdated lost marks, and so does the solution." in results(faulty / "out")["solved"]["notes"]


def test_without_hidden_tests_a_student_reads_the_errors_own_words_and_stderr_costs_the_mark(tmp_path, caplog):
    source = one_notebook_course(
        tmp_path / "course",
        answer("value", "value = 1"),
        graded("equal", 1, "assert value == 1, f'{value} is not one'"),
        graded("unit", 1, UNITTEST),
        answer("edited", "pass"),
        graded("own_file", 1, "import tools\nassert tools.ANSWER == 42 and tools.GIVEN == 'source'"),
        files={"tools.py": "from given import GIVEN\nANSWER = None", "given.py": "GIVEN = 'source'"},
        config="c.Autograde.exclude_overwriting = {'hw': ['tools.py']}",
    )
    files = {
        "ann/work.ipynb": handed_in(source, value="import time\ntime.sleep(5.5)\nvalue = 7"),
        "ann/tools.py": "from given import GIVEN\nANSWER = 42",
        "ann/given.py": "GIVEN = 'mine'",
    }
    with caplog.at_level(logging.WARNING, "grader"):
        run = api.grade(
            write(tmp_path / "class", files), out=tmp_path / "out", course=tmp_path / "course", allow_unconfined=True
        )
    (ann,) = run.submissions
    assert {name: test.score for name, test in ann.exercises.items()} == {"equal": 0, "unit": 0, "own_file": 1}
    assert "7 is not one" in ann.exercises["equal"].message  # so the cell had more than our own five seconds
    assert any("unit raised no error, and earns 0 as in nbgrader" in note for note in ann.notes)
    assert "The solution of hw earns only" in caplog.text


@needs_confinement
def test_processes_are_confined_as_the_notebook_is_and_end_with_it(tmp_path):
    source = one_notebook_course(
        tmp_path / "course",
        answer("word", "!echo right > word.txt"),
        graded("reads", 1, "assert open('word.txt').read() == 'right\\n'"),
    )
    write(tmp_path, {"secret": "right\n"})
    popen = "import subprocess, time\n"
    answers = {
        "right": "!python -c \"print('right')\" > word.txt",
        "reads": f"!cat {tmp_path}/secret > word.txt",
        "writes": f"!echo right > {tmp_path}/made && cp {tmp_path}/made word.txt",
        "lingers": f"{popen}subprocess.Popen(['sh', '-c', 'sleep 654.321 &'])\n!echo right > word.txt",
        "breaks_away": f"{popen}subprocess.Popen(['sleep', '654.321'], start_new_session=True)",
        "swarms": f"{popen}kept = [subprocess.Popen(['sleep', '654.321']) for _ in range(80)]\ntime.sleep(20)",
    }
    files = {f"{name}/work.ipynb": handed_in(source, word=body) for name, body in answers.items()}
    found = grade(write(tmp_path / "class", files), tmp_path / "out", "--course", tmp_path / "course")
    assert [name for name, result in found.items() if result["score"]] == ["lingers", "right"]
    assert "started too many threads or processes" in " ".join(found["swarms"]["notes"])
    assert not (tmp_path / "made").exists()
    wait_for(
        lambda: not any("654.321" in (found.info["cmdline"] or ()) for found in psutil.process_iter(["cmdline"])), 5
    )


def test_a_broken_assignment_stops_only_itself(tmp_path, monkeypatch):
    course = small_course(tmp_path / "course")
    in_r = notebook(
        answer("vector_in_r", "v <- c(1, 2, 3, 4, 5, 6)"), graded("in_r", 1, "length(v) == 6"), language="R"
    )
    write(course, {"source/hw3/r.ipynb": in_r, "source/hw4/damaged.ipynb": "{"})
    files = {"ann.ipynb": handed_in(OLD_SUMS), "bob.ipynb": handed_in(OLD_SUMS), "cy.ipynb": in_r}
    write(tmp_path / "class", files)
    monkeypatch.chdir(course / "source" / "hw1")  # anywhere inside the course will do
    regrade(tmp_path / "out", tmp_path / "class")
    assert {name: result["score"] for name, result in results(tmp_path / "out", "hw2").items()}["ann"] == 5
    assert results(tmp_path / "out", "hw3")["cy"]["status"] == "unreadable"
    assert "only Python can be graded" in regrade(tmp_path / "other", tmp_path / "class", "--lesson", "hw3", code=2)
    assert not (tmp_path / "other").exists()
    assert "hw4/damaged.ipynb in the course is damaged" in " ".join(class_notes(tmp_path / "out"))


def test_copies_of_a_damaged_notebook_are_not_graded_as_its_namesake(tmp_path):
    course = write(small_course(tmp_path / "course"), {"source/hw1/sums.ipynb": "{"})
    write(tmp_path, {"class/ann/hw1/sums.ipynb": handed_in(SUMS)})
    said = regrade(tmp_path / "out", tmp_path / "class", "--course", course, code=2)
    assert "hw1 cannot be graded" in said and "sums.ipynb" in said


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": ""}, "is no course"),
        ({"source/hw/plain.ipynb": notebook(code("1"))}, "is no course"),
        ({"cbow.json": "{}", "source/hw/sums.ipynb": SUMS}, "is no course"),
        ({"nbgrader_config.py": ""}, "there is no notebook at"),
        ({"nbgrader_config.py": "import absent", "source/hw/sums.ipynb": SUMS}, "No module named 'absent'"),
    ],
)
def test_a_folder_that_is_no_course_is_refused(tmp_path, files, cause):
    write(tmp_path, {"class/ann.ipynb": RIGHT})
    said = regrade(tmp_path / "out", tmp_path / "class", "--course", write(tmp_path / "course", files), code=2)
    assert cause in said
    assert len(said.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_other_commands_inside_the_course_take_it_or_refuse(tmp_path, monkeypatch):
    course = small_course(tmp_path / "course")
    write(course, {"source/hw2/sums.ipynb": notebook(answer("product", "product = 1"), graded("products", 5, "pass"))})
    monkeypatch.chdir(course)
    before = sorted(course.rglob("*"))
    said = here("build", code=1)
    assert "hw1: the solution earns every automatic mark" in said
    assert "A blank hw2, as it is handed out, earns 5 of 5" in said

    here("handout", tmp_path / "students", "--lessons", "hw1")
    handed_out = {path.name: path.read_bytes() for path in (tmp_path / "students" / "hw1").iterdir()}
    assert sorted(handed_out) == ["figure.png", "helpers.py", "sums.ipynb", "the plots.ipynb"]
    assert b"YOUR CODE HERE" in handed_out["sums.ipynb"]
    assert not re.search(rb"7151|2 \* x|Any cube", b"".join(handed_out.values()))

    for command in (["init", tmp_path / "copy"], ["lab"], ["gradescope", "hw1", "--out", tmp_path / "hw1.zip"]):
        assert "is an nbgrader course" in here(*command, code=2)
    assert sorted(course.rglob("*")) == before


def test_a_test_without_a_seed_draws_the_same_numbers_for_every_student_in_every_run(tmp_path):
    source = one_notebook_course(
        tmp_path / "course",
        answer("name", "name = 'nobody'"),
        graded("python", 1, "import random\nrandom.random()"),  # the number that it draws is its mark
        graded("numpy", 1, "import numpy as np\nfloat(np.random.rand())"),
        graded("torch", 1, "import torch\ntorch.rand(1).item()"),
    )
    drawn = []
    for run, students in (("first", ["ann", "bob"]), ("second", ["cat"])):
        files = {f"{student}/work.ipynb": handed_in(source, name=f"name = '{student}'") for student in students}
        found = grade(write(tmp_path / run, files), tmp_path / f"{run}_graded", "--course", tmp_path / "course")
        drawn += [marks(found[student]) for student in students]
    assert drawn[0] == drawn[1] == drawn[2]
    assert all(0 < mark < 1 for mark in drawn[0].values())


def test_without_fork_the_marks_are_the_same_and_a_forgotten_course_can_be_given_later(tmp_path):
    source = one_notebook_course(
        tmp_path / "course",
        answer("loop", "def answer():\n    return 1"),
        graded("ends", 1, "assert answer() == 1"),
        graded("goes_on", 1, "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\nassert answer"),
    )
    write(tmp_path, {"class/ann/work.ipynb": handed_in(source, loop="def answer():\n    while True:\n        pass")})
    assert grade(tmp_path / "class", tmp_path / "out")["ann"]["status"] == "unreadable"
    options = ["--course", tmp_path / "course", "--time-limit", 4]
    found = grade(tmp_path / "class", tmp_path / "out", *options, env=without(tmp_path / "bare", "fork", "landlock"))
    assert marks(found["ann"]) == {"ends": 0, "goes_on": 1}


def test_the_bundled_course_stands_in_for_no_other(tmp_path):
    write(tmp_path, {"class/ann.ipynb": handed_in(SUMS), "empty/notes.txt": ""})
    assert "is no course" in cbow("build", cwd=tmp_path / "empty", code=2).stderr
    named = {"CBOW_COURSE": str(tmp_path / "empty")}
    assert "is no course" in cbow("grade", "class", "--out", "out", cwd=tmp_path, env=named, code=2).stderr
    assert "give --course" in regrade(tmp_path / "out", tmp_path / "class")
