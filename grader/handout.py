"""Copies of the course: the students' handout, a learner's working copy, and an instructor's own."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from coursekit._files import checksum, write_file
from grader.course import COURSEKIT, PACKAGE, START_PAGE, Course
from grader.errors import UsageError
from grader.lessons import Lesson
from grader.start_page import start_page

Files = dict[str, bytes]  # by path, with forward slashes

_RECEIPT = ".cbow-files.json"  # the checksum of each file as we wrote it
_CONFIG = '''"""Makes this folder an ordinary nbgrader course. Add settings of your own below."""

from grader.stock import configure_course

c = get_config()  # noqa: F821
configure_course(c, __file__)
'''


def write_handout(course: Course, folder: Path, names: Sequence[str]) -> list[Path]:
    """Returns the files that were left alone. Lessons that were handed out before stay on the start page."""
    if (folder / "solutions").exists():
        raise UsageError(f"{folder} holds solutions. Give the handout a folder of its own.")
    chosen = {course.lesson(name).name for name in names} or set(course.lessons)
    lessons = [one for name, one in course.lessons.items() if name in chosen or (folder / "notebooks" / name).is_dir()]
    files = {f"notebooks/{path}": data for path, data in _notebooks(lessons).items()}
    files |= read_files("coursekit", COURSEKIT.rglob("*.py"), COURSEKIT) | _keys(course, lessons)
    for template in (PACKAGE / "handout_files").iterdir():
        files[template.name.removesuffix(".txt")] = template.read_bytes()
    return _update(folder, files)


def working_copy(course: Course) -> Path:
    """Apart from notebooks/, which `cbow build` and `git pull` rewrite."""
    folder = (course.root if Path.cwd().is_relative_to(course.root) else Path.cwd()) / "my_lessons"
    if (Path.cwd() / _RECEIPT).exists() and (Path.cwd() / START_PAGE).exists():
        folder = Path.cwd()
    _update(folder, _notebooks(course.lessons.values()))
    return folder


def copy_course(course: Course, folder: Path) -> None:
    if folder.is_file() or folder.exists() and any(path.name != ".git" for path in folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give a new folder.")
    for path, data in course_files(course, course.lessons.values()).items():
        write_file(folder / path, data)


def course_files(course: Course, lessons: Iterable[Lesson]) -> Files:
    lessons = list(lessons)
    files = {f"notebooks/{path}": data for path, data in _notebooks(lessons).items()} | _keys(course, lessons)
    files |= {f"solutions/{one.name}/{one.name}.ipynb": one.source_path.read_bytes() for one in lessons}
    files |= read_files("grader/exercises", course.exercise_folder.glob("*.py"), course.exercise_folder)
    return files | {"nbgrader_config.py": _CONFIG.encode()}


def read_files(prefix: str, paths: Iterable[Path], base: Path) -> Files:
    return {f"{prefix}/{path.relative_to(base).as_posix()}": path.read_bytes() for path in sorted(paths)}


def _notebooks(lessons: Iterable[Lesson]) -> Files:
    built = [lesson for lesson in lessons if lesson.outline]
    files = {f"{lesson.name}/{lesson.name}.ipynb": lesson.release_path.read_bytes() for lesson in built}
    return {**files, START_PAGE: start_page(built).encode()}


def _keys(course: Course, lessons: Iterable[Lesson]) -> Files:
    paths = (course.key_folder / f"{name}.json" for lesson in lessons for name in lesson.exercises)
    return read_files("coursekit/keys", paths, course.key_folder)


def _update(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write what is new, and replace only what is still as we wrote it."""
    try:
        written = dict(json.loads((folder / _RECEIPT).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        written = {}
    kept = []
    for name, data in files.items():
        path, new = folder / name, hashlib.sha256(data).hexdigest()
        if not path.exists() or checksum(path) in (new, written.get(name)):
            write_file(path, data)
            written[name] = new
        else:
            kept.append(path)
    write_file(folder / _RECEIPT, json.dumps(written, indent=1))
    return kept
