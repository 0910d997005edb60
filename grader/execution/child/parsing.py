"""Split a job's cells into statements, and report each cell that is not valid Python."""

import re
from collections.abc import Callable, Iterator

from checker.observe import describe_error
from grader.execution.child.plan import DEFINITIONS, Statement
from grader.execution.child.shell import Shell
from grader.execution.child.versions import may_be_newer_syntax
from grader.execution.protocol import Began, Denied, Event, InCell, Job, NotDefined, Note

_LONGEST_LINE = 100


def numbered_cells(job: Job) -> dict[int, str]:
    """Every cell to run. The lesson's own set-up comes first, in case the student has moved or deleted it."""
    return dict(enumerate([*job.setup, *job.code], start=-len(job.setup)))


def parse_notebook(job: Job, shell: Shell, report: Callable[[Event], None]) -> list[Statement]:
    provided_cells = {provided.cell for provided in job.provided}
    demos = f"\n{job.demos}\n"
    in_the_setup: set[str] = set()  # the text of its statements
    statements = []
    for cell, source in numbered_cells(job).items():
        if InCell(cell) in job.skipped:
            continue
        report(Began(InCell(cell)))
        try:
            tree, python = shell.parse(source)
        except Exception as error:
            for event in _about_an_invalid_cell(job, cell, source, error):
                report(event)
            continue
        lines = python.split("\n")
        for index, node in enumerate(tree.body):
            text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            # A demo's statements are skipped in a cell that the student has added to, as well.
            may_be_skipped = cell >= 0 and not isinstance(node, DEFINITIONS) and not text.startswith("check(")
            is_from_a_demo = may_be_skipped and f"\n{text}\n" in demos
            if cell < 0:
                in_the_setup.add(text)
            is_provided = cell in provided_cells or is_from_a_demo
            statements.append(Statement(cell, index, node, provided=is_provided, as_in_setup=text in in_the_setup))
    return statements


def _about_an_invalid_cell(job: Job, cell: int, source: str, error: Exception) -> Iterator[Event]:
    description = describe_error(error)
    line = (getattr(error, "text", None) or "").strip()[:_LONGEST_LINE]
    problem = f"is not valid Python ({description}), at: {line}"
    yield Note(f"A cell was left out, because it {problem}")
    tests = sorted(set(re.findall(r"def +(\w+)", source)).intersection(job.tests))
    if isinstance(error, SyntaxError) and may_be_newer_syntax(error):
        yield Denied("version", f"a newer Python may read `{line}`", tests)
    for name in tests:
        yield NotDefined(name, why=f"Its cell {problem}", invalid_cell=cell)
