"""What the rows of marking sheets make of one answer's mark.

A marker may revise their own mark, on a sheet of the same name. Nobody overrules anybody else: where they disagree,
the gradebook stays as it is, and a note names them. A mark on work that has since changed has no say.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.course.lessons import Item
from grader.course.rubrics import whose_answer
from grader.scoring.hand_marks import Dispute, Given, Recorded
from grader.scoring.values import Entry, Mark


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
    note: str = ""


@dataclass(frozen=True)
class _Opinion:
    """A mark, and who gives it."""

    who: str
    mark: float


def settle(answer: Answer, rows: Sequence[Given], standing: Mark, record: Recorded) -> Settlement:
    """Weigh all the `rows` for an answer, empty ones too, against the `standing` mark in the gradebook."""
    cell = answer.question.id
    earlier = record.given.get(cell)
    record = _without_answered_dispute(record, cell, rows)
    filled_in = [row for row in rows if row.mark is not None or row.comment]
    if not filled_in:
        return Settlement(record, note=_note_on_emptied_row(answer, rows, standing, earlier))

    opinions = _opinions(filled_in, standing, earlier)
    if len({opinion.mark for opinion in opinions}) > 1:
        record = _with_dispute(record, cell, filled_in, standing)
        return Settlement(record, note=_note_on_disagreement(answer, opinions))
    return _agreement(answer, filled_in, standing, record)


def _opinions(rows: Sequence[Given], standing: Mark, earlier: Given | None) -> list[_Opinion]:
    """Who gives which mark: the rows, and then the gradebook, unless its mark is outdated or is being revised."""
    from_rows = [_Opinion(_who(row), row.mark) for row in rows if row.mark is not None]
    opinions = list(dict.fromkeys(from_rows))
    if standing.by_hand is None or standing.outdated:
        return opinions
    if earlier is None or earlier.mark != standing.by_hand:  # so it was typed in Formgrader
        return [*opinions, _Opinion("the gradebook", standing.by_hand)]
    is_revised = any(row.sender == earlier.sender and row.mark is not None for row in rows)
    if is_revised:
        return opinions
    return [*opinions, _Opinion(_who(earlier), standing.by_hand)]


def _who(row: Given) -> str:
    return f"{row.marker} ({row.path})"


# Where they agree


def _agreement(answer: Answer, rows: Sequence[Given], standing: Mark, record: Recorded) -> Settlement:
    """Apply the mark on which all agree, if any row has one, and add the comments that are new."""
    cell = answer.question.id
    earlier = record.given.get(cell)
    rows = sorted(rows, key=_fullest_first)

    kept_comment = standing.comment
    replaces_earlier = False
    if earlier and (standing.outdated or any(row.sender == earlier.sender for row in rows)):
        replaces_earlier = True
        kept_comment = standing.comment.replace(earlier.comment, "").strip()
    new_comments = [row.comment for row in rows if row.comment and row.comment not in kept_comment]
    given = replace(rows[0], comment="\n".join(dict.fromkeys(new_comments)))
    whole_comment = "\n".join(comment for comment in (kept_comment, given.comment) if comment)
    mark = Mark(by_hand=given.mark, comment=whole_comment)

    only_confirms = _is_current(standing) and not replaces_earlier  # so the mark stays its first marker's
    if given.mark is None or only_confirms:
        return Settlement(record, mark)
    record = replace(record, given={**record.given, cell: given})
    return Settlement(record, mark, note=_note_on_correction(answer, given, standing, earlier))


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
    if dispute and any(row.sender == dispute.other.sender for row in rows):
        del disputed[cell]
    return replace(record, disputed=disputed)


# Notes


def _note_on_emptied_row(answer: Answer, rows: Sequence[Given], standing: Mark, earlier: Given | None) -> str:
    """A note if the sheet that gave the standing mark has come again without it."""
    if earlier is None or not _is_current(standing):
        return ""
    for row in rows:
        if row.sender == earlier.sender:
            still_counts = f"its earlier mark of {standing.by_hand:g} still counts"
            return f"{row.path} now has nothing for {answer}, and {still_counts}."
    return ""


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
