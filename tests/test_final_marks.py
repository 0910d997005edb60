"""From the marks of the cells to a final mark, and from one run's final marks to the next's."""

from dataclasses import replace
from datetime import timedelta

import pytest
from made_up import DUE, EXERCISE, QUESTION, TEN_PERCENT, enrolled, entry, final

from grader.assignment import Adjustment, Assignment
from grader.scoring.changes import changes
from grader.scoring.values import Mark

A_DAY_LATE = entry(time=DUE + timedelta(hours=1))


def test_a_mark_by_hand_overrules_the_automatic_one_and_extra_credit_is_added():
    mark = final(marks={EXERCISE: Mark(automatic=8, by_hand=3), QUESTION: Mark(by_hand=1.5, extra=1)})
    assert (mark.score, mark.max_score, mark.needs_look) == (15.5, 20, False)


def test_an_answer_that_waits_counts_as_nothing():
    mark = final(marks={QUESTION: Mark()})
    assert (mark.score, [item.id for item in mark.waiting]) == (18, [QUESTION])


@pytest.mark.parametrize(("given", "applied", "score"), [(1.5, 1.5, 17.5), (10, 10, 26), (-3, -3, 13), (-50, -16, 0)])
def test_points_come_after_the_penalty_and_stop_at_nothing(given, applied, score):
    mark = final(A_DAY_LATE, deadline=TEN_PERCENT, points=given)
    assert (mark.points, mark.score) == (applied, score)


def test_the_notes_go_from_the_work_to_the_doubts_to_the_circumstances():
    mark = final(entry(notes=("Renamed.",)), marks={QUESTION: Mark(by_hand=5)}, points=-1, reason="Copied.")
    assert mark.notes == (
        "Renamed.",
        f"The mark of 5 for {QUESTION} counts, though that is out of 2.",
        "The total was adjusted by -1.",
        "Reason: Copied.",
    )


def test_missing_work_has_no_mark_even_with_points():
    mark = final(entry(status="missing"), points=2)
    assert (mark.score, mark.points, mark.needs_look) == (None, 0, True)
    assert mark.notes == ("The adjustment of +2 was not applied, because no work was graded.",)


@pytest.mark.parametrize(
    ("marks", "score", "words"),
    [
        ({QUESTION: Mark(by_hand=2, outdated=True)}, 20, "has changed since it was marked by hand. That mark, 2,"),
        ({QUESTION: Mark(by_hand=1, disputed="Bo gives 2")}, 19, "counts, and Bo gives 2."),
        ({"removed": Mark(by_hand=3)}, 18, "The mark of 3 for removed is kept, and does not count"),
    ],
)
def test_a_doubtful_mark_by_hand_is_flagged(marks, score, words):
    mark = final(marks=marks)
    assert (mark.score, mark.needs_look) == (score, True)
    assert words in mark.notes[0]


def test_the_rosters_doubts_are_flagged():
    assert final(enrolment=enrolled(doubts=("Locked.",))).notes == ("Locked.",)
    other_number = replace(entry().submission.label, system="moodle", id="73")
    work = replace(entry(), submission=replace(entry().submission, label=other_number))
    assert "participant 73's" in final(work, enrolment=enrolled(renumbered=True)).notes[0]


def adjustment_for(lesson, *lines):
    files = {f"{number}.csv": (line,) for number, line in enumerate(lines)}
    return Assignment(adjustments=files).adjustments_for(lesson, student_id=str.lower).get("ann")


def test_a_later_file_of_adjustments_changes_only_what_it_gives():
    first = Adjustment("ann", due=DUE, days_late=2, points=1, reason="Ill.", lessons=("a",))
    second = Adjustment("ann", days_late=0, points=3, reason="Regrade.", lessons=("a",))
    merged = adjustment_for("a", first, second)
    assert (merged.due, merged.days_late, merged.points, merged.reason) == (DUE, 0, 3, "Ill. Regrade.")
    assert adjustment_for("a", first, first).reason == "Ill."
    assert adjustment_for("b", first, second) is None


def test_points_for_two_lessons_are_added_once():
    line = Adjustment("ann", days_late=1, points=2, lessons=("a", "b"))
    assert [adjustment_for(lesson, line).points for lesson in "ab"] == [2, None]
    assert adjustment_for("b", line).days_late == 1


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (final(marks={QUESTION: Mark(by_hand=2)}), f"18 -> 20. Marked by hand: {QUESTION} 0 -> 2."),
        (
            final(marks={EXERCISE: Mark(automatic=5)}),
            f"18 -> 15. Marked again, since the lesson, the limits or the grader changed: {EXERCISE} 8 -> 5.",
        ),
        (
            final(entry(upload="second"), marks={EXERCISE: Mark(automatic=5)}),
            f'18 -> 15. The file "x.ipynb" now counts. So: {EXERCISE} 8 -> 5.',
        ),
        (final(A_DAY_LATE, deadline=TEN_PERCENT), "18 -> 16. The late penalty went from 0 to 2."),
        (final(points=1, reason="Regrade."), "18 -> 19. The adjustment went from +0 to +1. Reason: Regrade."),
        (final(entry(status="unreadable")), "18 -> no mark. The work is now unreadable."),
    ],
)
def test_a_change_says_why(after, said):
    assert [str(change) for change in changes([final().standing], [after])] == [f"ann, 02_forward: {said}"]


def test_a_new_file_with_an_equal_mark_is_a_change_that_does_not_move_the_score():
    assert changes([final().standing], [final()]) == []
    (change,) = changes([final().standing], [final(entry(upload="second"))])
    assert (change.moves_the_score, change.why) == (False, 'The file "x.ipynb" now counts.')


def test_a_student_who_comes_and_one_who_goes():
    assert [str(change) for change in changes([final().standing], [final(entry("bob"))])] == [
        'bob, 02_forward: no mark -> 18. The file "x.ipynb" is new.',
        "ann, 02_forward: 18 -> no mark. These files now count for another student, or for a group.",
    ]
