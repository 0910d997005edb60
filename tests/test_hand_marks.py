"""Which marks by hand count, and for whom."""

from grader.scoring.ties import best_attempt
from made_up import EXERCISE, QUESTION, entry
from support import FORWARD

from grader.marking.results import Judged, Result
from grader.scoring.hand_marks import Dispute, Given, Recorded, marks_that_count, recorded_anew, uncounted
from grader.scoring.lesson_marks import LessonMarks, with_verdicts
from grader.scoring.values import Mark, RubricMark

NO_CODE = Judged(code=(), results={}, notes=(), needs_look=False)
SHARED = Recorded("the group's file", cells={})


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
    recorded = {"ann": Recorded(SHARED.upload, cells={}, outdated={"why": 2}), "bob": SHARED, "cy": SHARED}
    assert counted(marks, recorded)["cy"].score == 1


def test_a_mark_is_outdated_until_it_is_changed_or_confirmed():
    recorded = {"ann": Recorded("file", cells={}, outdated={"why": 2})}
    marks = [Mark(by_hand=2, flagged=True), Mark(by_hand=1, flagged=True), Mark(by_hand=2)]
    assert [counted({"ann": mark}, recorded)["ann"].outdated for mark in marks] == [True, False, False]


def test_a_sheets_marker_and_dispute_hold_only_while_its_mark_does():
    dispute = Dispute(standing=2, other=given("Bo", 0.5))
    recorded = {"ann": Recorded("file", {}, given={"why": given("Al", 2)}, disputed={"why": dispute})}
    kept = counted({"ann": Mark(by_hand=2)}, recorded)["ann"]
    assert (kept.marker, kept.rubric, kept.disputed) == ("Al", (("Says why", 2, True),), "Bo (sheet.csv) gives 0.5")
    assert counted({"ann": Mark(by_hand=1)}, recorded)["ann"] == Mark(by_hand=1)


def test_only_a_changed_answer_outdates_its_mark():
    first, changed = recorded_anew(None, entry(written={"why": "So.", "how": "Thus."}), NO_CODE, {})
    assert changed == set()
    marks = {"why": Mark(by_hand=2), "how": Mark(by_hand=1)}
    second, changed = recorded_anew(first, entry(upload="next", written={"why": "No.", "how": "Thus."}), NO_CODE, marks)
    assert (changed, second.outdated, second.upload) == ({"why"}, {"why": 2}, "next")


def test_marks_on_work_that_counts_for_nobody_are_noted():
    book = {"ann": {"why": Mark(by_hand=2)}}
    recorded = {"ann": Recorded("first", cells={})}
    assert list(uncounted("02_forward", book, recorded, [entry("bob", upload="first")])) == []
    assert list(uncounted("02_forward", book, recorded, [entry("bob", upload="other")])) == [
        "The marks by hand for ann in 02_forward are kept, but that work no longer counts."
    ]


def judged(score):
    result = Result(score, attempted=True, mistakes=(), message="", criteria=(), sections=(), behaviour="")
    return Judged(code=(), results={EXERCISE: result}, notes=(), needs_look=False)


def after_a_run(stored, work, score, earlier=()):
    return with_verdicts(stored, [work], earlier=earlier, verdicts={work.fingerprint: judged(score)})


def marked_by_hand(work):
    """The lesson after a run on `work`, whose written answer has then been given 2."""
    first = after_a_run(LessonMarks(FORWARD, marks={}, recorded={}), work, 8.0)
    assert first.marks[work.slug][QUESTION] == Mark(flagged=True)
    marks = {**first.marks[work.slug], QUESTION: Mark(by_hand=2, comment="Good.")}
    return LessonMarks(FORWARD, {work.slug: marks}, first.recorded)


def test_new_work_gets_new_verdicts_and_flags_a_mark_by_hand_that_it_keeps():
    first = entry(written={QUESTION: "Order."})
    stored = marked_by_hand(first)
    assert after_a_run(stored, first, 8.0, earlier=[first]).new_work == []
    marks = after_a_run(stored, entry(upload="second"), 5.0, earlier=[first]).marks["ann"]
    assert marks[EXERCISE] == Mark(automatic=5)
    assert marks[QUESTION] == Mark(automatic=0, by_hand=2, comment="Good.", flagged=True)


def test_a_student_with_a_new_id_adopts_the_marks_on_their_file():
    first = entry("7", written={QUESTION: "Order."})
    renamed = after_a_run(marked_by_hand(first), entry("s3", written={QUESTION: "Order."}), 8.0, earlier=[first])
    assert renamed.adopted == {("s3", QUESTION): Mark(by_hand=2, comment="Good.")}
    assert renamed.marks["s3"][QUESTION].score == 2


def test_of_tied_attempts_the_best_counts_in_any_order():
    tied = [entry(upload=name) for name in "abc"]
    verdicts = {"code of a": judged(8.0), "code of b": judged(8.0), "code of c": judged(3.0)}
    assert [best_attempt(order, verdicts).submission.upload for order in (tied, tied[::-1])] == ["b", "b"]
