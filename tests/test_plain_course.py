"""The checker and the grader know no course: a small one in plain Python works with torch and NumPy blocked."""

import pkgutil
import re
import sys

import pytest
from own_courses import graded_cell
from support import ROOT, cbow, cell, empty_environment, grade, here, pip_install, results, run, write

import checker
import grader
from grader.course.lessons import Lesson, read_notebook
from grader.examples import filled_in

LESSON = "01_counting"
MANIFEST = 'id = "stats-101"\ntitle = "Averages, by \\"hand\\""\n'
EXERCISES = """
from grader.authoring import Exercise, Mistake, Values, unchanged

def mean(numbers):
    return sum(numbers) / len(numbers)

def spread(numbers):
    centre = mean(numbers)
    return sum(abs(x - centre) for x in numbers) / len(numbers)

def lists(draw):
    return [([draw.random.randint(1, 99) for _ in range(size)],) for size in (2, 3, 6)]

MEAN = Exercise(
    mean,
    [Values("the mean", 3, lists), unchanged(1)],
    mistakes=[Mistake("not_divided", "Divide by how many there are.", sum)],
    hints=["Add them up first."],
)
SPREAD = Exercise(spread, [Values("the mean distance from the mean", 1, lists)])
"""
SOLUTIONS = {
    "mean": "return sum(numbers) / len(numbers)",
    "spread": "return sum(abs(x - mean(numbers)) for x in numbers) / len(numbers)",
}
KIT = """
from pathlib import Path
from checker import check, hint, validate
from checker.registry import Kit, Reading, Recipe, register

register(
    Kit("statskit", Path(__file__).parent),
    Reading("rounded", lambda value, case: round(value), remark=lambda right: f"Anything near {right} will do."),
    Recipe("dice", lambda draw, count: [draw.random.randint(1, 6) for _ in range(count)]),
)
"""


def lesson_notebook(kit):
    cells = [cell("# Counting\n\n**Goal.** Find a middle.", "markdown"), cell(f"from {kit} import check, validate")]
    for name, body in SOLUTIONS.items():
        answer = f"def {name}(numbers):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
        hidden = f"from grader import hidden_test\nhidden_test('{name}', globals())"
        test = f"validate('{name}', globals())\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells.append(graded_cell(answer, f"{name}-answer", solution=True))
        cells.append({**cell(f"check({name})"), "metadata": {"tags": ["demo"]}})
        cells.append(graded_cell(test, name, grade=True, locked=True, points=4))
    cells = [{**one, "id": f"cell-{number}"} for number, one in enumerate(cells)]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


def course_files(kit="checker"):
    return {
        "course.toml": MANIFEST,
        "exercises/term.py": "SEED = 1",
        "exercises/counting.py": EXERCISES,
        f"solutions/{LESSON}/{LESSON}.ipynb": lesson_notebook(kit),
    }


def lesson_in(course):
    return Lesson(LESSON, *(course / part / LESSON / f"{LESSON}.ipynb" for part in ("solutions", "notebooks")))


def blocking(folder, *modules):
    """An environment in which these cannot be imported, in a child either. Each try leaves a file in the folder."""
    source = "open(__file__ + '.tried', 'w').close()\nraise ImportError('blocked')"
    return {"PYTHONPATH": str(write(folder, {f"{module}.py": source for module in modules}))}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("plain")


@pytest.fixture(scope="module")
def blocked(home):
    yield blocking(home / "blocked", "torch", "coursekit")
    assert not list((home / "blocked").glob("*.tried"))


@pytest.fixture(scope="module")
def course(home, blocked):
    write(home / "course", course_files())
    cbow("build", cwd=home / "course", env=blocked)
    return home / "course"


def test_every_module_but_torchs_back_end_imports_without_torch_or_the_course(blocked, tmp_path):
    found = [pkgutil.walk_packages(package.__path__, f"{package.__name__}.") for package in (checker, grader)]
    names = [module.name for modules in found for module in modules]
    left_out = ["checker.backends.torch", "grader.__main__", "grader.authoring"]  # the last loads a course's kit
    left_out += ["checker.backends.torch_watching"]
    left_out += [] if sys.platform == "linux" else ["grader.execution.child.confinement"]
    assert len(names) > 100
    run(
        sys.executable,
        "-c",
        "\n".join(f"import {name}" for name in names if name not in left_out),
        env=blocked,
        cwd=tmp_path,
    )
    run(sys.executable, "-c", "import grader.authoring", env=blocking(tmp_path, "torch"), cwd=tmp_path)


def test_the_engine_names_nothing_of_this_course():
    words = r"word2vec|skip.?gram|huffman|W_in|W_out|coursekit|embeddings|context_ids|my_vectors|cbow_|\d\d_forward"
    paths = [path for package in ("checker", "grader") for path in (ROOT / package).rglob("*") if path.is_file()]
    texts = {path: path.read_text(encoding="utf-8") for path in paths if path.suffix != ".pyc"}
    assert len(texts) > 100
    for path, text in texts.items():
        text = re.sub(r"\bCBOW_[A-Z]+\b", "", text)  # the command's environment variables
        assert not re.findall(words, text, re.I) and "CBOW" not in text, path


