"""An encoded value as a student would write it."""

import math
from collections.abc import Iterable

from checker.outcome import Encoded
from checker.registry import Formula, registered
from checker.values.parts import ARRAYS, type_of

DIGITS = 5  # significant ones
LONGEST = 600  # characters

_DESCRIPTIONS = {
    "array": "a NumPy array",
    "tensor": "a torch tensor",
    "frame": "a DataFrame",
    "series": "a Series",
    "column": "a pandas index or array",
    "long list": "a Python list",
    "long str": "a Python str",
    "long bytes": "a Python bytes",
    "integer": "a Python int",
    "decimal": "a Decimal",
    "fraction": "a Fraction",
}


def shown(value: Encoded, digits: int = DIGITS, longest: int = LONGEST) -> str:
    """The value on one line, cut short if it is long. An array is shown as its entries alone."""
    text = _text(value, digits)
    return text if len(text) <= longest else f"{text[:longest]} ..."


def description(value: Encoded) -> str:
    """What kind of thing a value is, with its article."""
    kind = type_of(value)
    if value is None:
        return "None"
    if kind is None:
        return f"a Python {type(value).__name__}"
    if kind == "other":
        return value["name"]
    if kind in ("dataclass", "enum") or "fields" in value:
        return f"a {value['name']}"
    return _DESCRIPTIONS.get(kind, f"a Python {kind}")


def script_lines(script: Encoded, class_name: str, digits: int = DIGITS) -> list[str]:
    """A script as Python, in which the object is called `it`."""
    lines: list[str] = []
    for name, arguments, keywords, _raises in script["lines"]:
        start = f"it = {class_name}" if not lines else f"it.{name}"
        if arguments is None:
            lines.append(start)
            continue
        texts = [shown(argument, digits) for argument in arguments["items"]]
        texts += [f"{keyword}={shown(argument, digits)}" for keyword, argument in keywords["items"]]
        lines.append(f"{start}({', '.join(texts)})")
    return lines


def _text(value: Encoded, digits: int) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"  # adding 0 turns -0 into 0
    if isinstance(value, list):
        return f"[{_in_a_row(value, digits)}]"
    if not isinstance(value, dict):
        return repr(value)
    if value["type"] in ARRAYS:
        if "digest" in value:
            return f"{description(value)} of shape {tuple(value['shape'])}, with {math.prod(value['shape'])} entries"
        return _text(value["data"], digits)
    return _container(value, digits) if "items" in value else _object(value, digits)


def _container(value: Encoded, digits: int) -> str:
    items = value["items"]
    match value:
        case {"type": "dict"}:
            return "{" + ", ".join(f"{_text(name, digits)}: {_text(item, digits)}" for name, item in items) + "}"
        case {"type": "set"}:
            return "{" + _in_a_row(items, digits) + "}" if items else "set()"
        case {"type": "dataclass"}:
            return _record(value["name"], items, digits)
        case {"fields": fields}:
            return _record(value["name"], zip(fields, items, strict=False), digits)
        case {"type": "tuple"}:
            return f"({_in_a_row(items, digits)}{',' if len(items) == 1 else ''})"
    return f"{value['type']}({_text(items, digits)})"


def _object(value: Encoded, digits: int) -> str:
    match value["type"]:
        case "complex":
            return f"({value['real'] + 0.0:.{digits}g}{value['imag'] + 0.0:+.{digits}g}j)"
        case "enum":
            return f"{value['name']}.{value['member']}"
        case "probe":
            return registered(Formula, value["name"]).description
        case "script":
            return "; ".join(script_lines(value, "Class", digits))
        case "series":
            return f"Series({_text(value['values'], digits)}, index={_text(value['index'], digits)})"
        case "frame":
            pairs = list(zip(value["labels"].get("data", ()), value["columns"], strict=False))
            columns = _container({"type": "dict", "items": pairs}, digits)
            return f"DataFrame({columns}, index={_text(value['index'], digits)})"
    return str(value["text"] if "text" in value else value["name"])


def _record(name: str, fields: Iterable[tuple[str, Encoded]], digits: int) -> str:
    texts = [f"{field}={_text(item, digits)}" for field, item in fields]
    return f"{name}({', '.join(texts)})"


def _in_a_row(items: Iterable[Encoded], digits: int) -> str:
    return ", ".join(_text(item, digits) for item in items)
