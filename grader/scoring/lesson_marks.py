"""A class's marks in one lesson, cell by cell, and what a run's verdicts make of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.course.lessons import Lesson
from grader.marking.results import Judged
from grader.scoring.hand_marks import ClassMarks, Marks, Recorded, left_behind, recorded_anew
from grader.scoring.values import Entry, Mark


@dataclass(frozen=True)
class NewWork:
    """A submission that the gradebook does not hold yet, or holds with other verdicts."""

    entry: Entry
    judged: Judged
    marks: Marks  # of the cells that carry marks


@dataclass(frozen=True)
class LessonMarks:
    """One lesson's marks as the gradebook holds them, or will once `new_work` and `adopted` are written to it."""

    lesson: Lesson
    marks: ClassMarks
    recorded: Mapping[str, Recorded]  # by slug
    new_work: Sequence[NewWork] = ()
    adopted: Mapping[tuple[str, str], Mark] = field(default_factory=dict)  # by slug and grade id


def with_verdicts(
    stored: LessonMarks, entries: Sequence[Entry], *, earlier: Sequence[Entry], verdicts: Mapping[str, Judged]
) -> LessonMarks:
    """The marks once this run's `entries` have replaced the `earlier` ones. No mark by hand is lost."""
    lesson = stored.lesson
    earlier_at = {entry.place: entry for entry in earlier}
    marks = dict(stored.marks)
    recorded = dict(stored.recorded)
    present = []  # the slugs with graded work in this lesson
    new_work = []
    for entry in entries:
        if entry.submission.lesson != lesson.name or not entry.fingerprint:
            continue
        present.append(entry.slug)
        judged = verdicts[entry.fingerprint]
        old_marks = marks.get(entry.slug, {})
        is_already_stored = entry == earlier_at.get(entry.place) and _hold_verdicts(old_marks, judged)
        if is_already_stored:
            continue
        recorded[entry.slug], changed = recorded_anew(recorded.get(entry.slug), entry, judged, old_marks)
        new_marks = _rescored(old_marks, _automatic_scores(lesson, entry, judged), changed)
        marks[entry.slug] = {**_with_answer_cells(old_marks, lesson), **new_marks}
        new_work.append(NewWork(entry, judged, new_marks))
    return _with_adopted_marks(LessonMarks(lesson, marks, recorded, new_work), present)


def _hold_verdicts(marks: Marks, judged: Judged) -> bool:
    """Whether the gradebook has this student, with just these automatic scores."""
    if not marks:
        return False
    return all(test in marks and marks[test].automatic == result.score for test, result in judged.results.items())


def _automatic_scores(lesson: Lesson, entry: Entry, judged: Judged) -> dict[str, float | None]:
    """Each cell's score without a person. A written answer has None, and waits for one, unless it is blank."""
    blank = set(lesson.outline.questions) - entry.submission.written.keys()
    scores: dict[str, float | None] = {test: result.score for test, result in judged.results.items()}
    for question in lesson.questions:
        scores[question.id] = 0.0 if question.id in blank else None
    return scores


def _rescored(old_marks: Marks, scores: Mapping[str, float | None], changed: set[str]) -> dict[str, Mark]:
    """The marks with new automatic scores. Each is flagged if it waits, or was made by hand on work that `changed`."""
    marks = {}
    for cell, score in scores.items():
        old = old_marks.get(cell, Mark())
        flagged = score is None
        if old.by_hand is not None:
            flagged = old.flagged or cell in changed
        marks[cell] = replace(old, automatic=score, flagged=flagged)
    return marks


def _with_answer_cells(marks: Marks, lesson: Lesson) -> dict[str, Mark]:
    """The marks, and a blank one for each answer cell that has none: that is where a group's comment goes."""
    filled = dict(marks)
    for cell in lesson.answer_cells:
        filled.setdefault(cell, Mark())
    return filled


def _with_adopted_marks(current: LessonMarks, present: Sequence[str]) -> LessonMarks:
    """Make a student whose id has changed the owner of their marks by hand, so that those outlast the next attempt."""
    marks = dict(current.marks)
    recorded = dict(current.recorded)
    adopted = {}
    for orphan in left_behind(current.marks, current.recorded, present):
        heir = orphan.new_slug
        mark = replace(marks[heir][orphan.cell], comment=orphan.mark.comment)
        if orphan.mark.by_hand is not None:
            mark = replace(mark, by_hand=orphan.mark.by_hand, flagged=False)
        marks[heir] = {**marks[heir], orphan.cell: mark}
        adopted[heir, orphan.cell] = mark

        given = current.recorded[orphan.old_slug].given.get(orphan.cell)
        if given:
            recorded[heir] = replace(recorded[heir], given={**recorded[heir].given, orphan.cell: given})
    return replace(current, marks=marks, recorded=recorded, adopted=adopted)
