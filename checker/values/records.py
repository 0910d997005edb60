"""Dataclasses, named tuples and enums as arguments. A key holds no class, so it is found again by its name.

An answer gets values of the class that its own notebook has under that name, with all its methods. Where there is none,
it gets values of a plain class with the same fields.
"""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from types import ModuleType
from typing import Any

Namespace = Mapping[str, Any]


def make_dataclass(name: str, fields: Mapping[str, Any], namespace: Namespace) -> Any:
    """A value with these fields. Its `__init__` is not run, since the fields hold what that had made of them."""
    chosen = _plain_dataclass(name, tuple(fields))
    for candidate in _classes_named(name, namespace):
        if dataclasses.is_dataclass(candidate) and _field_names(candidate) == set(fields):
            chosen = candidate
            break
    value: Any = object.__new__(chosen)
    for field, content in fields.items():
        object.__setattr__(value, field, content)
    return value


def make_named_tuple(name: str, fields: Sequence[str], items: Sequence[Any], namespace: Namespace) -> Any:
    for candidate in _classes_named(name, namespace):
        if issubclass(candidate, tuple) and getattr(candidate, "_fields", None) == tuple(fields):
            return tuple.__new__(candidate, items)
    return _plain_named_tuple(name, tuple(fields))(*items)


def make_member(name: str, member: str, content: Any, *, is_plain: bool, namespace: Namespace) -> Any:
    """A member of an enum. One that `is_plain` is also an integer or a string, as those of `IntEnum` are."""
    for candidate in _classes_named(name, namespace):
        if issubclass(candidate, Enum):
            return candidate[member] if member in candidate.__members__ else candidate(content)
    return _plain_member(name, member, content, is_plain)


def _classes_named(name: str, namespace: Namespace) -> Iterator[type]:
    """The class of this name in a namespace, and then those in the modules that it has imported."""
    modules = [vars(value) for value in list(namespace.values()) if isinstance(value, ModuleType)]
    for variables in (namespace, *modules):
        if isinstance(variables.get(name), type):
            yield variables[name]


def _field_names(dataclass: Any) -> set[str]:
    return {field.name for field in dataclasses.fields(dataclass)}


@lru_cache(maxsize=256)
def _plain_dataclass(name: str, fields: tuple[str, ...]) -> type:
    return dataclasses.make_dataclass(name, fields, unsafe_hash=True)


@lru_cache(maxsize=256)
def _plain_named_tuple(name: str, fields: tuple[str, ...]) -> type:
    return collections.namedtuple(name, fields, rename=True)


_plain_members: dict[tuple[str, str, str, bool], Enum] = {}  # so that a member is always the same object


def _plain_member(name: str, member: str, content: Any, is_plain: bool) -> Enum:
    identity = name, member, repr(content), is_plain
    if identity not in _plain_members:
        make_enum: Any = Enum
        enum = make_enum(name, {member: content}, type=type(content) if is_plain else None)
        _plain_members[identity] = enum[member]
    return _plain_members[identity]
