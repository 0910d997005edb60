"""Which of a notebook's statements to run. It goes by the names that each binds and uses, and runs nothing."""

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)

Position = tuple[int, int]  # a statement's cell, and its index there


@dataclass(frozen=True)
class Statement:
    """One of a cell's top-level statements."""

    cell: int  # the lesson's set-up has negative numbers
    index: int
    node: ast.stmt
    provided: bool  # part of one of the course's demos, checks or tests
    as_in_setup: bool = False  # the lesson's set-up has the same statement

    @property
    def position(self) -> Position:
        return self.cell, self.index

    @property
    def is_setup(self) -> bool:
        return self.cell < 0

    @property
    def is_students(self) -> bool:
        return not self.is_setup and not self.provided

    @cached_property
    def binds(self) -> set[str]:
        """The notebook's names that it gives a value."""
        return _binds(self.node)

    @property
    def may_bind_anything(self) -> bool:
        """Whether it is `from x import *` or `%run`, whose names only the other file shows."""
        match self.node:
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                return True
            case ast.Expr(ast.Call(ast.Attribute(attr="run_line_magic"), [ast.Constant("run"), *_])):
                return True
        return False

    @cached_property
    def uses(self) -> set[str]:
        """The notebook's names that it reads, now or when a function that it defines is called."""
        return _uses(self.node)

    @cached_property
    def declares_global(self) -> set[str]:
        """The notebook's names that a function in it may give a value."""
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.Global):
                names.update(node.names)
        return names

    @property
    def is_constant(self) -> bool:
        """Whether it assigns a number, a string or the like, which nothing can change in place."""
        return isinstance(self.node, _ASSIGNMENTS) and isinstance(self.node.value, ast.Constant)

    @property
    def is_stub(self) -> bool:
        """Whether it defines a function, or a class of them, that has not been written."""
        nodes = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        bodies = [effective_body(node) for node in nodes if isinstance(node, ast.FunctionDef)]
        return bool(bodies) and all(body and gives_up(body[0]) for body in bodies)


def needed_names(names: Iterable[str], statements: Sequence[Statement]) -> set[str]:
    """These names, those that their definitions use, and so on."""
    needed = set(names)
    while True:
        count = len(needed)
        for statement in statements:
            if statement.binds & needed:
                needed |= statement.uses
        if len(needed) == count:
            return needed


def ways_to_change(names: set[str], statements: Sequence[Statement]) -> set[str]:
    """The names through which a statement may change one of these without binding it.

    They are the variables that can change in place, as in `settings.update(...)`, and the functions that reach them.
    """
    ways: set[str] = set()
    for statement in statements:
        if isinstance(statement.node, _ASSIGNMENTS) and not statement.is_constant:
            ways |= statement.binds & names
    definitions = [statement for statement in statements if isinstance(statement.node, DEFINITIONS)]
    while True:
        count = len(ways)
        for definition in definitions:
            if definition.uses & ways or definition.declares_global & names:
                ways |= definition.binds
        if len(ways) == count:
            return ways


def statements_to_run(
    statements: Sequence[Statement], exercises: Collection[str], essentials_only: bool
) -> list[Statement]:
    """The student's statements, and of the course's demos only those that make a name that an answer needs."""
    kept = [statement for statement in statements if not statement.provided]
    while True:
        suppliers = _suppliers(statements, kept, exercises)
        new = [statement for statement in suppliers if statement not in kept]
        if not new:
            break
        kept += new
    if essentials_only:
        kept = _essentials(kept, exercises)
    return _in_order(kept)


def effective_body(function: ast.FunctionDef) -> list[ast.stmt]:
    """A function's statements, without its docstring, `...` and `pass`."""
    return [node for node in function.body if not _does_nothing(node)]


def gives_up(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in ast.dump(node)


def _suppliers(
    statements: Sequence[Statement], kept: Sequence[Statement], exercises: Collection[str]
) -> list[Statement]:
    """The demos' statements that make a name which an answer needs before any kept statement makes it."""
    needed = needed_names(exercises, kept)
    made = set(exercises)
    last_early_use: dict[str, Position] = {}
    for statement in _in_order(kept):
        if statement.binds & needed:
            last_early_use |= dict.fromkeys(statement.uses - made, statement.position)
        made |= statement.binds

    def supplies(demo: Statement) -> bool:
        lacking = demo.binds & last_early_use.keys()
        return any(name not in made or demo.position < last_early_use[name] for name in lacking)

    return [statement for statement in statements if statement.provided and supplies(statement)]


def _essentials(statements: Sequence[Statement], exercises: Collection[str]) -> list[Statement]:
    """The set-up, and what the answers need, without any loop. `from x import *` may bind any name, so it stays."""
    brief = [statement for statement in statements if not isinstance(statement.node, ast.While | ast.For)]
    needed = needed_names(exercises, brief)
    return [
        statement
        for statement in brief
        if statement.binds & needed or statement.is_setup or isinstance(statement.node, ast.ImportFrom)
    ]


def _in_order(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda statement: statement.position)


def _binds(root: ast.AST) -> set[str]:
    """The names that some code binds in its own scope."""
    match root:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {root.name}
        case ast.alias():
            return {root.asname or root.name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()):
            return {root.id}
        case ast.Lambda() | ast.comprehension():
            return set()
    return set().union(*map(_binds, ast.iter_child_nodes(root)))


def _uses(root: ast.AST) -> set[str]:
    """The names that some code reads, less the variables of the functions in it."""
    if isinstance(root, ast.Name):
        return _names([root], ast.Load)
    if not isinstance(root, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        return set().union(*map(_uses, ast.iter_child_nodes(root)))
    nodes = list(ast.walk(root))
    read = _names(nodes, ast.Load)
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local = _names(nodes, ast.Store) | parameters
    in_the_signature = _names(ast.walk(root.args), ast.Load)  # a default is the notebook's, whatever its name
    return (read - local) | in_the_signature


def _names(nodes: Iterable[ast.AST], context: type) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _does_nothing(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)
