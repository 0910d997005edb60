"""The reports that are tables: results.json, the CSV files and the terminal's summary."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grader.folder import State
from grader.intake import Roster
from grader.reports.lms import Grade, Value, csv_text, upload_file
from grader.reports.rows import Row

_PRINTED_ROWS = 40


def results_json(rows: Sequence[Row], notes: Sequence[str]) -> str:
    lines = ",\n".join(json.dumps(_result(row)) for row in rows)
    return f'{{"format": 1, "notes": {json.dumps(notes)}, "submissions": [\n{lines}\n]}}\n'


def grades_csv(rows: Sequence[Row]) -> str:
    cells = list(
        dict.fromkeys(item.id for row in sorted(rows, key=lambda r: r.submission.lesson) for item in row.items)
    )
    header = ["student", "name", "lesson", "status", "score", "max_score", "waiting_for_manual_marks"]
    table: list[list[Value]] = [[*header, "submitted_at", "late", "days_late", "late_penalty", *cells, "notes"]]
    for row in rows:
        one, late = row.submission, row.lateness
        table.append(
            [
                *(one.student.id, one.student.name, one.lesson, one.status, row.score, row.max_score),
                "yes" if row.waiting else "",
                one.submitted_at.isoformat(" ", "seconds") if one.submitted_at else None,
                *("yes" if late.late else "", late.days or None, late.penalty or None),
                *(row.mark(cell).score if row.judged else None for cell in cells),
                " ".join(row.notes),
            ]
        )
    return csv_text(table)


def lms_file(roster: Roster, rows: Sequence[Row]) -> tuple[str, str] | None:
    """The LMS has one column, so it gets the sum of these rows' lessons."""
    by_student = defaultdict(list)
    for row in rows:
        by_student[row.submission.student.id].append(row)
    out_of = sum({row.submission.lesson: row.max_score for row in rows}.values())
    grades = {}
    for student, own in by_student.items():
        scores = [row.score for row in own if row.score is not None]
        comments = [mark.comment for row in own for mark in row.marks.values() if mark.comment]
        if any(row.waiting for row in own):
            comments.append("This total still waits for a manual mark.")
        grades[student] = Grade(sum(scores) if scores else None, out_of, " ".join(comments))
    return upload_file(roster, grades)


def summary(rows: Sequence[Row], state: State, folder: Path, files: Sequence[str]) -> str:
    table = [("student", "lesson", "score", "")]
    for row in rows[:_PRINTED_ROWS]:
        score = row.submission.status if row.score is None else f"{row.score:g}/{row.max_score:g}"
        results = row.judged.results.values() if row.judged else ()
        remarks = list(dict.fromkeys(name for result in results for name in result.mistakes))
        if results and not any(result.attempted for result in results):
            remarks.append("not attempted")
        remarks += ["late"] * row.lateness.late + ["needs a look"] * row.needs_look
        table.append(
            (
                row.submission.student.id[:30],
                row.submission.lesson,
                score + "*" * bool(row.waiting),
                ", ".join(remarks),
            )
        )
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    if len(rows) > _PRINTED_ROWS:
        lines.append(f"... and {len(rows) - _PRINTED_ROWS:,} more in grades.csv")

    counts: Counter[str] = Counter(row.submission.status for row in rows)
    counts.update("need a look" for row in rows if row.needs_look)
    lines += ["", *state.notes, ", ".join(f"{count:,} {status}" for status, count in counts.items()) + "."]
    if waiting := sum(bool(row.waiting) for row in rows):
        where = shlex.quote(str(folder))
        lines.append(f"* {waiting:,} still wait for a manual mark: `cbow review {where}`, then `cbow export {where}`.")
    meanings = {"grades.csv": "Grades", "report.html": "Class report"}
    for name in files:
        meaning = meanings.get(name) or f"For the LMS ({' + '.join(state.upload)})"
        lines.append(f"{meaning}: {folder / name}")
    lines.append(f"Feedback: {folder / 'feedback'}")
    # A name could otherwise send the terminal an escape sequence.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _result(row: Row) -> dict[str, Any]:
    submission, results = row.submission, row.judged.results if row.judged else {}
    exercises = {
        item.id: {
            "score": row.mark(item.id).score,
            "max_score": item.points,
            "mistakes": result.mistakes,
            "message": result.message,
        }
        for item in row.items
        if (result := results.get(item.id))
    }
    questions = {
        item.id: {
            "score": row.mark(item.id).score,
            "max_score": item.points,
            "comment": row.mark(item.id).comment,
        }
        for item in (row.lesson.questions if row.lesson and row.judged else ())
    }
    return {
        "student": submission.student.id,
        "name": submission.student.name,
        "lesson": submission.lesson,
        "status": submission.status,
        "score": row.score,
        "max_score": row.max_score,
        "waiting": [item.id for item in row.waiting],
        "late": row.lateness.late,
        "days_late": row.lateness.days,
        "late_penalty": row.lateness.penalty,
        "needs_look": row.needs_look,
        "notes": row.notes,
        "feedback": row.feedback,
        "exercises": exercises,
        "questions": questions,
    }
