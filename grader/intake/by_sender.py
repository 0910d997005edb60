"""Gather the uploads of a class under the students who sent them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from types import MappingProxyType

from grader.intake.owners import Directory
from grader.intake.sightings import as_handed_in
from grader.intake.values import Upload
from grader.lms.labels import Student

Forgotten = Mapping[str, datetime | None]  # by the id of each upload that is set aside: when it had last been seen

_NOTHING: Forgotten = MappingProxyType({})


@dataclass(frozen=True)
class Senders:
    """Everybody in the class, and the files of each who sent any. All go by the student's id."""

    students: Mapping[str, Student]
    sent: Mapping[str, Sequence[Upload]]
    set_aside: Mapping[str, Sequence[Upload]] = field(default_factory=dict)  # these are not among those `sent`
    sent_again: frozenset[str] = frozenset()  # the ids of those set aside that have come since, with a later time


def senders(uploads: Sequence[Upload], directory: Directory, forgotten: Forgotten = _NOTHING) -> Senders:
    """The students of the roster, and anybody else who sent a file that counts, each with their uploads."""
    owners = directory.owners({upload.label for upload in uploads})
    students = {enrolment.student.id: enrolment.student for enrolment in directory.roster.enrolled}
    received = defaultdict(list)
    # Sorted, so that a stranger whose labels spell their name in two ways gets the same one in every run.
    for upload in sorted(uploads, key=lambda upload: upload.label.name):
        owner = owners[upload.label]
        received[owner.id].append(upload)
        if upload.id not in forgotten:
            students[owner.id] = owner

    sent: dict[str, list[Upload]] = defaultdict(list)
    set_aside: dict[str, list[Upload]] = defaultdict(list)
    for student_id, their_uploads in received.items():
        for upload in as_handed_in(their_uploads):
            (set_aside if upload.id in forgotten else sent)[student_id].append(upload)

    again = [upload for upload in uploads if upload.id in forgotten and _came_since(upload, forgotten[upload.id])]
    return Senders(
        students=dict(sorted(students.items())),
        sent=dict(sent),
        set_aside=dict(set_aside),
        sent_again=frozenset(upload.id for upload in again),
    )


def _came_since(upload: Upload, time: datetime | None) -> bool:
    return time is not None and upload.last_seen != time


def with_roster_times(found: Senders, directory: Directory) -> Senders:
    """The same senders, with their undated files dated by a roster that came apart from them."""
    sent = {}
    for student_id, uploads in found.sent.items():
        sent[student_id] = _dated(uploads, found.set_aside.get(student_id, ()), directory)
    return replace(found, sent=sent)


def _dated(uploads: Sequence[Upload], set_aside: Sequence[Upload], directory: Directory) -> list[Upload]:
    """One student's uploads, with the roster's time where they have none, unless it may be that of other files."""
    if any(not upload.label.time for upload in set_aside):
        return list(uploads)
    latest_known = max((upload.sequence for upload in (*uploads, *set_aside) if upload.label.time), default=None)
    result = []
    for upload in uploads:
        if upload.label.time:
            result.append(upload)
            continue
        dated = replace(upload, label=directory.dated(upload.label))
        is_new_time = latest_known is None or dated.sequence > latest_known
        result.append(dated if is_new_time else upload)
    return result
