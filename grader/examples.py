"""Filled-in copies of the released notebooks, for `make demo`, the benchmarks and the tests."""

import copy
import json
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

from coursekit._files import write_file
from grader.course import find_course
from grader.lessons import Lesson, Notebook, grading

_STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"
_POOLED = "z = W_out @ W_in[context_ids].mean(dim=0)\n"
_CLASS = {
    "right": {},
    "summed": {"average_context": "return W_in[context_ids].sum(dim=0)"},
    "no_minus": {"cbow_forward": f"{_POOLED}return F.log_softmax(z, dim=0)[target_id]"},
    "unstable": {"log_softmax": "return logits - logits.exp().sum().log()"},
    "python_float": {"cbow_forward": f"{_POOLED}return -F.log_softmax(z, dim=0)[target_id].item()"},
    "unrecognised": {"cbow_forward": f"{_POOLED}return -F.log_softmax(z / 2.5, dim=0)[target_id]"},
}
_WRITTEN = "'Dog ____ man' and 'man ____ dog' have the same mean in step 1, and the later steps see only h."


def filled_in(lesson: Lesson, answers: Mapping[str, str] | None = None) -> Notebook:
    """The released notebook, solved. `answers` replaces a function's body, or answers a question in words."""
    notebook, answers = copy.deepcopy(lesson.release), answers or {}
    for cell in notebook["cells"]:
        grade_id = grading(cell).get("grade_id", "")
        if grade_id in lesson.outline.questions:
            cell["source"] = answers.get(grade_id, cell["source"])
        elif grade_id in lesson.answer_cells:
            solution = lesson.answer_cells[grade_id].partition("### BEGIN SOLUTION\n")[2].partition("    ### END")[0]
            own = next((body for name, body in answers.items() if f"def {name}(" in cell["source"]), None)
            body = solution if own is None else textwrap.indent(own.strip("\n"), "    ")
            cell["source"] = cell["source"].replace(_STUB, body.rstrip())
    return notebook


def write_example_class(folder: Path) -> None:
    """Each student is named for what they hand in."""
    lesson = find_course().lesson("02_forward")
    files = {
        name: json.dumps(filled_in(lesson, {"what_the_bag_loses": _WRITTEN, **answers}))
        for name, answers in _CLASS.items()
    }
    files |= {"untouched": json.dumps(lesson.release), "cut_short": files["right"][:5000]}
    for name, text in files.items():
        write_file(folder / "submissions" / name / "02_forward.ipynb", text)
    write_file(folder / "roster.csv", "\n".join(["id", *files, "no_show", ""]))


if __name__ == "__main__":
    write_example_class(Path(sys.argv[1]))
