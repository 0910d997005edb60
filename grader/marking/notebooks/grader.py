"""Run the submissions of one nbgrader assignment."""

import hashlib
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from grader.assignment import Limits
from grader.course import PACKAGE
from grader.course.conversion import Rules
from grader.course.imports import Import, is_installed
from grader.course.joined import JoinedLesson
from grader.course.nbgrader_course import NbgraderCourse
from grader.execution.kernels import NotebookRun, Workplace, run_notebooks
from grader.execution.launchers import Launcher
from grader.execution.protocol import KernelJob
from grader.intake.values import Program
from grader.marking.notebooks.arranging import ArrangedCell, arrange, as_file
from grader.marking.notebooks.doubts import Baseline
from grader.marking.notebooks.verdicts import ProgramJudge, Standard
from grader.marking.results import Judged
from grader.marking.stored_keys import source_checksums
from grader.ranges import TIME_LIMIT
from grader.util.files import as_bytes, checksum, digest

_SPARE_LIMITS = 7  # a submission has a time limit for each of the source's code cells, and these
_NEVER_LOADED = ("antigravity", "this")  # importing one does something
_SEED_DIGITS = 7


@dataclass(frozen=True)
class NotebookGrader:
    """What marks the code of one nbgrader assignment. Threads may share it."""

    lesson: JoinedLesson
    rules: Rules
    limits: Limits
    course_files: Mapping[str, Path]  # by path; they take the place of a student's
    students_own: Mapping[str, Path]  # as they were handed out
    imports: Sequence[Import]
    version: str  # stands for all of the above, and for this environment
    seed: int
    # What the rehearsal found.
    may_start_processes: bool = False
    baseline: Baseline = Baseline()

    def fingerprint(self, program: Program) -> str:
        """A digest of all that the program's verdicts depend on."""
        data = [(path, hashlib.sha256(content).hexdigest()) for path, content in sorted(program.files.items())]
        code = [program.copies, sorted(program.modules.items())]
        return digest(self.version, self.may_start_processes, self.baseline, *code, *data, *sorted(program.withheld))

    def warm_up_for(self, programs: Collection[Program]) -> list[str]:
        """The code that loads what the source imports. What only a student imports is never loaded unconfined."""
        return [found.statement for found in self.imports if found.package not in _NEVER_LOADED]

    def mark(self, launcher: Launcher, program: Program) -> Judged:
        copies = {copy.notebook: copy for copy in program.copies}
        notebooks = {name: slots for name, slots in self.lesson.notebooks.items() if name in copies}
        arranged = [arrange(slots, copies[name], self.rules.skip_tag) for name, slots in notebooks.items()]

        files = {f"{name}.ipynb": as_file(slots, copies[name]) for name, slots in notebooks.items()}
        files |= {path: as_bytes(source) for path, source in program.modules.items()}
        workplace = Workplace(self.course_files, students_files={**program.files, **files})
        jobs = {index: self._job(cells, program) for index, cells in enumerate(_cells_to_run(arranged)) if cells}
        code_cells = sum(cell.kind == "code" for cell in self.lesson.outline.cells)
        seconds = self.limits.seconds * (code_cells + _SPARE_LIMITS)
        runs = run_notebooks(launcher, list(jobs.values()), workplace, self.limits, seconds=seconds)
        run_of = dict(zip(jobs, runs, strict=True))

        judge = ProgramJudge(Standard(self.lesson, self.limits, self.rules.ignored_stderr, self.baseline), program)
        for index, cells in enumerate(arranged):
            judge.add(cells, run_of.get(index, NotebookRun()))
        return judge.judged()

    def _job(self, cells: Sequence[ArrangedCell], program: Program) -> KernelJob:
        return KernelJob(
            [cell.for_kernel for cell in cells],
            folder=self.lesson.name,
            seconds=self.limits.seconds,
            memory_bytes=self.limits.megabytes << 20,
            seed=self.seed,
            may_start_processes=self.may_start_processes,
            files_are_withheld=bool(program.withheld),
        )


def notebook_grader(course: NbgraderCourse, name: str, limits: Limits, *, overrules_timeout: bool) -> NotebookGrader:
    """The grader of an assignment. The config's time-out holds, unless `overrules_timeout`."""
    lesson = course.lesson(name)
    assignment = course.assignment(name)
    rules = course.conversion.rules
    if not overrules_timeout:
        limits = replace(limits, seconds=rules.seconds or float(TIME_LIMIT.most))
    files = {path: Path(assignment.folder, path) for path in assignment.files}
    files = {path: original for path, original in files.items() if original.is_file()}  # a link may lead nowhere
    imports = course.imports_of(lesson.name)
    version = digest(
        source_checksums(PACKAGE),
        _environment(),
        [is_installed(found.package) for found in imports],
        lesson.copies(),
        [(path, checksum(original)) for path, original in files.items()],
        list(assignment.students_own),
        rules,
        limits,
    )
    return NotebookGrader(
        lesson,
        rules,
        limits,
        course_files={path: files[path] for path in files if path not in assignment.students_own},
        students_own={path: files[path] for path in files if path in assignment.students_own},
        imports=imports,
        version=version,
        seed=int(digest(lesson.name)[:_SEED_DIGITS], 16),
    )


def _cells_to_run(notebooks: Sequence[list[ArrangedCell]]) -> list[list[ArrangedCell]]:
    """The notebooks, less whatever comes after the last cell that a mark depends on."""
    kept = [list(cells) for cells in notebooks]
    for cells in reversed(kept):
        while cells and not cells[-1].matters:
            cells.pop()
        if cells:
            break
    return kept


@cache
def _environment() -> list[str]:
    """Python's version, and that of every installed package, by the names of their folders."""
    installed = [path.name for folder in sys.path if folder for path in Path(folder).glob("*.dist-info")]
    return [sys.version, *sorted(set(installed))]
