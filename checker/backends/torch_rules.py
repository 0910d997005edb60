"""The edits for torch that take more than a row. The table in torch_edits.py lists them."""

import ast
import itertools
from collections.abc import Iterator

from checker.backends.array_edits import array_factors
from checker.backends.categories import ANY_ARRAY, FLOAT, IDS, INT, LIST, OTHER, TENSOR
from checker.search.edits.calls import is_on_an_array, renamed, with_option
from checker.search.edits.edit import Cost, Edit, rewrite, swap
from checker.search.edits.indices import index_parts, picks_from_an_array, reindexed
from checker.search.edits.operands import operands
from checker.search.edits.statements import symbol_of, target_of, updates_own_target
from checker.search.edits.tables import Gap, NewLine
from checker.search.trace import Trace
from checker.search.trees import Changes, called, changed, expression, nodes_in

_STABLE_LOGS = ("_1.log_softmax(-1)", "F.logsigmoid(_1)", "_1.logsumexp(-1)", "F.logsigmoid(-_1)")
_KEYWORD_FOR_CLASSES = {"one_hot": "num_classes", "bincount": "minlength"}


def in_place_or_not(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """`add` for `add_`, and `add_` for an `add` whose result is thrown away."""
    if not isinstance(call.func, ast.Attribute) or not is_on_an_array(call, trace):
        return
    name = called(call)
    if name.endswith("_"):
        yield swap(Cost.VERY_COMMON, "copy", call, renamed(call, name.removesuffix("_")))
    elif isinstance(trace.program.parents[call], ast.Expr):
        yield swap(Cost.VERY_COMMON, "discarded", call, renamed(call, f"{name}_"))


def number_of_classes(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """A length for the result of a function that would take it from the largest id."""
    keyword = _KEYWORD_FOR_CLASSES.get(called(call))
    if not keyword:
        return
    lengths = [f"len({name})" for name in trace.variables(call, *ANY_ARRAY)]
    for length in [*lengths, *trace.variables(call, INT)]:
        yield with_option(Cost.COMMON, "option", call, f"{keyword}={length}")


def stable_logs(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """The log of a softmax, a sigmoid or a sum of exponentials as one call, even if it was spread over lines."""
    if called(call) != "log" or not operands(call, trace):
        return
    argument = operands(call, trace)[0]
    for part in _unfolded(argument, trace):
        if trace.category(part) != TENSOR:
            continue
        for template in _STABLE_LOGS:
            yield rewrite(Cost.UNCOMMON, "function", call, template, part)
        if isinstance(argument, ast.BinOp) and isinstance(argument.op, ast.Div):
            yield rewrite(Cost.UNCOMMON, "function", call, "_1 - _2.log()", part, argument.right)
        for index in trace.variables(call, INT):
            yield rewrite(Cost.RARE, "function", call, f"_1.log_softmax(-1)[{index}]", part)


def _unfolded(node: ast.AST, trace: Trace) -> list[ast.AST]:
    """The parts of an expression, and those of what was assigned to each variable in it."""
    parts = list(ast.walk(node))
    variables = {name.id for name in nodes_in(node, ast.Name)}
    for value in trace.finished:
        parent = trace.program.parents[value]
        if isinstance(parent, ast.Assign) and getattr(parent.targets[0], "id", None) in variables:
            parts.extend(ast.walk(value))
    return parts


def exp_and_log_for_operators(node: ast.BinOp, _trace: Trace) -> Iterator[Edit]:
    """`exp` for a power, and the subtraction of a log for a division."""
    if isinstance(node.op, ast.Pow):
        yield rewrite(Cost.COMMON, "function", node, "_1.exp()", node.right)
    elif isinstance(node.op, ast.Div):
        yield rewrite(Cost.RARE, "operator", node, "_1 - _2.log()", node.left, node.right)


def one_entry_per_row(node: ast.Subscript, trace: Trace) -> Iterator[Edit]:
    """`x[arange(len(ids)), ids]` for `x[:, ids]` or `x[ids]`."""
    parts = index_parts(node)
    if len(parts) == 2:
        yield reindexed(node, "torch.arange(len(_1)), _1", *parts)
    elif picks_from_an_array(node, trace):
        yield reindexed(node, "torch.arange(len(_0)), _0", *parts)


def cloned_items(node: ast.Tuple | ast.List | ast.Set, trace: Trace) -> Iterator[Edit]:
    """A copy of each tensor in `a, b = x, x`."""
    if len(node.elts) > 1 and all(trace.category(item) == TENSOR for item in node.elts):
        clones = [expression("_0.clone()", item) for item in node.elts]
        yield swap(Cost.COMMON, "copy", node, changed(node, elts=clones))


def outer_products(node: ast.BinOp | ast.Call, trace: Trace) -> Iterator[Edit]:
    factors = array_factors(node, trace)
    if factors:
        yield rewrite(Cost.PLAUSIBLE, "operator", node, "torch.outer(_1, _2)", *factors)
        yield rewrite(Cost.PLAUSIBLE, "operator", node, "torch.outer(_2, _1)", *factors)


def accumulating_writes(node: ast.Assign | ast.AugAssign, trace: Trace) -> Iterator[Edit]:
    """`index_add_` or the like for `x[ids] += y`, which adds only once for an id that is there twice."""
    target = target_of(node)
    if not isinstance(target, ast.Subscript) or trace.category(target.slice) not in (IDS, LIST):
        return
    symbol = symbol_of(node)
    amount = node.value
    if not symbol and isinstance(amount, ast.BinOp) and updates_own_target(node):
        symbol = symbol_of(amount)
        amount = amount.right
    signed = "-_3" if symbol == "-" else "_3"

    def written_as(cost: float, template: str) -> Edit:
        return rewrite(cost, "accumulate", node, template, target.value, target.slice, amount)

    yield written_as(Cost.COMMON, f"_1.index_add_(0, _2, {signed})")
    yield written_as(Cost.COMMON + Cost.TIE_BREAK, f"_1.index_add_(0, _2, ({signed}).expand(len(_2), -1))")
    yield written_as(Cost.UNCOMMON, f"_1.index_put_((torch.as_tensor(_2),), {signed}, accumulate=True)")


def attributes(node: ast.Assign, trace: Trace) -> Iterator[Edit]:
    """What a module has to keep in order to learn, and where an optimiser looks for its rate."""
    target = target_of(node)
    if not isinstance(target, ast.Attribute):
        return
    if trace.category(node.value) == FLOAT:
        yield rewrite(Cost.COMMON, "discarded", node, "_1.param_groups[0]['lr'] = _2", target.value, node.value)
    if trace.category(node.value) == TENSOR:
        yield rewrite(Cost.COMMON, "type", node.value, "torch.nn.Parameter(_0)")


def given_weights(function: ast.FunctionDef, trace: Trace) -> Iterator[Edit]:
    """Layers that start from a function's arguments, where it makes them from random numbers."""
    layers = [call for call in nodes_in(function, ast.Call) if called(call) in ("Embedding", "EmbeddingBag")]
    if not layers:
        return
    tensors = trace.variables(layers[-1], TENSOR)
    arguments = [parameter.arg for parameter in function.args.args if parameter.arg in tensors]
    for chosen in itertools.permutations(arguments, len(layers)):
        changes: Changes = {}
        for layer, weights in zip(layers, chosen, strict=True):
            loading = expression(f"_0.from_pretrained({weights}, freeze=False)", layer.func)
            options = [keyword for keyword in layer.keywords if keyword.arg == "mode"]
            changes[layer] = changed(loading, keywords=[*loading.keywords, *options])
        yield Edit(Cost.COMMON, "fresh_weights", layers[0], changes.copy, also_at=layers[-1])


def lines_of_training(gap: Gap, trace: Trace) -> Iterator[NewLine]:
    """The calls that each turn of a training loop must make."""
    if not isinstance(gap.parent, ast.For | ast.While):
        return
    for optimiser in trace.variables(gap.scene, OTHER):
        yield NewLine(Cost.PLAUSIBLE, f"{optimiser}.zero_grad()")
        yield NewLine(Cost.PLAUSIBLE, f"{optimiser}.step()")
    for loss in trace.variables(gap.scene, TENSOR):
        if loss in gap.written:
            yield NewLine(Cost.RARE, f"{loss}.backward()")
