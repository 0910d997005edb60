"""nbgrader's gradebook, which is the one store of marks. Only the main thread of one command writes it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbgrader import api
from nbgrader.utils import compute_checksum, is_locked
from sqlalchemy import URL, Connection, create_engine, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import scoped_session, sessionmaker

from grader.course.lessons import Lesson, grading
from grader.lms.labels import Student
from grader.scoring.values import Entry, Mark
from grader.store.gradebook_tables import Batch, LessonTables, find_notebook
from grader.store.runs import RUN_TABLE, LastRun
from grader.store.staging import GRADEBOOK, gradebook_error
from grader.util.files import replacing

_HARMLESS_LOOKALIKES = str.maketrans("<>&\"'\\`", "‹›＆”’∕’")


@contextmanager
def open_gradebook(folder: Path, course_id: str) -> Iterator["Book"]:
    """Open the gradebook for one transaction, in which nobody else can write. Without `commit`, nothing is changed."""
    path = folder.resolve() / GRADEBOOK
    try:
        if not path.exists():
            _create(path)
        with closing(api.Gradebook(_url(path), course_id)) as gradebook, gradebook.engine.connect() as connection:
            gradebook.db.remove()
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            # Each of nbgrader's calls commits its session. Bound like this, that ends nothing.
            gradebook.db = scoped_session(sessionmaker(connection, join_transaction_mode="rollback_only"))
            yield Book(gradebook, connection)
    except DBAPIError as error:
        raise gradebook_error(folder, error.orig) from None


@contextmanager
def open_copy_of_gradebook(folder: Path, course_id: str) -> Iterator["Book"]:
    """Open the gradebook as it stands, without writing in its folder. nbgrader writes even to read."""
    with TemporaryDirectory() as temporary:
        try:
            with (
                closing(sqlite3.connect(folder / GRADEBOOK)) as original,
                closing(sqlite3.connect(Path(temporary) / GRADEBOOK)) as copy,
            ):
                original.backup(copy)
        except sqlite3.Error as error:
            raise gradebook_error(folder, error) from None
        with open_gradebook(Path(temporary), course_id) as book:
            yield book


class Book:
    """An open gradebook, in our terms: lessons by name, students by slug, and cells by grade id."""

    def __init__(self, gradebook: api.Gradebook, connection: Connection) -> None:
        self._nbgrader = gradebook
        self._db = gradebook.db
        self._connection = connection

    def set_last_run(self, run: LastRun) -> None:
        execute = self._connection.exec_driver_sql
        execute(f"CREATE TABLE IF NOT EXISTS {RUN_TABLE} (number INTEGER, stamp TEXT, ledger TEXT)")
        execute(f"DELETE FROM {RUN_TABLE}")
        execute(f"INSERT INTO {RUN_TABLE} VALUES (?, ?, ?)", (run.number, run.stamp, run.ledger))

    def commit(self, number: int) -> None:
        """End the transaction, under the `number` by which `Staging` will know that it counted."""
        self._db.commit()
        self._connection.exec_driver_sql(f"PRAGMA user_version = {number}")
        self._connection.commit()

    # Lessons

    def knows(self, lesson: str) -> bool:
        return find_notebook(self._db, lesson).first() is not None

    def describe(self, lesson: Lesson) -> None:
        """Record a lesson's cells, as `nbgrader generate_assignment` would."""
        self._nbgrader.update_or_create_assignment(lesson.name)
        kernelspec = json.dumps(lesson.source["metadata"].get("kernelspec", {}))
        notebook = self._nbgrader.update_or_create_notebook(lesson.name, assignment=lesson.name, kernelspec=kernelspec)
        released = {grading(cell).get("grade_id"): cell for cell in lesson.release["cells"]}
        self._drop_old_cells(notebook, released)
        for cell in lesson.source["cells"]:
            grade_id = grading(cell).get("grade_id")
            if grade_id:
                self._describe_cell(lesson.name, cell, released=released[grade_id])

    def _describe_cell(self, lesson: str, cell: dict[str, Any], *, released: dict[str, Any]) -> None:
        """Record one `cell` of a lesson's source, which students get as `released`."""
        roles = grading(cell)
        which = {"name": roles["grade_id"], "notebook": lesson, "assignment": lesson}
        cell_type = cell["cell_type"]
        if roles.get("grade"):
            self._nbgrader.update_or_create_grade_cell(**which, max_score=roles["points"], cell_type=cell_type)
        if roles.get("task"):
            self._nbgrader.update_or_create_task_cell(**which, max_score=roles["points"], cell_type=cell_type)
        if roles.get("solution"):
            self._nbgrader.update_or_create_solution_cell(**which)

        # An answer is kept without its solution, and a test with its hidden part.
        source = released["source"] if roles.get("solution") else cell["source"]
        kept = nbformat.from_dict({**released, "source": source})
        self._nbgrader.update_or_create_source_cell(
            **which, cell_type=cell_type, locked=is_locked(kept), source=source, checksum=compute_checksum(kept)
        )

    def _drop_old_cells(self, notebook: api.Notebook, released: Collection[str | None]) -> None:
        """Forget the cells that a lesson no longer has, unless somebody has marked them by hand."""
        to_keep = set(released)
        for marks in self.marks(notebook.name).values():
            for grade_id, mark in marks.items():
                if mark.by_hand is not None or mark.comment or mark.extra:
                    to_keep.add(grade_id)

        for cell in (*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells):
            if cell.name not in to_keep:
                for table in (api.Grade.__table__, api.Comment.__table__):
                    self._db.execute(table.delete().where(table.c.cell_id == cell.id))
                self._db.delete(cell)
        for cell in notebook.source_cells:
            if cell.name not in released:
                self._db.delete(cell)
        self._db.commit()

    # Marks

    def marks(self, lesson: str) -> dict[str, dict[str, Mark]]:
        """A lesson's marks and comments, by slug and grade id."""
        tables = LessonTables(self._db, lesson)
        marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for comment in tables.rows(api.Comment):
            marks[comment.slug][comment.grade_id] = Mark(comment=comment.row.manual_comment or "")
        for grade in tables.rows(api.Grade):
            commented = marks[grade.slug].get(grade.grade_id, Mark())
            marks[grade.slug][grade.grade_id] = Mark(
                automatic=grade.row.auto_score,
                by_hand=grade.row.manual_score,
                extra=grade.row.extra_credit or 0,
                flagged=bool(grade.row.needs_manual_grade),
                comment=commented.comment,
            )
        return marks

    def hand_in(self, lesson: str, entries: Iterable[Entry]) -> None:
        """Record these submissions and their times, and add the empty rows that they lack."""
        tables = LessonTables(self._db, lesson)
        students = set(self._db.scalars(select(api.Student.id)))
        grade_rows = tables.row_ids(api.Grade)
        comment_rows = tables.row_ids(api.Comment)

        batch = Batch()
        for entry in entries:
            slug = entry.slug
            if slug not in students:
                batch.insert(api.Student, id=slug)
            notebook_id = _hand_in(entry, tables, batch)
            for cell_id, cell in tables.cells.items():
                if cell.takes_a_grade and (slug, cell_id) not in grade_rows:
                    batch.insert(api.Grade, notebook_id=notebook_id, cell_id=cell_id)
                if cell.takes_a_comment and (slug, cell_id) not in comment_rows:
                    batch.insert(api.Comment, notebook_id=notebook_id, cell_id=cell_id)
        batch.write(self._db)

    def set_marks(self, lesson: str, marks: Mapping[tuple[str, str], Mark]) -> None:
        """Make these cells hold just these marks. They are by slug and grade id."""
        if not marks:
            return
        tables = LessonTables(self._db, lesson)
        batch = Batch()
        for grade in tables.rows(api.Grade):
            mark = marks.get((grade.slug, grade.grade_id))
            if mark:
                batch.update(
                    api.Grade,
                    grade.row.id,
                    auto_score=mark.automatic,
                    manual_score=mark.by_hand,
                    extra_credit=mark.extra or None,
                    needs_manual_grade=mark.flagged,
                )
        _set_comments(tables, marks, batch)
        batch.write(self._db)

    def mark_by_hand(self, lesson: str, marks: Mapping[tuple[str, str], Mark]) -> None:
        """Write marks and comments as Formgrader would. They are by slug and grade id. None erases no mark."""
        tables = LessonTables(self._db, lesson)
        batch = Batch()
        for grade in tables.rows(api.Grade):
            mark = marks.get((grade.slug, grade.grade_id))
            if mark and mark.by_hand is not None:
                batch.update(api.Grade, grade.row.id, manual_score=mark.by_hand, needs_manual_grade=False)
        _set_comments(tables, marks, batch)
        batch.write(self._db)

    # What only nbgrader reads

    def name_students(self, entries: Iterable[Entry]) -> None:
        """Write the students' names, for Formgrader to show."""
        students = {entry.slug: entry.submission.student for entry in entries}
        batch = Batch()
        for slug, student in students.items():
            last, first = _last_and_first_name(student)
            batch.update(api.Student, slug, last_name=last, first_name=first)
        batch.write(self._db)

    def set_penalties(self, lesson: str, penalties: Mapping[str, float]) -> None:
        """Write what comes off each student's total, by slug, so that nbgrader's own export agrees with ours."""
        batch = Batch()
        for slug, handed_in in LessonTables(self._db, lesson).handed_in.items():
            batch.update(api.SubmittedNotebook, handed_in.notebook_id, late_submission_penalty=penalties.get(slug, 0))
        batch.write(self._db)


