"""Edits to a call: a sibling function, another library's, or other arguments."""

import ast
import difflib
import itertools
from collections.abc import Iterator
from typing import Any

from checker.backends.categories import UNKNOWN
from checker.search.edits.edit import Edit, rewrite, swap
from checker.search.edits.expressions import operands, receiver
from checker.search.edits.values import GRIDS
from checker.search.trace import Trace
from checker.search.trees import called, changed, expression, is_read

# Functions that get mistaken for each other.
_SIBLINGS = [
    family.split()
    for family in (
        "sum mean prod max min amax norm logsumexp cumsum numel",
        "softmax log_softmax sigmoid logsigmoid logsumexp",
        "exp log log2 log10 log1p exp2 sqrt square rsqrt abs",
        "sigmoid logsigmoid tanh relu softplus log exp",
        "max min argmax argmin",
        "maximum minimum max min",
        "clamp_min clamp_max",
        "sort argsort",
        "zeros ones empty eye",
        "zeros_like ones_like empty_like clone",
        "tensor stack cat as_tensor hstack vstack",
        "squeeze unsqueeze flatten",
        "view reshape expand repeat",
        "cross_entropy nll_loss",
        "binary_cross_entropy binary_cross_entropy_with_logits",
        "index_add index_copy index_add_ index_copy_",
        "scatter scatter_add scatter_ scatter_add_",
        "float double long int",
        "float32 float64 float",
        "clone detach copy",
        "append extend",
        "pop remove popleft",
        "items keys values most_common",
        "values indices",
        "count index",
        "any all",
        "list set sorted reversed tuple len sum",
        "heappush heappushpop heapreplace",
        "nlargest nsmallest",
    )
]
_COMMONEST = ["sum", "mean", "exp", "log", "sigmoid", "softmax"]  # for a function that has no family here
_REDUCING = "sum mean prod max min amax amin norm logsumexp softmax log_softmax normalize argmax argmin squeeze"
_ALONG_AN_AXIS = f"{_REDUCING} cosine_similarity cat stack concatenate topk argsort sort"
# The functions, the kind of slip, and the options that they may be missing.
_OPTIONS = [
    (names.split(), kind, options.split(" | "))
    for names, kind, options in (
        (_ALONG_AN_AXIS, "axis", "dim=0 | dim=1 | dim=-1 | axis=0 | axis=1"),
        (_REDUCING, "lost_axis", "keepdim=True | keepdims=True"),
        (_REDUCING, "axis", "dim=1, keepdim=True | dim=-1, keepdim=True"),
        (
            "zeros ones empty eye full tensor as_tensor arange zeros_like",
            "option",
            "dtype=torch.float64 | dtype=torch.int64",
        ),
        ("sort argsort", "option", "descending=True"),
        ("sort sorted", "option", "reverse=True"),
        ("sort sorted min max", "option", "key=lambda item: item[0] | key=lambda item: item[1]"),
        ("topk", "option", "largest=False"),
        ("cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits", "option", "reduction='sum'"),
        ("embedding_bag", "option", "mode='mean'"),
        ("index_put index_put_", "option", "accumulate=True"),
        ("index_add index_add_", "option", "alpha=-1"),
        ("normalize norm", "option", "p=1 | p=2"),
        ("enumerate", "option", "start=1"),
    )
]
_OTHER_WAYS = {
    "set": ["dict.fromkeys(_1)"],
    "min": ["_2.clamp(max=_1)", "_1.clamp(max=_2)", "_1 + _2"],
    "max": ["_2.clamp(min=_1)", "_1.clamp(min=_2)", "_1 + _2"],
    "reshape": ["_1.T"],
    "view": ["_1.T"],
    "Tensor": ["torch.stack(_1)", "torch.tensor(_1, dtype=torch.float64)"],
    "tensor": ["torch.stack(_1)"],
    "append": ["heapq.heappush(_1, _2)", "_1.insert(0, _2)"],
    "pop": ["heapq.heappop(_1)", "_1.pop(0)"],
    "range": ["range(_1)", "range(_2)", "range(1, _1)", "range(_1 + 1, _2 + 1)", "range(_1 - 1, _2 - 1)"],
    "insert": ["_1.append(_3)"],
    "normalize": ["_1 / _1.sum()"],
    "softmax": ["_1 / _1.sum()"],
}
_STABLE = {"softmax": "_0.log_softmax(-1)", "sigmoid": "F.logsigmoid(_0)", "sum": "_0.logsumexp(-1)"}


def call_edits(node: Any, trace: Trace) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        yield from (swap(1.5, "function", node, changed(node, attr=name)) for name in _siblings(node.attr))
        if trace.category(node) == "code":
            yield rewrite(1.5, "missing_step", node, "_0()")
    member = node.func if isinstance(node, ast.Call) else node
    if isinstance(member, ast.Attribute) and getattr(member.value, "id", "") == "self":
        home = trace.program.definition_of[node].tree
        stored = (one.attr for one in ast.walk(home) if isinstance(one, ast.Attribute) and not is_read(one))
        yield from (swap(1.5, "variable", member, changed(member, attr=name)) for name in stored if name != member.attr)
    if isinstance(node, ast.Call):
        yield from _functions(node, trace)
        yield from _arguments(node, trace)
        if called(node) == "log":
            yield from _stable_logs(node, trace)


def _siblings(name: str) -> list[str]:
    return list(dict.fromkeys(one for family in _SIBLINGS if name in family for one in family if one != name))


