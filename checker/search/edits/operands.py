"""The values that an operation works on, whether it is written as an operator, a function or a method."""

import ast

from checker.backends.categories import CODE
from checker.search.trace import Trace
from checker.search.trees import changed, with_child


def operands(node: ast.AST, trace: Trace) -> list[ast.expr]:
    """The data that an operation was done to. Of a method that is its object, and of a function two arguments."""
    candidates = _main_parts(node, trace)
    return [part for part in candidates if trace.was_reached(part) and trace.category(part) != CODE]


def _main_parts(node: ast.AST, trace: Trace) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        owner = receiver(node, trace)
        return [owner] if owner else node.args[:2]
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.Subscript | ast.Attribute):
        return [node.value]
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    return []


def receiver(call: ast.Call, trace: Trace) -> ast.expr | None:
    """The `x` of `x.sum()`. The `math` of `math.exp(x)` is none."""
    if isinstance(call.func, ast.Attribute) and trace.category(call.func.value) != CODE:
        return call.func.value
    return None


def call_values(call: ast.Call, trace: Trace) -> list[ast.expr]:
    """A call's positional arguments, after its receiver if it has one."""
    owner = receiver(call, trace)
    return [owner, *call.args] if owner else call.args


def done_to(operation: ast.AST, operand: ast.AST, new: ast.AST) -> ast.AST:
    """The same operation, with a new value for one of its operands."""
    if isinstance(operation, ast.Call):
        method = operation.func
        if isinstance(method, ast.Attribute) and method.value is operand:
            return changed(operation, func=changed(method, value=new))
    return with_child(operation, operand, new)
