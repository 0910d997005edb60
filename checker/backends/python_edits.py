"""The edits for plain Python: its numbers and containers, its built-in functions, `math` and `heapq`.

Arithmetic and indexing that are written alike for a library's arrays are here too.
"""

import ast
import itertools
from collections.abc import Iterator

from checker.backends.base import words
from checker.backends.categories import ANY_ARRAY, BOOL, DICT, FLOAT, IDS, INT, LIST, REAL, SIZED, STR
from checker.search.edits.edit import Cost, Edit, Rule, rewrite
from checker.search.edits.operands import receiver
from checker.search.edits.tables import (
    Combination,
    EditTable,
    Gap,
    Measure,
    Module,
    NewLine,
    Operation,
    Option,
    OtherWay,
)
from checker.search.edits.values import kind_of_wrong_size, may_stand_for_a_size
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed, statements, without

_OPERATIONS = (
    Operation((*REAL, IDS, INT), Cost.VERY_COMMON, "sign", ("-_0",)),
    Operation((INT,), Cost.VERY_COMMON, "off_by_one", ("_0 + 1", "_0 - 1")),
    Operation((INT,), Cost.COMMON, "bound", ("max(0, _0)",)),
    Operation((INT,), Cost.UNCOMMON, "factor", ("2 * _0", "_0 // 2")),
    Operation((INT,), Cost.UNCOMMON, "missing_step", ("abs(_0)", "math.log(_0)", "1 - 2 * _0", "1 - _0")),
    Operation((INT,), Cost.UNCOMMON, "type", ("int(_0)", "str(_0)", "[_0]", "float(_0)")),
    Operation((FLOAT,), Cost.PLAUSIBLE, "type", ("int(_0)",)),
    Operation((FLOAT,), Cost.UNCOMMON, "missing_step", ("math.log(_0)", "math.exp(_0)", "_0 ** 0.5", "min(1.0, _0)")),
    Operation((*REAL, IDS), Cost.UNCOMMON, "factor", ("2 * _0", "_0 / 2")),
    Operation((*REAL, IDS), Cost.UNCOMMON, "term", ("1 - _0", "_0 - 1", "_0 + 1")),
    Operation(REAL, Cost.RARE, "missing_step", ("1 / _0", "_0 ** 2")),
    Operation((LIST,), Cost.RARE, "index", ("_0[0]", "_0[1]", "_0[-1]", "_0[1:]", "_0[:-1]")),
    Operation((LIST, STR), Cost.PLAUSIBLE, "order", ("_0[::-1]",)),
    Operation((LIST,), Cost.PLAUSIBLE, "order", ("sorted(_0)",)),
    Operation((LIST,), Cost.COMMON, "copy", ("list(_0)",)),
    Operation((LIST,), Cost.UNCOMMON, "missing_step", ("len(_0)", "sum(_0)", "enumerate(_0)", "range(len(_0))")),
    Operation((LIST,), Cost.UNCOMMON, "missing_step", ("sum(_0, [])",)),
    Operation((LIST,), Cost.RARE, "missing_step", ("list(dict.fromkeys(_0))",)),
    Operation((LIST,), Cost.UNCOMMON, "type", ("dict(_0)", "''.join(_0)")),
    Operation((DICT,), Cost.UNCOMMON, "missing_step", ("_0.items()", "_0.values()", "list(_0.values())", "len(_0)")),
    Operation((DICT,), Cost.RARE, "order", ("[_0[i] for i in sorted(_0)]", "{b: a for a, b in _0.items()}")),
    Operation((STR,), Cost.UNCOMMON, "type", ("[_0]", "int(_0)")),
    Operation((BOOL,), Cost.COMMON, "condition", ("not _0",)),
)

_COMBINATIONS = (
    Combination(REAL, (FLOAT, INT), Cost.UNCOMMON, "factor", ("_0 * _1", "_0 / _1")),
    Combination(REAL, SIZED, Cost.UNCOMMON, "factor", ("_0 / len(_1)", "_0 * len(_1)")),
    Combination(SIZED, (INT, IDS, STR), Cost.UNCOMMON, "index", ("_0[_1]",)),
    Combination((LIST, IDS), (INT,), Cost.RARE, "index", ("_0[:_1]",)),
    Combination((INT, STR, IDS), SIZED, Cost.PLAUSIBLE, "index", ("_1[_0]",)),
    Combination((INT,), (INT,), Cost.VERY_RARE, "term", ("_0 + _1", "_0 - _1")),
    Combination((INT,), SIZED, Cost.UNCOMMON, "bound", ("min(_0, len(_1))",)),
    Combination((LIST,), (LIST,), Cost.REMOTE, "term", ("_0 + _1",)),
)

_SIBLINGS = (
    words("sum prod max min"),
    words("exp log log2 log10 log1p sqrt"),
    words("float int"),
    words("append extend"),
    words("pop remove popleft"),
    words("items keys values most_common"),
    words("count index"),
    words("any all"),
    words("list set sorted reversed tuple len sum"),
    words("heappush heappushpop heapreplace"),
    words("nlargest nsmallest"),
)

