"""Edits to whole lines: one that is dropped, moved, indented, added, or assigns in another way."""

import ast
from collections.abc import Iterator
from typing import Any

from checker.search.edits.edit import Edit, rewrite, swap
from checker.search.edits.expressions import index_edits, sequence_edits
from checker.search.edits.values import GRIDS, conditions
from checker.search.trace import Trace
from checker.search.trees import Changes, blocks, called, changed, expression, is_read, root_name, statements

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Break, ast.Continue, ast.Delete)


def statement_edits(node: Any, trace: Trace) -> Iterator[Edit]:
    if isinstance(node, ast.FunctionDef):
        yield from _function(node, trace)
        return
    if isinstance(node, ast.Expr) and node.value not in trace.categories:  # a docstring or a print
        return
    if isinstance(node, (*_SIMPLE, ast.If, ast.For, ast.While, ast.Assert, ast.Raise)):
        yield swap(2, "extra_line", node, [])
        yield from _moves(node, trace)
        yield from _additions(node, trace)
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield from _assignment(node, trace)
    elif isinstance(node, ast.Expr):
        yield from _bare_expression(node, trace)
    elif isinstance(node, ast.Break | ast.Continue):
        yield swap(
            1,
            "condition",
            node,
            [ast.copy_location(ast.Continue() if isinstance(node, ast.Break) else ast.Break(), node)],
        )
    elif isinstance(node, ast.If | ast.With):
        yield swap(2.5, "condition" if isinstance(node, ast.If) else "extra_line", node, node.body)
        if isinstance(node, ast.If):
            yield swap(3, "condition", node, [changed(statements("while _0: pass", node.test)[0], body=node.body)])
    elif isinstance(node, ast.For):
        yield from _numbered_loops(node)
        yield from _hoists(node, trace)
    in_a_loop = any(isinstance(one, ast.For | ast.While) for one in trace.program.ancestors(node))
    if in_a_loop and isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
        yield from (rewrite(4, "condition", node, f"if {test}: _0") for test in conditions(node, trace))


def target_edits(node: Any, trace: Trace) -> Iterator[Edit]:
    """Edits to what is assigned to."""
    if isinstance(node, ast.Tuple | ast.List):
        yield from sequence_edits(node, trace)
    elif isinstance(node, ast.Subscript):
        yield from index_edits(node, trace)
        yield swap(3, "index", node, changed(node.value, ctx=ast.Store()))
    elif isinstance(node, ast.Name) and isinstance(parent := trace.program.parents[node], ast.Assign | ast.AugAssign):
        for name in trace.variables(parent):
            yield swap(3, "variable", node, changed(node, id=name))
        for name in trace.variables(parent, "int", "ids", "str"):
            yield swap(2.5, "index", node, changed(expression(f"{node.id}[{name}]"), ctx=ast.Store()))


def _block_of(node: ast.AST, trace: Trace) -> list[Any]:
    return next((block for block in blocks(trace.program.parents[node]) if node in block), [node])


def _numbered_loops(loop: ast.For) -> Iterator[Edit]:
    """A position that was looked up by value, which finds the first of two equal items."""
    for line in loop.body:
        if isinstance(line, ast.Assign) and called(line.value) == "index":
            head = statements("for _0, _1 in enumerate(_2): pass", line.targets[0], loop.target, loop.iter)[0]
            changes: Changes = {loop: [changed(head, body=[one for one in loop.body if one is not line])]}
            yield Edit(2, "index", line.value, changes.copy, loop)


def _hoists(loop: ast.For, trace: Trace) -> Iterator[Edit]:
    """A value that should be taken once, before the loop changes what it comes from."""
    for call in (
        one for line in loop.body for one in ast.walk(line) if isinstance(one, ast.Call) and one in trace.categories
    ):
        changes = {call: expression("before"), loop: [*statements("before = _0", call), loop]}
        yield Edit(2.5, "position", call, changes.copy)


