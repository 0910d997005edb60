"""Students hold copies of the first release's notebooks. The archive has them, and the marks that it gave."""

import json
import zipfile

import pytest
from classroom import Desk, demos
from support import COURSE, ROOT, grade, results, write

from checker.trying import try_answer
from grader.course.lessons import Lesson
from grader.examples import filled_in

with zipfile.ZipFile(ROOT / "tests/stored/notebooks-1.0.zip") as archive:
    NOTEBOOKS, MARKS = (json.loads(archive.read(f"{name}.json")) for name in ("notebooks", "marks"))
WRITTEN = "My own words."


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("released"), NOTEBOOKS)
    lessons = [Lesson(name, COURSE.lesson(name).source_path, folder / name) for name in NOTEBOOKS]
    return {lesson.name: filled_in(lesson, {lesson.questions[0].id: WRITTEN}) for lesson in lessons}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_its_cells_and_marks_are_still_in_the_lesson(name):
    lesson = COURSE.lesson(name)
    assert {cell["id"] for cell in NOTEBOOKS[name]["cells"]} <= {cell["id"] for cell in lesson.release["cells"]}
    assert all(MARKS["points"][item.id] == item.points for item in (*lesson.tests, *lesson.questions))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_runs_with_todays_coursekit(name, solved, monkeypatch):
    monkeypatch.setenv("CBOW_QUICK", "1")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)  # half of the time, and not ours
    printed = Desk(solved[name]).run(*demos(solved[name]))
    assert "This cell needs" not in printed
    assert printed.count("<img alt=") >= 3


def test_it_gets_every_mark_and_no_note(solved, tmp_path):
    grade(write(tmp_path / "class", {f"s01/{name}.ipynb": one for name, one in solved.items()}), tmp_path / "out")
    for name in NOTEBOOKS:
        result, lesson = results(tmp_path / "out", name)["s01"], COURSE.lesson(name)
        assert result["score"] == sum(test.points for test in lesson.tests)
        assert (result["notes"], result["waiting"]) == ([], [lesson.questions[0].id])


def test_no_answer_earns_less_than_it_did_but_one_that_was_wrongly_passed():
    lower = []
    lesson_of = {name: lesson for lesson in COURSE.lessons.values() for name in lesson.exercises}
    for answer in MARKS["answers"]:
        desk = Desk(lesson_of[name := answer["exercise"]].source)
        desk.run(answer["code"])
        verdict = try_answer(COURSE.hidden_key(name), desk.names[name])
        if verdict.share < answer["share"] - 1e-4:
            lower.append((name, verdict.mistakes))
    assert lower == [("nearest_words", ("dropped_the_first",))]
