"""Bring a ledger in format 2 up to format 3, which ties marks by hand, adjustments and due dates to more facts.

Those are recovered from the folder's copies of the lessons, its verdicts and its last run's marks.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from grader.assignment import Adjustment, Assignment, Deadline
from grader.course.lessons import Lesson
from grader.errors import UsageError
from grader.intake.values import main_upload
from grader.marking.results import Judged
from grader.scoring.adjusted import tie_to_marks
from grader.scoring.hand_marks import HandMark, Recorded, record_of
from grader.scoring.lateness import Timing
from grader.scoring.values import Entry, Standing, Tie
from grader.store.ledger import Ledger
from grader.store.verdicts import Verdicts
from grader.util.clocks import local_offset

Outdated = Mapping[tuple[str, str], Mapping[str, float]]  # marks by hand on other work, by lesson and slug, and by cell

_AN_EARLIER_ANSWER = "earlier"  # in place of its digest, which was not kept
_ZONES = [timezone(timedelta(minutes=minutes)) for minutes in range(-12 * 60, 14 * 60 + 1, 15)]


def outdated_in(saved: Mapping[str, Any]) -> Outdated:
    """The outdated marks by hand in a cbow.json of format 2, which has them in each record."""
    outdated: dict[tuple[str, str], Mapping[str, float]] = {}
    for lesson, records in saved["recorded"].items():
        outdated |= {(lesson, slug): record["outdated"] for slug, record in records.items()}
    return outdated


def from_format_2(
    ledger: Ledger, outdated: Outdated, lesson_named: Callable[[str], Lesson], verdicts: Verdicts
) -> Ledger:
    """The ledger with all that format 3 adds."""
    entries = tuple(map(_as_only_attempt, ledger.entries))
    standings = {(standing.student, standing.lesson): standing for standing in ledger.standings}
    recorded = {name: dict(records) for name, records in ledger.recorded.items()}
    lessons = {name: lesson_named(name) for name in recorded}
    adjustments = {name: ledger.assignment.adjustments_for(name, student_id=str) for name in recorded}

    for name, records in recorded.items():
        out_of = {item.id: item.points for item in (*lessons[name].tests, *lessons[name].questions)}
        for slug, record in records.items():
            records[slug] = replace(record, out_of=out_of)

    counted = []
    for entry in entries:
        student, name = entry.place
        if not entry.fingerprint:
            continue
        record = _completed(recorded[name][entry.slug], entry, lessons[name], verdicts)
        standing = standings.get(entry.place)
        record = _with_outdated(record, entry.slug, outdated.get((name, entry.slug), {}), standing)
        recorded[name][entry.slug] = record
        if standing:
            adjustment = adjustments[name].get(student, Adjustment(student))
            standings[entry.place] = _with_ties(standing, adjustment, record)
            counted.append(_Counted(entry, adjustment, standing, out_of=sum(record.out_of.values())))

    assignment, notices = _with_offsets(ledger.assignment, counted)
    return replace(
        ledger,
        assignment=assignment,
        recorded=recorded,
        entries=entries,
        standings=tuple(standings.values()),
        notices=notices,
    )


# The work, and what is tied to it


def _as_only_attempt(entry: Entry) -> Entry:
    upload = entry.submission.main_upload
    if not entry.fingerprint:
        return entry
    return replace(entry, submission=replace(entry.submission, latest=upload, attempts=(upload,)))


def _completed(record: Recorded, entry: Entry, lesson: Lesson, verdicts: Verdicts) -> Recorded:
    """The record with its group, and with the cells that had no digest."""
    judged = Judged(code=(), results={}, notes=(), needs_look=False)
    with suppress(UsageError):  # `cbow grade` judges the code again
        judged = verdicts[entry.fingerprint or ""]
    whole = record_of(lesson, entry.submission, judged)
    return replace(record, cells={**whole.cells, **record.cells}, group=whole.group)


def _with_outdated(record: Recorded, slug: str, scores: Mapping[str, float], standing: Standing | None) -> Recorded:
    placed = {}
    for cell, score in scores.items():
        with_extra_credit = standing.items.get(cell) if standing else None
        placed[cell] = HandMark(
            slug,
            replace(record.basis(cell), answer=_AN_EARLIER_ANSWER),
            upload=main_upload(record.upload),
            group=record.group,
            score=score,
            extra=0 if with_extra_credit is None else round(with_extra_credit - score, 6),
        )
    return replace(record, placed=placed)


def _with_ties(standing: Standing, adjustment: Adjustment, record: Recorded) -> Standing:
    if adjustment.points:
        standing = replace(standing, points_tie=tie_to_marks(record, adjustment.points_line))
    if adjustment.days_late is not None:
        standing = replace(standing, days_tie=Tie(adjustment.days_line, work=main_upload(record.upload)))
    return standing


# The due dates


@dataclass(frozen=True)
class _Counted:
    """A submission that had a mark in the last run."""

    entry: Entry
    adjustment: Adjustment
    standing: Standing
    out_of: float

    def has_same_penalty_in(self, zone: tzinfo | None, deadlines: Mapping[str, Deadline]) -> bool:
        deadline = deadlines.get(self.standing.lesson, Deadline())
        timing = Timing(
            self.entry.submission,
            deadline=replace(deadline, due=_pinned(deadline.due, zone)),
            adjustment=replace(self.adjustment, due=_pinned(self.adjustment.due, zone)),
            enrolment=None,
        )
        earned = sum(score or 0 for score in self.standing.items.values())
        return timing.lateness(earned=earned, out_of=self.out_of).penalty == self.standing.penalty


def _with_offsets(assignment: Assignment, counted: Sequence[_Counted]) -> tuple[Assignment, tuple[str, ...]]:
    """The settings with an offset on each due date, and a notice unless it is this computer's.

    A date without one was read in the zone of whichever computer graded. That zone is not known, so the nearest to
    this computer's is taken that gives the last run's penalties.
    """
    with_zones = [work for work in counted if _has_a_zone(work.entry.submission.label.time)]
    here = local_offset()
    zones: list[tzinfo | None] = [None, *sorted(_ZONES, key=lambda zone: abs(zone.utcoffset(None) - here))]
    fitting = (
        zone for zone in zones if all(work.has_same_penalty_in(zone, assignment.deadlines) for work in with_zones)
    )
    zone = next(fitting, None)

    deadlines = {name: replace(old, due=_pinned(old.due, zone)) for name, old in assignment.deadlines.items()}
    adjustments = {}
    for name, lines in assignment.adjustments.items():
        adjustments[name] = tuple(replace(line, due=_pinned(line.due, zone)) for line in lines)
    notice = (
        f"The due dates were kept without a time zone. They are now taken to be in {zone}, which gives the same "
        'penalties as before. To set the zone, give --due with its offset, like "2027-01-31 23:59-05:00".'
    )
    return replace(assignment, deadlines=deadlines, adjustments=adjustments), (notice,) if zone else ()


def _has_a_zone(time: datetime | None) -> bool:
    return time is not None and time.tzinfo is not None


def _pinned(due: datetime | None, zone: tzinfo | None) -> datetime | None:
    """The date with an offset, if it lacks one. None stands for this computer's zone."""
    if due is None or due.tzinfo is not None:
        return due
    return due.replace(tzinfo=zone) if zone else due.astimezone()
