"""Edits to a call or an attribute: a sibling function, another library's, or other arguments."""

import ast
import difflib
import itertools
from collections.abc import Iterator

from checker.backends.categories import ANY_ARRAY, CODE, UNKNOWN
from checker.search.edits.edit import Cost, Edit, Rule, rewrite, swap
from checker.search.edits.operands import call_values, receiver
from checker.search.edits.tables import EditTable, loaded_table
from checker.search.trace import Trace
from checker.search.trees import called, changed, exchanged, expression, is_read, nodes_in, without

_MOST_ARGUMENTS_EXCHANGED = 5
_PLACEHOLDERS = ("_1", "_2", "_3")  # of an `OtherWay`


def _other_function_names(call: ast.Call, trace: Trace) -> list[str]:
    """The functions that may have been meant."""
    table = loaded_table()
    name = called(call)
    names = _siblings(name)
    if not names and is_on_an_array(call, trace):
        names = list(table.array_functions)
    if trace.category(call) == UNKNOWN:  # perhaps it is misspelt
        known_names = set(itertools.chain.from_iterable(table.siblings))
        names += difflib.get_close_matches(name, sorted(known_names))
    return names


def is_on_an_array(call: ast.Call, trace: Trace) -> bool:
    values = call_values(call, trace)
    return bool(values) and trace.category(values[0]) in ANY_ARRAY


def _calling(function: str, call: ast.Call, trace: Trace) -> ast.Call:
    """A call of another function, given as source, on the same values and keywords."""
    return changed(call, func=expression(function), args=call_values(call, trace))


def renamed(call: ast.Call, attribute: str) -> ast.Call:
    """A call of another method of the same object, or another function of the same module."""
    return changed(call, func=changed(call.func, attr=attribute))


def with_option(cost: float, kind: str, call: ast.Call, option: str) -> Edit:
    """An edit that gives a call these keyword arguments, in place of any that it has of the same names."""
    added = expression(f"f({option})").keywords
    added_names = {keyword.arg for keyword in added}
    kept = [keyword for keyword in call.keywords if keyword.arg not in added_names]
    return swap(cost, kind, call, changed(call, keywords=[*kept, *added]))


def _siblings(name: str) -> list[str]:
    """The others of a name's families. No edit calls `empty` or its kin, whose results differ from run to run."""
    names: list[str] = []
    for family in loaded_table().siblings:
        if name in family:
            names.extend(family)
    return [sibling for sibling in dict.fromkeys(names) if sibling != name and not sibling.startswith("empty")]


def _other_attributes(node: ast.Attribute, trace: Trace) -> Iterator[Edit]:
    """A sibling attribute, or a call of a method that was only named."""
    for name in _siblings(node.attr):
        yield swap(Cost.VERY_COMMON, "function", node, changed(node, attr=name))
    if trace.category(node) == CODE:
        yield rewrite(Cost.VERY_COMMON, "missing_step", node, "_0()")


def _other_members(node: ast.Attribute | ast.Call, trace: Trace) -> Iterator[Edit]:
    """`self.b` for `self.a`, where the class assigns to `b`."""
    member = node.func if isinstance(node, ast.Call) else node
    if not isinstance(member, ast.Attribute) or getattr(member.value, "id", "") != "self":
        return
    for other in nodes_in(trace.program.definition_of[node].tree, ast.Attribute):
        if not is_read(other) and other.attr != member.attr:
            yield swap(Cost.VERY_COMMON, "variable", member, changed(member, attr=other.attr))


def _other_functions(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """A sibling function, looked up in the same place."""
    does_not_exist = trace.raised_at is call and isinstance(trace.error, AttributeError)
    for name in _other_function_names(call, trace):
        if isinstance(call.func, ast.Attribute):
            yield swap(Cost.VERY_COMMON, "library" if does_not_exist else "function", call, renamed(call, name))
        else:
            yield swap(Cost.VERY_COMMON, "function", call, _calling(name, call, trace))


def _other_modules(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """The function of the same name in another module."""
    name = called(call)
    if not name:
        return
    cost = Cost.UNCOMMON if receiver(call, trace) else Cost.COMMON
    for module in sorted(loaded_table().modules, key=lambda module: module.rank):
        yield swap(cost, "library", call, _calling(f"{module.alias}.{name}", call, trace))


def _square_brackets(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """`items[i]` for an `items(i)` that raised."""
    if len(call.args) == 1 and trace.category(call) == UNKNOWN:
        yield rewrite(Cost.COMMON, "index", call, "_1[_2]", call.func, call.args[0])


def _other_ways(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    values = call_values(call, trace)
    unfilled = _PLACEHOLDERS[len(values) :]
    name = called(call)
    for way in loaded_table().other_ways:
        if way.function != name:
            continue
        for template in way.templates:
            if not any(placeholder in template for placeholder in unfilled):
                yield rewrite(Cost.PLAUSIBLE, "function", call, template, *values)


def _other_arguments(call: ast.Call, trace: Trace) -> Iterator[Edit]:
    """Two arguments exchanged, one dropped, all of them as one tuple, or one tuple as all of them."""
    arguments = call.args
    positions = range(min(len(arguments), _MOST_ARGUMENTS_EXCHANGED))
    for first, second in itertools.combinations(positions, 2):
        yield swap(Cost.VERY_COMMON, "order", call, changed(call, args=exchanged(arguments, first, second)))

    may_lose_first = isinstance(call.func, ast.Attribute) or called(call) == "range"
    droppable = arguments if may_lose_first else arguments[1:]
    for dropped in droppable:
        yield swap(Cost.PLAUSIBLE, "option", call, changed(call, args=without(arguments, dropped)))

    if len(arguments) > 1:
        as_tuple = changed(expression("()"), elts=arguments)
        yield swap(Cost.UNCOMMON, "type", call, changed(call, args=[as_tuple]))
    elif arguments and trace.raised_at is call:
        yield rewrite(Cost.VERY_COMMON, "option", call, "_1(*_2)", call.func, *arguments)


def _other_keywords(call: ast.Call, _trace: Trace) -> Iterator[Edit]:
    """A keyword argument dropped, or under another name."""
    for keyword in call.keywords:
        yield swap(Cost.COMMON, "option", call, changed(call, keywords=without(call.keywords, keyword)))
        for pair in loaded_table().keyword_pairs:
            if keyword.arg in (pair.first, pair.second):
                other = pair.second if keyword.arg == pair.first else pair.first
                yield swap(Cost.VERY_COMMON, pair.kind, keyword, changed(keyword, arg=other))


def _missing_options(call: ast.Call, _trace: Trace) -> Iterator[Edit]:
    name = called(call)
    tried = set()  # two libraries may offer the same choice
    for option in loaded_table().options:
        if name not in option.functions:
            continue
        for choice in option.choices:
            if choice not in tried:
                tried.add(choice)
                yield with_option(option.cost, option.kind, call, choice)


def call_rules(table: EditTable) -> list[Rule]:
    return [
        Rule(ast.Attribute, _other_attributes),
        Rule((ast.Attribute, ast.Call), _other_members),
        Rule(ast.Call, _other_functions),
        *table.function_rules,
        Rule(ast.Call, _other_modules),
        Rule(ast.Call, _square_brackets),
        Rule(ast.Call, _other_ways),
        Rule(ast.Call, _other_arguments),
        Rule(ast.Call, _other_keywords),
        Rule(ast.Call, _missing_options),
        *table.call_rules,
    ]
