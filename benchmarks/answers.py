"""The labelled answers of tests/answers, and how to define one as a notebook would."""

import difflib
import itertools
import linecache
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from coursekit import project
from grader.course import find_course
from grader.course.lessons import Lesson

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

COURSE = find_course()
_IMPORTED = {
    "torch": torch,
    "Tensor": torch.Tensor,
    "F": F,
    "nn": torch.nn,
    "np": np,
    "math": math,
    "Counter": Counter,
    "Iterator": Iterator,
    "project": project,
}
_cell_numbers = itertools.count()


@dataclass(frozen=True)
class Fault:
    """One of an answer's faults."""

    lines: frozenset[str]  # those that its correction changes
    alone: str  # the answer with any other fault corrected


@dataclass(frozen=True)
class Answer:
    exercise: str
    what: str
    code: str
    fixed: str  # the code, with every fault corrected
    faults: tuple[Fault, ...]


def load(path: Path) -> list[Answer]:
    return [_answer_from(entry) for entry in tomllib.loads(path.read_text(encoding="utf-8"))["answer"]]


def _answer_from(entry: dict[str, Any]) -> Answer:
    """A wrong answer has a `fixed` version, or `corrections` for each of one or two faults."""
    code = entry["code"]
    corrections = entry.get("corrections", [])
    fixed = code
    for old, new in corrections:
        fixed = fixed.replace(old, new)
    fixed = entry.get("fixed", fixed)

    faults: tuple[Fault, ...]
    if entry["right"]:
        faults = ()
    elif len(corrections) == 2:
        without_first, without_second = (code.replace(old, new) for old, new in corrections)
        first = Fault(_corrected_lines(code, without_first), alone=without_second)
        second = Fault(_corrected_lines(code, without_second), alone=without_first)
        faults = (first, second)
    else:
        faults = (Fault(_corrected_lines(code, fixed), alone=code),)
    return Answer(entry["exercise"], entry["what"], code, fixed, faults)


def _corrected_lines(code: str, fixed: str) -> frozenset[str]:
    """The lines that a correction changes. Where it only adds lines, those on either side."""
    before = code.splitlines()
    changed = []
    beside = []
    for action, start, end, _, _ in difflib.SequenceMatcher(None, before, fixed.splitlines()).get_opcodes():
        if action != "equal":
            changed += before[start:end]
            beside += before[max(0, start - 1) : start + 1]
    return frozenset(line.strip() for line in changed or beside)


def run_cell(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Run a cell as Jupyter does, which keeps each cell's source in linecache."""
    name = f"<cell {next(_cell_numbers)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return namespace


def function_in(exercise: str, source: str) -> Any:
    """The answer, defined after the solutions to its lesson's earlier exercises.

    Where the lesson tries a class or a loop through a function of its own, that function is returned.
    """
    namespace = {"__name__": "__main__", **_IMPORTED}
    lesson = next(lesson for lesson in COURSE.lessons.values() if exercise in lesson.exercises)
    classes = [cell.source for cell in lesson.outline.cells if cell.kind == "code" and cell.source.startswith("class ")]
    names = lesson.exercises[: lesson.exercises.index(exercise) + 1]
    *earlier, solution = [_cell_that_defines(name, lesson) for name in names]
    for cell in (*classes, *earlier):
        run_cell(f"from __future__ import annotations\n{cell}", namespace)

    head = f"def {exercise}("
    if head not in source and not solution.startswith(head):
        source += f"\n{solution[solution.index(head) :]}"
    return run_cell(source, namespace)[exercise]


def _cell_that_defines(exercise: str, lesson: Lesson) -> str:
    return next(cell for cell in lesson.answer_cells.values() if f"def {exercise}(" in cell)
