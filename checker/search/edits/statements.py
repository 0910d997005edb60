"""Edits to a statement: how it assigns, what it assigns to, and when it runs."""

import ast
from collections.abc import Iterator

from checker.backends.categories import DICT, LIST
from checker.search.edits import indices, lines, literals
from checker.search.edits.conditions import possible_tests
from checker.search.edits.edit import Cost, Edit, Rule, rewrite, swap
from checker.search.edits.tables import EditTable
from checker.search.trace import Trace
from checker.search.trees import Changes, changed, expression, is_read, nodes_in, statements

ASSIGNMENTS = (ast.Assign, ast.AugAssign)
_JUMPS = (ast.Break, ast.Continue)
_MOVABLE = (
    *ASSIGNMENTS,
    *_JUMPS,
    ast.AnnAssign,
    ast.Expr,
    ast.Return,
    ast.Delete,
    ast.Assert,
    ast.Raise,
    ast.If,
    ast.For,
    ast.While,
)
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIGNS = {"+", "-"}


def target_of(assignment: ast.Assign | ast.AugAssign) -> ast.expr:
    """What is assigned to. Of `a = b = 0` it is `a`."""
    return assignment.targets[0] if isinstance(assignment, ast.Assign) else assignment.target


def symbol_of(node: ast.AST) -> str | None:
    """The "+" of `a + b` or of `a += b`, for the four operators of arithmetic."""
    return _SYMBOLS.get(type(node.op)) if isinstance(node, ast.BinOp | ast.AugAssign) else None


def unpacks(assignment: ast.Assign | ast.AugAssign) -> bool:
    return isinstance(target_of(assignment), ast.Tuple | ast.List)


def updates_own_target(assignment: ast.Assign | ast.AugAssign) -> bool:
    """Whether an assignment is an update that is written out, as `x[i] = x[i] + 1` is."""
    value = assignment.value
    return isinstance(value, ast.BinOp) and ast.unparse(value.left) == ast.unparse(target_of(assignment))


def _separate_assignments(node: ast.Assign, _trace: Trace) -> Iterator[Edit]:
    """A value of its own for each target of `a = b = []`."""
    if len(node.targets) > 1 and not unpacks(node):
        yield swap(Cost.VERY_COMMON, "copy", node, [changed(node, targets=[target]) for target in node.targets])


def _other_assignments(node: ast.Assign | ast.AugAssign, _trace: Trace) -> Iterator[Edit]:
    """`+=` and its kin for `=` or for each other, and the reverse."""
    if unpacks(node):
        return
    parts = (target_of(node), node.value)
    present = symbol_of(node)
    for symbol in _SYMBOLS.values():
        if symbol != present:
            cost = Cost.VERY_COMMON if symbol in _SIGNS else Cost.PLAUSIBLE
            yield rewrite(cost, _kind_of_wrong_symbol(present, symbol), node, f"_1 {symbol}= _2", *parts)
    if present:
        yield rewrite(Cost.VERY_COMMON, "accumulate", node, "_1 = _2", *parts)
        yield rewrite(Cost.VERY_COMMON, "copy", node, f"_1 = _1 {present} _2", *parts)
        yield rewrite(Cost.COMMON, "order", node, f"_1 = _2 {present} _1", *parts)
    else:
        yield rewrite(Cost.PLAUSIBLE, "discarded", node, "_2", *parts)
        yield rewrite(Cost.PLAUSIBLE, "accumulate", node, "_1 = _2 + _1", *parts)
    if isinstance(node.value, ast.BinOp) and symbol_of(node.value) and updates_own_target(node):
        in_place = f"_1 {symbol_of(node.value)}= _2"
        yield rewrite(Cost.COMMON, "discarded", node, in_place, target_of(node), node.value.right)


def _kind_of_wrong_symbol(present: str | None, meant: str) -> str:
    if not present:
        return "accumulate"
    return "sign" if {present, meant} == _SIGNS else "operator"


def _kept_results(node: ast.Expr, trace: Trace) -> Iterator[Edit]:
    """A value that was thrown away, returned or assigned."""
    value = node.value
    yield rewrite(Cost.VERY_COMMON, "discarded", node, "return _1", value)
    variables = [name.id for name in nodes_in(node, ast.Name) if trace.is_local(name)]
    for variable in dict.fromkeys(variables):
        yield rewrite(Cost.VERY_COMMON, "discarded", node, f"{variable} = _1", value)
    if isinstance(value, ast.Compare):
        yield rewrite(Cost.VERY_COMMON, "operator", node, "_1 = _2", value.left, value.comparators[0])
    if isinstance(value, ast.BinOp) and symbol_of(value):
        yield rewrite(Cost.VERY_COMMON, "discarded", node, f"_1 {symbol_of(value)}= _2", value.left, value.right)


