"""Mutation: every small change to the student's code that is worth a try, likeliest first. None knows any exercise.

To add a kind of edit, write a function that yields `Edit`s for a node, and list it as a `Rule`:

- One that needs only Python's syntax goes into the rules at the end of expressions.py, calls.py, values.py or
  statements.py.
- One that names a library's function goes into the `TABLE` of that back end's `*_edits` module, where a row is often
  enough. tables.py says what each field takes.
"""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from checker.search.edits.calls import call_rules
from checker.search.edits.edit import Cost, Edit, Rule, apply_rules
from checker.search.edits.expressions import expression_rules
from checker.search.edits.statements import statement_rules, target_rules
from checker.search.edits.tables import loaded_table
from checker.search.edits.values import value_rules
from checker.search.program import Program
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed, is_read

# What is added to an edit's cost.
_IF_CLEARED = 1.5  # a part of an expression that gave a right value is seldom at fault
_IF_STORED = 0.5  # a variable that holds a right value is more likely misused than miscomputed
_IF_VALUES_ARE_RIGHT = 1.5  # where only the form is at fault, other numbers will not help
_IF_REPEATED = 1  # the same edit in several places

_KINDS_THAT_CHANGE_VALUES = frozenset(
    ["sign", "operator", "comparison", "condition", "constant", "off_by_one", "factor", "term", "order", "brackets"]
)
_KINDS_OF_MISUSE = frozenset(["function", "library", "option", "lost_axis", "type", "extra_step"])
_DEAREST_REPEATED = Cost.UNCOMMON
_MOST_TWINS_TO_SPARE_ONE = 5


def all_edits(trace: Trace, values_are_right: bool) -> list[Edit]:
    """Every edit, cheapest first. Those of one cost stay in the order in which they were made."""
    rules = _Rules()
    twins = _twins(trace.program)
    namesakes = _namesakes(trace)
    edits = list(_exchanges(trace))
    for node in trace.program.suspects:
        node_edits = list(apply_rules(rules.for_node(node, trace), node, trace))
        if node in twins:
            node_edits += _repeats(node_edits, node, twins[node], trace.program)
        if node in namesakes:
            node_edits += _at_namesakes(namesakes[node], rules.for_node(node, trace), trace)
        edits += _weighed(node_edits, node, trace)
    if values_are_right:
        edits = _dearer_if_values_change(edits, _IF_VALUES_ARE_RIGHT)
    return sorted(edits, key=lambda edit: edit.cost)


class _Rules:
    """The general rules and the loaded libraries', for each role that a node may have."""

    def __init__(self) -> None:
        table = loaded_table()
        self._for_values = [*expression_rules(table), *call_rules(table), *value_rules(table)]
        self._for_statements = statement_rules(table)
        self._for_targets = target_rules(table)

    def for_node(self, node: ast.AST, trace: Trace) -> list[Rule]:
        if isinstance(node, ast.expr):
            if trace.was_reached(node):
                return self._for_values
            return [] if is_read(node) else self._for_targets
        if isinstance(node, ast.Expr) and not trace.was_reached(node.value):  # a docstring or a print
            return []
        return self._for_statements if isinstance(node, ast.stmt) else []


def _weighed(edits: list[Edit], node: ast.AST, trace: Trace) -> list[Edit]:
    """A node's edits, dearer if the trace speaks for the node."""
    if trace.is_cleared(node):
        return [edit.dearer(_IF_CLEARED) for edit in edits]
    if node in trace.confirmed and isinstance(trace.program.parents[node], ast.Assign):
        return _dearer_if_values_change(edits, _IF_STORED)
    return edits


def _dearer_if_values_change(edits: list[Edit], extra_cost: float) -> list[Edit]:
    return [edit.dearer(extra_cost) if edit.kind in _KINDS_THAT_CHANGE_VALUES else edit for edit in edits]


def _twins(program: Program) -> dict[ast.AST, list[ast.AST]]:
    """For each expression that stands more than once in a definition, all of its places there."""
    by_text = defaultdict(list)
    for node in program.suspects:
        is_not_a_number = isinstance(node, ast.Constant) and not isinstance(node.value, int | float)
        if is_read(node) and not is_not_a_number:
            by_text[program.definition_of[node], ast.unparse(node)].append(node)
    twins = {}
    for nodes in by_text.values():
        if len(nodes) > 1:
            twins.update(dict.fromkeys(nodes, nodes))
    return twins


