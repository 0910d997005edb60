"""An answer, and the student's helpers that it uses, as syntax trees that can be changed."""

import ast
import copy
import inspect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from checker.backends import loaded_backends
from checker.finding import Place
from checker.reach import innermost, is_given, is_written_in, namespace_of, nested_code
from checker.search.source import Source, find_source
from checker.search.trees import Changes, blocks, located, nodes_in, rebuilt


class NoSource(Exception):
    """The answer's source cannot be found, or is not what ran."""


@dataclass(frozen=True, eq=False)
class Definition:
    """One function or class of the student's."""

    name: str  # what the answer calls it, which need not be the name in its `def`
    tree: Any  # a `def`, a `class`, or an assignment of a lambda
    lines: list[str]  # the whole cell or file
    is_suspect: bool  # if not, it runs, but is never changed


class Program:
    """The definitions that an answer is made of, and how their nodes are related.

    `trusted` names the helpers that are known to be right.
    """

    def __init__(self, answer: object, trusted: Collection[str]) -> None:
        function = innermost(answer)
        if not isinstance(function, FunctionType | type):
            raise NoSource
        self.notebook = namespace_of(function)
        own_name = function.__name__ if isinstance(function, type) else function.__code__.co_name
        self.name = own_name.replace("<lambda>", "_answer")
        self.definitions: list[Definition] = []  # the answer first
        self.borrowed: dict[str, Any] = {}  # all else that they take from the notebook
        self._gather(self.name, answer, trusted)
        if not self.definitions:
            raise NoSource
        if is_given(function):
            self._clear_what_the_lesson_gave()
        self._relate_nodes()
        self._names_as_written = {node.id for node in self.suspects if isinstance(node, ast.Name)}

    def edited(self, changes: Changes, place: ast.AST) -> "Program":
        """The program with these changes made, so that it can be changed further. New code is shown at `place`."""
        program = copy.copy(self)
        program.definitions = []
        for definition in self.definitions:
            tree = self.apply(changes, definition.tree)
            is_changed = tree is not definition.tree
            program.definitions.append(replace(definition, tree=located(tree, place)) if is_changed else definition)
        program._relate_nodes()
        return program

    def _relate_nodes(self) -> None:
        self.parents: dict[ast.AST, ast.AST] = {}
        self.definition_of: dict[ast.AST, Definition] = {}
        self.suspects: list[ast.AST] = []  # every node that may be changed, in reading order
        for definition in self.definitions:
            for node in ast.walk(definition.tree):
                self.definition_of[node] = definition
                for child in ast.iter_child_nodes(node):
                    self.parents[child] = node
            if definition.is_suspect:
                self.suspects.extend(_in_reading_order(definition.tree))

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """A node's parent, then that one's, and so on."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds a node, or the node itself if it is one."""
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block(self, statement: ast.AST) -> list[Any]:
        """The list of statements that this one is in."""
        for block in blocks(self.parents[statement]):
            if statement in block:
                return block
        return [statement]

    def following(self, statement: ast.AST) -> ast.stmt | None:
        """The next statement in the same block."""
        block = self.block(statement)
        position = block.index(statement) + 1
        return block[position] if position < len(block) else None

    def line_order(self, node: Any) -> tuple[int, int]:
        """A key that sorts nodes by their lines, with helpers before the answer that calls them."""
        return -self.definitions.index(self.definition_of[node]), node.lineno

    def apply(self, changes: Changes, root: ast.AST) -> Any:
        """The tree under `root` with these changes made."""
        above_a_change: set[ast.AST] = set()
        for node in changes:
            above_a_change.update(self.ancestors(node))

        def convert(node: ast.AST) -> Any:
            updated = rebuilt(node, convert) if node in above_a_change else node
            replacement = changes.get(node, updated)
            if isinstance(replacement, list):  # it may keep the statement, which may have a change inside
                return [updated if statement is node else statement for statement in replacement]
            return replacement

        return convert(root)

    def place(self, node: Any) -> Place:
        """The part of a line that a node takes up. Of a block it is the head, and of a long chain the last link."""
        line_number = node.lineno
        start = node.col_offset
        link = node.func if isinstance(node, ast.Call) else node
        if isinstance(link, ast.Attribute) and link.end_lineno and link.end_lineno > line_number:
            line_number = link.end_lineno
            start = (link.end_col_offset or 0) - len(link.attr)
        line = self.definition_of[node].lines[line_number - 1].rstrip()
        end = node.end_col_offset if node.end_lineno == line_number else len(line.encode())
        return Place(line.strip(), _column(line, start), _column(line, end))

    def source(self, changes: Changes) -> str:
        """A cell that defines all that may be changed, with these changes made, and imports what only they use."""
        definitions = [definition for definition in reversed(self.definitions) if definition.is_suspect]
        trees = [self.apply(changes, definition.tree) for definition in definitions]
        used = {name.id for tree in trees for name in nodes_in(tree, ast.Name)}
        imports = []
        for backend in loaded_backends():
            for alias in backend.aliases:
                if alias.name in used and alias.name not in self.notebook and alias.name not in self._names_as_written:
                    imports.append(alias.import_statement)
        return "\n".join([*imports, *map(ast.unparse, trees)])

    def _gather(self, name: str, value: Any, trusted: Collection[str]) -> None:
        """Add a value to the definitions, with all that it uses. One that has no source is only borrowed."""
        inner = innermost(value)
        source = self._source_of(inner, name)
        if not source:
            self.borrowed[name] = value
            return
        is_suspect = name not in trusted and not is_given(inner)
        self.definitions.append(Definition(name, source.tree, source.lines, is_suspect=is_suspect))

        visible = {**self.notebook, **_closure(inner)}
        for used in _outer_names(source.tree, inner):
            if used in visible and not self._has(used):
                self._gather(used, visible[used], trusted)

    def _clear_what_the_lesson_gave(self) -> None:
        """A given function stands in the cell of the answer that it tries. What else it uses is the lesson's too."""
        given, *others = self.definitions
        beside_it = [definition for definition in others if definition.lines == given.lines]
        used_by_them = {name.id for definition in beside_it for name in nodes_in(definition.tree, ast.Name)}
        used_by_it_alone = {name.id for name in nodes_in(given.tree, ast.Name)} - used_by_them
        for position, definition in enumerate(self.definitions):
            if beside_it and definition not in beside_it and definition.name in used_by_it_alone:
                self.definitions[position] = replace(definition, is_suspect=False)

    def _has(self, name: str) -> bool:
        return name in self.borrowed or any(definition.name == name for definition in self.definitions)

    def _source_of(self, value: Any, name: str) -> Source | None:
        """The source of a function or a class that the notebook defined. A class is found through its methods."""
        is_class = isinstance(value, type)
        functions = list(vars(value).values()) if is_class else [value]
        for function in functions:
            if is_written_in(function, self.notebook):
                source = find_source(function.__code__, name, whole_class=is_class)
                if source:
                    return source
        return None


