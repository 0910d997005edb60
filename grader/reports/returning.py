"""What goes back into the LMS: its grade file, and the feedback in bulk."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from grader.course.lessons import fenced
from grader.lms import SYSTEMS
from grader.lms.roster import Roster
from grader.lms.system import Feedback, Grade, zipped
from grader.reports.pages import answer_code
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
    return Feedback(one.student, one.label, one.own, one.lesson, pages[row.feedback], list(_blocks(row)))


def _blocks(row: FinalMark) -> Iterator[str]:
    """The feedback page as Markdown. All that a student or a marker wrote stands in code blocks."""
    total = (
        f"**{row.score:g} out of {row.max_score:g}.**"
        if row.judged
        else f"**No mark: this submission is {row.submission.status}.**"
    )
    total += " This total still waits for a manual mark." * bool(row.waiting)
    if row.submission.group:  # the LMS may show the file to every member, and their circumstances are their own
        total = f"**The group's work earns {row.earned:g} out of {row.max_score:g}.**" if row.judged else total
    yield f"# Feedback: {row.lesson.title if row.lesson else 'your submission'}\n\n{total}"
    if notes := (*row.remarks, *(() if row.submission.group else row.circumstances)):
        yield fenced("\n".join(notes))
    for item in row.items if row.judged and row.lesson else ():
        assert row.judged and row.lesson
        mark, result = row.mark(item.id), row.judged.results.get(item.id)
        parts = [f"## {item.id}: {'not marked yet' if mark.score is None else f'{mark.score:g}'} / {item.points:g}"]
        if result:
            parts += [fenced(code, "python") for code in filter(None, [answer_code(row, item.id)])]
            parts.append(fenced(result.message))
            if result.attempted and result.score < item.points:
                parts.append("\n".join(f"- {state}: {label} ({points:g})" for label, points, state in result.criteria))
            if mark.by_hand is not None:
                parts.append("Your instructor set this mark by hand.")
        if mark.outdated and not result:
            parts.append("The mark, and what follows, were given to an earlier version of this answer.")
        if mark.rubric:
            parts.append(
                "\n".join(f"- {'met' if met else 'not met'} ({marks:g}): {text}" for text, marks, met in mark.rubric)
            )
        if comment := row.mark(row.lesson.cell_of.get(item.id, item.id)).comment:
            parts.append(f"**Your instructor:**\n\n{fenced(comment)}")
        yield "\n\n".join(parts)
