"""One student's result for one lesson, with everything that the reports say about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.folder import GradedFolder, State, slug
from grader.lateness import Lateness, lateness
from grader.lessons import Item, Lesson
from grader.values import Entry, Judged, Mark, Submission

if TYPE_CHECKING:
    from grader.gradebook import Book


@dataclass(frozen=True)
class Row:
    submission: Submission
    lesson: Lesson | None  # None where not even the lesson could be told
    judged: Judged | None
    marks: Mapping[str, Mark]
    lateness: Lateness
    notes: tuple[str, ...]
    needs_look: bool

    @property
    def items(self) -> list[Item]:
        return [*self.lesson.tests, *self.lesson.questions] if self.lesson else []

    @property
    def max_score(self) -> float:
        return sum(item.points for item in self.items)

    @property
    def score(self) -> float | None:
        return round(_total(self.marks) - self.lateness.penalty, 2) if self.judged else None

    @property
    def waiting(self) -> list[Item]:
        """The answers that have no mark yet."""
        return [item for item in self.items if self.judged and self.mark(item.id).score is None]

    @property
    def feedback(self) -> str:
        return f"feedback/{slug(self.submission.student.id)}/{self.submission.lesson}.html"

    def mark(self, grade_id: str) -> Mark:
        return self.marks.get(grade_id, Mark())


def read_rows(folder: GradedFolder, state: State, book: "Book") -> list[Row]:
    lessons = {name: folder.lesson(name) for name in {lesson for _, lesson in state.entries} if book.knows(name)}
    marks = {name: book.marks(name) for name in lessons}
    rows = [
        _row(folder, state, entry, lessons.get(lesson), marks.get(lesson, {}).get(slug(student), {}))
        for (student, lesson), entry in sorted(state.entries.items())
    ]
    for name in lessons:
        own = (row for row in rows if row.submission.lesson == name)
        book.set_penalties(name, {slug(row.submission.student.id): row.lateness.penalty for row in own})
    return rows


def _row(folder: GradedFolder, state: State, entry: Entry, lesson: Lesson | None, marks: Mapping[str, Mark]) -> Row:
    submission = entry.submission
    judged = folder.load(entry.fingerprint) if entry.fingerprint and lesson else None
    outdated = [
        f"The work on {cell} has changed since it was marked by hand. That mark, {score:g}, still counts."
        for cell, score in entry.outdated.items()
        if cell in marks and marks[cell].by_hand == score and marks[cell].flagged
    ]
    out_of = sum(item.points for item in (*lesson.tests, *lesson.questions)) if lesson else 0
    late = lateness(submission, state.deadlines.get(submission.lesson), _total(marks), out_of)
    notes = [*submission.notes, *(judged.notes if judged else ()), *outdated]
    if late.late:
        cost = f"which costs {late.penalty:g} marks" if late.penalty else "at no cost"
        notes.append(f"Handed in {f'{late.days} day(s) ' if late.days else ''}late, {cost}.")
    look = submission.needs_look or bool(outdated) or bool(judged and judged.needs_look)
    return Row(submission, lesson, judged, marks, late, tuple(notes), look or submission.student.on_roster is False)


def _total(marks: Mapping[str, Mark]) -> float:
    return sum(mark.score or 0 for mark in marks.values())
