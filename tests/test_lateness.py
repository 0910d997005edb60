"""What lateness costs, and when a person is asked."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from made_up import DUE, TEN_PERCENT, enrolled, entry, final

from grader.assignment import Deadline

DAY = timedelta(days=1)
SECOND = timedelta(seconds=1)


def sent_late(by, deadline=TEN_PERCENT, **more):
    return final(entry(time=DUE + by), deadline=deadline, **more)


@pytest.mark.parametrize(
    ("delay", "days", "penalty", "score"),
    [
        (-DAY, 0, 0, 18),
        (timedelta(0), 0, 0, 18),
        (SECOND, 1, 2, 16),
        (DAY, 1, 2, 16),
        (DAY + SECOND, 2, 4, 14),
        (30 * DAY, 30, 18, 0),
    ],
)
def test_each_day_begun_costs_a_share_of_the_maximum_down_to_nothing(delay, days, penalty, score):
    mark = sent_late(delay)
    assert (mark.lateness.days, mark.lateness.penalty, mark.score) == (days, penalty, score)
    assert not mark.needs_look


@pytest.mark.parametrize(("minutes", "days"), [(15, 0), (16, 1), (24 * 60 + 15, 1), (24 * 60 + 16, 2)])
def test_days_are_counted_from_the_end_of_the_grace(minutes, days):
    assert sent_late(timedelta(minutes=minutes), replace(TEN_PERCENT, grace_minutes=15)).lateness.days == days


def test_times_with_zones_are_compared_as_moments():
    deadline = Deadline(DUE.replace(tzinfo=timezone(timedelta(hours=-5))), percent_a_day=10)
    on_time = entry(time=datetime(2027, 1, 31, 17, tzinfo=timezone.utc))
    late = entry(time=datetime(2027, 1, 31, 17, 1, tzinfo=timezone.utc))
    assert [final(work, deadline=deadline).score for work in (on_time, late)] == [18, 16]


def test_the_instructors_due_date_beats_the_lmss_extension_which_beats_the_classs():
    extended = enrolled(extension=DUE + DAY)
    assert sent_late(3 * DAY, enrolment=extended).notes == (
        "The due date for this student is 2027-02-01 12:00.",
        "Handed in 2 day(s) late, which costs 4 marks.",
    )
    assert sent_late(3 * DAY, enrolment=extended, due=DUE + 2 * DAY).score == 16
    assert sent_late(3 * DAY, enrolment=enrolled(extension=DUE - DAY)).score == 12


def test_days_late_beat_the_time():
    assert sent_late(3 * DAY, days_late=0).score == 18
    assert final(deadline=TEN_PERCENT, days_late=2).score == 14


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        (sent_late(DAY, enrolment=enrolled(submitted_at=DUE + 2 * DAY)), "The roster has a later submission"),
        (final(entry(time=DUE + DAY, first_sent=DUE), deadline=TEN_PERCENT), "The same work came earlier too"),
        (sent_late(DAY, days_late=3, due=DUE + DAY), "a due date that would make it 0"),
        (final(days_late=1), "no --late-penalty was given"),
        (sent_late(DAY, due=DUE - 365 * DAY), "Is its year right?"),
        (final(entry(system="blackboard"), deadline=TEN_PERCENT), "The time of handing in is missing"),
        (final(entry(system="canvas", late=True), deadline=TEN_PERCENT), "does not say by how much"),
    ],
)
def test_a_penalty_that_may_be_wrong_is_flagged(mark, words):
    assert mark.needs_look
    assert words in mark.lateness.doubt


def test_a_plain_file_has_no_time_which_is_noted_without_a_flag():
    mark = final(deadline=TEN_PERCENT)
    assert (mark.score, mark.lateness.untimed, mark.needs_look) == (18, True, False)
