"""Which of the notebook's names a function uses, by itself or through its helpers. It needs no source."""

import dis
import functools
import inspect
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType, MethodType
from typing import Any, TypeGuard

_BUILT_IN_CLASS = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_GIVEN = "Leave this as it is"


@dataclass
class Reach:
    """What of the notebook may be used when an answer is called."""

    namespace: dict[str, Any]  # the notebook's variables
    functions: list[FunctionType] = field(default_factory=list)  # the student's own, nearest first
    names: list[str] = field(default_factory=list)  # the global names that those read, defined or not


def reach(answer: object) -> Reach:
    """Follow an answer's global names, closures, defaults and classes, breadth first."""
    function = innermost(answer)
    notebook = namespace_of(answer)
    found = Reach(notebook)
    waiting = deque([function, answer])
    seen: dict[int, object] = {}  # by id, since not all can be hashed. Holding a value keeps its id from being reused.
    while waiting:
        value = waiting.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        waiting.extend(_held_by(value, notebook))
        if is_written_in(value, notebook):
            new_names = [name for name in global_names(value.__code__) if name not in found.names]
            found.functions.append(value)
            found.names.extend(new_names)
            waiting.extend(notebook[name] for name in new_names if name in notebook)
    return found


def is_given(definition: object) -> bool:
    """Whether a function or class is one that the lesson provides beside an answer, as its docstring then says."""
    return (definition.__doc__ or "").startswith(_GIVEN)


def innermost(answer: Any) -> Any:
    """The function that the student wrote, under any decorators."""
    while isinstance(answer, functools.partial):
        answer = answer.func
    return inspect.unwrap(answer) if callable(answer) else answer


def namespace_of(answer: object) -> dict[str, Any]:
    """The global variables of the notebook or file that defines an answer. A class is placed by its methods."""
    inner = innermost(answer)
    functions = methods_of(inner) if isinstance(inner, type) else [inner]
    return getattr(functions[0], "__globals__", {}) if functions else {}


def methods_of(answer: type) -> list[FunctionType]:
    """The functions that are written in a class's body, without those that a decorator such as `dataclass` adds."""
    members = [getattr(member, "fget", None) or getattr(member, "__func__", member) for member in vars(answer).values()]
    functions = [member for member in map(innermost, members) if isinstance(member, FunctionType)]
    return [
        function
        for function in functions
        if function.__code__.co_filename != "<string>" and function.__module__ == answer.__module__
    ]


def is_written_in(value: object, notebook: dict[str, Any]) -> TypeGuard[FunctionType]:
    """Whether a value is a function that the notebook defined, and did not import."""
    return isinstance(value, FunctionType) and value.__globals__ is notebook


def global_names(code: CodeType) -> list[str]:
    """The global names that some code reads. Attributes are left out: `math.floor` is not an exercise called floor."""
    names = []
    for part in nested_code(code):
        for instruction in dis.get_instructions(part):
            if instruction.opname in _GLOBAL_READS:
                names.append(instruction.argval)
    return list(dict.fromkeys(names))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Some code, and that of each function, class and comprehension in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _held_by(value: object, notebook: dict[str, Any]) -> list[Any]:
    """What may get called when this value is."""
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, FunctionType):
        return [held for held in _defaults_and_closure(value) if callable(held)]
    value_class = value if isinstance(value, type) else type(value)
    if _is_students_class(value_class, notebook):
        return [*vars(value_class).values(), *value_class.__bases__]
    return [innermost(value)] if callable(value) else []


def _defaults_and_closure(function: FunctionType) -> list[Any]:
    values = list(function.__defaults__ or ())
    values.extend((function.__kwdefaults__ or {}).values())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not filled yet
            values.append(cell.cell_contents)
    return values


def _is_students_class(value_class: type, notebook: dict[str, Any]) -> bool:
    # In a namespace without a name, a class gets the same module as `int` has.
    in_notebooks_module = value_class.__module__ == notebook.get("__name__", "builtins")
    return in_notebooks_module and not value_class.__flags__ & _BUILT_IN_CLASS
