"""The edits that put a fill in place of an expression, in the order in which the expressions ran.

If the results are then right, all that follows the expression is right, and a fault lies in it or in what feeds it.
"""

import ast
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from checker.backends.categories import BOOL, CODE, STR
from checker.search.data_flow import is_routine, writers, written_by
from checker.search.edits.edit import Cost, Edit
from checker.search.edits.tables import loaded_table
from checker.search.fills import FILL_NAME, Step
from checker.search.trace import Trace
from checker.search.trees import Changes, called, expression, statements


class Substitution(NamedTuple):
    edit: Edit
    step: int  # the number of the step that is put in
    name: str  # what the student may be told that step is called. It is empty if its sign had to be changed.


def substitutions(trace: Trace, steps: Sequence[Step]) -> Iterator[Substitution]:
    """Each step in place of each expression that is worth a try, the earliest and smallest expression first."""
    for node in trace.finished:
        if not _is_worth_a_try(node, trace):
            continue
        ways_in = (False, True) if trace.visits[node] > 1 else (False,)
        for by_rows, sign, number in itertools.product(ways_in, (1, -1), range(len(steps))):
            changes = partial(_filled, node, trace, arguments=f"{number}, {sign}, {by_rows}")
            name = steps[number].name if sign > 0 else ""
            yield Substitution(Edit(Cost.UNCOMMON, "step", node, changes), number, name)


def _filled(node: ast.AST, trace: Trace, arguments: str) -> Changes:
    if not isinstance(node, ast.Name):
        return {node: expression(f"{FILL_NAME}(lambda: _0, {arguments})", node)}
    # A variable is set before this use, so that one which was built up in place is right for all later uses.
    statement = trace.program.statement(node)
    return {statement: statements(f"{node.id} = {FILL_NAME}(lambda: {node.id}, {arguments})\n_0", statement)}


def _is_worth_a_try(node: ast.AST, trace: Trace) -> bool:
    if trace.category(node) in (BOOL, STR, CODE) or node in trace.confirmed or trace.is_cleared(node):
        return False
    if isinstance(node, ast.Name):
        is_written_here = node.id in written_by(trace.program.statement(node))
        return trace.is_local(node) and bool(writers(node, trace)) and not is_written_here
    is_discarded = isinstance(trace.program.parents[node], ast.Expr)
    return not is_discarded and not _is_only_a_start(node)


def _is_only_a_start(node: ast.AST) -> bool:
    """Whether an expression is routine, and is not just a packaging of values that were computed."""
    has_items = bool(getattr(node, "elts", None))
    is_conversion = called(node) in loaded_table().conversions
    return is_routine(node) and not has_items and not is_conversion