def _function(node: ast.FunctionDef, trace: Trace) -> Iterator[Edit]:
    for decorator in node.decorator_list:
        yield swap(2, "extra_line", node, changed(node, decorator_list=[]), at=decorator)
    first, last = node.body[0], node.body[-1]
    if not isinstance(last, ast.Return):
        bound = (one.id for one in ast.walk(node) if isinstance(one, ast.Name) and not is_read(one))
        for name in dict.fromkeys(bound):
            yield rewrite(2, "discarded", last, f"_0\nreturn {name}")
    # A container that outlives the call keeps what the last call put into it.
    defaults = zip(reversed(node.args.args), reversed(node.args.defaults), strict=False)
    lasting: list[tuple[str, ast.AST]] = [(argument.arg, default) for argument, default in defaults]
    used = [one for one in ast.walk(node) if isinstance(one, ast.Name) and trace.category(one) in ("list", "dict")]
    lasting += [(one.id, one) for one in used if not trace.is_local(one)]
    for name, place in lasting:
        for empty in ("[]", "{}"):
            yield swap(2, "copy", first, statements(f"{name} = {empty}\n_0", first), at=place)


def _assignment(node: Any, trace: Trace) -> Iterator[Edit]:
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if isinstance(target, ast.Tuple | ast.List):
        return
    parts = target, node.value
    if isinstance(node, ast.Assign) and node.targets[1:]:
        yield swap(1.5, "copy", node, [changed(node, targets=[one]) for one in node.targets])
    own = _SIGNS.get(type(getattr(node, "op", None)))  # type: ignore[arg-type]
    for sign in _SIGNS.values():
        if sign != own:
            kind = "accumulate" if not own else "sign" if {sign, own} == {"+", "-"} else "operator"
            yield rewrite(1.5 if sign in "+-" else 2.5, kind, node, f"_1 {sign}= _2", *parts)
    if own:
        yield rewrite(1.5, "accumulate", node, "_1 = _2", *parts)
        yield rewrite(1.5, "copy", node, f"_1 = _1 {own} _2", *parts)
        yield rewrite(2, "order", node, f"_1 = _2 {own} _1", *parts)
    else:
        yield rewrite(2.5, "discarded", node, "_2", *parts)
        yield rewrite(2.5, "accumulate", node, "_1 = _2 + _1", *parts)
    if isinstance(node, ast.AugAssign) or trace.category(node.value) == "list":
        yield rewrite(3, "function", node, "_1.append(_2)", *parts)
    if isinstance(target, ast.Subscript) and trace.category(target.slice) in ("ids", "list"):
        value = node.value
        if isinstance(value, ast.BinOp) and not own and ast.unparse(value.left) == ast.unparse(target):
            own, value = _SIGNS.get(type(value.op)), value.right
        amount = "-_3" if own == "-" else "_3"
        for cost, form in [
            (2, f"_1.index_add_(0, _2, {amount})"),
            (2.25, f"_1.index_add_(0, _2, ({amount}).expand(len(_2), -1))"),
            (3, f"_1.index_put_((torch.as_tensor(_2),), {amount}, accumulate=True)"),
        ]:
            yield rewrite(cost, "accumulate", node, form, target.value, target.slice, value)
    if isinstance(target, ast.Subscript) and not own:
        yield rewrite(3, "condition", node, "_1.setdefault(_2, _3)", target.value, target.slice, node.value)


def _bare_expression(node: ast.Expr, trace: Trace) -> Iterator[Edit]:
    yield rewrite(1.5, "discarded", node, "return _1", node.value)
    for name in dict.fromkeys(one.id for one in ast.walk(node) if isinstance(one, ast.Name) and trace.is_local(one)):
        yield rewrite(1.5, "discarded", node, f"{name} = _1", node.value)
    if isinstance(node.value, ast.Compare):
        yield rewrite(1.5, "operator", node, "_1 = _2", node.value.left, node.value.comparators[0])
    if isinstance(node.value, ast.BinOp) and (sign := _SIGNS.get(type(node.value.op))):
        yield rewrite(1.5, "discarded", node, f"_1 {sign}= _2", node.value.left, node.value.right)


