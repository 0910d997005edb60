"""What goes back into the LMS: its grade file, and the feedback in bulk."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from grader.lms import SYSTEMS
from grader.lms.roster import Roster
from grader.lms.system import Feedback, Grade, zipped
from grader.reports.feedback import feedback_blocks
from grader.reports.summary import listed
from grader.scoring.final_mark import FinalMark

FEEDBACK_ZIP = "feedback.zip"


def lms_files(
    rows: Sequence[FinalMark], pages: Mapping[str, str], roster: Roster
) -> tuple[dict[str, str | bytes], list[str]]:
    """The files by name, and notes on whom they leave out. The LMS has one column, for the sum of these rows."""
    by_student = defaultdict(list)
    for row in (row for row in rows if row.submission.status != "missing"):
        by_student[row.submission.student.id].append(row)
    systems = Counter(row.submission.label.system for row in rows if row.submission.label.system in SYSTEMS)
    system = SYSTEMS.get(roster.system) or SYSTEMS.get(max(sorted(systems), key=systems.__getitem__, default=""))
    if not system or not by_student:
        return {}, []

    files: dict[str, str | bytes] = {}
    notes, name = [], f"{system.name}.csv"
    out_of = sum({row.submission.lesson: row.max_score for row in rows}.values())
    if roster.grade_column is not None:
        marked = [(one, _grade(by_student.get(one.student.id, []), out_of)) for one in roster.enrolled]
        grades = [(one, grade) for one, grade in marked if grade and not one.excused]
        files[name] = system.grade_file(roster, grades)
        notes += listed(
            f"Excused, and so left out of {name}", [one.student.id for one, grade in marked if grade and one.excused]
        )
        if any(not one.out_of for one, _ in grades):
            notes.append(f"The roster gives no maximum, so the marks in {name} are out of {out_of:g}.")
        above = [one.student.id for one, grade in grades if system.capped and grade.score > grade.max_score]
        notes += listed(f"Cut down to the maximum in {name}, since the LMS skips a grade above it", above)
    elif system.imports:
        notes.append(f"No {name} was written. {roster.problem or 'It needs the export from that LMS as --roster.'}")

    members = {
        one: system.feedback_file([_feedback(row, pages) for row in own], roster) for one, own in by_student.items()
    }
    if any(members.values()):
        files[FEEDBACK_ZIP] = zipped(dict(filter(None, members.values())))
        notes += listed(
            f"Not in {FEEDBACK_ZIP}, so send their pages yourself", [one for one in members if not members[one]]
        )
    return files, notes


def _grade(rows: Sequence[FinalMark], out_of: float) -> Grade | None:
    scores = [row.score for row in rows if row.score is not None]
    comments = " ".join(mark.comment for row in rows for mark in row.marks.values() if mark.comment)
    return Grade(sum(scores), out_of, comments, any(row.waiting for row in rows)) if scores else None


def _feedback(row: FinalMark, pages: Mapping[str, str]) -> Feedback:
    one = row.submission
    return Feedback(one.student, one.label, one.own, one.lesson, pages[row.feedback], feedback_blocks(row))
