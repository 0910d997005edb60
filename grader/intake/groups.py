"""Groups. The members' uploads are pooled, and the attempt that counts does so for them all."""

from collections import Counter
from dataclasses import dataclass, field, replace

from grader.assignment import Assignment
from grader.intake.by_sender import Senders
from grader.intake.owners import Directory
from grader.intake.values import Submission, Upload
from grader.lms.roster import group_name

_DOUBTFUL_NAMES = (
    "default group",  # where Moodle puts the ungrouped
    *("0", "no", "false", "tbd", "unassigned", "solo"),
    *("ref", "value", "name", "nv", "n d"),  # a spreadsheet's errors
)
_LARGEST_GROUP = 8  # a larger one is more likely a tutorial's, or a word for "none"


@dataclass(frozen=True)
class Group:
    """Students who hand in together."""

    name: str
    size: int
    sent: dict[str, list[Upload]] = field(default_factory=dict)  # by the sender's id
    set_aside: list[Upload] = field(default_factory=list)

    @property
    def uploads(self) -> list[Upload]:
        """Every member's files. Where several sent some, each file says whose it is."""
        pooled = []
        for sender, uploads in self.sent.items():
            pooled += [replace(upload, sender=sender) for upload in uploads] if len(self.sent) > 1 else uploads
        return pooled

    def share(self, submission: Submission) -> Submission:
        """A member's submission, made from the group's uploads, with a note that says so, or a flag."""
        sender = self._sender_of(submission)
        submission = replace(submission, group=self.name, own=sender == submission.student.id)
        may_be_no_group = self.name in _DOUBTFUL_NAMES or self.size > _LARGEST_GROUP
        if sender and may_be_no_group:
            note = f'This work counts for everybody in the group "{self.name}". Is that really a group?'
            return submission.flagged(note)
        if self._members_differ(submission.lesson):
            note = f'Several members of the group "{self.name}" handed in different work. One counts for all.'
            return submission.flagged(note)
        if sender:
            return replace(submission, notes=(*submission.notes, f'This is the work of the group "{self.name}".'))
        return submission

    def _sender_of(self, submission: Submission) -> str | None:
        """Who sent the file that counts. None if the submission is missing."""
        for sender, uploads in self.sent.items():
            if any(upload.id == submission.main_upload for upload in uploads):
                return sender
        return None

    def _members_differ(self, lesson: str) -> bool:
        """Whether several members sent work on the lesson, and its code is not all the same."""
        senders = set()
        codes = set()
        for sender, uploads in self.sent.items():
            for upload in uploads:
                for work in upload.file.works:
                    if work.lesson == lesson:
                        senders.add(sender)
                        codes.add(work.code)
        return len(senders) > 1 and len(codes) > 1


@dataclass(frozen=True)
class Groups:
    """All the groups of a class."""

    by_member: dict[str, Group]  # by the student's id
    stand_ins: set[str]  # the ids of senders who are nobody: their files are named for a group


def find_groups(found: Senders, assignment: Assignment, directory: Directory) -> Groups:
    """The groups of the roster and of the adjustments, each with the files that its members sent."""
    group_names = _group_names(assignment, directory)
    by_name = {name: Group(name, size) for name, size in Counter(group_names.values()).items()}
    by_member = {student_id: by_name[name] for student_id, name in group_names.items()}

    stood_for = {}
    for student in found.students.values():
        if not student.on_roster and student.id not in by_member:
            name = group_name(student.name or student.id)
            if name in by_name:
                stood_for[student.id] = by_name[name]

    for sender, uploads in found.sent.items():
        group = by_member.get(sender) or stood_for.get(sender)
        if group:
            group.sent[sender] = list(uploads)
    for sender, uploads in found.set_aside.items():
        group = by_member.get(sender) or by_name.get(group_name(uploads[0].label.name or sender))
        if group:
            group.set_aside.extend(uploads)
    return Groups(by_member, stand_ins=set(stood_for))


def _group_names(assignment: Assignment, directory: Directory) -> dict[str, str]:
    """The name of the group of each student who is in one. An adjustment overrides the roster."""
    names = {enrolment.student.id: enrolment.group for enrolment in directory.roster.enrolled if enrolment.group}
    for lesson in assignment.lessons:
        for student_id, adjustment in assignment.adjustments_for(lesson, directory.find).items():
            if adjustment.group:
                names[student_id] = adjustment.group
    return names
