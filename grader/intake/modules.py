"""The student's own .py files that a notebook imports or runs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.names import first_name
from grader.intake.values import Program, Submission, Upload
from grader.util.files import digest

_LOADING = re.compile(r"^.*(?:\bimport|%run|run_line_magic|\bopen\(|\brun_path\().*$", re.M)
_SAFE_PART = re.compile(r"\w[\w .-]{0,80}")


def modules_for(notebook: Upload, code: Sequence[str], modules: Sequence[Upload]) -> dict[str, list[Upload]]:
    """Every version of each, the latest last, by its path from the notebook's folder."""
    found: dict[str, list[Upload]] = {}
    home, ordered = PurePosixPath(notebook.name).parent, len({one.clock for one in modules}) == 1
    for one in sorted(modules, key=lambda one: (ordered and one.sequence, one.file.modified, one.name, one.id)):
        path = PurePosixPath(first_name(one.name))
        parts = path.relative_to(home).parts if path.is_relative_to(home) else path.parts[-1:]
        if (
            all(map(_SAFE_PART.fullmatch, parts))
            and len(parts) <= 8
            and not one.file.is_checkpoint
            and one is not notebook
        ):
            found.setdefault("/".join(parts), []).append(one)
    # One that was imported from beside the notebook may have been handed in inside a folder or a zip.
    found = {path.rpartition("/")[2]: own for path, own in found.items() if "__init__" not in path} | found

    used: dict[str, list[Upload]] = {}
    text = "\n".join(code) if found else ""
    while text:
        named = set(re.findall(r"\w+", "\n".join(_LOADING.findall(text))))
        more = {path: own for path, own in found.items() if path not in used and re.split(r"\W", path)[0] in named}
        used |= more
        text = "\n".join(own[-1].file.module or "" for own in more.values())
    return used


def with_modules(submission: Submission, notebook: Upload, modules: Sequence[Upload]) -> Submission:
    """The latest version of each counts, so the work is as late as the last of them."""
    used = {path: own[-1] for path, own in modules_for(notebook, submission.program.cells, modules).items()}
    if not used:
        return submission
    program = Program(submission.program.cells, {path: one.file.module or "" for path, one in used.items()})
    submission = replace(submission, program=program, upload=f"{notebook.id}+{digest(sorted(program.modules.items()))}")
    last = max(used.values(), key=lambda one: one.sequence)
    if last.clock == notebook.clock and last.sequence > notebook.sequence:
        label = replace(notebook.label, time=last.label.time, late=notebook.label.late or last.label.late)
        submission = replace(submission, label=label)
        if label != notebook.label:
            return submission.flagged(f"It uses {last}, which came after the notebook, and so sets the time.")
    if unordered := next((one for one in used.values() if one.clock != notebook.clock), None):
        return submission.flagged(f"It uses {unordered}, and nothing tells whether that came after the notebook.")
    return submission
