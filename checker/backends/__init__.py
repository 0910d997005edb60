"""Back ends: all that the checker knows of a library, in modules named for it.

A back end imports its library. So it is loaded only once something else has imported that library, or when a case holds
one of its values. A course in plain Python never loads torch's.
"""

import importlib
import inspect
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from types import ModuleType

from checker.backends.base import Backend
from checker.backends.categories import Category


@dataclass(frozen=True)
class ArrayType:
    """A library's kind of array, as far as it can be told without importing the library."""

    library: str
    mistake: str  # the name of the mistake of returning something else


# By the "type" of an encoded array.
ARRAY_TYPES = {
    "array": ArrayType(library="numpy", mistake="not_an_array"),
    "tensor": ArrayType(library="torch", mistake="not_a_tensor"),
}

LIBRARIES = ("numpy", "pandas", "torch")  # each after those that it is built on


@cache
def backend_named(library: str) -> Backend:
    """The back end for "python" or one of the `LIBRARIES`. This imports the library."""
    if library not in ("python", *LIBRARIES):
        raise LookupError(f"There is no back end for {library!r}.")
    return importlib.import_module(f"{__name__}.{library}").BACKEND


def loaded_backends() -> list[Backend]:
    """Plain Python's back end, and then that of each library which has been imported."""
    return _backends_for(tuple(map(sys.modules.get, LIBRARIES)))


@cache
def _backends_for(modules: tuple[ModuleType | None, ...]) -> list[Backend]:
    imported = [library for library, module in zip(LIBRARIES, modules, strict=True) if module is not None]
    return [backend_named(library) for library in ("python", *imported)]


def array_backend(value: object) -> Backend | None:
    """The back end whose kind of array this value is, if it is an array."""
    value_class: type = type(value)
    return _backend_of_class(value_class)


@lru_cache(maxsize=256)
def _backend_of_class(value_class: type) -> Backend | None:
    # The answer cannot go stale: a library is imported before any value of its classes exists.
    for backend in loaded_backends():
        if issubclass(value_class, backend.array_classes):
            return backend
    return None


def category_of(value: object) -> Category:
    """The coarse type of any value."""
    backend = array_backend(value)
    if backend:
        return backend.category(value)
    value_class: type = type(value)
    category = _category_of_class(value_class)
    if category:
        return category
    is_code = isinstance(value, ModuleType | type) or inspect.isroutine(value)
    return Category.CODE if is_code else Category.OTHER


@lru_cache(maxsize=256)
def _category_of_class(value_class: type) -> Category | None:
    for backend in loaded_backends():
        for category, classes in backend.categories.items():
            if issubclass(value_class, classes):
                return category
    return None
