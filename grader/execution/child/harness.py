"""Put the lesson's own version of a test's harness in place of the notebook's, for as long as the test is tried."""

import __future__

import linecache
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from checker.calling import keeping_state
from checker.observe import undisturbed
from grader.execution.protocol import Harness


class HarnessKeeper:
    """The lesson's definitions for one notebook. Outside a try, the student's code has no name for them."""

    def __init__(self, notebook: dict[str, Any]) -> None:
        self._notebook = notebook
        self._defined: dict[str, dict[str, Any]] = {}  # what each statement binds, by its text

    @contextmanager
    def in_place(self, harness: Harness) -> Iterator[None]:
        """A block in which the harness's names mean what they mean in the lesson."""
        students = {name: self._notebook[name] for name in harness.names if name in self._notebook}
        try:
            for statement in harness.statements:
                values = self._values(statement)
                self._notebook.update({name: values[name] for name in harness.names if name in values})
            yield
        finally:
            for name in harness.names:
                self._notebook.pop(name, None)
            self._notebook.update(students)

    def _values(self, statement: str) -> dict[str, Any]:
        """Run a statement, once for all tries. A function that it defines finds the answers in the notebook."""
        if statement not in self._defined:
            filename = f"<lesson {hash(statement)}>"
            linecache.cache[filename] = (len(statement), None, f"{statement}\n".splitlines(keepends=True), filename)
            values = self._defined[statement] = {}
            with suppress(Exception), keeping_state(), undisturbed():  # it may need what only a student's kernel has
                code = compile(statement, filename, "exec", flags=__future__.annotations.compiler_flag)
                exec(code, self._notebook, values)
        return self._defined[statement]