def _repeats(edits: list[Edit], node: ast.AST, twins: list[ast.AST], program: Program) -> list[Edit]:
    """A node's likelier edits, made at its twins too. A fault is often made wherever the same expression stands."""
    repeatable = [edit for edit in edits if edit.cost <= _DEAREST_REPEATED and not edit.also_at]
    repeats = []
    for group in _groups_led_by(node, twins, program):
        is_one_statement = len({program.statement(twin) for twin in group}) == 1
        is_whole = len(group) == len(twins) or is_one_statement
        for edit in repeatable:
            if is_whole or edit.kind == "variable":
                repeats.append(_repeated(edit, node, group))
    return repeats


def _groups_led_by(node: ast.AST, twins: list[ast.AST], program: Program) -> list[list[ast.AST]]:
    """The sets of twins to change together. Each is listed only for its first node, so that it is tried once."""
    in_statement = [twin for twin in twins if program.statement(twin) is program.statement(node)]
    candidates = [in_statement, twins]
    if isinstance(node, ast.Name) and len(twins) <= _MOST_TWINS_TO_SPARE_ONE:
        for spared in twins:  # it may be the right name in one of its places
            candidates.append([twin for twin in twins if twin is not spared])
    groups = []
    for group in candidates:
        if len(group) > 1 and group[0] is node and group not in groups:
            groups.append(group)
    return groups


def _repeated(edit: Edit, node: ast.AST, group: list[ast.AST]) -> Edit:
    def changes() -> Changes:
        once = edit.changes()
        return dict.fromkeys(group, once[node]) if node in once else once

    return Edit(edit.cost + _IF_REPEATED, edit.kind, edit.at, changes, also_at=group[-1])


def _namesakes(trace: Trace) -> dict[ast.AST, tuple[ast.AST, ast.AST]]:
    """Each two calls of one function on different lines, by the first of them."""
    by_name = defaultdict(list)
    for node in trace.program.suspects:
        if called(node) and trace.was_reached(node):
            by_name[called(node)].append(node)
    pairs = {}
    for calls in by_name.values():
        for first, second in itertools.pairwise(calls):
            if trace.program.statement(first) is not trace.program.statement(second):
                pairs[first] = (first, second)
    return pairs


def _at_namesakes(calls: tuple[ast.AST, ast.AST], rules: list[Rule], trace: Trace) -> Iterator[Edit]:
    """The likely edits that suit both of two calls, made at both. Who misuses a function does so each time."""

    def together(first: Edit, second: Edit) -> Changes:
        return first.changes() | second.changes()

    for rule in rules:
        at_first, at_second = (
            [edit for edit in apply_rules([rule], call, trace) if edit.kind in _KINDS_OF_MISUSE] for call in calls
        )
        for first, second in zip(at_first, at_second, strict=False):
            if first.cost == second.cost <= Cost.COMMON:
                changes = partial(together, first, second)
                yield Edit(first.cost + Cost.GRADE, first.kind, first.at, changes, also_at=second.at)


def _exchanges(trace: Trace) -> Iterator[Edit]:
    """Two variables, or two constants, that have taken each other's place throughout a statement or a block."""
    for scope in trace.program.suspects:
        if not isinstance(scope, ast.stmt):
            continue
        cost = Cost.RARE if hasattr(scope, "body") else Cost.PLAUSIBLE
        for first_uses, second_uses in itertools.combinations(_uses_in(scope, trace), 2):
            first = first_uses[0]
            second = second_uses[0]
            if type(first) is type(second) and trace.category(first) == trace.category(second):
                changes = dict.fromkeys(first_uses, changed(second)) | dict.fromkeys(second_uses, changed(first))
                yield Edit(cost, "order", first, changes.copy, also_at=second)


def _uses_in(scope: ast.stmt, trace: Trace) -> list[list[ast.AST]]:
    """For each local variable and each constant, the places in a statement at which it was read."""
    uses: dict[object, list[ast.AST]] = defaultdict(list)
    for node in ast.walk(scope):
        if not trace.was_reached(node):
            continue
        if isinstance(node, ast.Name) and trace.is_local(node):
            uses[node.id, trace.category(node)].append(node)
        elif isinstance(node, ast.Constant):
            uses[ast.unparse(node), trace.category(node)].append(node)
    return list(uses.values())