def _functions(node: ast.Call, trace: Trace) -> Iterator[Edit]:
    name, function = called(node), node.func
    owner = receiver(node, trace)
    values = [owner, *node.args] if owner else node.args
    on_a_grid = bool(values) and trace.category(values[0]) in GRIDS
    others = _siblings(name) or _COMMONEST * on_a_grid
    if trace.category(node) == UNKNOWN:  # perhaps it is misspelt
        others += difflib.get_close_matches(name, sorted({one for family in _SIBLINGS for one in family}))

    def calling(text: str, arguments: list[Any]) -> ast.Call:
        return changed(node, func=expression(text), args=arguments)

    kind = "library" if trace.raised_at is node and isinstance(trace.error, AttributeError) else "function"
    for other in others:
        if isinstance(function, ast.Attribute):
            yield swap(1.5, kind, node, changed(node, func=changed(function, attr=other)))
        else:
            yield swap(1.5, "function", node, calling(other, values))
        if on_a_grid:
            yield swap(
                2.5,
                "function",
                node,
                calling(f"{'F' if 'soft' in other or 'sig' in other else 'torch'}.{other}", values),
            )
            if node.keywords or values[1:]:
                yield rewrite(3, "function", node, f"{'F' if 'sig' in other else 'torch'}.{other}(_1)", values[0])
            elif "softmax" in other:
                yield rewrite(3, "function", node, f"_1.{other}(-1)", values[0])
    if name.isidentifier():
        for library in ("torch", "math", "np", "F"):
            yield swap(2 + bool(owner), "library", node, calling(f"{library}.{name}", values))
    if isinstance(function, ast.Attribute) and on_a_grid:
        if name.endswith("_"):
            yield swap(1.5, "copy", node, changed(node, func=changed(function, attr=name[:-1])))
        elif isinstance(trace.program.parents[node], ast.Expr):
            yield swap(1.5, "discarded", node, changed(node, func=changed(function, attr=f"{name}_")))
    if len(node.args) == 1 and trace.category(node) == UNKNOWN:
        yield rewrite(2, "index", node, "_1[_2]", function, node.args[0])
    if owner and name in ("remove", "pop", "index"):  # by position, and not by value
        numbers = trace.variables(node, "int")
        for place in [*numbers, *(f"{a} - {b}" for a, b in itertools.permutations(numbers, 2))]:
            yield rewrite(3, "function", node, f"_1.pop({place})", owner)
    for form in _OTHER_WAYS.get(name, ()):
        if all(f"_{n}" not in form for n in range(len(values) + 1, 4)):
            yield rewrite(2.5, "function", node, form, *values)
    if name == "range":
        yield from (rewrite(3, "size", node, f"range(len({one}))") for one in trace.variables(node, "list", *GRIDS))


def _arguments(node: ast.Call, trace: Trace) -> Iterator[Edit]:
    name, arguments = called(node), node.args
    for a, b in itertools.combinations(range(min(len(arguments), 5)), 2):
        order = list(arguments)
        order[a], order[b] = arguments[b], arguments[a]
        yield swap(1.5, "order", node, changed(node, args=order))
    for dropped in arguments[not isinstance(node.func, ast.Attribute) and name != "range" :]:
        yield swap(2.5, "option", node, changed(node, args=[one for one in arguments if one is not dropped]))
    if len(arguments) > 1:
        yield swap(3, "type", node, changed(node, args=[changed(expression("()"), elts=arguments)]))
    for keyword in node.keywords:
        yield swap(2, "option", node, changed(node, keywords=[one for one in node.keywords if one is not keyword]))
        if opposite := {"min": "max", "max": "min", "dim": "axis", "axis": "dim"}.get(keyword.arg or ""):
            yield swap(
                1.5, "library" if opposite in ("dim", "axis") else "option", keyword, changed(keyword, arg=opposite)
            )
    if name in ("clamp", "clip") and arguments:
        limit = expression("f(max=_0)", arguments[-1]).keywords
        yield swap(2, "option", node, changed(node, args=arguments[:-1], keywords=limit))

    options = [(kind, option) for names, kind, some in _OPTIONS if name in names for option in some]
    if name in ("one_hot", "bincount"):
        word = "num_classes" if name == "one_hot" else "minlength"
        options += [("option", f"{word}=len({one})") for one in trace.variables(node, *GRIDS)]
        options += [("option", f"{word}={one}") for one in trace.variables(node, "int")]
    for kind, option in options:
        added = expression(f"f({option})").keywords
        kept = [one for one in node.keywords if all(one.arg != new.arg for new in added)]
        yield swap(1.5 if "dtype" in option else 2, kind, node, changed(node, keywords=[*kept, *added]))


def _stable_logs(node: ast.Call, trace: Trace) -> Iterator[Edit]:
    """The log of a softmax, a sigmoid or a sum of exponentials as one call, even if it was spread over lines."""
    inside = operands(node, trace)[:1]
    for part in [one for operand in inside for one in _unfolded(operand, trace) if trace.category(one) == "tensor"]:
        for form in (*_STABLE.values(), "F.logsigmoid(-_0)"):
            yield swap(3, "function", node, expression(form, part))
        if isinstance(inside[0], ast.BinOp) and isinstance(inside[0].op, ast.Div):
            yield swap(3, "function", node, expression("_0 - _1.log()", part, inside[0].right))
        for name in trace.variables(node, "int"):
            yield swap(3.5, "function", node, expression(f"_0.log_softmax(-1)[{name}]", part))


def _unfolded(node: ast.AST, trace: Trace) -> list[ast.AST]:
    """The parts of an expression, and those of the last assignment to each variable in it."""
    parts = list(ast.walk(node))
    names = {one.id for one in parts if isinstance(one, ast.Name)}
    for earlier in trace.finished:
        parent = trace.program.parents[earlier]
        if isinstance(parent, ast.Assign) and getattr(parent.targets[0], "id", None) in names:
            parts += ast.walk(earlier)
    return parts
