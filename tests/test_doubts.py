"""What the instructor's files and the downloads leave open is refused or flagged."""

import io
import json
import shutil
from datetime import datetime

import importers
import pytest
from support import (
    COURSE,
    FULL,
    RIGHT,
    WRONG,
    file,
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
from test_lms import HEAD, participant

from grader.examples import filled_in
from grader.util.text import read_due

QUESTION = "what_the_bag_loses"
DUE = ("--due", "2027-01-31", "--late-penalty", 10)
WORDS = "The mean throws the order of the words away, and no later step sees anything else."
ANSWERED = solved(**{QUESTION: WORDS})


def attempt(student, day, name="_x.ipynb"):
    return f"HW_{student}_attempt_2027-{day}-10-00-00{name}"


def flagged(out):
    return {name: " ".join(one["notes"]) for name, one in results(out).items() if one["needs_look"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('student,reason,until\nann,Ill,"Friday, 5 February 2027, 11:59 PM"', '"until"'),
        ("student,reason,extension\nann,Ill,one week", '"extension"'),
        ("student,reason,extra\nann,Regrade,.5", '"extra"'),
        ("student,reason,change\nann,Copied,\u22122", '"change"'),
        ("student,reason,Group name\nann,,Red", '"Group name"'),
        ("student,with\nann,bob", "no column that would change anything"),
    ],
)
def test_an_adjustment_that_would_not_be_read_is_refused(tmp_path, out, text, cause):
    work = file(tmp_path, "ann.ipynb", RIGHT)
    assert cause in regrade(out, work, "--adjustments", file(tmp_path, "a.csv", text), code=2)
    regrade(out, work, "--adjustments", file(tmp_path, "a.csv", "student,points,notes\nann,1,Agreed on 3 Feb 2027"))
    assert scores(out) == {"ann": FULL + 1}


@pytest.mark.parametrize(
    ("time", "meant"),
    [
        ("11.59pm", (23, 59)),
        ("9.05 AM", (9, 5)),
        ("5pm", (17, 0)),
        ("11,59pm", None),
        ("5.5pm", None),
        ("9 17:00", None),
    ],
)
def test_no_number_in_a_time_is_dropped(time, meant):
    assert read_due(f"31 Jan 2027 {time}") == (meant and datetime(2027, 1, 31, *meant))


def test_a_spreadsheets_error_is_no_group_and_a_crowd_is_flagged(tmp_path, out):
    crowd = [f"t{n}" for n in range(9)]
    roster = "id,group\nann,#N/A\nbob,#N/A\ncy,#REF!\ndi,#REF!\ned,Default group\n" + "".join(
        f"{one},Tuesday\n" for one in crowd
    )
    work = write(tmp_path / "class", dict.fromkeys(["ann.ipynb", "cy.ipynb", "ed.ipynb", "t0.ipynb"], RIGHT))
    regrade(out, work, "--roster", file(tmp_path, "r.csv", roster))
    assert (scores(out)["ann"], scores(out)["bob"]) == (FULL, None)
    assert list(flagged(out)) == ["cy", "di", "ed", *crowd]


def test_a_later_file_that_costs_marks_is_flagged(tmp_path, out):
    files = {
        **{attempt("ann", "01-29"): ANSWERED, attempt("bob", "01-30"): RIGHT},
        **{attempt("cy", "01-30"): RIGHT, attempt("cy", "02-03"): RIGHT},
        **{attempt("di", "01-29"): RIGHT, attempt("di", "01-30"): RIGHT},
        **{"ed_11_900_02_forward.ipynb": RIGHT, "ed_11_901_old_draft.ipynb": WRONG},
        **{"fay_12_902_02_forward.ipynb": WRONG, "fay_12_903_02_forward-1.ipynb": RIGHT},
    }
    groups = file(tmp_path, "a.csv", "student,group\nann,red\nbob,red")
    regrade(out, pack(tmp_path / "d.zip", files), *DUE, "--adjustments", groups)
    assert list(flagged(out)) == ["11", "ann", "bob", "cy"]
    for student, words in {"11": "come together", "ann": "answers that this one lacks", "cy": "came earlier"}.items():
        assert words in flagged(out)[student]


def test_a_written_answer_may_be_in_any_file_that_came_with_the_notebook(tmp_path, out):
    def receipt(text):
        return f"Name: A B (x)\n\nSubmission Field:\n{text}\n\nComments:\nThere are no student comments.\n\nFiles:\n"

    def zipped(files):
        return pack(io.BytesIO(), files).getvalue()

    files = {
        attempt("ann", "01-30", "_w.zip"): zipped({"02/x.ipynb": RIGHT, "words.pdf": "%PDF"}),
        attempt("bob", "01-30", "_w.zip"): zipped({"x.ipynb": RIGHT}),
        attempt("bob", "01-30", "_words.txt"): WORDS,
        attempt("cy", "01-30"): solved(**{QUESTION: "See the PDF."}),
        attempt("cy", "01-30", "_words.pdf"): "%PDF",
        attempt("di", "01-30"): RIGHT,
        attempt("di", "01-30", ".txt"): receipt(WORDS),
        attempt("ed", "01-30"): RIGHT,
        attempt("ed", "01-30", ".txt"): receipt("There is no student submission text data for this assignment."),
        attempt("fay", "01-30"): ANSWERED,
        attempt("fay", "01-30", "_printout.pdf"): "%PDF",
    }
    regrade(out, pack(tmp_path / "d.zip", files))
    assert list(flagged(out)) == ["ann", "bob", "cy", "di"]


def test_another_assignments_worksheet_and_a_due_date_that_could_be_two(tmp_path, out):
    rows = [(31, "Jane Doe", "28/02/2027 23:59"), (32, "Al Roth", "02/03/2027 23:59"), (33, "Li Wei", "-")]
    sheet = HEAD.replace("\n", ",Due date\n") + "".join(f"{participant(n, name)[:-1]},{due}\n" for n, name, due in rows)
    files = {f"{one}_assignsubmission_file/x.ipynb": RIGHT for one in ("Jane Doe_31", "Al Roth_32", "Li Wei_73")}
    regrade(out, pack(tmp_path / "d.zip", files), "--roster", file(tmp_path, "w.csv", sheet))
    assert list(flagged(out)) == ["32", "33"]
    assert "02/03/2027" in flagged(out)["32"] and "another assignment" in flagged(out)["33"]


def test_adjustments_that_are_hard_to_believe(tmp_path, out):
    files = {**{attempt(one, "02-03"): RIGHT for one in ("ann", "bob", "cy")}, "di.ipynb": RIGHT}
    first = file(tmp_path, "a.csv", "student,due,days_late,points\nann,5 Feb 2026,,\nbob,,3,\ncy,,,15")
    regrade(out, *(file(tmp_path, name, one) for name, one in files.items()), *DUE, "--adjustments", first)
    regrade(out, "--adjustments", file(tmp_path, "b.csv", "student,due\nbob,5 Feb 2027"))
    assert list(flagged(out)) == ["ann", "bob"]
    assert "year" in flagged(out)["ann"] and "would make it 0" in flagged(out)["bob"]
    notes = json.loads((out / "results.json").read_bytes())["notes"]
    assert {"Above the maximum: cy.", "No late penalty could be applied to work that came without a time: di."} <= {
        *notes
    }

    here("total", out, shutil.copytree(out, tmp_path / "copy"), "--out", tmp_path / "term.csv")
    assert all("count the same file" in row["notes"] for row in table(tmp_path / "term.csv"))


def test_a_mark_by_hand_follows_a_student_to_a_new_id_and_a_new_attempt(tmp_path, out):
    regrade(
        out, file(tmp_path, "CatFox_7_900_x.ipynb", solved(cbow_forward="return W_out.sum() * 0", **{QUESTION: WORDS}))
    )
    mark_by_hand(out, "7", QUESTION, 2, "Good.")
    regrade(out, "--roster", file(tmp_path, "r.csv", "id,name\ns3,Cat Fox"))
    regrade(out, file(tmp_path, "CatFox_7_901_x.ipynb", ANSWERED))
    assert (scores(out), flagged(out)) == ({"s3": FULL + 2}, {})
    assert results(out)["s3"]["questions"][QUESTION]["comment"] == "Good."


def test_a_group_whose_marked_answer_changes_is_treated_alike(tmp_path, out):
    roster = file(tmp_path, "r.csv", "id,group\nann,red\nbob,red")
    regrade(out, file(tmp_path, attempt("ann", "01-29"), ANSWERED), "--roster", roster)
    mark_by_hand(out, "ann", QUESTION, 1)
    regrade(out, file(tmp_path, attempt("ann", "01-30"), solved(**{QUESTION: f"{WORDS}!"})))
    assert (scores(out), list(flagged(out))) == ({"ann": 19, "bob": 19}, ["ann", "bob"])
    assert "earlier version" in (out / "feedback/bob/02_forward.html").read_text(encoding="utf-8")
    mark_by_hand(out, "ann", QUESTION, 2)
    here("export", out)
    assert (scores(out), flagged(out)) == ({"ann": 20, "bob": 20}, {})


def test_a_column_never_gets_another_lessons_marks(tmp_path):
    def download(lesson, first):
        return pack(tmp_path / f"{first}.zip", {f"s_{n}_{first + n}_x.ipynb": lesson for n in (1, 2)})

    def uploaded():
        return importers.canvas(out / "canvas.csv", {"7": {}, "8": {}})

    out, two, one = tmp_path / "out", download(WRONG, 900), download(filled_in(COURSE.lesson("01")), 800)
    sheet = "Student,ID,Section,One (7),Two (8)\nPoints Possible,,,1,20\nA,1,S,,\nB,2,S,,\n"
    roster = file(tmp_path, "r.csv", sheet)
    assert 'the column "Two (8)"' in regrade(out, two, "--roster", roster, "--column", "two")
    assert "--lesson" in regrade(out, one, "--roster", roster, "--column", "two", code=2)
    regrade(out, one, "--column", "one")
    assert not uploaded()["8"] and uploaded()["7"]["1"] > 0.8
    regrade(out, "--column", "two")
    assert uploaded() == {"7": {}, "8": {"1": 10, "2": 10}}
