"""The student's own .py files that a notebook imports or runs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.companions import dated_by, oldest_first
from grader.intake.names import base_name, without_copy_number
from grader.intake.values import Submission, Upload
from grader.util.files import digest

Versions = dict[str, list[Upload]]  # every version of each module, the latest last, by its path from the notebook

_MAX_MODULES = 200  # that are offered to a notebook
_MAX_LOADERS = 200  # files that are searched for what they load
_MAX_PATH_PARTS = 8
_LINE_THAT_LOADS = re.compile(r"^.*(?:\bimport|%run|run_line_magic|\bopen\(|\brun_path\().*$", re.M)
_SAFE_PART = re.compile(r"\w[\w .-]{0,80}")


def modules_among(sent: Sequence[Upload]) -> list[Upload]:
    """The .py files that a student's notebooks may load. Of very many, the least deep are kept."""
    modules = [upload for upload in sent if upload.file.module is not None]
    modules.sort(key=lambda module: module.name.count("/"))
    return modules[:_MAX_MODULES]


def without_loaded_modules(sent: Sequence[Upload], modules: Sequence[Upload]) -> list[Upload]:
    """The files that no other file loads. A module that is loaded is no attempt, even if it defines an exercise."""
    loaders = [upload for upload in sent if upload.file.works]
    loaders.sort(key=lambda loader: loader.file.module is not None)  # notebooks first
    loaded_names: set[str] = set()
    for loader in loaders[:_MAX_LOADERS]:
        for versions in _loaded_by(loader, loader.file.works[0].code, modules).values():
            loaded_names.update(version.name for version in versions)
    return [upload for upload in sent if upload.name not in loaded_names]


def with_modules(
    submission: Submission, notebook: Upload, modules: Sequence[Upload], provided_code: Sequence[str] = ()
) -> Submission:
    """The submission, with the latest version of each module that its notebook loads, or the `provided_code` does."""
    loaded = _loaded_by(notebook, (*submission.program.cells, *provided_code), modules)
    if not loaded:
        return submission
    latest = {path: versions[-1] for path, versions in loaded.items()}
    sources = {path: module.file.module or "" for path, module in latest.items()}
    submission = replace(
        submission,
        program=replace(submission.program, modules=sources),
        upload=f"{submission.upload}+{digest(sorted(sources.items()))}",
    )
    return dated_by(submission, notebook, list(latest.values()))


def _loaded_by(notebook: Upload, code: Sequence[str], modules: Sequence[Upload]) -> Versions:
    """The modules that the notebook's code loads, and those that they load in turn."""
    offered = _offered_to(notebook, modules)
    if not offered:
        return {}
    loaded: Versions = {}
    unsearched = "\n".join(code)
    while unsearched:
        loading_lines = "\n".join(_LINE_THAT_LOADS.findall(unsearched))
        mentioned = set(re.findall(r"\w+", loading_lines))
        new_paths = [path for path in offered if path not in loaded and _import_name(path) in mentioned]
        for path in new_paths:
            loaded[path] = offered[path]
        unsearched = "\n".join(loaded[path][-1].file.module or "" for path in new_paths)
    return loaded


def _offered_to(notebook: Upload, modules: Sequence[Upload]) -> Versions:
    """The modules that the notebook could load."""
    home = PurePosixPath(notebook.name).parent
    by_path: Versions = defaultdict(list)
    for module in oldest_first(modules):
        if module is notebook or module.file.is_checkpoint:
            continue
        path = PurePosixPath(without_copy_number(module.name))
        parts = path.relative_to(home).parts if path.is_relative_to(home) else path.parts[-1:]
        if len(parts) <= _MAX_PATH_PARTS and all(_SAFE_PART.fullmatch(part) for part in parts):
            by_path["/".join(parts)].append(module)

    # One that was imported from beside the notebook may have been handed in inside a folder or a zip.
    by_name = {base_name(path): versions for path, versions in by_path.items() if "__init__" not in path}
    return {**by_name, **by_path}


def _import_name(path: str) -> str:
    """The word by which code loads a path: `tools/text.py` and `tools.py` both give `tools`."""
    return re.split(r"\W", path)[0]
