"""The words of a verdict. Nothing here decides anything."""

from collections.abc import Mapping, Sequence

from checker.blocks import Block
from checker.codec import nodes
from checker.difference import differences, telling_case
from checker.finding import KINDS, Claim, Finding, Place, Pointer
from checker.key import Key, State
from checker.library_errors import explanation_of
from checker.outcome import Encoded, Outcome, Raised
from checker.readings import read
from checker.registry import Ban, Reading, registered
from checker.values.showing import script_lines, shown

BELOW_THE_RAISE = "Your code stands below `raise NotImplementedError()`, so it never runs. Delete that line."
UNWRITTEN = "Put your code in place of `raise NotImplementedError()`."
RETURNED_NONE = "Your function returns None. Is the `return` missing?"
CONSTANT = "Your function gives the same result whatever it is given. It has to depend on its arguments."
_CHANGED = (
    "Your function changes its inputs. `+=`, an assignment to an item, and methods such as `sort` write into the "
    "caller's data, even through a part taken from it. Make a new value, or work on a copy: `a.copy()`."
)
_CHANGED_TENSORS = (
    "Your function changes its inputs. `+=`, `-=`, `/=` and methods that end in `_` write into the "
    "caller's data, even through a row taken from it. Write `a = a + b`, or work on a copy: "
    "`a.clone()` in torch, and `a.copy()` elsewhere."
)
DETACHED = (
    "Autograd cannot follow your result back to the inputs. `.item()`, `.detach()`, NumPy's functions, the `math` "
    "module and `torch.tensor(...)` each cut the trail, and a write in place such as `-=` can spoil it. "
    "Stay with torch's operations, and make new values."
)
HIDDEN_FORM = "On some further inputs, your result has the wrong type or shape."
_HIDDEN_VALUES = (
    "It is right on the inputs that `check` tries, and wrong on others of the same kinds. "
    "An answer has to work for any input that the exercise allows."
)
_EVERY_CHECK_PASS = "every check pass"
_CAPTIONS: dict[Claim, str] = {
    "repairs": "One small change here makes every check pass.",
    "repairs_instead": "So does a change here instead:",
    "repairs_twice": "Two small changes on this line make every check pass.",
    "starts_repair": "One small change at these two lines makes every check pass.",
    "ends_repair": "",
    "first_of_two": "Two small changes together make every check pass. The first is here.",
    "second_of_two": "The second is here.",
    "helps": "One small change here mends a part of it.",
    "goes_wrong": "The trouble seems to lie here, in what feeds this, or in both.",
    "suspect": "A fault may lie here.",
}
_CAPTIONS_FOR_A_MISSING_LINE: dict[Claim, str] = {
    "repairs": "A line is missing. One more, next to this one, makes every check pass.",
    "starts_repair": "One more line between these two makes every check pass.",
}
_SYMPTOMS = {
    "crash": "The error is raised here:",
    "not_finite": "The first infinity or NaN appears here:",
    "global": "This reads a variable of the notebook's. Work it out from your function's arguments:",
    "writes": "An argument is changed here:",
    "forbidden": "The call is here:",
}

# Significant digits.
_ARGUMENT_DIGITS = 6
_RESULT_DIGITS = 5
_CLOSE_RESULT_DIGITS = (9, 17)  # for results that would look equal with fewer
# Characters.
_LONGEST_NAME = 40
_LONGEST_LINE = 200
_LONGEST_ERROR = 300
_LONGEST_ARGUMENT = 1200


