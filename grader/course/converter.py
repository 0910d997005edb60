"""Read an nbgrader course with nbgrader's own code: `python -m grader.course.converter ROOT RESULT [ASSIGNMENT]`.

It has a process to itself, because a course's config is a program, and nbgrader changes the working folder.
It writes a `Conversion` to the file RESULT, and nothing in the course. With ASSIGNMENT it converts only that one, and
also writes its AUTOTEST cells, for which a kernel runs the solution.
"""

import copy
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat
from jupyter_core.paths import jupyter_config_path
from nbclient.exceptions import CellExecutionError
from nbgrader import preprocessors
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import find_all_files, is_locked
from traitlets import import_item
from traitlets.config import Config, JSONFileConfigLoader, PyFileConfigLoader

from grader.course.conversion import CONFIG, Conversion, ConvertedAssignment, ConvertedNotebook, Rules
from grader.errors import UsageError

_KERNEL = "python3"  # this environment's own
_LAST_MINOR_WITHOUT_IDS = 4
# These change what stock nbgrader does when it grades, by running code of the course's own.
_NOT_APPLIED = {
    "Autograde": ("sanitize_preprocessors", "autograde_preprocessors", "pre_convert_hook", "post_convert_hook"),
    "BaseConverter": ("pre_convert_hook", "post_convert_hook"),
    "Execute": ("extra_arguments", "timeout_func"),
    "ExecutePreprocessor": ("extra_arguments", "timeout_func"),
    "AssignLatePenalties": ("plugin_class",),
    "LateSubmissionPlugin": ("penalty_method",),
}


class _Converter:
    """A course, as its config has nbgrader see it."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._app = NbGrader()
        self._app.update_config(_load_config(root))  # which translates obsolete options
        self._directory = CourseDirectory(parent=self._app)
        configured_root = root / self._directory.root
        self._directory.root = str(root)
        # A course that was copied from a server still names its place there.
        if not self._folders() and configured_root.is_dir():
            self._directory.root = str(configured_root)
        os.chdir(self._directory.root)
        self._generate = GenerateAssignment(self._directory, parent=self._app)
        self._autograde = Autograde(self._directory, parent=self._app)

    def convert(self, only: str | None) -> Conversion:
        folders = self._folders()
        if not folders:
            raise UsageError(f"there is no notebook at {self._source_folder('*') / '*.ipynb'}")
        assignments = []
        for name, folder in folders.items():
            if only in (None, name):
                assignments.append(self._assignment(name, folder, runs_autotests=only is not None))
        return Conversion(course_id=self._directory.course_id, rules=self._rules(), assignments=assignments)

    def _source_folder(self, assignment: str) -> Path:
        return Path(self._directory.format_path(self._directory.source_directory, ".", assignment))

    def _folders(self) -> dict[str, Path]:
        """The source folder of each assignment, by its name."""
        marker = "\0"
        parts = self._source_folder(marker).parts
        depth = next(index for index, part in enumerate(parts) if marker in part)
        prefix, _, suffix = parts[depth].partition(marker)
        folders = {}
        for path in sorted(Path(*parts[:depth]).glob(f"{prefix}*{suffix}")):
            name = path.name.removeprefix(prefix).removesuffix(suffix)
            folder = self._source_folder(name)
            if not name.startswith(".") and _notebooks_in(folder):
                folders[name] = folder
        return folders

    def _rules(self) -> Rules:
        execute = preprocessors.Execute(parent=self._autograde)
        ignoring = preprocessors.IgnorePattern(parent=self._autograde)
        not_applied = []
        for section, options in _NOT_APPLIED.items():
            not_applied += [f"{section}.{option}" for option in options if option in self._app.config[section]]
        has_a_limit = execute.timeout is not None and execute.timeout > 0
        return Rules(
            seconds=float(execute.timeout) if has_a_limit else None,
            skip_tag=execute.skip_cells_with_tag,
            ignored_stderr=ignoring.pattern if ignoring.enabled else "",
            not_applied=not_applied,
        )

    def _assignment(self, name: str, folder: Path, *, runs_autotests: bool) -> ConvertedAssignment:
        """An assignment's notebooks. What is wrong with one is kept, so that it stops no other assignment."""
        ignored = [*self._directory.ignore, "*.ipynb"]
        files = sorted(Path(path).relative_to(folder).as_posix() for path in find_all_files(str(folder), ignored))
        workplace = shutil.copytree(folder, self._scratch / "copy") if runs_autotests else None
        notebooks = []
        problems = []
        for path in _notebooks_in(folder):
            try:
                notebooks.append(self._notebook(path, name, workplace))
            except Exception as error:  # nbgrader's have no common base
                problems.append(f"{path}: {_first_line(error)}")
                notebooks.append(_as_it_stands(path))
        return ConvertedAssignment(
            name,
            folder=str(folder),
            notebooks=notebooks,
            files=files,
            students_own=list(self._autograde.exclude_overwriting.get(name, [])),
            problem=problems[0] if problems else "",
        )

    def _notebook(self, path: Path, assignment: str, workplace: Path | None) -> ConvertedNotebook:
        """Take a notebook through the steps of `nbgrader generate_assignment`, and keep what they pass through."""
        notebook = _read(path)
        _require_python(notebook)
        resources = {
            "metadata": {"path": str(workplace or path.parent)},
            "nbgrader": {"assignment": assignment, "notebook": path.stem, "student": "."},
        }
        solution = None
        restored = None
        has_autotests = False
        for step in map(self._make_step, self._generate.preprocessors):
            if isinstance(step, preprocessors.ClearSolutions):
                solution = copy.deepcopy(notebook)
            if isinstance(step, preprocessors.SaveCells):  # it would put these cells into the gradebook
                restored = copy.deepcopy(notebook)
            elif isinstance(step, preprocessors.InstantiateTests):
                has_autotests = any(step.autotest_delimiter in cell.source for cell in _code_cells(notebook))
                if has_autotests and workplace:
                    _instantiate(step, notebook, resources)
            else:
                notebook, resources = step(notebook, resources)
        if solution is None or restored is None:
            raise UsageError("GenerateAssignment.preprocessors lacks ClearSolutions or SaveCells")
        source = _with_locked_cells_of(restored, solution)
        return ConvertedNotebook(path.stem, source, release=notebook, has_autotests=has_autotests)

    def _make_step(self, preprocessor: Any) -> Any:
        """One of the config's preprocessors, which may be a class, a dotted name or a function."""
        step = import_item(preprocessor) if isinstance(preprocessor, str) else preprocessor
        if isinstance(step, type):
            step = step(parent=self._generate)
        if isinstance(step, preprocessors.IncludeHeaderFooter):
            step.header = self._upgraded_copy(step.header, "header")
            step.footer = self._upgraded_copy(step.footer, "footer")
        return step

    def _upgraded_copy(self, path: str, name: str) -> str:
        """The path of a header or a footer in today's schema, since nbgrader reads no other."""
        if not path:
            return ""
        upgraded = self._scratch / f"{name}.ipynb"
        upgraded.write_text(json.dumps(_read(Path(path))))
        return str(upgraded)


