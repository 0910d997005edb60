"""A graded folder over a term: second runs, marks by hand, and runs that are cut short."""

import shutil
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from support import FULL, ROOT, SUMMED, cbow, grade, grade_command, results, solved, table, wait_for, with_cells, write

QUESTION = "what_the_bag_loses"


def mark_by_hand(out, student, cell, score, comment=None):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{out}/gradebook.db", "cbow") as book:
        book.find_grade(cell, "02_forward", "02_forward", student).manual_score = score
        if comment:
            book.find_comment(cell, "02_forward", "02_forward", student).manual_comment = comment
        book.db.commit()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    files = {"ann.ipynb": solved(**{QUESTION: "Order."}), "bob.ipynb": solved(**SUMMED), "cy.ipynb": solved()}
    grade(write(folder / "class", files), folder / "out")
    return folder


@pytest.fixture
def term(first_run, tmp_path):
    shutil.copytree(first_run, tmp_path / "moved")
    return tmp_path / "moved" / "class", tmp_path / "moved" / "out"


def test_export_brings_in_marks_and_comments(term):
    _, out = term
    assert table(out / "grades.csv")[0]["waiting_for_manual_marks"] == "yes"
    assert "still waits" in (out / "feedback/ann/02_forward.html").read_text(encoding="utf-8")
    mark_by_hand(out, "ann", QUESTION, 1.5, "Say <why>.")
    cbow("export", out)
    row = table(out / "grades.csv")[0]
    assert (row["score"], row[QUESTION], row["waiting_for_manual_marks"]) == ("19.5", "1.5", "")
    assert "Say &lt;why&gt;." in (out / "feedback/ann/02_forward.html").read_text(encoding="utf-8")


def test_a_second_run_grades_only_what_changed_and_keeps_the_rest(term):
    folder, out = term
    mark_by_hand(out, "ann", QUESTION, 2)
    mark_by_hand(out, "bob", "cbow_forward", 3)
    judged = {path: path.stat().st_mtime_ns for path in (out / "judged").iterdir()}
    write(folder, {"bob.ipynb": with_cells("mended = True"), "cy.ipynb": "{", "di.ipynb": solved()})
    graded = grade(folder, out)

    assert {name: one["score"] for name, one in graded.items()} == {"ann": 20, "bob": 13, "cy": FULL, "di": FULL}
    assert [name for name, one in graded.items() if one["needs_look"]] == ["bob", "cy"]
    assert "since it was marked by hand" in graded["bob"]["notes"][0]
    now = {path: path.stat().st_mtime_ns for path in (out / "judged").iterdir()}
    assert len(now) == len(judged) + 1
    assert judged.items() < now.items()


def test_a_changed_lesson_is_graded_anew_for_everybody(term, tmp_path):
    folder, out = term
    cbow("init", tmp_path / "course")
    source = tmp_path / "course/solutions/02_forward/02_forward.ipynb"
    source.write_bytes(source.read_bytes().replace(b'"points": 8', b'"points": 18'))
    graded = grade(folder / "bob.ipynb", out, cwd=tmp_path / "course")
    assert [(one["score"], one["max_score"]) for one in graded.values()] == [(28, 30), (10, 30), (28, 30)]


@pytest.mark.parametrize("stored_keys", [None, "{"])
def test_a_second_run_names_a_mistake_that_the_first_never_met(term, stored_keys):
    folder, out = term
    if stored_keys:
        write(out, {"keys/02_forward.json": stored_keys})
    body = "return F.log_softmax(W_in @ W_in[context_ids].mean(0), 0)[target_id]"
    write(folder, {"di.ipynb": solved(cbow_forward=body)})
    assert set(grade(folder, out)["di"]["exercises"]["cbow_forward"]["mistakes"]) == {
        "scored_with_w_in",
        "missing_minus",
    }


def test_a_changed_exercise_file_runs_only_its_own_lesson_again(term, tmp_path):
    folder, out = term
    cbow("init", tmp_path / "course")
    counts = []
    for name, line in [("skipgram", "# edited"), ("cbow_forward", "# edited"), ("term", "SEED = 'next term'")]:
        with (tmp_path / f"course/grader/exercises/{name}.py").open("a") as file:
            print(line, file=file)
        grade(folder, out, cwd=tmp_path / "course")
        counts.append(len(list((out / "judged").iterdir())))
    assert counts == [2, 4, 6]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_leaves_no_process_and_loses_nothing(term, stop):
    folder, out = term
    before = (out / "results.json").read_bytes()
    write(folder, {"di.ipynb": with_cells("new = 1"), "ed.ipynb": with_cells("while True: pass")})
    process = psutil.Popen(grade_command(folder, out, "--time-limit", 600), stderr=subprocess.PIPE, text=True)

    def spinning():
        with suppress(psutil.Error):
            return any(one.cpu_times().user > 1 for helper in process.children() for one in helper.children())

    try:
        wait_for(lambda: spinning() or len(process.children()) == 1 and len(list((out / "judged").iterdir())) == 5)
        family = process.children(recursive=True)
        assert "Another cbow command" in cbow("export", out, code=2).stderr
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    finally:
        with suppress(psutil.Error):
            process.kill()

    def alive(one):
        with suppress(psutil.Error):
            return one.is_running() and one.status() != psutil.STATUS_ZOMBIE

    wait_for(lambda: not any(map(alive, family)), 20)
    assert (out / "results.json").read_bytes() == before
    assert grade(folder, out, "--time-limit", 1)["ed"]["score"] == FULL
    assert len(results(out)) == 5


def test_a_folder_in_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "stored" / "graded-format-1.zip", tmp_path)
    stored = results(tmp_path / "out")
    (tmp_path / "out/results.json").unlink()
    cbow("export", tmp_path / "out")
    assert {
        name: {field: results(tmp_path / "out")[name][field] for field in one} for name, one in stored.items()
    } == stored
    assert stored["ann"]["questions"][QUESTION] == {"score": 1.5, "max_score": 2, "comment": "Say why."}
    assert grade(tmp_path / "ann.ipynb", tmp_path / "out")["ann"]["score"] == stored["ann"]["score"]
