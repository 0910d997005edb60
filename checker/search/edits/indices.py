"""Edits to what stands in square brackets."""

import ast
import itertools
from collections.abc import Iterator

from checker.backends.categories import ANY_ARRAY, INT
from checker.search.edits.edit import Cost, Edit, swap
from checker.search.trace import Trace
from checker.search.trees import changed, exchanged, expression

_FOR_A_PAIR = ("_1, _0", "_0", "_1", "..., _1", "[_0, _1]")
_FOR_ONE_INDEX_OF_AN_ARRAY = (":, _0", "0, _0")
_FOR_ONE_BOUND = (":_0", "_0:", "-_0:", ":-_0", "1:_0 + 1", "_0")


def other_indices(node: ast.Subscript, trace: Trace) -> Iterator[Edit]:
    """Another index, for a target as well as for a value."""
    parts = index_parts(node)
    if len(parts) == 2:
        yield from (reindexed(node, template, *parts) for template in _FOR_A_PAIR)
    elif picks_from_an_array(node, trace):
        yield from (reindexed(node, template, *parts) for template in _FOR_ONE_INDEX_OF_AN_ARRAY)
        for name in trace.variables(node, INT):
            yield reindexed(node, f"_0, {name}", *parts)
            yield reindexed(node, f"{name}, _0", *parts)

    if isinstance(node.slice, ast.Slice):
        yield from _other_slices(node, node.slice, trace)
    elif len(parts) == 1:
        yield reindexed(node, ":_0", node.slice, cost=Cost.UNCOMMON)
    elif len(parts) > 2:
        yield from _rearranged(node, parts)


def index_parts(node: ast.Subscript) -> list[ast.expr]:
    """The `i` and the `j` of `x[i, j]`."""
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def picks_from_an_array(node: ast.Subscript, trace: Trace) -> bool:
    return trace.category(node.value) in ANY_ARRAY and not isinstance(node.slice, ast.Slice)


def reindexed(node: ast.Subscript, template: str, *parts: ast.AST, cost: float = Cost.PLAUSIBLE) -> Edit:
    """An edit that puts a template between the brackets. In it, `_0` and so on are the parts."""
    return _with_index(node, expression(f"_[{template}]", *parts).slice, cost)


def _with_index(node: ast.Subscript, index: ast.AST, cost: float = Cost.PLAUSIBLE) -> Edit:
    return swap(cost, "index", node, changed(node, slice=index))


def _rearranged(node: ast.Subscript, parts: list[ast.expr]) -> Iterator[Edit]:
    """Three indices or more as one list, or with two of them exchanged."""
    yield _with_index(node, changed(expression("[]"), elts=parts), Cost.VERY_COMMON)
    for first, second in itertools.combinations(range(len(parts)), 2):
        yield _with_index(node, changed(node.slice, elts=exchanged(parts, first, second)))


def _other_slices(node: ast.Subscript, index: ast.Slice, trace: Trace) -> Iterator[Edit]:
    """A bound dropped or added, and a lone bound used in another way."""
    for side in ("lower", "upper"):
        if getattr(index, side):
            yield _with_index(node, changed(index, **{side: None}))
            continue
        for bound in ["1", "-1", *trace.variables(node, INT)]:
            yield _with_index(node, changed(index, **{side: expression(bound)}))
    bounds = [bound for bound in (index.lower, index.upper) if bound]
    if len(bounds) == 1:
        yield from (reindexed(node, template, *bounds) for template in _FOR_ONE_BOUND)
