"""Put judged submissions into the graded folder, in the form that nbgrader and Formgrader expect."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timezone

from coursekit._files import write_file
from grader.course import Course
from grader.folder import GradedFolder, slug
from grader.gradebook import Book, Update
from grader.lessons import Lesson
from grader.marking_copy import marking_copy
from grader.merging import Entries
from grader.values import Entry

_CONFIG = """# Written by `cbow grade`, so that nbgrader's own commands work in this folder.
import os

from grader.stock import configure

os.environ.setdefault("CBOW_COURSE", {course!r})
configure(get_config(), __file__)
"""


def record(course: Course, folder: GradedFolder, book: Book, earlier: Entries, entries: Entries) -> None:
    """Safe to repeat after an interruption: `earlier` changes only once all of this is done."""
    write_file(folder.path / "nbgrader_config.py", _CONFIG.format(course=str(course.root)))
    for name in sorted({lesson for _, lesson in entries} & course.lessons.keys()):
        lesson, copy = course.lessons[name], folder.lesson(name)
        pairs = [(lesson.release_path, copy.release_path), (lesson.source_path, copy.source_path)]
        copied = all(to.exists() and to.read_bytes() == origin.read_bytes() for origin, to in pairs)
        if not copied or not book.knows(name):
            book.describe(lesson)
            for origin, to in pairs:
                write_file(to, origin.read_bytes())

        marks = book.marks(name)
        updates = []
        for place, entry in entries.items():
            student = slug(place[0])
            if place[1] == name and entry.fingerprint and (entry != earlier.get(place) or student not in marks):
                updates.append(update := _file(lesson, folder, earlier.get(place), entry))
                by_hand = {cell: mark.by_hand for cell, mark in marks.get(student, {}).items()}
                outdated = {cell: score for cell in update.changed if (score := by_hand.get(cell)) is not None}
                entries[place] = replace(entry, outdated={**entry.outdated, **outdated})
        book.record(name, updates)


def _file(lesson: Lesson, folder: GradedFolder, old: Entry | None, entry: Entry) -> Update:
    submission, judged = entry.submission, folder.load(entry.fingerprint or "")
    for part in ("submitted", "autograded"):
        home = folder.path / part / slug(submission.student.id) / lesson.name
        write_file(home / f"{lesson.name}.ipynb", marking_copy(lesson, submission, judged, part == "autograded"))
        if time := submission.submitted_at:
            write_file(home / "timestamp.txt", f"{time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S.%f} UTC")

    scores: dict[str, float | None] = {name: result.score for name, result in judged.results.items()}
    scores |= {question: 0 for question in lesson.outline.questions if question not in submission.written}
    return Update(submission, scores, set(_changes(lesson, folder, old, entry)))


def _changes(lesson: Lesson, folder: GradedFolder, old: Entry | None, new: Entry) -> Iterator[str]:
    if old is None or not old.fingerprint or not folder.holds(old.fingerprint):
        return
    before, after = folder.load(old.fingerprint).results, folder.load(new.fingerprint or "").results
    yield from (name for name in after if before.get(name) != after[name])
    for question in lesson.outline.questions:
        if old.submission.written.get(question) != new.submission.written.get(question):
            yield question