def _in_reading_order(node: ast.AST) -> Iterator[ast.AST]:
    """A tree's nodes, depth first, without operators and contexts."""
    yield node
    for child in ast.iter_child_nodes(node):
        if child._fields or isinstance(child, ast.stmt):
            yield from _in_reading_order(child)


def _outer_names(tree: ast.AST, value: object) -> list[str]:
    """The names in a definition that may come from outside it. A variable of one scope may be global in another."""
    variables = {parameter.arg for parameter in nodes_in(tree, ast.arg)}
    if isinstance(value, FunctionType):
        variables.update(value.__code__.co_varnames)
        for code in nested_code(value.__code__):
            variables.difference_update(code.co_names)
    names = dict.fromkeys(node.id for node in nodes_in(tree, ast.Name))
    return [name for name in names if name not in variables]


def _closure(value: Any) -> dict[str, Any]:
    """The variables that a function takes from the functions around it."""
    try:
        return dict(inspect.getclosurevars(value).nonlocals)
    except (TypeError, ValueError):  # a class, or a variable that has no value yet
        return {}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _column(line: str, offset: int) -> int:
    """The column in the stripped line for one of Python's offsets, which count bytes."""
    characters = len(line.encode()[:offset].decode(errors="ignore"))
    return max(0, characters - _indent(line))
