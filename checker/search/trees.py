"""Syntax trees as values: a change makes a new tree, which shares all that did not change.

A template is Python source in which `_0`, `_1` and so on stand for nodes: `expression("-_0", node)` negates a node.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)
Changes = dict[ast.AST, Any]  # an expression for an expression, and a list of statements for a statement

_FROM_A_TEMPLATE = "from_a_template"  # the attribute of a node whose line and column are not the student's


def changed(node: Node, **fields: Any) -> Node:
    """A shallow copy of a node, with other values in these fields."""
    copy = type(node).__new__(type(node))
    copy.__dict__.update(node.__dict__, **fields)
    return copy


def rebuilt(node: Any, convert: Callable[[Any], Any]) -> Any:
    """A copy of a node with each child converted. A statement may turn into a list of any number of them."""
    copy = changed(node)
    for name in node._fields:
        value = getattr(node, name, None)
        if isinstance(value, list):
            items = _converted(value, convert) if value else []
            if name == "body" and not items:
                items = statements("pass")
            setattr(copy, name, items)
        elif isinstance(value, ast.AST) and value._fields:  # an operator or a context has none
            setattr(copy, name, convert(value))
    return copy


def _converted(items: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    results = []
    for item in items:
        result = convert(item) if isinstance(item, ast.AST) else item
        if isinstance(result, list):
            results.extend(result)
        else:
            results.append(result)
    return results


def located(node: Any, place: ast.AST) -> Any:
    """A copy of a tree that shares no node, in which all that came from a template stands at `place`."""
    copy = rebuilt(node, lambda child: located(child, place))
    if vars(copy).pop(_FROM_A_TEMPLATE, False):
        ast.copy_location(copy, place)
    return copy


def with_child(node: Node, old: ast.AST, new: ast.AST) -> Node:
    """A copy of a node with one child replaced."""
    return rebuilt(node, lambda child: new if child is old else child)


def without(items: Sequence[Node], dropped: ast.AST) -> list[Node]:
    return [item for item in items if item is not dropped]


def exchanged(items: Sequence[Node], first: int, second: int) -> list[Node]:
    """A list in which the items at two positions have changed places."""
    copy = list(items)
    copy[first] = items[second]
    copy[second] = items[first]
    return copy


def expression(template: str, *parts: ast.AST) -> Any:
    """The expression that a template stands for."""
    return _filled(_parsed(template)[0].value, parts)


def statements(template: str, *parts: ast.AST) -> list[Any]:
    """The statements that a template stands for. A part that is a line of its own may be a statement."""
    return [_filled(statement, parts) for statement in _parsed(template)]


def blocks(node: ast.AST) -> Iterator[list[Any]]:
    """The lists of statements directly inside a node."""
    for name in ("body", "orelse", "finalbody"):
        block = getattr(node, name, None)
        if isinstance(block, list) and block:
            yield block


def nodes_in(tree: ast.AST, node_class: type[Node]) -> list[Node]:
    """A tree's nodes of one class, breadth first."""
    return [node for node in ast.walk(tree) if isinstance(node, node_class)]


def count_expressions(code: ast.AST | list[ast.AST]) -> int:
    """How many expressions a tree holds, or a list of statements."""
    trees = code if isinstance(code, list) else [code]
    return sum(len(nodes_in(tree, ast.expr)) for tree in trees)


def unread_variables(tree: ast.AST) -> set[str]:
    """The names that a tree assigns to and never reads."""
    names = nodes_in(tree, ast.Name)
    return {name.id for name in names} - {name.id for name in names if is_read(name)}


def root_name(node: ast.AST) -> str | None:
    """The `a` of `a[i].b`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def called(node: ast.AST) -> str:
    """The last word of what a call calls: the `b` of `a.b()`. It is empty for any other node."""
    if not isinstance(node, ast.Call):
        return ""
    if isinstance(node.func, ast.Attribute):
        return node.func.attr
    return node.func.id if isinstance(node.func, ast.Name) else ""


def is_read(node: ast.AST) -> bool:
    """Whether a node is an expression that is evaluated, and not one that is assigned to or deleted."""
    if not isinstance(node, ast.expr):
        return False
    context = getattr(node, "ctx", None)
    return context is None or isinstance(context, ast.Load)


@cache
def _parsed(template: str) -> list[Any]:
    module = ast.parse(template)
    for node in ast.walk(module):
        vars(node)[_FROM_A_TEMPLATE] = True
    return module.body


def _filled(node: Any, parts: tuple[Any, ...]) -> Any:
    """A copy of a template's node, with the parts in the places of `_0`, `_1` and so on."""
    if isinstance(node, ast.Expr):
        content = _filled(node.value, parts)
        return content if isinstance(content, ast.stmt) else changed(node, value=content)
    if not isinstance(node, ast.Name):
        return rebuilt(node, lambda child: _filled(child, parts))
    is_placeholder = node.id[0] == "_" and node.id[1:].isdigit()
    if not is_placeholder:
        return node
    part = parts[int(node.id[1:])]
    # The template may assign to what the student read, or read what they assigned to.
    context = getattr(part, "ctx", node.ctx)
    return part if isinstance(context, type(node.ctx)) else changed(part, ctx=node.ctx)
