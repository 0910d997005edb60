"""Every notebook, in a real kernel."""

import re
import time

import nbformat
import pytest
from nbclient import NotebookClient
from support import ACTIVATED, COURSE, grade, results, write

from grader.examples import filled_in

NUMBERS = {
    "01_windows": ["[0, 1, 2, 3, 4, 5, 0, 6, 7]", "equals W[3]: True"],
    "02_forward": [
        "[-0.02  0.16 -0.2  -0.18]",
        "[0.257425 0.308193 0.215019 0.219363]",
        "1.177028092187373",
        "[-0.00627   0.009922  0.006882 -0.063384]",
        "[0.125478 0.124888 0.124379 0.123947 0.124812 0.124954 0.125705 0.125837]",
        "loss for fox = 2.087900",
    ],
    "03_gradient": ["[ 0.271231 -0.224586]"],
    "04_training": ["from 0.123947 to 0.9"],
    "06_hierarchical_softmax": ["1.000000000000 1.000000000000"],
}
PEAK_MEGABYTES = "import resource\nprint(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("PATH", ACTIVATED["PATH"])
    monkeypatch.setenv("CBOW_QUICK", "1")


def execute(path, *more):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    NotebookClient(notebook, shutdown_kernel="immediate").execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    return outputs, "".join(output.get("text", "") for output in outputs)


@pytest.mark.parametrize("lesson", COURSE.lessons.values(), ids=COURSE.lessons)
def test_the_solution_runs_and_computes_the_lessons_numbers(lesson):
    outputs, printed = execute(lesson.source_path)
    for expected in NUMBERS.get(lesson.name, []):
        assert expected in printed
    assert "This cell needs" not in printed
    figures = [output.data["text/html"] for output in outputs if "image/png" in output.get("data", {})]
    assert len(figures) >= 3
    assert all(re.match(r'<img alt="[^"]{20}', figure) for figure in figures)


@pytest.mark.parametrize("lesson", COURSE.lessons.values(), ids=COURSE.lessons)
def test_the_unattempted_notebook_runs_without_a_traceback(lesson):
    assert execute(lesson.release_path)[1].count(": not attempted") == len(lesson.exercises)


def test_solutions_get_every_automatic_mark_and_untouched_notebooks_none(tmp_path):
    files = {}
    for name, lesson in COURSE.lessons.items():
        files |= {f"solved/{name}.ipynb": filled_in(lesson), f"untouched/{name}.ipynb": lesson.release}
        files[f"instructor/{name}.ipynb"] = lesson.source
    grade(write(tmp_path / "class", files), tmp_path / "out")
    for name, lesson in COURSE.lessons.items():
        graded, automatic = results(tmp_path / "out", name), sum(test.points for test in lesson.tests)
        scores = {student: result["score"] for student, result in graded.items()}
        assert scores == {"solved": automatic, "instructor": automatic, "untouched": 0}
        assert all("not attempted" in one["message"] for one in graded["untouched"]["exercises"].values())
        assert graded["solved"]["notes"] == graded["untouched"]["notes"] == []
        assert lesson.questions


@pytest.mark.full
@pytest.mark.parametrize("lesson", COURSE.lessons.values(), ids=COURSE.lessons)
def test_the_solution_runs_in_full_from_an_empty_cache(lesson, monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("CBOW_QUICK")
    monkeypatch.setenv("CBOW_CACHE", str(tmp_path))
    started = time.perf_counter()
    printed = execute(lesson.source_path, PEAK_MEGABYTES)[1]
    assert "This cell needs" not in printed
    assert "left out" not in printed
    with capsys.disabled():
        print(f"\n{lesson.name}: {time.perf_counter() - started:.0f} s, {printed.split()[-1]} MB")


@pytest.mark.full
@pytest.mark.parametrize("lesson", COURSE.lessons.values(), ids=COURSE.lessons)
def test_the_solution_runs_on_a_tiny_text_in_another_language(lesson, monkeypatch, tmp_path):
    from coursekit.text import choose_text

    monkeypatch.setenv("CBOW_CACHE", str(tmp_path))
    choose_text(write(tmp_path, {"text": "Кошка ловит мышь, а собака спит. Мышь ест сыр. " * 12}) / "text")
    assert "This cell needs" not in execute(lesson.source_path)[1]
