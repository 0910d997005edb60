"""The job that a child gets for one submission of a lesson."""

import re
from collections.abc import Mapping, Sequence

from checker.key import Key
from checker.outcome import Task
from grader.assignment import Limits
from grader.course.data_files import lesson_data
from grader.course.lessons import Lesson
from grader.execution.protocol import Job, PlainTest, ProvidedCell
from grader.intake.values import Program
from grader.marking.data_files import data_files_of
from grader.marking.harnesses import harnesses_of

_CHECK = re.compile(r"\bcheck\((\w+)\)")


class JobMaker:
    """The parts of a job that are the same for a whole class. `keys` are the hidden ones, by exercise."""

    def __init__(
        self, lesson: Lesson, keys: Mapping[str, Key], limits: Limits, expected_errors: Sequence[str] = ()
    ) -> None:
        self._expected_errors = expected_errors
        self._lesson = lesson
        self._limits = limits
        self._data = lesson_data(lesson)
        self._skipped_cells = _skipped_cells(lesson)
        self._harnesses = harnesses_of(lesson)
        self._tasks: dict[str, Task | PlainTest] = {
            test.id: keys[test.exercise].task() if test.exercise else PlainTest(test.source) for test in lesson.tests
        }

    def job_for(self, program: Program) -> Job:
        provided = []
        for number, source in enumerate(program.cells):
            if source.strip() in self._skipped_cells or self._lesson.outline.earlier_id(source):
                grade_ids = self._skipped_cells.get(source.strip(), [])
                provided.append(ProvidedCell(number, tries=[*_CHECK.findall(source), *grade_ids]))
        data_files = data_files_of(program)
        return Job(
            setup=self._lesson.setup,
            code=program.cells,
            modules=program.modules,
            provided=provided,
            demos="\n".join(self._skipped_cells),
            harnesses=self._harnesses,
            tests=list(self._tasks),
            tasks=self._tasks,
            memory_bytes=self._limits.megabytes << 20,
            expected_errors=self._expected_errors,
            files=data_files.laid | self._data,  # the lesson's, whatever a student has under their names
            withheld=[path for path in data_files.withheld if path not in self._data],
        )


def _skipped_cells(lesson: Lesson) -> dict[str, list[str]]:
    """The text of each of the lesson's own demos, checks and tests, with the grade ids of the cells that have it."""
    sources = [
        (cell.source, cell.grade_id)
        for cell in lesson.outline.cells
        if cell.kind == "code" and cell.grade_id not in lesson.answer_cells
    ]
    sources += [(test.source, test.id) for test in lesson.tests]
    setup = {source.strip() for source in lesson.setup}
    skipped: dict[str, list[str]] = {}
    for source, grade_id in sources:
        if source.strip() not in setup:
            grade_ids = skipped.setdefault(source.strip(), [])
            if grade_id:
                grade_ids.append(grade_id)
    return skipped
