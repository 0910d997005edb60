"""What an assignment's code imports, and whether this environment has it. Nothing is imported to find out."""

import ast
import importlib.util
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_MAGIC_OR_COMMAND = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!].*", re.M)


class Import(NamedTuple):
    package: str  # the top-level name
    statement: str  # one that imports just this


def imports_in(sources: Iterable[str]) -> list[Import]:
    """Each import in some cells or modules, once."""
    found: list[Import] = []
    for source in sources:
        found += _imports(source) if "import" in source else []
    return list(dict.fromkeys(found))


def is_installed(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None


def place_of(package: str) -> Path | None:
    """The folder or the file of an installed package that is not Python's own."""
    if package in sys.stdlib_module_names or package == "__main__":
        return None
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.has_location or not spec.origin:
        return None
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _imports(source: str) -> Iterator[Import]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about a string's backslashes
            tree = ast.parse(_MAGIC_OR_COMMAND.sub(r"\1pass", source))
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield Import(alias.name.partition(".")[0], f"import {alias.name}")
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for alias in node.names:
                yield Import(node.module.partition(".")[0], f"from {node.module} import {alias.name}")
