"""An ordinary nbgrader course, which is read and never written to."""

import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from grader.course.conversion import CONFIG, Conversion, ConvertedAssignment, convert
from grader.course.imports import Import, imports_in, place_of
from grader.course.joined import JoinedLesson, join
from grader.course.manifest import Manifest
from grader.course.outline import Outline
from grader.errors import UsageError

_GRADED_FOLDERS_FILE = "cbow.json"  # such a folder is laid out like a course, and is none
_MOVES_THE_SOURCE = re.compile(r"^[^#\n]*\b(source_directory|directory_structure)\b", re.M)
_USES_OUR_TESTS = re.compile(r"^from grader import hidden_test$", re.M)


@dataclass(frozen=True)
class NbgraderCourse:
    """A folder with source/, and perhaps a config. Each assignment is a lesson."""

    root: Path
    _finished: dict[str, tuple[ConvertedAssignment, JoinedLesson]] = field(
        default_factory=dict, compare=False, repr=False
    )

    @cached_property
    def conversion(self) -> Conversion:
        return convert(self.root)

    @cached_property
    def manifest(self) -> Manifest:
        course_id = self.conversion.course_id or self.root.name
        return Manifest(id=course_id, title=course_id)

    @cached_property
    def lessons(self) -> dict[str, JoinedLesson]:
        """Every assignment, well enough to recognise it. Only `lesson` gives one that is fit to grade."""
        return {assignment.name: join(assignment) for assignment in self.conversion.assignments}

    @cached_property
    def outlines(self) -> list[Outline]:
        outlines = []
        for name, lesson in self.lessons.items():
            assignment = self.assignment(name)
            overwritten = [path for path in assignment.files if path not in assignment.students_own]
            outlines.append(replace(lesson.outline, handed_out=tuple(overwritten), provided_code=self.code_of(name)))
        return outlines

    @property
    def notes(self) -> list[str]:
        """A note on each notebook of the source that cannot be read, whichever assignment is being graded."""
        return [
            f"{assignment.name}/{notebook.name}.ipynb in the course is damaged, so its copies may pass for another."
            for assignment in self.conversion.assignments
            for notebook in assignment.notebooks
            if notebook.is_damaged
        ]

    def assignment(self, name: str) -> ConvertedAssignment:
        """The assignment with this name, in any letter case."""
        by_name = {assignment.name: assignment for assignment in self.conversion.assignments}
        by_folded_name = {known.casefold(): assignment for known, assignment in by_name.items()}
        found = by_name.get(name) or by_folded_name.get(name.casefold())
        if not found:
            raise UsageError(f"There is no assignment {name} in {self.root}. It has {', '.join(by_name)}.")
        return found

    def lesson(self, name: str) -> JoinedLesson:
        """An assignment with its AUTOTEST cells written. It refuses one that cannot be graded."""
        _, lesson = self._finish(name)
        _require_gradable(lesson)
        return lesson

    def released_files(self, name: str) -> dict[str, bytes]:
        """What students get of an assignment, by path."""
        assignment, _ = self._finish(name)
        files = {path: Path(assignment.folder, path).read_bytes() for path in assignment.files}
        for notebook in assignment.notebooks:
            files[f"{notebook.name}.ipynb"] = json.dumps(notebook.release, indent=1).encode()
        return files

    def _finish(self, name: str) -> tuple[ConvertedAssignment, JoinedLesson]:
        assignment = self.assignment(name)
        if assignment.name not in self._finished:
            _require_sound(assignment)
            if any(notebook.has_autotests for notebook in assignment.notebooks):
                (assignment,) = convert(self.root, with_autotests_of=assignment.name).assignments
                _require_sound(assignment)
            self._finished[assignment.name] = assignment, join(assignment)
        return self._finished[assignment.name]

    def code_of(self, name: str) -> tuple[str, ...]:
        """An assignment's code cells, and the modules that come with it."""
        assignment = self.assignment(name)
        cells = [cell["source"] for cell in self.lessons[name].source["cells"] if cell["cell_type"] == "code"]
        paths = [Path(assignment.folder, path) for path in assignment.files if path.endswith(".py")]
        return (*cells, *(path.read_text(encoding="utf-8", errors="replace") for path in paths if path.is_file()))

    def imports_of(self, name: str) -> list[Import]:
        """What an assignment imports from outside its own folder."""
        beside = {Path(path).parts[0].removesuffix(".py") for path in self.assignment(name).files}
        return [found for found in imports_in(self.code_of(name)) if found.package not in beside]

    def libraries(self) -> list[Path]:
        """Where the packages are that any assignment imports."""
        packages = {found.package for name in self.lessons for found in self.imports_of(name)}
        return sorted(filter(None, map(place_of, packages)))


def nbgrader_course_at(root: Path, *, was_chosen: bool) -> NbgraderCourse | None:
    """The nbgrader course whose top folder this is, if it is one.

    A config alone makes one of a folder that `was_chosen`. In a folder further up, it may be a server's or a user's.
    """
    if (root / _GRADED_FOLDERS_FILE).exists():
        return None
    config = root / CONFIG
    if config.is_file() and (was_chosen or _MOVES_THE_SOURCE.search(config.read_text(errors="replace"))):
        return NbgraderCourse(root)
    notebooks = (path for path in root.glob("source/*/*.ipynb") if path.is_file())
    return NbgraderCourse(root) if any(b'"nbgrader"' in path.read_bytes() for path in notebooks) else None


def _require_sound(assignment: ConvertedAssignment) -> None:
    if assignment.problem:
        raise UsageError(f"{assignment.name} cannot be graded. {assignment.problem.removesuffix('.')}.")


def _require_gradable(lesson: JoinedLesson) -> None:
    if not lesson.tests and not lesson.questions:
        raise UsageError(f"{lesson.name} cannot be graded: none of its cells carries marks.")
    if any(_USES_OUR_TESTS.search(test.source) for test in lesson.tests):
        raise UsageError(
            f"{lesson.name} calls `hidden_test`, and so belongs to a course with a course.toml. "
            "Give that course with --course, or run cbow outside this one."
        )