def _load_config(root: Path) -> Config:
    """Every config that nbgrader would load in this folder, the course's own last."""
    config = Config()
    for folder in (*map(Path, reversed(jupyter_config_path())), root):
        for loader, name in ((PyFileConfigLoader, CONFIG), (JSONFileConfigLoader, "nbgrader_config.json")):
            if not (folder / name).is_file():
                continue
            try:
                config.merge(loader(name, path=str(folder)).load_config())
            except (Exception, SystemExit) as error:
                raise UsageError(f"{folder / name} does not run: {_first_line(error)}") from None
    return config


def _notebooks_in(folder: Path) -> list[Path]:
    """An assignment's notebooks, in the order in which nbgrader runs them."""
    paths = [path for path in folder.glob("*.ipynb") if not path.name.startswith(".")]
    return sorted(paths, key=lambda path: path.name)


def _read(path: Path) -> Any:
    """A notebook in today's format and schema, as `nbgrader update` would leave it, and without outputs."""
    saved = nbformat.reader.reads(path.read_text(encoding="utf-8-sig"))
    has_ids = saved.nbformat >= 4 and all("id" in cell for cell in saved.cells)
    notebook = nbformat.convert(saved, 4)
    if not has_ids:  # nbformat would make up other ones in each run
        notebook.nbformat_minor = _LAST_MINOR_WITHOUT_IDS
        for cell in notebook.cells:
            cell.pop("id", None)
    for cell in _code_cells(notebook):
        cell.outputs = []
        cell.execution_count = None
    return MetadataValidator().upgrade_notebook_metadata(notebook)


def _as_it_stands(path: Path) -> ConvertedNotebook:
    """A notebook that nbgrader refuses, so that students' copies are recognised. Of a damaged one, only its name."""
    try:
        notebook = _read(path)
    except Exception:
        return ConvertedNotebook(path.stem, source={"cells": []}, release={"cells": []}, is_damaged=True)
    for cell in notebook.cells:
        cell.metadata.get("nbgrader", {}).pop("points", None)  # which may be what is wrong with it
    return ConvertedNotebook(path.stem, source=notebook, release=notebook)


def _require_python(notebook: Any) -> None:
    kernel = notebook.metadata.get("kernelspec", {})
    language = kernel.get("language") or notebook.metadata.get("language_info", {}).get("name", "python")
    if language.lower() != "python":
        raise UsageError(f"it is written in {language}, and only Python can be graded")


def _code_cells(notebook: Any) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _instantiate(step: Any, notebook: Any, resources: dict[str, Any]) -> None:
    """Write a notebook's AUTOTEST cells in place, with this environment's kernel for the one that it names."""
    kernelspec = notebook.metadata.get("kernelspec", {})
    notebook.metadata["kernelspec"] = {"name": _KERNEL}
    try:
        step(notebook, resources)
    except CellExecutionError as error:  # whose own text nbgrader leaves broken
        cause = f"{error.ename}: {error.evalue}"
        raise UsageError(f"its AUTOTEST lines need the solution to run, and that stops with {cause}") from None
    notebook.metadata["kernelspec"] = kernelspec


def _with_locked_cells_of(restored: Any, solution: Any) -> Any:
    """The solution, with each test and locked cell as nbgrader would put it into a student's notebook."""
    locked = {cell.metadata.nbgrader.grade_id: cell.source for cell in restored.cells if is_locked(cell)}
    for cell in solution.cells:
        grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
        cell.source = locked.get(grade_id, cell.source)
    return solution


def _first_line(error: BaseException) -> str:
    """What went wrong. nbgrader hides the cause of a failed validation behind a sentence of its own."""
    cause = error.__context__ if type(error.__context__) is type(error) else error
    lines = str(cause).strip().splitlines()
    if isinstance(cause, UsageError):
        return str(cause)
    return f"{type(cause).__name__}: {lines[0]}" if lines else type(cause).__name__


def _main(root: str, result: str, only: str | None = None) -> None:
    os.chdir(root)
    sys.path.insert(0, root)  # a config may import what lies beside it
    with tempfile.TemporaryDirectory() as scratch:
        try:
            conversion = _Converter(Path(root), Path(scratch)).convert(only)
        except Exception as error:
            conversion = Conversion(problem=_first_line(error))
    Path(result).write_text(json.dumps(asdict(conversion)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
