"""What the terminal shows after a run."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from pathlib import Path

from grader.assignment import LessonChoice
from grader.lms import SYSTEMS
from grader.scoring.changes import Change
from grader.scoring.final_mark import FinalMark
from grader.util.text import printable

_PRINTED_ROWS = 40
_ID_WIDTH = 30
_LISTED_STUDENTS = 10


@dataclass(frozen=True)
class FinishedRun:
    """What a run of `grade`, `forget` or `export` came to."""

    folder: Path
    final_marks: Sequence[FinalMark]
    changes: Sequence[Change]
    notes: Sequence[str]  # on the class as a whole
    for_lms: Sequence[str]  # the names of the files that go back into the LMS
    heading: str  # of the LMS's column, where the roster has several
    choice: LessonChoice
    earlier_lessons: tuple[str, ...]  # those that were expected before this run
    headline: str = ""  # what the command did, where the marks do not show it


@dataclass(frozen=True)
class WrittenSheets:
    """What a run of `sheets` came to."""

    folder: Path
    answers: int
    pages: Sequence[Path]
    set_aside: Sequence[Path]  # where the earlier sheets went that somebody had typed into
    needs_export: bool = False  # another attempt has come to count, and its answers are on no sheet yet


def summary(run: FinishedRun) -> str:
    """A table of the first marks, what the instructor should know, where the files are, and what changed."""
    lines = [
        *([run.headline, ""] if run.headline else []),
        *_table(run.final_marks),
        "",
        *_new_lessons(run),
        *run.notes,
        *_deadlines(run.final_marks),
        *_doubts_on_lateness(run.final_marks),
        *_counts(run),
        *_files(run),
        *_advice_on_uploading(run),
    ]
    if run.changes:
        lines += ["", f"Changed since the last run: {len(run.changes):,}"]
        lines += [f"  {change}" for change in run.changes]
    return "\n".join(map(printable, lines))


def sheets_summary(sheets: WrittenSheets) -> str:
    """Where the marking pages are, and what to do once they are filled in."""
    folder = shlex.quote(str(sheets.folder))
    lines = []
    if sheets.needs_export:
        lines.append(f"Another attempt now counts for some. For their answers, first run `cbow export {folder}`.")
    if not sheets.pages:
        return "\n".join(lines) or "No written answer waits for a mark."
    lines += [f"An earlier sheet had marks typed into it, and is now {path}" for path in sheets.set_aside]
    lines.append(f"{sheets.answers:,} answers to mark. Each page has a CSV file beside it.")
    lines += [f"Marking page: {path}" for path in sheets.pages]
    lines.append(f"Then: cbow export {folder} --marks marker-*.csv")
    return "\n".join(lines)


def listed(what: str, students: Sequence[str]) -> list[str]:
    """One note that names the first of these students, or no note if there are none."""
    if not students:
        return []
    names = ", ".join(students[:_LISTED_STUDENTS])
    if len(students) > _LISTED_STUDENTS:
        names += f" and {len(students) - _LISTED_STUDENTS:,} more"
    return [f"{what}: {names}."]


def _table(final_marks: Sequence[FinalMark]) -> list[str]:
    """The first final marks, in aligned columns."""
    rows = [["student", "lesson", "score", ""]]
    for final in final_marks[:_PRINTED_ROWS]:
        student = final.submission.student.id[:_ID_WIDTH]
        rows.append([student, final.submission.lesson, _score(final), _remarks(final)])
    lines = _aligned(rows)
    if len(final_marks) > _PRINTED_ROWS:
        lines.append(f"... and {len(final_marks) - _PRINTED_ROWS:,} more in grades.csv")
    return lines


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with each cell padded to the width of its column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def _score(final: FinalMark) -> str:
    """The score, with a star if it waits for a person. Work that has none shows its status."""
    if final.score is None:
        return final.submission.status
    star = "*" if final.waiting else ""
    return f"{final.score:g}/{final.max_score:g}{star}"


def _remarks(final: FinalMark) -> str:
    """The listed mistakes that were found, and whatever else stands out, each just once."""
    results = final.judged.results.values() if final.judged else ()
    remarks: list[str] = []
    for result in results:
        remarks += result.mistakes
    if results and not any(result.attempted for result in results):
        remarks.append("not attempted")
    if final.excused:
        remarks.append("excused")
    if final.lateness.late:
        remarks.append("late")
    if final.needs_look:
        remarks.append("needs a look")
    return ", ".join(dict.fromkeys(remarks))


def _new_lessons(run: FinishedRun) -> list[str]:
    """One line, if the run was the first to infer which lessons were set, or changed them."""
    lessons = run.choice.expected
    is_as_first_told = run.choice.named and not run.earlier_lessons
    if not lessons or lessons == run.earlier_lessons or is_as_first_told:
        return []
    subject = "The lesson is" if len(lessons) == 1 else "The lessons are"
    replaced = f", in place of {' and '.join(run.earlier_lessons)}" if run.earlier_lessons else ""
    return [f"{subject} taken to be {' and '.join(lessons)}{replaced}. To change that, give --lesson."]


def _deadlines(final_marks: Sequence[FinalMark]) -> list[str]:
    """A line for each lesson that has a due date or a late penalty."""
    deadlines = {final.submission.lesson: final.deadline for final in final_marks}
    lines = []
    for lesson, deadline in deadlines.items():
        if not deadline.due and not deadline.percent_a_day:
            continue
        due = f"is due {deadline.due:%Y-%m-%d %H:%M}" if deadline.due else "has no due date"
        grace = f", after {deadline.grace_minutes:g} minutes of grace" if deadline.grace_minutes else ""
        lines.append(f"{lesson} {due}, and a day late costs {deadline.percent_a_day:g}%{grace}.")
        if deadline.due and any(_has_time_with_zone(final) for final in final_marks):
            lines.append(f"That date is in {timezone(deadline.due.utcoffset() or timedelta(0))}.")
    return lines


def _has_time_with_zone(final: FinalMark) -> bool:
    """Whether the due date's zone matters. A time without one is compared with it as on a wall clock."""
    time = final.submission.label.time
    return time is not None and time.tzinfo is not None


