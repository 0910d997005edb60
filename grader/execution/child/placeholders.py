"""Tell a function that only holds an answer's place from an attempt at one. It needs no source."""

import builtins
import dis
from types import FunctionType, ModuleType

from checker.reach import innermost, methods_of

# All that a placeholder names, besides modules: ways to give up, and to make a value without working anything out.
_IDLE_NAMES = {
    *(name for name in vars(builtins) if name.endswith("Error")),
    *("NotImplemented", "Exception", "print", "warnings", "warn"),
    *("zeros", "zeros_like", "ones", "ones_like", "empty", "empty_like", "new_zeros", "tensor", "array", "nan"),
    *("rand", "rand_like", "randn", "randn_like", "full", "full_like"),
    *("float", "int", "list", "dict", "tuple", "len", "range", "enumerate", "inf", "Tensor"),
    *("shape", "size", "numel", "dtype", "device", "float32", "float64", "long", "double"),
    *("clone", "copy", "detach", "to", "requires_grad_"),
}
# How the names begin of the instructions that work something out. A loop with none of them in it is empty.
_WORKING = (
    *("BINARY_", "INPLACE_", "COMPARE_", "CONTAINS_", "UNARY_", "STORE_SUBSCR", "MAKE_FUNCTION", "YIELD_"),
    *("LIST_APPEND", "SET_ADD", "MAP_ADD"),  # since Python 3.12, a comprehension is no function
)


def is_placeholder(answer: object) -> bool:
    """Whether an answer is no function, or only gives up or returns nothing, a constant or zeros."""
    if not callable(answer):
        return True
    if is_echo(answer):
        return False
    function = innermost(answer)
    if isinstance(function, type):
        return all(map(is_placeholder, methods_of(function))) and function.__bases__ == (object,)
    if not isinstance(function, FunctionType) or function.__closure__:
        return False
    for name in function.__code__.co_names:
        if name not in _IDLE_NAMES and not isinstance(function.__globals__.get(name), ModuleType):
            return False
    return not _works_something_out(function)


def is_echo(answer: object) -> bool:
    """Whether an answer only hands back an argument, or a call of one. That may be a placeholder, or a poor attempt."""
    function = innermost(answer) if callable(answer) else None
    if not isinstance(function, FunctionType) or function.__code__.co_names:
        return False
    code = function.__code__
    instructions = list(dis.get_instructions(code))
    if any(instruction.opname.startswith(_WORKING) for instruction in instructions):
        return False
    parameters = code.co_varnames[: code.co_argcount]
    return any(instruction.opcode in dis.haslocal and instruction.argval in parameters for instruction in instructions)


def _works_something_out(function: FunctionType) -> bool:
    """Whether a function has an operator, other than to read one length of a shape or to multiply by zero."""
    instructions = list(dis.get_instructions(function))
    for position, instruction in enumerate(instructions):
        if not instruction.opname.startswith(_WORKING):
            continue
        left = instructions[position - 2]
        right = instructions[position - 1]
        reads_a_length = left.argval == "shape" and isinstance(right.argval, int)
        multiplies_by_zero = _is_a_product(instruction) and (_loads_zero(left) or _loads_zero(right))
        if not reads_a_length and not multiplies_by_zero:
            return True
    return False


def _is_a_product(instruction: dis.Instruction) -> bool:
    return instruction.argrepr == "*" or instruction.opname == "BINARY_MULTIPLY"  # the second is Python 3.10's


def _loads_zero(instruction: dis.Instruction) -> bool:
    return instruction.opname.startswith("LOAD_") and instruction.argval == 0
