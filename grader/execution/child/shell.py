"""IPython's own shell, with nobody at the keyboard and no way out to the system."""

import __future__

import ast
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Protocol

from IPython.core.displayhook import DisplayHook
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from grader.execution.child.commands import SCRIPT_MAGICS, is_installing, not_run, only_prints

# Without its first line, such a cell defines the same, and each of its statements can be timed apart.
_TIMING = re.compile(r"\A\s*%%(?:time|timeit|prun|capture(?! +\w))\b.*")
# Each of IPython's additions to Python has one of these signs.
_MAY_NOT_BE_PYTHON = re.compile(r"[%!?]|^\s*[,;/]")


class StatementHooks(Protocol):
    """Whoever runs a cell: it is asked before each statement whether to run it, and told how it went."""

    def before_statement(self, index: int) -> bool: ...

    def after_statement(self, error: BaseException | None) -> None: ...


class _Unseen(DisplayHook):
    """A display that formats nothing. `_` and `Out` are filled as usual."""

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}


class QuickTransformers(TransformerManager):
    """What turns a cell into Python. It spares a cell that is plainly Python from being split into tokens."""

    def do_token_transforms(self, lines: list[str]) -> list[str]:
        may_need_them = any(map(_MAY_NOT_BE_PYTHON.search, lines))
        return super().do_token_transforms(lines) if may_need_them else lines


class Shell(InteractiveShell):
    """A shell that can run a cell one statement at a time."""

    on_refusal: Callable[[str], None] = staticmethod(lambda what: None)  # is told what a kernel would have done
    _hooks: StatementHooks | None = None

    def warm_up(self, cells: Iterable[str]) -> None:
        """Run cells for what they load, and keep none of their variables."""
        variables = dict(self.user_ns)
        for cell in cells:
            self.run_cell(cell)
        self.user_ns.clear()
        self.user_ns.update(variables)

    def parse(self, source: str) -> tuple[ast.Module, str]:
        """A cell's statements, and its text as Python."""
        source = _TIMING.sub("", source)
        with suppress(SyntaxError):
            return ast.parse(source), source
        source = self.transform_cell(source)
        return ast.parse(source), source

    def run_statements(self, source: str, hooks: StatementHooks) -> None:
        self._hooks = hooks
        self.run_cell(_TIMING.sub("", source), store_history=True)
        self._hooks = None
        sys.path_importer_cache.pop(sys.path[0], None)  # the cell may have written a module

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """Whether a cell needs an event loop. IPython would compile each one an extra time to find out."""
        may_wait = "await" in raw_cell or "async" in raw_cell
        return may_wait and super().should_run_async(raw_cell, **options)

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> Any:
        """IPython calls this with a cell's statements. It returns whether the cell failed."""
        hooks = self._hooks
        self._hooks = None  # a cell that a magic runs is part of one statement
        if hooks is None:
            return await super().run_ast_nodes(nodelist, cell_name, interactivity, compiler, result)
        for index, node in enumerate(nodelist):
            if hooks.before_statement(index):
                shown = interactivity if node is nodelist[-1] else "none"
                error = await self._run_statement(node, cell_name, shown, compiler)
                hooks.after_statement(error)
        return False

    async def _run_statement(self, node: ast.stmt, cell_name: str, shown: str, compiler: Any) -> BaseException | None:
        """Run one statement, and return its error if it has one."""
        run = super().run_ast_nodes
        result = ExecutionResult(None)
        failed = await run([node], cell_name, shown, compiler, result)
        if failed and isinstance(node, ast.FunctionDef):  # a misspelt annotation is no reason for a 0
            with compiler.extra_flags(__future__.annotations.compiler_flag):
                failed = await run([node], cell_name, "none", compiler, ExecutionResult(None))
        return (result.error_before_exec or result.error_in_exec) if failed else None

    def _command(self, command: str, *_more: object, **_options: object) -> SList:
        if not is_installing(command):
            self.on_refusal(not_run(command))
        return SList()

    def _shown_command(self, command: str, *_more: object, **_options: object) -> None:
        """A command whose output the code does not get. If it only prints, nothing is lost by leaving it out."""
        if not only_prints(command):
            self._command(command)

    def _nothing(self, *_arguments: object, **_options: object) -> None:
        pass

    getoutput = _command  # type: ignore[assignment]
    system = system_piped = system_raw = _shown_command  # type: ignore[assignment]
    enable_gui = ask_exit = showtraceback = showsyntaxerror = showindentationerror = _nothing

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"


def make_shell() -> Shell:
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}})
    shell = Shell.instance(config=config, displayhook_class=_Unseen)
    shell.input_transformer_manager = QuickTransformers()

    def timeit(line: str, cell: str | None = None) -> None:
        """Run a timed cell once, and a timed line never: thousands of runs would define nothing more."""
        if "-o" in line.split():
            shell.on_refusal("`%timeit` was not run")
        shell.run_cell(cell or "")

    shell.register_magic_function(timeit, "line_cell")
    for name in SCRIPT_MAGICS:
        shell.register_magic_function(lambda line, cell: shell.getoutput(cell), "cell", name)
    return shell