def _moves(node: Any, trace: Trace) -> Iterator[Edit]:
    program = trace.program
    parent, block = program.parents[node], _block_of(node, trace)
    position = block.index(node)
    if isinstance(parent, ast.For | ast.While | ast.If | ast.With):
        rest = block[position:]
        yield Edit(
            1.5 if position else 3, "indentation", node, lambda: {**dict.fromkeys(rest, []), parent: [parent, *rest]}
        )
    if position:
        inner, cost = block[position - 1], 1.5
        while isinstance(inner, ast.For | ast.While | ast.If):
            inner = (inner.orelse or inner.body)[-1]
            for moved in (block[position : position + count] for count in (1, 2, 3)):
                changes = lambda a=inner, b=moved: {**dict.fromkeys(b, []), a: [a, *b]}  # noqa: E731
                yield Edit(cost + len(moved) / 4, "indentation", node, changes)

    function = next((one for one in program.ancestors(node) if isinstance(one, ast.FunctionDef)), parent)
    inside = set(ast.walk(node))
    for other in ast.walk(function):
        if isinstance(other, ast.stmt) and other is not function and other not in inside:
            cost = 2.5 if other in block or other is parent or program.parents[other] in block else 3.5
            if other not in block[position + 1 : position + 2]:
                yield Edit(cost, "position", node, lambda other=other: {node: [], other: [node, other]})  # type: ignore[misc]
            is_last = other is _block_of(other, trace)[-1] and not isinstance(other, ast.Return)
            if is_last:
                yield Edit(cost, "position", node, lambda other=other: {node: [], other: [other, node]})  # type: ignore[misc]
            # A line that is needed a second time: a reset, a sort, or a nudge that is undone.
            if isinstance(node, ast.Assign | ast.Expr | ast.AugAssign) and other.lineno > node.lineno:
                for again in [node, *_undone(node)]:
                    if program.parents[other] is not function:
                        yield _inserted(3.5, other, [again], trace)
                    if program.parents[other] is not function and other is _block_of(other, trace)[0]:
                        yield swap(3.5, "missing_line", other, [again, other])


def _undone(node: ast.AST) -> list[ast.AST]:
    if not isinstance(node, ast.AugAssign):
        return []
    return [changed(node, op=ast.Sub() if isinstance(node.op, ast.Add) else ast.Add())]


def _inserted(cost: float, before: Any, new: list[Any] | str, trace: Trace, *parts: ast.AST) -> Edit:
    """New lines after a statement. The edit is shown between that one and the next."""
    block = _block_of(before, trace)
    after = next(iter(block[block.index(before) + 1 :]), None)

    def changes() -> Changes:
        return {before: [before, *(statements(new, *parts) if isinstance(new, str) else new)]}

    # Where the line would do in several places, the last is next to its like.
    return Edit(cost - block.index(before) / 100, "missing_line", before, changes, after)


def _additions(node: Any, trace: Trace) -> Iterator[Edit]:
    if isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Raise):
        return
    block = _block_of(node, trace)
    scene = next(iter(block[block.index(node) + 1 :]), node)
    targets = getattr(node, "targets", [getattr(node, "target", None)])
    if isinstance(node, ast.Expr) and called(node.value):
        targets = [node.value.func]  # type: ignore[attr-defined]
    written = {root_name(one) for one in targets if one}
    numbers = trace.variables(scene, "int")

    lines = []
    for name in filter(written.__contains__, trace.variables(scene, *GRIDS)):
        for index in [*numbers, *([f"[{', '.join(numbers[:n])}]" for n in (2, 3) if len(numbers) >= n])]:
            lines += [f"{name}[{index}] {change}" for change in ("= float('-inf')", "-= 1", "= 1", "= 0")]
    for name in filter(written.__contains__, trace.variables(scene, "list")):
        yield from (_inserted(3, node, line, trace) for line in (f"heapq.heapify({name})", f"{name}.sort()"))
        lines += [f"{name}.reverse()"]
        lines += [f"{name}.remove({number})" for number in numbers]
    parent = trace.program.parents[node]
    if isinstance(parent, ast.For | ast.While):  # the parts of a training step
        for name in trace.variables(scene, "other"):
            yield from (_inserted(2.5, node, f"{name}.{method}()", trace) for method in ("zero_grad", "step"))
        for name in filter(written.__contains__, trace.variables(scene, "tensor")):
            lines.append(f"{name}.backward()")
    if node is block[-1] and not isinstance(parent, ast.FunctionDef):
        lines += [f"{number} += 1" for number in numbers] + ["break"]
        items = trace.variables(node, "int", "str")
        lines += [
            f"{name}.{add}({item})"
            for name in trace.variables(node, "list")
            for item in items
            for add in ("add", "append")
        ]
        if isinstance(parent, ast.If):  # the best so far
            for test in (one for one in ast.walk(parent.test) if isinstance(one, ast.Compare)):
                for a, b in ((test.left, test.comparators[0]), (test.comparators[0], test.left)):
                    yield _inserted(3, node, "_0 = _1", trace, a, b)
    yield from (_inserted(3.5, node, line, trace) for line in lines)