def test_its_handout_has_its_own_title_and_checks_with_no_library_at_all(course, blocked, tmp_path):
    handout = tmp_path / "handout"
    cbow("handout", handout, cwd=course, env=blocked)
    assert (handout / "README.md").read_text().startswith('# Averages, by "hand"\n')
    start = read_notebook(handout / "notebooks/start_here.ipynb")["cells"]
    assert start[0]["source"].startswith('# Averages, by "hand"\n') and "Find a middle." in start[0]["source"]
    assert "hint(mean)" in start[1]["source"]
    ours = [handout / name for name in ("README.md", "pyproject.toml", "environment.yml", "notebooks/start_here.ipynb")]
    for path in ours:
        assert not re.search("(?i)cbow|torch|coursekit", path.read_text(encoding="utf-8")), path

    python = empty_environment(tmp_path / "venv")
    pip_install(python, "-e", ".", cwd=handout)
    student = """from checker import check, hint
def mean(numbers): return sum(numbers)
assert check(mean).mistakes == ("not_divided",)
def mean(numbers): return sum(numbers) / (len(numbers) - 1)
assert check(mean).kind == "an off-by-one"
hint(mean)
def mean(numbers): return sum(numbers) / len(numbers)
assert check(mean).passed
"""
    script = write(tmp_path, {"student.py": student}) / "student.py"
    printed = run(python, script, cwd=tmp_path, env=blocking(tmp_path / "blocked", "torch", "numpy")).stdout
    assert "Divide by how many there are." in printed and "Hint 1 of 3" in printed
    assert not list((tmp_path / "blocked").glob("*.tried"))


def test_it_is_graded_with_named_mistakes_pointers_and_carried_marks(course, blocked, tmp_path):
    cbow("handout", tmp_path / "single", "--single-file", cwd=course, env=blocked)
    set_up = read_notebook(tmp_path / f"single/{LESSON}.ipynb")["cells"][1]
    assert set_up["source"].startswith('# @title Set up Averages, by "hand"\n')
    lesson = lesson_in(course)
    right = filled_in(lesson)
    files = {
        "right.ipynb": {**right, "cells": [set_up, *right["cells"]]},
        "sums.ipynb": filled_in(lesson, {"mean": "return sum(numbers)"}),
        "slips.ipynb": filled_in(lesson, {"spread": SOLUTIONS["spread"].replace("x - ", "x + ")}),
        "blank.ipynb": lesson.release,
    }
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", cwd=course, env=blocked)
    assert {name: one["score"] for name, one in graded.items()} == {"right": 8, "sums": 4, "slips": 4, "blank": 0}
    assert not any(one["notes"] for one in graded.values())
    assert graded["sums"]["exercises"]["mean"]["mistakes"] == ["not_divided"]
    assert graded["sums"]["exercises"]["spread"]["carried_from"] == ["mean"]
    assert graded["slips"]["exercises"]["spread"]["kind"] == "a wrong sign"
    assert "stats-101" in (tmp_path / "out/nbgrader_config.py").read_text()
    here("export", tmp_path / "out")
    assert results(tmp_path / "out") == graded


def test_a_kit_of_its_own_adds_readings_and_recipes(blocked, tmp_path):
    exercises = EXERCISES.replace("[draw.random.randint(1, 99) for _ in range(size)]", "draw.dice(size + 4)")
    files = course_files("statskit") | {
        "course.toml": MANIFEST + 'kit = "statskit"',
        "statskit/__init__.py": KIT,
        "exercises/counting.py": exercises.replace("hints=", "reading='rounded', hints="),
    }
    course = write(tmp_path / "course", files)
    cbow("build", cwd=course, env=blocked)
    lesson = lesson_in(course)
    files = {
        "near.ipynb": filled_in(lesson, {"mean": "return round(sum(numbers) / len(numbers))"}),
        "far.ipynb": filled_in(lesson, {"mean": "return 7 + max(numbers)"}),
    }
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", cwd=course, env=blocked)
    assert [graded[name]["exercises"]["mean"]["score"] for name in ("near", "far")] == [4, 0]
    assert re.search(r"Anything near \d will do", graded["far"]["exercises"]["mean"]["message"])
    cbow("handout", tmp_path / "handout", cwd=course, env=blocked)
    assert {path.name for path in (tmp_path / "handout/statskit").rglob("*.*")} == {
        "__init__.py",
        "mean.json",
        "spread.json",
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('title = "A"', "id is missing"),
        ('id = "a b"\ntitle = "A"', 'like "stats-101"'),
        ('id = "a"\ntitle = " "', "title is empty"),
        ('id = "a"\ntitle = 3', "title must be a string"),
        (MANIFEST + 'titel = "A"', "has no setting called titel"),
        (MANIFEST + 'by_products = "log.txt"', "by_products must be a list"),
        (MANIFEST + "grading = 3", "grading must be a table"),
        (MANIFEST + '[[grading.warm_up_if]]\npattern = "("\ncode = ""', "pattern is no regular expression"),
        (MANIFEST + 'kit = "nowhere"', "kit, nowhere, does not load"),
        (MANIFEST + 'kit = "json"', "No Kit is called 'json'"),
        ("id = a", "is not valid TOML"),
        (MANIFEST.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_wrong_course_toml_is_told_in_one_line(tmp_path, monkeypatch, text, said):
    monkeypatch.chdir(write(tmp_path, course_files() | {"course.toml": text}))
    (line,) = here("build", code=2).splitlines()
    assert said in line


def test_an_unknown_reading_is_refused_by_name(tmp_path, monkeypatch):
    exercises = EXERCISES.replace("hints=", "reading='roughly', hints=")
    monkeypatch.chdir(write(tmp_path, course_files() | {"exercises/counting.py": exercises}))
    assert "mean: No Reading is called 'roughly'" in here("build", code=2)
