"""The edits for torch. Those that take more than a row are in torch_rules.py."""

import ast

from checker.backends import array_edits, torch_rules
from checker.backends.base import words
from checker.backends.categories import ARRAY, FLOAT, IDS, INT, LIST, OTHER, TENSOR
from checker.search.edits.edit import Cost, Rule
from checker.search.edits.literals import SEQUENCES
from checker.search.edits.statements import ASSIGNMENTS
from checker.search.edits.tables import EditTable, Module, Operation, Option, OtherWay

_ANY_TENSOR = (TENSOR, IDS)

_OPERATIONS = (
    *array_edits.OPERATIONS,
    Operation((TENSOR,), Cost.UNCOMMON, "missing_step", ("_0.mean(0, keepdim=True)",), fewest_axes=2),
    Operation((TENSOR,), Cost.RARE, "shape", ("_0.squeeze()",)),
    Operation(_ANY_TENSOR, Cost.COMMON, "copy", ("_0.clone()",)),
    Operation(_ANY_TENSOR, Cost.PLAUSIBLE, "type", ("_0.double()",)),
    Operation((IDS,), Cost.PLAUSIBLE, "type", ("_0.tolist()",)),
    Operation(_ANY_TENSOR, Cost.RARE, "type", ("_0.item()", "_0.tolist()", "_0.long()")),
    Operation((TENSOR,), Cost.PLAUSIBLE, "missing_step", ("_0.exp()", "_0.log()", "_0.sqrt()", "_0.sigmoid()")),
    Operation((TENSOR,), Cost.PLAUSIBLE, "missing_step", ("_0.softmax(-1)", "_0.log_softmax(-1)"), fewest_axes=1),
    Operation((TENSOR,), Cost.PLAUSIBLE, "missing_step", ("F.normalize(_0, dim=-1)",), fewest_axes=1),
    Operation((TENSOR,), Cost.UNCOMMON, "bound", ("_0.clamp(max=1)", "_0.clamp(min=0)")),
    Operation((IDS,), Cost.UNCOMMON, "missing_step", ("1 - 2 * _0", "~_0", "_0.clamp(min=0)", "_0 >= 0", "_0.bool()")),
    Operation(_ANY_TENSOR, Cost.RARE, "index", ("_0[0]", "_0[1:]", "_0[:-1]")),
    Operation(_ANY_TENSOR, Cost.UNCOMMON, "missing_step", ("_0.cumsum(0)",), fewest_axes=1),
    # A tensor from another value.
    Operation((OTHER,), Cost.COMMON, "type", ("_0.weight",)),
    Operation((INT,), Cost.UNCOMMON, "type", ("torch.tensor(_0)",)),
    Operation((FLOAT,), Cost.PLAUSIBLE, "type", ("torch.tensor(_0, dtype=torch.float64)",)),
    Operation((ARRAY,), Cost.UNCOMMON, "type", ("torch.as_tensor(_0)",)),
    Operation((LIST,), Cost.UNCOMMON, "type", ("torch.stack(_0)", "torch.tensor(_0)")),
    Operation((LIST,), Cost.RARE, "type", ("torch.tensor(_0, dtype=torch.float64)", "_0.values", "_0.indices")),
)

_SIBLINGS = (
    words("sum mean prod max min amax norm logsumexp cumsum numel"),
    words("softmax log_softmax sigmoid logsigmoid logsumexp"),
    words("exp log log2 log10 log1p exp2 sqrt square rsqrt abs"),
    words("sigmoid logsigmoid tanh relu softplus log exp"),
    words("max min argmax argmin"),
    words("maximum minimum max min"),
    words("clamp_min clamp_max"),
    words("sort argsort"),
    words("zeros ones empty eye"),
    words("zeros_like ones_like empty_like clone"),
    words("tensor stack cat as_tensor hstack vstack"),
    words("squeeze unsqueeze flatten"),
    words("view reshape expand repeat"),
    words("cross_entropy nll_loss"),
    words("binary_cross_entropy binary_cross_entropy_with_logits"),
    words("index_add index_copy index_add_ index_copy_"),
    words("scatter scatter_add scatter_ scatter_add_"),
    words("float double long int"),
    words("float32 float64 float"),
    words("clone detach copy"),
    words("values indices"),
    words("SGD Adam AdamW Adagrad RMSprop"),
)

