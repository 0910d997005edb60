"""Edits that rearrange an expression, or change one of its symbols."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from checker.search.edits.edit import Edit, rewrite, swap
from checker.search.edits.values import GRIDS, conditions
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed, expression, with_child

_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.Pow, ast.FloorDiv)
_COMPARISONS = [
    (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot, ast.Eq, ast.NotEq),
]
_PRODUCTS = ("torch.outer(_1, _2)", "torch.outer(_2, _1)", "(_1 * _2).sum(-1)", "_2 @ _1", "_1 @ _2", "_1 * _2")
_MORE_PRODUCTS = (
    "_2.T @ _1",
    "_2 @ _1.T",
    "_1.T @ _2",
    "_1 @ _2.T",
    "(_1 * _2[:, None]).sum(-1)",
    "(_1[:, None] * _2).sum(-1)",
)
_PRODUCT_CALLS = ("outer", "dot", "matmul", "mm", "mv", "bmm", "mul", "inner", "einsum", "ger", "linear")
_WORDS = [("sum", "mean", "none"), ("0", "1", ""), ("inf", "-inf")]


def expression_edits(node: Any, trace: Trace) -> Iterator[Edit]:
    if edits := _BY_TYPE.get(type(node)):
        yield from edits(node, trace)
    yield from _products(node, trace)
    for child in operands(node, trace):
        kind = _what_is_dropped(node)
        yield swap({"off_by_one": 1.25, "term": 2, "factor": 2}.get(kind, 1.5), kind, node, child)
        yield from _moves(node, child, trace)
        for grandchild in operands(child, trace):
            yield swap(3, "extra_step", node, grandchild)
    if _is_a_test(node, trace):
        if trace.category(node) != "bool":
            yield rewrite(1, "condition", node, "_0 is not None")
        for test in conditions(node, trace):
            yield rewrite(3, "condition", node, f"_0 and {test}")
            yield rewrite(4, "condition", node, test)
            yield rewrite(3.5, "condition", node, f"_0 or not ({test})")


def operands(node: Any, trace: Trace) -> list[Any]:
    """The values that an operation is done to."""
    if isinstance(node, ast.Call):
        found = [owner] if (owner := receiver(node, trace)) else node.args[:2]
    elif isinstance(node, ast.BinOp):
        found = [node.left, node.right]
    elif isinstance(node, ast.UnaryOp | ast.Subscript | ast.Attribute):
        found = [node.operand if isinstance(node, ast.UnaryOp) else node.value]
    else:
        found = [node.body, node.orelse] if isinstance(node, ast.IfExp) else []
    return [one for one in found if one in trace.categories and trace.category(one) != "code"]


def receiver(call: ast.Call, trace: Trace) -> ast.expr | None:
    """The `x` of `x.sum()`. The `torch` of `torch.sum(x)` is none."""
    return (
        call.func.value if isinstance(call.func, ast.Attribute) and trace.category(call.func.value) != "code" else None
    )


def done_to(operation: Any, operand: ast.AST, new: ast.AST) -> Any:
    """The same operation, on another value."""
    if (
        isinstance(operation, ast.Call)
        and isinstance(operation.func, ast.Attribute)
        and operation.func.value is operand
    ):
        return changed(operation, func=changed(operation.func, value=new))
    return with_child(operation, operand, new)


def _what_is_dropped(node: Any) -> str:
    if isinstance(node, ast.BinOp):
        by_one = any(ast.unparse(side) == "1" for side in (node.left, node.right))
        adds = isinstance(node.op, ast.Add | ast.Sub)
        return "off_by_one" if adds and by_one else "term" if adds else "factor"
    if isinstance(node, ast.UnaryOp):
        return "sign" if isinstance(node.op, ast.USub) else "condition"
    if called(node) in ("item", "float", "int", "tensor", "detach", "numpy", "tolist", "long"):
        return "type"
    return {ast.Subscript: "index", ast.Attribute: "shape", ast.IfExp: "condition"}.get(type(node), "extra_step")


def _moves(top: Any, child: Any, trace: Trace) -> Iterator[Edit]:
    """An operation done later or sooner than it was: a misplaced bracket, or the log before the sum."""
    program = trace.program

    def sunk(inner: ast.AST) -> Changes:
        return {top: program.apply({inner: done_to(top, child, inner)}, child)}

    def lifted(inner: ast.AST, operand: ast.AST) -> Changes:
        return {top: done_to(inner, operand, program.apply({inner: operand}, top))}

    level = [child]
    for depth in range(3):
        pairs = [(inner, operand) for inner in level for operand in operands(inner, trace)]
        for inner, operand in pairs:
            yield Edit(2 + depth / 2, "brackets", top, lambda one=operand: sunk(one))  # type: ignore[misc]
            if depth:
                yield Edit(2 + depth / 2, "brackets", top, lambda a=inner, b=operand: lifted(a, b))  # type: ignore[misc]
        level = [operand for _, operand in pairs]

    # The operation may also belong in another line.
    if trace.category(top) in GRIDS and not isinstance(child, ast.Constant):
        for other, sort in trace.categories.items():
            whole = isinstance(program.parents[other], ast.Assign | ast.Return | ast.AugAssign)
            apart = program.definition_of[other] is program.definition_of[top] and program.statement(
                other
            ) is not program.statement(top)
            if apart and sort in GRIDS:
                changes = lambda other=other: {top: child, other: done_to(top, child, other)}  # noqa: E731
                yield Edit(4 if whole else 5, "brackets", top, changes, other)


def _products(node: Any, trace: Trace) -> Iterator[Edit]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
        factors = [node.left, node.right]
    elif called(node) in _PRODUCT_CALLS:
        factors = [*operands(node, trace)[:1], *node.args][-2:]
    else:
        return
    if len(factors) == 2 and all(trace.category(one) in GRIDS for one in factors):
        yield from (rewrite(2.5, "operator", node, form, *factors) for form in _PRODUCTS)
        yield from (rewrite(3, "shape", node, form, *factors) for form in _MORE_PRODUCTS)


def _is_a_test(node: ast.AST, trace: Trace) -> bool:
    parent = trace.program.parents[node]
    return node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())


def _binary(node: ast.BinOp, trace: Trace) -> Iterator[Edit]:
    for operator in _OPERATORS:
        if not isinstance(node.op, operator):
            signs = {operator, type(node.op)} == {ast.Add, ast.Sub}
            yield swap(1 if signs else 2, "sign" if signs else "operator", node, changed(node, op=operator()))
    yield swap(1.5, "order", node, changed(node, left=node.right, right=node.left))
    if isinstance(node.op, ast.Pow):
        yield rewrite(2, "function", node, "_1.exp()", node.right)
    if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield rewrite(2, "copy", node, "[_1 for _ in range(_2)]", node.left.elts[0], node.right)
    if isinstance(node.op, ast.Div):
        yield rewrite(3.5, "operator", node, "_1 - _2.log()", node.left, node.right)


def _comparison(node: ast.Compare, trace: Trace) -> Iterator[Edit]:
    for n, operator in enumerate(node.ops):
        for other in next(family for family in _COMPARISONS if type(operator) in family):
            if other is not type(operator):
                yield swap(1, "comparison", node, changed(node, ops=[*node.ops[:n], other(), *node.ops[n + 1 :]]))
    sides = [node.left, *node.comparators]
    if len(sides) == 3:
        for n in (0, 1):
            yield swap(
                2.5, "condition", node, changed(node, left=sides[n], ops=[node.ops[n]], comparators=[sides[n + 1]])
            )
    elif trace.category(node) == "bool":
        for a, b in itertools.combinations(trace.variables(node, "int"), 2):
            yield swap(3, "comparison", node, changed(node, left=expression(a), comparators=[expression(b)]))


def _logic(node: ast.BoolOp, _trace: Trace) -> Iterator[Edit]:
    yield swap(1, "condition", node, changed(node, op=ast.Or() if isinstance(node.op, ast.And) else ast.And()))
    for dropped in node.values:
        rest = [one for one in node.values if one is not dropped]
        yield swap(2, "condition", node, changed(node, values=rest) if rest[1:] else rest[0], at=dropped)


def _constant(node: ast.Constant, trace: Trace) -> Iterator[Edit]:
    value, parent = node.value, trace.program.parents[node]
    if isinstance(parent, ast.UnaryOp):
        parent = trace.program.parents[parent]
    others: list[Any] = []
    kind = "constant"
    if isinstance(value, bool):
        others, kind = [not value], "option"
    elif isinstance(value, int | float):
        others = [value + 1, value - 1, 0, 1, -1, 2, 0.5, -value]
        reduces = isinstance(parent, ast.Call) and any(trace.category(one) in GRIDS for one in operands(parent, trace))
        if getattr(parent, "arg", "") in ("dim", "axis") or reduces and isinstance(value, int) and value < 3:
            kind = "axis"
        else:
            yield from (rewrite(2.5, kind, node, f"float('{sign}inf')") for sign in ("-", ""))
            yield from (rewrite(3, kind, node, number) for number in ("0.75", "math.e", "[]", "''"))
    elif isinstance(value, str):
        others = [word for family in _WORDS if value in family for word in family]
        others += [int(value)] if value.isdigit() else []
        if "->" in value:
            others, kind = list(_other_subscripts(value)), "axis"
    elif value is None:
        others = [0, ""]
    for other in dict.fromkeys(others):
        if other != value:
            yield swap(1.5, kind, node, changed(node, value=other), at=parent if kind == "axis" else node)


def _other_subscripts(equation: str) -> Iterator[str]:
    """An einsum with one letter changed, added or dropped, or with two swapped."""
    letters = sorted(set(filter(str.isalpha, equation)))
    for n, letter in enumerate(equation):
        if letter.isalpha():
            yield from (equation[:n] + other + equation[n + 1 :] for other in ["", *letters])
            yield equation[:n] + equation[n + 1 : n + 2] + letter + equation[n + 2 :]
    yield from (equation + letter for letter in letters)


def _subscript(node: ast.Subscript, trace: Trace) -> Iterator[Edit]:
    yield from index_edits(node, trace)
    if node.slice in trace.categories:
        yield swap(3, "index", node, node.slice)
    if trace.category(node.value) == "dict":
        yield rewrite(3, "function", node, "_1.get(_2, 0)", node.value, node.slice)


def index_edits(node: ast.Subscript, trace: Trace) -> Iterator[Edit]:
    """These suit a target as well as a value."""
    index, forms = node.slice, []
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    if len(parts) == 2:
        forms = ["_[_1, _0]", "_[_0]", "_[_1]", "_[torch.arange(len(_1)), _1]", "_[..., _1]", "_[[_0, _1]]"]
    elif trace.category(node.value) in GRIDS and not isinstance(index, ast.Slice):
        forms = ["_[:, _0]", "_[0, _0]", "_[torch.arange(len(_0)), _0]"]
        forms += [form for name in trace.variables(node, "int") for form in (f"_[_0, {name}]", f"_[{name}, _0]")]
    for form in forms:
        yield swap(2.5, "index", node, changed(node, slice=expression(form, *parts).slice))
    if len(parts) > 2:
        yield swap(1.5, "index", node, changed(node, slice=changed(expression("[]"), elts=parts)))
        for a, b in itertools.combinations(parts, 2):
            order = [b if one is a else a if one is b else one for one in parts]
            yield swap(2.5, "index", node, changed(node, slice=changed(index, elts=order)))
    if isinstance(index, ast.Slice):
        for side in ("lower", "upper"):
            bounds = [None] if getattr(index, side) else map(expression, ["1", "-1", *trace.variables(node, "int")])
            yield from (swap(2.5, "index", node, changed(node, slice=changed(index, **{side: one}))) for one in bounds)
        if bound := not (index.lower and index.upper) and (index.lower or index.upper):
            for form in ("_[:_0]", "_[_0:]", "_[-_0:]", "_[:-_0]", "_[1:_0 + 1]", "_[_0]"):
                yield swap(2.5, "index", node, changed(node, slice=expression(form, bound).slice))
    elif len(parts) == 1:
        yield swap(3, "index", node, changed(node, slice=expression("_[:_0]", index).slice))


def sequence_edits(node: Any, trace: Trace) -> Iterator[Edit]:
    items = node.elts
    for a, b in itertools.combinations(range(min(len(items), 4)), 2):
        order = list(items)
        order[a], order[b] = items[b], items[a]
        yield swap(1.5, "order", node, changed(node, elts=order))
    if node in trace.categories:
        if len(items) > 1 and all(trace.category(item) == "tensor" for item in items):
            yield swap(2, "copy", node, changed(node, elts=[expression("_0.clone()", item) for item in items]))
        for item in items:
            yield swap(3, "extra_step", node, item)
            yield swap(3, "term", node, changed(node, elts=[one for one in items if one is not item]))
        for name in trace.variables(node):
            yield swap(4, "term", node, changed(node, elts=[*items, expression(name)]))
            yield swap(4, "term", node, changed(node, elts=[expression(name), *items]))


def _comprehension(node: Any, trace: Trace) -> Iterator[Edit]:
    if isinstance(node, ast.DictComp):
        yield swap(1.5, "order", node, changed(node, key=node.value, value=node.key))
    if isinstance(node, ast.SetComp | ast.GeneratorExp):
        yield swap(2, "type", node, ast.copy_location(ast.ListComp(node.elt, node.generators), node))
    if len(node.generators) == 2:
        yield swap(2.5, "order", node, changed(node, generators=node.generators[::-1]))
    for loop in node.generators:
        for test in loop.ifs:
            rest = [one for one in loop.ifs if one is not test]
            yield swap(2, "condition", loop, changed(loop, ifs=rest), at=test)
    last = node.generators[-1]
    for test in conditions(getattr(node, "elt", None) or node.key, trace) if not last.ifs else ():
        yield swap(3.5, "condition", node, with_child(node, last, changed(last, ifs=[expression(test)])))


def _choice(node: ast.IfExp, _trace: Trace) -> Iterator[Edit]:
    yield swap(1.5, "order", node, changed(node, body=node.orelse, orelse=node.body))


_BY_TYPE: dict[type, Any] = {
    ast.BinOp: _binary,
    ast.Compare: _comparison,
    ast.BoolOp: _logic,
    ast.Constant: _constant,
    ast.Subscript: _subscript,
    ast.IfExp: _choice,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), sequence_edits),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _comprehension),
}
