"""Moodle.

Download:    `<name>_<number>_assignsubmission_file_<file>`, or a folder of that name. In an assignment for groups, the
             name and the number are the group's, and "Default group" has no number.
Roster:      the assignment's grading worksheet, read in moodle_worksheet.py.
Grade file:  the same worksheet, filled in by `Moodle.grade_file`, with moodle_comments.py.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

from grader.lms.labels import Label
from grader.lms.moodle_comments import COMMENTS_HEADING, Comments
from grader.lms.moodle_worksheet import DRAFT, NEEDED_HEADINGS, read_worksheet
from grader.lms.roster import Enrolment, Roster, group_name
from grader.lms.system import Caution, Feedback, FeedbackFile, Grade, Match, ParsedName, System, joined_pages
from grader.util.spreadsheets import Sheet, Value, csv_text, heading_key
from grader.util.text import name_words

_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_HIDDEN_NAME = ["participant"]

_WITHDRAWN = "Moodle's worksheet shows no submission for this work. It was withdrawn, or the worksheet is too old."
_REOPENED = "Moodle's worksheet shows no submission for this work, which it has reopened. An earlier attempt counts."
_ZEROS = (
    "The newest Moodle skips a mark of 0 in a worksheet. After the upload, check these, and type in what is missing"
)
_FLATTENED = "Moodle's worksheet has comments as plain text, so the upload takes links and styles out of those for"
_GROUP_NUMBERS = (
    "A Moodle older than 4.5 may take a group's number for a participant's, and give its page to another student. "
    "On such a site, do not upload feedback.zip."
)


class Moodle(System):
    """Moodle's names and files."""

    name = "moodle"
    numbered = True
    capped = True
    how_to_export = "It needs the grading worksheet as --roster. Moodle offers none while the assignment has a rubric."
    how_to_upload = (
        "Upload the grades first, and any feedback.zip after them, or Moodle skips the grades. "
        "For a second upload, grade again with a new worksheet."
    )
    late_policy = "Moodle 5.0 and later can apply a late penalty of their own. Switch it off, or late work pays twice."

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        label = Label(self.name, found["id"] or found["name"], name=found["name"], file=found["file"])
        return ParsedName(label, end=found.start("file"))

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """The labels with the worksheet's times, if it came with this download. Else they record that it is older."""
        if not roster.fresh:
            return {name: replace(label, after_roster=roster.version) for name, label in labels.items()}
        return {name: replace(label, time=self._submitted_at(label, roster)) for name, label in labels.items()}

    def owner(self, label: Label, roster: Roster) -> Match:
        """The student whose file this is. A group's file is no one student's."""
        if roster.system != self.name:
            return super().owner(label, roster)
        if group_name(label.name) in roster.groups:
            return Match(None)
        # A group's id can equal a participant's, and participants are numbered anew for each assignment.
        enrolment = roster.by_id.get(label.id)
        if enrolment and _may_be_same_person(enrolment, label.name):
            return Match(enrolment)
        return Match(roster.named(label.name), by_name=True)

    def _submitted_at(self, label: Label, roster: Roster) -> datetime | None:
        """When the worksheet says that the label's student, or the last member of its group, handed in."""
        senders = self._senders(label, roster)
        return max((sender.submitted_at for sender in senders if sender.submitted_at), default=None)

    def _senders(self, label: Label, roster: Roster) -> Sequence[Enrolment]:
        """The rows of the worksheet that speak of a label's file: its student's, or those of its group."""
        members = roster.groups.get(group_name(label.name))
        if members:
            return members
        match = self.owner(label, roster)
        return [match.enrolment] if match.enrolment and not match.by_name else []

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The class in a worksheet. That is for one assignment, whose column is "Grade"."""
        return read_worksheet(sheet, system=self.name)

    def doubt(self, label: Label, roster: Roster) -> str:
        """A doubt if the worksheet does not have this file as submitted. Of a group, any member's row will do."""
        states = {sender.handed_in for sender in self._senders(label, roster)}
        if not states or states & {"submitted", "unknown"}:
            return ""
        if "draft" in states:  # drafts are downloaded too, so a later download proves nothing
            return DRAFT
        # A file that has a time was on an earlier worksheet.
        worksheet_is_older = label.after_roster == roster.version and not label.time
        if worksheet_is_older:
            return ""
        return _REOPENED if "reopened" in states else _WITHDRAWN

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The worksheet's own columns, with "Identifier" and "Grade" written anew, and comments only if any change."""
        spellings = {heading_key(heading): heading for heading in (*NEEDED_HEADINGS, COMMENTS_HEADING)}
        headings = [spellings.get(heading_key(heading), heading) for heading in roster.header]
        comments = Comments(roster, grades)
        kept = [index for index, heading in enumerate(headings) if heading != COMMENTS_HEADING or comments.change]

        table: list[list[Value]] = [[headings[index] for index in kept]]
        for enrolment, grade in grades:
            score = grade.scaled(enrolment.out_of)
            if enrolment.out_of:
                score = min(score, enrolment.out_of)
            written: dict[str, Value] = {
                "Identifier": f"Participant {enrolment.student.id}",
                "Grade": score,
                COMMENTS_HEADING: comments.cell(enrolment, grade),
            }
            table.append([written.get(headings[index], enrolment.cells[index]) for index in kept])
        return csv_text(table)

    def cautions(
        self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]], labels: Sequence[Label]
    ) -> list[Caution]:
        zeros = [enrolment.student.id for enrolment, grade in grades if grade.scaled(enrolment.out_of) == 0]
        cautions = [Caution(_ZEROS, zeros), Caution(_FLATTENED, Comments(roster, grades).flattened)]
        cautions = [caution for caution in cautions if caution.students]
        groups_sent = any(label.system == self.name and group_name(label.name) in roster.groups for label in labels)
        if groups_sent:
            cautions.append(Caution(_GROUP_NUMBERS))
        return cautions

    def feedback_files(
        self, by_student: Mapping[str, Sequence[Feedback]], roster: Roster
    ) -> dict[str, FeedbackFile | None]:
        """Pages in folders that Moodle knows by their number alone.

        In an assignment for groups it takes every number for a group's, and gives the page to each member.
        """
        labelled = [lesson for lesson in chain.from_iterable(by_student.values()) if lesson.label.system == self.name]
        groups_labels = {lesson.label for lesson in labelled} - {lesson.label for lesson in labelled if lesson.own}
        participants_sent = any(lesson.own and lesson.student.on_roster for lesson in labelled)
        is_for_groups = bool(groups_labels) or (bool(roster.groups) and not participants_sent)

        files = {}
        for student, feedback in by_student.items():
            first = feedback[0]
            if first.label in groups_labels:
                files[student] = self._groups_file(feedback, roster)
            elif first.student.on_roster is False:
                files[student] = None
            elif roster.system == self.name:
                files[student] = None if is_for_groups else _participants_file(feedback, number=student)
            else:
                has_own_number = first.own and first.label.system == self.name
                files[student] = _participants_file(feedback, number=first.label.id) if has_own_number else None
        return files

    def _groups_file(self, feedback: Sequence[Feedback], roster: Roster) -> FeedbackFile | None:
        """The page of the group that sent a student's work. None if only the adjustments put the student in it."""
        label = feedback[0].label
        members = roster.groups.get(group_name(label.name)) if roster.system == self.name else None
        if members and feedback[0].student not in [member.student for member in members]:
            return None
        return _numbered_file(label.name, label.id, pages=[lesson.shared_page for lesson in feedback])


def _participants_file(feedback: Sequence[Feedback], *, number: str) -> FeedbackFile | None:
    return _numbered_file(feedback[0].student.name, number, pages=[lesson.page for lesson in feedback])


def _numbered_file(name: str, number: str, *, pages: Sequence[str]) -> FeedbackFile | None:
    """The pages under a name that Moodle can split at its underscores. None for the group that has no number."""
    if not number.isdigit():
        return None
    plain_name = re.sub(r"[\W_]+", " ", name).strip() or "Participant"
    return FeedbackFile(f"{plain_name}_{number}_assignsubmission_file_/feedback.html", joined_pages(pages))


def _may_be_same_person(enrolment: Enrolment, name_on_label: str) -> bool:
    """Whether two names do not disagree. A file's name may lack some signs, or have the words in another order."""
    on_roster = name_words(enrolment.student.name)
    on_label = name_words(name_on_label)
    if not on_label or on_label == _HIDDEN_NAME:
        return True
    if not on_roster:  # it is marked blind, and a name on the label may be a group's
        return not enrolment.group
    if "".join(on_roster) in "".join(on_label):
        return True
    return set(on_roster) <= set(on_label) or set(on_label) <= set(on_roster)