_OTHER_WAYS = (
    OtherWay("min", ("_2.clamp(max=_1)", "_1.clamp(max=_2)")),
    OtherWay("max", ("_2.clamp(min=_1)", "_1.clamp(min=_2)")),
    OtherWay("reshape", ("_1.T",)),
    OtherWay("view", ("_1.T",)),
    OtherWay("Tensor", ("torch.stack(_1)", "torch.tensor(_1, dtype=torch.float64)")),
    OtherWay("tensor", ("torch.stack(_1)",)),
    OtherWay("normalize", ("_1 / _1.sum()",)),
    OtherWay("softmax", ("_1 / _1.sum()",)),
)

_REDUCING = words("sum mean prod max min amax amin norm logsumexp softmax log_softmax normalize argmax argmin squeeze")
_ALONG_AN_AXIS = (*_REDUCING, *words("cosine_similarity cat stack concatenate topk argsort sort"))
_MAKING = words("zeros ones empty eye full tensor as_tensor arange zeros_like")
_LOSSES = words("cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits")

_OPTIONS = (
    # torch takes NumPy's spellings too.
    Option(_ALONG_AN_AXIS, "axis", ("dim=0", "dim=1", "dim=-1", "axis=0", "axis=1")),
    Option(_REDUCING, "lost_axis", ("keepdim=True", "keepdims=True")),
    Option(_REDUCING, "axis", ("dim=1, keepdim=True", "dim=-1, keepdim=True")),
    Option(_MAKING, "option", ("dtype=torch.float64", "dtype=torch.int64"), cost=Cost.VERY_COMMON),
    Option(words("sort argsort"), "option", ("descending=True",)),
    Option(words("topk"), "option", ("largest=False",)),
    Option(_LOSSES, "option", ("reduction='sum'",)),
    Option(words("embedding_bag"), "option", ("mode='mean'",)),
    Option(words("from_pretrained"), "option", ("freeze=False", "mode='mean'")),
    Option(words("pad"), "option", ("value=-1",)),
    Option(words("index_put index_put_"), "option", ("accumulate=True",)),
    Option(words("index_add index_add_"), "option", ("alpha=-1",)),
    Option(words("normalize norm"), "option", ("p=1", "p=2")),
)

TABLE = EditTable(
    operations=_OPERATIONS,
    combinations=array_edits.COMBINATIONS,
    measures=array_edits.MEASURES,
    siblings=_SIBLINGS,
    array_functions=words("sum mean exp log sigmoid softmax"),
    modules=(Module("torch", rank=1), Module("F", rank=4)),
    other_ways=_OTHER_WAYS,
    options=_OPTIONS,
    keyword_pairs=array_edits.KEYWORD_PAIRS,
    function_rules=(Rule(ast.Call, torch_rules.in_place_or_not),),
    call_rules=(
        Rule(ast.Call, torch_rules.number_of_classes),
        Rule(ast.Call, torch_rules.stable_logs),
    ),
    string_families=(("sum", "mean", "none", "max"), ("lr", "rate", "learning_rate")),
    expression_rules=(
        Rule(ast.BinOp, torch_rules.exp_and_log_for_operators),
        Rule(ast.Subscript, torch_rules.one_entry_per_row),
        Rule(SEQUENCES, torch_rules.cloned_items),
        Rule((ast.BinOp, ast.Call), torch_rules.outer_products),
        array_edits.OTHER_PRODUCTS,
    ),
    statement_rules=(
        Rule(ASSIGNMENTS, torch_rules.accumulating_writes),
        Rule(ast.Assign, torch_rules.attributes),
        Rule(ast.FunctionDef, torch_rules.given_weights),
    ),
    target_rules=(Rule(ast.Subscript, torch_rules.one_entry_per_row),),
    line_rules=(array_edits.lines_for_entries, torch_rules.lines_of_training),
    axis_keywords=words("dim axis"),
    conversions=words("item tensor detach numpy tolist long"),
    size_calls=words("size numel"),
    size_attributes=words("shape"),
    routine_calls=words("zeros zeros_like empty empty_like clone tolist"),
)
