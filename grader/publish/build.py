"""`cbow build`: from solutions/ and exercises/ to notebooks/ and the visible keys."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError

from checker.readings import same
from checker.trying import try_answer
from grader.course import START_PAGE, Course
from grader.course.keys import confusions, key_text, make_key
from grader.course.lessons import Item, Lesson, defined
from grader.errors import UsageError
from grader.execution.child.references import run_trusted
from grader.publish.start_page import start_page
from grader.util.files import write_file

# What `nbgrader generate_assignment` runs, without those that need a gradebook.
_PREPROCESSORS = (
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
    for problem in _problems(course):
        raise UsageError(f"Cannot build: {problem}.")

    wanted = _built_files(course)
    stale = [path for path, text in wanted.items() if not _is_current(path, text)]
    left_over = sorted(set(course.key_folder.glob("*.json")) - wanted.keys())
    if not check_only:
        for path in stale:
            write_file(path, wanted[path])
        for path in left_over:
            path.unlink()
    return stale + left_over


def _built_files(course: Course) -> dict[Path, str]:
    lessons = list(course.lessons.values())
    files = {lesson.release_path: _release(lesson) for lesson in lessons}
    files[course.root / "notebooks" / START_PAGE] = start_page(course.manifest, lessons)
    for name in course.exercises:
        key = make_key(course.exercise(name))
        for confusion in confusions(key):
            raise UsageError(f"Cannot build: {confusion}. Add a case that does.")
        files[course.key_folder / f"{name}.json"] = key_text(key)
    return files


def _problems(course: Course) -> Iterator[str]:
    """Each way in which the lessons and the exercises' files disagree, or would give something away."""
    tested: set[str] = set()
    for lesson in course.lessons.values():
        yield from _files_beside(lesson, course.manifest.by_products)
        for test in lesson.tests:
            if test.exercise:
                yield from _problems_of_test_cell(lesson, test, is_repeated=test.exercise in tested)
                yield from _problems_of_exercise(course, lesson, test.exercise)
                tested.add(test.exercise)
            elif test.id in course.exercises:
                yield f"the test cell {test.id} in {lesson.name} does not call hidden_test"
    for name in course.exercises.keys() - tested:
        yield f"the exercise {name} has no test cell in any lesson"


def _files_beside(lesson: Lesson, by_products: tuple[str, ...]) -> Iterator[str]:
    for path in lesson.source_path.parent.iterdir():
        is_ignored = path.name.startswith(".") or path.name in by_products
        if path != lesson.source_path and not is_ignored:
            yield f"{path} lies beside a lesson, and nbgrader would hand it to students as it is"


def _problems_of_test_cell(lesson: Lesson, test: Item, is_repeated: bool) -> Iterator[str]:
    name = test.exercise
    if name != test.id:
        yield f"the test cell for {name} in {lesson.name} has the id {test.id}, and needs the id {name}"
    if is_repeated:
        yield f"{name} has two test cells"
    if name not in lesson.cell_of:
        yield f"no answer cell in {lesson.name} defines {name}"


def _problems_of_exercise(course: Course, lesson: Lesson, name: str) -> Iterator[str]:
    for mistake in course.exercise(name).mistakes:
        if mistake.section and mistake.section not in lesson.headings:
            yield f'{mistake.name} points to "{mistake.section}", which is no heading of {lesson.name}'

    solutions = [source for source in lesson.answer_cells.values() if defined(source)]
    namespace = run_trusted([*lesson.setup, *solutions])
    verdict = try_answer(course.hidden_key(name), namespace.get(name))
    if not verdict.passed:
        title = verdict.blocks[0].text.removesuffix(".")
        yield f"the solution in {lesson.name} fails its own test ({title})"


def _release(lesson: Lesson) -> str:
    """The notebook that students get."""
    try:
        notebook = nbformat.read(lesson.source_path, as_version=4)
        resources: dict[str, Any] = {"nbgrader": {}}
        for preprocessor in _PREPROCESSORS:
            notebook, resources = preprocessor().preprocess(notebook, resources)
    except (RuntimeError, ValueError, ValidationError) as error:
        raise UsageError(f"Cannot build {lesson.name}: {str(error).splitlines()[0]}") from None
    return nbformat.writes(notebook) + "\n"


def _is_current(path: Path, text: str) -> bool:
    """Whether a built file has this content. A key is compared with a tolerance, since processors round differently."""
    try:
        old = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return False
    new = json.loads(text)
    is_a_key = path.suffix == ".json"
    return same(_as_lists(old), _as_lists(new)) if is_a_key else old == new


def _as_lists(value: Any) -> Any:
    """A JSON value with each object as a sorted list of pairs, which `same` can compare."""
    if isinstance(value, dict):
        return [[name, _as_lists(item)] for name, item in sorted(value.items())]
    return [_as_lists(item) for item in value] if isinstance(value, list) else value
