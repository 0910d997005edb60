"""Edits to a condition, and the tests that a student may have left out."""

import ast
import itertools
from collections.abc import Iterator

from checker.backends.categories import BOOL, DICT, INT, LIST, STR
from checker.search.edits.edit import Cost, Edit, rewrite, swap
from checker.search.trace import Trace
from checker.search.trees import changed, expression, without

# An operator is tried in place of the others of the first family that it is in.
_COMPARISON_FAMILIES = (
    (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot, ast.Eq, ast.NotEq),
)


def other_comparisons(node: ast.Compare, _trace: Trace) -> Iterator[Edit]:
    """Another operator: `<=` for `<`."""
    for position, operator in enumerate(node.ops):
        family = next(family for family in _COMPARISON_FAMILIES if type(operator) in family)
        for other in family:
            if other is not type(operator):
                operators = list(node.ops)
                operators[position] = other()
                yield swap(Cost.COMMONEST, "comparison", node, changed(node, ops=operators))


def other_sides(node: ast.Compare, trace: Trace) -> Iterator[Edit]:
    """One link of `a < b < c` alone, or else a comparison of two other variables."""
    if len(node.ops) == 2:
        sides = [node.left, *node.comparators]
        for position, operator in enumerate(node.ops):
            link = changed(node, left=sides[position], ops=[operator], comparators=[sides[position + 1]])
            yield swap(Cost.PLAUSIBLE, "condition", node, link)
    elif trace.category(node) == BOOL:
        for left, right in itertools.combinations(trace.variables(node, INT), 2):
            comparison = changed(node, left=expression(left), comparators=[expression(right)])
            yield swap(Cost.UNCOMMON, "comparison", node, comparison)


def other_logic(node: ast.BoolOp, _trace: Trace) -> Iterator[Edit]:
    """`or` for `and` and the reverse, or one test fewer."""
    opposite = ast.Or() if isinstance(node.op, ast.And) else ast.And()
    yield swap(Cost.COMMONEST, "condition", node, changed(node, op=opposite))
    for dropped in node.values:
        rest = without(node.values, dropped)
        shorter = changed(node, values=rest) if len(rest) > 1 else rest[0]
        yield swap(Cost.COMMON, "condition", node, shorter, at=dropped)


def other_tests(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """For the test of an `if`, a `while` or a comprehension: a narrower one, another, or a wider one."""
    parent = trace.program.parents[node]
    is_a_test = node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())
    if not is_a_test:
        return
    if trace.category(node) != BOOL:
        yield rewrite(Cost.COMMONEST, "condition", node, "_0 is not None")
    for test in possible_tests(node, trace):
        yield rewrite(Cost.UNCOMMON, "condition", node, f"_0 and {test}")
        yield rewrite(Cost.VERY_RARE, "condition", node, test)
        yield rewrite(Cost.RARE, "condition", node, f"_0 or not ({test})")


def possible_tests(node: ast.AST, trace: Trace) -> Iterator[str]:
    """The source of tests that could be made of the variables at hand."""
    numbers = trace.variables(node, INT)
    indices = _computed_indices(node, trace)
    for index in indices:
        yield f"{index} >= 0"
    for container in trace.variables(node, LIST, DICT):
        yield container
        yield f"len({container}) > 1"
        yield from (f"{item} not in {container}" for item in trace.variables(node, INT, STR))
        yield from (f"{number} < len({container})" for number in numbers)
        yield from (f"0 <= {index} < len({container})" for index in [*numbers, *indices])
    for number in numbers:
        yield f"{number} >= 0"
        yield f"{number} == 0"
        for other in numbers:
            if number < other:  # by name, so that each pair comes once
                yield from (f"{number} {operator} {other}" for operator in ("!=", "==", ">=", "<="))


def _computed_indices(node: ast.AST, trace: Trace) -> list[str]:
    """The source of each index such as `i + j` in the node's definition."""
    definition_of = trace.program.definition_of
    indices = []
    for reached in trace.categories:
        if isinstance(reached, ast.Subscript) and definition_of[reached] is definition_of[node]:
            index = reached.slice
            if isinstance(index, ast.BinOp) and trace.category(index) == INT:
                indices.append(ast.unparse(index))
    return list(dict.fromkeys(indices))
