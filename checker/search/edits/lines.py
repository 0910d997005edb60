"""Edits that drop, move, indent, repeat or add a whole line."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from checker.search.edits.edit import Cost, Edit, swap
from checker.search.edits.tables import Gap, loaded_table
from checker.search.program import Program
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed, nodes_in, root_name, statements

_MOST_LINES_INDENTED = 3
_COST_OF_EACH_LINE_INDENTED = 0.25
_LINES_PER_POINT_SAVED = 100  # a new line is very slightly cheaper later in its block


def dropped(statement: ast.stmt, _trace: Trace) -> Iterator[Edit]:
    yield swap(Cost.COMMON, "extra_line", statement, [])


def dedented(statement: ast.stmt, trace: Trace) -> Iterator[Edit]:
    """A statement and the rest of its block, one level further out."""
    parent = trace.program.parents[statement]
    if not isinstance(parent, ast.For | ast.While | ast.If | ast.With):
        return
    block = trace.program.block(statement)
    position = block.index(statement)
    cost = Cost.VERY_COMMON if position > 0 else Cost.UNCOMMON  # the latter leaves the block empty
    yield Edit(cost, "indentation", statement, partial(_moved_after, parent, block[position:]))


def indented(statement: ast.stmt, trace: Trace) -> Iterator[Edit]:
    """A statement and up to two more, at the end of each block that ends just above it."""
    block = trace.program.block(statement)
    position = block.index(statement)
    if position == 0:
        return
    above = block[position - 1]
    while isinstance(above, ast.For | ast.While | ast.If):
        above = (above.orelse or above.body)[-1]
        for count in range(1, _MOST_LINES_INDENTED + 1):
            lines = block[position : position + count]
            cost = Cost.VERY_COMMON + len(lines) * _COST_OF_EACH_LINE_INDENTED
            yield Edit(cost, "indentation", statement, partial(_moved_after, above, lines))


def moved_or_repeated(statement: ast.stmt, trace: Trace) -> Iterator[Edit]:
    """A statement at another place in its function, or at a later place as well."""
    program = trace.program
    function = _function_around(statement, program)
    inside = set(ast.walk(statement))
    is_repeatable = isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign)
    for other in _statements_in(function):
        if other in inside:
            continue
        yield from _moves_beside(other, statement, program)
        is_in_a_later_block = other.lineno > statement.lineno and program.parents[other] is not function
        if is_repeatable and is_in_a_later_block:
            yield from _repeats_beside(other, statement, program)


def _function_around(statement: ast.stmt, program: Program) -> ast.AST:
    """The innermost function that holds a statement, or else its parent."""
    for ancestor in program.ancestors(statement):
        if isinstance(ancestor, ast.FunctionDef):
            return ancestor
    return program.parents[statement]


def _statements_in(function: ast.AST) -> list[ast.stmt]:
    return [statement for statement in nodes_in(function, ast.stmt) if statement is not function]


def _moves_beside(other: ast.stmt, statement: ast.stmt, program: Program) -> Iterator[Edit]:
    """A statement just before another, and just after it if that one ends its block."""
    block = program.block(statement)
    is_near = other in block or other is program.parents[statement] or program.parents[other] in block
    cost = Cost.PLAUSIBLE if is_near else Cost.RARE
    if other is not program.following(statement):
        yield Edit(cost, "position", statement, partial(_moved_before, other, [statement]))
    if not program.following(other) and not isinstance(other, ast.Return):
        yield Edit(cost, "position", statement, partial(_moved_after, other, [statement]))


def _repeats_beside(other: ast.stmt, statement: ast.stmt, program: Program) -> Iterator[Edit]:
    """A line that is needed a second time: a reset, a sort, or a nudge that is undone."""
    repeats = [statement]
    if isinstance(statement, ast.AugAssign):
        opposite = ast.Sub() if isinstance(statement.op, ast.Add) else ast.Add()
        repeats.append(changed(statement, op=opposite))
    for repeat in repeats:
        yield _inserted_after(other, Cost.RARE, [repeat].copy, program)
        if other is program.block(other)[0]:
            yield swap(Cost.RARE, "missing_line", other, [repeat, other])


def _moved_before(anchor: ast.AST, lines: list[ast.stmt]) -> Changes:
    return {**_removed(lines), anchor: [*lines, anchor]}


def _moved_after(anchor: ast.AST, lines: list[ast.stmt]) -> Changes:
    return {**_removed(lines), anchor: [anchor, *lines]}


def _removed(lines: list[ast.stmt]) -> Changes:
    return {line: [] for line in lines}


def missing_lines(statement: ast.stmt, trace: Trace) -> Iterator[Edit]:
    """A new line after a statement. The back ends say which lines are often forgotten."""
    if isinstance(statement, ast.Return | ast.Break | ast.Continue | ast.Raise):
        return
    program = trace.program
    gap = _gap_after(statement, program)
    for rule in loaded_table().line_rules:
        for line in rule(gap, trace):
            yield _inserted_after(statement, line.cost, partial(statements, line.source), program)

    # `if x > best:` may lack its `best = x`.
    if gap.ends_inner_block and isinstance(gap.parent, ast.If):
        for comparison in nodes_in(gap.parent.test, ast.Compare):
            sides = [comparison.left, comparison.comparators[0]]
            for target, value in (sides, sides[::-1]):
                assignment = partial(statements, "_0 = _1", target, value)
                yield _inserted_after(statement, Cost.UNCOMMON, assignment, program)


def _gap_after(statement: ast.stmt, program: Program) -> Gap:
    following = program.following(statement)
    parent = program.parents[statement]
    return Gap(
        statement=statement,
        scene=following or statement,
        written={root_name(target) for target in _targets(statement)},
        parent=parent,
        ends_inner_block=following is None and not isinstance(parent, ast.FunctionDef),
    )


def _targets(statement: ast.stmt) -> list[ast.expr]:
    """What a statement assigns to or deletes, or else the method that it calls."""
    if isinstance(statement, ast.Assign | ast.Delete):
        return statement.targets
    if isinstance(statement, ast.AugAssign | ast.AnnAssign | ast.For):
        return [statement.target]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) and called(statement.value):
        return [statement.value.func]
    return []


def _inserted_after(anchor: ast.stmt, cost: float, new_lines: Callable[[], list[ast.stmt]], program: Program) -> Edit:
    """An edit that adds lines after a statement. It is shown between that one and the next."""
    # Where the line would do in several places, the last is next to its like.
    saving = program.block(anchor).index(anchor) / _LINES_PER_POINT_SAVED

    def changes() -> Changes:
        return {anchor: [anchor, *new_lines()]}

    return Edit(cost - saving, "missing_line", anchor, changes, also_at=program.following(anchor))
