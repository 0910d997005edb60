"""A lesson's hidden keys, kept in the graded folder. Making them needs torch, which would be half of a second run."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from checker.key import Key, Readings, key_from, stored_form
from grader.course import CHECKER, COURSEKIT, PACKAGE, Course
from grader.course.lessons import Lesson
from grader.util.files import checksum, digest, package_file, write_file

_MAKING_KEYS = threading.Lock()  # it redirects the process's output for a moment


class StoredKeys:
    """`version` stands for all that the lesson's marks depend on, besides a student's code and the limits."""

    def __init__(self, course: Course, lesson: Lesson, folder: Path) -> None:
        self._course, self._path = course, folder / f"{lesson.name}.json"
        common = digest(_our_code(), checksum(lesson.source_path))
        # Which file defines which exercise is not known until they have run, so any change makes the keys anew.
        stamp = digest(common, sorted(checksum(path) for path in course.exercise_folder.iterdir() if path.is_file()))
        self._stored = self._read(stamp) or self._make(lesson.exercises, stamp, common)
        self.version: str = self._stored["version"]
        self.sections: dict[str, dict[str, str | None]] = self._stored["sections"]  # by exercise and mistake
        self.keys = {name: self._key(name, fields) for name, fields in self._stored["keys"].items()}

    def save(self) -> None:
        """With every reading of a mistake that has been asked for so far."""
        write_file(self._path, json.dumps(self._stored))

    def _read(self, stamp: str) -> dict[str, Any] | None:
        with suppress(OSError, ValueError):
            if (stored := json.loads(self._path.read_bytes())).get("stamp") == stamp:
                return stored
        return None

    def _make(self, names: Sequence[str], stamp: str, common: str) -> dict[str, Any]:
        course = self._course
        keys = [course.hidden_key(name) for name in names]
        own_files = sorted({checksum(course.exercises[name][1]) for name in names})
        return {
            "stamp": stamp,
            "version": digest(common, own_files, [key.cases for key in keys]),
            "sections": {name: {one.name: one.section for one in course.exercise(name).mistakes} for name in names},
            "keys": {
                key.name: {**stored_form(key), "suspects": [[one.mistakes, {}] for one in key.wrong_answers]}
                for key in keys
            },
        }

    def _key(self, name: str, fields: dict[str, Any]) -> Key:
        def work_out(suspect: int, case: int) -> Any:
            with _MAKING_KEYS:
                return self._course.hidden_key(name).wrong_answers[suspect].readings[case]

        suspects = [
            (names, Readings(partial(work_out, number), len(fields["cases"]), known))
            for number, (names, known) in enumerate(fields["suspects"])
        ]
        return key_from({**fields, "suspects": suspects})


@cache
def _our_code() -> list[str]:
    """Every source file, so that no verdict outlives a mended judge. A course's exercises are hashed apart."""
    sources = (path for package in (CHECKER, COURSEKIT, PACKAGE) for path in package.rglob("*.py"))
    ours = [path for path in sources if not path.is_relative_to(PACKAGE / "bundled")]
    return sorted(map(checksum, [*ours, package_file("torch", "version.py")]))
