"""What each expression gave in one failing call. That says which edits are worth a try."""

import ast
from collections import Counter
from functools import cached_property

from checker.backends import array_backend
from checker.backends.categories import CODE, UNKNOWN, Category
from checker.search.program import Program
from checker.search.trees import is_read, nodes_in

Variables = dict[str, Category]


class Trace:
    """The record of one call of a program. `tracer.trace_call` fills it in."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.categories: dict[ast.AST, Category] = {}  # of the first value of each expression that was reached
        self.axes: dict[ast.AST, int] = {}  # how many that value had, if there was one
        self.finished: list[ast.AST] = []  # in the order of their first values; then those that an error cut short
        self.visits: Counter[ast.AST] = Counter()
        self.confirmed: set[ast.AST] = set()  # the expressions that gave one of the reference's values
        self.variables_at: dict[ast.AST, Variables] = {}  # those seen by the time that an expression began
        self.all_variables: Variables = {}

        self.error: BaseException | None = None
        self.raised_at: ast.AST | None = None
        self.not_finite_at: ast.AST | None = None  # the first operation that gave an infinity or a NaN
        self.argument_writers: list[ast.AST] = []  # the statements that changed an argument

        self._local_names = {definition: _bound_in(definition.tree) for definition in program.definitions}
        self._in_scope: dict[ast.AST, Variables] = {}

    def category(self, node: ast.AST) -> Category:
        return self.categories.get(node, UNKNOWN)

    def was_reached(self, node: ast.AST) -> bool:
        """Whether a node is an expression that began to be evaluated."""
        return node in self.categories

    def is_local(self, name: ast.Name) -> bool:
        """Whether a name is a parameter or a variable of the definition that it stands in."""
        return name.id in self._local_names[self.program.definition_of[name]]

    def is_cleared(self, node: ast.AST) -> bool:
        """Whether a node is a part of an expression that gave a right value."""
        return not self.confirmed.isdisjoint(self.program.ancestors(node))

    def variables(self, node: ast.AST, *categories: Category) -> list[str]:
        """The local variables of these categories that had a value when the node was reached.

        An attribute of `self` counts as one. Without any category, it gives all that hold data.
        """
        if node not in self._in_scope:
            local_names = self._local_names[self.program.definition_of[node]]
            seen = self._variables_near(node)
            self._in_scope[node] = {
                name: category for name, category in seen.items() if name.partition(".")[0] in local_names
            }
        in_scope = self._in_scope[node].items()
        if categories:
            return [name for name, category in in_scope if category in categories]
        return [name for name, category in in_scope if category is not CODE]

    @cached_property
    def unused(self) -> set[str]:
        """The local variables that no suspect reads."""
        names: set[str] = set().union(*self._local_names.values())
        for node in self.program.suspects:
            if isinstance(node, ast.Name) and is_read(node):
                names.discard(node.id)
        return names

    def notebook_arrays(self) -> list[ast.AST]:
        """Where the call read an array of the notebook's, which no case can have set."""
        reads: list[ast.AST] = []
        for node in self.categories:
            if isinstance(node, ast.Name) and not self.is_local(node):
                value = self.program.borrowed.get(node.id)
                if array_backend(value):
                    reads.append(node)
        return reads

    def _variables_near(self, node: ast.AST) -> Variables:
        """Those at the outermost part of a node that was reached, or else all."""
        for part in ast.walk(node):
            if part in self.variables_at:
                return self.variables_at[part]
        return self.all_variables


def _bound_in(tree: ast.AST) -> set[str]:
    """The names that a definition assigns to, or has as parameters."""
    assigned = {name.id for name in nodes_in(tree, ast.Name) if not is_read(name)}
    parameters = {parameter.arg for parameter in nodes_in(tree, ast.arg)}
    return assigned | parameters
