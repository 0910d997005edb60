"""The two kinds of child: one tries a lesson's exercises, and one runs a notebook as a kernel would."""

from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn, Protocol

from grader.execution.child.moving_in import Confine
from grader.execution.protocol import Setup


class Runner(Protocol):
    """What every child needs, made once before they are forked."""

    def warm_up(self, cells: Iterable[str]) -> None:
        """Run cells for what they load."""

    def run(self, folder: Path) -> NoReturn:
        """Do the job in this folder, as the rest of this process's life."""


def make_runner(setup: Setup, confine: Confine | None) -> Runner:
    """The runner for a run's jobs. Each kind is imported only here, since either takes a while."""
    if setup.as_kernel:
        from grader.execution.child.kernel_job import KernelRunner

        return KernelRunner(setup, confine)

    from grader.execution.child.job import JobRunner

    return JobRunner(setup, confine)
