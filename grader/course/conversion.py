"""What nbgrader's own code makes of a course's source, and the call of converter.py that gets it."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cattrs

from grader.course.lessons import Notebook
from grader.errors import UsageError

_log = logging.getLogger(__name__)

CONFIG = "nbgrader_config.py"

# As in the command itself: jsonschema would spend a second on this grammar, which no notebook's schema uses.
_START = (
    "import runpy, sys; sys.modules['rfc3987_syntax'] = None; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)


@dataclass(frozen=True)
class Rules:
    """What a course's config says about grading."""

    seconds: float | None = None  # for one cell; None for no limit
    skip_tag: str = ""  # a cell with this tag is not run
    ignored_stderr: str = ""  # a regular expression for output on stderr that costs no marks
    not_applied: Sequence[str] = ()  # the options that would change stock nbgrader's marks, and do not change ours


@dataclass(frozen=True)
class ConvertedNotebook:
    """One notebook of an assignment, with the course's header and footer."""

    name: str  # without ".ipynb"
    source: Notebook  # with the solutions and the hidden tests
    release: Notebook
    has_autotests: bool = False
    is_damaged: bool = False  # its file cannot be read, and so it has no cells here


@dataclass(frozen=True)
class ConvertedAssignment:
    """One folder of a course's source."""

    name: str
    folder: str
    notebooks: Sequence[ConvertedNotebook]  # in the order in which they run
    files: Sequence[str]  # the paths of all else that is handed out
    students_own: Sequence[str]  # those of them of which the student's version counts
    problem: str = ""  # why nbgrader refuses it


@dataclass(frozen=True)
class Conversion:
    """A whole course."""

    course_id: str = ""
    rules: Rules = Rules()
    assignments: Sequence[ConvertedAssignment] = ()
    problem: str = ""  # why there are none


def convert(root: Path, *, with_autotests_of: str | None = None) -> Conversion:
    """Convert every assignment, and leave the AUTOTEST lines as they are. Or convert one, and write those too."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path if path),
        "PYTHONDONTWRITEBYTECODE": "1",  # or a module that the config imports would leave a file in the course
        "PYTHONHASHSEED": "0",  # as for students' code, so that a set is in one order for both
    }
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "conversion.json"
        command = [sys.executable, "-c", _START, "grader.course.converter", str(root), str(result)]
        done = subprocess.run(
            [*command, with_autotests_of] if with_autotests_of else command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        _log.debug("nbgrader read %s, and said: %s", root, done.stderr or "nothing")
        if result.is_file():
            conversion = cattrs.structure(json.loads(result.read_bytes()), Conversion)
        else:
            conversion = Conversion(problem=done.stderr.strip().rpartition("\n")[2] or "nbgrader was stopped")
    if conversion.problem:
        raise UsageError(f"{root} cannot be read as an nbgrader course: {conversion.problem.removesuffix('.')}.")
    return conversion
