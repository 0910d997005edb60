"""Edits that do something more to a value, or put another in its place. They go by the value's category."""

import ast
from collections.abc import Iterator

from checker.backends.categories import ARRAY, CODE, DICT, FLOAT, IDS, INT, LIST, STR, TENSOR, UNKNOWN
from checker.search.edits.edit import Cost, Edit, Rule, rewrite
from checker.search.edits.tables import EditTable, loaded_table
from checker.search.trace import Trace
from checker.search.trees import called, expression

# Categories whose values get mistaken for each other.
_ALIKE = ({TENSOR, ARRAY, FLOAT}, {INT, FLOAT}, {INT, STR}, {IDS, INT, LIST}, {LIST, DICT})

# What is added to the cost of putting in a variable, or taken from it.
_IF_ALIKE = 1
_IF_UNLIKE = 2
_SAVING_FOR_A_GLOBAL = 0.5  # that it replaces
_SAVING_IF_UNUSED = 0.5  # a variable that nothing reads was probably meant to be read
_SAVING_IF_UNUSED_IS_COMBINED = 1


def _other_variables(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """A variable in place of an expression. One of an unlike category is tried only in place of a name."""
    if not _is_replaceable(node, trace):
        return
    is_name = isinstance(node, ast.Name)
    base_cost = Cost.VERY_COMMON if is_name else Cost.UNCOMMON
    if _is_global(node, trace):
        base_cost -= _SAVING_FOR_A_GLOBAL
    kind = _kind_of_wrong_value(node, trace)
    for name, mismatch in _mismatches(node, trace).items():
        is_itself = isinstance(node, ast.Name) and node.id == name
        if is_itself or (mismatch == _IF_UNLIKE and not is_name):
            continue
        saving = _SAVING_IF_UNUSED if name in trace.unused else 0
        yield rewrite(base_cost + mismatch - saving, kind, node, name)


def _mismatches(node: ast.expr, trace: Trace) -> dict[str, float]:
    """For each variable at hand, what it costs that its category is not the node's."""
    category = trace.category(node)
    if category == UNKNOWN:
        return dict.fromkeys(trace.variables(node), 0)
    mismatches: dict[str, float] = dict.fromkeys(trace.variables(node), _IF_UNLIKE)
    for group in _ALIKE:
        if category in group:
            mismatches.update(dict.fromkeys(trace.variables(node, *group), _IF_ALIKE))
    mismatches.update(dict.fromkeys(trace.variables(node, category), 0))
    return mismatches


def _other_sizes(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """The size of a variable in place of a number, or else 0 or 1."""
    if not may_stand_for_a_size(node, trace):
        return
    is_size = _is_a_size(node)
    cost = Cost.COMMON if is_size or _is_global(node, trace) else Cost.UNCOMMON
    kind = kind_of_wrong_size(node, trace)
    for measure in loaded_table().measures:
        for name in trace.variables(node, *measure.of):
            yield rewrite(cost + measure.extra_cost, kind, node, measure.template, expression(name))
    if not isinstance(node, ast.Constant):
        yield rewrite(Cost.RARE, "constant", node, "0")
        yield rewrite(Cost.RARE, "constant", node, "1")


def _operations(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """Something more done to a value."""
    if not is_computed_and_used(node, trace):
        return
    category = trace.category(node)
    for operation in loaded_table().operations:
        if category in operation.on and trace.axes[node] >= operation.fewest_axes:
            for template in operation.templates:
                yield rewrite(operation.cost, operation.kind, node, template)


def _combinations(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """A value combined with a variable."""
    if not is_computed_and_used(node, trace):
        return
    category = trace.category(node)
    for combination in loaded_table().combinations:
        if category not in combination.on:
            continue
        for name in trace.variables(node, *combination.others):
            saving = _SAVING_IF_UNUSED_IS_COMBINED if name in trace.unused else 0
            variable = expression(name)
            for template in combination.templates:
                yield rewrite(combination.cost - saving, combination.kind, node, template, variable)


def is_computed_and_used(node: ast.expr, trace: Trace) -> bool:
    return not isinstance(node, ast.Constant) and not _is_discarded(node, trace)


def may_stand_for_a_size(node: ast.expr, trace: Trace) -> bool:
    """Whether an expression is an integer, a written-out float, or a name from outside the function."""
    category = trace.category(node)
    is_written_float = category == FLOAT and isinstance(node, ast.Constant)
    return _is_replaceable(node, trace) and (category == INT or is_written_float or _is_global(node, trace))


def kind_of_wrong_size(node: ast.expr, trace: Trace) -> str:
    """The kind of fault, if a size should stand in this expression's place."""
    return "size" if _is_a_size(node) else _kind_of_wrong_value(node, trace)


def _kind_of_wrong_value(node: ast.expr, trace: Trace) -> str:
    if _is_global(node, trace):
        return "global"
    return "constant" if isinstance(node, ast.Constant) else "variable"


def _is_a_size(node: ast.expr) -> bool:
    if isinstance(node, ast.Name):
        return False
    table = loaded_table()
    source = ast.unparse(node)
    return called(node) in table.size_calls or any(f".{name}" in source for name in table.size_attributes)


def _is_global(node: ast.expr, trace: Trace) -> bool:
    return isinstance(node, ast.Name) and not trace.is_local(node)


def _is_discarded(node: ast.expr, trace: Trace) -> bool:
    return isinstance(trace.program.parents[node], ast.Expr)


def _is_replaceable(node: ast.expr, trace: Trace) -> bool:
    return trace.category(node) != CODE and not _is_discarded(node, trace)


def value_rules(table: EditTable) -> list[Rule]:
    return [
        Rule(ast.expr, _other_variables),
        Rule(ast.expr, _other_sizes),
        *table.value_rules,
        Rule(ast.expr, _operations),
        Rule(ast.expr, _combinations),
    ]