def _doubts_on_lateness(final_marks: Sequence[FinalMark]) -> list[str]:
    """Each doubt just once, with the students whom it concerns."""
    students_by_doubt = defaultdict(list)
    for final in final_marks:
        if final.lateness.doubt:
            students_by_doubt[final.lateness.doubt].append(final.submission.student.id)
    lines = []
    for doubt, students in students_by_doubt.items():
        lines += listed(f"{doubt} This concerns", students)
    return lines


def _counts(run: FinishedRun) -> list[str]:
    """How many submissions have each status, need a look, and wait for a mark."""
    statuses = Counter(final.submission.status for final in run.final_marks)
    counts = [f"{count:,} {status}" for status, count in statuses.items()]
    flagged = sum(1 for final in run.final_marks if final.needs_look)
    if flagged:
        counts.append(f"{flagged:,} need a look")
    lines = [", ".join(counts) + "."]
    waiting = sum(1 for final in run.final_marks if final.waiting)
    if waiting:
        where = shlex.quote(str(run.folder))
        lines.append(f"* {waiting:,} still wait for a manual mark: `cbow sheets {where}`, or `cbow review {where}`.")
    return lines


def _files(run: FinishedRun) -> list[str]:
    """Where the run's files are, and which column of the LMS they fill."""
    lines = [
        f"Grades: {run.folder / 'grades.csv'}",
        f"Class report: {run.folder / 'report.html'}",
        f"Feedback: {run.folder / 'feedback'}",
    ]
    lines += [f"For the LMS ({' + '.join(run.choice.summed)}): {run.folder / name}" for name in run.for_lms]
    if run.heading and run.for_lms:
        lines.append(f'The grades go into the column "{run.heading}".')
    return lines


def _advice_on_uploading(run: FinishedRun) -> list[str]:
    """A line for each way in which uploading the grade file could cost marks."""
    has_penalties = any(final.lateness.penalty for final in run.final_marks)
    lines = []
    for system in SYSTEMS.values():
        if system.grade_file_name in run.for_lms:
            lines.append(system.how_to_upload)
            lines.append(system.late_policy if has_penalties else "")
    return [line for line in lines if line]
