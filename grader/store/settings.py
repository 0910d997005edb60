"""This run's flags, laid one by one over what the folder remembers."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from grader.assignment import Adjustment, Assignment, Deadline, Options
from grader.course import PACKAGE, Course, course_at
from grader.course.lessons import Lesson
from grader.errors import UsageError
from grader.scoring.values import Entry
from grader.util.files import checksum


def course_for(found: Course, assignment: Assignment, graded: Sequence[Lesson]) -> Course:
    """The course that the instructor is in, or else the one that graded this folder. `graded` are its lessons."""
    if is_own(found) or os.environ.get("CBOW_COURSE") or not assignment.course:
        return found
    remembered = course_at(Path(assignment.course))
    alike = all(one.name in found.lessons and _points(one) == _points(found.lessons[one.name]) for one in graded)
    if remembered and not (alike and (remembered.root / "grader" / "cli.py").exists()):  # or another copy of cbow
        return remembered
    if not alike:
        raise UsageError(
            f"This folder was graded with the course in {assignment.course}, which is gone, and whose marks "
            "differ from this one's. Run cbow from inside that course, or set CBOW_COURSE to its folder."
        )
    return found


def is_own(course: Course) -> bool:
    return course.editable and course.root != PACKAGE.parent


def with_flags(
    old: Assignment, options: Options, current: tuple[str, ...], adjustments: Sequence[Adjustment]
) -> Assignment:
    """The settings with this run's flags. Its deadline and its `adjustments` are for the `current` lessons."""
    return replace(
        old,
        roster=f"rosters/{checksum(options.roster)[:12]}.csv" if options.roster else old.roster,
        column=options.column or old.column,
        deadlines=_deadlines(old, options, current),
        limits=replace(old.limits, **_given(seconds=options.time_limit, megabytes=options.memory_limit)),
        adjustments=_adjustment_files(old, options, current, adjustments),
    )


def _deadlines(old: Assignment, options: Options, current: Sequence[str]) -> dict[str, Deadline]:
    """A deadline for each expected lesson."""
    # What was given with a stray file, before the class's came, was meant for the class's lesson.
    of_strays = [deadline for lesson, deadline in old.deadlines.items() if lesson not in old.lessons]
    inherited = of_strays[0] if of_strays else Deadline()
    deadlines = {lesson: old.deadlines.get(lesson, inherited) for lesson in old.lessons}
    given = _given(due=options.due, percent_a_day=options.late_penalty, grace_minutes=options.grace)
    for lesson in current:
        deadlines[lesson] = replace(deadlines[lesson], **given)
    return deadlines


def _adjustment_files(
    old: Assignment, options: Options, current: tuple[str, ...], adjustments: Sequence[Adjustment]
) -> dict[str, tuple[Adjustment, ...]]:
    """Each file's lines, oldest file first. A line that is for no expected lesson becomes one for the `current`."""
    files = dict(old.adjustments)
    if options.adjustments:
        files.pop(options.adjustments.name, None)  # given again, it is the newest
        files[options.adjustments.name] = tuple(adjustments)

    def placed(line: Adjustment) -> Adjustment:
        is_placed = any(lesson in old.lessons for lesson in line.lessons)
        return line if is_placed else replace(line, lessons=current)

    return {name: tuple(map(placed, lines)) for name, lines in files.items()}


def require_a_due_date(old: Assignment, options: Options) -> None:
    dated = options.due or options.adjustments or old.adjustments or any(one.due for one in old.deadlines.values())
    if not dated and (options.late_penalty or options.grace):
        raise UsageError("--late-penalty and --grace need a due date. Give --due too, or days_late in --adjustments.")


def require_the_whole_class(
    old: Assignment, new: Assignment, entries: Sequence[Entry], in_this_run: Collection[str]
) -> None:
    """A new due date that comes with a few students' files is most likely meant as their extension."""
    for lesson, was in old.deadlines.items():
        if in_this_run and was.due and (due := new.deadlines.get(lesson, was).due) and due != was.due:
            graded = [one.submission for one in entries if one.submission.lesson == lesson and one.fingerprint]
            others = [one for one in graded if one.student.id not in in_this_run and not one.group]
            earliest = min(due.timestamp(), was.due.timestamp())
            if 2 * len(others) >= len(graded) > 0 or any(
                one.label.time and one.label.time.timestamp() > earliest for one in others
            ):
                raise UsageError(
                    f"--due is for the whole class, and {len(others)} students' work is not in these files. "
                    "For an extension, use --adjustments. To move everybody's date, give --due without any PATH."
                )


def _given(**flags: object) -> dict:
    return {name: value for name, value in flags.items() if value is not None}


def _points(lesson: Lesson) -> dict[str, float]:
    return {item.id: item.points for item in (*lesson.tests, *lesson.questions)}
