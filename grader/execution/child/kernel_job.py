"""A child that stands in for a kernel: it runs each cell of one notebook once, in order, and reports its outputs."""

import os
import signal
import sys
import sysconfig
from collections.abc import Callable, Iterable
from os import _exit, getpid  # by name, since a notebook may patch `os`
from pathlib import Path
from time import monotonic
from typing import Any, NoReturn

from checker.backends import loaded_backends
from grader.execution.child.commands import not_run
from grader.execution.child.denials import PROCESS_EVENTS, Denials
from grader.execution.child.kernel_shell import KernelShell, make_kernel_shell
from grader.execution.child.moving_in import Confine, become, move_into, reporter
from grader.execution.protocol import (
    EVENTS_FILE,
    JOB_FILE,
    SCRATCH_FOLDER,
    Began,
    Event,
    Finished,
    InCell,
    KernelCell,
    KernelJob,
    Ran,
    Setup,
    Starting,
    read_kernel_job,
)

_HOME = ".home"  # in the scratch folder, beside the assignment's own
_KERNELS_OWN = {"IPython", "ipykernel", "traitlets", "zmq", "tornado", "jupyter_client", "jupyter_core"}
_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # scikit-learn's `n_jobs` then works in this process, and asks no other for the number of cores.
    "JOBLIB_MULTIPROCESSING": "0",
    "LOKY_MAX_CPU_COUNT": "1",
}
# It draws without pyplot, whose choice of a back end is the notebook's to make.
_MATPLOTLIB = """
import io, matplotlib.figure, matplotlib.pyplot, numpy.random
figure = matplotlib.figure.Figure()
figure.subplots().plot([1, 2])
figure.savefig(io.BytesIO(), format="png")
"""


class KernelRunner:
    """What every such child needs, made once before they are forked."""

    def __init__(self, setup: Setup, confine: Confine | None) -> None:
        os.environ.update(_ENVIRONMENT)
        self._setup = setup
        self._confine = confine
        self._shell = make_kernel_shell()
        # Always, since a confined child cannot reach matplotlib's list of fonts, and would say so on stderr.
        self.warm_up([_MATPLOTLIB] if confine else [])

    def warm_up(self, cells: Iterable[str]) -> None:
        self._shell.warm_up(cells)
        loaded_backends()  # or each child would import them to look into its first error

    def run(self, folder: Path) -> NoReturn:
        job = read_kernel_job((folder / JOB_FILE).read_bytes())
        report = reporter(folder / EVENTS_FILE)
        scratch = folder / SCRATCH_FOLDER
        if self._setup.user:
            become(self._setup.user, folder)
        if self._confine:
            self._confine(scratch, job.memory_bytes, may_start_processes=job.may_start_processes)
        report(Began(Starting()))

        # Only now, since an earlier notebook may have done anything to these folders.
        for name in (job.folder, _HOME):
            (scratch / name).mkdir(exist_ok=True)
        move_into(scratch / job.folder, home=scratch / _HOME)
        for backend in loaded_backends():  # so that every student gets the same random numbers, in every run
            backend.seed(job.seed)
        _import_as_a_kernel()
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        self._shell.may_start_processes = job.may_start_processes
        _Notebook(self._shell, job, scratch, report).run()
        report(Finished())
        _exit(0)


class _Notebook:
    """One run of a notebook."""

    def __init__(self, shell: KernelShell, job: KernelJob, scratch: Path, report: Callable[[Event], None]) -> None:
        self._shell = shell
        self._job = job
        self._report = report
        self._denials = Denials(shell.user_ns, report, scratch=scratch, files_are_withheld=job.files_are_withheld)
        self._began: float | None = None  # when the running cell did
        self._timed_out = False
        self._wanted_a_process = False

    def run(self) -> None:
        self._shell.outputs.capture_descriptors()
        self._shell.on_error = self._denials.add_error
        self._shell.on_refusal = self._on_refusal
        self._denials.install()
        sys.addaudithook(self._on_audit)
        pid = getpid()
        for number, cell in enumerate(self._job.cells):
            if number in self._job.skipped:
                continue
            self._report(Began(InCell(number)))
            ran = self._run_cell(number, cell)
            if getpid() != pid:  # the cell forked, and this is the copy
                _exit(0)
            self._report(ran)

    def _run_cell(self, number: int, cell: KernelCell) -> Ran:
        self._timed_out = self._wanted_a_process = False
        signal.signal(signal.SIGINT, self._on_interrupt)  # the last cell may have taken it
        self._denials.begin([str(number)])
        try:
            self._began = monotonic()
            self._shell.run_whole(cell.source, is_test=cell.is_test, is_shown=cell.is_shown, draws=cell.draws)
            self._began = None
        except BaseException as error:  # an interrupt between two of IPython's own guards
            self._began = None
            self._shell.add_error(error)
        self._denials.end()
        outputs = self._shell.outputs.end()
        return Ran(number, outputs, timed_out=self._timed_out, wanted_a_process=self._wanted_a_process)

    def _on_interrupt(self, *_: object) -> None:
        """Stop the running cell, unless the signal was meant for the one before, which ended just in time."""
        if self._began is not None and monotonic() - self._began > self._job.seconds / 2:
            self._timed_out = True
            raise KeyboardInterrupt

    def _on_refusal(self, command: str) -> None:
        self._wanted_a_process = True
        self._denials.add("system", not_run(command))

    def _on_audit(self, event: str, _arguments: tuple[Any, ...]) -> None:
        if event in PROCESS_EVENTS:
            self._wanted_a_process = True


def _import_as_a_kernel() -> None:
    """Put the working folder between the standard library and the packages, where IPython puts it.

    A module there then hides one that was loaded beforehand, such as this program's own `grader`.
    """
    standard = sysconfig.get_path("stdlib")
    packages = [path for path in sys.path if path.endswith("-packages") or not path.startswith(standard)]
    sys.path[:] = [*(path for path in sys.path if path not in packages), "", *packages]

    beside = {path.stem for path in Path().iterdir() if path.suffix == ".py" or (path / "__init__.py").is_file()}
    hiding = (beside - sys.stdlib_module_names - _KERNELS_OWN) & sys.modules.keys()
    for name in list(sys.modules) if hiding else ():
        if name.partition(".")[0] in hiding:
            del sys.modules[name]
