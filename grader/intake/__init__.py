"""From whatever an LMS hands out to one submission for each student and lesson.

It runs one way: unpack (archives), parse (files), sort (layouts), find the owner (owners), choose (attempts).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from grader.assignment import Assignment
from grader.intake.adjustments import by_student
from grader.intake.attempts import Contenders, submissions
from grader.intake.lesson_choice import meant_by
from grader.intake.owners import Directory
from grader.intake.values import UNKNOWN, Submission, Upload
from grader.lms.labels import Student
from grader.lms.roster import group_name

# Moodle puts the ungrouped in the first. The last are a spreadsheet's errors.
_PLACEHOLDERS = ("default group", "0", "no", "false", "tbd", "unassigned", "solo", "ref", "value", "name", "nv", "n d")
_LARGEST_GROUP = 8  # a larger one is more likely a tutorial's, or a word for "none"


@dataclass(frozen=True)
class Senders:
    """Everybody in the class, and the files of each who sent any."""

    students: Mapping[str, Student]
    sent: Mapping[str, Sequence[Upload]]


def senders(uploads: Sequence[Upload], directory: Directory) -> Senders:
    owners = directory.owners({upload.label for upload in uploads})
    students = {row.student.id: row.student for row in directory.roster.enrolled}
    sent = defaultdict(list)
    for upload in sorted(uploads, key=lambda one: one.label.name):
        students[owners[upload.label].id] = owners[upload.label]
        sent[owners[upload.label].id].append(upload)
    return Senders(dict(sorted(students.items())), dict(sent))


def choose(found: Senders, assignment: Assignment, directory: Directory) -> list[Contenders]:
    found, groups, assigned = _with_times(found, directory), _groups(assignment, directory), assignment.lessons
    sizes = Counter(groups.values())
    pools: dict[str, list[tuple[str, Upload]]] = defaultdict(list)
    # A file may be named for a group, and then its sender is nobody.
    stand_for = {
        one.id: name
        for one in found.students.values()
        if not one.on_roster and one.id not in groups and (name := group_name(one.name or one.id)) in sizes
    }
    for sender, uploads in found.sent.items():
        pools[groups.get(sender) or stand_for.get(sender, "")] += [(sender, upload) for upload in uploads]

    chosen = []
    for student_id in sorted({*found.students, *(() if directory.roster else groups)} - stand_for.keys()):
        student, group = found.students.get(student_id, Student(student_id)), groups.get(student_id, "")
        own = [upload for _, upload in pools[group]] if group else found.sent.get(student_id, [])
        held = {one[0].lesson: one for one in submissions(student, own, {*assigned, *meant_by(own)}, assigned)}
        strays = sorted(held.keys() - {*assigned, UNKNOWN})
        for lesson in sorted({*assigned, *held}):
            missing = Submission(student, lesson, "missing", notes=("Nothing was handed in for this lesson.",))
            contenders = [
                _in_group(one, group, sizes[group], pools[group]) if group else one
                for one in held.get(lesson, [missing])
            ]
            if strays and (lesson in strays or lesson not in held):
                note = f"This student sent {' and '.join(strays)}, where the class sent {' and '.join(assigned)}."
                contenders = [one.flagged(note) for one in contenders]
            if len(assigned) > 1 and not assignment.summed and lesson in held:
                contenders = [one.flagged(f"This is {lesson}, and others sent another lesson.") for one in contenders]
            if student.on_roster is False and lesson in held:
                contenders = [one.flagged("This student is not on the roster.") for one in contenders]
            if student.on_roster is not False or lesson in held:
                chosen.append(contenders)
    return chosen


def doubts(found: Senders, assignment: Assignment, directory: Directory) -> Iterator[str]:
    """What the instructor should know of the class as a whole."""
    for name, own in assignment.adjustments.items():
        for one in (one for one in own if directory.find(one.student) not in found.students):
            if one.group and not directory.roster:
                continue  # a member who sent nothing
            yield f'{name} has a line for "{one.student}", but there is no such student, so it changed nothing.'
    points: dict[tuple[str, tuple[str, ...]], float] = {}
    for name, one in (
        (name, one) for name, own in assignment.adjustments.items() for one in own if one.points is not None
    ):
        if (earlier := points.get(place := (directory.find(one.student), one.lessons), one.points)) != one.points:
            yield f"{name} gives {one.student} {one.points:+g} points, in place of {earlier:+g}: not their sum."
        points[place] = one.points or 0
    if len(assignment.lessons) > 1 and not assignment.summed:
        lessons = " and some ".join(assignment.lessons)
        yield f"Some students sent {lessons}, so nothing was written for the LMS. Name the lesson with --lesson."
    strangers = [one for one in found.sent if found.students[one].on_roster is False]
    if shortened := [one for one in strangers if one.lstrip("0") in directory.roster.by_id]:
        yield (
            f"{shortened[0]} is not on the roster, but {shortened[0].lstrip('0')} is. A spreadsheet may have "
            "dropped the leading zeros: export the roster again."
        )
    elif len(strangers) == len(found.sent) > 1 and not directory.roster.groups:
        yield "Nobody who handed in work is on the roster. Is it the roster of this class and assignment?"


def _groups(assignment: Assignment, directory: Directory) -> dict[str, str]:
    """The group of each student who is in one."""
    adjusted = (pair for lesson in assignment.lessons for pair in by_student(assignment, directory, lesson).items())
    enrolled = {row.student.id: row.group for row in directory.roster.enrolled if row.group}
    return enrolled | {student: one.group for student, one in adjusted if one.group}


def _with_times(found: Senders, directory: Directory) -> Senders:
    """A roster that came apart from the files dates them, unless its time is that of files that are dated already."""
    sent = {}
    for sender, uploads in found.sent.items():
        latest = max((one.sequence for one in uploads if one.label.time), default=None)
        dated = (one if one.label.time else replace(one, label=directory.dated(one.label)) for one in uploads)
        sent[sender] = [
            new if not latest or new.sequence > latest else old for old, new in zip(uploads, dated, strict=True)
        ]
    return replace(found, sent=sent)


def _in_group(submission: Submission, group: str, size: int, pool: Sequence[tuple[str, Upload]]) -> Submission:
    works = {(sender, work.code) for sender, one in pool for work in one.file.works if work.lesson == submission.lesson}
    sender = next((sender for sender, one in pool if submission.upload.startswith(one.id)), None)
    submission = replace(submission, group=group, own=sender == submission.student.id)
    if sender and (group in _PLACEHOLDERS or size > _LARGEST_GROUP):
        return submission.flagged(f'This work counts for everybody in the group "{group}". Is that really a group?')
    if len({sender for sender, _ in works}) > 1 and len({code for _, code in works}) > 1:
        return submission.flagged(
            f'Several members of the group "{group}" handed in different work. One counts for all.'
        )
    return (
        replace(submission, notes=(*submission.notes, f'This is the work of the group "{group}".'))
        if sender
        else submission
    )
