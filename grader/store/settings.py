"""A run's settings: its course and its flags, laid one by one over what the folder remembers."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from grader.assignment import Adjustment, Assignment, Deadline, Options
from grader.course import PACKAGE, bundled_course
from grader.course.finding import AnyCourse, any_course_at, find_any_course
from grader.course.lessons import Lesson
from grader.course.nbgrader_course import NbgraderCourse
from grader.errors import UsageError
from grader.intake.lesson_choice import LessonDecision
from grader.intake.values import Submission
from grader.scoring.values import Entry
from grader.util.clocks import time_after, with_offset
from grader.util.files import checksum

# The course


def course_for(named: AnyCourse | None, assignment: Assignment, graded: Sequence[Lesson]) -> AnyCourse:
    """The course that is named, or that the instructor is in, or else the one that graded this folder.

    `graded` are the folder's lessons.
    """
    if named:
        return named
    found = find_any_course()
    # An nbgrader course lies around all of an instructor's work, such as a folder that another course graded.
    is_only_around = isinstance(found, NbgraderCourse) and any(lesson.name not in found.lessons for lesson in graded)
    if is_only_around:
        found = bundled_course()
    if is_own(found) or not assignment.course:
        return found
    remembered = any_course_at(Path(assignment.course))
    has_same_marks = all(_has_lesson_with_same_marks(found, lesson) for lesson in graded)
    if remembered:
        is_another_copy_of_cbow = has_same_marks and (remembered.root / "grader" / "cli.py").exists()
        return found if is_another_copy_of_cbow else remembered
    if not has_same_marks:
        raise UsageError(
            f"This folder was graded with the course in {assignment.course}, which is gone, and whose marks "
            "differ from this one's. Run cbow from inside that course, or name its folder with --course or CBOW_COURSE."
        )
    return found


def is_own(course: AnyCourse) -> bool:
    """Whether it is an instructor's own course, and not the one that comes with cbow."""
    return isinstance(course, NbgraderCourse) or (course.editable and course.root != PACKAGE.parent)


def _has_lesson_with_same_marks(course: AnyCourse, lesson: Lesson) -> bool:
    return lesson.name in course.lessons and _points(lesson) == _points(course.lessons[lesson.name])


def _points(lesson: Lesson) -> dict[str, float]:
    return {item.id: item.points for item in (*lesson.tests, *lesson.questions)}


# The flags


def with_flags(
    old: Assignment, options: Options, decision: LessonDecision, adjustments: Sequence[Adjustment]
) -> Assignment:
    """The settings with this run's lessons and flags. Its deadline and `adjustments` are for the current lessons."""
    replaced = _replaced_lessons(old, decision)
    deadlines = _deadlines(old, options, decision, replaced)
    class_due = deadlines[decision.current[0]].due if decision.current else None
    lines = [_with_due_offset(line, like=class_due or _any_due_date(old)) for line in adjustments]
    given_limits = _given(seconds=options.time_limit, megabytes=options.memory_limit)
    return replace(
        old,
        choice=decision.choice,
        roster=_name_for_copy(options.roster) if options.roster else old.roster,
        deadlines=deadlines,
        limits=replace(old.limits, **given_limits),
        adjustments=_adjustment_files(old, options, lines, current=decision.current, replaced=replaced),
        column=options.column if options.roster else options.column or old.column,
        attempt=options.attempt or old.attempt,
    )


def _name_for_copy(roster: Path) -> str:
    """The path of a roster's copy within the folder. It is named for its content, so no copy replaces another."""
    return f"rosters/{checksum(roster)[:12]}.csv"


def _replaced_lessons(old: Assignment, decision: LessonDecision) -> set[str]:
    """The lessons that give way to others, as a stray file's does to the class's. Their settings pass to those."""
    expected = set(decision.choice.expected)
    has_a_new_lesson = bool(expected.difference(old.lessons))
    return set(old.lessons) - expected if has_a_new_lesson else set()


