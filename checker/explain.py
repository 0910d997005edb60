"""The words of a verdict."""

from collections.abc import Sequence
from typing import Any

from checker.blocks import Block
from checker.difference import differences, telling_case
from checker.finding import KINDS, Finding
from checker.key import Key
from checker.outcome import Outcome
from checker.readings import read
from checker.registry import Ban, Formula, Reading, registered

BELOW_THE_RAISE = "Your code stands below `raise NotImplementedError()`, so it never runs. Delete that line."
UNWRITTEN = "Put your code in place of `raise NotImplementedError()`."
RETURNED_NONE = "Your function returns None. Is the `return` missing?"
CONSTANT = "Your function gives the same result whatever it is given. It has to depend on its arguments."
CHANGED = (
    "Your function changes its inputs. `+=`, `-=`, `/=` and methods that end in `_` write into the "
    "caller's data, even through a row taken from it. Write `a = a + b`, or work on a copy: "
    "`a.clone()` in torch, and `a.copy()` elsewhere."
)
DETACHED = (
    "Autograd cannot follow your result back to the inputs. `.item()`, `.detach()`, `.numpy()`, the `math` module and "
    "`torch.tensor(...)` each cut the trail, and a write in place such as `-=` can spoil it. "
    "Stay with torch's operations, and make new values."
)
HIDDEN_FORM = "On some further inputs, your result has the wrong type or shape."
_HIDDEN_VALUES = (
    "It is right on the inputs that `check` tries, and wrong on others of the same kinds. "
    "An answer has to work for any input that the exercise allows."
)
_SEEN = {
    "crash": "The error is raised here:",
    "not_finite": "The first infinity or NaN appears here:",
    "global": "This reads a variable of the notebook's. Work it out from your function's arguments:",
    "writes": "An argument is changed here:",
    "forbidden": "The call is here:",
}


def message(
    key: Key,
    outcomes: Sequence[Outcome],
    states: Sequence[str],
    mistakes: dict[str, str],
    wrong_cases: Sequence[int],
    kept_for_slip: float,
    finding: Finding | None,
) -> list[Block]:
    """`mistakes` holds the advice for each one that was named."""
    passed = states.count("passed")
    if passed == len(states):
        return [Block("title", f"{key.name}: all {passed} checks passed." if passed > 1 else f"{key.name}: passed.")]

    blocks = [Block("title", f"{key.name}: {passed} of {len(states)} checks passed.")]
    blocks += [_prose(f"{advice} [{name}]") for name, advice in mistakes.items()]
    listed = bool(mistakes.keys() & key.advice.keys())
    blocks += pointer(finding, listed) if finding else []
    if kept_for_slip:
        kept = f"{kept_for_slip:.0%} of the marks"
        blocks.append(_prose(f"The method is sound and this slip is the only fault, so it keeps {kept}."))

    failed = [one.label for one, state in zip(key.criteria, states, strict=True) if state == "failed"]
    progress = [f"Not yet: {'; '.join(failed)}."] * bool(failed)
    if untried := states.count("not tried"):
        until = "it is done by hand" if not failed else "those pass" if failed[1:] else "that passes"
        progress.append(f"{untried} {'check is' if untried == 1 else 'checks are'} not tried until {until}.")
    blocks.append(_prose(" ".join(progress)))

    if wrong_cases:
        # A wrong number says more about a named mistake than an exception does.
        returned = [n for n in wrong_cases if listed and not outcomes[n].error]
        number = telling_case(key, returned or wrong_cases)
        if "returned_none" in mistakes:
            return blocks + _printed(outcomes[number], "one of the cases")
        blocks += _case(key, number, outcomes[number], finding) + _printed(outcomes[number], "this case")
    elif not mistakes:
        blocks.append(_prose(_HIDDEN_VALUES))
    else:
        blocks += _printed(outcomes[telling_case(key, range(key.shown))], "one of the cases")
    return blocks


