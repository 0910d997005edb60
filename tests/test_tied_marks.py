"""A mark by hand, or an adjustment, stays with the work and the maximum that it was made on."""

import pytest
from support import RIGHT, WRONG, file, here, mark_by_hand, regrade, results, scores
from terms import DUE, QUESTION, adjust, answering, flagged, mark_on_a_sheet, on_the_sheet, sent, set_questions_maximum


@pytest.mark.parametrize("maximum", [6, 1])
def test_a_new_maximum_flags_the_mark_and_puts_the_answer_back_on_the_sheets(tmp_path, out, monkeypatch, maximum):
    here("init", tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    regrade(out, sent(tmp_path, "ann", answering("Order.")), sent(tmp_path, "bob", RIGHT))
    mark_on_a_sheet(out, {"Order.": 2})
    set_questions_maximum(tmp_path / "course", maximum)
    regrade(out)
    here("export", out)
    assert list(flagged(out)) == ["ann"]
    assert f"out of 2, and its maximum has changed to {maximum}" in flagged(out)["ann"]
    mark_on_a_sheet(out, {"Order.": maximum})
    assert (scores(out), flagged(out), on_the_sheet(out)) == ({"ann": 18 + maximum, "bob": 18}, {}, {})


def test_only_a_changed_answer_outdates_its_mark(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order.", right=False), "2027-01-01"))
    mark_on_a_sheet(out, {"Order.": 2})
    regrade(out, sent(tmp_path, "ann", answering("Order."), "2027-01-02"))
    assert (scores(out), flagged(out)) == ({"ann": 20}, {})
    regrade(out, sent(tmp_path, "ann", answering("Nothing."), "2027-01-03"))
    assert (scores(out), list(on_the_sheet(out))) == ({"ann": 20}, ["Nothing."])
    assert "has changed since it was marked by hand" in flagged(out)["ann"]


@pytest.mark.parametrize("marked_under", ["ann", "bob"])
def test_when_a_group_is_dissolved_its_mark_stays_with_the_work(tmp_path, out, marked_under):
    regrade(out, sent(tmp_path, "ann", answering("Ann's."), "2027-01-01"), sent(tmp_path, "bob", answering("Bob's.")))
    adjust(out, "student,group\nann,red\nbob,red")
    mark_by_hand(out, marked_under, QUESTION, 2)
    here("export", out)
    assert scores(out) == {"ann": 20, "bob": 20}
    adjust(out, "student,group\n")
    assert (scores(out), flagged(out), list(on_the_sheet(out))) == ({"ann": 18, "bob": 20}, {}, ["Ann's."])


def test_a_mark_from_before_a_group_is_not_the_groups_and_comes_back_after_it(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Ann's."), "2027-01-01"), sent(tmp_path, "bob", answering("Bob's.")))
    mark_on_a_sheet(out, {"Ann's.": 2})
    adjust(out, "student,group\nann,red\nbob,red")
    assert (scores(out), list(on_the_sheet(out))) == ({"ann": 18, "bob": 18}, ["Bob's."])
    mark_on_a_sheet(out, {"Bob's.": 1})
    adjust(out, "student,group\n")
    assert (scores(out), flagged(out)) == ({"ann": 20, "bob": 19}, {})


def test_a_student_with_a_new_id_keeps_the_marks_on_their_file(tmp_path, out):
    regrade(out, file(tmp_path, "jdoe.ipynb", answering("Order.")))
    mark_on_a_sheet(out, {"Order.": 2})
    said = regrade(out, "--roster", file(tmp_path, "roster.csv", "id,email\n77,jdoe@example.org"))
    assert (scores(out), flagged(out)) == ({"77": 20}, {})
    assert "no longer counts" not in said


def test_marks_on_work_that_counts_for_nobody_are_noted(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order.")), sent(tmp_path, "bob", RIGHT))
    mark_on_a_sheet(out, {"Order.": 2})
    assert "for ann in 02_forward are kept, but that work no longer counts" in here("forget", out, "ann")


def test_points_for_a_regrade_are_flagged_once_a_better_attempt_comes(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", WRONG))
    adjust(out, "student,points,reason\nann,8,Regrade")
    assert (scores(out), flagged(out)) == ({"ann": 18}, {})
    regrade(out, sent(tmp_path, "ann", RIGHT, "2027-01-31"))
    adjust(out, "student,points,reason\nann,8,Regrade\nbob,1,")  # the same line confirms nothing
    assert "+8 counts, and was given before the work" in flagged(out)["ann"]
    adjust(out, "student,points,reason\nann,1,Bonus")
    assert (scores(out), flagged(out)) == ({"ann": 19}, {})


def test_a_written_mark_does_not_unsettle_points(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order.", right=False)))
    adjust(out, "student,points\nann,3")
    mark_on_a_sheet(out, {"Order.": 2})
    assert (scores(out), flagged(out)) == ({"ann": 15}, {})


def test_days_late_are_flagged_once_later_work_comes(tmp_path, out):
    regrade(out, file(tmp_path, "doe_LATE_11_901_x.ipynb", WRONG), *DUE)
    adjust(out, "student,days_late\n11,1")
    assert (scores(out), flagged(out)) == ({"11": 8}, {})
    regrade(out, file(tmp_path, "doe_LATE_11_950_x.ipynb", RIGHT))
    assert results(out)["11"]["days_late"] == 1
    assert "days_late of 1 counts, and was given before" in flagged(out)["11"]
