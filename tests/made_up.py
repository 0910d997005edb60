"""Made-up submissions and marks, for testing the rules of scoring without running anybody's code."""

from datetime import datetime

from support import FORWARD

from grader.assignment import Adjustment, Deadline
from grader.intake.values import Submission
from grader.lms.labels import Label, Student
from grader.lms.roster import Enrolment
from grader.marking.results import Judged
from grader.scoring.final_mark import final_mark
from grader.scoring.lateness import Timing
from grader.scoring.values import Entry, Mark

EXERCISE = "cbow_forward"  # 8 of the lesson's 20 marks
QUESTION = "what_the_bag_loses"  # 2 of them
DUE = datetime(2027, 1, 31, 12)
TEN_PERCENT = Deadline(DUE, percent_a_day=10)
NO_DEADLINE = Deadline()


def entry(student="ann", *, status="graded", upload="first", time=None, system="plain", late=False, **more):
    label = Label(system, student, time=time, late=late)
    submission = Submission(
        Student(student, student.title()), FORWARD.name, status, origin="x.ipynb", label=label, upload=upload, **more
    )
    return Entry(submission, slug=student, fingerprint=f"code of {upload}" if status == "graded" else None)


def enrolled(student="ann", aliases=(), **more):
    return Enrolment(Student(student), line=2, cells=(), aliases=aliases, **more)


def final(work=None, *, marks=None, deadline=NO_DEADLINE, enrolment=None, **adjusted):
    """The final mark for work that earns 18 of 20, but for the cells in `marks`."""
    work = work or entry()
    earned = {test.id: Mark(automatic=test.points) for test in FORWARD.tests}
    earned[QUESTION] = Mark(automatic=0.0)
    return final_mark(
        work,
        lesson=FORWARD,
        judged=Judged(code=(), results={}, notes=(), needs_look=False) if work.fingerprint else None,
        marks=earned | (marks or {}),
        timing=Timing(work.submission, deadline, Adjustment(work.slug, **adjusted), enrolment),
    )
