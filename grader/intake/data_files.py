"""The data files that came with a notebook, and that its code may read.

A program gets only those that it refers to, so that students with the same code go on sharing one run.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake import limits
from grader.intake.companions import dated_by, oldest_first
from grader.intake.file_references import References, touches_files
from grader.intake.names import base_name, without_copy_number
from grader.intake.values import File, Submission, Upload
from grader.lms import SYSTEMS
from grader.util.files import digest

ByPath = dict[PurePosixPath, Upload]  # the latest version of each file, by its path from the notebook

_MAX_OFFERED = 2 * limits.DATA_FILES  # so that some that are withheld are still named
_MAX_PATH_PARTS = 8
_SAFE_PART = re.compile(r'(?!\.\.$)[^\\/:*?"<>|]{1,100}')


def within_limits(files: Sequence[File]) -> list[File]:
    """One sender's files, less the bytes of the data files that are too many. Those beside some work stay first."""
    homes = {file.parts[:-1] for file in files if file.works}
    with_data = [file for file in files if file.data is not None]
    with_data.sort(key=lambda file: (file.parts[:-1] not in homes, len(file.data or b""), file.parts))
    kept = set()
    size = 0
    for file in with_data[: limits.DATA_FILES]:
        size += len(file.data or b"")
        if size <= limits.DATA_BYTES:
            kept.add(file.parts)
    return [file if file.data is None or file.parts in kept else replace(file, data=None) for file in files]


def with_data_files(
    submission: Submission,
    notebook: Upload,
    sent: Sequence[Upload],
    by_products: Sequence[str],
    provided_code: Sequence[str] = (),
) -> Submission:
    """The submission, with the latest version of each data file that its code, or the `provided_code`, may read."""
    candidates = [upload for upload in sent if _is_students_data(upload, by_products)]
    program = submission.program
    code = "\n".join([*program.cells, *program.modules.values(), *provided_code]) if candidates else ""
    if not touches_files(code):
        return submission
    reached = _reached(References(code), notebook, oldest_first(candidates))
    if not reached:
        return submission

    files = {}
    withheld = []
    used = []
    for path, upload in sorted(reached.items()):
        is_also_a_folder = any(path in other.parents for other in reached)
        if upload.file.data is None or is_also_a_folder or not _is_safe(path):
            withheld.append(str(path))
        else:
            files[str(path)] = upload.file.data
            used.append(upload)
    submission = replace(submission, program=replace(program, files=files, withheld=tuple(withheld)))
    if not used:
        return submission
    submission = replace(submission, upload=f"{submission.upload}+{digest(sorted(files.items()))}")
    return dated_by(submission, notebook, used)


def _is_students_data(upload: Upload, by_products: Sequence[str]) -> bool:
    """Whether a file is data that neither an LMS nor running a lesson made."""
    if not upload.file.is_data:
        return False
    system = SYSTEMS.get(upload.label.system)
    if system and system.is_receipt(upload.label, upload.file.head):
        return False
    return without_copy_number(base_name(upload.name)) not in by_products


def _reached(references: References, notebook: Upload, candidates: Sequence[Upload]) -> ByPath:
    """The files that the code refers to, and those that they name in turn. Of very many, those whose bytes we hold."""
    for upload in _latest(references, notebook, candidates).values():
        references.add((upload.file.data or b"")[: limits.DATA_SEARCHED_BYTES].decode(errors="replace"))
    reached = _latest(references, notebook, candidates)
    kept_first = sorted(reached, key=lambda path: (reached[path].file.data is None, path))
    return {path: reached[path] for path in kept_first[:_MAX_OFFERED]}


def _latest(references: References, notebook: Upload, candidates: Sequence[Upload]) -> ByPath:
    """The last of the candidates for each path. One that had to be moved there must have come later to count."""
    home = PurePosixPath(notebook.name).parent
    latest: ByPath = {}
    moved: ByPath = {}
    names_sent = {upload.name for upload in candidates}
    for upload in candidates:
        path = PurePosixPath(upload.name)
        path = path.with_name(_name_as_written(upload, references, names_sent))
        if path.is_relative_to(home) and references.reach(path.relative_to(home)):
            latest[path.relative_to(home)] = upload
        for expected in _expected_at(path, references, is_at_home=path.is_relative_to(home)):
            moved[expected] = upload
    for path, upload in moved.items():
        if path not in latest or upload.sequence > latest[path].sequence:
            latest[path] = upload
    return latest


def _name_as_written(upload: Upload, references: References, names_sent: set[str]) -> str:
    """A file's name on the student's machine. `part-1.csv` may be a copy of `part.csv`, or a name in its own right."""
    name = base_name(upload.name)
    original = without_copy_number(name) or name
    is_numbered_by_the_lms = bool(upload.label.order) and name == upload.name and original in names_sent
    is_a_copy = references.names(original) or is_numbered_by_the_lms
    return original if is_a_copy and not references.names(name) else name


def _expected_at(path: PurePosixPath, references: References, *, is_at_home: bool) -> Iterator[PurePosixPath]:
    """Where else the code may look for a file. An LMS drops its folder, and zipping the notebook alone adds one."""
    for written in references.named(path.name):
        if _is_safe(written):
            yield written
    came_beside_the_notebooks_zip = not is_at_home and len(path.parts) == 1
    if came_beside_the_notebooks_zip and references.reach(path):
        yield path


def _is_safe(path: PurePosixPath) -> bool:
    """Whether a path stays below the notebook's folder, and could be a file's on any system."""
    return len(path.parts) <= _MAX_PATH_PARTS and all(_SAFE_PART.fullmatch(part) for part in path.parts)
