"""Which lessons were set. `choose_lessons` is the whole rule, and a `LessonChoice` is all that it remembers.

The lessons that are expected of everybody:

1. Those that `--lesson` names, in this run or else the last that named any. No download changes them.
2. Without that, what most of a download holds. Once two students agree on it, it is settled, and stays.
3. What one student alone sent stands only while it is the commonest in the folder. So a stray file that was graded
   before the class gives way to the class.

The lessons whose sum goes into the LMS's column, where several are expected:

4. All of them, if they were named. None, if no student sent more than one: then the class is split, and we ask.
5. Otherwise the same as last time. A download takes their place only if it comes with a roster or a column.
6. A column that we have filled before keeps its lessons, until `--lesson` names others.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from grader.assignment import LessonChoice
from grader.errors import UsageError
from grader.intake.values import Upload

_SENDERS_TO_SETTLE = 2  # one student's file may be a stray

Sent = Collection[Sequence[Upload]]  # each student's uploads


@dataclass(frozen=True)
class LessonDecision:
    """What one run made of the lessons."""

    choice: LessonChoice
    current: tuple[str, ...]  # the lessons that this run's due date and adjustments are for


def choose_lessons(
    stored: LessonChoice, *, named: Sequence[str], everybody: Sent, arrived: Sent, heading: str, new_roster: bool
) -> LessonDecision:
    """Bring the `stored` choice up to date. Raises `UsageError` where a column would get another lesson's marks.

    `everybody` has all of the folder's uploads, and `arrived` those of this run. `heading` is the roster's column,
    if it has one, and `new_roster` says that this run gave a roster or picked a column.
    """
    arrivals = _main_lessons(arrived)
    settling = {lesson for lesson, senders in arrivals.items() if senders >= _SENDERS_TO_SETTLE}
    settled = settling.union(stored.settled)

    is_named = bool(named) or stored.named
    expected = set(named or stored.expected) if is_named else settled.union(_main_lessons(everybody))
    expected = expected or set(stored.expected)  # the only files may have been set aside
    current = expected.intersection(arrivals)

    if is_named or len(expected) == 1:
        summed = expected
    elif _is_split(everybody, expected):
        summed = set()
    else:
        summed = _summed_of_several(expected, last_time=stored.summed, current=current, new_roster=new_roster)

    choice = replace(
        stored, expected=_sorted(expected), summed=_sorted(summed), named=is_named, settled=_sorted(settled)
    )
    if heading and summed:
        if not named:
            choice = _as_the_column_has_it(choice, heading, settling)
        choice = replace(choice, columns={**choice.columns, heading: choice.summed})
    return LessonDecision(choice, current=_sorted(current) or choice.summed or choice.expected)


def meant_by(uploads: Sequence[Upload]) -> set[str]:
    """The lessons that one student meant to hand in. Who zips the whole course sends untouched copies of others."""
    held = _held_by(uploads)
    worked_on = set()
    timed = set()
    for upload in uploads:
        works = [work for work in upload.file.works if not work.incidental]
        worked_on |= {work.lesson for work in works if not work.untouched}
        if upload.label.time:
            timed |= {work.lesson for work in works}

    meant = set(worked_on)
    if len(held) == 1:
        meant |= held
    if len(uploads) > 1:
        meant |= timed & _sent_alone(uploads)
    for upload in uploads:
        if upload.file.guess and (upload.file.broken or not held):
            meant.add(upload.file.guess)
    return meant


def _main_lessons(sent: Sent) -> Mapping[str, int]:
    """The lessons that more than half as many students sent as the commonest, and how many sent each.

    One stray file must not halve everybody's grade.
    """
    meant: Counter[str] = Counter()
    held: Counter[str] = Counter()
    for uploads in sent:
        meant.update(meant_by(uploads))
        held.update(_held_by(uploads))
    senders = meant or held
    most = max(senders.values(), default=0)
    return {lesson: count for lesson, count in senders.items() if 2 * count > most}


def _is_split(everybody: Sent, expected: set[str]) -> bool:
    """Whether some students sent one of the lessons and some another, and nobody sent two."""
    return all(len(meant_by(uploads) & expected) <= 1 for uploads in everybody)


def _summed_of_several(
    expected: set[str], *, last_time: Sequence[str], current: set[str], new_roster: bool
) -> set[str]:
    """The lessons for the LMS's column. A late file, which comes without a roster, must not change them."""
    kept = expected.intersection(last_time)
    is_new_assignment = new_roster and not current <= kept
    if kept and not is_new_assignment:
        return kept
    return current or expected


def _as_the_column_has_it(choice: LessonChoice, heading: str, arriving: set[str]) -> LessonChoice:
    """The choice, with the lessons that went into this column before. A class's work on another is refused."""
    held = tuple(lesson for lesson in choice.columns.get(heading, ()) if lesson in choice.expected)
    summed = held or choice.summed
    left_out = sorted(arriving.difference(summed))
    is_another_column = bool(choice.columns) and heading not in choice.columns
    if left_out and (summed != choice.summed or is_another_column):
        raise UsageError(
            f'The column "{heading}" would get the marks of {" + ".join(summed)}, and these files are {left_out[0]}. '
            "Give --out a folder for each assignment, or name the column's lessons with --lesson."
        )
    return replace(choice, summed=summed)


def _held_by(uploads: Sequence[Upload]) -> set[str]:
    """The lessons that these files are copies of, whether worked on or not."""
    held: set[str] = set()
    for upload in uploads:
        held.update(work.lesson for work in upload.file.works if not work.incidental)
    return held


def _sent_alone(uploads: Sequence[Upload]) -> set[str]:
    """The lessons that came by themselves, at a time of their own."""
    by_time: dict[datetime | None, set[str]] = defaultdict(set)
    for upload in uploads:
        if upload.file.works:
            by_time[upload.label.time].add(upload.file.works[0].lesson)
    alone: set[str] = set()
    for lessons in by_time.values():
        if len(lessons) == 1:
            alone |= lessons
    return alone


def _sorted(lessons: set[str]) -> tuple[str, ...]:
    return tuple(sorted(lessons))
