"""`cbow build`: from solutions/ to notebooks/ and the visible keys."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError

from checker.readings import same
from checker.trial import try_answer
from grader.course import SAVED_VECTORS, START_PAGE, Course
from grader.course.keys import confusions, key_text, make_key
from grader.course.lessons import Lesson, defined
from grader.errors import UsageError
from grader.execution.child.references import run_trusted
from grader.publish.start_page import start_page
from grader.util.files import write_file

# What `nbgrader generate_assignment` runs, without the steps that need a gradebook.
_RELEASE = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.CheckCellMetadata,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
    preprocessors.CheckCellMetadata,
)


def build(course: Course, check_only: bool) -> list[Path]:
    """Bring the built files up to date, and return those that were stale."""
    if not course.editable and not check_only:
        raise UsageError("There is no course here to build. Make one with `cbow init DIR`, and go into it.")
    if problem := next(_disagreements(course), None):
        raise UsageError(f"Cannot build: {problem}.")

    wanted = {lesson.release_path: _release(lesson) for lesson in course.lessons.values()}
    wanted[course.root / "notebooks" / START_PAGE] = start_page(course.lessons.values())
    for name, (exercise, _) in course.exercises.items():
        key = make_key(exercise)
        if problem := next(confusions(key), None):
            raise UsageError(f"Cannot build: {problem}. Add a case that does.")
        wanted[course.key_folder / f"{name}.json"] = key_text(key)

    stale = [path for path, text in wanted.items() if not _is_current(path, text)]
    left_over = sorted(set(course.key_folder.glob("*.json")) - wanted.keys())
    if not check_only:
        for path in stale:
            write_file(path, wanted[path])
        for path in left_over:
            path.unlink()
    return stale + left_over


def _disagreements(course: Course) -> Iterator[str]:
    tested: set[str] = set()
    for lesson in course.lessons.values():
        beside = (path for path in lesson.source_path.parent.iterdir() if path != lesson.source_path)
        for path in (path for path in beside if not path.name.startswith(".") and path.name != SAVED_VECTORS):
            yield f"{path} lies beside a lesson, and nbgrader would hand it to students as it is"
        for test in lesson.tests:
            if (name := test.exercise) is None:
                if test.id in course.exercises:
                    yield f"the test cell {test.id} in {lesson.name} does not call hidden_test"
                continue
            if name != test.id:
                yield f"the test cell for {name} in {lesson.name} has the id {test.id}, and needs the id {name}"
            if name in tested:
                yield f"{name} has two test cells"
            tested.add(name)
            if name not in lesson.cell_of:
                yield f"no answer cell in {lesson.name} defines {name}"
            for mistake in course.exercise(name).mistakes:
                if mistake.section and mistake.section not in lesson.headings:
                    yield f'{mistake.name} points to "{mistake.section}", which is no heading of {lesson.name}'
            yield from _solution_faults(course, lesson, name)
    for name in course.exercises.keys() - tested:
        yield f"the exercise {name} has no test cell in any lesson"


def _solution_faults(course: Course, lesson: Lesson, name: str) -> Iterator[str]:
    cells = filter(defined, lesson.answer_cells.values())
    namespace = run_trusted([*lesson.setup, *cells])
    if not (verdict := try_answer(course.hidden_key(name), namespace.get(name))).passed:
        yield f"the solution in {lesson.name} fails its own test ({verdict.message.splitlines()[0][:-1]})"


def _release(lesson: Lesson) -> str:
    try:
        notebook = nbformat.read(lesson.source_path, as_version=4)
        resources: dict[str, Any] = {"nbgrader": {}}
        for step in _RELEASE:
            notebook, resources = step().preprocess(notebook, resources)
    except (RuntimeError, ValueError, ValidationError) as error:
        raise UsageError(f"Cannot build {lesson.name}: {str(error).splitlines()[0]}") from None
    return nbformat.writes(notebook) + "\n"


def _is_current(path: Path, text: str) -> bool:
    """Processors differ in a number's last digits, so a key is compared with a tolerance."""
    try:
        old, new = json.loads(path.read_bytes()), json.loads(text)
    except (OSError, ValueError):
        return False
    return same(_as_lists(old), _as_lists(new)) if path.suffix == ".json" else old == new


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return [[name, _as_lists(item)] for name, item in sorted(value.items())]
    return [_as_lists(item) for item in value] if isinstance(value, list) else value
