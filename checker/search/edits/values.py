"""Edits that do something more to a value, or put another in its place. They go by what sort of value it was."""

import ast
import itertools
from collections.abc import Iterator

from checker.backends.categories import UNKNOWN
from checker.search.edits.edit import Edit, rewrite
from checker.search.trace import Trace
from checker.search.trees import called

NUMBERS = ("tensor", "array", "float", "int", "ids")
GRIDS = ("tensor", "array", "ids")
SIZED = (*GRIDS, "list", "dict")

# The sorts of value, the fewest axes that it needs, the cost, the kind, and what is done to it, with " | " between.
_OPERATIONS = [
    (NUMBERS, 0, 1.5, "sign", "-_0"),
    (("int",), 0, 1.5, "off_by_one", "_0 + 1 | _0 - 1"),
    (("int",), 0, 2, "bound", "max(0, _0)"),
    (("int",), 0, 3, "factor", "2 * _0 | _0 // 2"),
    (("int",), 0, 3, "missing_step", "abs(_0) | math.log(_0) | 1 - 2 * _0 | 1 - _0"),
    (("int",), 0, 3, "type", "int(_0) | str(_0) | [_0] | torch.tensor(_0) | torch.tensor([_0]) | float(_0)"),
    (("float",), 0, 2.5, "type", "torch.tensor(_0, dtype=torch.float64) | int(_0)"),
    (("float",), 0, 3, "missing_step", "math.log(_0) | math.exp(_0) | _0 ** 0.5 | min(1.0, _0)"),
    (("tensor", "array", "float", "ids"), 0, 3, "factor", "2 * _0 | _0 / 2"),
    (("tensor", "array", "float", "ids"), 0, 3, "term", "1 - _0 | _0 - 1 | _0 + 1"),
    (("tensor", "array", "float"), 0, 3.5, "missing_step", "1 / _0 | _0 ** 2"),
    (GRIDS, 2, 2, "shape", "_0.T"),
    (GRIDS, 1, 2.5, "shape", "_0[:, None] | _0[None]"),
    (GRIDS, 2, 2.5, "shape", "_0[..., None] | _0.squeeze(0) | _0.squeeze(-1) | _0.flatten() | _0.diagonal()"),
    (GRIDS, 3, 3, "shape", "_0.squeeze(1) | _0.transpose(1, 2)"),
    (("tensor",), 0, 3.5, "shape", "_0[None] | _0.squeeze()"),
    (GRIDS, 1, 2.5, "missing_step", "_0.sum() | _0.mean()"),
    (GRIDS, 2, 2.5, "missing_step", "_0.sum(0) | _0.sum(-1) | _0.mean(0) | _0.mean(-1)"),
    (("tensor",), 2, 3, "missing_step", "_0.mean(0, keepdim=True) | _0 / _0.sum(-1, keepdim=True)"),
    (GRIDS, 3, 2.5, "missing_step", "_0.sum(1) | _0.mean(1)"),
    (("tensor", "array"), 1, 2.5, "missing_step", "_0 - _0.max() | _0 / _0.sum()"),
    (("tensor", "ids"), 0, 2, "copy", "_0.clone()"),
    (("tensor", "ids"), 0, 2.5, "type", "_0.double()"),
    (("ids",), 0, 2.5, "type", "_0.tolist()"),
    (("tensor", "ids"), 0, 3.5, "type", "_0.item() | _0.tolist() | _0.long() | _0.numpy() | _0.detach()"),
    (("tensor",), 0, 2.5, "missing_step", "_0.exp() | _0.log() | _0.sqrt() | _0.sigmoid()"),
    (("tensor",), 0, 3, "missing_step", "F.logsigmoid(_0) | _0.tanh()"),
    (("tensor",), 1, 2.5, "missing_step", "_0.softmax(-1) | _0.log_softmax(-1) | F.normalize(_0, dim=-1)"),
    (("tensor",), 0, 3, "bound", "_0.clamp(max=1) | _0.clamp(min=0)"),
    (("ids",), 1, 3, "missing_step", "1 - 2 * _0 | ~_0 | _0.clamp(min=0) | _0 >= 0 | _0.bool()"),
    (("array",), 0, 2.5, "missing_step", "np.exp(_0) | np.log(_0)"),
    (("array",), 0, 2, "copy", "_0.copy()"),
    (("array",), 0, 3, "type", "torch.as_tensor(_0) | _0.astype(float)"),
    (("tensor", "ids", "list"), 0, 3.5, "index", "_0[0] | _0[1] | _0[-1] | _0[1:] | _0[:-1]"),
    (("list", "str"), 0, 2.5, "order", "_0[::-1]"),
    (("list",), 0, 2.5, "order", "sorted(_0)"),
    (("list",), 0, 2, "copy", "list(_0)"),
    (("list",), 0, 3, "missing_step", "len(_0) | sum(_0) | enumerate(_0) | range(len(_0)) | sum(_0, [])"),
    (("list",), 0, 3.5, "missing_step", "list(dict.fromkeys(_0)) | [item for item in _0 if item]"),
    (("list",), 0, 3, "type", "torch.stack(_0) | torch.tensor(_0) | np.array(_0) | dict(_0) | ''.join(_0)"),
    (("list",), 0, 3.5, "type", "torch.tensor(_0, dtype=torch.float64) | _0.values | _0.indices | [_0]"),
    (("dict",), 0, 3, "missing_step", "_0.items() | _0.values() | list(_0.values()) | len(_0)"),
    (("dict",), 0, 3.5, "order", "[_0[i] for i in sorted(_0)] | {b: a for a, b in _0.items()}"),
    (("str",), 0, 3, "type", "[_0] | int(_0)"),
    (("bool",), 0, 2, "condition", "not _0"),
]
# The same with a second variable, V: the sorts of the value, those of the variable, the cost, the kind, the forms.
_WITH_A_VARIABLE = [
    (("tensor", "array", "float"), ("float", "int"), 3, "factor", "_0 * V | _0 / V"),
    (("tensor", "array", "float"), SIZED, 3, "factor", "_0 / len(V) | _0 * len(V)"),
    (("tensor", "array"), ("tensor", "array", "ids"), 4, "factor", "_0 * V | _0 / V"),
    (("tensor", "array"), ("tensor", "array", "float"), 4.5, "term", "_0 - V | _0 + V"),
    (("tensor", "array", "float"), ("tensor", "ids"), 5, "factor", "_0 / V.sum() | _0 * V.sum() | _0 * V[..., None]"),
    (("tensor", "array"), ("tensor", "array"), 5, "missing_step", "V @ _0 | _0 @ V"),
    (("tensor", "array"), ("tensor", "array"), 4, "shape", "_0.reshape(V.shape)"),
    (("tensor",), ("int",), 4.5, "term", "_0 - math.log(V)"),
    (SIZED, ("int", "ids", "str"), 3, "index", "_0[V]"),
    (("list", "ids"), ("int",), 3.5, "index", "_0[:V]"),
    (("list",), ("int", "str"), 4, "condition", "[item for item in _0 if item != V]"),
    (("int", "str", "ids"), SIZED, 2.5, "index", "V[_0]"),
    (("int",), ("int",), 4, "term", "_0 + V | _0 - V"),
    (("int",), SIZED, 3, "bound", "min(_0, len(V)) | min(_0, len(V) - 1)"),
    (("list",), ("list",), 4.5, "term", "_0 + V"),
]
_ALIKE = [{"tensor", "array", "float"}, {"int", "float"}, {"int", "str"}, {"ids", "int", "list"}, {"list", "dict"}]


