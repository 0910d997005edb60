"""Mark many submissions at a time."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from tqdm import tqdm

from grader.errors import UsageError
from grader.execution.launchers import Launcher
from grader.intake.values import Program
from grader.marking.lesson_grader import Marker
from grader.marking.results import Judged

# What the helper should warm up, if anybody's code asks for it.
_EXTRAS = {
    "%time x = 1": re.compile(r"^\s*[%!]|^\s*pip ", re.M),
    "import matplotlib.pyplot as plt\nplt.bar(['a'], [1])\nplt.gcf().canvas.draw()\nplt.close()": re.compile(
        r"matplotlib|pylab|seaborn"
    ),
    "import torch\ntorch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1).step()": re.compile(
        r"\boptim\b|torch\.(func|compile)"
    ),
    "import torch\ntorch.testing.assert_close(torch.ones(1), torch.ones(1))": re.compile(r"assert_close"),
}


def warm_for(launcher: Launcher, work: Iterable[tuple[Marker, Program]]) -> None:
    cells = {
        cell for marker, program in work for cell in (*marker.lesson.setup, *marker.lesson.own_cells(program.cells))
    }
    launcher.warm([cell for cell, sign in _EXTRAS.items() if any(map(sign.search, cells))])


def mark_all(
    work: Mapping[str, tuple[Marker, Program, str]], keep: Callable[[str, Judged], None], launcher: Launcher, jobs: int
) -> None:
    """Each program comes with its owner's id. Its result is stored at once, so that an interrupted run loses none."""
    if not work:
        return
    warm_for(launcher, (one[:2] for one in work.values()))

    def mark(fingerprint: str) -> None:
        marker, program, owner = work[fingerprint]
        try:
            keep(fingerprint, marker.mark(launcher, program))
        except UsageError as error:
            raise UsageError(f"Stopped at the work of {owner}. {error}") from None

    every = 0.1 if sys.stderr.isatty() else 5
    # The bar comes only with a long wait, so that an early error is the only line.
    with (
        ThreadPoolExecutor(jobs) as pool,
        tqdm(None, "Grading", len(work), False, unit="nb", mininterval=every, delay=every) as bar,
    ):
        try:
            for future in as_completed([pool.submit(mark, fingerprint) for fingerprint in work]):
                future.result()
                bar.update()
        except BaseException:
            launcher.closed.set()
            pool.shutdown(cancel_futures=True)
            raise
