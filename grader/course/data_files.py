"""A lesson's data: the files in the folder `data` beside its notebook. Whatever runs the lesson finds them there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.course.lessons import Lesson
from grader.errors import UsageError

DATA_FOLDER = "data"
# A child's folder may hold four times as much, and must have room for the student's own files.
_MOST_MEGABYTES = 32
_MOST_FILES = 500
_BY_PRODUCTS = ("__pycache__",)


def lesson_data(lesson: Lesson) -> dict[str, bytes]:
    """The content of each file, by its path from the notebook's folder."""
    paths = data_paths(lesson.source_path.parent)
    too_large = sum(path.stat().st_size for path in paths.values()) > _MOST_MEGABYTES << 20
    if too_large or len(paths) > _MOST_FILES:
        raise UsageError(
            f"The data of {lesson.name} may be {_MOST_FILES} files at most, of {_MOST_MEGABYTES} MB in all."
        )
    return {name: path.read_bytes() for name, path in paths.items()}


def data_paths(notebooks_folder: Path) -> dict[str, Path]:
    """The data files beside a notebook, without hidden ones, by their paths from there."""
    paths = {}
    for path in sorted((notebooks_folder / DATA_FOLDER).rglob("*")):
        relative = path.relative_to(notebooks_folder)
        is_left_out = any(part.startswith(".") or part in _BY_PRODUCTS for part in relative.parts)
        if path.is_file() and not is_left_out:
            paths[relative.as_posix()] = path
    return paths


def working_folder(lesson: Lesson) -> Path | None:
    """Where a lesson's references and solutions must run in order to find its data. None if it has none."""
    folder = lesson.source_path.parent
    return folder if data_paths(folder) else None


@contextmanager
def inside(folder: Path | None) -> Iterator[None]:
    """A block in which this is the working folder, of every thread."""
    if folder is None:
        yield
        return
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
