"""grades.csv and results.json. Other programs read both, so each may gain fields, and must lose or rename none.

A new column of grades.csv is a line in `_columns`, and a new field of results.json is a line in one of the
functions that end in `_fields`.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from grader.course.lessons import Item
from grader.marking.results import Result
from grader.scoring.changes import Change
from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Mark
from grader.util.spreadsheets import Value, csv_text

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for an older encoding
_RESULTS_FORMAT = 1


def csv_for_excel(table: Iterable[Iterable[Value]]) -> str:
    return BYTE_ORDER_MARK + csv_text(table)


# grades.csv


@dataclass(frozen=True)
class _Column:
    """One column of grades.csv. A value of None is an empty cell."""

    heading: str
    value: Callable[[FinalMark], Value]


def grades_csv(final_marks: Sequence[FinalMark]) -> str:
    """A table with a row for each submission."""
    columns = _columns(_grade_ids(final_marks))
    table: list[list[Value]] = [[column.heading for column in columns]]
    for final in final_marks:
        table.append([column.value(final) for column in columns])
    return csv_for_excel(table)


def _columns(grade_ids: Sequence[str]) -> list[_Column]:
    """The columns, from left to right."""
    return [
        _Column("student", lambda final: final.submission.student.id),
        _Column("name", lambda final: final.submission.student.name),
        _Column("lesson", lambda final: final.submission.lesson),
        _Column("status", lambda final: final.submission.status),
        _Column("score", lambda final: final.score),
        _Column("max_score", lambda final: final.max_score),
        _Column("waiting_for_manual_marks", lambda final: "yes" if final.waiting else None),
        _Column("submitted_at", _submitted_at),
        _Column("late", lambda final: "yes" if final.lateness.late else None),
        _Column("days_late", lambda final: final.lateness.days or None),
        _Column("late_penalty", lambda final: final.lateness.penalty or None),
        *(_column_of_marks(grade_id) for grade_id in grade_ids),
        _Column("notes", lambda final: " ".join(final.notes)),
        _Column("adjustment", lambda final: final.points or None),
        _Column("excused", lambda final: "yes" if final.excused else None),
    ]


def _column_of_marks(grade_id: str) -> _Column:
    return _Column(grade_id, lambda final: final.mark(grade_id).score if final.judged else None)


def _submitted_at(final: FinalMark) -> str | None:
    time = final.submission.label.time
    return time.isoformat(sep=" ", timespec="seconds") if time else None


def _grade_ids(final_marks: Sequence[FinalMark]) -> list[str]:
    """The cells that carry marks, lesson by lesson. An id that two lessons share comes once."""
    grade_ids = []
    for final in sorted(final_marks, key=lambda final: final.submission.lesson):
        grade_ids += [item.id for item in final.items]
    return list(dict.fromkeys(grade_ids))


# results.json


def results_json(final_marks: Sequence[FinalMark], notes: Sequence[str], changes: Sequence[Change]) -> str:
    """One JSON object, with each submission on a line of its own."""
    class_fields = {
        "format": _RESULTS_FORMAT,
        "notes": notes,
        "changes": [_change_fields(change) for change in changes],
    }
    opening = json.dumps(class_fields).removesuffix("}")
    submissions = ",\n".join(json.dumps(_submission_fields(final)) for final in final_marks)
    return f'{opening}, "submissions": [\n{submissions}\n]}}\n'


def _change_fields(change: Change) -> dict[str, Any]:
    return {
        "student": change.student,
        "lesson": change.lesson,
        "from": change.before,
        "to": change.after,
        "why": change.why,
    }


def _submission_fields(final: FinalMark) -> dict[str, Any]:
    exercises = {}
    questions = {}
    if final.lesson and final.judged:
        for item in final.items:
            result = final.judged.results.get(item.id)
            if result:
                exercises[item.id] = _exercise_fields(item, final.mark(item.id), result)
        for question in final.lesson.questions:
            questions[question.id] = _question_fields(question, final.mark(question.id))

    submission = final.submission
    return {
        "student": submission.student.id,
        "name": submission.student.name,
        "lesson": submission.lesson,
        "status": submission.status,
        "score": final.score,
        "max_score": final.max_score,
        "waiting": [item.id for item in final.waiting],
        "late": final.lateness.late,
        "days_late": final.lateness.days,
        "late_penalty": final.lateness.penalty,
        "adjustment": final.points,
        "reason": final.adjustment.reason,
        "group": submission.group,
        "excused": final.excused,
        "needs_look": final.needs_look,
        "notes": final.notes,
        "feedback": final.feedback,
        "exercises": exercises,
        "questions": questions,
    }


def _exercise_fields(test: Item, mark: Mark, result: Result) -> dict[str, Any]:
    return {
        "score": mark.score,
        "max_score": test.points,
        "mistakes": result.mistakes,
        "message": result.message,
        "lines": result.lines,
        "kind": result.kind,
        "carried_from": result.carried_from,
    }


def _question_fields(question: Item, mark: Mark) -> dict[str, Any]:
    return {
        "score": mark.score,
        "max_score": question.points,
        "comment": mark.comment,
        "marker": mark.marker,
        "rubric": [{"item": item.text, "marks": item.points, "met": item.met} for item in mark.rubric],
    }
