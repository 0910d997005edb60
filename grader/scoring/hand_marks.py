"""Marks by hand, and the work that each was made on.

The gradebook knows only a mark and a student. So `Recorded` keeps beside it the work that stands there, and what each
mark was made on. placing.py moves the marks when the work changes.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.course.lessons import Lesson, definition
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.scoring.saves import Save
from grader.scoring.values import Mark, RubricMark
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
class Basis:
    """What a mark for one cell is made on."""

    cell: str
    answer: str  # a digest of what the marker sees
    out_of: float


@dataclass(frozen=True)
class HandMark:
    """All that people have given one student in one cell. Only a person deletes it."""

    slug: str
    basis: Basis
    upload: str  # the id of the file that it was made on
    group: str  # the student's, at that time

    score: float | None = None  # None where there is only a comment, or extra credit
    extra: float = 0
    comment: str = ""
    given: Given | None = None
    dispute: Dispute | None = None

    @property
    def counts_for_marks(self) -> bool:
        return self.score is not None or bool(self.extra)

    def is_unconfirmed_in(self, mark: Mark) -> bool:
        """Whether the gradebook's `mark` is still this one. To confirm a mark there clears its flag."""
        is_unchanged = mark.by_hand == self.score and mark.extra == self.extra
        return is_unchanged and (mark.flagged or not self.counts_for_marks)


@dataclass(frozen=True)
class Recorded:
    """The work that stands under one student's marks in the gradebook. Each mapping is by grade id."""

    upload: str  # the id of its file
    cells: Mapping[str, str]  # a digest of each answer
    out_of: Mapping[str, float] = field(default_factory=dict)
    group: str = ""
    placed: Mapping[str, HandMark] = field(default_factory=dict)  # what the last run left in the gradebook
    given: Mapping[str, Given] = field(default_factory=dict)  # the sheets' rows whose marks were applied
    disputed: Mapping[str, Dispute] = field(default_factory=dict)
    imported: Mapping[str, tuple[Given, ...]] = field(default_factory=dict)  # every row that counted, oldest first

    def basis(self, cell: str) -> Basis:
        """What a mark would be made on, if it were made now."""
        return Basis(cell, answer=self.cells.get(cell, ""), out_of=self.out_of.get(cell, 0))

    def outdated(self, cell: str, mark: Mark) -> HandMark | None:
        """The mark by hand in a cell, if it was made on another answer or maximum, and nobody has looked since."""
        placed = self.placed.get(cell)
        if placed and placed.basis != self.basis(cell) and placed.is_unconfirmed_in(mark):
            return placed
        return None


def record_of(lesson: Lesson, submission: Submission, judged: Judged) -> Recorded:
    """The record of a submission's work, without any marks."""
    items = (*lesson.tests, *lesson.questions)

    # For a question that is answered in code, and for a comment on code, any of the code may matter.
    cells = dict.fromkeys([*lesson.answer_cells, *(item.id for item in items)], digest(list(judged.code)))
    cells |= dict.fromkeys(lesson.outline.questions, digest(""))
    cells |= answer_digests(submission, judged)
    out_of = {item.id: item.points for item in items}
    return Recorded(submission.upload, cells, out_of=out_of, group=submission.group)


def answer_digests(submission: Submission, judged: Judged) -> dict[str, str]:
    """A digest of what a person sees when they mark each test, and each question that has a written answer."""
    digests = {}
    for test, result in judged.results.items():
        code = result.code if judged.observed else definition(test, judged.code)  # nbgrader's tests name no function
        digests[test] = digest(float(result.score), code)
    for question, answer in submission.written.items():
        digests[question] = digest(answer)
    return digests


def marks_that_count(stored: ClassMarks, recorded: Mapping[str, Recorded]) -> dict[str, dict[str, Mark]]:
    """The gradebook's marks, each with what the record says of it, by slug.

    A student with no mark by hand on a file gets the one that the file has under another name, as in a group.
    """
    counting = {slug: dict(marks) for slug, marks in stored.items()}
    by_upload = defaultdict(list)
    for slug in sorted(recorded.keys() & stored.keys()):
        record = recorded[slug]
        counting[slug] = {cell: _with_origin(mark, cell, record) for cell, mark in stored[slug].items()}
        by_upload[record.upload].append(counting[slug])

    for group in by_upload.values():
        if len(group) > 1:
            _share(group)
    return counting


def _with_origin(mark: Mark, cell: str, record: Recorded) -> Mark:
    """The mark with what the record says of it. That holds only while nobody has changed the mark in Formgrader."""
    given = record.given.get(cell)
    if given and mark.by_hand == given.mark:
        mark = replace(mark, marker=given.marker, rubric=given.rubric)

    dispute = record.disputed.get(cell)
    if dispute and mark.by_hand == dispute.standing:
        other = dispute.other
        mark = replace(mark, disputed=f"{other.marker} ({other.path}) gives {other.mark:g}")

    outdated = record.outdated(cell, mark)
    if outdated and outdated.counts_for_marks:
        has_another_maximum = outdated.basis.out_of != record.basis(cell).out_of
        mark = replace(mark, outdated=True, was_out_of=outdated.basis.out_of if has_another_maximum else None)
    return mark


def _share(group: Sequence[dict[str, Mark]]) -> None:
    """Fill in what each member's cells lack, in place, from the mark on which the others agree."""
    for cell in set().union(*group):
        members = [marks for marks in group if cell in marks]
        agreed = _agreed([marks[cell] for marks in members])
        for marks in members:
            mark = marks[cell]
            if agreed and mark.by_hand is None:
                comment = mark.comment or agreed.comment
                outdated = mark.outdated or (agreed.outdated and agreed.by_hand is not None)
                marks[cell] = replace(
                    agreed, automatic=mark.automatic, extra=mark.extra, comment=comment, outdated=outdated
                )


def _agreed(marks: Sequence[Mark]) -> Mark | None:
    """The mark by hand among these, unless they differ. Without a current one, an outdated one or a comment does."""
    by_hand = [mark for mark in marks if mark.by_hand is not None]
    current = [mark for mark in by_hand if not mark.outdated]
    deciding = current or by_hand or [mark for mark in marks if mark.comment]
    scores = {mark.by_hand for mark in deciding}
    return deciding[0] if len(scores) == 1 else None
