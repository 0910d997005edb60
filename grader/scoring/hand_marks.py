"""Which marks by hand count, and for whom.

A mark made by hand belongs to the work that it was made on, and is never deleted. The gradebook knows only the mark,
so `Recorded` keeps the work beside it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.course.lessons import definition
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.scoring.saves import Save
from grader.scoring.values import Entry, Mark, RubricMark
from grader.util.files import digest

Marks = Mapping[str, Mark]  # one student's in one lesson, by grade id
ClassMarks = Mapping[str, Marks]  # everybody's in one lesson, by slug


@dataclass(frozen=True)
class Given:
    """A mark as it came on a marking sheet."""

    marker: str
    file: str  # the sheet's name, without its folder, its suffix or a browser's "(1)"
    mark: float | None  # None where the row has only a comment, or nothing
    rubric: tuple[RubricMark, ...]
    comment: str
    path: str = ""  # as the instructor gave it, for notes
    save: Save = Save()
    version: str = ""  # of the answer and its rubric, from the row's id

    @property
    def sender(self) -> tuple[str, str]:
        """Who sent the row. A later row from the same sender is a revision, and not a second opinion."""
        return self.marker, self.file


class Dispute(NamedTuple):
    """Two marks for one answer. It is stored as a list, so the order of its fields is fixed."""

    standing: float  # the gradebook's, which counts
    other: Given


@dataclass(frozen=True)
class Recorded:
    """The work that stands under one student's marks in the gradebook. Each mapping is by grade id."""

    upload: str  # the id of its file
    cells: Mapping[str, str]  # a digest of each answer
    outdated: Mapping[str, float] = field(default_factory=dict)  # marks by hand that were made on other work
    given: Mapping[str, Given] = field(default_factory=dict)  # the sheets' rows whose marks were applied
    disputed: Mapping[str, Dispute] = field(default_factory=dict)
    imported: Mapping[str, tuple[Given, ...]] = field(default_factory=dict)  # every row that counted, oldest first


@dataclass(frozen=True)
class LeftBehind:
    """A mark by hand that stands under a slug which its work no longer goes by."""

    old_slug: str
    new_slug: str
    cell: str
    mark: Mark


def answer_digests(submission: Submission, judged: Judged) -> dict[str, str]:
    """A digest of what a person sees when they mark each cell."""
    digests = {}
    for test, result in judged.results.items():
        digests[test] = digest(float(result.score), definition(test, judged.code))
    for question, answer in submission.written.items():
        digests[question] = digest(answer)
    return digests


def recorded_anew(old: Recorded | None, entry: Entry, judged: Judged, marks: Marks) -> tuple[Recorded, set[str]]:
    """The record of a student's new work, and the cells in which it differs from the `old`.

    In those cells a mark by hand becomes outdated, and a dispute is dropped.
    """
    cells = answer_digests(entry.submission, judged)
    if old is None:
        return Recorded(entry.submission.upload, cells), set()

    changed = {cell for cell in {*cells, *old.cells} if cells.get(cell) != old.cells.get(cell)}
    outdated = dict(old.outdated)
    for cell, mark in marks.items():
        if cell in changed and mark.by_hand is not None:
            outdated[cell] = mark.by_hand
    disputed = {cell: dispute for cell, dispute in old.disputed.items() if cell not in changed}
    new = Recorded(entry.submission.upload, cells, outdated=outdated, given=old.given, disputed=disputed)
    return new, changed


def marks_that_count(stored: ClassMarks, recorded: Mapping[str, Recorded]) -> dict[str, dict[str, Mark]]:
    """The gradebook's marks, each with its history, by slug.

    A student with no mark by hand on a file gets the one that the file has under another name, as in a group.
    """
    counting = {slug: dict(marks) for slug, marks in stored.items()}
    by_upload = defaultdict(list)
    for slug in sorted(recorded.keys() & stored.keys()):
        record = recorded[slug]
        counting[slug] = {cell: _with_history(mark, cell, record) for cell, mark in stored[slug].items()}
        by_upload[record.upload].append(counting[slug])
    for group in by_upload.values():
        if len(group) > 1:
            _share(group)
    return counting


