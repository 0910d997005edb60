"""One student's final mark for one lesson: the marks of its cells, less the late penalty, plus any points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.assignment import Adjustment, Deadline
from grader.course.lessons import Item, Lesson
from grader.intake.values import Submission
from grader.lms.roster import Enrolment
from grader.marking.results import Judged
from grader.scoring.hand_marks import Marks
from grader.scoring.lateness import Lateness, Timing
from grader.scoring.saved_checks import doubts_from_saved_checks
from grader.scoring.values import Entry, Mark, Standing, Tie

_NO_MARK = Mark()
_EXACT_DECIMALS = 6  # past these, a sum of points has only the errors of floating point


@dataclass(frozen=True)
class FinalMark:
    """A submission's score, with all that it was made of and all that must be said about it. See `final_mark`."""

    # What it was made of.
    entry: Entry
    lesson: Lesson | None  # None where not even the lesson could be told
    judged: Judged | None  # None where no work was graded
    marks: Marks
    timing: Timing
    items: Sequence[Item]  # the cells that carry marks
    # The sum.
    earned: float
    lateness: Lateness
    points: float  # what the instructor added, or took off down to 0
    score: float | None  # None where no work was graded
    max_score: float
    waiting: Sequence[Item]  # the answers that have no mark yet, and so count as 0
    # What must be said.
    remarks: tuple[str, ...]  # on the work itself
    doubts: tuple[str, ...]  # what only the instructor can settle; the student is not shown these
    circumstances: tuple[str, ...]  # on this student's dates and adjustments
    needs_look: bool

    # What the adjustment was given for. See adjusted.py.
    points_tie: Tie | None = None
    days_tie: Tie | None = None

    @property
    def submission(self) -> Submission:
        return self.entry.submission

    @property
    def deadline(self) -> Deadline:
        return self.timing.deadline

    @property
    def adjustment(self) -> Adjustment:
        return self.timing.adjustment

    @property
    def enrolment(self) -> Enrolment | None:
        return self.timing.enrolment

    @property
    def excused(self) -> bool:
        """Whether the lesson counts neither for the student nor against them."""
        return _is_excused(self.timing)

    @property
    def feedback(self) -> str:
        """The path of the feedback page, within the graded folder."""
        return self.entry.feedback

    @property
    def notes(self) -> tuple[str, ...]:
        """All that must be said, for the instructor."""
        return (*self.remarks, *self.doubts, *self.circumstances)

    @property
    def standing(self) -> Standing:
        """What the folder keeps of this mark, so that the next run can say what changed."""
        marks = {item.id: self.mark(item.id) for item in self.items} if self.judged else {}
        return Standing(
            student=self.submission.student.id,
            lesson=self.submission.lesson,
            status=self.submission.status,
            score=self.score,
            upload=self.submission.upload,
            items={cell: mark.score for cell, mark in marks.items()},
            by_hand=[cell for cell, mark in marks.items() if mark.by_hand is not None or mark.extra],
            penalty=self.lateness.penalty,
            points=self.points,
            out_of=self.max_score,
            excused=self.excused,
            called=self.submission.called,
            points_tie=self.points_tie,
            days_tie=self.days_tie,
        )

    def doubting(self, doubts: Sequence[str]) -> "FinalMark":
        """The final mark with these doubts too. Any doubt flags it."""
        return replace(self, doubts=(*self.doubts, *doubts), needs_look=self.needs_look or bool(doubts))

    def mark(self, grade_id: str) -> Mark:
        """One cell's mark, which is blank if the gradebook has none."""
        return self.marks.get(grade_id, _NO_MARK)


