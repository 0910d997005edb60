"""A kernel's own shell, without the kernel. What it would send to a notebook goes to `Outputs`."""

import builtins
import getpass
import shutil
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.utils.text import SList
from traitlets import Type
from traitlets.config import Config

from grader.execution.child.commands import SCRIPT_MAGICS, is_installing
from grader.execution.child.kernel_outputs import Outputs, Stream
from grader.execution.protocol import Output

_FIGURE_TYPES = ("image/png", "image/jpeg", "image/svg+xml", "application/pdf")
_SHELL = None if sys.platform == "win32" else shutil.which("bash")  # what most kernels find in SHELL
_LONGEST_TEXT = 2_000  # of an error or a value


class _Values(DisplayHook):
    """Takes the value of a cell's last expression. It is formatted only where somebody will read it."""

    shell: "KernelShell"

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        is_read = self.shell.is_in_a_test or self.shell.outputs.is_shown
        return super().compute_format_data(result) if is_read else ({}, {})

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: object = None) -> None:
        if self.shell.is_in_a_test:
            self.shell.outputs.add(Output("value", format_dict.get("text/plain", "")[:_LONGEST_TEXT]))
        self.shell.outputs.display(format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    shell: "KernelShell"

    def publish(self, data: dict[str, Any], *_more: object, **_options: object) -> None:
        self.shell.outputs.display(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class KernelShell(ZMQInteractiveShell):
    """A shell that runs whole cells, with nobody at the keyboard."""

    displayhook_class = Type(_Values)  # type: ignore[assignment]
    display_pub_class = Type(_Displays)  # type: ignore[assignment]

    outputs: Outputs
    is_in_a_test = False
    may_start_processes = False
    on_error: Callable[[BaseException], object] = staticmethod(lambda error: None)
    on_refusal: Callable[[str], None] = staticmethod(lambda command: None)  # is told of a command that was not run

    def warm_up(self, cells: Iterable[str]) -> None:
        """Run cells for what they load. Their variables are not the notebook's."""
        for cell in cells:
            try:
                exec(cell, {})
            except (Exception, SystemExit):  # it fails again in the notebook, where that shows
                continue
        self.outputs.end()

    def run_whole(self, source: str, *, is_test: bool, is_shown: bool, draws: bool) -> None:
        """Run a cell. Unless it `draws`, its figures are closed without being drawn, which is most of their cost."""
        self.is_in_a_test = is_test
        self.outputs.begin(is_shown=is_shown)
        assert self.display_formatter
        for media_type in _FIGURE_TYPES:
            self.display_formatter.formatters[media_type].enabled = draws
        # A kernel sets these for each cell, and so undoes a mock that was left in place.
        builtins.input = getpass.getpass = _no_keyboard
        self.run_cell(source, store_history=True)

    def showtraceback(self, exc_tuple: Any = None, *_more: object, **_options: object) -> None:
        error = exc_tuple[1] if exc_tuple else sys.exc_info()[1]
        if error:
            self.add_error(error)

    def showsyntaxerror(self, *_more: object, **_options: object) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def add_error(self, error: BaseException) -> None:
        try:
            text = str(error)
        except Exception:
            text = ""
        name = type(error).__name__
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        output = Output("error", text[:_LONGEST_TEXT], name=name, line=self._line_of(error), module=missing or "")
        self.outputs.add(output)
        self.on_error(error)

    def _line_of(self, error: BaseException) -> int:
        """The number of the line of the running cell at which an error stopped it, or 0."""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self.user_ns and frame.f_code.co_name == "<module>":
                return line or 0
        return 0

    def system(self, cmd: str) -> None:
        """`!command`. As in a kernel, both of its streams go to stdout, and its failure is no error."""
        output = self._output_of(self.var_expand(cmd, depth=1))
        print(output, end="")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList | str:
        output = self._output_of(self.var_expand(cmd, depth=depth + 1))
        return SList(output.splitlines()) if split else output

    def _output_of(self, command: str) -> str:
        self.user_ns["_exit_code"] = 0
        if not self.may_run(command):
            return ""
        done = subprocess.run(
            command,
            shell=True,
            executable=_SHELL,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.user_ns["_exit_code"] = done.returncode
        return done.stdout.decode(errors="replace")

    def may_run(self, command: str) -> bool:
        """Whether a command is to be run. Packages come from the grader's own environment, and so none is installed."""
        if is_installing(command):
            return False
        if not self.may_start_processes:
            self.on_refusal(command)
        return self.may_start_processes

    def enable_gui(self, gui: object = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass


def make_kernel_shell() -> KernelShell:
    """The shell, with the standard streams taken over. Libraries that are loaded later keep hold of those."""
    KernelShell.__name__ = ZMQInteractiveShell.__name__  # by which notebooks and libraries know that they are in one
    # IPython formats each traceback for its history, which in full would take most of a wrong notebook's time.
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}})
    shell = KernelShell.instance(config=config)
    shell.outputs = Outputs()
    shell.db = {}  # where `%cd` and `%store` keep their state, which is otherwise a folder outside the child's
    sys.stdout = Stream(shell.outputs, "stdout")
    sys.stderr = Stream(shell.outputs, "stderr")
    sys.displayhook = shell.displayhook
    for name in SCRIPT_MAGICS:
        shell.register_magic_function(_if_it_may_run(shell, shell.find_cell_magic(name)), "cell", name)
    return shell


def _if_it_may_run(shell: KernelShell, magic: Callable[[str, str], object]) -> Callable[[str, str], object]:
    def guarded(line: str, cell: str) -> object:
        return magic(line, cell) if shell.may_run(cell) else None

    return guarded


def _no_keyboard(prompt: object = "", *_more: object, **_options: object) -> str:
    raise StdinNotImplementedError("nobody is at the keyboard while a notebook is graded")
