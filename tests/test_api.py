"""A script can do what the command does."""

import csv
import dataclasses
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import pytest
from support import RIGHT, SUMMED, WRONG, file, here, regrade, results, run, solved, table, write

from grader import api

QUESTION = "what_the_bag_loses"
CLASS = {"HW_ann_attempt_2027-02-01-10-00-00_x.ipynb": RIGHT, "HW_bob_attempt_2027-01-30-10-00-00_x.ipynb": WRONG}


def grade(paths, **options):
    return api.grade(paths, allow_unconfined=True, **options)


def scores(finished):
    return {submission.student: submission.score for submission in finished.submissions}


def assert_within(ours, stored):
    """Each of our fields has the name and the value that it has in results.json."""
    if isinstance(ours, dict):
        for name in ours:
            assert_within(ours[name], stored[name])
    else:
        assert json.loads(json.dumps(ours)) == stored


def test_grade_writes_and_says_what_the_command_does_and_prints_nothing(tmp_path, new_out, capfd):
    work = write(tmp_path / "class", CLASS)
    roster = file(tmp_path, "roster.csv", "id\nann\nbob\ncy")
    out = new_out("api")
    finished = grade(str(work), out=str(out), roster=str(roster), due="2027-01-31", late_penalty=10, time_limit=5)
    assert capfd.readouterr().out == ""
    assert (finished.folder, scores(finished)) == (out, {"ann": 16, "bob": 10, "cy": None})
    assert finished.submissions[1].exercises["cbow_forward"].max_score == 8
    for submission in finished.submissions:
        assert_within(dataclasses.asdict(submission), results(out)[submission.student])

    other = new_out("command")
    said = regrade(other, work, "--roster", roster, "--due", "2027-01-31", "--late-penalty", 10)
    assert said.replace(str(other), str(out)).endswith(f"{finished}\n")
    for name in ("results.json", "grades.csv", "cbow.json"):
        assert (out / name).read_bytes() == (other / name).read_bytes()


def test_another_thread_can_run_students_code_and_then_change_a_setting(tmp_path, out):
    work = [file(tmp_path, "HW_ann_attempt_2027-02-01-10-00-00_x.ipynb", solved(**SUMMED))]
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(grade, work, out=out, lessons=2, jobs=1).result()
        second = pool.submit(grade, [], out=out, due=datetime(2027, 1, 31, 12), late_penalty=5).result()
    assert (scores(first), first.changes) == ({"ann": 13.2}, ())
    assert second.changes == (api.Change("ann", "02_forward", 13.2, 12.2, "The late penalty went from 0 to 1."),)


def test_export_takes_a_sheet_and_total_adds_it_up(tmp_path, out):
    work = write(tmp_path / "class", {"ann.ipynb": solved(**{QUESTION: "Order."})})
    assert grade(work, out=out, lessons="02_forward").submissions[0].waiting == (QUESTION,)
    here("sheets", out)
    (row,) = table(out / "marking/marker-1.csv")
    with (tmp_path / "sheet.csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows([["id", "mark", "comment"], [row["id"], 1.5, "Say why."]])

    exported = api.export(out, marks=tmp_path / "sheet.csv")
    assert exported.submissions[0].questions == {QUESTION: api.Question(1.5, 2, "Say why.")}
    totals = api.total(out, out=tmp_path / "term.csv")
    assert totals.students == (api.StudentTotal("ann", "", 19.5, 20, {"out/02_forward": 19.5}, ()),)
    assert f"{totals}\n" == here("total", out, "--out", tmp_path / "term.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "jobs: 0 is not between 1 and 256"),
        ({"jobs": 1.5}, "not a whole number"),
        ({"jobs": True}, "not a number"),
        ({"time_limit": float("nan")}, "time_limit: nan is not between 0.5 and 3600"),
        ({"memory_limit": 1}, "memory_limit: 1 is not between 64"),
        ({"late_penalty": "10"}, "not a number"),
        ({"late_penalty": 10}, "need a due date"),
        ({"grace": -1}, "grace: -1 is not between"),
        ({"due": "01/02/2027"}, "in just one way"),
        ({"due": date(2027, 1, 31)}, "neither a string nor a datetime"),
        ({"lessons": [None]}, "neither a lesson's name nor its number"),
        ({"column": 8}, "not a string"),
        ({"roster": 3}, "roster: 3 is not a path"),
        ({"allow_unconfined": "no"}, "neither True nor False"),
    ],
)
def test_a_wrong_argument_is_refused_and_leaves_nothing(tmp_path, options, message):
    with pytest.raises(api.UsageError, match=message):
        api.grade(file(tmp_path, "ann.ipynb", RIGHT), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_every_failure_is_a_usage_error(tmp_path):
    work = file(tmp_path, "ann.ipynb", RIGHT)
    with pytest.raises(api.UsageError, match="ann.ipynb") as raised:
        grade(work, out=work / "out")
    assert isinstance(raised.value.__cause__, OSError)
    with pytest.raises(api.UsageError, match="not a folder that"):
        api.export(tmp_path)
    with pytest.raises(api.UsageError, match="at least one"):
        api.total(tmp_path.glob("week*"), out=tmp_path / "term.csv")


def test_help_imports_none_of_the_grading():
    script = "import sys, grader.cli\ntry: grader.cli.main(['grade', '--help'])\nfinally: print(*sys.modules)"
    loaded = run(sys.executable, "-c", script).stdout.split()
    assert not {"grader.api", "numpy", "tqdm"} & set(loaded)
