"""Which marks by hand count, and for whom. test_tied_marks.py follows them through a term."""

from dataclasses import replace

from grader.scoring.hand_marks import Basis, Dispute, Given, HandMark, Recorded, marks_that_count
from grader.scoring.values import Mark, RubricMark

SHARED = Recorded("the group's file", cells={})
ON_AN_EARLIER_ANSWER = HandMark("ann", Basis("why", "an earlier answer", out_of=0), upload="first", group="", score=2)


def given(marker, mark):
    rubric = (RubricMark("Says why", 2, met=True),)
    return Given(marker, file="sheet", mark=mark, rubric=rubric, comment="", path="sheet.csv")


def counted(marks, recorded):
    """The mark that counts for each student's one cell."""
    book = {slug: {"why": mark} for slug, mark in marks.items()}
    return {slug: cells["why"] for slug, cells in marks_that_count(book, recorded).items()}


def test_a_group_shares_a_mark_and_its_comment_but_not_extra_credit():
    marks = {"ann": Mark(by_hand=2, comment="Good.", extra=1), "bob": Mark(), "cy": Mark()}
    found = counted(marks, {"ann": SHARED, "bob": SHARED, "cy": Recorded("another file", cells={})})
    assert {slug: mark.score for slug, mark in found.items()} == {"ann": 3, "bob": 2, "cy": None}
    assert found["bob"].comment == "Good."


def test_members_with_different_marks_keep_them_and_pass_on_neither():
    marks = {"ann": Mark(by_hand=2), "bob": Mark(by_hand=1), "cy": Mark()}
    found = counted(marks, dict.fromkeys(marks, SHARED))
    assert {slug: mark.score for slug, mark in found.items()} == {"ann": 2, "bob": 1, "cy": None}


def test_a_group_prefers_a_mark_on_the_present_work():
    marks = {"ann": Mark(by_hand=2, flagged=True), "bob": Mark(by_hand=1), "cy": Mark()}
    recorded = {"ann": replace(SHARED, placed={"why": ON_AN_EARLIER_ANSWER}), "bob": SHARED, "cy": SHARED}
    assert counted(marks, recorded)["cy"].score == 1


def test_a_mark_is_outdated_until_it_is_changed_or_confirmed():
    recorded = {"ann": Recorded("file", cells={}, placed={"why": ON_AN_EARLIER_ANSWER})}
    marks = [Mark(by_hand=2, flagged=True), Mark(by_hand=1, flagged=True), Mark(by_hand=2)]
    assert [counted({"ann": mark}, recorded)["ann"].outdated for mark in marks] == [True, False, False]


def test_a_sheets_marker_and_dispute_hold_only_while_its_mark_does():
    dispute = Dispute(standing=2, other=given("Bo", 0.5))
    recorded = {"ann": Recorded("file", {}, given={"why": given("Al", 2)}, disputed={"why": dispute})}
    kept = counted({"ann": Mark(by_hand=2)}, recorded)["ann"]
    assert (kept.marker, kept.rubric, kept.disputed) == ("Al", (("Says why", 2, True),), "Bo (sheet.csv) gives 0.5")
    assert counted({"ann": Mark(by_hand=1)}, recorded)["ann"] == Mark(by_hand=1)
