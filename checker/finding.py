"""What the search found in a student's code. It is plain data, so that it can leave a process as JSON."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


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
    "step": Kind("a wrong step", "Print this value, and work the same step out by hand."),
    "crash": Kind("an error", "Print each value that this uses, with its type and shape."),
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


# What the experiment showed about the places.
Proof = Literal[
    "repairs",  # a change at the first makes every check pass
    "either",  # so does another change, at the second
    "both",  # it takes a change at each
    "helps",  # a change at the first makes more checks pass
    "step",  # the function passes with the right value put in at the first; the second feeds it
    "seen",  # the first was seen to do what its kind says: to raise, for one
]


@dataclass(frozen=True)
class Finding:
    """Where a fault lies, and what was proved of it."""

    proof: Proof
    kind: str  # one of KINDS
    places: tuple[Place, ...]  # one or two
    step: str = ""  # which of the key's steps was put in, unless it was the result
    diff: tuple[str, ...] = ()  # of a repair: the lines to take out, after "- ", and to put in, after "+ "

    @property
    def label(self) -> str:
        return f"a wrong value for {self.step}" if self.step else KINDS[self.kind].label
