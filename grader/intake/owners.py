"""Match the labels of a download to the roster. In doubt, two people stay two."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from grader.intake.recognising import Recogniser
from grader.lms import SYSTEMS
from grader.lms.labels import Label, Student
from grader.lms.roster import Roster
from grader.lms.system import Match


@dataclass(frozen=True)
class Directory:
    roster: Roster
    recogniser: Recogniser

    def knows(self, name: str) -> bool:
        return bool(self.roster) and self._match(Label("plain", name))[0] is not None

    def find(self, text: str) -> str:
        """The id of the student whom the instructor means, or else the text itself."""
        row = self._match(Label("plain", text))[0]
        return row.student.id if row else text

    def dated(self, label: Label) -> Label:
        """With the time that the roster gives it, if any."""
        if label.system != self.roster.system or not any(row.submitted_at for row in self.roster.enrolled):
            return label
        return SYSTEMS[label.system].settle({"": label}, {"": ""}, self.roster)[""]

    def owners(self, labels: Collection[Label]) -> dict[Label, Student]:
        matches = {label: self._match(label) for label in labels}
        claims = defaultdict(set)  # in one system, two ids are two people
        for label, (row, _) in matches.items():
            if row and label.system != "plain":
                claims[label.system, row.student.id].add(label.id)
        return {
            label: row.student
            if row and not (by_name and len(claims[label.system, row.student.id]) > 1)
            else self._stranger(label)
            for label, (row, by_name) in matches.items()
        }

    def _stranger(self, label: Label) -> Student:
        # An LMS's number may by chance be somebody else's id on the roster.
        own_id = f"{label.system}-{label.id}" if label.id in self.roster.by_id else label.id
        return Student(own_id, label.name, False if self.roster else None)

    def _match(self, label: Label) -> Match:
        if label.system != "plain":
            return SYSTEMS[label.system].owner(label, self.roster)
        bare = self.recogniser.without_lesson(label.id)
        row = next(filter(None, map(self.roster.identified, (label.id, bare, re.sub(r" ?\(\d+\)$", "", bare)))), None)
        return (row, False) if row else (self.roster.named(bare), True)
