"""Know a file that may hold answers in a form that cannot be run, so that it is never passed over in silence.

Some editors' formats are known by name, and their students are told what to export. Any other file is searched for
the exercises' definitions.
"""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.course.outline import Outline
from grader.intake.names import suffix

_HEAD_BYTES = 2_000_000  # in which a signature is looked for
_LONGEST_STUB = 2_000  # bytes, with its docstring
_TAG = re.compile(rb"</?[a-z][^<>]{0,500}>")
_NEXT_DEFINITION = re.compile(rb"def\s+\w+\s*\(")


@dataclass(frozen=True)
class _Format:
    """Another editor's kind of notebook."""

    description: str
    advice: str
    suffixes: tuple[str, ...] = ()
    signature: bytes = b""  # a regular expression, for a format whose suffix does not tell


_EXPORT = "export it as a Jupyter notebook, and hand in the .ipynb file"
_FORMATS = (
    _Format(
        "a marimo notebook",
        "run `marimo export ipynb` on it, and hand in the .ipynb file",
        signature=rb"(?m)^app = (marimo|mo)\.App\(",
    ),
    _Format("a Deepnote project", _EXPORT, suffixes=(".deepnote",)),
    _Format("a Zeppelin note", _EXPORT, suffixes=(".zpln",)),
    _Format("a Databricks archive", _EXPORT, suffixes=(".dbc",)),
    _Format("a Databricks page", _EXPORT, signature=rb"var __DATABRICKS_NOTEBOOK_MODEL = '"),
    _Format("a Quarto document", "run `quarto convert` on it, and hand in the .ipynb file", suffixes=(".qmd",)),
    _Format("an R Markdown document", "run `jupytext --to ipynb` on it, and hand in that file", suffixes=(".rmd",)),
)
HOLDS_ANSWERS = f"has code for the exercises in a form that cannot be run; {_EXPORT}"


def why_another_editors(name: str, data: bytes | None) -> str:
    """The end of a sentence that says which editor's file this is, and what to hand in. Empty if it is none's."""
    head = (data or b"")[:_HEAD_BYTES]
    may_have_a_signature = not head.startswith(b"{")  # a Jupyter notebook may quote one
    for other in _FORMATS:
        has_its_signature = may_have_a_signature and other.signature and re.search(other.signature, head)
        if has_its_signature or suffix(name) in other.suffixes:
            return f"is {other.description}, which cannot be run; {other.advice}"
    return ""


class AnswerFinder:
    """Finds the exercises that a file of any format seems to answer, by `def` and their names."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        names = [re.escape(name) for outline in outlines for name in outline.exercises]
        self._definition = re.compile(rf"def\s+({'|'.join(names)})\s*\(".encode())
        released = "\n".join(cell.source for outline in outlines for cell in outline.cells)
        self._given = self._written_in(released.encode())  # the lessons hold these whole

    def answered_in(self, data: bytes) -> set[str]:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.replace(b"\0", b"")
        return self._written_in(_TAG.sub(b"", data)) - self._given

    def _written_in(self, data: bytes) -> set[str]:
        """The exercises that are defined as more than a stub."""
        names = set()
        for found in self._definition.finditer(data):
            following = data[found.end() : found.end() + _LONGEST_STUB]
            body = _NEXT_DEFINITION.split(following, maxsplit=1)[0]
            if b"NotImplementedError" not in body:
                names.add(found[1].decode())
        return names
