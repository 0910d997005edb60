"""What the rows of marking sheets make of one answer's mark.

A marker may revise their own mark in a later save, and only what they have changed since their last one is applied.
Nobody overrules anybody else: where they disagree, the gradebook stays as it is, and a note names them. A mark on work
that has since changed has no say.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.course.lessons import Item
from grader.course.rubrics import whose_answer
from grader.scoring.hand_marks import Dispute, Given, Recorded
from grader.scoring.values import Entry, Mark
from grader.store.sheet_saves import LastWord, empties_a_mark, is_filled_in, is_same_marker, last_words
from grader.util.comments import holds, without


@dataclass(frozen=True)
class Answer:
    """One student's answer to one written question. Its `str()` is how a note names it."""

    entry: Entry
    question: Item

    @property
    def lesson(self) -> str:
        return self.entry.submission.lesson

    def __str__(self) -> str:
        return f"{self.entry.submission.student.id}'s answer to {self.question.id}"


@dataclass(frozen=True)
class Settlement:
    """What is to be stored and said about one answer."""

    record: Recorded  # the student's, brought up to date
    mark: Mark | None = None  # for the gradebook; None leaves that as it is
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class _Opinion:
    """A mark, and who gives it."""

    who: str
    mark: float


@dataclass(frozen=True)
class _Revision:
    """A marker's row, beside the one that was last imported from them."""

    row: Given
    before: Given | None

    @property
    def old_comment(self) -> str:
        return self.before.comment if self.before else ""

    def repeats_an_undone_mark(self, standing: Mark) -> bool:
        """Whether the row only says again a mark that was applied, and has since been changed or deleted."""
        is_repeated = self.before is not None and self.row.mark == self.before.mark
        return is_repeated and self.row.mark not in (None, standing.by_hand)

    def news(self, standing: Mark) -> Given:
        """The row, without a mark that has been undone."""
        return replace(self.row, mark=None, rubric=()) if self.repeats_an_undone_mark(standing) else self.row


def settle(answer: Answer, rows: Sequence[Given], standing: Mark, record: Recorded) -> Settlement:
    """Weigh all the `rows` for an answer, empty ones too, against the `standing` mark in the gradebook."""
    cell = answer.question.id
    dispute = record.disputed.get(cell)
    imported = _imported(record, cell, rows, standing)
    words = last_words(rows, imported, disputing=dispute.other if dispute else None)
    notes = [note for word in words for note in word.notes]

    for word in words:
        if word.rivals:
            record = _with_dispute(record, cell, word.rivals, standing)
            return Settlement(record, notes=[*notes, _note_on_rivals(answer, word)])

    revisions = [_Revision(word.row, word.before) for word in words if word.row]
    latest_rows = [revision.row for revision in revisions]
    record = _without_answered_dispute(record, cell, latest_rows)
    news = [revision.news(standing) for revision in revisions]
    opinions = _opinions(news, standing, record.given.get(cell))
    if len({opinion.mark for opinion in opinions}) > 1:
        record = _with_dispute(record, cell, news, standing)
        return Settlement(record, notes=[*notes, _note_on_disagreement(answer, opinions)])

    notes += [_note_on_unused_mark(answer, revision, standing) for revision in revisions]
    agreed = _agreement(answer, revisions, standing, _with_imported(record, cell, imported, latest_rows))
    return replace(agreed, notes=[note for note in (*notes, *agreed.notes) if note])


def _imported(record: Recorded, cell: str, rows: Sequence[Given], standing: Mark) -> list[Given]:
    """The rows of earlier runs that these `rows` may revise, oldest first."""
    given = record.given.get(cell)
    earlier_rows = record.imported.get(cell) or ([given] if given else [])  # an older folder has only the one
    versions = {"", *(row.version for row in rows)}
    earlier_rows = [row for row in earlier_rows if row.version in versions]

    # An answer that lost its mark comes back on new sheets, where it may well get the same one again.
    earlier_sheets = {row.save.answers for row in earlier_rows}
    is_on_new_sheets = all(earlier_sheets) and all(row.save.answers not in earlier_sheets for row in rows)
    is_marked_afresh = standing.outdated or (standing.by_hand is None and is_on_new_sheets)
    return [row for row in earlier_rows if row.mark is None or not is_marked_afresh]


def _with_imported(record: Recorded, cell: str, imported: Sequence[Given], rows: Sequence[Given]) -> Recorded:
    """The record with these `rows` after those that were `imported` before. A save that comes again is kept once."""
    known = {(row.sender, row.save.content) for row in imported}
    new_rows = [row for row in rows if (row.sender, row.save.content) not in known]
    return replace(record, imported={**record.imported, cell: (*imported, *new_rows)})


def _opinions(rows: Sequence[Given], standing: Mark, earlier: Given | None) -> list[_Opinion]:
    """Who gives which mark: the rows, and then the gradebook, unless its mark is outdated or is being revised."""
    from_rows = [_Opinion(_who(row), row.mark) for row in rows if row.mark is not None]
    opinions = list(dict.fromkeys(from_rows))
    if not opinions or standing.by_hand is None or standing.outdated:
        return opinions
    if earlier is None or earlier.mark != standing.by_hand:  # so it was typed in Formgrader
        return [*opinions, _Opinion("the gradebook", standing.by_hand)]
    is_revised = any(is_same_marker(row, earlier) and row.mark is not None for row in rows)
    if is_revised:
        return opinions
    return [*opinions, _Opinion(_who(earlier), standing.by_hand)]


