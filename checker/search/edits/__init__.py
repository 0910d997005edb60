"""Every small change that is worth a try, likeliest first."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator

from checker.search.edits.calls import call_edits
from checker.search.edits.edit import Edit
from checker.search.edits.expressions import expression_edits
from checker.search.edits.statements import statement_edits, target_edits
from checker.search.edits.values import value_edits
from checker.search.trace import Trace
from checker.search.trees import Changes, changed, is_read

_IF_CLEARED = 1.5  # a part of an expression that gave a right value is seldom at fault
_IF_STORED = 0.5  # and a variable that holds a right value is more likely misused than miscomputed
_OF_VALUES = {
    "sign",
    "operator",
    "comparison",
    "condition",
    "constant",
    "off_by_one",
    "factor",
    "term",
    "order",
    "brackets",
}


def all_edits(trace: Trace, values_are_right: bool) -> list[Edit]:
    alike = defaultdict(list)
    for node in trace.program.suspects:
        if is_read(node):
            alike[trace.program.definition_of[node], ast.unparse(node)].append(node)
    twins = {node: nodes for nodes in alike.values() if len(nodes) > 1 for node in nodes}

    edits = list(_exchanges(trace))
    for node in trace.program.suspects:
        own = list(_edits_of(node, trace))
        repeatable = [edit for edit in own if edit.cost <= 3 and not edit.also_at]
        for group in _groups(node, twins.get(node, []), trace):
            is_whole = len(group) == len(twins[node]) or len(set(map(trace.program.statement, group))) == 1
            own += [_everywhere(edit, node, group) for edit in repeatable if is_whole or edit.kind == "variable"]
        if trace.is_cleared(node):
            own = [edit._replace(cost=edit.cost + _IF_CLEARED) for edit in own]
        elif node in trace.confirmed and isinstance(trace.program.parents[node], ast.Assign):
            own = [edit._replace(cost=edit.cost + _IF_STORED * (edit.kind in _OF_VALUES)) for edit in own]
        edits += own
    if values_are_right:
        edits = [edit._replace(cost=edit.cost + 1.5) if edit.kind in _OF_VALUES else edit for edit in edits]
    return sorted(edits, key=lambda edit: edit.cost)


def _edits_of(node: ast.AST, trace: Trace) -> Iterator[Edit]:
    if node in trace.categories:
        yield from expression_edits(node, trace)
        yield from call_edits(node, trace)
        yield from value_edits(node, trace)
    elif isinstance(node, ast.stmt):
        yield from statement_edits(node, trace)
    elif isinstance(node, ast.expr) and not is_read(node):
        yield from target_edits(node, trace)


def _groups(node: ast.AST, twins: list[ast.AST], trace: Trace) -> list[list[ast.AST]]:
    """A slip is often made wherever the same expression stands, in one line or in all."""
    if not twins or isinstance(node, ast.Constant) and not isinstance(node.value, int | float):
        return []
    statement = trace.program.statement
    in_line = [one for one in twins if statement(one) is statement(node)]
    groups = [in_line, twins]
    if isinstance(node, ast.Name) and len(twins) <= 5:  # it may be the right name in one of its places
        groups += [[one for one in twins if one is not right] for right in twins]
    return [list(group) for group in dict.fromkeys(map(tuple, groups)) if len(group) > 1 and group[0] is node]


def _everywhere(edit: Edit, node: ast.AST, group: list[ast.AST]) -> Edit:
    def changes() -> Changes:
        once = edit.changes()
        return dict.fromkeys(group, once[node]) if node in once else once

    return Edit(edit.cost + 1, edit.kind, edit.at, changes, group[-1])


def _exchanges(trace: Trace) -> Iterator[Edit]:
    """Two variables, or two constants, that have taken each other's place."""
    scopes = [node for node in trace.program.suspects if isinstance(node, ast.stmt)]
    for scope in scopes:
        uses = defaultdict(list)
        for node in ast.walk(scope):
            is_variable = isinstance(node, ast.Name) and trace.is_local(node)
            if node in trace.categories and (is_variable or isinstance(node, ast.Constant)):
                uses[type(node), trace.category(node), ast.unparse(node)].append(node)
        for (a, first), (b, second) in itertools.combinations(uses.items(), 2):
            if a[:2] == b[:2]:
                changes = {**dict.fromkeys(first, changed(second[0])), **dict.fromkeys(second, changed(first[0]))}
                cost = 3.5 if hasattr(scope, "body") else 2.5
                yield Edit(cost, "order", first[0], changes.copy, second[0])
