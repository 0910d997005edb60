"""Mark many programs at a time."""

import logging
import re
import sys
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from tqdm import tqdm

from grader.course.manifest import ConditionalWarmUp
from grader.errors import UsageError
from grader.execution.launchers import Launcher
from grader.intake.values import Program
from grader.marking.lesson_grader import LessonGrader
from grader.marking.results import Judged

_log = logging.getLogger(__name__)

_MAGICS = ConditionalWarmUp(re.compile(r"^\s*[%!]|^\s*pip ", re.M), code="%time x = 1")


@dataclass(frozen=True)
class Unmarked:
    """A program that waits to be marked."""

    grader: LessonGrader
    program: Program
    student: str  # one of those who handed it in


def warm_for(launcher: Launcher, unmarked: Collection[Unmarked]) -> None:
    """Have the launcher load whatever any of these programs looks like needing."""
    cells: set[str] = set()
    warm_ups = {_MAGICS: None}  # a set that keeps its order
    for waiting in unmarked:
        lesson = waiting.grader.lesson
        cells.update(lesson.setup, lesson.own_cells(waiting.program.cells))
        warm_ups |= dict.fromkeys(waiting.grader.settings.warm_up_if)
    launcher.warm([warm_up.code for warm_up in warm_ups if any(map(warm_up.pattern.search, cells))])


def mark_all(
    unmarked: Mapping[str, Unmarked], keep: Callable[[str, Judged], None], launcher: Launcher, jobs: int
) -> None:
    """Mark programs, which come by fingerprint. Each is given to `keep` at once, so an interrupted run loses none."""
    if not unmarked:
        return
    warm_for(launcher, unmarked.values())

    def mark(fingerprint: str) -> None:
        waiting = unmarked[fingerprint]
        started = time.perf_counter()
        try:
            keep(fingerprint, waiting.grader.mark(launcher, waiting.program))
        except UsageError as error:
            raise UsageError(f"Stopped at the work of {waiting.student}. {error}") from None
        _log.debug("Marked the code of %r as %s (%.2f s)", waiting.student, fingerprint, time.perf_counter() - started)

    with ThreadPoolExecutor(jobs) as pool, _progress_bar(len(unmarked)) as bar:
        try:
            futures = [pool.submit(mark, fingerprint) for fingerprint in unmarked]
            for future in as_completed(futures):
                future.result()
                bar.update()
        except BaseException:
            launcher.closed.set()
            pool.shutdown(cancel_futures=True)
            raise


def _progress_bar(total: int) -> tqdm:
    """A bar that comes only with a long wait, so that an early error is the only line."""
    seconds = 0.1 if sys.stderr.isatty() else 5
    return tqdm(desc="Grading", total=total, leave=False, unit="nb", mininterval=seconds, delay=seconds)
