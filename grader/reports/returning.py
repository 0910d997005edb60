"""What goes back into the LMS: its grade file, and the feedback in bulk."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from grader.lms import SYSTEMS
from grader.lms.roster import Roster
from grader.lms.system import Caution, Feedback, Grade, System, zipped
from grader.reports.feedback import feedback_blocks, feedback_page
from grader.reports.summary import listed
from grader.scoring.final_mark import FinalMark

_FEEDBACK_ZIP = "feedback.zip"

_ByStudent = Mapping[str, Sequence[FinalMark]]  # by id


@dataclass(frozen=True)
class ForLms:
    """The files that go back into the LMS."""

    files: Mapping[str, str | bytes] = field(default_factory=dict)  # by name
    notes: Sequence[str] = ()  # on whom they leave out, and on a file that could not be made


def lms_file_names() -> list[str]:
    """The name of every file that a run may write, for any LMS."""
    return [_FEEDBACK_ZIP, *(system.grade_file_name for system in SYSTEMS.values())]


def lms_files(final_marks: Sequence[FinalMark], pages: Mapping[str, str], roster: Roster) -> ForLms:
    """The grade file and the zip of feedback. The LMS has one column, for the sum of each student's `final_marks`.

    `pages` are the feedback pages, by their paths.
    """
    by_student = defaultdict(list)
    for final in final_marks:
        if final.submission.status != "missing":
            by_student[final.submission.student.id].append(final)
    system = _system_in_use(final_marks, roster)
    if not system or not by_student:
        return ForLms()

    max_scores = {final.submission.lesson: final.max_score for final in final_marks}
    grades = _grade_file(system, roster, by_student, out_of=sum(max_scores.values()))
    feedback = _feedback_zip(system, roster, by_student, pages)
    to_excuse = [final.submission.student.id for final in final_marks if _is_not_excused_in_lms(final)]
    notes = listed("Excused in the adjustments, so excuse them in the LMS too", list(dict.fromkeys(to_excuse)))
    notes += [*grades.notes, *feedback.notes]
    return ForLms({**grades.files, **feedback.files}, notes)


def _is_not_excused_in_lms(final: FinalMark) -> bool:
    return final.excused and final.enrolment is not None and not final.enrolment.excused


def _system_in_use(final_marks: Sequence[FinalMark], roster: Roster) -> System | None:
    """The roster's LMS, or else the one that most files came from. Between equals, the first by name."""
    if roster.system in SYSTEMS:
        return SYSTEMS[roster.system]
    counts = Counter(final.submission.label.system for final in final_marks)
    seen = sorted(counts.keys() & SYSTEMS.keys())
    if not seen:
        return None
    commonest = max(seen, key=lambda name: counts[name])
    return SYSTEMS[commonest]


def _grade_file(system: System, roster: Roster, by_student: _ByStudent, *, out_of: float) -> ForLms:
    """The file that the LMS's gradebook imports. It can be made only from that LMS's own export."""
    name = system.grade_file_name
    if roster.grade_column is None:
        if not system.imports:
            return ForLms()
        why = roster.problem or system.how_to_export
        return ForLms(notes=[f"No {name} was written. {why}"])

    grades = []
    excused = []
    cut_down = []
    for enrolment in roster.enrolled:
        student = enrolment.student.id
        grade = _grade(by_student.get(student, []), out_of)
        if grade is None:
            continue
        if any(final.excused for final in by_student[student]):
            excused.append(student)
            continue
        grades.append((enrolment, grade))
        if system.capped and grade.score > grade.max_score:
            cut_down.append(student)

    notes = listed(f"Excused, and so left out of {name}", excused)
    if any(not enrolment.out_of for enrolment, _ in grades):
        notes.append(f"The roster gives no maximum, so the marks in {name} are out of {out_of:g}.")
    notes += listed(f"Cut down to the maximum in {name}, since the LMS skips a grade above it", cut_down)
    labels = [final.submission.label for final in chain.from_iterable(by_student.values())]
    notes += [_worded(caution) for caution in system.cautions(roster, grades, labels)]
    return ForLms({name: system.grade_file(roster, grades)}, notes)


def _worded(caution: Caution) -> str:
    """A caution as a note. It names every student, since the instructor may have to visit each one in the LMS."""
    return f"{caution.text}: {', '.join(caution.students)}." if caution.students else caution.text


def _grade(final_marks: Sequence[FinalMark], out_of: float) -> Grade | None:
    """The sum of one student's final marks. None if none of their work was graded."""
    scores = [final.score for final in final_marks if final.score is not None]
    if not scores:
        return None
    comments = []
    for final in final_marks:
        comments += [mark.comment for mark in final.marks.values() if mark.comment]
    waiting = any(final.waiting for final in final_marks)
    return Grade(score=sum(scores), max_score=out_of, comments=comments, waiting=waiting)


def _feedback_zip(system: System, roster: Roster, by_student: _ByStudent, pages: Mapping[str, str]) -> ForLms:
    """The zip that the LMS hands out to the students, unless it can reach none of them."""
    if not system.takes_feedback:
        return ForLms()
    feedback = {}
    for student, final_marks in by_student.items():
        feedback[student] = [_feedback(final, pages[final.feedback]) for final in final_marks]
    files = system.feedback_files(feedback, roster)

    # Where a marker has told a group's members apart, no one page is true of them all.
    versions = Counter(file.name for file in set(files.values()) if file)
    members = {}
    left_out = []
    for student, file in files.items():
        if file and versions[file.name] == 1:
            members[file.name] = file.content
        else:
            left_out.append(student)
    notes = listed(f"Not in {_FEEDBACK_ZIP}, so send their pages yourself", left_out)
    return ForLms({_FEEDBACK_ZIP: zipped(members)} if members else {}, notes)


def _feedback(final: FinalMark, page: str) -> Feedback:
    submission = final.submission
    return Feedback(
        student=submission.student,
        label=submission.label,
        own=submission.own,
        lesson=submission.lesson,
        page=page,
        shared_page=feedback_page(final, shared=True) if submission.group else page,
        text=feedback_blocks(final),
    )
