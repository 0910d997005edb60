"""Find code that asks which machine it is on, and has no way to go on here. Such code is denied without any error."""

import ast
import re
from collections.abc import Iterator, Sequence

from grader.execution.child.plan import Statement
from grader.execution.protocol import Need

_QUESTIONS: dict[Need, re.Pattern[str]] = {
    "device": re.compile(r"\b(cuda|gpu|mps|xpu|accelerator)\b", re.I),
    "version": re.compile(r"\bsys\.version|\bversion_info\b|\bpython_version|\.__version__\b"),
    "system": re.compile(r"\b(sys\.platform|sys\.modules|platform\.system|os\.name)\b"),
}


def need_asked_about(code: str) -> Need | None:
    """The side of the machine that some code asks about, if any."""
    for need, question in _QUESTIONS.items():
        if question.search(code):
            return need
    return None


def one_sided_branches(statements: Sequence[Statement]) -> Iterator[tuple[Statement, Need, str]]:
    """Each `if` on the machine that has no `else`, and that alone gives a name its value, returns or raises.

    It comes as its statement, what it asks about, and its condition.
    """
    for statement in statements:
        for branch in ast.walk(statement.node):
            if not isinstance(branch, ast.If) or _has_an_else(branch):
                continue
            condition = ast.unparse(branch.test)
            need = need_asked_about(condition)
            if need and _cannot_be_done_without(branch, statements):
                yield statement, need, condition


def _has_an_else(branch: ast.If) -> bool:
    match branch.orelse:
        case [ast.If() as next_branch]:
            return _has_an_else(next_branch)
    return bool(branch.orelse)


def _cannot_be_done_without(branch: ast.If, statements: Sequence[Statement]) -> bool:
    if isinstance(branch.body[-1], ast.Return | ast.Raise):
        return True
    inside = set(ast.walk(branch))
    only_bound_inside = set(map(_name_bound_by, inside))
    for statement in statements:
        only_bound_inside -= {_name_bound_by(node) for node in ast.walk(statement.node) if node not in inside}
    return any(only_bound_inside)


def _name_bound_by(node: ast.AST) -> str:
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.FunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name
        case ast.arg():
            return node.arg
    return ""
