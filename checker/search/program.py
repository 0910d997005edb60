"""The source of an answer, and of the student's helpers that it uses."""

import ast
import difflib
import dis
import inspect
import linecache
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from checker.finding import Place
from checker.reach import innermost, nested_code
from checker.search.trees import Changes, rebuilt, statements

_GIVEN = "Leave this as it is"  # how the docstring starts, where a lesson provides code beside an answer
_MEANINGFUL = ("BINARY", "INPLACE", "UNARY", "COMPARE", "LOAD_FAST", "LOAD_CONST", "LOAD_SMALL_INT")


class NoSource(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Definition:
    name: str  # what the answer calls it, which need not be the name in its `def`
    tree: Any  # a `def`, a `class`, or an assignment of a lambda
    lines: list[str]  # the whole cell or file
    suspect: bool


class Program:
    """`trusted` names the helpers that are known to be right. They run, but are never changed."""

    def __init__(self, answer: object, trusted: Collection[str]) -> None:
        function = innermost(answer)
        if not isinstance(function, FunctionType):
            raise NoSource
        self.notebook = function.__globals__
        self.name = function.__code__.co_name.replace("<lambda>", "_answer")
        self.definitions: list[Definition] = []  # the answer first
        self.borrowed: dict[str, Any] = {}  # all else that they take from the notebook
        self._gather(self.name, answer, trusted)
        if not self.definitions:
            raise NoSource
        self.parents: dict[ast.AST, ast.AST] = {}
        self.definition_of: dict[ast.AST, Definition] = {}
        for definition in self.definitions:
            for node in ast.walk(definition.tree):
                self.definition_of[node] = definition
                self.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
        # Every node that may be changed.
        self.suspects = [node for one in self.definitions if one.suspect for node in _in_reading_order(one.tree)]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(one for one in (node, *self.ancestors(node)) if isinstance(one, ast.stmt))

    def line_order(self, node: Any) -> tuple[int, int]:
        """Helpers sort before the answer that calls them."""
        return -self.definitions.index(self.definition_of[node]), node.lineno

    def apply(self, changes: Changes, root: ast.AST) -> Any:
        above = {ancestor for node in changes for ancestor in self.ancestors(node)}

        def convert(node: ast.AST) -> Any:
            now = rebuilt(node, convert) if node in above else node
            new = changes.get(node, now)
            return [now if one is node else one for one in new] if isinstance(new, list) else new

        return convert(root)

    def place(self, node: Any) -> Place:
        """The part of a line that a node takes up. Of a block it is the head, and of a long chain the last link."""
        number, start = node.lineno, node.col_offset
        link = node.func if isinstance(node, ast.Call) else node
        if isinstance(link, ast.Attribute) and link.end_lineno and link.end_lineno > number:
            number, start = link.end_lineno, (link.end_col_offset or 0) - len(link.attr)
        line = self.definition_of[node].lines[number - 1].rstrip().encode()  # Python counts columns in bytes
        end = node.end_col_offset if node.end_lineno == number else len(line)
        text = line.decode()
        indent = len(text) - len(text.lstrip())
        start, end = (max(0, len(line[:n].decode(errors="ignore")) - indent) for n in (start, end))
        return Place(text.strip(), start, end)

    def diff(self, changes: Changes) -> tuple[str, ...]:
        lines: list[str] = []
        for tree in dict.fromkeys(self.definition_of[node].tree for node in changes):
            before, after = (ast.unparse(one).splitlines() for one in (tree, self.apply(changes, tree)))
            lines += [line for line in difflib.ndiff(before, after) if line[0] in "+-"]
        indent = min((len(line[2:]) - len(line[2:].lstrip()) for line in lines), default=0)
        return tuple(line[:2] + line[2 + indent :] for line in lines)

    def _gather(self, name: str, value: Any, trusted: Collection[str]) -> None:
        inner = innermost(value)
        methods = list(vars(inner).values()) if isinstance(inner, type) else [inner]
        own = (one for one in methods if isinstance(one, FunctionType) and one.__globals__ is self.notebook)
        found = next(filter(None, (_source(one.__code__, name, isinstance(inner, type)) for one in own)), None)
        if not found:
            self.borrowed[name] = value
            return
        given = (inner.__doc__ or "").startswith(_GIVEN)
        self.definitions.append(Definition(name, *found, suspect=name not in trusted and not given))
        visible = {**self.notebook, **_enclosed(inner)}
        arguments = {node.arg for node in ast.walk(found[0]) if isinstance(node, ast.arg)}
        for used in dict.fromkeys(node.id for node in ast.walk(found[0]) if isinstance(node, ast.Name)):
            new = used not in self.borrowed and all(used != one.name for one in self.definitions)
            if new and used in visible and (used not in arguments or used in _outer_names(inner)):
                self._gather(used, visible[used], trusted)


def _in_reading_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child._fields or isinstance(child, ast.stmt):
            yield from _in_reading_order(child)


def _outer_names(value: object) -> set[str]:
    codes = nested_code(value.__code__) if isinstance(value, FunctionType) else ()
    return {name for code in codes for name in code.co_names}


def _enclosed(value: object) -> dict[str, Any]:
    with suppress(TypeError, ValueError):
        return dict(inspect.getclosurevars(value).nonlocals)  # type: ignore[arg-type]
    return {}


def _source(code: CodeType, name: str, whole_class: bool) -> tuple[Any, list[str]] | None:
    lines = linecache.getlines(code.co_filename)
    try:
        module = ast.parse("".join(lines))
        compiled = compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    # A file may have been edited since it ran, and then it is not this function's source.
    twins = [
        one for one in nested_code(compiled) if (one.co_name, one.co_firstlineno) == (code.co_name, code.co_firstlineno)
    ]
    if len(twins) != 1 or _gist(twins[0]) != _gist(code):
        return None

    def defines(node: ast.AST) -> bool:
        if not isinstance(node, ast.FunctionDef | ast.Lambda) or getattr(node, "name", "<lambda>") != code.co_name:
            return False
        return min(one.lineno for one in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno

    for node in ast.walk(module):
        if whole_class and isinstance(node, ast.ClassDef) and any(map(defines, node.body)):
            return node, lines
        if not whole_class and defines(node):
            if isinstance(node, ast.Lambda):
                return ast.copy_location(statements(f"{name} = _0", node)[0], node), lines
            return node, lines
    return None


def _gist(code: CodeType) -> list[Any]:
    """The names, constants and operators, which do not depend on what was compiled along with the function."""
    codes = list(nested_code(code))
    steps = [step for one in codes for step in dis.get_instructions(one) if step.opname.startswith(_MEANINGFUL)]
    plain = [(step.opname, step.argval) for step in steps if not isinstance(step.argval, CodeType | str)]
    return [plain, [(one.co_names, one.co_varnames) for one in codes]]
