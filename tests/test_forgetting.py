"""`cbow forget`: work that is set aside counts for nothing, stays set aside, and is never deleted."""

import pytest
from support import RIGHT, WRONG, file, here, pack, regrade, results, scores, table
from terms import DUE, adjust, answering, flagged, mark_on_a_sheet, sent

from grader import api


def forget(out, *arguments, code=0):
    return here("forget", out, *arguments, code=code)


def test_a_file_under_the_wrong_id_stays_forgotten_until_that_is_undone(tmp_path, out):
    download = pack(tmp_path / "class.zip", {"ann.ipynb": answering("Order."), "bob.ipynb": WRONG})
    regrade(out, download, "--roster", file(tmp_path, "roster.csv", "id\nann\nbob"))
    mark_on_a_sheet(out, {"Order.": 1.5})
    stored = set((out / "attempts").iterdir())

    assert 'Set aside, for ann: "ann.ipynb".' in forget(out, "ann")
    assert (scores(out), results(out)["ann"]["status"]) == ({"ann": None, "bob": 10}, "missing")
    assert "Order." not in (out / "feedback/ann/02_forward.html").read_text(encoding="utf-8")
    assert "Set aside" in regrade(out, download)
    assert scores(out) == {"ann": None, "bob": 10}
    assert stored <= set((out / "attempts").iterdir())

    forget(out, "ann", "--undo")
    assert (scores(out), flagged(out)) == ({"ann": 19.5, "bob": 10}, {})


def test_a_stranger_who_is_forgotten_leaves_every_table(tmp_path, out):
    regrade(out, file(tmp_path, "ann.ipynb", RIGHT), file(tmp_path, "typo.ipynb", WRONG))
    forget(out, "typo")
    here("total", out, "--out", tmp_path / "term.csv")
    for path in (out / "grades.csv", tmp_path / "term.csv"):
        assert [row["student"] for row in table(path)] == ["ann"]
    assert not list(out.glob("feedback/typo/*"))
    forget(out, "typo", "--undo")
    assert scores(out) == {"ann": 18, "typo": 10}


def test_forgetting_one_file_brings_back_the_attempt_before_it_with_its_marks(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order.")), *DUE)
    mark_on_a_sheet(out, {"Order.": 2})
    late = sent(tmp_path, "ann", WRONG, "2027-02-02", "bobs.ipynb")
    regrade(out, late)
    run = api.forget(out, "ann", late)
    assert (scores(out), flagged(out)) == ({"ann": 20}, {})
    assert "was set aside with `cbow forget`" in run.changes[0].why


def test_new_work_counts_after_everything_was_forgotten(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Not hers.")), sent(tmp_path, "bob", RIGHT))
    mark_on_a_sheet(out, {"Not hers.": 2})
    forget(out, "ann")
    regrade(out, sent(tmp_path, "ann", answering("Hers.", right=False), "2027-01-31"))
    assert (scores(out)["ann"], results(out)["ann"]["waiting"]) == (10, ["what_the_bag_loses"])


def test_the_only_students_work_can_be_forgotten_and_brought_back(tmp_path, out):
    regrade(out, file(tmp_path, "ann.ipynb", RIGHT))
    forget(out, "ann")
    assert scores(out) == {}
    here("export", out)
    forget(out, "ann", "--undo")
    assert scores(out) == {"ann": 18}


def test_two_files_of_one_name_are_told_apart_by_number(tmp_path, out):
    regrade(out, file(tmp_path, "doe_11_901_x.ipynb", RIGHT), file(tmp_path, "doe_11_902_x.ipynb", WRONG))
    assert '"x.ipynb" (upload 901)' in flagged(out)["11"]
    assert '"x.ipynb#1", "x.ipynb#2"' in forget(out, "11", "x.ipynb", code=2)
    forget(out, "11", "x.ipynb#2")
    assert scores(out) == {"11": 18}
    forget(out, "11", "doe_11_902_x.ipynb", "--undo")
    assert scores(out) == {"11": 10}


def test_a_groups_work_is_forgotten_under_the_member_who_sent_it(tmp_path, out):
    regrade(out, file(tmp_path, "ann.ipynb", RIGHT), "--roster", file(tmp_path, "roster.csv", "id\nann\nbob"))
    adjust(out, "student,group\nann,red\nbob,red")
    assert "came from ann" in forget(out, "bob", code=2)
    forget(out, "ann")
    assert scores(out) == {"ann": None, "bob": None}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nobody"], 'no student "nobody"'),
        (["ann", "other.ipynb"], 'Give one of: "ann.ipynb"'),
        (["ann", ""], "ann.ipynb"),
        (["ann", "--undo"], "Nothing of ann's has been set aside"),
    ],
)
def test_a_request_that_names_nothing_is_refused_in_one_line(tmp_path, out, arguments, words):
    regrade(out, file(tmp_path, "ann.ipynb", RIGHT))
    (line,) = forget(out, *arguments, code=2).splitlines()
    assert words in line
    assert scores(out) == {"ann": 18}