_OTHER_WAYS = (
    OtherWay("set", ("dict.fromkeys(_1)",)),
    OtherWay("min", ("_1 + _2",)),
    OtherWay("max", ("_1 + _2",)),
    OtherWay("append", ("heapq.heappush(_1, _2)", "_1.insert(0, _2)")),
    OtherWay("pop", ("heapq.heappop(_1)", "_1.pop(0)")),
    OtherWay("range", ("range(_1)", "range(_2)", "range(1, _1)", "range(_1 + 1, _2 + 1)", "range(_1 - 1, _2 - 1)")),
    OtherWay("insert", ("_1.append(_3)",)),
)

_OPTIONS = (
    Option(words("sort sorted"), "option", ("reverse=True",)),
    Option(words("sort sorted min max"), "option", ("key=lambda item: item[0]", "key=lambda item: item[1]")),
    Option(words("enumerate"), "option", ("start=1",)),
)


def _counts(node: ast.expr, trace: Trace) -> Iterator[Edit]:
    """How often a string is in a list, in place of a number."""
    if not may_stand_for_a_size(node, trace):
        return
    for items, item in itertools.product(trace.variables(node, LIST), trace.variables(node, STR)):
        yield rewrite(Cost.VERY_RARE, kind_of_wrong_size(node, trace), node, f"{items}.count({item})")


def _other_lookups(node: ast.Subscript, trace: Trace) -> Iterator[Edit]:
    """A default for a missing key, or the next item of an iterator, which has no positions."""
    if trace.raised_at is node:
        yield rewrite(Cost.VERY_COMMON, "index", node, "next(_1)", node.value)
    if trace.category(node.value) == DICT:
        yield rewrite(Cost.UNCOMMON, "function", node, "_1.get(_2, 0)", node.value, node.slice)


def _pops_by_position(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """An item taken out by its position, and not by its value."""
    items = receiver(call, trace)
    if not items or called(call) not in ("remove", "pop", "index"):
        return
    numbers = trace.variables(call, INT)
    differences = [f"{first} - {second}" for first, second in itertools.permutations(numbers, 2)]
    for position in [*numbers, *differences]:
        yield rewrite(Cost.UNCOMMON, "function", call, f"_1.pop({position})", items)


def _other_ranges(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """A range over the positions of a variable."""
    if called(call) == "range":
        for name in trace.variables(call, LIST, *ANY_ARRAY):
            yield rewrite(Cost.UNCOMMON, "size", call, f"range(len({name}))")


def _numbered_loop(loop: ast.For, _trace: Trace) -> Iterator[Edit]:
    """`enumerate` for a position that was looked up by value, which finds the first of two equal items."""
    for line in loop.body:
        if isinstance(line, ast.Assign) and called(line.value) == "index":
            [head] = statements("for _0, _1 in enumerate(_2): pass", line.targets[0], loop.target, loop.iter)
            changes: Changes = {loop: [changed(head, body=without(loop.body, line))]}
            yield Edit(Cost.COMMON, "index", line.value, changes.copy, also_at=loop)


def _lines_for_lists(gap: Gap, trace: Trace) -> Iterator[NewLine]:
    """What may have to be done to a list that has just changed."""
    for items in trace.variables(gap.scene, LIST):
        if items not in gap.written:
            continue
        yield NewLine(Cost.UNCOMMON, f"heapq.heapify({items})")
        yield NewLine(Cost.UNCOMMON, f"{items}.sort()")
        yield NewLine(Cost.RARE, f"{items}.reverse()")
        for number in trace.variables(gap.scene, INT):
            yield NewLine(Cost.RARE, f"{items}.remove({number})")


def _last_lines(gap: Gap, trace: Trace) -> Iterator[NewLine]:
    """What a loop or a branch often ends with: counting, stopping, or keeping an item."""
    if not gap.ends_inner_block:
        return
    for number in trace.variables(gap.scene, INT):
        yield NewLine(Cost.UNCOMMON, f"{number} += 1")
    yield NewLine(Cost.RARE, "break")
    for items, item in itertools.product(trace.variables(gap.scene, LIST), trace.variables(gap.scene, INT, STR)):
        yield NewLine(Cost.RARE, f"{items}.add({item})")
        yield NewLine(Cost.RARE, f"{items}.append({item})")


TABLE = EditTable(
    operations=_OPERATIONS,
    combinations=_COMBINATIONS,
    measures=(Measure(SIZED, "len(_1)"),),
    value_rules=(Rule(ast.expr, _counts),),
    siblings=_SIBLINGS,
    modules=(Module("math", rank=2),),
    other_ways=_OTHER_WAYS,
    options=_OPTIONS,
    call_rules=(Rule(ast.Call, _pops_by_position), Rule(ast.Call, _other_ranges)),
    constants=("0.75", "math.e", "[]", "''"),
    string_families=(("0", "1", ""), ("inf", "-inf")),
    expression_rules=(Rule(ast.Subscript, _other_lookups),),
    statement_rules=(Rule(ast.For, _numbered_loop),),
    line_rules=(_lines_for_lists, _last_lines),
    conversions=words("float int"),
    size_calls=words("len"),
    routine_calls=words("copy"),
)
