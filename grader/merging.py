"""Join a run's submissions to those that the folder already holds."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from grader.intake import Roster
from grader.intake.collecting import UNKNOWN
from grader.values import Entry, Submission

Entries = dict[tuple[str, str], Entry]


def merge(earlier: Entries, arrived: Collection[Submission], roster: Roster | None) -> Entries:
    """A new entry has no fingerprint yet. Work that was graded is never replaced by less."""
    enrolled = {student.id: student for student in roster.students} if roster else {}
    sent = {one.student.id for one in arrived if one.status != "missing"}
    entries: Entries = {}
    for (student_id, lesson), entry in earlier.items():
        student = entry.submission.student
        if roster:
            student = enrolled.get(student_id, replace(student, on_roster=False))
        withdrawn = entry.submission.status == "missing" and student.on_roster is False
        if not withdrawn and not (lesson == UNKNOWN and student_id in sent):
            entries[student_id, lesson] = replace(entry, submission=replace(entry.submission, student=student))

    for new in arrived:
        old = entries.get((new.student.id, new.lesson))
        entries[new.student.id, new.lesson] = _choose(old, new) if old else Entry(new)
    return entries


def main_lessons(submissions: Iterable[Submission], among: Collection[str]) -> list[str]:
    """The lessons that much of the class handed in. One stray file must not halve everybody's grade."""
    counts = Counter(one.lesson for one in submissions if one.status != "missing" and one.lesson in among)
    del counts[UNKNOWN]
    return sorted(lesson for lesson, count in counts.items() if 2 * count > max(counts.values()))


def _choose(old: Entry, new: Submission) -> Entry:
    kept = old.submission
    if new.status == "missing":
        return old
    if kept.status != "graded":
        return Entry(new)
    if new.status == "unreadable":
        note = f"Another file could not be read, so the earlier work counts: {' '.join(new.notes)}"
    elif new.submitted_at and kept.submitted_at and new.submitted_at.timestamp() < kept.submitted_at.timestamp():
        note = f'"{new.origin}" is older than the work that was graded, and does not replace it.'
    else:
        return Entry(new, outdated=old.outdated)
    notes = tuple(dict.fromkeys((*kept.notes, note)))
    return replace(old, submission=replace(kept, notes=notes, needs_look=True))
