"""Edits that rearrange an expression, or change one of its symbols."""

import ast
from collections.abc import Iterator
from functools import partial

from checker.backends.categories import ANY_ARRAY
from checker.search.edits import conditions, indices, literals
from checker.search.edits.edit import Cost, Edit, Rule, rewrite, swap
from checker.search.edits.operands import done_to, operands
from checker.search.edits.tables import EditTable, loaded_table
from checker.search.program import Program
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed

_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.Pow, ast.FloorDiv)
_OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Subscript, ast.Attribute, ast.IfExp)
_DEEPEST_MOVE = 3  # how many other operations one may be moved past

# By the kind of fault. Any other kind is very common.
_COST_TO_DROP = {"off_by_one": Cost.COMMONEST + Cost.TIE_BREAK, "term": Cost.COMMON, "factor": Cost.COMMON}
_KIND_TO_DROP = {ast.Subscript: "index", ast.Attribute: "shape", ast.IfExp: "condition"}


def _other_operators(node: ast.BinOp, _trace: Trace) -> Iterator[Edit]:
    """Another operator, or the two sides exchanged."""
    for operator in _OPERATORS:
        if isinstance(node.op, operator):
            continue
        if {operator, type(node.op)} == {ast.Add, ast.Sub}:
            yield swap(Cost.COMMONEST, "sign", node, changed(node, op=operator()))
        else:
            yield swap(Cost.COMMON, "operator", node, changed(node, op=operator()))
    yield swap(Cost.VERY_COMMON, "order", node, changed(node, left=node.right, right=node.left))


def _separate_items(node: ast.BinOp, _trace: Trace) -> Iterator[Edit]:
    """A comprehension for `[item] * n`, which holds one item n times."""
    if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield rewrite(Cost.COMMON, "copy", node, "[_1 for _ in range(_2)]", node.left.elts[0], node.right)


def _dropped_or_moved(operation: ast.expr, trace: Trace) -> Iterator[Edit]:
    """An operation left out, done at another moment, or left out along with the one before it."""
    kind = _kind_of_extra(operation)
    for operand in operands(operation, trace):
        yield swap(_COST_TO_DROP.get(kind, Cost.VERY_COMMON), kind, operation, operand)
        yield from _moves_within(operation, operand, trace)
        yield from _moves_to_other_lines(operation, operand, trace)
        for inner_operand in operands(operand, trace):
            yield swap(Cost.UNCOMMON, "extra_step", operation, inner_operand)


def _kind_of_extra(operation: ast.expr) -> str:
    """The kind of fault, if this operation should not be there."""
    if isinstance(operation, ast.BinOp):
        if not isinstance(operation.op, ast.Add | ast.Sub):
            return "factor"
        return "off_by_one" if _is_one(operation.left) or _is_one(operation.right) else "term"
    if isinstance(operation, ast.UnaryOp):
        return "sign" if isinstance(operation.op, ast.USub) else "condition"
    if called(operation) in loaded_table().conversions:
        return "type"
    return _KIND_TO_DROP.get(type(operation), "extra_step")


def _is_one(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and repr(node.value) == "1"


def _moves_within(outer: ast.expr, operand: ast.expr, trace: Trace) -> Iterator[Edit]:
    """An operation done sooner, or one inside it done last: a misplaced bracket, or the log before the sum."""
    program = trace.program

    def done_sooner(new_operand: ast.AST) -> Changes:
        sunk = done_to(outer, operand, new_operand)
        return {outer: program.apply({new_operand: sunk}, operand)}

    level = [operand]
    for depth in range(_DEEPEST_MOVE):
        cost = Cost.COMMON + depth * Cost.GRADE
        next_level = []
        for inner in level:
            for inner_operand in operands(inner, trace):
                next_level.append(inner_operand)
                yield Edit(cost, "brackets", outer, partial(done_sooner, inner_operand))
                if depth > 0:  # for two neighbours it is the same edit
                    yield Edit(cost, "brackets", outer, partial(_done_last, program, outer, inner, inner_operand))
        level = next_level


def _done_last(program: Program, outer: ast.AST, inner: ast.AST, inner_operand: ast.AST) -> Changes:
    without_inner = program.apply({inner: inner_operand}, outer)
    return {outer: done_to(inner, inner_operand, without_inner)}


def _moves_to_other_lines(operation: ast.expr, operand: ast.expr, trace: Trace) -> Iterator[Edit]:
    """An operation that gave an array, done to the value of another statement instead."""
    if trace.category(operation) not in ANY_ARRAY or isinstance(operand, ast.Constant):
        return
    program = trace.program
    definition = program.definition_of[operation]
    statement = program.statement(operation)

    def moved_to(other: ast.AST) -> Changes:
        return {operation: operand, other: done_to(operation, operand, other)}

    for other, category in trace.categories.items():
        if category not in ANY_ARRAY or program.definition_of[other] is not definition:
            continue
        is_whole_value = isinstance(program.parents[other], ast.Assign | ast.Return | ast.AugAssign)
        if is_whole_value and program.statement(other) is not statement:
            yield Edit(Cost.VERY_RARE, "brackets", operation, partial(moved_to, other), also_at=other)


def expression_rules(table: EditTable) -> list[Rule]:
    return [
        Rule(ast.BinOp, _other_operators),
        Rule(ast.BinOp, _separate_items),
        Rule(ast.Compare, conditions.other_comparisons),
        Rule(ast.Compare, conditions.other_sides),
        Rule(ast.BoolOp, conditions.other_logic),
        Rule(ast.Subscript, indices.other_indices),
        Rule(ast.Constant, literals.other_constants),
        Rule(literals.SEQUENCES, literals.other_orders),
        Rule(literals.SEQUENCES, literals.other_items),
        Rule(literals.COMPREHENSIONS, literals.other_comprehensions),
        Rule(literals.COMPREHENSIONS, literals.other_filters),
        *table.expression_rules,
        Rule(_OPERATIONS, _dropped_or_moved),
        Rule(ast.expr, conditions.other_tests),
    ]