def _set_comments(tables: LessonTables, marks: Mapping[tuple[str, str], Mark], batch: Batch) -> None:
    for comment in tables.rows(api.Comment):
        mark = marks.get((comment.slug, comment.grade_id))
        if mark:
            batch.update(api.Comment, comment.row.id, manual_comment=mark.comment or None)


def _hand_in(entry: Entry, tables: LessonTables, batch: Batch) -> str:
    """Record that, and when, a student handed the lesson in. Returns the id of their SubmittedNotebook."""
    time = entry.submission.label.time
    timestamp = time.astimezone(timezone.utc).replace(tzinfo=None) if time else None
    earlier = tables.handed_in.get(entry.slug)
    if earlier:
        batch.update(api.SubmittedAssignment, earlier.assignment_id, timestamp=timestamp)
        return earlier.notebook_id
    assignment_id = batch.insert(
        api.SubmittedAssignment, assignment_id=tables.assignment_id, student_id=entry.slug, timestamp=timestamp
    )
    return batch.insert(api.SubmittedNotebook, assignment_id=assignment_id, notebook_id=tables.notebook_id)


def _last_and_first_name(student: Student) -> tuple[str, str]:
    """A name for Formgrader, which prints "last, first", unescaped, and "None" for a part that is missing."""
    name = (student.name or student.id).translate(_HARMLESS_LOOKALIKES)
    if ", " in name:
        last, _, first = name.partition(", ")
    else:
        first, _, last = name.rpartition(" ")
    return last, first


def _create(path: Path) -> None:
    """Make an empty gradebook. nbgrader would run `alembic` from PATH, which fails outside an activated environment."""
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR

    with replacing(path) as temporary:
        engine = create_engine(_url(temporary))
        with engine.begin() as connection:
            api.Base.metadata.create_all(connection)
            connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
            head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
            connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
        engine.dispose()


def _url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))
