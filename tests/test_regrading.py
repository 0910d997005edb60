"""A graded folder over a term: second runs, marks by hand, and runs that are cut short."""

import shutil
import signal
import subprocess
from contextlib import suppress
from functools import partial

import psutil
import pytest
from support import (
    FULL,
    SUMMED,
    cbow,
    grade,
    grade_command,
    mark_by_hand,
    results,
    solved,
    table,
    wait_for,
    with_cells,
    write,
)

QUESTION = "what_the_bag_loses"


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
    assert [(one["score"], one["max_score"]) for one in graded.values()] == [(28, 30), (17.2, 30), (28, 30)]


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
        with (tmp_path / f"course/exercises/{name}.py").open("a") as file:
            print(line, file=file)
        grade(folder, out, cwd=tmp_path / "course")
        counts.append(len(list((out / "judged").iterdir())))
    assert counts == [2, 4, 6]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_leaves_no_process_and_loses_nothing(term, stop):
    folder, out = term
    before = (out / "results.json").read_bytes()
    write(folder, {"di.ipynb": with_cells("new = 1"), "ed.ipynb": with_cells("while True: pass")})
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored
    command = grade_command(folder, out, "--time-limit", 600)
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible)

    def spinning():
        with suppress(psutil.Error):
            return any(one.cpu_times().user > 1 for helper in process.children() for one in helper.children())

    try:
        wait_for(lambda: spinning() or (len(process.children()) == 1 and len(list((out / "judged").iterdir())) == 5))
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
