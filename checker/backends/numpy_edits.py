"""The edits for NumPy."""

from checker.backends import array_edits
from checker.backends.base import words
from checker.backends.categories import ARRAY, LIST
from checker.search.edits.edit import Cost
from checker.search.edits.tables import EditTable, Module, Operation, Option, OtherWay

_REDUCING = words("sum mean prod max min amax amin norm argmax argmin")
_ALONG_AN_AXIS = (*_REDUCING, *words("squeeze stack concatenate argsort sort"))

TABLE = EditTable(
    operations=(
        *array_edits.OPERATIONS,
        Operation((ARRAY,), Cost.PLAUSIBLE, "missing_step", ("np.exp(_0)", "np.log(_0)")),
        Operation((ARRAY,), Cost.COMMON, "copy", ("_0.copy()",)),
        Operation((ARRAY,), Cost.UNCOMMON, "type", ("_0.astype(float)",)),
        Operation((LIST,), Cost.UNCOMMON, "type", ("np.array(_0)",)),
    ),
    combinations=array_edits.COMBINATIONS,
    measures=array_edits.MEASURES,
    siblings=(
        words("sum mean prod max min amax norm cumsum"),
        words("exp log log2 log10 log1p exp2 sqrt square abs"),
        words("max min argmax argmin"),
        words("maximum minimum max min"),
        words("sort argsort"),
        words("zeros ones empty eye"),
        words("zeros_like ones_like empty_like"),
        words("stack hstack vstack"),
        words("squeeze flatten"),
        words("reshape repeat"),
        words("float32 float64 float"),
    ),
    array_functions=words("sum mean exp log"),
    modules=(Module("np", rank=3),),
    other_ways=(OtherWay("reshape", ("_1.T",)),),
    options=(
        Option(_ALONG_AN_AXIS, "axis", ("axis=0", "axis=1")),
        Option(_REDUCING, "lost_axis", ("keepdims=True",)),
    ),
    keyword_pairs=array_edits.KEYWORD_PAIRS,
    expression_rules=(array_edits.OTHER_PRODUCTS,),
    line_rules=(array_edits.lines_for_entries,),
    axis_keywords=words("axis"),
    conversions=words("item tolist"),
    size_calls=words("size"),
    size_attributes=words("shape"),
    routine_calls=words("zeros zeros_like empty empty_like copy tolist"),
)
