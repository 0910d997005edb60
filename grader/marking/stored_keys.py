"""A lesson's hidden keys, kept in the graded folder.

Making them runs the exercises' files, whose libraries would take half the time of a second run.
"""

import json
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

from checker.backends import LIBRARIES
from checker.key import Key, LazyReadings, key_from, stored_form
from grader.course import PACKAGE, Course
from grader.course.data_files import data_paths
from grader.course.lessons import Lesson
from grader.util.files import checksum, digest, write_file

_MAKING_KEYS = threading.Lock()  # it redirects the process's output for a moment


class _Stored(TypedDict):
    """The file's contents."""

    stamp: str  # stands for all that the keys were made from
    version: str
    sections: dict[str, dict[str, str | None]]
    keys: dict[str, dict[str, Any]]  # each in its stored form, with the readings that are known so far


class StoredKeys:
    """The keys of a lesson's exercises, read from `folder` unless anything that they were made from has changed."""

    def __init__(self, course: Course, lesson: Lesson, folder: Path) -> None:
        self._course = course
        self._lesson = lesson
        self._path = folder / f"{lesson.name}.json"
        self._surroundings = _digest_of_surroundings(course, lesson)
        # Which file defines which exercise is not known until they have run, so any change makes the keys anew.
        exercise_files = [path for path in course.exercise_folder.glob("*") if path.is_file()]
        self._stamp = digest(self._surroundings, sorted(map(checksum, exercise_files)))
        self._stored = self._read() or self._make()

        # It stands for all that the lesson's marks depend on, besides a student's code and the limits.
        self.version = self._stored["version"]
        self.sections = self._stored["sections"]  # the heading that explains each mistake, by exercise and mistake
        self.keys = {name: self._key(name, fields) for name, fields in self._stored["keys"].items()}

    def save(self) -> None:
        """Write the keys, with every reading of a wrong answer that has been asked for so far."""
        write_file(self._path, json.dumps(self._stored))

    def _read(self) -> _Stored | None:
        with suppress(OSError, ValueError):
            stored = json.loads(self._path.read_bytes())
            if stored.get("stamp") == self._stamp:
                return stored
        return None

    def _make(self) -> _Stored:
        keys = [self._course.hidden_key(name) for name in self._lesson.exercises]
        checksums = set()
        sections = {}
        for key in keys:
            exercise, path = self._course.exercises[key.name]
            checksums.add(checksum(path))
            sections[key.name] = {mistake.name: mistake.section for mistake in exercise.mistakes}
        return _Stored(
            stamp=self._stamp,
            version=digest(self._surroundings, sorted(checksums), [key.cases for key in keys]),
            sections=sections,
            keys={key.name: stored_form(key, store_readings=_known_readings) for key in keys},
        )

    def _key(self, name: str, fields: dict[str, Any]) -> Key:
        """A key whose missing readings are worked out on demand, and added to what will be saved."""

        def work_out(wrong_answer: int, case: int) -> Any:
            with _MAKING_KEYS:
                return self._course.hidden_key(name).wrong_answers[wrong_answer].readings[case]

        wrong_answers = []
        for number, (mistakes, known) in enumerate(fields["suspects"]):
            readings = LazyReadings(partial(work_out, number), count=len(fields["cases"]), known=known)
            wrong_answers.append((mistakes, readings))
        return key_from({**fields, "suspects": wrong_answers})


def _known_readings(readings: Sequence[Any]) -> dict[str, Any]:
    """Those of a wrong answer's readings that were worked out with the key, by the case's number."""
    return {} if isinstance(readings, LazyReadings) else {str(case): reading for case, reading in enumerate(readings)}


def _digest_of_surroundings(course: Course, lesson: Lesson) -> str:
    """A digest of all but the exercises that a verdict depends on, so that none outlives a corrected judge."""
    packages = (PACKAGE, *course.students_packages().values())
    return digest(
        [source_checksums(package) for package in packages],
        _library_versions(),
        course.manifest.grading,
        checksum(lesson.source_path),
        checksum(lesson.release_path),
        sorted(lesson.released_cells.items()),
        {name: checksum(path) for name, path in data_paths(lesson.source_path.parent).items()},
    )


def source_checksums(package: Path) -> list[str]:
    """The checksums of a package's source files, without a course that is bundled in it."""
    paths = [path for path in package.rglob("*.py") if not path.is_relative_to(package / "bundled")]
    return sorted(map(checksum, paths))


@cache
def _library_versions() -> dict[str, str]:
    """Python's version, and that of each library with a back end. No library is imported for it."""
    versions = {"python": sys.version}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