def _other_jump(node: ast.Break | ast.Continue, _trace: Trace) -> Iterator[Edit]:
    other = ast.Continue() if isinstance(node, ast.Break) else ast.Break()
    yield swap(Cost.COMMONEST, "condition", node, [ast.copy_location(other, node)])


def _body_alone(node: ast.With, _trace: Trace) -> Iterator[Edit]:
    yield swap(Cost.PLAUSIBLE, "extra_line", node, node.body)


def _hoisted_calls(loop: ast.For, trace: Trace) -> Iterator[Edit]:
    """A value that should be taken once, before the loop changes what it comes from."""
    for line in loop.body:
        for call in nodes_in(line, ast.Call):
            if trace.was_reached(call):
                changes: Changes = {call: expression("before"), loop: [*statements("before = _0", call), loop]}
                yield Edit(Cost.PLAUSIBLE, "position", call, changes.copy)


def _only_sometimes(node: ast.stmt, trace: Trace) -> Iterator[Edit]:
    """A statement in a loop, under an `if`."""
    if any(isinstance(ancestor, ast.For | ast.While) for ancestor in trace.program.ancestors(node)):
        for test in possible_tests(node, trace):
            yield rewrite(Cost.VERY_RARE, "condition", node, f"if {test}: _0")


def _undecorated(function: ast.FunctionDef, _trace: Trace) -> Iterator[Edit]:
    for decorator in function.decorator_list:
        yield swap(Cost.COMMON, "extra_line", function, changed(function, decorator_list=[]), at=decorator)


def _missing_return(function: ast.FunctionDef, _trace: Trace) -> Iterator[Edit]:
    last = function.body[-1]
    if isinstance(last, ast.Return):
        return
    variables = [name.id for name in nodes_in(function, ast.Name) if not is_read(name)]
    for variable in dict.fromkeys(variables):
        yield rewrite(Cost.COMMON, "discarded", last, f"_0\nreturn {variable}")


def _missing_super(function: ast.FunctionDef, _trace: Trace) -> Iterator[Edit]:
    if function.name == "__init__":
        first = next((line for line in function.body if not isinstance(line, ast.Expr)), function.body[0])
        yield rewrite(Cost.COMMONEST, "missing_line", first, "super().__init__()\n_0")


def _fresh_containers(function: ast.FunctionDef, trace: Trace) -> Iterator[Edit]:
    """An empty container for a default or a global one, which keeps what the last call put into it."""
    lasting: list[tuple[str, ast.AST]] = []  # each variable, and what to underline
    for parameter, default in zip(reversed(function.args.args), reversed(function.args.defaults), strict=False):
        lasting.append((parameter.arg, default))
    for name in nodes_in(function, ast.Name):
        if trace.category(name) in (LIST, DICT) and not trace.is_local(name):
            lasting.append((name.id, name))

    first = function.body[0]
    for variable, place in lasting:
        for empty in ("[]", "{}"):
            yield swap(Cost.COMMON, "copy", first, statements(f"{variable} = {empty}\n_0", first), at=place)


def statement_rules(table: EditTable) -> list[Rule]:
    return [
        Rule(ast.FunctionDef, _undecorated),
        Rule(ast.FunctionDef, _missing_return),
        Rule(ast.FunctionDef, _missing_super),
        Rule(ast.FunctionDef, _fresh_containers),
        Rule(_MOVABLE, lines.dropped),
        Rule(_MOVABLE, lines.dedented),
        Rule(_MOVABLE, lines.indented),
        Rule(_MOVABLE, lines.moved_or_repeated),
        Rule(_MOVABLE, lines.missing_lines),
        Rule(ast.Assign, _separate_assignments),
        Rule(ASSIGNMENTS, _other_assignments),
        Rule(ast.Expr, _kept_results),
        Rule(_JUMPS, _other_jump),
        Rule(ast.With, _body_alone),
        Rule(ast.For, _hoisted_calls),
        *table.statement_rules,
        Rule((*ASSIGNMENTS, ast.Expr, ast.If), _only_sometimes),
    ]


def target_rules(table: EditTable) -> list[Rule]:
    """The rules for what is assigned to."""
    return [
        Rule((ast.Tuple, ast.List), literals.other_orders),
        Rule(ast.Subscript, indices.other_indices),
        *table.target_rules,
    ]
