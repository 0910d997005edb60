"""Filled-in copies of the released notebooks, for `make demo`, the benchmarks and the tests."""

import copy
import json
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

from grader.course import BUNDLED, EXERCISES, find_course
from grader.course.lessons import Lesson, Notebook, grading
from grader.course.manifest import read_toml
from grader.util.files import write_file

_STUB = re.compile(r" +# YOUR CODE HERE\n +raise NotImplementedError\(\)")
_SOLUTION = re.compile(r"### BEGIN SOLUTION\n(.*?)\n *### END SOLUTION", re.S)
_CUT_SHORT_AT = 5000  # characters


def filled_in(lesson: Lesson, answers: Mapping[str, str] | None = None) -> Notebook:
    """The released notebook, solved. `answers` replaces a function's body, or answers a question in words."""
    answers = answers or {}
    notebook = copy.deepcopy(lesson.release)
    for cell in notebook["cells"]:
        grade_id = grading(cell).get("grade_id", "")
        if grade_id in lesson.outline.questions:
            cell["source"] = answers.get(grade_id, cell["source"])
        elif grade_id in lesson.answer_cells:
            stubs = _STUB.findall(cell["source"])
            for stub, body in zip(stubs, _bodies(lesson, grade_id, answers), strict=True):
                cell["source"] = cell["source"].replace(stub, body, 1)
    return notebook


def write_example_class(folder: Path) -> None:
    """Write the bundled course's example class, with an untouched notebook, a damaged one, and an absent student."""
    example = read_toml(BUNDLED / EXERCISES / "example_class.toml")
    lesson = find_course().lesson(example["lesson"])
    files = {student: json.dumps(filled_in(lesson, answers)) for student, answers in example["students"].items()}
    first_file = next(iter(files.values()))
    files["untouched"] = json.dumps(lesson.release)
    files["cut_short"] = first_file[:_CUT_SHORT_AT]
    for student, text in files.items():
        write_file(folder / "submissions" / student / f"{lesson.name}.ipynb", text)
    write_file(folder / "roster.csv", "\n".join(["id", *files, "no_show", ""]))


def _bodies(lesson: Lesson, grade_id: str, answers: Mapping[str, str]) -> list[str]:
    """What goes in place of an answer cell's stubs. A class has one stub in each method."""
    for name, body in answers.items():
        if lesson.cell_of.get(name) == grade_id:
            return [textwrap.indent(body.strip("\n"), "    ").rstrip()]
    return _SOLUTION.findall(lesson.answer_cells[grade_id])


if __name__ == "__main__":
    write_example_class(Path(sys.argv[1]))
