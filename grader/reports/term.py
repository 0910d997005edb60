"""`cbow total`: a term's marks, with a row for each student and a column for each assignment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.errors import UsageError
from grader.lms.sheets import Value, csv_text
from grader.lms.text import fold, name_words
from grader.reports.tables import BYTE_ORDER_MARK
from grader.scoring.final_mark import FinalMark

_START = ["student", "name", "total", "max_total"]


def require_new_or_ours(path: Path) -> None:
    if path.exists() and not path.read_bytes().startswith((BYTE_ORDER_MARK + ",".join(_START)).encode()):
        raise UsageError(f"{path} exists, and is not a total as `cbow total` wrote it. Give --out another file.")


def term_csv(columns: Mapping[str, Sequence[FinalMark]], strays: Sequence[FinalMark]) -> tuple[str, str]:
    """The table, and a summary. `strays` are the rows for lessons that their assignment did not ask for."""
    students: dict[str, dict[str, FinalMark]] = defaultdict(dict)
    for column, rows in columns.items():
        for row in rows:
            if column in students[person := _person(row)]:
                raise UsageError(f"Two students of {column} go by {person}, and cannot be told apart.")
            students[person][column] = row
    out_of = {column: max(row.max_score for row in rows) for column, rows in columns.items()}
    table: list[list[Value]] = [[*_START, *columns, "notes"]]
    unfinished, unasked = 0, defaultdict(list)
    for row in strays:
        unasked[_person(row)].append(f"{row.submission.lesson} was not asked for, and is not counted.")
    for person, own in sorted(students.items()):
        excused = [column for column, row in own.items() if row.enrolment and row.enrolment.excused]
        marks = {column: own[column].score if column in own else None for column in columns if column not in excused}
        notes = [f"{column}: {note}." for column in columns if (note := _note(own.get(column)))]
        notes += [*_counted_twice(own), *unasked[person]]
        unfinished += bool(notes)
        name = next(filter(None, (row.submission.student.name for row in own.values())), "")
        total, most = round(sum(filter(None, marks.values())), 2), sum(out_of[column] for column in marks)
        table.append([person, name, total, most, *(marks.get(column, "EX") for column in columns), " ".join(notes)])
    said = f"{len(students):,} students and {len(columns):,} assignments. {unfinished:,} totals have a note to read."
    return BYTE_ORDER_MARK + csv_text(table), said


def _counted_twice(own: Mapping[str, FinalMark]) -> Iterator[str]:
    """As with a copy of a graded folder."""
    first: dict[tuple[str, str], str] = {}
    for column, row in own.items():
        if (
            row.judged
            and (earlier := first.setdefault((row.submission.lesson, row.submission.upload), column)) != column
        ):
            yield f"{earlier} and {column} count the same file."


def _person(row: FinalMark) -> str:
    """What stays the same from folder to folder. Moodle numbers its participants anew for each assignment."""
    student, enrolment = row.submission.student, row.enrolment
    if not (enrolment.renumbered if enrolment else row.submission.label.system == "moodle"):
        return student.id
    emails = (fold(alias) for alias in (enrolment.aliases if enrolment else ()) if "@" in alias)
    return next(emails, " ".join(name_words(student.name)) or student.id)


def _note(row: FinalMark | None) -> str:
    if not row:
        return "not in this folder"
    if row.enrolment and row.enrolment.excused:
        return "excused"
    if not row.judged:
        return row.submission.status
    return ", and ".join(["waits for a manual mark"] * bool(row.waiting) + ["needs a look"] * row.needs_look)