def _who(row: Given) -> str:
    return f"{row.marker} ({row.path})"


# Where they agree


def _agreement(answer: Answer, revisions: Sequence[_Revision], standing: Mark, record: Recorded) -> Settlement:
    """Apply the mark on which all agree, if any row has one, and the changes to each marker's comment."""
    cell = answer.question.id
    earlier = record.given.get(cell)
    revisions = [revision for revision in revisions if not empties_a_mark(revision.row, revision.before)]
    revisions.sort(key=lambda revision: _fullest_first(revision.news(standing)))
    if not revisions:
        return Settlement(record)

    given = revisions[0].news(standing)
    lines = standing.comment.splitlines()
    if earlier and standing.outdated and is_filled_in(given):
        lines = without(lines, earlier.comment)
    comment = _revised_comment(lines, revisions)
    if given.mark is None:
        has_changed = comment.split() != standing.comment.split()
        return Settlement(record, Mark(comment=comment) if has_changed else None)

    mark = Mark(by_hand=given.mark, comment=comment)
    has_first_marker = earlier is not None and any(is_same_marker(revision.row, earlier) for revision in revisions)
    if _is_current(standing) and not has_first_marker:  # it is only confirmed, and stays its first marker's
        return Settlement(record, mark)
    record = replace(record, given={**record.given, cell: given})
    return Settlement(record, mark, notes=[_note_on_correction(answer, given, standing, earlier)])


def _revised_comment(lines: Sequence[str], revisions: Sequence[_Revision]) -> str:
    """The standing comment's `lines`, with each marker's new comment in place of their old one, if the two differ."""
    changed = [revision for revision in revisions if revision.row.comment != revision.old_comment]
    for revision in changed:
        lines = without(lines, revision.old_comment)
    for revision in changed:
        if not holds(lines, revision.row.comment):
            lines = [*lines, *revision.row.comment.splitlines()]
    return "\n".join(lines).strip()


def _fullest_first(row: Given) -> tuple[bool | str, ...]:
    """A key that puts a row with a mark first, and then one with a rubric. The order of the sheets plays no part."""
    return row.mark is None, not row.rubric, row.marker, row.file


def _is_current(mark: Mark) -> bool:
    """Whether a person gave this mark, and to the work as it is."""
    return mark.by_hand is not None and not mark.outdated


# Disputes, which keep a submission flagged from one run to the next


def _with_dispute(record: Recorded, cell: str, rows: Sequence[Given], standing: Mark) -> Recorded:
    """The record with the first row that differs from the standing mark. An answer without a mark simply waits."""
    differing = [row for row in rows if row.mark not in (None, standing.by_hand)]
    if standing.by_hand is None or not differing:
        return record
    dispute = Dispute(standing=standing.by_hand, other=differing[0])
    return replace(record, disputed={**record.disputed, cell: dispute})


def _without_answered_dispute(record: Recorded, cell: str, rows: Sequence[Given]) -> Recorded:
    """The record without a cell's dispute, if whoever raised it has sent that row again."""
    disputed = dict(record.disputed)
    dispute = disputed.get(cell)
    if dispute and any(is_same_marker(row, dispute.other) for row in rows):
        del disputed[cell]
    return replace(record, disputed=disputed)


# Notes


def _note_on_unused_mark(answer: Answer, revision: _Revision, standing: Mark) -> str:
    """A note if a marker's row has come again without its mark, or with one that has since been undone."""
    row = revision.row
    had_a_mark = revision.before is not None and revision.before.mark is not None
    if had_a_mark and row.mark is None and _is_current(standing):
        return f"{row.path} now has no mark for {answer}, and its earlier mark of {standing.by_hand:g} still counts."
    if revision.repeats_an_undone_mark(standing):
        fate = "deleted" if standing.by_hand is None else f"changed to {standing.by_hand:g}"
        return f"{row.path} gave {row.mark:g} for {answer} before. That mark has since been {fate}, and stays so."
    return ""


def _note_on_rivals(answer: Answer, word: LastWord) -> str:
    paths = " and ".join(row.path for row in word.rivals)
    return (
        f"Not applied: {paths} are one marker's, and differ on {answer}. Which was saved later cannot be told. "
        "Give only the later one, saved again with the highest number in its name."
    )


def _note_on_disagreement(answer: Answer, opinions: Sequence[_Opinion]) -> str:
    whose = whose_answer(answer.lesson, answer.question, answer.entry.slug)
    who_gives_what = ", and ".join(f"{opinion.who} gives {opinion.mark:g}" for opinion in opinions)
    return f"Not applied: the markers disagree on {answer} ({whose}): {who_gives_what}."


def _note_on_correction(answer: Answer, given: Given, standing: Mark, earlier: Given | None) -> str:
    """A note if a marker has changed their own mark on the same work."""
    if earlier is None or not _is_current(standing) or standing.by_hand == given.mark:
        return ""
    change = f"{answer} gets {given.mark:g}, not {standing.by_hand:g}"
    return f"{given.path} is taken as a correction of {earlier.path}: {change}."