def value_edits(node: ast.AST, trace: Trace) -> Iterator[Edit]:
    sort = trace.category(node)
    yield from _replacements(node, sort, trace)
    if isinstance(node, ast.Constant) or isinstance(trace.program.parents[node], ast.Expr):
        return
    for sorts, axes, cost, kind, forms in _OPERATIONS:
        if sort in sorts and trace.axes[node] >= axes:
            yield from (rewrite(cost, kind, node, form) for form in forms.split(" | "))
    for sorts, others, cost, kind, forms in _WITH_A_VARIABLE:
        for name in trace.variables(node, *others) if sort in sorts else ():
            saving = name in trace.unused
            yield from (rewrite(cost - saving, kind, node, form.replace("V", name)) for form in forms.split(" | "))


def _replacements(node: ast.AST, sort: str, trace: Trace) -> Iterator[Edit]:
    """Another variable, or a size."""
    is_name = isinstance(node, ast.Name)
    foreign = isinstance(node, ast.Name) and not trace.is_local(node)
    if sort == "code" or isinstance(trace.program.parents[node], ast.Expr):
        return
    kind = "global" if foreign else "constant" if isinstance(node, ast.Constant) else "variable"
    alike = {one for group in _ALIKE if sort in group for one in group}
    exact = trace.variables(node) if sort == UNKNOWN else trace.variables(node, sort)
    similar = trace.variables(node, *alike, sort)
    for name in trace.variables(node):
        near = name in exact or name in similar
        if name != getattr(node, "id", None) and (near or is_name):
            cost = (1.5 if is_name else 3) + (name not in exact) + (not near)
            yield rewrite(cost - 0.5 * (foreign + (name in trace.unused)), kind, node, name)

    if sort == "int" or foreign or sort == "float" and isinstance(node, ast.Constant):
        is_size = called(node) in ("len", "size", "numel") or ".shape" in ast.unparse(node)
        cost, kind = 2 if is_size or foreign else 3, "size" if is_size else kind
        for name in trace.variables(node, *SIZED):
            yield rewrite(cost, kind, node, f"len({name})")
        for name in trace.variables(node, *GRIDS):
            yield rewrite(cost + 0.5, kind, node, f"{name}.shape[1]")
            yield rewrite(cost + 1.5, kind, node, f"{name}.sum()")
        for name, item in itertools.product(trace.variables(node, "list"), trace.variables(node, "str")):
            yield rewrite(4, kind, node, f"{name}.count({item})")
        if not isinstance(node, ast.Constant):
            yield from (rewrite(3.5, "constant", node, number) for number in ("0", "1"))
    if sort in ("tensor", "float", "int") and not isinstance(node, ast.Constant) and not trace.axes[node]:
        for name in trace.variables(node, "tensor"):
            yield from (rewrite(4.5, "variable", node, f"{name}.{total}()") for total in ("sum", "max"))


def conditions(node: ast.AST, trace: Trace) -> Iterator[str]:
    """Tests that could be made of the variables at hand."""
    items, numbers = trace.variables(node, "int", "str"), trace.variables(node, "int")
    home = trace.program.definition_of[node]
    indices = (
        one.slice
        for one in trace.categories
        if isinstance(one, ast.Subscript) and trace.program.definition_of[one] is home
    )
    sums = {ast.unparse(one): None for one in indices if isinstance(one, ast.BinOp) and trace.category(one) == "int"}
    yield from (f"{index} >= 0" for index in sums)
    for name in trace.variables(node, "list", "dict"):
        yield from (name, f"len({name}) > 1")
        yield from (f"{item} not in {name}" for item in items)
        yield from (f"{number} < len({name})" for number in numbers)
        yield from (f"0 <= {number} < len({name})" for number in [*numbers, *sums])
    for a in numbers:
        yield from (f"{a} >= 0", f"{a} == 0")
        yield from (f"{a} {test} {b}" for b in numbers if a < b for test in ("!=", "==", ">=", "<="))
