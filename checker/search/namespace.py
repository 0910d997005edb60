"""What the student's code sees in a trial: copies of the notebook's data, and nothing that reaches outside."""

import builtins
import copy
import inspect
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

from checker.backends import array_backend, loaded_backends
from checker.backends.base import words
from checker.reach import global_names, is_written_in
from checker.registry import Kit, all_registered
from checker.search.guards import INERT_NAME
from checker.search.program import Program

_CHECKER_PACKAGE = __name__.partition(".")[0]
_CHECKING = f"{_CHECKER_PACKAGE}.notebook.checking"  # `check` and its kin would start a search within the search
# The rest of the standard library is taken to reach outside.
_HARMLESS_MODULES = words(
    "builtins math cmath collections _collections heapq _heapq itertools functools _functools operator _operator "
    "random copy typing dataclasses bisect _bisect statistics queue string re numbers fractions decimal enum abc "
    "contextlib warnings types array datetime _datetime json __future__"
)
_OUTWARD_PACKAGES = words("matplotlib seaborn IPython ipywidgets requests")
_OUTWARD_BUILTINS = words("print open input display breakpoint exit quit exec help get_ipython")
_MOST_COPIED = 5_000  # items. Larger data is left out, since no answer should need the notebook's own matrices.
_DEEPEST_MEASURED = 4


class Inert:
    """A stand-in for a file, a plot or the like. It can be used in any way, and nothing happens."""

    def __call__(self, *_arguments: object, **_options: object) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        return self

    __enter__ = __call__
    __truediv__ = __call__  # of a path
    __sub__ = __call__  # of a time

    def __exit__(self, *_error: object) -> None:
        pass

    def __len__(self) -> int:
        return 0

    def __format__(self, _style: str) -> str:
        return ""


class TrialNamespace:
    """Makes the global variables for each trial of a program."""

    def __init__(self, program: Program, *, is_a_reference: bool = False) -> None:
        self._is_a_reference = is_a_reference
        self.has_unguarded_code = False  # whether a trial may run code that has no guards, and is no library's
        self._notebook = program.notebook
        self._library_packages = _library_packages()
        self._inert = Inert()
        self._shared = self._basics()  # the same objects in every trial
        self._data: dict[str, Any] = {}  # copied for each trial
        self._sourceless: dict[str, FunctionType] = {}  # the student's functions that cannot be instrumented
        for name, value in _with_what_they_use(program.borrowed, program.notebook).items():
            self._add(name, value)

    def fresh(self) -> dict[str, Any]:
        """Global variables that no earlier trial has touched."""
        variables = dict(self._shared)
        if self._data:
            variables.update(copy.deepcopy(self._data))
        for name, function in self._sourceless.items():
            defaults = copy.deepcopy(function.__defaults__)
            rebound = FunctionType(function.__code__, variables, name, defaults, function.__closure__)
            rebound.__kwdefaults__ = function.__kwdefaults__
            variables[name] = rebound
        return variables

    def is_library(self, module: str) -> bool:
        """Whether this module's own loops can be trusted to end."""
        return _package_of(module) in self._library_packages

    def _basics(self) -> dict[str, Any]:
        """The names that edits and guards use, and safe builtins."""
        variables: dict[str, Any] = {}
        for backend in loaded_backends():
            for alias in backend.aliases:
                variables[alias.name] = alias.module
        inert_builtins = dict.fromkeys(_OUTWARD_BUILTINS, self._inert)
        variables["__builtins__"] = {**vars(builtins), **inert_builtins, "__import__": _import}
        if self._is_a_reference:
            variables["__builtins__"].update(open=_open_to_read, __import__=builtins.__import__)
        module = self._notebook.get("__name__", "builtins")
        variables["__name__"] = module if module in sys.modules else "__main__"  # `dataclass` looks it up there
        variables[INERT_NAME] = self._inert
        return variables

    def _add(self, name: str, value: Any) -> None:
        """Decide what a trial gets for one of the notebook's values."""
        module = _module_of(value)
        if not self.is_library(module):
            self.has_unguarded_code = True

        if is_written_in(value, self._notebook):
            self.has_unguarded_code = True
            self._sourceless[name] = value
        elif _reaches_outside(module) and not self._is_a_reference:
            self._shared[name] = self._inert
        elif _is_only_code(value):
            self._shared[name] = value
        elif self._is_a_reference or _size(value, _DEEPEST_MEASURED) <= _MOST_COPIED:
            backend = array_backend(value)
            try:
                self._data[name] = copy.deepcopy(backend.detached(value) if backend else value)
            except Exception:
                self._shared[name] = self._inert


def _with_what_they_use(borrowed: dict[str, Any], notebook: dict[str, Any]) -> dict[str, Any]:
    """The borrowed values, and all of the notebook's that the student's functions among them read."""
    found = dict(borrowed)
    waiting = list(borrowed.values())
    while waiting:
        value = waiting.pop(0)
        if not is_written_in(value, notebook):
            continue
        for name in sorted(global_names(value.__code__)):
            if name in notebook and name not in found:
                found[name] = notebook[name]
                waiting.append(notebook[name])
    return found


def _library_packages() -> set[str]:
    packages = {_CHECKER_PACKAGE, *sys.stdlib_module_names}
    packages.update(_package_of(kit.name) for kit in all_registered(Kit))
    for backend in loaded_backends():
        packages.update(backend.packages)
    return packages


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _module_of(value: Any) -> str:
    """The name of the module that a value, or else its class, comes from."""
    if isinstance(value, ModuleType):
        return value.__name__
    knows_its_module = isinstance(value, type) or inspect.isroutine(value)
    owner = value if knows_its_module else type(value)
    return str(getattr(owner, "__module__", None) or "builtins")


def _is_only_code(value: Any) -> bool:
    """Whether a value is a module, a class, or a function that is bound to no object which it could change."""
    if isinstance(value, ModuleType | type):
        return True
    if any(isinstance(value, backend.function_classes) for backend in loaded_backends()):
        return True
    return inspect.isroutine(value) and isinstance(getattr(value, "__self__", None), ModuleType | type | None)


def _reaches_outside(module: str) -> bool:
    """Whether a module may touch files, the screen or the network, or take long."""
    package = _package_of(module)
    if package in sys.stdlib_module_names:
        return package not in _HARMLESS_MODULES
    if package in _OUTWARD_PACKAGES or module == _CHECKING:
        return True
    return any(module.startswith(tuple(kit.outward)) for kit in all_registered(Kit))


def _open_to_read(path: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    if isinstance(path, int) or set(mode) - set("rbt"):
        raise PermissionError("A mutant may only read files, by their names.")
    return open(path, mode, *arguments, **options)


def _import(name: str, *arguments: Any, **options: Any) -> Any:
    """A trial's `__import__`, which gives a stand-in for a module that reaches outside."""
    # Compiled libraries import through their caller's builtins too. They pass a list, and a statement never does.
    is_by_a_library = any(isinstance(argument, list) for argument in arguments)
    if not is_by_a_library and _reaches_outside(name):
        return Inert()
    return builtins.__import__(name, *arguments, **options)


def _size(value: Any, depth: int) -> int:
    """About how many items a value holds, down to this depth."""
    backend = array_backend(value)
    if backend:
        return backend.size(value)
    is_container = isinstance(value, Mapping | list | tuple | set)
    contents = value if is_container else getattr(value, "__dict__", ())
    if len(contents) > _MOST_COPIED or depth == 0:
        return len(contents)
    items = contents.values() if isinstance(contents, Mapping) else contents
    return 1 + sum(_size(item, depth - 1) for item in items)
