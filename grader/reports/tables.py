"""results.json and grades.csv."""

import json
from collections.abc import Sequence
from typing import Any

from grader.scoring.changes import Change
from grader.scoring.final_mark import FinalMark
from grader.util.spreadsheets import Value, csv_text

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for an older encoding


def results_json(rows: Sequence[FinalMark], notes: Sequence[str], changes: Sequence[Change]) -> str:
    changed = [
        {"student": c.student, "lesson": c.lesson, "from": c.before, "to": c.after, "why": c.why} for c in changes
    ]
    lines = ",\n".join(json.dumps(_result(row)) for row in rows)
    head = json.dumps({"format": 1, "notes": notes, "changes": changed})[:-1]
    return f'{head}, "submissions": [\n{lines}\n]}}\n'


def grades_csv(rows: Sequence[FinalMark]) -> str:
    cells = list(
        dict.fromkeys(item.id for row in sorted(rows, key=lambda r: r.submission.lesson) for item in row.items)
    )
    header = ["student", "name", "lesson", "status", "score", "max_score", "waiting_for_manual_marks"]
    table: list[list[Value]] = [
        [*header, "submitted_at", "late", "days_late", "late_penalty", *cells, "notes", "adjustment"]
    ]
    for row in rows:
        one, late = row.submission, row.lateness
        table.append(
            [
                *(one.student.id, one.student.name, one.lesson, one.status, row.score, row.max_score),
                "yes" if row.waiting else "",
                one.label.time.isoformat(" ", "seconds") if one.label.time else None,
                *("yes" if late.late else "", late.days or None, late.penalty or None),
                *(row.mark(cell).score if row.judged else None for cell in cells),
                *(" ".join(row.notes), row.points or None),
            ]
        )
    return BYTE_ORDER_MARK + csv_text(table)


def _result(row: FinalMark) -> dict[str, Any]:
    submission, results = row.submission, row.judged.results if row.judged else {}
    exercises = {
        item.id: {
            "score": row.mark(item.id).score,
            "max_score": item.points,
            "mistakes": result.mistakes,
            "message": result.message,
            "lines": result.lines,
            "kind": result.kind,
            "carried_from": result.carried_from,
        }
        for item in row.items
        if (result := results.get(item.id))
    }
    questions = {
        item.id: {
            "score": row.mark(item.id).score,
            "max_score": item.points,
            "comment": row.mark(item.id).comment,
            "marker": row.mark(item.id).marker,
            "rubric": [{"item": text, "marks": marks, "met": met} for text, marks, met in row.mark(item.id).rubric],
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
        "adjustment": row.points,
        "reason": row.adjustment.reason,
        "group": submission.group,
        "needs_look": row.needs_look,
        "notes": row.notes,
        "feedback": row.feedback,
        "exercises": exercises,
        "questions": questions,
    }
