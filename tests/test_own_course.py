"""An instructor's own course gets the same marks from `check`, from stock nbgrader and from `cbow grade`."""

import json
import os
import re
import shutil
import sys

import pytest
from own_courses import LESSON, NOTEBOOK, answered, definitions, write_course
from support import ACTIVATED, SCRIPTS, cbow, grade, here, run, write

from grader.course.lessons import read_notebook

SETUP = """
import csv
import random
from dataclasses import dataclass

import numpy as np
import pandas as pd

@dataclass
class Box:
    width: float
    height: float

    def area(self):
        return self.width * self.height
"""
KIT = """
from pathlib import Path
from checker import check, validate
from checker.registry import Kit, Predicate, register

def is_fair(throws, sides):
    faces = range(1, sides + 1)
    return set(throws) <= set(faces) and all(0.6 < throws.count(face) * sides / len(throws) < 1.4 for face in faces)

register(Kit("ownkit", Path(__file__).parent), Predicate("fair", is_fair))
"""
EXERCISES = """
def letters(words):
    return set("".join(words))

def is_odd(n):
    return n % 2 == 1

def grown(box, factor=2):
    return Box(box.width * factor, box.area())

def totals(sales):
    return sales.groupby("shop").sum()

def waves(n):
    return np.sin(np.arange(n * n)).reshape(n, n)

def score_of(row):
    with open("data/scores.csv") as file:
        return int(list(csv.DictReader(file))[row]["score"])

def shuffled(items, generator):
    return generator.sample(items, len(items))

def throw(sides):
    return random.randint(1, sides)

class Stack:
    def __init__(self, first):
        self.items = [first]
    def push(self, item):
        self.items.append(item)
    def pop(self):
        return self.items.pop()

def numbers(low, high):
    return lambda draw: [(n,) for start in draw.random.sample(range(low, high), 2) for n in (start, start + 1)]

def tables(draw):
    return [(pd.DataFrame({"shop": draw.words("abab"), "sold": draw.random.sample(range(99), 4)}),) for _ in "ab"]

def scripts(draw):
    a, b = draw.random.sample(range(99), 2)
    emptied = Script(a).call("pop").call("pop", raises=IndexError)
    return [Script(a).read("items").call("push", b).read("items").call("pop"), emptied]

def boxes(draw):
    return [(Box(draw.random.random(), 3.0),), (Box(2.0, draw.random.random()), 5)]

LETTERS = Exercise(letters, [Values("it", 1, lambda draw: [(draw.words("abc"),), ([],)])])
ODD = Exercise(is_odd, [Values("it", 1, numbers(0, 99))])
GROWN = Exercise(grown, [Values("the width", 1, boxes, part="width"), Values("the height", 1, boxes, part="height")])
TOTALS = Exercise(totals, [Values("it", 1, tables), returns("a table"), unchanged()])
WAVES = Exercise(waves, [Values("it", 1, numbers(300, 400))], tolerance=1e-4)
SCORE = Exercise(
    score_of,
    [Values("it", 1, numbers(1, 40))],
    [Mistake("row_above", "Count from 0.", lambda row: score_of(row - 1))],
)
SHUFFLED = Exercise(
    shuffled, [Values("it", 1, lambda d: [(d.words("abcde"), random.Random(d.random.random())) for _ in "ab"])]
)
THROW = Exercise(throw, [Values("it is fair", 1, lambda draw: [(2,), (6,)], predicate="fair", calls=900)])
STACK = Exercise(Stack, [Values("it", 1, scripts)])
"""
SCORES = "score\n" + "".join(f"{n * n}\n" for n in range(50))

RIGHT = definitions("""
def letters(words):
    return frozenset(letter for word in words for letter in word)
def is_odd(n):
    return bool(n & 1)
def grown(box, factor=2):
    assert isinstance(box, Box)
    return Box(factor * box.width, box.area())
def totals(sales):
    return sales.pivot_table(index="shop", values="sold", aggfunc="sum")
def waves(n):
    return np.array([np.sin(row * n + np.arange(n)) for row in range(n)]) * (1 + 5e-5)
def score_of(row):
    return pd.read_csv("data/scores.csv").score[row]
def shuffled(items, generator):
    return generator.sample(items, k=len(items))
def throw(sides):
    return int(np.random.default_rng().integers(sides)) + 1
class Stack:
    def __init__(self, first):
        self._top_first = [first]
    @property
    def items(self):
        return self._top_first[::-1]
    def push(self, item):
        self._top_first.insert(0, item)
    def pop(self):
        return self._top_first.pop(0)
""")
WRONG = definitions("""
def letters(words):
    return set()
def is_odd(n):
    return n % 2
def grown(box, factor=2):
    return Box(box.width + factor, box.area())
def totals(sales):
    return sales.groupby("shop").max()
def waves(n):
    result = np.sin(np.arange(n * n)).reshape(n, n)
    result[200, 7] *= 1.001
    return result
def score_of(row):
    return pd.read_csv("data/scores.csv").score[row - 1]
def shuffled(items, generator):
    return random.sample(items, len(items))
def throw(sides):
    return random.randint(1, sides - 1)
class Stack:
    def __init__(self, first):
        self.items = [first]
    def push(self, item):
        self.items.append(item)
    def pop(self):
        return self.items.pop(0)
""")
DESERVED = {"right": dict.fromkeys(RIGHT, 1), "wrong": dict.fromkeys(RIGHT, 0) | {"grown": 0.5}}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {"ownkit/__init__.py": KIT, f"solutions/{LESSON}/data/scores.csv": SCORES}
    folder = write_course(tmp_path_factory.mktemp("own"), EXERCISES, RIGHT, setup=SETUP, kit="ownkit", files=files)
    assert not cbow("build", cwd=folder).stderr
    return folder