def message(
    key: Key,
    outcomes: Sequence[Outcome],
    *,
    states: Sequence[State],
    mistakes: Mapping[str, str],
    case: int | None,
    kept_for_slip: float,
    finding: Finding | None,
) -> list[Block]:
    """The message on an answer that was attempted, with this failing `case`. `mistakes` has the advice for each."""
    passed = states.count("passed")
    if passed == len(states):
        return [Block("title", f"{key.name}: all {passed} checks passed." if passed > 1 else f"{key.name}: passed.")]

    has_listed_mistake = any(name in key.advice for name in mistakes)
    blocks = [Block("title", f"{key.name}: {passed} of {len(states)} checks passed.")]
    blocks += [_prose(f"{advice} [{name}]") for name, advice in mistakes.items()]
    if finding:
        blocks += _pointers(key, finding, is_described=has_listed_mistake and not finding.uncovered)
    if kept_for_slip:
        kept = f"{kept_for_slip:.0%} of the marks"
        blocks.append(_prose(f"The method is sound and this slip is the only fault, so it keeps {kept}."))
    blocks.append(_progress(key, states))

    if case is not None:
        if "returned_none" in mistakes:
            blocks += _printed(outcomes[case], "one of the cases")
        else:
            blocks += _failing_case(key, case, outcomes[case], finding)
            blocks += _printed(outcomes[case], "this case")
    elif mistakes:
        blocks += _printed(outcomes[telling_case(key, range(key.shown))], "one of the cases")
    else:
        blocks.append(_prose(_HIDDEN_VALUES))
    return blocks


def fix_earlier_first(name: str, reasons: Mapping[str, str]) -> list[Block]:
    """The message on an answer that cannot be judged yet. `reasons` says what is amiss with each one that it calls."""
    calls = ", and ".join(f"{earlier}, which {reason}" for earlier, reason in reasons.items())
    advice = f"Your function calls {calls}. Nothing can be said of {name} until then, and it may well be right."
    return [Block("title", f"{name}: mend {' and '.join(reasons)} first."), _prose(advice)]


def stopped_in_a_loop(name: str, function: str, loop: Place) -> list[Block]:
    """The message on an answer that had to be stopped. The loop is in `function`, which may be a helper."""
    whose = "Your function" if function == name else f"Your {function}"
    return [
        Block("title", f"{name}: stopped before it gave a result."),
        _prose(f"{whose} kept going round this loop, and showed no sign of ending:"),
        underlined(loop),
        _prose("A loop ends only if each turn brings it nearer to its end. What should change from turn to turn?"),
    ]


def step_value(key: Key, step: str, case: int) -> list[Block]:
    """A case's arguments, and the value that one of the reference's steps has on it."""
    value = shown(key.steps[step][case], _RESULT_DIGITS)
    return [*_arguments(key, case), Block("value", value, label=f"{step} =")]


def on_another_case(advice: str) -> str:
    return advice if advice == HIDDEN_FORM else f"On another case than the one below: {advice}"


def forbidden(key: Key, call: str) -> str:
    ban = registered(Ban, key.forbidden or "")
    return f"This one is to be done by hand, and your function reaches {ban.description}: `{call[:_LONGEST_NAME]}`."


def estimated(sign: str) -> Block:
    """What a student is told of an answer that may be an estimate. `sign` is a clause that says what was seen."""
    return _prose(
        f"Your function was tried on one more case, where {sign}. This exercise asks for the exact formula. "
        "If yours is an estimate, a marker may take its marks away."
    )


def estimated_for_the_marker(name: str, sign: str) -> str:
    return f"{name} may be a numerical estimate, and not the formula: on one case {sign}. Its marks still count."


def rounded_for_the_marker(name: str) -> str:
    return (
        f"{name} loses marks only by tiny errors in numbers near 0, which may come of rounding. "
        "If they do, give the exercise an `absolute_tolerance`."
    )


def changed(key: Key) -> str:
    has_tensors = any(node.get("type") == "tensor" for node in nodes(list(key.cases)))
    return _CHANGED_TENSORS if has_tensors else _CHANGED


def _progress(key: Key, states: Sequence[State]) -> Block:
    """Which criteria have failed, and how many wait for them."""
    failed = [criterion.label for criterion in key.failed_criteria(states)]
    sentences = []
    if failed:
        sentences.append(f"Not yet: {'; '.join(failed)}.")
    untried = states.count("not tried")
    if untried:
        subject = "1 check is" if untried == 1 else f"{untried} checks are"
        until = {0: "it is done by hand", 1: "that passes"}.get(len(failed), "those pass")
        sentences.append(f"{subject} not tried until {until}.")
    return _prose(" ".join(sentences))


def underlined(place: Place) -> Block:
    return Block("code", place.text, marked=(place.start, place.end))


