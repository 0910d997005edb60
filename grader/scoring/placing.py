"""Keep each mark by hand with the work that it was made on.

Every run gathers all of a lesson's marks by hand, from the gradebook and from the shelf, and places them anew. For each
cell of the work that counts, a student gets the first of these that exists:

1. Their own mark on that very answer, out of that maximum.
2. A team-mate's such mark. It stays on the team-mate's copy, and `marks_that_count` shares it.
3. Such a mark on one of their files that is under another name, as after a group is dissolved.
4. The mark on an earlier version of their work, or out of another maximum. It counts, and is flagged as outdated.

All other marks wait on the shelf, in case their work counts again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.intake.values import Submission, main_upload
from grader.scoring.hand_marks import Basis, ClassMarks, HandMark, Marks, Recorded


@dataclass(frozen=True)
class Gathered:
    """All the marks by hand of one lesson."""

    standing: Mapping[tuple[str, str], HandMark]  # those in the gradebook, by slug and grade id
    marks: Sequence[HandMark]  # those and the shelved ones, the oldest first


@dataclass(frozen=True)
class Placed:
    """Where a lesson's marks by hand belong."""

    by_slug: Mapping[str, Mapping[str, HandMark]]  # and by grade id
    shelved: Sequence[HandMark]


# Gathering


def gather(stored: ClassMarks, recorded: Mapping[str, Recorded], shelved: Sequence[HandMark]) -> Gathered:
    """The marks by hand, with whatever people have done to the gradebook since the last run."""
    marks = list(shelved)
    standing = {}
    revised: dict[tuple[str, Basis], HandMark | None] = {}  # by slug and basis; None for a deleted one

    for slug, record in recorded.items():
        students_marks = stored.get(slug, {})
        for cell in dict.fromkeys([*record.placed, *students_marks]):
            before = record.placed.get(cell)
            now = _in_gradebook(slug, cell, students_marks, record)
            if before:
                marks.append(before)
            if now:
                marks.append(now)
                standing[slug, cell] = now
                revised[slug, now.basis] = now
            elif before:
                revised[slug, before.basis] = None

    # One answer may be in several of a student's files. What was done to its mark holds for them all.
    current = {}
    for mark in marks:
        latest = revised.get((mark.slug, mark.basis), mark)
        if latest:
            current[mark.slug, mark.basis, mark.upload] = replace(latest, upload=mark.upload, group=mark.group)
    return Gathered(standing, list(current.values()))


def _in_gradebook(slug: str, cell: str, marks: Marks, record: Recorded) -> HandMark | None:
    """What people have given in one cell, if anything. Where the gradebook lacks the cell, the record is believed."""
    if cell not in marks:
        return record.placed.get(cell)
    mark = marks[cell]
    if mark.by_hand is None and not mark.extra and not mark.comment:
        return None

    on_this_work = HandMark(slug, record.basis(cell), upload=main_upload(record.upload), group=record.group)
    return replace(
        record.outdated(cell, mark) or on_this_work,
        score=mark.by_hand,
        extra=mark.extra,
        comment=mark.comment,
        given=record.given.get(cell),
        dispute=record.disputed.get(cell),
    )


def made_on(basis: Basis, submission: Submission, marks: Iterable[HandMark]) -> list[HandMark]:
    """Those of the marks that were made on this very answer. Those on the submission's own file come last."""
    found = [mark for mark in marks if mark.basis == basis]
    return sorted(found, key=lambda mark: mark.upload == submission.main_upload)


def by_upload(marks: Iterable[HandMark]) -> Callable[[Submission], list[HandMark]]:
    """A quick way to find the marks that were made on any of a student's files."""
    index = defaultdict(list)
    for mark in marks:
        index[mark.upload].append(mark)

    def on_files_of(submission: Submission) -> list[HandMark]:
        uploads = dict.fromkeys([*submission.attempts, submission.main_upload])
        return [mark for upload in uploads for mark in index.get(upload, ())]

    return on_files_of


# Placing


@dataclass(frozen=True)
class Holder:
    """A student whose work counts."""

    slug: str
    submission: Submission
    record: Recorded  # of that work


def place(gathered: Gathered, holders: Sequence[Holder]) -> Placed:
    """Give each holder the marks that belong to their work, by the four rules above."""
    on_files_of = by_upload(gathered.marks)
    wanted = []
    for holder in holders:
        by_cell = defaultdict(list)
        for mark in on_files_of(holder.submission):
            by_cell[mark.basis.cell].append(mark)
        wanted += [(holder, cell, marks) for cell, marks in by_cell.items()]

    placing = _Placing(gathered.standing)
    for rule in (placing.their_own, placing.under_another_name, placing.outdated):
        for holder, cell, marks in wanted:
            if cell not in placing.by_slug[holder.slug]:
                rule(holder, cell, marks)

    shelved = [mark for mark in gathered.marks if mark not in placing.used]
    return Placed(dict(placing.by_slug), [*shelved, *placing.renamed])


@dataclass
class _Placing:
    """The marks that have been placed so far. Each rule is given the marks for one cell on one student's files."""

    standing: Mapping[tuple[str, str], HandMark]
    by_slug: dict[str, dict[str, HandMark]] = field(default_factory=lambda: defaultdict(dict))
    used: set[HandMark] = field(default_factory=set)  # as they were gathered
    renamed: list[HandMark] = field(default_factory=list)  # for the shelf, under their new holder's name
    current: set[tuple[str, str]] = field(default_factory=set)  # each file and cell that has a current mark

    def their_own(self, holder: Holder, cell: str, marks: Sequence[HandMark]) -> None:
        theirs = [mark for mark in marks if mark.slug == holder.slug]
        found = made_on(holder.record.basis(cell), holder.submission, theirs)
        if found:
            self._put_current(holder, found[-1])

    def under_another_name(self, holder: Holder, cell: str, marks: Sequence[HandMark]) -> None:
        free = [mark for mark in marks if mark not in self.used]
        found = made_on(holder.record.basis(cell), holder.submission, free)
        if not found or self._team_mate_has(holder, cell):
            return

        chosen = found[-1]
        self._put_current(holder, chosen)
        for mark in found:
            if mark.slug == chosen.slug and mark not in self.used:
                self.used.add(mark)
                self.renamed.append(replace(mark, slug=holder.slug))

    def outdated(self, holder: Holder, cell: str, marks: Sequence[HandMark]) -> None:
        if self._team_mate_has(holder, cell):
            return
        upload = holder.submission.main_upload
        found = [mark for mark in marks if mark.upload == upload and mark not in self.used]
        found.sort(key=lambda mark: mark.slug == holder.slug)

        # Work that a new group brings is no version of the student's own.
        standing = self.standing.get((holder.slug, cell))
        if standing and standing in marks and standing not in self.used:
            is_same_sender = standing.group == holder.submission.group or holder.submission.own
            if is_same_sender or standing in found:
                found.append(standing)

        if found:
            self.used.add(found[-1])
            self.by_slug[holder.slug][cell] = replace(found[-1], slug=holder.slug, dispute=None)

    def _put_current(self, holder: Holder, mark: HandMark) -> None:
        submission = holder.submission
        cell = mark.basis.cell
        if mark.upload == submission.main_upload:  # otherwise it stays on the shelf too, for its own file
            self.used.add(mark)
        placed = replace(mark, slug=holder.slug, upload=submission.main_upload, group=submission.group)
        self.by_slug[holder.slug][cell] = placed
        if mark.score is not None:
            self.current.add((submission.upload, cell))

    def _team_mate_has(self, holder: Holder, cell: str) -> bool:
        return (holder.submission.upload, cell) in self.current
