"""nbgrader's gradebook, which is the one store of marks. Only the main thread of one command writes it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timezone
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import api
from nbgrader.utils import compute_checksum, is_locked
from sqlalchemy import URL, Connection, bindparam, create_engine, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import scoped_session, sessionmaker

from grader.course.lessons import Lesson, grading
from grader.scoring.lesson_marks import NewWork
from grader.scoring.values import Entry, Mark
from grader.store.staging import gradebook_error
from grader.util.files import replacing


@contextmanager
def open_gradebook(folder: Path, course_id: str) -> Iterator["Book"]:
    """One transaction, in which nobody else can write. Without `commit`, nothing is changed."""
    path = folder.resolve() / "gradebook.db"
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


class Book:
    """nbgrader's calls are slow, so a class goes through its tables."""

    def __init__(self, gradebook: api.Gradebook, connection: Connection) -> None:
        self._book, self._db, self._connection = gradebook, gradebook.db, connection

    def commit(self, number: int) -> None:
        self._db.commit()
        self._connection.exec_driver_sql(f"PRAGMA user_version = {number}")
        self._connection.commit()

    def knows(self, lesson: str) -> bool:
        notebooks = api.Notebook.__table__
        return self._db.execute(select(notebooks).where(notebooks.c.name == lesson)).first() is not None

    def describe(self, lesson: Lesson) -> None:
        """Record a lesson's cells, as `nbgrader generate_assignment` would."""
        book, name = self._book, lesson.name
        book.update_or_create_assignment(name)
        kernel = json.dumps(lesson.source["metadata"].get("kernelspec", {}))
        notebook = book.update_or_create_notebook(name, name, kernelspec=kernel)
        released = {grading(cell).get("grade_id"): cell for cell in lesson.release["cells"]}
        self._drop_old_cells(notebook, released)

        for cell in lesson.source["cells"]:
            if not (grade_id := (meta := grading(cell)).get("grade_id")):
                continue
            place, kind = (grade_id, name, name), cell["cell_type"]
            if meta.get("grade"):
                book.update_or_create_grade_cell(*place, max_score=meta["points"], cell_type=kind)
            if meta.get("task"):
                book.update_or_create_task_cell(*place, max_score=meta["points"], cell_type=kind)
            if meta.get("solution"):
                book.update_or_create_solution_cell(*place)
            source = (released[grade_id] if meta.get("solution") else cell)["source"]
            stored = nbformat.from_dict({**released[grade_id], "source": source})
            state = {"locked": is_locked(stored), "source": source, "checksum": compute_checksum(stored)}
            book.update_or_create_source_cell(*place, cell_type=kind, **state)

    def record(self, lesson: str, updates: Iterable[NewWork]) -> None:
        """Write automatic scores. Marks and comments entered by hand stay as they are."""
        assignment_id, notebook_id, cells = self._lesson(lesson)
        students = set(self._db.scalars(select(api.Student.id)))
        handed_in = self._handed_in(notebook_id)
        grades, comments = self._existing(api.Grade, notebook_id), self._existing(api.Comment, notebook_id)
        batch = _Batch()
        for update in updates:
            submission, student = update.entry.submission, update.entry.slug
            if student not in students:
                batch.put(api.Student, None, student)
            time = submission.label.time and submission.label.time.astimezone(timezone.utc).replace(tzinfo=None)
            old_assignment, old_notebook = handed_in.get(student, (None, None))
            whose = {"assignment_id": assignment_id, "student_id": student}
            parent = batch.put(api.SubmittedAssignment, old_assignment, **whose, timestamp=time)
            own = old_notebook or batch.put(api.SubmittedNotebook, None, assignment_id=parent, notebook_id=notebook_id)
            for cell_id, (grade_id, kind) in cells.items():
                if kind != "SolutionCell" and grade_id in update.marks:
                    mark = update.marks[grade_id]
                    old = grades.get((own, cell_id))
                    values: dict[str, Any] = {"auto_score": mark.automatic, "needs_manual_grade": mark.flagged}
                    batch.put(api.Grade, old and old.id, notebook_id=own, cell_id=cell_id, **values)
                if kind != "GradeCell" and (own, cell_id) not in comments:
                    batch.put(api.Comment, None, notebook_id=own, cell_id=cell_id)
        batch.write(self._db)

    def marks(self, lesson: str) -> dict[str, dict[str, Mark]]:
        """By student's slug and grade id."""
        _, notebook_id, cells = self._lesson(lesson)
        student_of = {own: student for student, (_, own) in self._handed_in(notebook_id).items()}
        comments = self._existing(api.Comment, notebook_id)
        words = {(own, cells[cell][0]): row.manual_comment or "" for (own, cell), row in comments.items()}
        marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for (own, grade_id), comment in words.items():
            marks[student_of[own]][grade_id] = Mark(comment=comment)
        for (own, cell_id), row in self._existing(api.Grade, notebook_id).items():
            grade_id = cells[cell_id][0]
            scores = row.auto_score, row.manual_score, row.extra_credit or 0, bool(row.needs_manual_grade)
            marks[student_of[own]][grade_id] = Mark(*scores, words.get((own, grade_id), ""))
        return marks

    def mark_by_hand(self, lesson: str, marks: Mapping[tuple[str, str], Mark]) -> None:
        """By student's slug and grade id, as Formgrader would."""
        _, notebook_id, cells = self._lesson(lesson)
        student_of, batch = {own: student for student, (_, own) in self._handed_in(notebook_id).items()}, _Batch()
        for model in (api.Grade, api.Comment):
            for (own, cell_id), row in self._existing(model, notebook_id).items():
                mark = marks.get((student_of[own], cells[cell_id][0]))
                if mark and model is api.Comment:
                    batch.put(model, row.id, manual_comment=mark.comment or None)
                elif mark and mark.by_hand is not None:
                    batch.put(model, row.id, manual_score=mark.by_hand, needs_manual_grade=False)
        batch.write(self._db)

    def name_students(self, entries: Iterable[Entry]) -> None:
        """Formgrader prints "last, first", unescaped, and "None" for a part that is missing."""
        batch = _Batch()
        for slug, student in {entry.slug: entry.submission.student for entry in entries}.items():
            name = (student.name or student.id).translate(str.maketrans("<>&\"'\\`", "‹›＆”’∕’"))
            last, _, first = name.partition(", ") if ", " in name else name.rpartition(" ")[::-1]
            batch.put(api.Student, slug, last_name=last, first_name=first)
        batch.write(self._db)

    def set_penalties(self, lesson: str, penalties: Mapping[str, float]) -> None:
        """So that nbgrader's own export agrees with ours."""
        batch = _Batch()
        for student, (_, own) in self._handed_in(self._lesson(lesson)[1]).items():
            batch.put(api.SubmittedNotebook, own, late_submission_penalty=penalties.get(student, 0))
        batch.write(self._db)

    def _drop_old_cells(self, notebook: api.Notebook, released: Collection[str | None]) -> None:
        """Forget the cells that a lesson no longer has, unless somebody has marked them by hand."""
        by_hand = {
            cell
            for own in self.marks(notebook.name).values()
            for cell, mark in own.items()
            if mark.by_hand is not None or mark.comment or mark.extra
        }
        for cell in (*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells):
            if cell.name not in {*released, *by_hand}:
                for table in (api.Grade.__table__, api.Comment.__table__):
                    self._db.execute(table.delete().where(table.c.cell_id == cell.id))
                self._db.delete(cell)
        for cell in notebook.source_cells:
            if cell.name not in released:
                self._db.delete(cell)
        self._db.commit()

    def _lesson(self, lesson: str) -> tuple[str, str, dict[str, tuple[str, str]]]:
        """Its assignment's id, its notebook's id, and each cell's grade id and kind."""
        notebooks, cells = api.Notebook.__table__, api.BaseCell.__table__
        notebook = self._db.execute(select(notebooks).where(notebooks.c.name == lesson)).one()
        rows = self._db.execute(select(cells).where(cells.c.notebook_id == notebook.id))
        return notebook.assignment_id, notebook.id, {row.id: (row.name, row.type) for row in rows}

    def _handed_in(self, notebook_id: str) -> dict[str, tuple[str, str]]:
        assignments, notebooks = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
        query = select(assignments.c.student_id, assignments.c.id, notebooks.c.id).join(notebooks)
        rows = self._db.execute(query.where(notebooks.c.notebook_id == notebook_id))
        return {student: (assignment, notebook) for student, assignment, notebook in rows}

    def _existing(self, model: Any, notebook_id: str) -> dict[tuple[str, str], Any]:
        table, notebooks = model.__table__, api.SubmittedNotebook.__table__
        rows = self._db.execute(select(table).join(notebooks).where(notebooks.c.notebook_id == notebook_id))
        return {(row.notebook_id, row.cell_id): row for row in rows}


class _Batch:
    def __init__(self) -> None:
        self._rows: dict[tuple[Any, bool], list[dict[str, Any]]] = defaultdict(list)

    def put(self, model: Any, existing: str | None, new_id: str | None = None, **values: Any) -> str:
        """Update the row with the `existing` id, or else add one. Returns its id."""
        row_id = existing or new_id or api.new_uuid()
        self._rows[model.__table__, bool(existing)].append({"row" if existing else "id": row_id, **values})
        return row_id

    def write(self, db: Any) -> None:
        for (table, exists), rows in self._rows.items():
            db.execute(table.update().where(table.c.id == bindparam("row")) if exists else table.insert(), rows)
        db.commit()


def _create(path: Path) -> None:
    """nbgrader would run `alembic` from PATH, which fails where the environment is not activated."""
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR

    with replacing(path) as scratch:
        engine = create_engine(_url(scratch))
        with engine.begin() as connection:
            api.Base.metadata.create_all(connection)
            connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
            head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
            connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
        engine.dispose()


def _url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))