def _deadlines(old: Assignment, options: Options, decision: LessonDecision, replaced: set[str]) -> dict[str, Deadline]:
    """A deadline for each lesson that is expected, or ever was."""
    deadlines = dict(old.deadlines)
    inherited = old.deadlines.get(min(replaced), Deadline()) if replaced else Deadline()
    for lesson in decision.choice.expected:
        deadlines.setdefault(lesson, inherited)

    for lesson in decision.current:
        earlier = deadlines[lesson]
        due = with_offset(options.due, like=earlier.due or _any_due_date(old)) if options.due else None
        given = _given(due=due, percent_a_day=options.late_penalty, grace_minutes=options.grace)
        deadlines[lesson] = replace(earlier, **given)
    return deadlines


def _any_due_date(assignment: Assignment) -> datetime | None:
    """A date that the folder has, which tells the class's time zone."""
    dates = [deadline.due for deadline in assignment.deadlines.values()]
    for lines in assignment.adjustments.values():
        dates += [line.due for line in lines]
    return next((date for date in dates if date), None)


def _with_due_offset(line: Adjustment, like: datetime | None) -> Adjustment:
    return replace(line, due=with_offset(line.due, like)) if line.due else line


def _adjustment_files(
    old: Assignment, options: Options, lines: Sequence[Adjustment], *, current: tuple[str, ...], replaced: set[str]
) -> dict[str, tuple[Adjustment, ...]]:
    """Each file's lines, oldest file first. A new line is for the `current` lessons, as is one for `replaced` ones."""
    files = dict(old.adjustments)
    if options.adjustments:
        files.pop(options.adjustments.name, None)  # given again, it is the newest
        files[options.adjustments.name] = tuple(lines)

    def placed(line: Adjustment) -> Adjustment:
        return replace(line, lessons=current) if replaced.issuperset(line.lessons) else line

    return {name: tuple(map(placed, lines)) for name, lines in files.items()}


def _given(**flags: Any) -> dict[str, Any]:
    """Those of the flags that were given."""
    return {name: value for name, value in flags.items() if value is not None}


# Flags that cannot be meant


def require_a_due_date(old: Assignment, options: Options) -> None:
    """Refuse a late penalty or a grace, where nothing could say that any work is late."""
    has_due_date = options.due or any(deadline.due for deadline in old.deadlines.values())
    has_adjustments = options.adjustments or old.adjustments
    needs_due_date = options.late_penalty or options.grace
    if needs_due_date and not has_due_date and not has_adjustments:
        raise UsageError("--late-penalty and --grace need a due date. Give --due too, or days_late in --adjustments.")


def require_the_whole_class(
    old: Assignment, new: Assignment, entries: Sequence[Entry], in_this_run: Collection[str]
) -> None:
    """Refuse a new due date that comes with a few students' files, since it is most likely meant as their extension.

    `entries` are the last run's, and `in_this_run` are the ids of the students whose files came.
    """
    if not in_this_run:
        return
    for lesson, deadline in old.deadlines.items():
        old_due = deadline.due
        new_due = new.deadlines.get(lesson, deadline).due
        if not old_due or not new_due or new_due == old_due:
            continue
        graded = [entry.submission for entry in entries if entry.submission.lesson == lesson and entry.fingerprint]
        others = [work for work in graded if work.student.id not in in_this_run and not work.group]
        are_half_the_class = bool(graded) and 2 * len(others) >= len(graded)
        could_be_affected = any(_came_after_either(work, old_due, new_due) for work in others)
        if are_half_the_class or could_be_affected:
            raise UsageError(
                f"--due is for the whole class, and {len(others)} students' work is not in these files. "
                "For an extension, use --adjustments. To move everybody's date, give --due without any PATH."
            )


def _came_after_either(submission: Submission, old_due: datetime, new_due: datetime) -> bool:
    """Whether the work is late by either date."""
    time = submission.label.time
    return time is not None and any(time_after(time, due) > timedelta(0) for due in (old_due, new_due))
