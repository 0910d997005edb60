"""Run a notebook as a kernel would. Then make allowances that a kernel would not, and try the answers once more."""

import builtins
import os
import types
from collections.abc import Callable, Sequence
from itertools import groupby

from checker.observe import describe_error, ran_out_of_memory
from checker.outcome import Task
from grader.execution.child.branches import one_sided_branches
from grader.execution.child.denials import Denials
from grader.execution.child.parsing import numbered_cells, parse_notebook
from grader.execution.child.plan import DEFINITIONS, Statement, statements_to_run
from grader.execution.child.references import References
from grader.execution.child.shell import Shell
from grader.execution.child.state import InterpreterState
from grader.execution.child.tries import Tries
from grader.execution.child.unreached import UnreachedCode
from grader.execution.protocol import (
    Activity,
    Began,
    Event,
    InCell,
    InStatement,
    Job,
    NotDefined,
    Note,
    OutOfMemory,
    Starting,
    Tidying,
    Unreached,
)


class NotebookRunner:
    """One run of one notebook. The shell calls `before_statement` and `after_statement` as it goes."""

    def __init__(
        self, shell: Shell, job: Job, state: InterpreterState, denials: Denials, report: Callable[[Event], None]
    ) -> None:
        self._shell = shell
        self._job = job
        self._state = state
        self._denials = denials
        self._report = report
        self._namespace = shell.user_ns
        self._tests = set(job.tests)
        self._cells = numbered_cells(job)
        self._statements = parse_notebook(job, shell, report)
        self._plan = statements_to_run(self._statements, _answer_names(job), job.essentials_only)
        self._references = References(job.stand_ins)
        self._tries = Tries(job, shell, self._plan, self._references, state=state, denials=denials, report=report)

        self._activity: Activity = Starting()
        self._pending: dict[int, Statement] = {}  # what is left of the present cell, by index
        self._definitions: dict[str, object] = {}  # the last function or module under each name
        self._too_early: list[Statement] = []  # they used a name that was not defined yet
        self._cut_off: list[Statement] = []  # by an error above them in their cell
        self._may_have_patched = False  # then tidying may change how an answer behaves

    def run(self) -> None:
        self._report_unreached_code()
        self._report_one_sided_branches()
        self._run_from_the_top()
        self._run_what_was_cut_off()
        self._run_what_came_too_early()
        self._tidy()
        self._tries.at_end()

    def on_check(self, function: object) -> None:
        """The student's own call of `check`, which is a place to try that exercise."""
        for name in self._job.tasks:
            if function is self._namespace.get(name) or getattr(function, "__name__", None) == name:
                self._tries.at_check(name, function)
                self._report(Began(self._activity))

    def before_statement(self, index: int) -> bool:
        """Whether this statement of the present cell is to be run."""
        statement = self._pending.pop(index, None)
        if statement is None:
            return False
        self._current = statement
        self._activity = InStatement(*statement.position)
        would_replace_an_answer = statement.is_stub and statement.binds <= self._definitions.keys()
        if would_replace_an_answer:
            return False
        self._report(Began(self._activity))
        is_students = statement.is_students and not statement.as_in_setup
        if not statement.is_setup and not isinstance(statement.node, DEFINITIONS):
            self._tries.note_side_effects()
            self._may_have_patched |= is_students
        self._denials.begin(self._tries.depending_on(statement), is_students=is_students)
        return True

    def after_statement(self, error: BaseException | None) -> None:
        self._state.after_statement()
        self._references.bind(self._namespace)
        for name, value in list(self._namespace.items()):
            is_a_definition = callable(value) or isinstance(value, types.ModuleType)
            if is_a_definition and self._definitions.get(name) is not value:
                self._definitions[name] = value
                self._tries.defined_in[name] = self._current.cell
        if error is not None:
            self._handle_error(self._current, error)
        self._denials.end()

    def _report_unreached_code(self) -> None:
        unreached = UnreachedCode(self._statements, self._tests, self._cells)
        for name, task in self._job.tasks.items():
            parameter_count = len(task.cases[0]) if isinstance(task, Task) else None
            where = unreached.find(name, parameter_count)
            if where:
                self._report(Unreached(name, where))

    def _report_one_sided_branches(self) -> None:
        for statement, need, condition in one_sided_branches(self._plan):
            tests = self._tries.depending_on(statement)
            if tests and statement.is_students:
                self._denials.add(need, f"it depends on `if {condition}`, which has no `else`", tests)

    def _run_from_the_top(self) -> None:
        planned = {cell: list(statements) for cell, statements in groupby(self._plan, _cell_of)}
        tried_by = {provided.cell: provided.tries for provided in self._job.provided}
        for cell in self._cells:
            if cell == 0 and self._job.harnesses:
                self._state.after_setup()
            self._run(planned.get(cell, []))
            for name in tried_by.get(cell, ()):
                self._tries.at_check(name)

    def _run_what_was_cut_off(self) -> None:
        while self._cut_off:
            statements = self._cut_off
            self._cut_off = []
            self._run(statements)

    def _run_what_came_too_early(self) -> None:
        """The student may have run the cells in another order."""
        for statement in list(self._too_early):
            is_still_missing = statement.binds - self._namespace.keys()
            if is_still_missing or statement.binds & self._tests:
                self._run([statement])

    def _run(self, statements: Sequence[Statement]) -> None:
        for cell, in_the_cell in groupby(statements, _cell_of):
            self._pending = {
                statement.index: statement
                for statement in in_the_cell
                if InStatement(*statement.position) not in self._job.skipped
            }
            self._report(Began(InCell(cell)))
            self._shell.run_statements(self._cells[cell], self)
            self._tries.after_cell()

    def _handle_error(self, statement: Statement, error: BaseException) -> None:
        problem = describe_error(error)
        error_name = type(error).__name__
        if ran_out_of_memory(problem):  # it may still hold that memory, so another child must go on
            self._report(OutOfMemory())
            os._exit(1)
        for name in statement.binds & self._tests:
            self._report(NotDefined(name, why=f"Defining it raised {problem}"))

        was_denied = self._denials.add_error(error)
        if error_name == "NameError":  # which also comes of skipping the demos
            self._too_early.append(statement)
        elif not was_denied:  # the student's own kernel left the cell here too
            self._cut_off += self._pending.values()
            self._pending = {}

        is_unremarkable = error_name in ("NameError", "NotImplementedError", *self._job.expected_errors)
        if statement.is_students and not is_unremarkable:
            self._report(Note(f"A statement raised {problem.rstrip('.')}. The rest of the notebook was run."))

    def _tidy(self) -> None:
        self._report(Began(Tidying()))
        self._restore_names()
        self._note_repeated_answers()
        if self._may_have_patched:
            self._tries.note_side_effects()
        if self._tries.has_more_to_try():  # it is slow in a forked child, which has to copy each page that it reads
            self._state.restore()

    def _restore_names(self) -> None:
        """Give every name back the last function or module that it held. That includes `sum` and `max`."""
        for name, value in list(self._namespace.items()):
            hides_a_builtin = not callable(value) and callable(getattr(builtins, name, None))
            if hides_a_builtin and not name.startswith("_"):
                del self._namespace[name]
        for name, value in self._definitions.items():
            if self._namespace.get(name) is not value and not name.startswith("_"):
                self._namespace[name] = value
                self._report(Note(f"{name} was given a plain value later on. Its earlier meaning was used."))

    def _note_repeated_answers(self) -> None:
        written = [getattr(statement.node, "name", None) for statement in self._plan if not statement.is_stub]
        for name in self._job.tests:
            if written.count(name) > 1 and name not in self._job.harnesses:
                self._report(Note(f"{name} is written more than once, and the best one counts."))


def _answer_names(job: Job) -> list[str]:
    """The tests, and the names through which their harnesses reach the student's code."""
    names = list(job.tests)
    for harness in job.harnesses.values():
        names += harness.answers
    return names


def _cell_of(statement: Statement) -> int:
    return statement.cell
