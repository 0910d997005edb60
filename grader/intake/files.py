"""Read one file of a download, and keep only what grading needs of it."""

from dataclasses import dataclass

from grader.intake.archives import Entry
from grader.intake.documents import NOT_WORK, read_document
from grader.intake.lessons import Course, Work
from grader.intake.limits import Unreadable
from grader.intake.text import decode, suffix

_PRINTOUTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt"}
_OTHER_ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz"}


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]
    modified: float
    works: tuple[Work, ...] = ()
    problem: str = ""  # why there is no work; completes a sentence that starts with the name
    guess: str | None = None  # the lesson of a file with a problem
    broken: bool = False  # it may hold work that could not be reached
    head: str = ""  # the start of a text file, for timestamps and receipts

    @property
    def meant_as_work(self) -> bool:
        return bool(self.works) or self.broken or suffix(self.parts[-1]) in {".py", *_PRINTOUTS}

    @property
    def is_checkpoint(self) -> bool:
        return ".ipynb_checkpoints" in self.parts


def read_file(entry: Entry, data: bytes | None, course: Course) -> File:
    name, kind = entry.parts[-1], suffix(entry.parts[-1])
    problem = entry.refusal or NOT_WORK
    if kind in _OTHER_ARCHIVES:
        problem = "is a kind of archive that cannot be opened; hand in the .ipynb file or a .zip"
    if data is not None:
        try:
            if works := course.works(read_document(name, data), entry.parts):
                return File(entry.parts, entry.modified, works)
            problem = "holds none of the course's exercises"
        except Unreadable as error:
            problem = str(error)

    guess = course.lesson_named(entry.parts)
    broken = bool(entry.refusal) or ".ipynb" in name.lower() or kind in {".zip", *_OTHER_ARCHIVES}
    if data and (broken or kind in _PRINTOUTS):
        guess = guess or course.lesson_in_bytes(data)
    head = decode(data[:1000]) if data and kind == ".txt" else ""
    return File(entry.parts, entry.modified, (), problem, guess, broken, head)
