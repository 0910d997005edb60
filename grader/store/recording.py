"""Put judged submissions into the graded folder, in the form that nbgrader and Formgrader expect."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timezone

from grader.course import Course
from grader.course.lessons import Lesson
from grader.scoring.hand_marks import Recorded, left_behind, recorded_anew
from grader.store.folder import GradedFolder
from grader.store.gradebook import Book, Update
from grader.store.ledger import Ledger
from grader.store.marking_copy import marking_copy
from grader.store.staging import Staging
from grader.values import Entry, Judged, Mark

_CONFIG = """# Written by `cbow grade`, so that nbgrader's own commands work in this folder.
import os

from grader.stock import configure

os.environ.setdefault("CBOW_COURSE", {course!r})
configure(get_config(), __file__)
"""


def record(
    course: Course, folder: GradedFolder, ledger: Ledger, entries: Sequence[Entry], book: Book, staging: Staging
) -> Ledger:
    """Returns the ledger with these entries in place of its own."""
    staging.write("nbgrader_config.py", _CONFIG.format(course=str(course.root)))
    earlier, recorded = {entry.place: entry for entry in ledger.entries}, dict(ledger.recorded)
    for name in sorted({entry.submission.lesson for entry in entries} & course.lessons.keys()):
        lesson, copy = course.lessons[name], folder.lesson(name)
        pairs = [(lesson.release_path, copy.release_path), (lesson.source_path, copy.source_path)]
        if not book.knows(name) or not all(
            to.exists() and to.read_bytes() == origin.read_bytes() for origin, to in pairs
        ):
            book.describe(lesson)
            for origin, to in pairs:
                staging.write(to.relative_to(folder.path).as_posix(), origin.read_bytes())

        marks, own, updates = book.marks(name), dict(recorded.get(name, {})), []
        for entry in (one for one in entries if one.submission.lesson == name and one.fingerprint):
            judged, kept = folder.verdicts[entry.fingerprint or ""], marks.get(entry.slug, {})
            rescored = any(kept.get(test, Mark()).automatic != one.score for test, one in judged.results.items())
            if rescored or not kept or entry != earlier.get(entry.place):
                own[entry.slug], changed = recorded_anew(own.get(entry.slug), entry, judged, kept)
                _stage_copies(lesson, entry, judged, staging)
                updates.append(Update(entry, _scores(lesson, entry, judged), changed))
        book.record(name, updates)
        present = [one.slug for one in entries if one.submission.lesson == name and one.fingerprint]
        recorded[name] = _adopt_marks(name, own, present, book)
    for gone in {entry.feedback for entry in ledger.entries} - {entry.feedback for entry in entries}:
        staging.remove(gone)
    return replace(ledger, entries=tuple(entries), recorded=recorded)


def _adopt_marks(
    lesson: str, recorded: Mapping[str, Recorded], present: Sequence[str], book: Book
) -> dict[str, Recorded]:
    """A student whose id has changed makes the marks by hand their own, so that they outlast the next attempt."""
    own, adopted = dict(recorded), {}
    if recorded.keys() - {*present}:
        for left in left_behind(book.marks(lesson), recorded, present):
            adopted[left.new_slug, left.cell] = left.mark
            if given := recorded[left.old_slug].given.get(left.cell):
                own[left.new_slug] = replace(own[left.new_slug], given={**own[left.new_slug].given, left.cell: given})
        book.mark_by_hand(lesson, adopted)
    return own


def _stage_copies(lesson: Lesson, entry: Entry, judged: Judged, staging: Staging) -> None:
    for part in ("submitted", "autograded"):
        home = f"{part}/{entry.slug}/{lesson.name}"
        staging.write(
            f"{home}/{lesson.name}.ipynb", marking_copy(lesson, entry.submission, judged, part == "autograded")
        )
        if time := entry.submission.label.time:
            staging.write(f"{home}/timestamp.txt", f"{time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S.%f} UTC")


def _scores(lesson: Lesson, entry: Entry, judged: Judged) -> dict[str, float | None]:
    unanswered = {*lesson.outline.questions} - entry.submission.written.keys()
    scores: dict[str, float | None] = {item.id: 0 if item.id in unanswered else None for item in lesson.questions}
    return scores | {name: result.score for name, result in judged.results.items()}
