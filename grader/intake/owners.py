"""Match the labels of a download to the roster. In doubt, two people stay two."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from grader.intake.recognising import Recogniser
from grader.lms import SYSTEMS
from grader.lms.labels import Label, Student
from grader.lms.roster import PLAIN, Roster
from grader.lms.system import Match

_COPY_NUMBER = re.compile(r" ?\(\d+\)$")


@dataclass(frozen=True)
class Directory:
    """What a name is looked up in: the roster for students, the recogniser for lessons, and the course's own files."""

    roster: Roster
    recogniser: Recogniser
    by_products: tuple[str, ...] = ()  # the names of files that running a lesson leaves behind
    packages: tuple[str, ...] = ()  # those of which students get a copy, and may hand that in with their work

    def knows(self, name: str) -> bool:
        """Whether a name, id or alias is that of exactly one student of the roster."""
        return bool(self.roster) and self._match_text(name).enrolment is not None

    def find(self, text: str) -> str:
        """The id of the student whom the instructor means, or else the text itself."""
        enrolment = self._match_text(text).enrolment
        return enrolment.student.id if enrolment else text

    def dated(self, label: Label) -> Label:
        """The label with the time that the roster gives it, if any."""
        if label.system != self.roster.system:
            return label
        if not any(enrolment.submitted_at for enrolment in self.roster.enrolled):
            return label
        settled = SYSTEMS[label.system].settle({label.raw: label}, heads={label.raw: ""}, roster=self.roster)
        return settled[label.raw]

    def owners(self, labels: Collection[Label]) -> dict[Label, Student]:
        """The student of each label. Whoever cannot be matched to the roster gets an id of their own."""
        matches = {label: self._match(label) for label in labels}

        # In one LMS, two ids are two people. So a name alone cannot give both of them one student's place.
        claiming_ids = defaultdict(set)
        for label, match in matches.items():
            if match.enrolment and label.system != PLAIN:
                claiming_ids[label.system, match.enrolment.student.id].add(label.id)

        owners = {}
        for label, match in matches.items():
            student = match.enrolment.student if match.enrolment else None
            is_contested = student and match.by_name and len(claiming_ids[label.system, student.id]) > 1
            owners[label] = student if student and not is_contested else self._stranger(label)
        return owners

    def _stranger(self, label: Label) -> Student:
        """A student who is not on the roster, or whose class has none."""
        # An LMS's number may by chance be somebody else's id on the roster.
        student_id = f"{label.system}-{label.id}" if label.id in self.roster.by_id else label.id
        return Student(student_id, label.name, on_roster=False if self.roster else None)

    def _match(self, label: Label) -> Match:
        if label.system == PLAIN:
            return self._match_text(label.id)
        return SYSTEMS[label.system].owner(label, self.roster)

    def _match_text(self, text: str) -> Match:
        """The student in a name that a person chose. It may hold a lesson's name too, and the number of a copy."""
        without_lesson = self.recogniser.names.without_lesson(text)
        for candidate in (text, without_lesson, _COPY_NUMBER.sub("", without_lesson)):
            enrolment = self.roster.identified(candidate)
            if enrolment:
                return Match(enrolment)
        return Match(self.roster.named(without_lesson), by_name=True)
