"""Second runs: the folder keeps facts, and a mark never changes in silence."""

import itertools
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from support import (
    FORWARD,
    FULL,
    RIGHT,
    ROOT,
    WRONG,
    file,
    grade_command,
    here,
    mark_by_hand,
    pack,
    regrade,
    results,
    scores,
    solved,
    table,
    write,
)

from grader.course.lessons import Lesson
from grader.examples import filled_in

DUE = ("--due", "2027-01-31", "--late-penalty", 10)
TIME_OF_A_RUN = re.compile(rb"<time .*?</time>")


def sent(folder, student, day, notebook=RIGHT):
    name = f"HW_{student}_attempt_2027-02-{day:02}-10-00-00_x.ipynb"
    return write(folder, {name: notebook}) / name


def changes(out):
    return {one["student"]: one for one in json.loads((out / "results.json").read_bytes())["changes"]}


@pytest.fixture
def late_class(tmp_path, out):
    regrade(out, *(sent(tmp_path, name, day) for name, day in [("ann", 1), ("bob", 2), ("cy", 3)]), *DUE)
    assert scores(out) == {"ann": 16, "bob": 14, "cy": 12}
    return out


def test_an_older_download_or_an_untouched_notebook_replaces_nothing(tmp_path, out):
    regrade(out, file(tmp_path, "doe_11_5999_x.ipynb", RIGHT), file(tmp_path, "a/bob.ipynb", RIGHT))
    regrade(out, file(tmp_path, "doe_11_5001_x.ipynb", WRONG), file(tmp_path, "b/bob.ipynb", FORWARD.release))
    assert (scores(out), changes(out)) == ({"11": FULL, "bob": FULL}, {})
    assert [one["needs_look"] for one in results(out).values()] == [False, True]


def test_a_file_that_came_by_email_beside_the_lmss_is_flagged(tmp_path, out):
    regrade(out, file(tmp_path, "doe_11_5999_x.ipynb", WRONG))
    regrade(out, file(tmp_path, "11.ipynb", RIGHT))
    assert (scores(out), results(out)["11"]["needs_look"]) == ({"11": FULL}, True)
    assert (changes(out)["11"]["from"], changes(out)["11"]["to"]) == (10, FULL)
    assert '"11.ipynb" now counts' in changes(out)["11"]["why"]


def test_an_extension_is_an_adjustment_and_never_a_new_due_date(tmp_path, late_class):
    out = late_class
    assert "--adjustments" in regrade(out, sent(tmp_path, "ann", 1), "--due", "2027-02-09", code=2)
    said = regrade(out, "--adjustments", file(tmp_path, "a.csv", "student,due,reason\nann,9 Feb 2027,Was ill"))
    assert scores(out) == {"ann": FULL, "bob": 14, "cy": 12}
    assert list(changes(out)) == ["ann"]
    for text in (said, (out / "report.html").read_text(encoding="utf-8").replace("&gt;", ">")):
        assert "ann, 02_forward: 16 -> 18. The late penalty went from 2 to 0. Reason: Was ill" in text
    assert "Was ill" in (out / "feedback/ann/02_forward.html").read_text(encoding="utf-8")

    regrade(out, "--adjustments", file(tmp_path, "b.csv", "student,points\ncy,-20\nnobody,1"))
    assert '"nobody"' in regrade(out, "--due", "2027-02-01")
    assert scores(out) == {"ann": FULL, "bob": 16, "cy": 0}  # the penalty and both files are remembered
    regrade(out, "--adjustments", file(tmp_path, "b.csv", "student,points\n"))
    assert scores(out)["cy"] == 14


def test_the_limits_are_remembered(tmp_path):
    slow = solved(cbow_predict="import time\ntime.sleep(9)")
    regrade(tmp_path / "out", file(tmp_path, "ann.ipynb", slow), "--time-limit", 0.5)
    regrade(tmp_path / "out", file(tmp_path, "bob.ipynb", RIGHT))
    assert "within 0.5 s" in results(tmp_path / "out")["ann"]["exercises"]["cbow_predict"]["message"]


