"""Which of the student's lines feed an expression."""

import ast

from checker.backends.categories import INT
from checker.search.edits.tables import loaded_table
from checker.search.trace import Trace
from checker.search.trees import called, is_read, nodes_in, root_name


def suspects_behind(node: ast.AST, trace: Trace) -> list[ast.AST]:
    """An expression whose value is wrong and the lines that feed it, likeliest first, without the routine ones."""
    feeders = _feeders(node, trace)
    candidates = [node, *map(_telling_part, feeders)]
    suspects = [candidate for candidate in candidates if not is_routine(candidate) and candidate not in trace.confirmed]
    if not suspects:
        return [feeders[0] if feeders else node]
    nearest, *others = suspects
    # Of a long chain, the first line to go astray says more than the last but one.
    others.sort(key=lambda suspect: (trace.category(suspect) == INT, trace.program.line_order(suspect)))
    return [nearest, *others]


def writers(name: ast.Name, trace: Trace) -> list[ast.stmt]:
    """The lines that gave a variable its value, last first. For a helper's name they are its `return`s that ran."""
    if not is_read(name):
        return []
    if not trace.is_local(name):
        return _returns_of(name.id, trace)
    program = trace.program
    reader = program.statement(name)
    found = []
    for node in reversed(program.suspects):
        if not isinstance(node, ast.stmt) or node is reader:
            continue
        is_earlier = program.definition_of[node] is program.definition_of[name] and node.lineno <= reader.lineno
        if is_earlier and name.id in written_by(node):
            found.append(node)
    return found


def written_by(statement: ast.AST) -> set[str | None]:
    """The variables that a statement assigns to, or may change by calling a method."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return {root_name(statement.value.func)}
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return set()
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    names: set[str | None] = set()
    for target in targets:
        items = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
        names.update(root_name(item) for item in items)
    return names


def is_routine(node: ast.AST) -> bool:
    """Whether an expression only starts a container or takes a size. Such a line is seldom the one at fault."""
    if isinstance(node, ast.Constant | ast.Name | ast.Dict):
        return True
    if isinstance(node, ast.Tuple | ast.List):
        return all(is_routine(item) for item in node.elts)
    if isinstance(node, ast.ListComp):
        return isinstance(node.elt, ast.Constant)
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List)
    table = loaded_table()
    if called(node) in table.routine_calls or called(node) in table.size_calls:
        return True
    inner = getattr(node, "value", None)  # the `x.shape` of `x.shape[0]`
    return any(isinstance(part, ast.Attribute) and part.attr in table.size_attributes for part in (node, inner))


def _feeders(node: ast.AST, trace: Trace) -> list[ast.AST]:
    """The statements that an expression depends on, nearest first. A variable that held a right value ends a chain."""
    found = [node]
    for reader in found:  # the list grows as it is read
        for name in nodes_in(reader, ast.Name):
            if name not in trace.confirmed and not trace.is_cleared(name):
                found += [writer for writer in writers(name, trace) if writer not in found]
    return found[1:]


def _returns_of(helper: str, trace: Trace) -> list[ast.stmt]:
    program = trace.program
    found: list[ast.stmt] = []
    for node in program.suspects:
        is_in_helper = program.definition_of[node].name == helper
        if is_in_helper and isinstance(node, ast.Return) and node.value in trace.categories:
            found.append(node)
    return found


def _telling_part(statement: ast.AST) -> ast.AST:
    """The part of a statement to point at: its value, unless the fault may as well lie in its target."""
    if isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], ast.Subscript):
        return statement.value
    if isinstance(statement, ast.Return) and statement.value:
        return statement.value
    return statement
