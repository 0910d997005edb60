"""Edits to a constant, to a written-out sequence, and to a comprehension."""

import ast
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from checker.backends.categories import ANY_ARRAY
from checker.search.edits.conditions import possible_tests
from checker.search.edits.edit import Cost, Edit, rewrite, swap
from checker.search.edits.operands import operands
from checker.search.edits.tables import loaded_table
from checker.search.trace import Trace
from checker.search.trees import changed, exchanged, expression, with_child, without

SEQUENCES = (ast.Tuple, ast.List, ast.Set)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_USUAL_NUMBERS = (0, 1, -1, 2, 0.5)
_HIGHEST_AXIS = 2
_MOST_ITEMS_EXCHANGED = 4


def other_constants(node: ast.Constant, trace: Trace) -> Iterator[Edit]:
    """A neighbouring or a usual value in place of a constant."""
    value = node.value
    if isinstance(value, bool):
        yield from with_values(node, [not value], "option")
    elif isinstance(value, int | float):
        yield from _other_numbers(node, value, trace)
    elif isinstance(value, str):
        yield from with_values(node, _other_strings(value), "constant")
    elif value is None:
        yield from with_values(node, [0, ""], "constant")


def with_values(node: ast.Constant, values: Iterable[Any], kind: str, at: ast.AST | None = None) -> Iterator[Edit]:
    """An edit for each of these values that the constant does not have already."""
    for value in dict.fromkeys(values):
        if value != node.value:
            yield swap(Cost.VERY_COMMON, kind, node, changed(node, value=value), at=at)


def user_of(constant: ast.Constant, trace: Trace) -> ast.AST:
    """The node that a constant is given to, past any minus sign."""
    parent = trace.program.parents[constant]
    return trace.program.parents[parent] if isinstance(parent, ast.UnaryOp) else parent


def _other_numbers(node: ast.Constant, number: float, trace: Trace) -> Iterator[Edit]:
    others = [number + 1, number - 1, *_USUAL_NUMBERS, -number]
    user = user_of(node, trace)
    if _is_an_axis(number, user, trace):
        yield from with_values(node, others, "axis", at=user)
        return
    for infinity in ("float('-inf')", "float('inf')"):
        yield rewrite(Cost.PLAUSIBLE, "constant", node, infinity)
    for template in loaded_table().constants:
        yield rewrite(Cost.UNCOMMON, "constant", node, template)
    yield from with_values(node, others, "constant")


def _is_an_axis(number: float, user: ast.AST, trace: Trace) -> bool:
    """Whether a number has an axis's keyword, or is a small integer in a call on an array."""
    if isinstance(user, ast.keyword):
        return user.arg in loaded_table().axis_keywords
    if not isinstance(user, ast.Call) or not isinstance(number, int) or number > _HIGHEST_AXIS:
        return False
    return any(trace.category(operand) in ANY_ARRAY for operand in operands(user, trace))


def _other_strings(text: str) -> list[str | int]:
    others: list[str | int] = []
    for family in loaded_table().string_families:
        if text in family:
            others.extend(family)
    if text.isdigit():
        others.append(int(text))
    return others


def other_orders(node: ast.Tuple | ast.List | ast.Set, _trace: Trace) -> Iterator[Edit]:
    """Two items exchanged, in a target as well as in a value."""
    positions = range(min(len(node.elts), _MOST_ITEMS_EXCHANGED))
    for first, second in itertools.combinations(positions, 2):
        yield swap(Cost.VERY_COMMON, "order", node, changed(node, elts=exchanged(node.elts, first, second)))


def other_items(node: ast.Tuple | ast.List | ast.Set, trace: Trace) -> Iterator[Edit]:
    """One item alone, one fewer, or one more."""
    items = node.elts
    for item in items:
        yield swap(Cost.UNCOMMON, "extra_step", node, item)
        yield swap(Cost.UNCOMMON, "term", node, changed(node, elts=without(items, item)))
    for name in trace.variables(node):
        yield swap(Cost.VERY_RARE, "term", node, changed(node, elts=[*items, expression(name)]))
        yield swap(Cost.VERY_RARE, "term", node, changed(node, elts=[expression(name), *items]))


def other_comprehensions(node: Any, _trace: Trace) -> Iterator[Edit]:
    """Keys for values, a list for a set or a generator, or two loops the other way round."""
    if isinstance(node, ast.DictComp):
        yield swap(Cost.VERY_COMMON, "order", node, changed(node, key=node.value, value=node.key))
    if isinstance(node, ast.SetComp | ast.GeneratorExp):
        as_list = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
        yield swap(Cost.COMMON, "type", node, as_list)
    if len(node.generators) == 2:
        yield swap(Cost.PLAUSIBLE, "order", node, changed(node, generators=node.generators[::-1]))


def other_filters(node: Any, trace: Trace) -> Iterator[Edit]:
    """A comprehension with one `if` fewer, or with one where its last loop has none."""
    for loop in node.generators:
        for test in loop.ifs:
            yield swap(Cost.COMMON, "condition", loop, changed(loop, ifs=without(loop.ifs, test)), at=test)
    last_loop = node.generators[-1]
    if last_loop.ifs:
        return
    item = node.key if isinstance(node, ast.DictComp) else node.elt
    for test in possible_tests(item, trace):
        filtered = changed(last_loop, ifs=[expression(test)])
        yield swap(Cost.RARE, "condition", node, with_child(node, last_loop, filtered))