def final_mark(
    entry: Entry,
    *,
    lesson: Lesson | None,
    judged: Judged | None,
    marks: Marks,
    timing: Timing,
) -> FinalMark:
    """Add up one submission. Work that was not graded has no score, and neither lateness nor points give it one."""
    submission = entry.submission
    items = [*lesson.tests, *lesson.questions] if lesson else []
    scores = {item.id: marks.get(item.id, _NO_MARK).score for item in items}
    earned = sum(scores[item.id] or 0 for item in items)
    max_score = round(sum(item.points for item in items), _EXACT_DECIMALS)
    adjustment = timing.adjustment

    if judged:
        lateness = timing.lateness(earned=earned, out_of=max_score)
        after_penalty = earned - lateness.penalty
        points = _rounded(max(adjustment.points or 0, -after_penalty))  # negative ones take it to 0, and no further
        score = _rounded(after_penalty + points)
        waiting = [item for item in items if scores[item.id] is None]
        remarks = (*submission.notes, *judged.notes)
        doubts = [lateness.doubt] if lateness.doubt else []
        doubts += judged.doubts
        doubts += _doubts_on_marks(marks, items)
        doubts += doubts_from_saved_checks(submission, judged, marks, items)
        doubts += _doubts_from_roster(submission, timing.enrolment)
    else:
        lateness = Lateness(late=submission.label.late)
        points = 0
        score = None
        waiting = []
        remarks = submission.notes
        doubts = _doubts_without_work(adjustment)

    return FinalMark(
        entry=entry,
        lesson=lesson,
        judged=judged,
        marks=marks,
        timing=timing,
        items=items,
        earned=earned,
        lateness=lateness,
        points=points,
        score=score,
        max_score=max_score,
        waiting=waiting,
        remarks=remarks,
        doubts=tuple(doubts),
        circumstances=_circumstances(timing, lateness, points),
        needs_look=submission.needs_look or bool(doubts) or bool(judged and judged.needs_look),
    )


def _rounded(marks: float) -> float:
    return round(marks, 2) + 0  # adding 0 turns -0.0 into 0.0


def _is_excused(timing: Timing) -> bool:
    """Whether the adjustments excuse the student, or else the roster does."""
    if timing.adjustment.excused is not None:
        return timing.adjustment.excused
    return bool(timing.enrolment and timing.enrolment.excused)


def _circumstances(timing: Timing, lateness: Lateness, points: float) -> tuple[str, ...]:
    """Why the final mark is not simply the sum of its cells, in words for the student."""
    notes = []
    if timing.adjustment.excused:
        notes.append("This student is excused, so the lesson does not count in their total.")
    due = timing.due()
    if due and due != timing.deadline.due:
        notes.append(f"The due date for this student is {due:%Y-%m-%d %H:%M}.")
    if lateness.late:
        how_late = f"{lateness.days} day(s) late" if lateness.days else "late"
        cost = f"which costs {lateness.penalty:g} marks" if lateness.penalty else "at no cost"
        notes.append(f"Handed in {how_late}, {cost}.")
    if points:
        notes.append(f"The total was adjusted by {points:+g}.")
    if timing.adjustment.reason:
        notes.append(f"Reason: {timing.adjustment.reason}")
    return tuple(notes)


def _doubts_on_marks(marks: Marks, items: Sequence[Item]) -> list[str]:
    """A doubt for each mark by hand that is outdated, disputed, on a cell that is gone, or out of range."""
    out_of = {item.id: item.points for item in items}
    doubts = []
    for cell, mark in marks.items():
        if mark.outdated and cell in out_of:
            doubts.append(_doubt_on_outdated(cell, mark, out_of[cell]))
            continue
        if mark.by_hand is None:
            continue
        the_mark = f"The mark of {mark.by_hand:g} for {cell}"
        if mark.disputed:
            doubts.append(f"{the_mark} counts, and {mark.disputed}.")
        elif cell not in out_of:
            doubts.append(f"{the_mark} is kept, and does not count: that cell is gone.")
        elif not 0 <= mark.by_hand <= out_of[cell]:
            doubts.append(f"{the_mark} counts, though that is out of {out_of[cell]:g}.")
    return doubts


def _doubt_on_outdated(cell: str, mark: Mark, out_of: float) -> str:
    given = f"extra credit, {mark.extra:g}," if mark.by_hand is None else f"mark, {mark.by_hand:g},"
    if mark.was_out_of is None:
        return f"The work on {cell} has changed since it was marked by hand. That {given} still counts."
    marked = f"{cell} was marked by hand out of {mark.was_out_of:g}, and its maximum has changed to {out_of:g}."
    return f"{marked} That {given} still counts."


def _doubts_from_roster(submission: Submission, enrolment: Enrolment | None) -> list[str]:
    """The roster's own doubts, and one for a file whose participant number is not the worksheet's."""
    if not enrolment:
        return []
    doubts = list(enrolment.doubts)
    label = submission.label
    is_numbered = enrolment.renumbered and label.system == "moodle"
    has_another_number = label.id != submission.student.id and not submission.group
    if is_numbered and has_another_number:
        doubts.append(
            f"The file is participant {label.id}'s, and the worksheet has this name as {submission.student.id}. "
            "Is one of the two from another assignment?"
        )
    return doubts


def _doubts_without_work(adjustment: Adjustment) -> list[str]:
    """A doubt for points that have no score to be added to."""
    if adjustment.points:
        return [f"The adjustment of {adjustment.points:+g} was not applied, because no work was graded."]
    return []
