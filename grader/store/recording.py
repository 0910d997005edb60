"""Read a folder's marks for scoring, and store what comes of it in the form that nbgrader and Formgrader expect."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import timezone

from grader.course import Course
from grader.course.finding import AnyCourse
from grader.course.joined import JoinedLesson
from grader.course.lessons import RELEASED_CELLS, Lesson
from grader.scoring.final_mark import FinalMark
from grader.scoring.lesson_marks import LessonMarks, NewWork
from grader.scoring.scores import Scores
from grader.store.folder import GradedFolder
from grader.store.gradebook import Book
from grader.store.ledger import Ledger
from grader.store.marking_copy import marking_copy
from grader.store.notebook_copy import notebook_copy
from grader.store.staging import Staging

_CONFIG = """# Written by `cbow grade`, so that nbgrader's own commands work in this folder.
import os

from grader.stock import configure

os.environ.setdefault("CBOW_COURSE", {course!r})
configure(get_config(), __file__, course_id={course_id!r})
"""


def read_marks(
    folder: GradedFolder, ledger: Ledger, book: Book, being_graded: Sequence[Lesson] = ()
) -> dict[str, LessonMarks]:
    """The marks of each lesson in the gradebook. Those `being_graded` are added, or replace the folder's copies."""
    current = {lesson.name: lesson for lesson in being_graded}
    handed_in = sorted({entry.submission.lesson for entry in ledger.entries})
    lessons = {}
    names = dict.fromkeys([*ledger.recorded, *current, *handed_in])
    for name in names:
        is_known = book.knows(name)
        if not is_known and name not in current:
            continue
        lessons[name] = LessonMarks(
            lesson=current.get(name) or folder.lesson(name),
            marks=book.marks(name) if is_known else {},
            recorded=ledger.recorded.get(name, {}),
            shelved=ledger.shelved.get(name, ()),
        )
    return lessons


def record_work(folder: GradedFolder, ledger: Ledger, scores: Scores, book: Book, staging: Staging) -> Ledger:
    """Store what is new in each lesson. Returns the ledger with these attempts in place of its own."""
    recorded = dict(ledger.recorded)
    shelved = dict(ledger.shelved)
    lesson_copies = dict(ledger.lesson_copies)
    for marks in scores.lessons:
        lesson = marks.lesson
        lesson_copies |= _store_lesson(lesson, folder, ledger, book, staging)
        for work in marks.new_work:
            _stage_copies(lesson, work, staging)
        book.hand_in(lesson.name, [work.entry for work in marks.new_work])
        book.set_marks(lesson.name, marks.changed)
        recorded[lesson.name] = marks.recorded
        shelved[lesson.name] = tuple(marks.shelved)

    old_pages = {entry.feedback for entry in ledger.entries}
    new_pages = {entry.feedback for entry in scores.entries}
    for page in old_pages - new_pages:
        staging.remove(page)
    return replace(
        ledger,
        entries=tuple(scores.entries),
        passed_over=tuple(scores.passed_over),
        recorded=recorded,
        shelved=shelved,
        lesson_copies=lesson_copies,
    )


def record_final_marks(ledger: Ledger, final_marks: Sequence[FinalMark], book: Book) -> Ledger:
    """Make Formgrader's names and totals agree with ours. Returns the ledger with the marks' standings."""
    book.name_students(ledger.entries)
    for name in ledger.recorded:
        if not book.knows(name):
            continue
        # nbgrader has no place for an adjustment, so that goes into the late penalty.
        deductions = {
            final.entry.slug: final.lateness.penalty - final.points
            for final in final_marks
            if final.submission.lesson == name
        }
        book.set_penalties(name, deductions)
    return replace(ledger, standings=tuple(final.standing for final in final_marks))


def stage_course(course: AnyCourse, course_id: str, staging: Staging) -> None:
    """Stage the file that leads nbgrader's own commands to the course, and the digests of its earlier cells."""
    staging.write("nbgrader_config.py", _CONFIG.format(course=str(course.root), course_id=course_id))
    digests = course.released_cells_path if isinstance(course, Course) else None
    staging.write(RELEASED_CELLS, digests.read_bytes() if digests and digests.is_file() else "{}")


def _store_lesson(lesson: Lesson, folder: GradedFolder, ledger: Ledger, book: Book, staging: Staging) -> dict[str, str]:
    """Bring the folder's copies of a lesson, and its cells in the gradebook, up to date. Returns their checksums."""
    copy = folder.lesson(lesson.name)
    checksums = {}
    source, release = lesson.copies()
    for path, content in ((copy.release_path, release), (copy.source_path, source)):
        name = path.relative_to(folder.path).as_posix()
        staging.write(name, content)
        checksums[name] = hashlib.sha256(content).hexdigest()
    is_described = book.knows(lesson.name) and checksums.items() <= ledger.lesson_copies.items()
    if not is_described:
        book.describe(lesson)
    return checksums


def _stage_copies(lesson: Lesson, work: NewWork, staging: Staging) -> None:
    """Stage the two notebooks that nbgrader keeps of a submission. Formgrader shows the autograded one."""
    submission = work.entry.submission
    time = submission.label.time
    for part in ("submitted", "autograded"):
        home = f"{part}/{work.entry.slug}/{lesson.name}"
        for_marker = part == "autograded"
        if isinstance(lesson, JoinedLesson):
            notebook = notebook_copy(lesson, submission, work.judged, for_marker=for_marker)
        else:
            notebook = marking_copy(lesson, submission, work.judged, for_marker=for_marker)
        staging.write(f"{home}/{lesson.name}.ipynb", notebook)
        if time:
            staging.write(f"{home}/timestamp.txt", f"{time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S.%f} UTC")
