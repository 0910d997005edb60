"""The edits that are written alike for NumPy and for torch. Both of their tables take these in."""

import ast
from collections.abc import Iterator

from checker.backends.base import words
from checker.backends.categories import ANY_ARRAY, FLOAT, INT, REAL_ARRAY
from checker.search.edits.edit import Cost, Edit, Rule, rewrite
from checker.search.edits.operands import operands
from checker.search.edits.tables import Combination, Gap, KeywordPair, Measure, NewLine, Operation
from checker.search.trace import Trace
from checker.search.trees import called

OPERATIONS = (
    Operation(ANY_ARRAY, Cost.COMMON, "shape", ("_0.T",), fewest_axes=2),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "shape", ("_0[:, None]", "_0[None]"), fewest_axes=1),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "shape", ("_0[..., None]", "_0.squeeze(0)", "_0.squeeze(-1)"), fewest_axes=2),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "shape", ("_0.flatten()", "_0.diagonal()"), fewest_axes=2),
    Operation(ANY_ARRAY, Cost.UNCOMMON, "shape", ("_0.squeeze(1)", "_0.transpose(1, 2)"), fewest_axes=3),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "missing_step", ("_0.sum()", "_0.mean()"), fewest_axes=1),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "missing_step", ("_0.sum(0)", "_0.sum(-1)"), fewest_axes=2),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "missing_step", ("_0.mean(0)", "_0.mean(-1)"), fewest_axes=2),
    Operation(ANY_ARRAY, Cost.PLAUSIBLE, "missing_step", ("_0.sum(1)", "_0.mean(1)"), fewest_axes=3),
    Operation(REAL_ARRAY, Cost.PLAUSIBLE, "missing_step", ("_0 - _0.max()", "_0 / _0.sum()"), fewest_axes=1),
)

COMBINATIONS = (
    Combination(REAL_ARRAY, ANY_ARRAY, Cost.VERY_RARE, "factor", ("_0 * _1", "_0 / _1")),
    Combination(REAL_ARRAY, (*REAL_ARRAY, FLOAT), Cost.REMOTE, "term", ("_0 - _1", "_0 + _1")),
    Combination(REAL_ARRAY, REAL_ARRAY, Cost.VERY_RARE, "shape", ("_0.reshape(_1.shape)",)),
)

MEASURES = (
    Measure(ANY_ARRAY, "_1.shape[1]", extra_cost=Cost.GRADE),
    Measure(ANY_ARRAY, "_1.sum()", extra_cost=3 * Cost.GRADE),
)

KEYWORD_PAIRS = (KeywordPair("min", "max", kind="option"), KeywordPair("dim", "axis", kind="library"))

_PRODUCT_CALLS = words("outer dot matmul mm mv bmm mul inner einsum ger linear")
_OTHER_PRODUCTS = ("(_1 * _2).sum(-1)", "_2 @ _1", "_1 @ _2", "_1 * _2")
_WRITES_TO_AN_ENTRY = ("= float('-inf')", "-= 1", "= 1", "= 0")


def array_factors(node: ast.BinOp | ast.Call, trace: Trace) -> list[ast.expr]:
    """The two arrays that a node multiplies, in whatever way. It is empty for any other node."""
    if isinstance(node, ast.BinOp):
        factors = [node.left, node.right] if isinstance(node.op, ast.Mult | ast.MatMult) else []
    elif called(node) in _PRODUCT_CALLS:
        values = [*operands(node, trace)[:1], *node.args]
        factors = values[-2:]
    else:
        factors = []
    are_two_arrays = len(factors) == 2 and all(trace.category(factor) in ANY_ARRAY for factor in factors)
    return factors if are_two_arrays else []


def _other_products(node: ast.BinOp | ast.Call, trace: Trace) -> Iterator[Edit]:
    factors = array_factors(node, trace)
    if not factors:
        return
    for template in _OTHER_PRODUCTS:
        yield rewrite(Cost.PLAUSIBLE, "operator", node, template, *factors)


def lines_for_entries(gap: Gap, trace: Trace) -> Iterator[NewLine]:
    """A write to an entry of an array that has just changed, or to two or three of its entries."""
    numbers = trace.variables(gap.scene, INT)
    indices = list(numbers)
    for count in (2, 3):
        if len(numbers) >= count:
            indices.append(f"[{', '.join(numbers[:count])}]")
    for array in trace.variables(gap.scene, *ANY_ARRAY):
        if array not in gap.written:
            continue
        for index in indices:
            for write in _WRITES_TO_AN_ENTRY:
                yield NewLine(Cost.RARE, f"{array}[{index}] {write}")


OTHER_PRODUCTS = Rule((ast.BinOp, ast.Call), _other_products)