@pytest.fixture(scope="module")
def notebooks(course):
    release = read_notebook(course / "notebooks" / NOTEBOOK)
    return {"right": answered(release, RIGHT), "wrong": answered(release, WRONG), "blank": release}


def checked(folder, first_cell, answers, env=None):
    """What `check` says of each answer, in a process that runs in this folder."""
    lines = [first_cell, "from ownkit import check", SETUP, *answers.values(), "import json"]
    lines.append(f"verdicts = {{name: check(globals()[name]) for name in {list(answers)}}}")
    lines.append("print(json.dumps({name: [verdict.share, verdict.message] for name, verdict in verdicts.items()}))")
    write(folder, {"student.py": "\n".join(lines)})
    return json.loads(run(sys.executable, "student.py", cwd=folder, env=env).stdout.splitlines()[-1])


def test_check_judges_them_in_a_handout(course, tmp_path):
    cbow("handout", tmp_path, cwd=course)
    verdicts = checked(tmp_path / "notebooks" / LESSON, "", WRONG, env={"PYTHONPATH": str(tmp_path)})
    assert {name: share for name, (share, _) in verdicts.items()} == DESERVED["wrong"]
    messages = {name: " ".join(message.split()) for name, (_, message) in verdicts.items()}
    assert re.search(r"Line 5, `it.pop\(\)`, gives \d+, and should give \d+", messages["Stack"])
    for name in ("Stack", "grown", "totals", "throw"):
        assert "One small change here makes every check pass" in messages[name], messages[name]
    assert not re.search("torch|tensor", " ".join(messages.values()))


def test_check_judges_them_in_a_single_file_that_carries_the_data(course, tmp_path):
    cbow("handout", tmp_path, "--single-file", cwd=course)
    set_up = read_notebook(tmp_path / f"{LESSON}.ipynb")["cells"][1]["source"]
    assert {name: share for name, (share, _) in checked(tmp_path, set_up, RIGHT).items()} == DESERVED["right"]


def test_cbow_grade_judges_them_with_the_lessons_own_data(course, notebooks, tmp_path):
    files = {f"{student}/{LESSON}.ipynb": notebook for student, notebook in notebooks.items()}
    files["right/data/scores.csv"] = "score\n0\n"
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", cwd=course)
    for student, deserved in DESERVED.items():
        assert {name: result["score"] for name, result in graded[student]["exercises"].items()} == deserved
    assert graded["blank"]["score"] == 0
    assert "not attempted" in graded["blank"]["exercises"]["Stack"]["message"]
    assert graded["wrong"]["exercises"]["score_of"]["mistakes"] == ["row_above"]
    assert [result["notes"] for result in graded.values() if result["needs_look"]] == []


def test_stock_nbgrader_judges_them(course, notebooks, tmp_path):
    from nbgrader.api import Gradebook

    folder = shutil.copytree(course, tmp_path / "course")
    write(folder, {f"submitted/{student}/{NOTEBOOK}": notebooks[student] for student in DESERVED})
    environment = ACTIVATED | {"PYTHONPATH": f"{ACTIVATED['PYTHONPATH']}{os.pathsep}{folder}"}
    for command in ("generate_assignment", "autograde"):
        run(SCRIPTS / "nbgrader", command, LESSON, cwd=folder, env=environment)
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "own") as book:
        for student, deserved in DESERVED.items():
            assert {name: book.find_grade(name, LESSON, LESSON, student).score for name in deserved} == deserved


def test_changed_data_makes_the_build_stale_and_the_marks_anew(tmp_path, monkeypatch):
    source = """
    def line(n):
        return open("data/deep/lines.txt").read().split()[n]
    LINE = Exercise(line, [Values("it", 1, lambda draw: [(n,) for n in draw.random.sample(range(9), 3)])])
    """
    data = f"solutions/{LESSON}/data"
    files = {f"{data}/deep/lines.txt": "0 1 2 3 4 5 6 7 8", f"{data}/old.bin": b"\xff", f"{data}/.hidden": "secret"}
    monkeypatch.chdir(write_course(tmp_path / "course", source, ["line"], files=files))
    assert "line: 0 of" not in here("build", "--strength")
    released = tmp_path / "course/notebooks" / LESSON / "data"
    assert {path.name for path in released.rglob("*.*")} == {"lines.txt", "old.bin"}
    release = read_notebook(released.with_name(f"{LESSON}.ipynb"))
    work = write(tmp_path / "class", {"ann.ipynb": answered(release, {"line": "def line(n):\n    return str(n)"})})
    assert grade(work, tmp_path / "out")["ann"]["score"] == 1

    write(tmp_path / "course", {f"{data}/deep/lines.txt": "a b c d e f g h i"})
    (tmp_path / "course" / data / "old.bin").unlink()
    assert "lines.txt" in here("build", "--check", code=1)
    here("build")
    assert {path.name: path.read_text() for path in released.rglob("*.*")} == {"lines.txt": "a b c d e f g h i"}
    assert grade(work, tmp_path / "out")["ann"]["score"] == 0
    here("init", tmp_path / "copy")
    assert (tmp_path / "copy" / data / "deep/lines.txt").exists()
