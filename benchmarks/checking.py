"""Run `check` on a file of labelled answers: how often it names the mistake or points at it, and how long it takes."""

import argparse
import contextlib
import difflib
import io
import itertools
import linecache
import math
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from checker.judge import Verdict
from coursekit import check
from grader.course import find_course

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

COURSE = find_course()
_cells = itertools.count()


@dataclass(frozen=True)
class Trial:
    answer: dict[str, Any]
    verdict: Verdict
    seconds: float

    @property
    def named(self) -> bool:
        """A fault of form, such as `wrong_shape`, counts only where the numbers are right."""
        key = COURSE.hidden_key(self.answer["exercise"])
        states = zip(key.criteria, self.verdict.states, strict=False)
        sound = all(state != "failed" for one, state in states if one.kind == "values")
        return any(sound or name in key.advice or name == "returned_none" for name in self.verdict.mistakes)

    @property
    def hits(self) -> list[bool]:
        mended = mended_lines(self.answer["code"], self.answer["fixed"])
        return [line in mended for line in self.verdict.lines]


def mended_lines(code: str, fixed: str) -> set[str]:
    """The lines that a correction changes. Where it only adds lines, those on either side."""
    before = code.splitlines()
    steps = [
        one for one in difflib.SequenceMatcher(None, before, fixed.splitlines()).get_opcodes() if one[0] != "equal"
    ]
    changed = [line for _, start, end, _, _ in steps for line in before[start:end]]
    beside = [line for _, start, _, _, _ in steps for line in before[max(0, start - 1) : start + 1]]
    return {line.strip() for line in changed or beside}


def run_cell(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """As Jupyter does, which keeps each cell's source in linecache."""
    name = f"<cell {next(_cells)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return namespace


def function_in(exercise: str, source: str) -> Any:
    """The answer, defined after the solutions to its lesson's earlier exercises."""
    namespace = {"__name__": "__main__", "torch": torch, "Tensor": torch.Tensor, "F": F, "np": np, "math": math}
    namespace["Counter"] = Counter
    lesson = next(one for one in COURSE.lessons.values() if exercise in one.exercises)
    for earlier in itertools.takewhile(lambda name: name != exercise, lesson.exercises):
        cell = next(cell for cell in lesson.answer_cells.values() if f"def {earlier}(" in cell)
        run_cell(f"from __future__ import annotations\n{cell}", namespace)
    return run_cell(source, namespace)[exercise]


def try_one(answer: dict[str, Any], version: str = "code") -> Trial:
    function = function_in(answer["exercise"], answer[version])
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        verdict = check(function)
    return Trial(answer, verdict, time.process_time() - started)


def load(path: Path) -> list[dict[str, Any]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))["answer"]


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / max(total, 1):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="show each answer that was not pointed at rightly")
    options = parser.parse_args()
    torch.set_num_threads(1)
    answers = [answer for path in options.answers for answer in load(path)]
    wrong = [try_one(answer) for answer in answers if not answer["right"]]
    right = [try_one(answer, "code" if answer["right"] else "fixed") for answer in answers]
    pointed = [one for one in wrong if one.verdict.lines]

    if options.misses:
        for one in [*(one for one in wrong if not any(one.hits)), *(one for one in right if not one.verdict.passed)]:
            print(f"--- {one.answer['what']}\n{one.answer['code']}{one.verdict.message}\n")
    print("right and corrected answers refused:", share(sum(not one.verdict.passed for one in right), len(right)))
    print("wrong answers passed:", share(sum(one.verdict.passed for one in wrong), len(wrong)))
    print("named:", share(sum(one.named for one in wrong), len(wrong)))
    print("named, or pointed at rightly:", share(sum(one.named or any(one.hits) for one in wrong), len(wrong)))
    print(
        "pointed at:", share(len(pointed), len(wrong)), f"with {sum(len(one.hits) > 1 for one in pointed)} at two lines"
    )
    print("  a line is one that the correction changes:", share(sum(any(one.hits) for one in pointed), len(pointed)))
    print("  the first line is:", share(sum(one.hits[0] for one in pointed), len(pointed)))
    for name, trials in (("right", right), ("wrong", wrong)):
        times = sorted(one.seconds for one in trials)
        middle, most = statistics.median(times), times[math.ceil(0.95 * len(times)) - 1]
        print(f"CPU seconds for a {name} answer: median {middle:.3f}, 95% within {most:.3f}, longest {times[-1]:.3f}")


if __name__ == "__main__":
    main()
