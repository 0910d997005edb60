"""What the grader asks of an LMS.

To add one, write a subclass of `System` in a module of its own, and list it in `SYSTEMS` in `__init__.py`.

It must provide:
    name            its key in `SYSTEMS`, and the stem of its grade file. Graded folders store it.
    read_name       what the name of a downloaded file or folder says: whose it is, and when it came.

To take grades back, it must also provide these. If it takes none, it sets `imports = False`.
    read_roster     the students, and the assignment's column, from its export.
    grade_file      the file that its gradebook imports.

It may provide:
    feedback_file   one student's member of a zip of feedback; or feedback_files, where that depends on the class.
                    Without either, it sets `takes_feedback = False`.
    cautions        what its import would lose without a word.
    doubt           what its roster has to say against a file that was graded.
    settle          where a name cannot be read without the rest of its folder, or without the roster.
    owner           where the usual match of a label to the roster is wrong for it.
    is_receipt      where it puts files of its own among a student's.

Check the attributes of `System` as well: each has a default.
"""

import io
import stat
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from grader.lms.labels import Label, Student
from grader.lms.roster import PLAIN, Enrolment, Roster
from grader.util.spreadsheets import Sheet
from grader.util.text import name_words

SHORT_NUMBER_DIGITS = 3  # two people easily share a number this short by chance
_ORDINARY_FILE = (stat.S_IFREG | 0o644) << 16  # a zip keeps the Unix mode in the upper half of its attributes


@dataclass(frozen=True)
class ParsedName:
    """What one LMS makes of the name of a file or folder."""

    label: Label
    end: int  # where the LMS's own part of the name ends; of several, the one that ends first counts


@dataclass(frozen=True)
class Match:
    """The student of the roster whom a label stands for, if any."""

    enrolment: Enrolment | None
    by_name: bool = False  # only the name says so, and no id


@dataclass(frozen=True)
class Grade:
    """What goes into the LMS's column for one student."""

    score: float
    max_score: float
    comments: Sequence[str] = ()
    waiting: bool = False  # for a mark by hand

    def scaled(self, out_of: float | None) -> float:
        """The score on the LMS's scale, to two decimals. Without a scale it stays on ours."""
        if out_of and self.max_score:
            return round(self.score * out_of / self.max_score, 2)
        return round(self.score, 2)


@dataclass(frozen=True)
class Feedback:
    """All that one student may see of one lesson."""

    student: Student
    label: Label  # of the file that counts, which may be a team-mate's
    own: bool  # the student handed that file in
    lesson: str
    page: str  # in HTML
    shared_page: str  # the same, with nothing of any one member if the work is a group's
    text: Sequence[str]  # that, as blocks of Markdown


@dataclass(frozen=True)
class FeedbackFile:
    """A member of the zip that an LMS takes in bulk. The students of a group may have the same one."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Caution:
    """What the instructor must know before an upload."""

    text: str
    students: Sequence[str] = ()  # the ids of those whom it concerns, unless that is everybody


class System:
    """One LMS. The module's docstring says which parts a subclass must provide."""

    name: str
    imports = True  # it takes grades from a file
    takes_feedback = True  # in bulk, as a zip
    capped = False  # it skips a grade above its maximum
    timed = True  # it tells when work came
    numbered = False  # the ids in its file names mean nothing outside it
    # Sentences for the summary.
    how_to_export = "It needs the export from that LMS as --roster."
    how_to_upload = ""  # where a wrong way would cost marks
    late_policy = ""  # where it may take off a late penalty of its own

    @property
    def grade_file_name(self) -> str:
        return f"{self.name}.csv"

    # The download

    def read_name(self, name: str) -> ParsedName | None:
        """What the name of a file or folder says. None if this LMS did not make the name."""
        return None

    def settle(self, labels: dict[str, Label], heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
        """This LMS's labels in one folder, completed with what no name tells alone.

        `labels` and `heads` go by the name of the file or folder. A head is the start of a text file.
        """
        return labels

    def is_receipt(self, label: Label, head: str) -> bool:
        """Whether the LMS wrote this file, and the student put no words into it."""
        return False

    def owner(self, label: Label, roster: Roster) -> Match:
        """The student whose file this is: by id where that can be trusted, and else by name."""
        by_id = roster.identified(label.id)
        by_name = roster.named(label.name)
        if by_id:
            if not self.numbered or by_id is by_name:
                return Match(by_id)
            if not by_name and _may_match_by_number(by_id, label, roster):
                return Match(by_id)
        return Match(by_name, by_name=True)

    # The roster

    def read_roster(self, sheet: Sheet, column: str | None) -> Roster | None:
        """The class in this LMS's export. None if the sheet is no such export. `column` is what --column gave."""
        return None

    def doubt(self, label: Label, roster: Roster) -> str:
        """What this LMS's roster has to say against grading one of its files, or nothing."""
        return ""

    # What goes back

    def grade_file(self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]]) -> str:
        """The text of the file that the LMS imports. It has rows for these students only, and so touches no others."""
        raise NotImplementedError

    def cautions(
        self, roster: Roster, grades: Sequence[tuple[Enrolment, Grade]], labels: Sequence[Label]
    ) -> list[Caution]:
        """What importing the file of these grades would lose. `labels` are those of the work that counts."""
        return []

    def feedback_files(
        self, by_student: Mapping[str, Sequence[Feedback]], roster: Roster
    ) -> dict[str, FeedbackFile | None]:
        """Each student's file, by their id, or None if the LMS cannot reach them. They have an item for each lesson."""
        return {student: self.feedback_file(feedback, roster) for student, feedback in by_student.items()}

    def feedback_file(self, feedback: Sequence[Feedback], roster: Roster) -> FeedbackFile | None:
        """One student's file, where the rest of the class plays no part."""
        return None


def joined_pages(pages: Iterable[str]) -> bytes:
    """The feedback on every lesson, as one HTML file."""
    return "\n".join(pages).encode(errors="replace")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of these files. It holds no times, so the same files give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = _ORDINARY_FILE
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _may_match_by_number(enrolment: Enrolment, label: Label, roster: Roster) -> bool:
    """Whether an LMS's number may be taken for an id of the roster. If it is short, the names must not disagree."""
    if roster.system != PLAIN:
        return False
    if len(label.id) > SHORT_NUMBER_DIGITS:
        return True
    name_on_label = "".join(name_words(label.name))
    words_on_roster = name_words(enrolment.student.name)
    if not name_on_label or not words_on_roster:
        return True
    return any(word in name_on_label for word in words_on_roster)
