"""Watch the standard library's ways of asking whether something is there. They say no without raising anything."""

import functools
import glob
import importlib.util
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from sys import _getframe
from types import FrameType, ModuleType
from typing import Any

from grader.execution.protocol import Need

# It is given the frame that asked, what that needed, and the call in words.
OnMiss = Callable[[FrameType, Need, str], None]


@dataclass(frozen=True)
class _Lookups:
    """Functions of one module or class that look for one kind of thing."""

    owner: object
    names: tuple[str, ...]
    need: Need
    may_find_less: bool = False  # whatever they find here, they may find more on the student's machine


def watch_lookups(on_miss: OnMiss, files_are_withheld: bool) -> None:
    """Have `on_miss` called, for the rest of the process, whenever a lookup may have missed something."""
    all_lookups = (
        _Lookups(os.path, ("exists", "lexists", "isfile", "isdir"), "file"),
        _Lookups(Path, ("exists", "is_file", "is_dir"), "file"),
        _Lookups(os, ("access",), "file"),
        _Lookups(glob, ("glob", "iglob"), "file", may_find_less=files_are_withheld),
        _Lookups(Path, ("glob", "rglob"), "file", may_find_less=files_are_withheld),
        _Lookups(os, ("listdir", "scandir", "walk"), "file", may_find_less=True),
        _Lookups(Path, ("iterdir",), "file", may_find_less=True),
        _Lookups(importlib.util, ("find_spec",), "package"),
        _Lookups(shutil, ("which",), "system"),
        _Lookups(os, ("getenv",), "variable"),
        _Lookups(type(os.environ), ("get", "__contains__"), "variable"),
    )
    for lookups in all_lookups:
        for name in lookups.names:
            setattr(lookups.owner, name, _watched(getattr(lookups.owner, name), lookups, on_miss))


def attribute_lookups(on_miss: OnMiss) -> dict[str, Callable[..., Any]]:
    """Versions of `hasattr` and `getattr` for a notebook's variables. As builtins, they would slow every library."""

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def look_up(owner: object, name: str, *default: object) -> Any:
            if isinstance(owner, ModuleType) and not hasattr(owner, name):
                on_miss(_getframe(1), "version", f"it looks for {owner.__name__}.{name}")
            return function(owner, name, *default)

        return look_up

    return {"hasattr": watched(hasattr), "getattr": watched(getattr)}


def _watched(function: Callable[..., Any], lookups: _Lookups, on_miss: OnMiss) -> Callable[..., Any]:
    @functools.wraps(function)
    def look_up(*arguments: Any, **keywords: Any) -> Any:
        caller = _getframe(1)
        sought = [str(argument) for argument in arguments if isinstance(argument, str | Path)]

        def miss() -> None:
            if lookups.need == "variable":
                on_miss(caller, lookups.need, f"it looks for {sought[0]}")
            else:
                on_miss(caller, lookups.need, f"it calls {function.__name__}({', '.join(map(repr, sought))})")

        found = function(*arguments, **keywords)
        if lookups.need == "variable":  # what was found may be the caller's default
            is_missed = bool(sought) and sought[0] not in list(os.environ)
        else:
            is_missed = lookups.may_find_less or not found
        if is_missed:
            miss()
        elif isinstance(found, Iterator):
            return _calling_if_empty(found, miss)
        return found

    return look_up


def _calling_if_empty(items: Iterator[Any], on_empty: Callable[[], None]) -> Iterator[Any]:
    is_empty = True
    for item in items:
        is_empty = False
        yield item
    if is_empty:
        on_empty()
