"""Filled-in copies of the released notebooks, for `make demo`, the benchmarks and the tests."""

import copy
import json
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

from grader.course import find_course
from grader.course.lessons import Lesson, Notebook, grading
from grader.util.files import write_file

_STUB = re.compile(r" +# YOUR CODE HERE\n +raise NotImplementedError\(\)")
_SOLUTION = re.compile(r"### BEGIN SOLUTION\n(.*?)\n *### END SOLUTION", re.S)
_POOLED = "z = W_out @ W_in[context_ids].mean(dim=0)\n"
_CLASS = {
    "right": {},
    "summed": {"average_context": "return W_in[context_ids].sum(dim=0)"},
    "no_minus": {"cbow_forward": f"{_POOLED}return F.log_softmax(z, dim=0)[target_id]"},
    "unstable": {"log_softmax": "return logits - logits.exp().sum().log()"},
    "python_float": {"cbow_forward": f"{_POOLED}return -F.log_softmax(z, dim=0)[target_id].item()"},
    "unrecognised": {"cbow_forward": f"{_POOLED}return -F.log_softmax(z / 2.5, dim=0)[target_id]"},
}
_WRITTEN = [
    "*Dog ____ man* and *man ____ dog* have the same mean in step 1, and the later steps see only $h$.",
    "Dog ____ man and man ____ dog have the same mean in step 1, and later steps see only h.",
    r"Since $h = \frac{1}{M} \sum_i W_\text{in}[c_i]$, swapping two context words changes nothing.",
    "The softmax is responsible, because it turns every score into a probability.",
    "Take *from Paris ____ to Rome* and *from Rome ____ to Paris*. I am not sure which step loses the difference.",
    "Averaging forgets the order. Once two contexts give one `h`, **no function of `h`** can tell them apart.",
]


def filled_in(lesson: Lesson, answers: Mapping[str, str] | None = None) -> Notebook:
    """The released notebook, solved. `answers` replaces a function's body, or answers a question in words."""
    notebook, answers = copy.deepcopy(lesson.release), answers or {}
    for cell in notebook["cells"]:
        grade_id = grading(cell).get("grade_id", "")
        if grade_id in lesson.outline.questions:
            cell["source"] = answers.get(grade_id, cell["source"])
        elif grade_id in lesson.answer_cells:
            solutions = _SOLUTION.findall(lesson.answer_cells[grade_id])  # a class has one in each method
            own = next((body for name, body in answers.items() if lesson.cell_of.get(name) == grade_id), None)
            bodies = solutions if own is None else [textwrap.indent(own.strip("\n"), "    ").rstrip()]
            for stub, body in zip(_STUB.findall(cell["source"]), bodies, strict=True):
                cell["source"] = cell["source"].replace(stub, body, 1)
    return notebook


def write_example_class(folder: Path) -> None:
    """Each student is named for what they hand in."""
    lesson = find_course().lesson("02_forward")
    files = {
        name: json.dumps(filled_in(lesson, {"what_the_bag_loses": written, **answers}))
        for (name, answers), written in zip(_CLASS.items(), _WRITTEN, strict=True)
    }
    files |= {"untouched": json.dumps(lesson.release), "cut_short": files["right"][:5000]}
    for name, text in files.items():
        write_file(folder / "submissions" / name / "02_forward.ipynb", text)
    write_file(folder / "roster.csv", "\n".join(["id", *files, "no_show", ""]))


if __name__ == "__main__":
    write_example_class(Path(sys.argv[1]))
