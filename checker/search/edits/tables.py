"""What a library adds to the edits: the types of the rows in a back end's `*_edits` module.

In a template, `_0` stands for the expression that is edited, unless the row says otherwise.
"""

import ast
import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, NamedTuple

from checker.backends import loaded_backends
from checker.backends.base import Backend
from checker.backends.categories import Category
from checker.search.edits.edit import Cost, Rule
from checker.search.trace import Trace

Names = tuple[str, ...]
Templates = tuple[str, ...]
Categories = tuple[Category, ...]


@dataclass(frozen=True)
class Operation:
    """Things that a student may have forgotten to do to a value."""

    on: Categories
    cost: float
    kind: str
    templates: Templates
    fewest_axes: int = 0


@dataclass(frozen=True)
class Combination:
    """The same with a second value. `_1` stands for each variable of the `others` categories in turn."""

    on: Categories
    others: Categories
    cost: float
    kind: str
    templates: Templates


@dataclass(frozen=True)
class Measure:
    """A number that is taken of a variable, `_1`, and may belong where another number stands."""

    of: Categories
    template: str
    extra_cost: float = 0


@dataclass(frozen=True)
class Option:
    """Keyword arguments that a call of one of these functions may be missing. Each choice is tried by itself."""

    functions: Names
    kind: str
    choices: tuple[str, ...]
    cost: float = Cost.COMMON


@dataclass(frozen=True)
class KeywordPair:
    """Two keywords that get mistaken for each other."""

    first: str
    second: str
    kind: str


@dataclass(frozen=True)
class OtherWay:
    """What may have been meant by a call of a function. `_1` to `_3` are its values, a method's object first."""

    function: str
    templates: Templates


@dataclass(frozen=True)
class Module:
    """A module that may have the function which the student looked for in another."""

    alias: str  # one of the back end's aliases
    rank: int  # where the functions of several modules pass, that of the lowest rank is shown


class Gap(NamedTuple):
    """The place after a statement, where a line may be missing."""

    statement: ast.stmt
    scene: ast.stmt  # a statement at which the trace has the variables of this place: the next, if there is one
    written: set[str | None]  # the variables that `statement` changes
    parent: ast.AST  # what holds the statement's block
    ends_inner_block: bool  # it is at the end of a block, other than a function's body


class NewLine(NamedTuple):
    cost: float
    source: str


LineRule = Callable[[Gap, Trace], Iterable[NewLine]]


@dataclass(frozen=True)
class EditTable:
    """All that the edits know of a library. Among edits of one cost to one node, earlier rows are tried first."""

    # For values.py.
    operations: tuple[Operation, ...] = ()
    combinations: tuple[Combination, ...] = ()
    measures: tuple[Measure, ...] = ()
    value_rules: tuple[Rule, ...] = ()  # other values in an expression's place

    # For calls.py.
    siblings: tuple[Names, ...] = ()  # families of functions that get mistaken for each other
    array_functions: Names = ()  # the commonest, to try in place of a function that has no family
    modules: tuple[Module, ...] = ()
    other_ways: tuple[OtherWay, ...] = ()
    options: tuple[Option, ...] = ()
    keyword_pairs: tuple[KeywordPair, ...] = ()
    function_rules: tuple[Rule, ...] = ()  # the same values, given to another function
    call_rules: tuple[Rule, ...] = ()  # any other edit to a call

    # For expressions.py and literals.py.
    constants: Templates = ()  # to try in place of a number
    string_families: tuple[Names, ...] = ()  # strings that get mistaken for each other
    expression_rules: tuple[Rule, ...] = ()

    # For statements.py and lines.py.
    statement_rules: tuple[Rule, ...] = ()
    target_rules: tuple[Rule, ...] = ()  # for what is assigned to
    line_rules: tuple[LineRule, ...] = ()  # lines that may be missing

    # What some names mean, which decides the kind of a fault and the lines to suspect.
    axis_keywords: Names = ()
    conversions: Names = ()  # functions that give the same numbers in another type
    size_calls: Names = ()
    size_attributes: Names = ()
    routine_calls: Names = ()  # functions that only start or copy a container


def loaded_table() -> EditTable:
    """The tables of the loaded back ends, as one. A row that several of them hold counts once."""
    return _merged(tuple(loaded_backends()))


# The plainest operation on a value is the likeliest. Elsewhere a library's name is likelier than Python's.
_PYTHON_FIRST = ("operations", "combinations", "measures")


@cache
def _merged(backends: tuple[Backend, ...]) -> EditTable:
    python, *libraries = [_table_of(backend) for backend in backends]
    libraries.reverse()  # a library comes before one that it is built on
    merged = {}
    for field in fields(EditTable):
        tables = [python, *libraries] if field.name in _PYTHON_FIRST else [*libraries, python]
        rows: list[Any] = []
        for table in tables:
            rows.extend(getattr(table, field.name))
        merged[field.name] = tuple(dict.fromkeys(rows))
    return EditTable(**merged)


def _table_of(backend: Backend) -> EditTable:
    return importlib.import_module(f"{type(backend).__module__}_edits").TABLE
