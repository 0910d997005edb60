"""Find the source of a function that has been defined, and refuse source that is not what ran."""

import ast
import dis
import linecache
from dataclasses import dataclass
from types import CodeType
from typing import Any

from checker.reach import nested_code
from checker.search.trees import statements

# The instructions that do not depend on what was compiled along with a function.
_STABLE_INSTRUCTIONS = ("BINARY", "INPLACE", "UNARY", "COMPARE", "LOAD_FAST", "LOAD_CONST", "LOAD_SMALL_INT")


@dataclass(frozen=True)
class Source:
    tree: Any  # a `def`, a `class`, or an assignment of a lambda
    lines: list[str]  # the whole cell or file


def find_source(code: CodeType, name: str, *, whole_class: bool) -> Source | None:
    """The source of a function, or of the class that it is a method of. A lambda is assigned to `name`."""
    lines = linecache.getlines(code.co_filename)
    try:
        module = ast.parse("".join(lines))
        compiled = compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    if not _holds(compiled, code):  # a file may have been edited since it ran
        return None

    for node in ast.walk(module):
        if whole_class:
            if isinstance(node, ast.ClassDef) and any(_defines(member, code) for member in node.body):
                return Source(node, lines)
        elif _defines(node, code):
            return Source(_named(node, name), lines)
    return None


def _holds(module: CodeType, code: CodeType) -> bool:
    """Whether a module has just one function of this name on this line, and that one does the same."""
    namesakes = []
    for candidate in nested_code(module):
        if candidate.co_name == code.co_name and candidate.co_firstlineno == code.co_firstlineno:
            namesakes.append(candidate)
    return len(namesakes) == 1 and _fingerprint(namesakes[0]) == _fingerprint(code)


def _fingerprint(code: CodeType) -> tuple[list[Any], list[Any]]:
    """A function's operators and constants, and its names."""
    operations = []
    names = []
    for part in nested_code(code):
        names.append((part.co_names, part.co_varnames))
        for instruction in dis.get_instructions(part):
            is_stable = instruction.opname.startswith(_STABLE_INSTRUCTIONS)
            if is_stable and not isinstance(instruction.argval, CodeType | str):
                operations.append((instruction.opname, instruction.argval))
    return operations, names


def _defines(node: ast.AST, code: CodeType) -> bool:
    """Whether this code was compiled from this node."""
    if isinstance(node, ast.Lambda):
        return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        return False
    decorator_lines = [decorator.lineno for decorator in node.decorator_list]
    return min([node.lineno, *decorator_lines]) == code.co_firstlineno


def _named(function: ast.AST, name: str) -> ast.AST:
    """A statement that defines the function."""
    if not isinstance(function, ast.Lambda):
        return function
    [assignment] = statements(f"{name} = _0", function)
    return ast.copy_location(assignment, function)
