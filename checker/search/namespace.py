"""What the student's code sees in a trial: copies of the notebook's data, and nothing that reaches outside."""

import builtins
import copy
import heapq
import inspect
import math
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from checker.reach import global_names
from checker.search.program import Program

_HARMLESS = set(
    """builtins math cmath collections _collections heapq _heapq itertools functools _functools operator _operator
    random copy typing dataclasses bisect _bisect statistics queue string re numbers fractions decimal enum abc
    contextlib warnings types array __future__""".split()  # noqa: SIM905
)
_OUTWARD = {"matplotlib", "seaborn", "IPython", "ipywidgets", "requests"}
_OURS_OUTWARD = ("coursekit.plots", "coursekit.demos", "checker.notebook.checking")
_OUTWARD_BUILTINS = ("print", "open", "input", "display", "breakpoint", "exit", "quit", "exec", "help", "get_ipython")
_FOR_EDITS = {"torch": torch, "F": F, "np": np, "math": math, "heapq": heapq}
_MOST_COPIED = 5_000  # larger data is left out, since no answer should need the notebook's own matrices


class Inert:
    """Stands for a file, a plot or the like. It can be used in any way, and nothing happens."""

    def __call__(self, *_arguments: object, **_options: object) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        return self

    __enter__ = __truediv__ = __sub__ = __call__

    def __exit__(self, *_error: object) -> None:
        pass

    def __len__(self) -> int:
        return 0

    def __format__(self, _style: str) -> str:
        return ""


class TrialNamespace:
    def __init__(self, program: Program) -> None:
        inert = Inert()
        safe = {**vars(builtins), **dict.fromkeys(_OUTWARD_BUILTINS, inert), "__import__": _import}
        name = program.notebook.get("__name__", "builtins")
        self._shared: dict[str, Any] = {**_FOR_EDITS, "__builtins__": safe, "__name__": name, "_inert_": inert}
        self._data: dict[str, Any] = {}
        self._sourceless: dict[str, FunctionType] = {}
        self.has_unguarded_code = False
        waiting = list(program.borrowed.items())
        for name, value in waiting:
            module = _module(value)
            self.has_unguarded_code |= not is_library(module)
            if isinstance(value, FunctionType) and value.__globals__ is program.notebook:
                self.has_unguarded_code, self._sourceless[name] = True, value
                new = set(global_names(value.__code__)) & program.notebook.keys() - dict(waiting).keys()
                waiting += [(one, program.notebook[one]) for one in sorted(new)]
            elif _reaches_outside(module):
                self._shared[name] = inert
            elif isinstance(value, ModuleType | type | np.ufunc) or inspect.isroutine(value) and _is_unbound(value):
                self._shared[name] = value
            elif _size(value) <= _MOST_COPIED:
                try:
                    self._data[name] = copy.deepcopy(value.detach() if isinstance(value, torch.Tensor) else value)
                except Exception:
                    self._shared[name] = inert

    def fresh(self) -> dict[str, Any]:
        namespace = {**self._shared, **copy.deepcopy(self._data)}
        for name, function in self._sourceless.items():
            defaults = copy.deepcopy(function.__defaults__)
            namespace[name] = FunctionType(function.__code__, namespace, name, defaults, function.__closure__)
            namespace[name].__kwdefaults__ = function.__kwdefaults__
        return namespace


def is_library(module: str) -> bool:
    """Whether this module's own loops can be trusted to end."""
    package = module.partition(".")[0]
    return package in ("torch", "numpy", "checker", "coursekit") or package in sys.stdlib_module_names


def _module(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    owner = value if isinstance(value, type) or inspect.isroutine(value) else type(value)
    return str(getattr(owner, "__module__", None) or "builtins")


def _is_unbound(function: Any) -> bool:
    return isinstance(getattr(function, "__self__", None), ModuleType | type | None)


def _reaches_outside(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return package not in _HARMLESS
    return package in _OUTWARD or module.startswith(_OURS_OUTWARD)


def _import(name: str, *arguments: Any, **options: Any) -> Any:
    # Compiled libraries import through their caller's builtins too. They pass a list, and a statement never does.
    if not any(isinstance(one, list) for one in arguments) and _reaches_outside(name):
        return Inert()
    return builtins.__import__(name, *arguments, **options)


def _size(value: Any, depth: int = 4) -> float:
    if isinstance(value, torch.Tensor | np.ndarray):
        return math.prod(value.shape)
    inside = value if isinstance(value, Mapping | list | tuple | set) else getattr(value, "__dict__", ())
    if len(inside) > _MOST_COPIED or not depth:
        return len(inside)
    return 1 + sum(_size(one, depth - 1) for one in (inside.values() if isinstance(inside, Mapping) else inside))