def test_the_course_is_remembered_and_no_mark_by_hand_is_ever_deleted(tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/stored/course-1.0.zip", tmp_path)
    course, out = tmp_path / "course", tmp_path / "out"
    lesson = Lesson(
        "03_gradient", *(course / part / "03_gradient/03_gradient.ipynb" for part in ("solutions", "notebooks"))
    )
    work = file(tmp_path, "ann.ipynb", filled_in(lesson, {"why_lengths": "Frequency."}))
    monkeypatch.chdir(course)
    regrade(out, work)
    mark_by_hand(out, "ann", "why_lengths", 3, lesson=lesson.name)
    monkeypatch.chdir(ROOT)
    regrade(out, work)
    assert scores(out) == {"ann": 25}

    course.rename(tmp_path / "moved")
    assert "CBOW_COURSE" in regrade(out, work, code=2)
    monkeypatch.setenv("CBOW_COURSE", str(ROOT))
    regrade(out, work)
    assert scores(out) == {"ann": 18} and "3 for why_lengths is kept" in " ".join(results(out)["ann"]["notes"])
    monkeypatch.setenv("CBOW_COURSE", str(tmp_path / "moved"))
    regrade(out, work)
    assert scores(out) == {"ann": 25}


def test_marks_typed_into_a_table_are_not_overwritten(late_class):
    path = late_class / "grades.csv"
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")  # or Excel would garble its accents
    path.write_bytes(typed := path.read_bytes().replace(b",16,", b",19,"))
    assert "grades.csv has been edited" in here("export", late_class, code=2)
    assert path.read_bytes() == typed
    path.rename(late_class / "mine.csv")
    here("export", late_class)
    assert table(path)[0]["score"] == "16"


def test_folders_that_sound_like_a_class_and_names_that_other_systems_confuse(tmp_path, out):
    names = [*(f"g{n}_submitted-0{n}00" for n in range(6)), "con", "Ann", "ann", "aux.x"]
    regrade(out, pack(tmp_path / "d.zip", {f"{name}/w.ipynb": RIGHT for name in names}))
    assert scores(out) == dict.fromkeys(names, FULL)
    folders = {path.name.lower().partition(".")[0] for path in (out / "feedback").iterdir()}
    assert len(folders) == len(names) and not folders & {"con", "aux"}


def test_a_group_in_the_roster_shares_its_work_and_two_different_files_are_flagged(tmp_path, out):
    roster = file(tmp_path, "r.csv", "id,group\nann,Red\nbob,red\ncy,Blue\ndi,Blue\ned,-\nfay,-\ngus,Team 3")
    files = {"ann.ipynb": RIGHT, "cy.ipynb": RIGHT, "di.ipynb": WRONG, "ed.ipynb": WRONG, "team_3.ipynb": WRONG}
    regrade(out, write(tmp_path / "class", files), "--roster", roster)
    graded = scores(out)
    assert graded == {
        "ann": FULL,
        "bob": FULL,
        "cy": graded["di"],
        "di": graded["cy"],
        "ed": 10,
        "fay": None,
        "gus": 10,
    }
    assert [name for name, one in results(out).items() if one["needs_look"]] == ["cy", "di"]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 30))])