def _pointers(key: Key, finding: Finding, is_described: bool) -> list[Block]:
    """The student's lines, each under a caption that claims just what the experiment showed."""
    blocks: list[Block] = []
    for pointer in finding.pointers:
        caption = _caption(pointer, is_described)
        if blocks:
            caption = caption.replace(_CAPTIONS["suspect"], "A fault may lie here too.")
        if key.shown < len(key.cases):  # the search has seen no hidden case
            caption = caption.replace(_EVERY_CHECK_PASS, f"{_EVERY_CHECK_PASS} on the inputs that `check` tries")
        if caption:
            blocks.append(_prose(caption))
        blocks.append(underlined(pointer.place))
    return blocks


def _caption(pointer: Pointer, is_described: bool) -> str:
    """What stands above a place. An answer `is_described` if listed mistakes explain all its results."""
    if pointer.claim == "seen":
        return _SYMPTOMS.get(pointer.kind, "")
    if pointer.kind == "missing_line" and pointer.claim in _CAPTIONS_FOR_A_MISSING_LINE:
        return _CAPTIONS_FOR_A_MISSING_LINE[pointer.claim]
    caption = _CAPTIONS[pointer.claim]
    if pointer.step:
        return f"{caption} Compare it with the value that we call `{pointer.step}`."
    needs_no_kind = is_described or pointer.kind == "step" or pointer.claim in ("repairs_instead", "ends_repair")
    return caption if needs_no_kind else f"{caption} Look for {KINDS[pointer.kind].label}."


def _failing_case(key: Key, case: int, outcome: Outcome, finding: Finding | None) -> list[Block]:
    wanted = key.expected[case].value
    digits = _digits_that_tell_apart(wanted, outcome.value)
    blocks = [_prose("A small case that fails:"), *_arguments(key, case)]
    predicates = [criterion for criterion in key.criteria if criterion.predicate and case in criterion.cases]
    if not predicates:
        blocks.append(Block("value", shown(wanted, digits), label="expected:"))
    if outcome.error:
        return blocks + _error(outcome.error, finding)

    blocks.append(Block("value", shown(outcome.value, digits), label="you return:"))
    if predicates:
        calls = predicates[0].calls
        return [*blocks, _prose(f"Those are the results of {calls} calls.")] if calls > 1 else blocks
    remarks = differences(key, case, outcome)
    reading = registered(Reading, key.reading)
    if reading.remark:
        remarks.append(reading.remark(read(key.reading, key.expected[case], key.cases[case])))
    if remarks:
        blocks.append(_prose(" ".join(remarks)))
    return blocks


def _arguments(key: Key, case: int) -> list[Block]:
    arguments = key.cases[case]
    if key.is_of_a_class:
        return [Block("output", "\n".join(script_lines(arguments[0], key.name, _ARGUMENT_DIGITS)))]
    blocks = []
    for position, value in enumerate(arguments):
        name = key.parameters[position] if position < len(key.parameters) else f"argument {position + 1}"
        blocks.append(Block("value", shown(value, _ARGUMENT_DIGITS, _LONGEST_ARGUMENT), label=f"{name} ="))
    return blocks


def _error(error: Raised, finding: Finding | None) -> list[Block]:
    blocks = [Block("value", error.text[:_LONGEST_ERROR], label="you raise:")]
    line_is_shown_above = finding and any(
        pointer.claim == "seen" and pointer.place.text == error.line for pointer in finding.pointers
    )
    if error.line and not line_is_shown_above:
        blocks.append(Block("value", error.line[:_LONGEST_LINE], label="at:"))
    explanation = explanation_of(error.text)
    return [*blocks, _prose(explanation)] if explanation else blocks


def _printed(outcome: Outcome, which_case: str) -> list[Block]:
    text = outcome.printed.rstrip()
    return [_prose(f"On {which_case}, your function printed:"), Block("output", text)] if text else []


def _digits_that_tell_apart(wanted: Encoded, got: Encoded) -> int:
    for digits in (_RESULT_DIGITS, *_CLOSE_RESULT_DIGITS):
        if shown(wanted, digits) != shown(got, digits):
            return digits
    return _RESULT_DIGITS


def _prose(text: str) -> Block:
    return Block("prose", text)
