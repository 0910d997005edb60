"""One student's result for one lesson, with everything that the reports say about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.course.lessons import Item, Lesson, definition
from grader.lms.roster import Enrolment
from grader.scoring.lateness import Lateness, Timing
from grader.values import Adjustment, Deadline, Entry, Judged, Mark, Standing, Submission


@dataclass(frozen=True)
class Row:
    entry: Entry
    lesson: Lesson | None  # None where not even the lesson could be told
    judged: Judged | None
    marks: Mapping[str, Mark]
    deadline: Deadline
    adjustment: Adjustment
    enrolment: Enrolment | None

    @property
    def submission(self) -> Submission:
        return self.entry.submission

    @property
    def feedback(self) -> str:
        return self.entry.feedback

    @property
    def items(self) -> list[Item]:
        return [*self.lesson.tests, *self.lesson.questions] if self.lesson else []

    @property
    def max_score(self) -> float:
        return sum(item.points for item in self.items)

    @cached_property
    def earned(self) -> float:
        return sum(self.mark(item.id).score or 0 for item in self.items)

    @cached_property
    def lateness(self) -> Lateness:
        if not self.judged:
            return Lateness(self.submission.label.late)
        timing = Timing(self.submission, self.deadline, self.adjustment, self.enrolment)
        return timing.lateness(earned=self.earned, out_of=self.max_score)

    @property
    def points(self) -> float:
        """What the instructor added, or took off down to 0."""
        return round(max(self.adjustment.points or 0, self.lateness.penalty - self.earned), 2) + 0 if self.judged else 0

    @property
    def score(self) -> float | None:
        return round(self.earned - self.lateness.penalty + self.points, 2) + 0 if self.judged else None

    @property
    def waiting(self) -> list[Item]:
        """The answers that have no mark yet."""
        return [item for item in self.items if self.judged and self.mark(item.id).score is None]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """All of them, for the instructor."""
        return (*self.remarks, *self._doubts, *self.circumstances)

    @property
    def remarks(self) -> tuple[str, ...]:
        """On the work itself."""
        return (*self.submission.notes, *(self.judged.notes if self.judged else ()))

    @cached_property
    def circumstances(self) -> tuple[str, ...]:
        return tuple(self._circumstances())

    @property
    def needs_look(self) -> bool:
        return self.submission.needs_look or bool(self._doubts or self.judged and self.judged.needs_look)

    @property
    def standing(self) -> Standing:
        one, items = self.submission, {item.id: self.mark(item.id).score for item in self.items if self.judged}
        by_hand = [name for name in items if self.mark(name).by_hand is not None or self.mark(name).extra]
        return Standing(
            *self.entry.place, one.status, self.score, one.upload, items, by_hand, self.lateness.penalty, self.points
        )

    def mark(self, grade_id: str) -> Mark:
        return self.marks.get(grade_id, Mark())

    def code(self, name: str) -> str:
        """The student's own cell for an exercise."""
        if not self.lesson or not self.judged:
            return ""
        own = self.lesson.own_cells(self.judged.code)
        return self.judged.code_of(name) if self.judged.code_of(name) in own else definition(name, own)

    def _circumstances(self) -> Iterator[str]:
        late, due = self.lateness, Timing(self.submission, self.deadline, self.adjustment, self.enrolment).due()
        if due and due != self.deadline.due:
            yield f"The due date for this student is {due:%Y-%m-%d %H:%M}."
        if late.late:
            cost = f"which costs {late.penalty:g} marks" if late.penalty else "at no cost"
            yield f"Handed in {f'{late.days} day(s) ' if late.days else ''}late, {cost}."
        if self.points:
            yield f"The total was adjusted by {self.points:+g}."
        if self.adjustment.reason:
            yield f"Reason: {self.adjustment.reason}"

    @cached_property
    def _doubts(self) -> list[str]:
        """What only the instructor can settle."""
        doubts, points = [self.lateness.doubt], {item.id: item.points for item in self.items}
        for cell, mark in self.marks.items() if self.judged else ():
            if mark.outdated and cell in points:
                doubts.append(
                    f"The work on {cell} has changed since it was marked by hand. "
                    f"That mark, {mark.by_hand:g}, still counts."
                )
            elif mark.disputed:
                doubts.append(f"The mark of {mark.by_hand:g} for {cell} counts, and {mark.disputed}.")
            elif mark.by_hand is not None and cell not in points:
                doubts.append(
                    f"The mark of {mark.by_hand:g} for {cell} is kept, and does not count: that cell is gone."
                )
            elif mark.by_hand is not None and not 0 <= mark.by_hand <= points[cell]:
                doubts.append(
                    f"The mark of {mark.by_hand:g} for {cell} counts, though that is out of {points[cell]:g}."
                )
        if self.adjustment.points and not self.judged:
            doubts.append(f"The adjustment of {self.adjustment.points:+g} was not applied, because no work was graded.")
        if self.enrolment and self.judged:
            doubts += self.enrolment.doubts
            label, student = self.submission.label, self.submission.student
            if (
                self.enrolment.renumbered
                and label.system == "moodle"
                and label.id != student.id
                and not self.submission.group
            ):
                doubts.append(
                    f"The file is participant {label.id}'s, and the worksheet has this name as {student.id}. "
                    "Is one of the two from another assignment?"
                )
        return list(filter(None, doubts))
