"""Find code that a student wrote for an exercise, and that a call of the exercise may never reach.

It matters only if the exercise turns out to earn nothing. Then the student is told, and the work is flagged.
"""

import ast
import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from grader.execution.child.plan import Statement, effective_body, gives_up, needed_names
from grader.execution.protocol import Whereabouts

Body = list[ast.stmt]


class UnreachedCode:
    """One notebook's statements, and what they show of each exercise. `cells` has each cell's text, by its number."""

    def __init__(self, statements: Sequence[Statement], exercises: Collection[str], cells: Mapping[int, str]) -> None:
        self._exercises = exercises
        self._cells = cells
        self._students = [statement for statement in statements if statement.is_students]
        self._lessons = [statement for statement in statements if not statement.is_students]
        self._functions = list(_functions_with_cells(self._students))

    def find(self, name: str, parameter_count: int | None) -> Whereabouts | None:
        """Where there is such code for this exercise, if anywhere."""
        bodies = [effective_body(function) for _, function in self._functions if function.name == name]
        if any(_defines(body, name) for body in bodies):
            return "inside"

        home_cells = {cell for cell, function in self._functions if function.name == name}
        bodies = self._unfinished_helpers(home_cells) or bodies
        if any(_has_code_below_the_raise(body) for body in bodies):
            return "below"

        is_elsewhere = (
            any(not all(map(gives_up, body)) for body in bodies)
            or self._has_code_beside_the_stub(name)
            or self._is_quoted(name, home_cells)
            or self._is_misnamed(name, parameter_count)
        )
        return "elsewhere" if is_elsewhere else None

    def _unfinished_helpers(self, cells: Collection[int]) -> list[Body]:
        """The bodies that still give up, of the other functions in these cells.

        A class or a loop is tried through a function that the lesson provides, and its stubs stand in the same cell.
        """
        helpers = [function for cell, function in self._functions if cell in cells]
        bodies = [effective_body(function) for function in helpers if function.name not in self._exercises]
        return [body for body in bodies if any(map(gives_up, body))]

    def _has_code_beside_the_stub(self, name: str) -> bool:
        stub_cells = {statement.cell for statement in self._students if name in statement.binds and statement.is_stub}
        return any(statement.cell in stub_cells and not statement.is_stub for statement in self._students)

    def _is_quoted(self, name: str, home_cells: Collection[int]) -> bool:
        """Whether its `def` stands in a comment, or under a magic."""
        other_cells = [source for cell, source in self._cells.items() if cell not in home_cells]
        return any(re.search(rf"\bdef {name} *\(", source) for source in other_cells)

    def _is_misnamed(self, name: str, parameter_count: int | None) -> bool:
        """Whether a function that nothing uses has a name like this one, or as many parameters."""
        for function in self._unused_functions:
            if len(function.args.args) == parameter_count or difflib.get_close_matches(name, [function.name.lower()]):
                return True
        return False

    @cached_property
    def _unused_functions(self) -> list[ast.FunctionDef]:
        """Those of the student's that neither an answer nor the lesson uses.

        A changed copy of one that the lesson gave counts too: the student may have corrected it in place.
        """
        used = needed_names(self._exercises, self._students)
        given = {}
        for statement in self._lessons:
            used |= statement.binds | statement.uses
            if statement.is_setup and isinstance(statement.node, ast.FunctionDef):
                given[statement.node.name] = statement.node

        def is_unused(function: ast.FunctionDef) -> bool:
            if function.name in given:
                return ast.dump(function) != ast.dump(given[function.name])
            return function.name not in used

        written = [statement.node for statement in self._students if isinstance(statement.node, ast.FunctionDef)]
        return list(filter(is_unused, written))


def _functions_with_cells(statements: Sequence[Statement]) -> Iterator[tuple[int, ast.FunctionDef]]:
    """Every `def` at any depth, with the number of its cell."""
    for statement in statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.FunctionDef):
                yield statement.cell, node


def _defines(body: Body, name: str) -> bool:
    return any(getattr(node, "name", None) == name for node in body)


def _has_code_below_the_raise(body: Body) -> bool:
    return any(map(gives_up, body[:-1]))
