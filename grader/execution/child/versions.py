"""Tell code that was written for another version of Python, or of a library, from a plain slip."""

import re
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from checker.backends import loaded_backends

# By the version that brought the syntax: what an older Python's error says, and what the line at fault holds.
_NEWER_SYNTAX = {
    (3, 11): re.compile(r"^except *\*|\[\*", re.M),
    (3, 12): re.compile(r"""f-string|\b(?i:r?fr?)["'].*\{|^(type \w+.* =|(async def|def|class) \w+ *\[)""", re.M),
    (3, 14): re.compile(r"""\br?tr?["']|^except\*? [\w.]+,""", re.M),
    (3, 15): re.compile(r"^lazy (import|from) |unpacking cannot be used in (dict )?comprehension", re.M),
}
_NEWER_BUILTINS = ("ExceptionGroup", "BaseExceptionGroup", "PythonFinalizationError", "frozendict")
# As Python and its libraries say these things.
_WITHDRAWN = re.compile(r"was removed|deprecated")
_NAMED_KEYWORD = re.compile(r"unexpected keyword argument .(\w+)|(\w+). is an invalid keyword argument")
_REFUSED_KEYWORDS = re.compile(r"takes no keyword arguments|invalid combination of arguments")
_CALLEE = re.compile(r"(\w+)[\w.<>]*\(\)")
_KEYWORD = re.compile(r"[(,] *(\w+) *=(?!=)|^\s*(\w+)=")

# Beginners carry these from the functions that take them to those that do not.
_USUAL_KEYWORDS = (
    *("axis", "axes", "dim", "dims", "keepdim", "keepdims", "shape", "size", "dtype", "device", "requires_grad"),
    *("default", "key", "reverse", "descending", "start", "stop", "step", "min", "max"),
)
_PLAIN_CLASSES = (str, list, tuple, dict, set)
_SHORTEST_MISSPELT = 4  # letters; a shorter name is one letter away from too many others


def may_be_newer_syntax(error: SyntaxError) -> bool:
    message_and_line = f"{error.msg}\n{(error.text or '').strip()}"
    return any(sys.version_info < since and sign.search(message_and_line) for since, sign in _NEWER_SYNTAX.items())


def may_work_in_another_version(error: BaseException, line: str, variables: Mapping[str, Any]) -> bool:
    """Whether an error may come of our versions. `line` and `variables` are those of the student's code that met it."""
    if isinstance(error, SyntaxError):
        return may_be_newer_syntax(error)
    if isinstance(error, NameError):
        return error.name in _NEWER_BUILTINS
    if isinstance(error, AttributeError):
        return bool(_WITHDRAWN.search(str(error))) or _is_unknown_attribute(error, line, variables)
    if isinstance(error, TypeError):
        return _has_unknown_keyword(str(error), line, variables)
    return False


def _is_unknown_attribute(error: AttributeError, line: str, variables: Mapping[str, Any]) -> bool:
    """Whether the student asked a library for a name that is neither misspelt nor at home somewhere else."""
    name = error.name
    owner = error.obj
    if not name or name not in line or owner is None or _is_students(owner, variables):
        return False
    public_names = [known for known in dir(owner) if not known.startswith("_")]
    if _is_misspelt(name, public_names):
        return False
    return not any(name in dir(neighbour) for neighbour in _mistaken_for(owner))


def _mistaken_for(owner: object) -> list[object]:
    """The modules and classes whose attributes a beginner may look for on this value."""
    backends = loaded_backends()
    modules: list[Any] = []
    classes: list[Any] = list(_PLAIN_CLASSES)
    for backend in backends:
        modules += [alias.module for alias in backend.aliases]
        classes += backend.array_classes
    if not isinstance(owner, ModuleType):
        return [*modules, *classes]
    # Libraries do take up each other's names, so only a module's own package counts.
    return [module for module in modules if _package_of(module) == _package_of(owner)]


def _package_of(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _has_unknown_keyword(message: str, line: str, variables: Mapping[str, Any]) -> bool:
    """Whether a library's function refused a keyword that is neither a usual one nor misspelt."""
    callee = _CALLEE.match(message)
    if callee and callee[1] in variables and _is_students(variables[callee[1]], variables):
        return False
    what_came, _, what_is_expected = message.partition("but expected")
    known = [*_USUAL_KEYWORDS, *re.findall(r"\w+", what_is_expected)]
    matches = _NAMED_KEYWORD.findall(message)
    if not matches and _REFUSED_KEYWORDS.search(message):
        matches = _KEYWORD.findall(what_came) or _KEYWORD.findall(line)
    keywords = ["".join(groups) for groups in matches]
    return any(keyword not in known and not _is_misspelt(keyword, known) for keyword in keywords)


def _is_students(value: object, variables: Mapping[str, Any]) -> bool:
    """Whether a value is a function or a class that stands beside these variables, or an instance of such a class."""
    return getattr(value, "__module__", None) == variables.get("__name__")


def _is_misspelt(name: str, known_names: Iterable[str]) -> bool:
    """Whether a name is a known one but for capitals, underscores and one letter. A number at its end is no slip."""
    written = _plain(name)
    for known in map(_plain, known_names):
        if written == known:
            return True
        may_be_a_slip = len(written) >= _SHORTEST_MISSPELT and not written[-1].isdigit()
        if may_be_a_slip and _is_one_slip_from(written, known):
            return True
    return False


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _is_one_slip_from(written: str, known: str) -> bool:
    """Whether one letter was added, dropped or changed, or two neighbours were swapped."""
    while written and known and written[0] == known[0]:
        written = written[1:]
        known = known[1:]
    is_swapped = written[:2] == known[:2][::-1] and written[2:] == known[2:]
    return is_swapped or written[1:] in (known, known[1:]) or written == known[1:]