def left_behind(stored: ClassMarks, recorded: Mapping[str, Recorded], present: Collection[str]) -> list[LeftBehind]:
    """The marks by hand whose file goes by another of the `present` slugs, none of which has its own mark there."""
    absent = sorted((stored.keys() & recorded.keys()) - set(present))
    if not absent:
        return []

    heirs: dict[str, str] = {}  # by upload
    marked_cells: dict[str, set[str]] = defaultdict(set)  # by upload
    for slug in sorted(present):
        upload = recorded[slug].upload
        heirs.setdefault(upload, slug)
        marked_cells[upload].update(cell for cell, mark in stored[slug].items() if _is_by_a_person(mark))

    counting = marks_that_count(stored, recorded)
    found = []
    for slug in absent:
        upload = recorded[slug].upload
        if upload not in heirs:
            continue
        for cell, mark in counting[heirs[upload]].items():
            if _is_by_a_person(mark) and not mark.outdated and cell not in marked_cells[upload]:
                found.append(LeftBehind(old_slug=slug, new_slug=heirs[upload], cell=cell, mark=mark))
    return found


def uncounted(lesson: str, stored: ClassMarks, recorded: Mapping[str, Recorded], entries: Sequence[Entry]) -> list[str]:
    """Notes on the marks by hand of students whose work no longer counts for anybody."""
    graded = [entry for entry in entries if entry.submission.lesson == lesson and entry.fingerprint]
    counted_uploads = {entry.submission.upload for entry in graded}
    present = {entry.slug for entry in graded}
    notes = []
    for slug in sorted((stored.keys() & recorded.keys()) - present):
        was_marked = any(_is_by_a_person(mark) for mark in stored[slug].values())
        if was_marked and recorded[slug].upload not in counted_uploads:
            notes.append(f"The marks by hand for {slug} in {lesson} are kept, but that work no longer counts.")
    return notes


def _with_history(mark: Mark, cell: str, record: Recorded) -> Mark:
    """The mark with what the record says of it. That holds only while nobody has changed the mark in Formgrader."""
    given = record.given.get(cell)
    if given and mark.by_hand == given.mark:
        mark = replace(mark, marker=given.marker, rubric=given.rubric)
    dispute = record.disputed.get(cell)
    if dispute and mark.by_hand == dispute.standing:
        other = dispute.other
        mark = replace(mark, disputed=f"{other.marker} ({other.path}) gives {other.mark:g}")
    was_made_on_other_work = cell in record.outdated and mark.by_hand == record.outdated[cell]
    if was_made_on_other_work and mark.flagged:  # to confirm a mark in Formgrader clears its flag
        mark = replace(mark, outdated=True)
    return mark


def _share(group: Sequence[dict[str, Mark]]) -> None:
    """Fill in each member's unmarked cells, in place, with the mark on which the others agree."""
    for cell in set().union(*group):
        members = [marks for marks in group if cell in marks]
        agreed = _agreed([marks[cell] for marks in members])
        for marks in members:
            if agreed and not _is_by_a_person(marks[cell]):
                marks[cell] = replace(agreed, automatic=marks[cell].automatic, extra=marks[cell].extra)


def _agreed(marks: Sequence[Mark]) -> Mark | None:
    """The mark by hand among these, unless they differ. An outdated one has a say only where all are outdated."""
    by_hand = [mark for mark in marks if _is_by_a_person(mark)]
    current = [mark for mark in by_hand if not mark.outdated]
    deciding = current or by_hand
    scores = {mark.by_hand for mark in deciding}
    return deciding[0] if len(scores) == 1 else None


def _is_by_a_person(mark: Mark) -> bool:
    return mark.by_hand is not None or bool(mark.comment)
