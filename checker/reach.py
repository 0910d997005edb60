"""Which of the notebook's names a function uses, by itself or through its helpers. It needs no source."""

import dis
import functools
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType, MethodType
from typing import Any


@dataclass
class Reach:
    namespace: dict[str, Any]  # the notebook's variables
    functions: list[FunctionType] = field(default_factory=list)  # the student's own, nearest first
    names: list[str] = field(default_factory=list)  # the global names that those read, defined or not


def reach(answer: object) -> Reach:
    inner = innermost(answer)
    found = Reach(getattr(inner, "__globals__", {}))
    waiting, seen = [inner, answer], set()
    for value in waiting:
        if id(value) in seen:
            continue
        seen.add(id(value))
        waiting += _held_by(value, found.namespace)
        if isinstance(value, FunctionType) and value.__globals__ is found.namespace:
            found.functions.append(value)
            names = [name for name in global_names(value.__code__) if name not in found.names]
            found.names += names
            waiting += [found.namespace[name] for name in names if name in found.namespace]
    return found


def innermost(answer: Any) -> Any:
    """The function that the student wrote, under any decorators."""
    while isinstance(answer, functools.partial):
        answer = answer.func
    return inspect.unwrap(answer) if callable(answer) else answer


def global_names(code: CodeType) -> list[str]:
    """Attributes are left out: `F.log_softmax` is not the exercise log_softmax."""
    steps = (step for one in nested_code(code) for step in dis.get_instructions(one))
    return list(dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _held_by(value: object, namespace: dict[str, Any]) -> list[Any]:
    """What may get called when this value is."""
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, FunctionType):
        held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # not filled yet
                held.append(cell.cell_contents)
        return [one for one in held if callable(one)]
    kind = value if isinstance(value, type) else type(value)
    if kind.__module__ == namespace.get("__name__", "builtins") and not kind.__flags__ & _BUILT_IN:
        return [*vars(kind).values(), *kind.__bases__]
    return [innermost(value)] if callable(value) else []


_BUILT_IN = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
