"""Run a notebook's code one statement at a time, and carry on past whatever fails."""

import __future__

import ast
import builtins
import linecache
import os
import re
import sys
import types
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coursekit._observe import describe_error, ran_out_of_memory

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_WRAPPING_MAGIC = re.compile(r"\A\s*%%(?:time|timeit|capture|prun)\b.*")
_EXPECTED = ("NameError", "NotImplementedError", "coursekit.text.TextError")  # caused by skipping the demos
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag  # so that a def need not wait for its imports


@dataclass(frozen=True)
class _Statement:
    step: str  # "cell.statement"
    node: ast.stmt
    filename: str

    @property
    def binds(self) -> set[str]:
        if isinstance(self.node, ast.FunctionDef | ast.ClassDef):
            return {self.node.name}
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif isinstance(node, ast.FunctionDef):
                names.add(node.name)
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name.partition(".")[0])
        return names


class Notebook:
    def __init__(
        self,
        exercises: Collection[str] = (),
        report: Callable[..., None] = lambda **event: None,
        after_statement: Callable[[], None] = lambda: None,
        demos: str = "",
        dropped: Collection[str] = (),
    ) -> None:
        self._exercises, self._report, self._after_statement = exercises, report, after_statement
        self._demos, self._dropped = f"\n{demos}\n", dropped
        self._held: dict[str, object] = {}
        self.module = types.ModuleType("__main__")
        self.namespace = vars(self.module)
        self.namespace.update(get_ipython=lambda: _Magics(self.namespace), display=lambda *things, **how: None)
        self.unreadable: dict[str, str] = {}  # why an exercise's cell gave no function

    def run(self, setup: Sequence[str], cells: Sequence[str], essentials_only: bool = False) -> None:
        """The lesson's own set-up comes first, in case the student moved or deleted it."""
        for statement in self._parse("setup ", setup):
            self._execute(statement)
        statements = list(self._parse("", cells))
        stubs = [one for one in statements if self._is_stub(one.node)]
        statements = [one for one in statements if not self._is_stub(one.node)]
        if essentials_only:
            statements = self._essentials(statements)

        too_early = [one for one in statements if self._execute(one, blame=True).startswith("NameError")]
        for statement in too_early:  # cells out of order
            if statement.binds - self.namespace.keys():
                self._execute(statement)
        self._report(step="tidy")
        self._restore_names()
        self.unreadable = {name: why for name, why in self.unreadable.items() if name not in self._held}
        for stub in stubs:
            if not stub.binds <= self._held.keys():
                self._execute(stub)
        for name in self._exercises:
            if sum(getattr(one.node, "name", None) == name for one in statements) > 1:
                self._report(note=f"{name} is written more than once, and the last one counts.")

    def run_test(self, source: str) -> str:
        """An instructor's plain test. Only the error's kind comes back, since its text may be hidden."""
        try:
            exec(compile(_parse_cell(source)[0], "<test>", "exec"), self.namespace)
        except BaseException as error:
            return f"The test stopped with {type(error).__name__}."
        return ""

    def _parse(self, prefix: str, cells: Sequence[str]) -> Iterator[_Statement]:
        for number, cell in enumerate(cells):
            label = f"{prefix}{number}"
            if label in self._dropped:
                continue
            self._report(step=label)
            try:
                tree, source = _parse_cell(cell)
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                line = (getattr(error, "text", None) or "").strip()[:100]
                problem = f"is not valid Python ({describe_error(error)}), at: {line}"
                self._report(note=f"A cell was left out, because it {problem}")
                self._blame(re.findall(r"def +(\w+)", cell), f"Its cell {problem}")
                continue
            filename, lines = f"<cell {label}>", source.split("\n")
            linecache.cache[filename] = (len(source), None, [f"{line}\n" for line in lines], filename)
            for place, node in enumerate(tree.body):
                text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                is_demo = not prefix and not isinstance(node, _DEFINITIONS) and f"\n{text}\n" in self._demos
                if not is_demo and (step := f"{label}.{place}") not in self._dropped:
                    yield _Statement(step, node, filename)

    def _execute(self, statement: _Statement, blame: bool = False) -> str:
        """Run one statement, and return its error, if any."""
        self._report(step=statement.step)
        failure = None
        try:
            module = ast.Module([statement.node], [])
            exec(compile(module, statement.filename, "exec", _LAZY_ANNOTATIONS), self.namespace)
        except BaseException as error:
            failure = error
        self._after_statement()
        for name, value in list(self.namespace.items()):
            if callable(value) or isinstance(value, types.ModuleType):
                self._held[name] = value
        problem = describe_error(failure) if failure is not None else ""
        if ran_out_of_memory(problem):  # it may still hold that memory: start again without it
            self._report(exhausted=True)
            os._exit(1)
        if problem and blame:
            self._blame(statement.binds, f"Defining it raised {problem}")
            if not problem.startswith(_EXPECTED):
                self._report(note=f"A statement raised {problem}. The rest of the notebook was run.")
        return problem

    def _blame(self, names: Collection[str], why: str) -> None:
        self.unreadable.update({name: why for name in names if name in self._exercises})

    def _restore_names(self) -> None:
        """Every name gets back the last function or module that it held, and that includes `sum` and `max`."""
        for name, value in list(self.namespace.items()):
            if not name.startswith("_") and not callable(value) and callable(getattr(builtins, name, None)):
                del self.namespace[name]
        for name, value in self._held.items():
            if self.namespace.get(name) is not value:
                self.namespace[name] = value
                self._report(note=f"{name} was given a plain value later on. Its earlier meaning was used.")

    def _is_stub(self, node: ast.stmt) -> bool:
        if not isinstance(node, ast.FunctionDef) or node.name not in self._exercises:
            return False
        body = [n for n in node.body if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
        return bool(body) and isinstance(body[0], ast.Raise) and "NotImplementedError" in ast.dump(body[0])

    def _essentials(self, statements: list[_Statement]) -> list[_Statement]:
        """The statements that define an exercise, or a name that one of those uses, and so on."""
        wanted, kept = set(self._exercises), set()
        binds = {one.step: one.binds for one in statements if not isinstance(one.node, ast.While | ast.For)}
        while more := [s for s in statements if s.step not in kept and binds.get(s.step, set()) & wanted]:
            for statement in more:
                kept.add(statement.step)
                used = {node.id for node in ast.walk(statement.node) if isinstance(node, ast.Name)}
                wanted |= used - _locals(statement.node)
        return [one for one in statements if one.step in kept or isinstance(one.node, ast.ImportFrom)]


def run_trusted(cells: Sequence[str]) -> dict[str, Any]:
    """Run the course's own cells in this process, and return what they define."""
    notebook = Notebook()
    with open(os.devnull, "w", encoding="utf-8") as sink, redirect_stdout(sink):
        notebook.run([], cells)
    return notebook.namespace


def _locals(node: ast.stmt) -> set[str]:
    if not isinstance(node, ast.FunctionDef):
        return set()
    inside = list(ast.walk(node))
    stored = {one.id for one in inside if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
    return stored | {one.arg for one in inside if isinstance(one, ast.arg)}


def _parse_cell(source: str) -> tuple[ast.Module, str]:
    source = _WRAPPING_MAGIC.sub("", source)
    try:
        return ast.parse(source), source
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        source = TransformerManager().transform_cell(source)
        return ast.parse(source), source


@dataclass
class _Magics:
    """Stands for IPython. Magics that can define something work; `!pip` and the rest do nothing."""

    namespace: dict[str, Any]

    def run_line_magic(self, name: str, line: str) -> object:
        if name != "time":
            return None
        try:
            return eval(line, self.namespace, sys._getframe(1).f_locals)
        except SyntaxError:
            exec(line, self.namespace)
        return None

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name == "writefile":
            Path(line.strip()).write_text(cell, encoding="utf-8")
        elif _WRAPPING_MAGIC.match(f"%%{name}"):  # as an exported script spells them
            exec(compile(_parse_cell(cell)[0], "<cell>", "exec", _LAZY_ANNOTATIONS), self.namespace)

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None
