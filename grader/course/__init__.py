"""Where a course's parts are: in a checkout, in a folder from `cbow init`, or inside the installed package."""

import os
import runpy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from checker.key import Key
from grader.course.lessons import Item, Lesson
from grader.course.outline import Outline
from grader.errors import UsageError

if TYPE_CHECKING:
    from grader.authoring import Exercise

PACKAGE = Path(__file__).resolve().parents[1]
CHECKER = PACKAGE.with_name("checker")
COURSEKIT = PACKAGE.with_name("coursekit")
START_PAGE = "start_here.ipynb"
SAVED_VECTORS = "my_vectors.txt"  # left beside lesson 8 by running it, and never handed out


@dataclass(frozen=True)
class Course:
    root: Path
    exercise_folder: Path
    key_folder: Path
    editable: bool = True
    _keys: dict[str, Key] = field(default_factory=dict, compare=False)

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        names = sorted(path.name for path in (self.root / "solutions").iterdir() if path.is_dir())
        return {
            name: Lesson(name, *(self.root / part / name / f"{name}.ipynb" for part in ("solutions", "notebooks")))
            for name in names
            if (self.root / "solutions" / name / f"{name}.ipynb").is_file()
        }

    @property
    def outlines(self) -> list[Outline]:
        return [lesson.outline for lesson in self.lessons.values()]

    def lesson(self, name: str) -> Lesson:
        """By its name, or by its number."""
        for lesson in self.lessons.values():
            if name == lesson.name or name.zfill(2) == lesson.name.partition("_")[0]:
                return lesson
        raise UsageError(f"There is no lesson {name}. The lessons are {', '.join(self.lessons)}.")

    def test_of(self, exercise: str) -> tuple[Lesson, Item]:
        for lesson in self.lessons.values():
            for test in lesson.tests:
                if test.exercise == exercise:
                    return lesson, test
        raise UsageError(f"No saved lesson has a test cell for {exercise}.")

    @cached_property
    def seed(self) -> object:
        return _run(self.exercise_folder / "term.py").get("SEED", 0)

    @cached_property
    def exercises(self) -> dict[str, tuple["Exercise", Path]]:
        """Each exercise, and the file that defines it."""
        from grader.authoring import Exercise

        found: dict[str, tuple[Exercise, Path]] = {}
        for path in sorted(self.exercise_folder.glob("*.py")):
            for value in _run(path).values():
                if isinstance(value, Exercise):
                    if value.name in found:
                        raise UsageError(f"{value.name} is defined in {found[value.name][1]} and in {path}.")
                    found[value.name] = value, path
        return found

    def exercise(self, name: str) -> "Exercise":
        if name not in self.exercises:
            raise UsageError(f"No file in {self.exercise_folder} defines the exercise {name}.")
        return self.exercises[name][0]

    def hidden_key(self, name: str) -> Key:
        from grader.course.keys import make_key

        if name not in self._keys:
            self._keys[name] = make_key(self.exercise(name), str(self.seed))
        return self._keys[name]


def find_course() -> Course:
    """The course that CBOW_COURSE names, or that the working folder lies in, or else the installed one."""
    start = Path(os.environ.get("CBOW_COURSE") or ".").resolve()
    installed = Course(PACKAGE / "bundled", PACKAGE / "bundled" / "exercises", COURSEKIT / "keys", editable=False)
    return next(filter(None, map(course_at, (start, *start.parents, PACKAGE.parent))), installed)


def course_at(root: Path) -> Course | None:
    for exercises in (root / "exercises", root / "grader" / "exercises"):
        if (root / "solutions").is_dir() and (exercises / "term.py").is_file():
            return Course(root, exercises, root / "coursekit" / "keys")
    return None


def _run(path: Path) -> dict[str, object]:
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise UsageError(f"{path} does not run: {type(error).__name__}: {error}") from error
