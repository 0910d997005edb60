"""What an edit is, what it costs, and how a rule makes one."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from checker.search.trace import Trace
from checker.search.trees import Changes, expression, statements


class Cost:
    """How common the fault is that an edit undoes. Cheap edits are tried first, and preferred as repairs."""

    COMMONEST = 1.0
    VERY_COMMON = 1.5
    COMMON = 2.0
    PLAUSIBLE = 2.5  # edits up to here are tried before the steps' values are
    UNCOMMON = 3.0
    RARE = 3.5
    VERY_RARE = 4.0
    REMOTE = 4.5

    GRADE = 0.5  # from one of these to the next
    TIE_BREAK = 0.25  # to put an edit before or after the others of its grade


class Edit(NamedTuple):
    """A small change to the student's code."""

    cost: float
    kind: str  # the kind of fault that it undoes: one of `finding.KINDS`
    at: ast.AST  # what to underline
    changes: Callable[[], Changes]  # most edits are never tried, so they are built late
    also_at: ast.AST | None = None  # a second thing to underline

    def dearer(self, extra_cost: float) -> "Edit":
        return Edit(self.cost + extra_cost, self.kind, self.at, self.changes, self.also_at)


def swap(cost: float, kind: str, node: ast.AST, new: Any, at: ast.AST | None = None) -> Edit:
    """An edit that puts `new` in a node's place. For a statement, that may be a list of statements."""
    return Edit(cost, kind, at or node, lambda: {node: new})


def rewrite(cost: float, kind: str, node: ast.AST, template: str, *parts: ast.AST) -> Edit:
    """An edit that puts a template in a node's place. In it, `_0` is the node, and `_1` and so on are the parts."""
    build = statements if isinstance(node, ast.stmt) else expression
    return Edit(cost, kind, node, lambda: {node: build(template, node, *parts)})


@dataclass(frozen=True)
class Rule:
    """A function that gives edits for a node, and the classes of node that it is for."""

    applies_to: type | tuple[type, ...]
    edits: Callable[[Any, Trace], Iterable[Edit]]


def apply_rules(rules: Iterable[Rule], node: ast.AST, trace: Trace) -> Iterator[Edit]:
    """The edits of each rule that applies to the node, in the rules' order."""
    for rule in rules:
        if isinstance(node, rule.applies_to):
            yield from rule.edits(node, trace)
