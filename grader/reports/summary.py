"""What the terminal shows after a run."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.scoring.changes import Change
from grader.scoring.final_mark import FinalMark

_PRINTED_ROWS = 40


def summary(
    rows: Sequence[FinalMark],
    notes: Sequence[str],
    changes: Sequence[Change],
    folder: Path,
    returned: Sequence[str],
    summed: Sequence[str],
    heading: str,
) -> str:
    table = [("student", "lesson", "score", "")]
    for row in rows[:_PRINTED_ROWS]:
        score = row.submission.status if row.score is None else f"{row.score:g}/{row.max_score:g}"
        results = row.judged.results.values() if row.judged else ()
        remarks = list(dict.fromkeys(name for result in results for name in result.mistakes))
        if results and not any(result.attempted for result in results):
            remarks.append("not attempted")
        remarks += ["late"] * row.lateness.late + ["needs a look"] * row.needs_look
        score += "*" * bool(row.waiting)
        table.append((row.submission.student.id[:30], row.submission.lesson, score, ", ".join(remarks)))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    if len(rows) > _PRINTED_ROWS:
        lines.append(f"... and {len(rows) - _PRINTED_ROWS:,} more in grades.csv")

    counts: Counter[str] = Counter(row.submission.status for row in rows)
    counts.update("need a look" for row in rows if row.needs_look)
    lines += ["", *notes, *_lateness(rows), ", ".join(f"{count:,} {status}" for status, count in counts.items()) + "."]
    if waiting := sum(bool(row.waiting) for row in rows):
        where = shlex.quote(str(folder))
        lines.append(f"* {waiting:,} still wait for a manual mark: `cbow sheets {where}`, or `cbow review {where}`.")
    lines += [
        f"Grades: {folder / 'grades.csv'}",
        f"Class report: {folder / 'report.html'}",
        f"Feedback: {folder / 'feedback'}",
    ]
    lines += [f"For the LMS ({' + '.join(summed)}): {folder / name}" for name in returned]
    lines += [f'The grades go into the column "{heading}".'] * bool(heading and returned)
    if changes:
        lines += ["", f"Changed since the last run: {len(changes):,}", *(f"  {one}" for one in changes)]
    # A name could otherwise send the terminal an escape sequence.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _lateness(rows: Sequence[FinalMark]) -> Iterator[str]:
    for lesson, deadline in {row.submission.lesson: row.deadline for row in rows}.items():
        if deadline.due or deadline.percent_a_day:
            due = f"is due {deadline.due:%Y-%m-%d %H:%M}" if deadline.due else "has no due date"
            grace = f", after {deadline.grace_minutes:g} minutes of grace" * bool(deadline.grace_minutes)
            yield f"{lesson} {due}, and a day late costs {deadline.percent_a_day:g}%{grace}."
    for doubt in dict.fromkeys(row.lateness.doubt for row in rows if row.lateness.doubt):
        students = [row.submission.student.id for row in rows if row.lateness.doubt == doubt]
        yield from listed(f"{doubt} This concerns", students)


def listed(what: str, students: Sequence[str]) -> list[str]:
    more = f" and {len(students) - 10:,} more" * (len(students) > 10)
    return [f"{what}: {', '.join(students[:10])}{more}."] if students else []
