"""Put right versions of earlier exercises in place of a student's. The code comes from the caller: none is here."""

import ast
import inspect
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from checker.backends import loaded_backends
from grader.execution.protocol import StandIns

_ABSENT = object()


def run_trusted(cells: Iterable[str]) -> dict[str, Any]:
    """What the course's own cells define. A statement that needs a notebook round it is passed over."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for cell in cells:
        with suppress(SyntaxError), redirect_stdout(io.StringIO()):
            tree = ast.parse(TransformerManager().transform_cell(cell))
            for node in tree.body:
                with suppress(Exception):
                    exec(compile(ast.Module([node], []), "<lesson>", "exec"), namespace)
    return namespace


@dataclass(frozen=True)
class _Binding:
    """A name in a namespace, and what the student had there."""

    namespace: dict[str, Any]
    name: str
    original: object


class References:
    """Stand-ins for some exercises. `called` gathers the names of those that get used."""

    def __init__(self, stand_ins: StandIns) -> None:
        defined = run_trusted(stand_ins.cells)
        self._right = {name: defined[name] for name in stand_ins.names if name in defined}
        self._stand_ins: dict[str, object] = {}
        self._replaced: list[_Binding] = []
        self.called: set[str] = set()

    def bind(self, namespace: dict[str, Any]) -> None:
        """Put a stand-in wherever the student's version is, unless one is there already."""
        for name in self._right:
            students = namespace.get(name, _ABSENT)
            if students is self._stand_ins.get(name):
                continue
            self._stand_ins[name] = self._make_stand_in(name, students)
            for binding in _aliases(students, namespace) or [_Binding(namespace, name, students)]:
                binding.namespace[binding.name] = self._stand_ins[name]
                self._replaced.append(binding)

    def unbind(self) -> None:
        for binding in self._replaced:
            if binding.original is _ABSENT:
                binding.namespace.pop(binding.name, None)
            else:
                binding.namespace[binding.name] = binding.original

    def _make_stand_in(self, name: str, students: Any) -> Callable[..., Any]:
        right = self._right[name]
        parameter_count = len(inspect.signature(right).parameters)

        def stand_in(*arguments: Any, **keywords: Any) -> Any:
            self.called.add(name)
            with suppress(TypeError, ValueError):  # the student may have renamed its parameters, or added some
                call = inspect.signature(students).bind(*arguments, **keywords)
                if len(call.args) >= parameter_count:
                    arguments = call.args[:parameter_count]
                    keywords = {}
            try:
                return right(*arguments, **keywords)
            except (TypeError, AttributeError):
                adapted_call = _adapted(right, arguments)
                if adapted_call is None:
                    raise
            return adapted_call()

        stand_in.__module__ = right.__module__  # so that a wrong call of it is a slip, and no call of a library
        return stand_in


def _aliases(function: object, notebook: dict[str, Any]) -> list[_Binding]:
    """Every name that holds a function, in the notebook and in the module that the function came from."""
    if not callable(function):
        return []
    bindings = []
    for namespace in (notebook, getattr(function, "__globals__", {})):
        bindings += [_Binding(namespace, name, value) for name, value in namespace.items() if value is function]
    return bindings


def _adapted(function: Callable[..., Any], arguments: Sequence[Any]) -> Callable[[], Any] | None:
    """A call that converts the arguments. A student's version may have served another library's arrays too."""
    for backend in loaded_backends():
        call = backend.adapted(function, arguments)
        if call:
            return call
    return None
