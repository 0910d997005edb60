"""Gather the uploads of a class under the students who sent them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.intake.owners import Directory
from grader.intake.sightings import as_handed_in
from grader.intake.values import Upload
from grader.lms.labels import Student


@dataclass(frozen=True)
class Senders:
    """Everybody in the class, and the files of each who sent any. Both go by the student's id."""

    students: Mapping[str, Student]
    sent: Mapping[str, Sequence[Upload]]


def senders(uploads: Sequence[Upload], directory: Directory) -> Senders:
    """The students of the roster, and anybody else who sent a file, each with their uploads."""
    owners = directory.owners({upload.label for upload in uploads})
    students = {enrolment.student.id: enrolment.student for enrolment in directory.roster.enrolled}
    sent = defaultdict(list)
    # Sorted, so that a stranger whose labels spell their name in two ways gets the same one in every run.
    for upload in sorted(uploads, key=lambda upload: upload.label.name):
        owner = owners[upload.label]
        students[owner.id] = owner
        sent[owner.id].append(upload)
    handed_in = {student_id: as_handed_in(uploads) for student_id, uploads in sent.items()}
    return Senders(students=dict(sorted(students.items())), sent=handed_in)


def with_roster_times(found: Senders, directory: Directory) -> Senders:
    """The same senders, with their undated files dated by a roster that came apart from them."""
    sent = {student_id: _dated(uploads, directory) for student_id, uploads in found.sent.items()}
    return replace(found, sent=sent)


def _dated(uploads: Sequence[Upload], directory: Directory) -> list[Upload]:
    """One student's uploads, with the roster's time where they have none, unless it is that of files that have one."""
    latest_known = max((upload.sequence for upload in uploads if upload.label.time), default=None)
    result = []
    for upload in uploads:
        if upload.label.time:
            result.append(upload)
            continue
        dated = replace(upload, label=directory.dated(upload.label))
        is_new_time = latest_known is None or dated.sequence > latest_known
        result.append(dated if is_new_time else upload)
    return result
