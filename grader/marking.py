"""Run and judge the submissions whose code, or whose lesson, is new."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tqdm import tqdm

from coursekit._files import digest
from coursekit._judge import Verdict, judge, not_attempted
from coursekit._readings import bare, leaves
from grader.folder import GradedFolder
from grader.launchers import Launcher
from grader.lessons import Item, Lesson
from grader.running import Job, Limits, Observed, run
from grader.stored_keys import StoredKeys
from grader.values import Judged, Result

_REMEMBERED = 64
# What the helper should warm up, if anybody's code asks for it.
_EXTRAS = {
    "magics": re.compile(r"^\s*[%!]|^\s*pip ", re.M),
    "figures": re.compile(r"matplotlib|pylab|seaborn"),
    "optimisers": re.compile(r"\boptim\b|torch\.(func|compile)"),
    "assertions": re.compile(r"assert_close"),
}


@dataclass(frozen=True)
class Marker:
    """Marks one lesson."""

    lesson: Lesson
    stored: StoredKeys
    limits: Limits
    # Most of a class gives the same few sets of outcomes, and comparing those is quicker than judging.
    _judged: list[tuple[dict[str, Any], Result]] = field(default_factory=list)

    def fingerprint(self, code: Sequence[str]) -> str:
        return digest(self.stored.version, self.limits, list(code))

    def job(self, code: Sequence[str]) -> Job:
        own = [cell for cell in code if cell.strip() not in self._skipped]
        return Job(self.lesson.setup, own, "\n".join(sorted(self._skipped)), self._tasks)

    def judge(self, code: Sequence[str], observed: Observed) -> Judged:
        results = {test.id: self._result(test, observed) for test in self.lesson.tests}
        stopped = [f"{name} was stopped. {why}" for name, why in observed.stopped.items()]
        return Judged(tuple(code), results, (*observed.notes, *stopped), observed.needs_look)

    @cached_property
    def _skipped(self) -> set[str]:
        """The course's own demos, checks and tests."""
        answers = self.lesson.answer_cells
        cells = (cell for cell in self.lesson.outline.cells if cell.kind == "code" and cell.grade_id not in answers)
        skipped = {*(cell.source for cell in cells), *(test.source for test in self.lesson.tests)}
        return {source.strip() for source in skipped - set(self.lesson.setup)}

    @cached_property
    def _tasks(self) -> dict[str, str]:
        return {
            test.id: json.dumps(self.stored.keys[test.exercise].task() if test.exercise else test.source)
            for test in self.lesson.tests
        }

    def _result(self, test: Item, observed: Observed) -> Result:
        event = observed.results.get(test.id) or {"result": test.id, "error": observed.stopped[test.id]}
        result = next((result for seen, result in self._judged if seen == event), None)
        if result is None:
            result = self._judge(test, event)
            if result.score and len(self._judged) < _REMEMBERED:
                self._judged.append((event, result))
        return result

    def _judge(self, test: Item, event: dict[str, Any]) -> Result:
        try:
            verdict = self._verdict(test, event)
            wrong = verdict.attempted and not verdict.passed
            behaviour = digest(_behaviour(event["outcomes"]) if "outcomes" in event else verdict.message) * wrong
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
            verdict, behaviour = Verdict(f"{test.id}: what it returned could not be read."), "unreadable"

        criteria, sections = [], [test.section]
        if test.exercise:
            key, headings = self.stored.keys[test.exercise], self.stored.sections[test.exercise]
            total = sum(one.weight for one in key.criteria)
            states = verdict.states or ["not tried"] * len(key.criteria)
            criteria = [
                (one.label, round(test.points * one.weight / total, 2), str(state))
                for one, state in zip(key.criteria, states, strict=True)
            ]
            named = (heading or test.section for name, heading in headings.items() if name in verdict.mistakes)
            sections = list(dict.fromkeys(named)) or sections
        return Result(
            test.marks_for(verdict.share),
            verdict.attempted,
            verdict.mistakes,
            verdict.message[:4000],
            criteria,
            sections,
            behaviour,
        )

    def _verdict(self, test: Item, event: dict[str, Any]) -> Verdict:
        if problem := event.get("error"):
            return Verdict(f"{test.id}: no marks. {problem}")
        if not test.exercise:
            return Verdict(f"{test.id}: passed.", share=1.0)
        if "outcomes" not in event:
            return not_attempted(test.id, "The notebook has no function of that name.")
        return judge(self.stored.keys[test.exercise], event["outcomes"])


def mark_all(
    work: dict[str, tuple[Marker, Sequence[str]]], folder: GradedFolder, launcher: Launcher, jobs: int
) -> None:
    """Each result is stored as it comes, under its fingerprint, so that an interrupted run loses none."""
    waiting = {fingerprint: marker.job(code) for fingerprint, (marker, code) in work.items()}
    if not waiting:
        return
    cells = {cell for job in waiting.values() for cell in job.code}
    launcher.warm([name for name, sign in _EXTRAS.items() if any(map(sign.search, cells))])

    def mark(fingerprint: str) -> None:
        marker, code = work[fingerprint]
        folder.store(fingerprint, marker.judge(code, run(launcher, waiting[fingerprint], marker.limits)))

    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(mark, fingerprint) for fingerprint in waiting]
            every = 0.1 if sys.stderr.isatty() else 5
            for future in tqdm(as_completed(futures), "Grading", len(futures), unit="nb", mininterval=every):
                future.result()
        except BaseException:
            launcher.closed.set()
            pool.shutdown(cancel_futures=True)
            raise


def _behaviour(outcomes: Iterable[dict[str, Any]]) -> str:
    """Equal for two answers that give the same results, however they are written."""
    readings = [leaves(bare(one["value"])) if "value" in one else one["error"].split(":")[:1] for one in outcomes]
    return json.dumps([[f"{x + 0:.5g}" if isinstance(x, int | float) else x for x in one] for one in readings])
