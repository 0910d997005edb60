"""Gradescope: write the autograder's zip, and, inside it, write the results."""

import io
import json
import zipfile
from importlib.metadata import requires
from pathlib import Path

from grader.course import PACKAGE, Course
from grader.errors import UsageError
from grader.intake.values import Submission
from grader.marking.results import Judged
from grader.publish.handout import course_files, coursekit_code, read_files
from grader.util.files import write_file

_SCRIPTS = PACKAGE / "publish" / "gradescope_files"
_NOTHING = "No notebook could be graded. Mend it, and hand in the .ipynb file."
_LOOK = "This mark may be wrong, so ask your instructor to look at it."


def write_autograder(course: Course, name: str, path: Path) -> float:
    """The zip is a course of one lesson, with this package beside it. Returns its automatic marks."""
    lesson = course.lesson(name)
    if path.suffix.lower() != ".zip" or path.exists() and not _is_autograder(path):
        raise UsageError(f"{path} must be a new .zip file, or an earlier autograder.")
    code = (one for pattern in ("*.py", "*.html", "*.js", "*.json") for one in PACKAGE.rglob(pattern))
    ours = (one for one in code if one.relative_to(PACKAGE).parts[0] not in ("exercises", "bundled"))
    files = read_files("grader", ours, PACKAGE) | coursekit_code() | course_files(course, [lesson])
    needed = (line for line in requires("cbow-course") or () if "extra ==" not in line)
    files |= {"requirements.txt": "\n".join([*needed, ""]).encode()}
    # As text, since bash cannot run the line ends of a checkout on Windows.
    scripts = {one.name: one.read_text(encoding="utf-8").encode() for one in _SCRIPTS.iterdir() if one.is_file()}

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, data in (files | scripts).items():
            info = zipfile.ZipInfo(member)
            info.external_attr = (0o100755 if member in scripts else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    write_file(path, packed.getvalue())
    return sum(test.points for test in lesson.tests)


def write_results(root: Path, course: Course, submission: Submission | None, judged: Judged | None) -> None:
    (lesson,) = course.lessons.values()
    marked = [(test, judged.results[test.id]) for test in lesson.tests] if judged else []
    tests = [_test(test.id, one.score, test.points, one.score == test.points, one.message) for test, one in marked]
    notes = [*(judged.notes if judged else [_NOTHING]), *(submission.notes if submission else ())]
    # Gradescope has no flags. A failed test of no marks stands out, to the student and to the instructor.
    if needs_look := any(one.needs_look for one in (submission, judged) if one):
        notes.insert(0, _LOOK)
        tests.insert(0, _test("Needs a look", 0, 0, False, "\n".join(notes)))
    results = {
        "score": round(sum(one.score for _, one in marked), 2),
        "output": "\n".join(notes),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"needs_look": needs_look},
    }
    write_file(root / "results" / "results.json", json.dumps(results, indent=1))


def _test(name: str, score: float, out_of: float, passed: bool, output: str) -> dict[str, object]:
    status = "passed" if passed else "failed"
    shown = {"output": output, "output_format": "text", "visibility": "visible"}
    return {"name": name, "score": score, "max_score": out_of, "status": status, **shown}


def _is_autograder(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"run_autograder", "grader/authoring.py"} <= set(archive.namelist())
