"""Gradescope: write the autograder's zip, and, inside it, turn a run of `cbow grade` into its results."""

import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from coursekit._files import write_file
from grader.course import COURSEKIT, PACKAGE, Course
from grader.errors import UsageError
from grader.handout import course_files, read_files

_SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
apt-get update
apt-get install -y python3 python3-venv libseccomp2
python3 -m venv venv
venv/bin/pip install "$(grep ^torch requirements.txt)" --index-url https://download.pytorch.org/whl/cpu
venv/bin/pip install -r requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
# Gradescope runs a copy of this file from /autograder. It also works where it was unpacked.
cd "$(dirname "$0")"
[ -f requirements.txt ] || cd source
python=venv/bin/python
[ -x "$python" ] || python=python3
exec "$python" -m grader.gradescope ..
"""


def write_autograder(course: Course, name: str, path: Path) -> float:
    """The zip is a course of one lesson, with this package beside it. Returns its automatic marks."""
    lesson = course.lesson(name)
    if path.suffix.lower() != ".zip" or path.exists() and not _is_autograder(path):
        raise UsageError(f"{path} must be a new .zip file, or an earlier autograder.")
    code = (one for pattern in ("*.py", "*.html") for one in PACKAGE.rglob(pattern))
    ours = (one for one in code if one.relative_to(PACKAGE).parts[0] not in ("exercises", "bundled"))
    files = read_files("grader", ours, PACKAGE) | read_files("coursekit", COURSEKIT.rglob("*.py"), COURSEKIT)
    files |= course_files(course, [lesson])
    needed = (line for line in requires("cbow-course") or () if "extra ==" not in line)
    files |= {"requirements.txt": "\n".join([*needed, ""]).encode()}
    scripts = {"setup.sh": _SETUP.encode(), "run_autograder": _RUN.encode()}

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, data in (files | scripts).items():
            info = zipfile.ZipInfo(member)
            info.external_attr = (0o100755 if member in scripts else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    write_file(path, packed.getvalue())
    return sum(test.points for test in lesson.tests)


def run_autograder(root: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        shutil.copytree(root / "submission", work / "class" / "you", symlinks=True)
        (work / "roster.csv").write_text("id\nyou\n")  # so that no file's name is taken for a student's
        command = [sys.executable, "-m", "grader", "grade", work / "class", "--out", work / "graded"]
        command += ["--roster", work / "roster.csv", "--allow-unconfined"]
        run = subprocess.run(command, capture_output=True, text=True)  # type: ignore[arg-type]
        if run.returncode == 0:
            results = _results(json.loads((work / "graded" / "results.json").read_bytes())["submissions"][0])
        elif "Found no submissions" in run.stderr:
            results = {"score": 0, "output": "No notebook was found. Hand in the .ipynb file.", "tests": []}
        else:
            raise SystemExit(run.stderr)  # our failure, which must not become a student's 0
    write_file(root / "results" / "results.json", json.dumps(results, indent=1))


def _results(submission: dict[str, Any]) -> dict[str, Any]:
    tests = [
        {
            "name": name,
            "score": result["score"],
            "max_score": result["max_score"],
            "status": "passed" if result["score"] == result["max_score"] else "failed",
            "output": result["message"],
            "output_format": "text",
            "visibility": "visible",
        }
        for name, result in submission["exercises"].items()
    ]
    notes = ["Your file could not be graded. Mend it, and hand it in again."] * (not tests) + submission["notes"]
    score = round(sum(test["score"] for test in tests), 2)
    return {"score": score, "output": "\n".join(notes), "output_format": "text", "tests": tests}


def _is_autograder(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "grader/gradescope.py" in archive.namelist()


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]).resolve())
