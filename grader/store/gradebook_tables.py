"""nbgrader's tables, read and written directly, since its own calls are too slow for a class.

So treat each upgrade of nbgrader as a migration. For us a lesson is one of its Assignments, with one Notebook:

    Assignment           Notebook            BaseCell (a GradeCell, SolutionCell or TaskCell)
    SubmittedAssignment  SubmittedNotebook   Grade, Comment

The lower row is one student's part of the upper. A student's id there is our slug.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from nbgrader import api
from sqlalchemy import Result, Row, bindparam, select
from sqlalchemy.orm import scoped_session

Model = Any  # one of nbgrader's classes that stand for a table


@dataclass(frozen=True)
class Cell:
    """A row of BaseCell. A written answer has two: one for its mark, and one for its comment."""

    grade_id: str
    kind: str

    @property
    def takes_a_grade(self) -> bool:
        return self.kind != "SolutionCell"

    @property
    def takes_a_comment(self) -> bool:
        return self.kind != "GradeCell"


@dataclass(frozen=True)
class HandedIn:
    """The ids of a student's SubmittedAssignment and SubmittedNotebook."""

    assignment_id: str
    notebook_id: str


@dataclass(frozen=True)
class StudentsRow:
    """A row of Grade or Comment, with whose it is and what it is for."""

    slug: str
    grade_id: str
    row: Row


def find_notebook(db: scoped_session, lesson: str) -> Result:
    """A query's result that holds the lesson's row of Notebook, if it has one."""
    notebooks = api.Notebook.__table__
    return db.execute(select(notebooks).where(notebooks.c.name == lesson))


class LessonTables:
    """One lesson's rows. Its cells and its students are as they were when this was made."""

    def __init__(self, db: scoped_session, lesson: str) -> None:
        self._db = db
        notebook = find_notebook(db, lesson).one()
        self.assignment_id: str = notebook.assignment_id
        self.notebook_id: str = notebook.id
        self.cells = self._read_cells()  # by id
        self.handed_in = self._read_handed_in()  # by slug

    def rows(self, model: Model) -> list[StudentsRow]:
        """Every student's rows of Grade, or of Comment."""
        slugs = {handed_in.notebook_id: slug for slug, handed_in in self.handed_in.items()}
        notebooks = api.SubmittedNotebook.__table__
        query = select(model.__table__).join(notebooks).where(notebooks.c.notebook_id == self.notebook_id)
        return [
            StudentsRow(slug=slugs[row.notebook_id], grade_id=self.cells[row.cell_id].grade_id, row=row)
            for row in self._db.execute(query)
        ]

    def row_ids(self, model: Model) -> dict[tuple[str, str], str]:
        """The id of each row of Grade, or of Comment, by the student's slug and the cell's id."""
        return {(found.slug, found.row.cell_id): found.row.id for found in self.rows(model)}

    def _read_cells(self) -> dict[str, Cell]:
        cells = api.BaseCell.__table__
        rows = self._db.execute(select(cells).where(cells.c.notebook_id == self.notebook_id))
        return {row.id: Cell(grade_id=row.name, kind=row.type) for row in rows}

    def _read_handed_in(self) -> dict[str, HandedIn]:
        assignments = api.SubmittedAssignment.__table__
        notebooks = api.SubmittedNotebook.__table__
        query = select(assignments.c.student_id, assignments.c.id, notebooks.c.id).join(notebooks)
        rows = self._db.execute(query.where(notebooks.c.notebook_id == self.notebook_id))
        return {slug: HandedIn(assignment_id, notebook_id) for slug, assignment_id, notebook_id in rows}


class Batch:
    """Changes that are written together, in one statement for each table and kind of change.

    So all the inserts into one table must give the same columns, and so must all its updates.
    """

    def __init__(self) -> None:
        self._changes: dict[tuple[Model, bool], list[dict[str, Any]]] = defaultdict(list)  # by model, and if it is new

    def insert(self, model: Model, **values: Any) -> str:
        """Add a row, and return its id. That is a new one, unless it is among the `values`."""
        row = {"id": api.new_uuid(), **values}
        self._changes[model, True].append(row)
        return row["id"]

    def update(self, model: Model, row_id: str, **values: Any) -> None:
        self._changes[model, False].append({"row_id": row_id, **values})

    def write(self, db: scoped_session) -> None:
        for (model, is_new), rows in self._changes.items():
            table = model.__table__
            statement = table.insert() if is_new else table.update().where(table.c.id == bindparam("row_id"))
            db.execute(statement, rows)
        db.commit()