def test_any_order_of_the_downloads_gives_the_same_marks_and_one_student_changes_nobody_else(tmp_path, new_out, seed):
    draw, students, orders = random.Random(seed), ["11", "12", "13", "14"], itertools.count(900)
    forms = [
        lambda one: f"s_{one}_{next(orders)}_x.ipynb",
        lambda one: f"HW_{one}_attempt_2027-02-0{draw.randint(1, 3)}-10-00-00_x.ipynb",
        lambda one: f"{one}/x.ipynb",
    ]
    downloads = []
    for n in range(3):
        form = draw.choice(forms) if seed % 2 else forms[seed // 2 % 3]
        files = {form(one): draw.choice([RIGHT, WRONG, WRONG, "{"]) for one in draw.sample(students, 3)}
        downloads.append(pack(tmp_path / f"{n}.zip", files))
    roster = file(tmp_path, "r.csv", "id\n" + "\n".join(students))

    def outcome(out, order):
        for download in order:
            regrade(out, download, "--roster", roster, "--lesson", 2, *DUE)
        return {name: (one["score"], one["status"], one["needs_look"]) for name, one in results(out).items()}

    expected = outcome(out := new_out("first"), downloads)
    assert any(score for score, _, _ in expected.values())
    assert outcome(new_out("second"), [*downloads[::-1], draw.choice(downloads)]) == expected
    adjustments = file(tmp_path, "a.csv", "student,due,points\n12,2027-03-01,2")
    regrade(out, file(tmp_path, "12/03_gradient.ipynb", "{"), sent(tmp_path, "12", 9), "--adjustments", adjustments)
    assert list(changes(out)) == ["12"]


def visible(out):
    paths = [
        *out.glob("*.csv"),
        *out.glob("*.html"),
        out / "results.json",
        *out.glob("feedback/*/*"),
        *out.glob("autograded/*/*/*"),
    ]
    with closing(sqlite3.connect(out / "gradebook.db")) as book:
        marks = sorted(book.execute("SELECT coalesce(auto_score, -1) FROM grade"))
    return {path.relative_to(out): TIME_OF_A_RUN.sub(b"", path.read_bytes()) for path in paths}, marks


def test_a_run_that_is_killed_at_any_step_leaves_the_old_results_or_the_new(tmp_path, late_class):
    newer, states = sent(tmp_path, "ann", 4, WRONG), []
    old = visible(late_class)
    for step in itertools.count(1):
        out = Path(shutil.copytree(late_class, tmp_path / f"killed{step}"))
        if not (child := os.fork()):
            calls, replace = itertools.count(1), os.replace

            def dying(*paths, calls=calls, replace=replace, step=step):
                return os._exit(9) if next(calls) == step else replace(*paths)

            try:
                os.replace = dying
                regrade(out, newer)
            finally:
                os._exit(0)
        finished = os.waitpid(child, 0)[1] == 0
        here("total", out, "--out", tmp_path / "t.csv")  # any command first finishes or undoes that run
        states.append(visible(out))
        if finished:
            break
    assert scores(out)["ann"] == 2 and len(states) > 8
    assert all(state in (old, states[-1]) for state in states)
    assert states[0] == old and states[-2] == states[-1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_run_that_is_told_to_stop_among_its_last_renames_finishes_them(tmp_path, late_class, stop):
    newer, whole = sent(tmp_path, "ann", 4, WRONG), Path(shutil.copytree(late_class, tmp_path / "whole"))
    regrade(whole, newer)
    if not (child := os.fork()):

        def interrupted(source, target, replace=os.replace):
            if Path(target).name == "grades.csv":
                signal.raise_signal(stop)
            replace(source, target)

        try:
            signal.signal(stop, signal.SIG_DFL)
            os.replace = interrupted
            regrade(late_class, newer)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert visible(late_class) == visible(whole)


def test_two_files_points_for_one_student_are_not_added_in_silence(tmp_path, late_class):
    regrade(late_class, "--adjustments", file(tmp_path, "a.csv", "student,points\nann,1"))
    said = regrade(late_class, "--adjustments", file(tmp_path, "b.csv", "student,points\nann,2"))
    assert scores(late_class)["ann"] == FULL
    assert "b.csv gives ann +2 points, in place of +1" in said


def test_a_locked_gradebook_and_a_file_that_is_held_open(tmp_path, late_class, monkeypatch):
    out, before = late_class, visible(late_class)
    with closing(sqlite3.connect(out / "gradebook.db")) as book:
        book.execute("BEGIN IMMEDIATE")
        (line,) = here("export", out, code=2).splitlines()
    assert "gradebook.db" in line and "locked" in line

    def held_by_excel(path, mode="r", *more, opening=Path.open, **options):
        if path.name == "grades.csv" and mode != "rb":
            raise PermissionError(13, "Permission denied")
        return opening(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", held_by_excel)
    line = regrade(out, sent(tmp_path, "ann", 4, WRONG), code=2).splitlines()[-1]
    assert "grades.csv" in line and "Excel" in line
    assert visible(out) == before


@pytest.mark.parametrize("seconds", [0.05, 0.3])
def test_an_early_ctrl_c_gives_one_line(tmp_path, seconds):
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = grade_command(file(tmp_path, "ann.ipynb", RIGHT), tmp_path / "out")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}  # to know when Python itself has started
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible, env=environment)
    next(line for line in process.stderr if "grader.cli" in line)
    time.sleep(seconds)
    process.send_signal(signal.SIGINT)
    said = [
        line
        for line in process.stderr.read().splitlines()
        if not line.startswith("import time") and "unconfined" not in line
    ]
    assert (process.wait(), said) == (130, ["cbow: stopped by Ctrl-C."])
