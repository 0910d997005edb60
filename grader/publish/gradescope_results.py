"""The results.json that Gradescope reads, and which parts of it a student sees at once."""

import json
import re
from pathlib import Path
from typing import Any

from grader.course import Course
from grader.course.lessons import Lesson
from grader.intake.values import Submission
from grader.intake.work import Exercises
from grader.marking.results import Judged
from grader.util.files import write_file

_Fields = dict[str, Any]

_NOTHING = "No notebook could be graded. Mend it, and hand in the .ipynb file."
_LOOK = "This mark may be wrong, so ask your instructor to look at it."
_HELD_BACK = "Your file was read. You will see your marks and feedback when your instructor publishes them."
_AFTER_PUBLISHED = "after_published"


def write_results(
    root: Path, course: Course, submission: Submission | None, judged: Judged | None, *, hold_back: bool = False
) -> None:
    """Write the file. There is no submission if no file held the lesson, and without verdicts nothing to hold back."""
    (lesson,) = course.lessons.values()
    results = _results(lesson, submission, judged)
    if hold_back and submission and judged:
        results = _held_back(results, receipt=_receipt(lesson, submission, judged))
    write_file(root / "results" / "results.json", json.dumps(results, indent=1))


def _results(lesson: Lesson, submission: Submission | None, judged: Judged | None) -> _Fields:
    """The results, with everything visible."""
    tests = []
    score = 0.0
    notes = [_NOTHING]
    if judged:
        notes = list(judged.notes)
        for test in lesson.tests:
            result = judged.results[test.id]
            score += result.score
            tests.append(_test(test.id, result.message, score=result.score, out_of=test.points))
    if submission:
        notes += submission.notes

    needs_look = bool(submission and submission.needs_look) or bool(judged and judged.needs_look)
    if needs_look:  # Gradescope has no flags. A failed test of no marks stands out, to the student and the instructor.
        notes.insert(0, _LOOK)
        tests.insert(0, _notice("Needs a look", "\n".join(notes), is_problem=True))
    return {
        "score": round(score, 2),
        "output": "\n".join(notes),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"needs_look": needs_look},
    }


def _held_back(results: _Fields, *, receipt: _Fields) -> _Fields:
    """The results with only the receipt in sight. Gradescope shows no total while any test waits to be published.

    The notes go into a test, since they quote the student's errors, and only a test's output is sure to be hidden.
    """
    tests = list(results["tests"])
    if results["output"] and not results["extra_data"]["needs_look"]:  # else the flag's test has them
        tests.append(_notice("Notes", results["output"], is_problem=False))
    hidden = [test | {"visibility": _AFTER_PUBLISHED} for test in tests]
    return results | {
        "output": receipt["output"],
        "visibility": _AFTER_PUBLISHED,
        "stdout_visibility": "hidden",
        "tests": [receipt, *hidden],
    }


def _receipt(lesson: Lesson, submission: Submission, judged: Judged) -> _Fields:
    """What the student is told at once. It comes from the text of their files, and not from what their code did."""
    problems = []
    for test in lesson.tests:
        if judged.results[test.id].failure == "syntax error":
            problems.append(f"The code for {test.id} is not valid Python.")
        elif test.exercise and not _has_an_answer(test.exercise, lesson, judged):
            problems.append(f"No answer to {test.exercise} was found.")
    output = "\n".join([_HELD_BACK, *problems, *submission.notes])
    return _notice("Your file", output, is_problem=bool(problems) or submission.needs_look)


def _has_an_answer(exercise: str, lesson: Lesson, judged: Judged) -> bool:
    """Whether the student's code gives the name a meaning of its own: as a function, a class or an import."""
    exercises = Exercises([lesson.outline])
    class_or_import = re.compile(rf"^[ \t]*(class +|from .* import .*\b){re.escape(exercise)}\b", re.M)
    for source in (*judged.code, *judged.modules.values()):
        if exercise in exercises.attempted_in(source):
            return True
        if class_or_import.search(source) and not exercises.is_released(source):
            return True
    return False


def _notice(name: str, output: str, *, is_problem: bool) -> _Fields:
    """A test that is worth no marks, and only says something."""
    return _test(name, output, score=0, out_of=0) | {"status": "failed" if is_problem else "passed"}


def _test(name: str, output: str, *, score: float, out_of: float) -> _Fields:
    return {
        "name": name,
        "score": score,
        "max_score": out_of,
        "status": "passed" if score == out_of else "failed",
        "output": output,
        "output_format": "text",
        "visibility": "visible",
    }
