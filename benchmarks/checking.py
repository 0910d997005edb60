"""Run `check` on files of labelled answers: how often it names each fault or points at it, and how long it takes."""

import argparse
import contextlib
import io
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from benchmarks.answers import Answer, Fault, function_in, load
from checker.judge import Verdict
from checker.key import Key, visible_key
from checker.trying import try_answer
from coursekit import check


@dataclass(frozen=True)
class Checked:
    """What `check` said of an answer."""

    answer: Answer
    verdict: Verdict
    seconds: float

    @cached_property
    def named(self) -> list[bool]:
        """For each fault, whether the verdict has a name that the fault gets when it is the only one."""
        return [not self._names_alone(fault).isdisjoint(self.verdict.mistakes) for fault in self.answer.faults]

    @property
    def has_a_false_name(self) -> bool:
        """Whether the search has named a mistake that none of the faults is, alone or with the other."""
        sources = [self.answer.code, *(fault.alone for fault in self.answer.faults)]
        true_names = [name for source in sources for name in self._judged(source).mistakes]
        return any(name not in true_names for name in self.verdict.mistakes)

    @property
    def found(self) -> list[bool]:
        """For each fault, whether it is named or pointed at."""
        pointed_at = [not fault.lines.isdisjoint(self.verdict.lines) for fault in self.answer.faults]
        return [any(ways) for ways in zip(self.named, pointed_at, strict=True)]

    @property
    def hits(self) -> list[bool]:
        """For each line that is shown, whether a correction changes it."""
        return [any(line in fault.lines for fault in self.answer.faults) for line in self.verdict.lines]

    @property
    def _key(self) -> Key:
        key = visible_key(self.answer.exercise)
        assert key
        return key

    def _names_alone(self, fault: Fault) -> set[str]:
        return _telling_names(self._key, self._judged(fault.alone))

    def _judged(self, source: str) -> Verdict:
        """The verdict on some code, without any search."""
        return try_answer(self._key, function_in(self._key.name, source))


def _telling_names(key: Key, verdict: Verdict) -> set[str]:
    """A verdict's mistakes. One of form, such as `wrong_shape`, counts only where the numbers are right."""
    has_right_numbers = all(criterion.kind != "values" for criterion in key.failed_criteria(verdict.states))
    return {name for name in verdict.mistakes if has_right_numbers or name in (*key.advice, "returned_none")}


def checked(answer: Answer, source: str) -> Checked:
    function = function_in(answer.exercise, source)
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        verdict = check(function)
    return Checked(answer, verdict, time.process_time() - started)


def print_share(label: str, results: Sequence[Checked], holds: Callable[[Checked], object]) -> None:
    count = sum(bool(holds(result)) for result in results)
    if results:
        print(f"{label}: {count} of {len(results)} ({count / len(results):.1%})")


def print_times(label: str, results: Sequence[Checked]) -> None:
    times = sorted(result.seconds for result in results)
    most = times[math.ceil(0.95 * len(times)) - 1]
    print(f"CPU seconds, {label}: median {statistics.median(times):.3f}, 95% within {most:.3f}, most {times[-1]:.3f}")


def print_misses(wrong: Sequence[Checked], right: Sequence[Checked]) -> None:
    misses = [result for result in wrong if not all(result.found) or not any(result.hits)]
    misses += [result for result in right if not result.verdict.passed]
    for result in misses:
        print(f"--- {result.answer.what}\n{result.answer.code}{result.verdict.message}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="show each answer in which a fault was missed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    answers = [answer for path in options.answers for answer in load(path)]
    right = [checked(answer, answer.fixed) for answer in answers]
    wrong = [checked(answer, answer.code) for answer in answers if answer.faults]
    with_two_faults = [result for result in wrong if len(result.answer.faults) == 2]
    pointed = [result for result in wrong if result.verdict.lines]

    if options.misses:
        print_misses(wrong, right)
    print_share("right and corrected answers refused", right, lambda result: not result.verdict.passed)
    print_share("wrong answers passed", wrong, lambda result: result.verdict.passed)
    print_share("a fault is named", wrong, lambda result: any(result.named))
    print_share("a fault is named, or pointed at", wrong, lambda result: any(result.found))
    print_share("both of two faults are", with_two_faults, lambda result: all(result.found))
    print_share("right lines alone are shown", wrong, lambda result: result.hits and not any(result.hits))
    print_share("a name fits neither fault", wrong, lambda result: result.has_a_false_name)
    print_share("with a pointer", wrong, lambda result: result.hits)
    print_share("  a line is one that a correction changes", pointed, lambda result: any(result.hits))
    print_share("  the first line is", pointed, lambda result: result.hits[0])
    print_times("right", right)
    print_times("wrong", wrong)


if __name__ == "__main__":
    main()
