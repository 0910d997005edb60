"""A class's marks in one lesson, cell by cell, and what a run's verdicts make of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.course.lessons import Lesson
from grader.marking.results import Judged
from grader.scoring.hand_marks import ClassMarks, HandMark, Marks, Recorded, record_of
from grader.scoring.placing import Gathered, Holder, gather, place
from grader.scoring.values import Entry, Mark


@dataclass(frozen=True)
class NewWork:
    """A submission that the gradebook does not hold yet, or holds with other verdicts."""

    entry: Entry
    judged: Judged


@dataclass(frozen=True)
class LessonMarks:
    """One lesson's marks as the gradebook holds them, or will once `new_work` and `changed` are written to it."""

    lesson: Lesson
    marks: ClassMarks
    recorded: Mapping[str, Recorded]  # by slug
    shelved: Sequence[HandMark] = ()  # the marks by hand on work that does not count
    new_work: Sequence[NewWork] = ()
    changed: Mapping[tuple[str, str], Mark] = field(default_factory=dict)  # by slug and grade id

    @cached_property
    def by_hand(self) -> Gathered:
        return gather(self.marks, self.recorded, self.shelved)


def with_verdicts(
    stored: LessonMarks, entries: Sequence[Entry], *, earlier: Sequence[Entry], verdicts: Mapping[str, Judged]
) -> LessonMarks:
    """The marks once this run's `entries` have replaced the `earlier` ones. No mark by hand is lost."""
    lesson = stored.lesson
    earlier_at = {entry.place: entry for entry in earlier}
    holders = {}  # by slug
    automatic = {}  # by slug and grade id
    new_work = []

    for entry in entries:
        if entry.submission.lesson != lesson.name or not entry.fingerprint:
            continue
        judged = verdicts[entry.fingerprint]
        holders[entry.slug] = Holder(entry.slug, entry.submission, record_of(lesson, entry.submission, judged))
        scores = automatic_scores(lesson, entry, judged)
        automatic[entry.slug] = scores
        is_already_stored = entry == earlier_at.get(entry.place) and _hold(stored.marks.get(entry.slug, {}), scores)
        if not is_already_stored:
            new_work.append(NewWork(entry, judged))

    placed = place(stored.by_hand, list(holders.values()))
    marks = {}
    recorded = {}
    for slug in dict.fromkeys([*stored.recorded, *holders]):
        by_hand = placed.by_slug.get(slug, {})
        old_marks = stored.marks.get(slug, {})
        work = holders[slug].record if slug in holders else stored.recorded[slug]
        recorded[slug] = _with_marks(work, by_hand, earlier=stored.recorded.get(slug))

        # Work that no longer counts earns nothing in nbgrader's own export either.
        scores = automatic.get(slug) or {cell: 0.0 for cell in old_marks if _carries_marks(cell, lesson)}
        cells = dict.fromkeys([*old_marks, *scores, *lesson.answer_cells, *by_hand])
        marks[slug] = {cell: _mark(cell, scores, by_hand.get(cell), work) for cell in cells}

    return LessonMarks(lesson, marks, recorded, placed.shelved, new_work, changed=_changed(stored.marks, marks))


def automatic_scores(lesson: Lesson, entry: Entry, judged: Judged) -> dict[str, float | None]:
    """Each cell's score without a person. A written answer has None, and waits for one, unless it is blank."""
    blank = set(lesson.outline.questions) - entry.submission.written.keys()
    scores: dict[str, float | None] = {test: result.score for test, result in judged.results.items()}
    for question in lesson.questions:
        scores[question.id] = 0.0 if question.id in blank else None
    return scores


def _hold(marks: Marks, scores: Mapping[str, float | None]) -> bool:
    """Whether the gradebook has this student, with just these automatic scores."""
    return bool(marks) and all(cell in marks and marks[cell].automatic == score for cell, score in scores.items())


def _carries_marks(cell: str, lesson: Lesson) -> bool:
    return any(item.id == cell for item in (*lesson.tests, *lesson.questions))


def _mark(cell: str, scores: Mapping[str, float | None], by_hand: HandMark | None, work: Recorded) -> Mark:
    """One cell as the gradebook is to hold it. It is flagged if it waits for a person, or its mark is outdated."""
    automatic = scores.get(cell)
    needs_a_person = cell in scores and automatic is None
    if by_hand is None:
        return Mark(automatic, flagged=needs_a_person)

    waits = needs_a_person and by_hand.score is None
    is_outdated = by_hand.counts_for_marks and by_hand.basis != work.basis(cell)
    return Mark(automatic, by_hand.score, by_hand.extra, flagged=waits or is_outdated, comment=by_hand.comment)


def _with_marks(work: Recorded, by_hand: Mapping[str, HandMark], earlier: Recorded | None) -> Recorded:
    """The record of the work, with the marks that were placed on it. What the sheets said goes with each mark."""
    given = {cell: mark.given for cell, mark in by_hand.items() if mark.given}
    disputed = {cell: mark.dispute for cell, mark in by_hand.items() if mark.dispute}
    imported = {}
    if earlier:
        imported = {cell: rows for cell, rows in earlier.imported.items() if earlier.basis(cell) == work.basis(cell)}
    return replace(work, placed=by_hand, given=given, disputed=disputed, imported=imported)


def _changed(old: ClassMarks, new: ClassMarks) -> dict[tuple[str, str], Mark]:
    changed: dict[tuple[str, str], Mark] = {}
    for slug, marks in new.items():
        old_marks = old.get(slug, {})
        changed |= {(slug, cell): mark for cell, mark in marks.items() if mark != old_marks.get(cell)}
    return changed


def uncounted(marks: LessonMarks, entries: Sequence[Entry]) -> list[str]:
    """Notes on the shelved marks whose work counts for nobody, unless their student has a mark in that cell."""
    lesson = marks.lesson.name
    counted = {entry.submission.main_upload for entry in entries if entry.submission.lesson == lesson}
    slugs = set()
    for mark in marks.shelved:
        has_another = mark.basis.cell in marks.recorded[mark.slug].placed
        if mark.counts_for_marks and mark.upload not in counted and not has_another:
            slugs.add(mark.slug)
    kept = "are kept, but that work no longer counts"
    return [f"The marks by hand for {slug} in {lesson} {kept}." for slug in sorted(slugs)]
