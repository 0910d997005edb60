"""Tell a function that only holds an answer's place from an attempt at one. It needs no source."""

import builtins
import dis
from types import FunctionType, ModuleType

from checker.reach import innermost

# All that a placeholder names, besides modules: ways to give up, and to make a value without working anything out.
_IDLE_NAMES = {
    *(name for name in vars(builtins) if name.endswith("Error")),
    *("NotImplemented", "Exception", "print", "warnings", "warn"),
    *("zeros", "zeros_like", "ones", "ones_like", "empty", "empty_like", "new_zeros", "tensor", "array", "nan"),
    *("rand", "rand_like", "randn", "randn_like", "full", "full_like"),
    *("float", "int", "list", "dict", "len", "shape", "size", "dtype", "float64", "clone", "copy"),
}
# How the names begin of the instructions that work something out.
_WORKING = ("BINARY_", "INPLACE_", "COMPARE_", "CONTAINS_", "UNARY_", "FOR_ITER", "MAKE_FUNCTION", "STORE_SUBSCR")


def is_placeholder(answer: object) -> bool:
    """Whether an answer is no function, or only gives up or returns nothing, a constant, an argument or zeros."""
    if not callable(answer):
        return True
    function = innermost(answer)
    if not isinstance(function, FunctionType) or function.__closure__:
        return False
    for name in function.__code__.co_names:
        if name not in _IDLE_NAMES and not isinstance(function.__globals__.get(name), ModuleType):
            return False
    return not any(instruction.opname.startswith(_WORKING) for instruction in dis.get_instructions(function))
