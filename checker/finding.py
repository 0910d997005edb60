"""What the search found in a student's code. It is plain data, so that it can leave a process as JSON."""

import difflib
import textwrap
from dataclasses import dataclass
from typing import Literal, NamedTuple

MOST_POINTERS = 2  # in one finding


class Kind(NamedTuple):
    """A kind of fault. Each edit of the search names the kind that it would repair."""

    label: str  # for the student, and for grouping in a class report
    nudge: str  # the first hint


KINDS = {
    "sign": Kind("a wrong sign", "Work out by hand whether this should be positive or negative."),
    "operator": Kind("a wrong operator", "Read the operators against the formula, one at a time."),
    "comparison": Kind(
        "a wrong comparison", "Try the comparison on two values that are equal, and on two that differ."
    ),
    "condition": Kind("a wrong or missing condition", "Say in words which items should get through here."),
    "constant": Kind("a wrong constant", "Ask where this value comes from, and whether it suits every input."),
    "variable": Kind("a wrong variable", "Say what each name here holds at this moment, and what the formula needs."),
    "global": Kind(
        "a name from outside the function", "This name is not one of your function's own. Work from the arguments."
    ),
    "size": Kind("a wrong size", "Say which of the sizes this should be, and print what it is."),
    "axis": Kind("a wrong axis", "Write down the shape before and after. Which axis should this run along?"),
    "lost_axis": Kind(
        "a lost axis", "A sum or a mean removes its axis, unless `keepdim` keeps it. Print the shapes that meet here."
    ),
    "shape": Kind("shapes that do not line up", "Print `.shape` for each part, and see how they broadcast."),
    "index": Kind("a wrong or missing index", "Print what is picked out here. Is it the entries that you mean?"),
    "off_by_one": Kind("an off-by-one", "Count by hand at the first position, and at the last."),
    "bound": Kind("a missing bound", "Try the smallest and the largest value that can occur here."),
    "factor": Kind("a missing or extra factor", "Divide your numbers by the expected ones, and see what is left."),
    "term": Kind("a missing or extra term", "Match each term against the formula."),
    "function": Kind("a wrong function", "Look up what this function returns, and compare that with the formula."),
    "library": Kind(
        "a name that is misspelt, or another library's",
        "Check the spelling, and the type of this value: each library has its own names, such as `dim=` or `axis=`. "
        "`math` works on plain numbers.",
    ),
    "option": Kind("a wrong or missing option", "Look up this function's arguments, and what they are by default."),
    "missing_step": Kind("a missing operation", "Compare with the formula: something more happens to this value."),
    "extra_step": Kind("an operation too many", "Find each operation here in the formula. One is not in it."),
    "order": Kind("things in the wrong order", "The parts are right. Check which one comes first."),
    "brackets": Kind(
        "operations in the wrong order",
        "Put in every bracket, say what happens first and what next, and compare that with the formula.",
    ),
    "type": Kind("a wrong type", "Print the `type` of this value, and its `.dtype` if it has one."),
    "copy": Kind("shared data where a copy is needed", "A name or an index gives the same data, and not a copy."),
    "accumulate": Kind("overwriting mixed up with adding", "Follow one entry that is written more than once."),
    "discarded": Kind(
        "a result that is lost", "Ask whether this changes its object or gives a new one, and who gets it."
    ),
    "indentation": Kind("a wrong indentation", "Ask how many times this line should run, and how many times it does."),
    "position": Kind("a line in the wrong place", "Ask what has happened already when this line runs."),
    "missing_line": Kind("a missing line", "Follow the failing case by hand. Something else has to happen here."),
    "extra_line": Kind("a line too many", "Ask what this line is for."),
    "fresh_weights": Kind(
        "a layer that starts from random numbers", "A new layer draws its own weights. How does it get the given ones?"
    ),
    "step": Kind("a wrong step", "Print this value, and work the same step out by hand."),
    "crash": Kind("an error", "Print each value that this uses, with its type and shape."),
    "endless": Kind(
        "a loop that does not end", "Print what the loop tests, at each turn. Which line should change it?"
    ),
    "not_finite": Kind(
        "an infinity or a NaN", "Print what goes into this. Which entry is too large, or 0, or negative?"
    ),
    "writes": Kind("a write into an argument", "Work on a copy, or make a new value and leave the old one alone."),
    "forbidden": Kind("a call that is not allowed", "Write out what this call computes."),
}


class Place(NamedTuple):
    """A part of a line, from column `start` up to `end`."""

    text: str  # one of the student's lines, without its indentation
    start: int
    end: int


# What an experiment has shown of a place. explain.py has the words for each.
Claim = Literal[
    # Of the first place.
    "repairs",  # a change here makes every check pass
    "repairs_twice",  # two changes on this line do
    "starts_repair",  # one change does, which reaches the second place too
    "first_of_two",  # a change here and another at the second place do
    "helps",  # a change here puts more cases right and breaks none, or leaves just one listed mistake
    "goes_wrong",  # its value is not the right one, and with that in its place the results are right
    "seen",  # it was seen to do what its kind says: to raise, for one
    # Of the second.
    "repairs_instead",
    "ends_repair",
    "second_of_two",
    # Of either.
    "suspect",  # nothing is proved, and nothing is promised
]


@dataclass(frozen=True)
class Pointer:
    """A place in the student's code, and what is claimed of it."""

    claim: Claim
    kind: str  # one of KINDS
    place: Place
    step: str = ""  # the step of the key whose value should be here, unless that is the result
    proof: str = ""  # the student's code with the changes that the claim speaks of

    @property
    def label(self) -> str:
        return f"a wrong value for {self.step}" if self.step else KINDS[self.kind].label


@dataclass(frozen=True)
class Uncovered:
    """A listed mistake that another fault hid."""

    name: str
    proof: str  # the student's code with a change for that other fault, which leaves just this mistake


@dataclass(frozen=True)
class Finding:
    """Where an answer's faults lie."""

    pointers: tuple[Pointer, ...]  # one or two, on different lines
    uncovered: tuple[Uncovered, ...] = ()
    repair: tuple[str, ...] = ()  # lines to take out, after "- ", and to put in, after "+ ", so that every check passes


def changed_lines(before: str, after: str) -> tuple[str, ...]:
    """The lines that a change takes out, after "- ", and puts in, after "+ ", without their common indent."""
    lines = [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]
    texts = textwrap.dedent("\n".join(line[len("+ ") :] for line in lines)).splitlines()
    return tuple(f"{line[0]} {text}" for line, text in zip(lines, texts, strict=True))
