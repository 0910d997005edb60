"""What the rows of marking sheets make of one answer's mark."""

from made_up import QUESTION, entry
from support import FORWARD

from grader.scoring.hand_marks import Dispute, Given, Recorded
from grader.scoring.values import Mark
from grader.store.settling import Answer, settle

ANSWER = Answer(entry(), FORWARD.questions[0])


def row(marker, mark, comment=""):
    return Given(marker, file=marker, mark=mark, rubric=(), comment=comment, path=f"{marker}.csv")


def record(given=None, **more):
    return Recorded("file", cells={}, given={QUESTION: given} if given else {}, **more)


def test_markers_who_agree_give_one_mark_and_both_comments():
    settled = settle(ANSWER, [row("Bo", 2, "Clear."), row("Al", 2, "Good.")], Mark(), record())
    assert (settled.mark, settled.notes) == (Mark(by_hand=2, comment="Good.\nClear."), [])
    assert settled.record.given[QUESTION].marker == "Al"


def test_a_correction_replaces_only_its_markers_own_comment():
    standing = Mark(by_hand=2, comment="See me.\nGood.")
    settled = settle(ANSWER, [row("Al", 1, "Vague.")], standing, record(row("Al", 2, "Good.")))
    assert settled.mark == Mark(by_hand=1, comment="See me.\nVague.")
    assert settled.notes == [f"Al.csv is taken as a correction of Al.csv: ann's answer to {QUESTION} gets 1, not 2."]


def test_a_second_marker_cannot_overrule_the_first():
    settled = settle(ANSWER, [row("Bo", 0)], Mark(by_hand=2), record(row("Al", 2)))
    assert settled.mark is None
    assert settled.record.disputed == {QUESTION: Dispute(standing=2, other=row("Bo", 0))}
    assert settled.notes[0].endswith("Bo (Bo.csv) gives 0, and Al (Al.csv) gives 2.")


def test_an_emptied_row_withdraws_its_markers_dispute():
    disputed = record(row("Al", 2), disputed={QUESTION: Dispute(standing=2, other=row("Bo", 0))})
    settled = settle(ANSWER, [row("Bo", None)], Mark(by_hand=2), disputed)
    assert (settled.mark, settled.notes, settled.record.disputed) == (None, [], {})


def test_a_mark_on_earlier_work_has_no_say():
    standing = Mark(by_hand=2, comment="Good.", outdated=True)
    settled = settle(ANSWER, [row("Bo", 0)], standing, record(row("Al", 2, "Good.")))
    assert (settled.mark, settled.notes) == (Mark(by_hand=0), [])
