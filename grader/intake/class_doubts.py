"""What the instructor should know of the class as a whole, as against one submission."""

from collections.abc import Iterator

from grader.assignment import Assignment
from grader.intake.by_sender import Senders
from grader.intake.owners import Directory
from grader.lms.roster import Roster


def doubts(found: Senders, assignment: Assignment, directory: Directory) -> Iterator[str]:
    """A sentence or two on each sign that the adjustments, the lesson or the roster are not the right ones."""
    yield from _adjustments_for_nobody(found, assignment, directory)
    yield from _points_given_twice(assignment, directory)
    for student_id, uploads in sorted(found.set_aside.items()):
        yield f"Set aside with `cbow forget`, for {student_id}: {', '.join(map(str, uploads))}."
    if len(assignment.lessons) > 1 and not assignment.summed:
        lessons = " and some ".join(assignment.lessons)
        yield f"Some students sent {lessons}, so nothing was written for the LMS. Name the lesson with --lesson."
    yield from _signs_of_a_wrong_roster(found, directory.roster)


def _adjustments_for_nobody(found: Senders, assignment: Assignment, directory: Directory) -> Iterator[str]:
    """The lines of the adjustments that name no student of the class."""
    for file_name, adjustments in assignment.adjustments.items():
        for adjustment in adjustments:
            student = adjustment.student
            may_be_silent_member = adjustment.group and not directory.roster
            if directory.find(student) in found.students or may_be_silent_member:
                continue
            if adjustment.excused:
                yield f'{file_name} excuses "{student}", who is not in this class, and is taken to have joined late.'
            else:
                yield f'{file_name} has a line for "{student}", but there is no such student, so it changed nothing.'


def _points_given_twice(assignment: Assignment, directory: Directory) -> Iterator[str]:
    """The points that replace those of an earlier file, where the instructor may expect the two to add up."""
    given: dict[tuple[str, tuple[str, ...]], float] = {}  # by student and lessons
    for file_name, adjustments in assignment.adjustments.items():
        for adjustment in adjustments:
            points = adjustment.points
            if points is None:
                continue
            key = directory.find(adjustment.student), adjustment.lessons
            earlier = given.get(key, points)
            if earlier != points:
                yield (
                    f"{file_name} gives {adjustment.student} {points:+g} points, in place of {earlier:+g}: "
                    "not their sum."
                )
            given[key] = points or 0  # never -0


def _signs_of_a_wrong_roster(found: Senders, roster: Roster) -> Iterator[str]:
    """At most one doubt, about the senders who are not on the roster."""
    strangers = [student_id for student_id in found.sent if found.students[student_id].on_roster is False]
    for student_id in strangers:
        without_zeros = student_id.lstrip("0")
        if without_zeros in roster.by_id:
            yield (
                f"{student_id} is not on the roster, but {without_zeros} is. A spreadsheet may have "
                "dropped the leading zeros: export the roster again."
            )
            return
    all_are_strangers = len(strangers) > 1 and len(strangers) == len(found.sent)
    if all_are_strangers and not roster.groups:  # files that are named for groups are all strangers'
        yield "Nobody who handed in work is on the roster. Is it the roster of this class and assignment?"
