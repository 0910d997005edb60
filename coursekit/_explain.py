"""The words of a verdict."""

import textwrap
from collections.abc import Sequence
from typing import Any

from coursekit._key import Key, Outcome
from coursekit._readings import bare, leaves, read

RETURNED_NONE = "Your function returns None. Is the `return` missing?"
CONSTANT = (
    "Your function gives the same result whatever it is given. Work from its arguments, "
    "and not from the notebook's variables or a fixed number."
)
CHANGED = (
    "Your function changes its inputs. `+=`, `-=`, `/=` and methods that end in `_` write into the "
    "caller's data, even through a row taken from it. Write `a = a + b`, or work on a copy."
)
DETACHED = (
    "Autograd cannot follow your result back to the inputs. `.item()`, `.detach()`, `.numpy()` and "
    "`torch.tensor(...)` each cut the trail: stay with torch's operations from start to end."
)
HIDDEN_FORM = "On some further inputs, your result has the wrong type or shape."
_HIDDEN_VALUES = (
    "It is right on the inputs that `check` tries, and wrong on others of the same kinds. "
    "An answer has to work for any input that the exercise allows."
)
_PROBES = {"ripple": "a smooth function that returns a number", "blend": "a function from (M, D) to (D,)"}


def message(
    key: Key,
    outcomes: Sequence[Outcome],
    states: Sequence[str],
    known: Sequence[str],
    observed: dict[str, str],
    wrong_cases: Sequence[int],
) -> str:
    passed = states.count("passed")
    if passed == len(states):
        return f"{key.name}: all {passed} checks passed." if passed > 1 else f"{key.name}: passed."

    lines = [f"{key.name}: {passed} of {len(states)} checks passed."]
    for name, advice in {**{name: key.advice[name] for name in known}, **observed}.items():
        lines += _paragraph(f"{advice} [{name}]")
    if failed := [one for one, state in zip(key.criteria, states, strict=True) if state == "failed"]:
        lines += _paragraph(f"Not yet: {'; '.join(one.label for one in failed)}.")
    if wrong_cases and "returned_none" not in observed:
        # A wrong number says more about a named mistake than an exception does.
        smallest = min(wrong_cases, key=lambda n: (bool(known) and "error" in outcomes[n], _size(key, n)))
        lines += _case(key, smallest, outcomes[smallest])
    elif not known and not observed:
        lines += _paragraph(_HIDDEN_VALUES)
    return "\n".join(lines)


def forbidden(key: Key, calls: Sequence[str]) -> str:
    tool = "autograd" if key.forbidden == "autograd" else "torch's own version"
    return f"This one is to be done by hand, and your function reaches {tool}: `{calls[0][:40]}`."


def wrong_type(got: Any, kind: str) -> str:
    names = {"array": "a NumPy array", "tensor": "a torch tensor"}
    actual = got["type"] if isinstance(got, dict) else type(got).__name__
    advice = " `.item()`, `float()` and the `math` module leave torch." if actual == "float" else ""
    return f"You return {names.get(actual, f'a Python {actual}')}, and it should be {names[kind]}.{advice}"


def wrong_field(field: str, got: Any, wanted: Any) -> str:
    if field == "dtype":
        return f"Your result is {got}, and it should be {wanted}. A new tensor needs `dtype=` to match."
    return f"Your result has shape {tuple(got)}, where it should have shape {tuple(wanted)}."


def _case(key: Key, number: int, outcome: Outcome) -> list[str]:
    lines = ["  The smallest case that fails:"]
    for name, value in zip(key.parameters, key.cases[number], strict=True):
        lines += _paragraph(f"{name} = {_show(value, 6)}", 4, 8)
    wanted = key.expected[number]["value"]
    digits = next((n for n in (5, 9) if _show(wanted, n) != _show(outcome.get("value"), n)), 5)
    lines += _paragraph(f"expected:   {_show(wanted, digits)}", 4, 16)
    if "error" in outcome:
        lines += _paragraph(f"you raise:  {outcome['error'][:300]}", 4, 16)
        return lines + (_paragraph(f"at:         {outcome['line'][:200]}", 4, 16) if outcome.get("line") else [])
    lines += _paragraph(f"you return: {_show(outcome['value'], digits)[:600]}", 4, 16)
    if key.reading == "prefix_code":
        cost = read(key.reading, key.expected[number], key.cases[number])[1]
        lines.append(f"    Any prefix code is right that spends {cost} bits on these counts.")
    return lines + (["    The order does not matter."] if key.reading == "any_order" else [])


def _show(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
    if isinstance(value, list):
        return f"[{', '.join(_show(item, digits) for item in value)}]"
    if not isinstance(value, dict):
        return repr(value)
    if value["type"] == "tuple":
        return f"({_show(value['items'], digits)[1:-1]})"
    if value["type"] == "dict":
        return "{" + ", ".join(f"{_show(a, digits)}: {_show(b, digits)}" for a, b in value["items"]) + "}"
    return _show(value["data"], digits) if "data" in value else str(_PROBES.get(value["name"], value["name"]))


def _size(key: Key, number: int) -> int:
    return len(leaves(bare(key.cases[number])))


def _paragraph(text: str, first: int = 2, later: int = 2) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=" " * first, subsequent_indent=" " * later)
