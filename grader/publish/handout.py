"""Copies of the course: the students' handout, a learner's working copy, and an instructor's own."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from grader.course import CHECKER, COURSEKIT, PACKAGE, START_PAGE, Course
from grader.course.lessons import Lesson
from grader.errors import UsageError
from grader.publish.single_file import single_file
from grader.publish.start_page import start_page
from grader.util.files import checksum, write_file

Files = dict[str, bytes]  # by path, with forward slashes

_TEMPLATES = PACKAGE / "publish" / "handout_files"
_RECEIPT = ".cbow-files.json"  # the checksum of each file as we wrote it
_CONFIG = '''"""Makes this folder an ordinary nbgrader course. Add settings of your own below."""

from grader.stock import configure_course

c = get_config()  # noqa: F821
configure_course(c, __file__)
'''


def write_handout(course: Course, folder: Path, names: Sequence[str]) -> list[Path]:
    """Returns the files that were left alone. Lessons that were handed out before stay on the start page."""
    chosen = {lesson.name for lesson in _to_hand_out(course, folder, names)}
    lessons = [one for name, one in course.lessons.items() if name in chosen or (folder / "notebooks" / name).is_dir()]
    files = {f"notebooks/{path}": data for path, data in _notebooks(lessons).items()}
    files |= coursekit_code() | _keys(course, lessons)
    files |= {template.name.removesuffix(".txt"): template.read_bytes() for template in _TEMPLATES.iterdir()}
    return _update(folder, files)


def write_single_files(course: Course, folder: Path, names: Sequence[str]) -> list[Path]:
    """Returns the files that were left alone."""
    project = (_TEMPLATES / "pyproject.toml.txt").read_text(encoding="utf-8")
    requirements = re.findall(r'^    "(.+)",$', project, re.M)
    files = {}
    for lesson in _to_hand_out(course, folder, names):
        kit = coursekit_code() | _keys(course, [lesson])
        files[f"{lesson.name}.ipynb"] = single_file(json.loads(_released(lesson)), kit, requirements)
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
    files |= read_files("exercises", course.exercise_folder.glob("*.[pj]*"), course.exercise_folder)
    return files | {"nbgrader_config.py": _CONFIG.encode()}


def read_files(prefix: str, paths: Iterable[Path], base: Path) -> Files:
    return {f"{prefix}/{path.relative_to(base).as_posix()}": path.read_bytes() for path in sorted(paths)}


def coursekit_code() -> Files:
    checker = read_files("checker", CHECKER.rglob("*.py"), CHECKER)
    return checker | read_files("coursekit", COURSEKIT.rglob("*.py"), COURSEKIT)


def _to_hand_out(course: Course, folder: Path, names: Sequence[str]) -> list[Lesson]:
    if (folder / "solutions").exists():
        raise UsageError(f"{folder} holds solutions. Give the handout a folder of its own.")
    return [course.lesson(name) for name in names or course.lessons]


def _released(lesson: Lesson) -> bytes:
    _ = lesson.outline  # refuses a lesson that has changed since it was built
    return lesson.release_path.read_bytes()


def _notebooks(lessons: Iterable[Lesson]) -> Files:
    lessons = list(lessons)
    files = {f"{lesson.name}/{lesson.name}.ipynb": _released(lesson) for lesson in lessons}
    return {**files, START_PAGE: start_page(lessons).encode()}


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
