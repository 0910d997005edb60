"""Syntax trees as values: a change makes a new tree, which shares all that did not change."""

import ast
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

Node = TypeVar("Node", bound=ast.AST)
Changes = dict[ast.AST, Any]  # an expression for an expression, and a list of statements for a statement


class Edit(NamedTuple):
    cost: float  # 1 for the likeliest slips, up to about 6
    kind: str
    at: ast.AST
    changes: Callable[[], Changes]  # most edits are never tried, so they are built late
    also_at: ast.AST | None = None


def swap(cost: float, kind: str, node: ast.AST, new: Any, at: ast.AST | None = None) -> Edit:
    return Edit(cost, kind, at or node, lambda: {node: new})


def rewrite(cost: float, kind: str, node: ast.AST, template: str, *parts: ast.AST) -> Edit:
    """In the template, `_0` is the node itself, and `_1` and so on are the parts."""
    build = statements if isinstance(node, ast.stmt) else expression
    return Edit(cost, kind, node, lambda: {node: build(template, node, *parts)})


def changed(node: Node, **fields: Any) -> Node:
    new = type(node).__new__(type(node))
    new.__dict__.update(node.__dict__, **fields)
    return new


def rebuilt(node: Any, convert: Callable[[Any], Any]) -> Any:
    """A copy with each child converted. A statement may turn into any number of them."""
    fields: dict[str, Any] = {}
    for name in node._fields:
        value = getattr(node, name, None)
        if isinstance(value, list):
            items = fields[name] = []
            for item in value:
                new = convert(item) if isinstance(item, ast.AST) else item
                items += new if isinstance(new, list) else [new]
            if name == "body" and not items:
                items += statements("pass")
        elif isinstance(value, ast.AST) and value._fields:
            fields[name] = convert(value)
    return changed(node, **fields)


def with_child(node: Node, child: ast.AST, new: ast.AST) -> Node:
    return rebuilt(node, lambda one: new if one is child else one)


def expression(template: str, *parts: ast.AST) -> Any:
    return _filled(_parsed(template)[0].value, parts)


def statements(template: str, *parts: ast.AST) -> list[Any]:
    return [_filled(one, parts) for one in _parsed(template)]


def blocks(node: ast.AST) -> Iterator[list[Any]]:
    for name in ("body", "orelse", "finalbody"):
        if isinstance(block := getattr(node, name, None), list) and block:
            yield block


def root_name(node: ast.AST) -> str | None:
    """The `a` of `a[i].b`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def called(node: ast.AST) -> str:
    """The last word of what a call calls."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


@cache
def _parsed(template: str) -> list[Any]:
    return ast.parse(template).body


def _filled(node: Any, parts: tuple[Any, ...]) -> Any:
    if isinstance(node, ast.Expr):
        part = _filled(node.value, parts)
        return part if isinstance(part, ast.stmt) else changed(node, value=part)
    if not isinstance(node, ast.Name):
        return rebuilt(node, lambda child: _filled(child, parts))
    if node.id[0] != "_" or not node.id[1:].isdigit():
        return node
    part = parts[int(node.id[1:])]
    return part if isinstance(getattr(part, "ctx", node.ctx), type(node.ctx)) else changed(part, ctx=node.ctx)
