"""Gradescope: write the autograder's zip. What it writes when it runs is in gradescope_results.py."""

import io
import zipfile
from importlib.metadata import requires
from pathlib import Path

from grader.course import PACKAGE, Course
from grader.errors import UsageError
from grader.publish.course_files import Files, read_files, students_code, under, whole_course
from grader.util.files import write_file

_SCRIPTS = Path(__file__).with_name("gradescope_files")
_CODE_SUFFIXES = (".py", ".html", ".js", ".json")
_EXECUTABLE = 0o100755
_ORDINARY = 0o100644
_HOLD_BACK_FILE = "hold-back"  # run_autograder looks for it


def write_autograder(course: Course, name: str, path: Path, *, hold_back: bool = False) -> float:
    """Write the zip for a lesson: a course of that one lesson, beside our packages. Returns its automatic marks."""
    lesson = course.lesson(name)
    is_somebody_elses = path.exists() and not _is_autograder(path)
    if path.suffix.lower() != ".zip" or is_somebody_elses:
        raise UsageError(f"{path} must be a new .zip file, or an earlier autograder.")

    files = _graders_code() | students_code(course) | whole_course(course, [lesson])
    files["requirements.txt"] = _lines(_requirements(course))
    files["packages.txt"] = _lines(course.manifest.students_packages)
    if hold_back:
        files[_HOLD_BACK_FILE] = b"While this file is here, students see no marks until those are published.\n"
    # As text, since bash cannot run the line ends of a checkout on Windows.
    scripts = {
        script.name: script.read_text(encoding="utf-8").encode() for script in _SCRIPTS.iterdir() if script.is_file()
    }

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in (files | scripts).items():
            info = zipfile.ZipInfo(member)
            info.external_attr = (_EXECUTABLE if member in scripts else _ORDINARY) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    write_file(path, packed.getvalue())
    return sum(test.points for test in lesson.tests)


def _graders_code() -> Files:
    """This package, without the course that is bundled in it."""
    code = [path for path in PACKAGE.rglob("*") if path.suffix in _CODE_SUFFIXES]
    ours = [path for path in code if not path.is_relative_to(PACKAGE / "bundled")]
    return under("grader", read_files(PACKAGE, ours))


def _requirements(course: Course) -> list[str]:
    """What the grader needs, and what the lessons do."""
    ours = [line for line in requires("cbow-course") or () if "extra ==" not in line]
    return list(dict.fromkeys([*ours, *course.manifest.handout.requirements]))


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _is_autograder(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"run_autograder", "grader/authoring.py"} <= set(archive.namelist())