def pointer(finding: Finding, listed: bool) -> list[Block]:
    """The student's lines, and just what the experiment showed. A listed mistake has been described already."""
    look = "" if listed else f" Look for {KINDS[finding.kind].label}."
    right = f"value (we call it `{finding.step}`)" if finding.step else "value"
    first, second = {
        "mends": (f"One small change here makes every check pass.{look}", ""),
        "either": (f"One small change here makes every check pass.{look}", "So does a change here instead:"),
        "both": (f"One small change at these two lines makes every check pass.{look}", ""),
        "helps": (f"One small change here mends a part of it.{look}", "So does a change here:"),
        "step": (
            f"The fault is here, or in what feeds this. With the right {right} in its place, your "
            "function gives the right results.",
            "This feeds it, so check it too:",
        ),
        "seen": (_SEEN.get(finding.kind, ""), "And here:" if finding.kind == "writes" else "The cause may lie here:"),
    }[finding.proof]
    if finding.kind == "missing_line" and finding.proof == "both":
        first = "One more line between these two makes every check pass."
    elif finding.kind == "missing_line" and finding.proof in ("mends", "either"):
        first, second = "A line is missing. One more, next to this one, makes every check pass.", "Or next to this one:"
    blocks = []
    for words, place in zip((first, second), finding.places, strict=False):
        blocks += [_prose(words)] * bool(words) + [Block("code", place.text, marked=(place.start, place.end))]
    return blocks


def mend_first(name: str, reasons: dict[str, str]) -> list[Block]:
    """`reasons` says what is amiss with each earlier exercise that this one calls."""
    calls = ", and ".join(f"{earlier}, which {reason}" for earlier, reason in reasons.items())
    advice = f"Your function calls {calls}. Nothing can be said of {name} until then, and it may well be right."
    return [Block("title", f"{name}: mend {' and '.join(reasons)} first."), _prose(advice)]


def forbidden(key: Key, calls: Sequence[str]) -> str:
    tool = registered(Ban, key.forbidden or "").description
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


def _case(key: Key, number: int, outcome: Outcome, finding: Finding | None) -> list[Block]:
    blocks = [_prose("A small case that fails:")]
    for name, value in zip(key.parameters, key.cases[number], strict=True):
        blocks.append(Block("value", _show(value, 6), f"{name} ="))
    wanted = key.expected[number].value
    digits = next((n for n in (5, 9) if _show(wanted, n) != _show(outcome.value, n)), 5)
    blocks.append(Block("value", _show(wanted, digits), "expected:"))
    if outcome.error:
        blocks.append(Block("value", outcome.error.text[:300], "you raise:"))
        shown = finding and finding.kind == "crash" and finding.places[0].text == outcome.error.line
        return blocks + ([Block("value", outcome.error.line[:200], "at:")] if outcome.error.line and not shown else [])

    blocks.append(Block("value", _show(outcome.value, digits)[:600], "you return:"))
    remarks = differences(key, number, outcome)
    if remark := registered(Reading, key.reading).remark:
        remarks.append(remark(read(key.reading, key.expected[number], key.cases[number])))
    return blocks + [_prose(" ".join(remarks))] * bool(remarks)


def _printed(outcome: Outcome, case: str) -> list[Block]:
    text = outcome.printed.rstrip()
    return [_prose(f"On {case}, your function printed:"), Block("output", text)] * bool(text)


def step_value(key: Key, step: str, number: int) -> list[Block]:
    blocks = [
        Block("value", _show(one, 6), f"{name} =") for name, one in zip(key.parameters, key.cases[number], strict=True)
    ]
    return [*blocks, Block("value", _show(key.steps[step][number], 5), f"{step} =")]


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
    if value["type"] == "probe":
        return registered(Formula, value["name"]).description
    return _show(value["data"], digits) if "data" in value else str(value["name"])


def _prose(text: str) -> Block:
    return Block("prose", text)
