"""Grade an assignment's own solution and its blank before the class, and say what is wrong with either."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from grader.course.imports import is_installed
from grader.course.lessons import Item
from grader.course.outline import Cell
from grader.intake.copies import read_copy
from grader.intake.documents import Document
from grader.intake.values import Program
from grader.marking.notebooks.doubts import Baseline, on_odd_value
from grader.marking.notebooks.grader import NotebookGrader
from grader.marking.pool import Unmarked
from grader.marking.results import Judged, Observed

_TESTS_LISTED = 5  # the rest are counted

Judge = Callable[[Sequence[Unmarked]], Sequence[Judged]]


@dataclass(frozen=True)
class Rehearsal:
    """What the solution and the blank showed."""

    grader: NotebookGrader  # for the class
    faults: Sequence[str]  # each may make marks wrong
    remarks: Sequence[str]  # on where grading differs from stock nbgrader's


def rehearse(grader: NotebookGrader, judge: Judge) -> Rehearsal:
    """Students' code may start processes only if the solution cannot do without."""
    solution, blank = _judge_both(grader, judge)
    if _needs_processes(grader, solution):
        grader = replace(grader, may_start_processes=True)
        solution, blank = _judge_both(grader, judge)

    tests = grader.lesson.tests
    failed = _failed_tests(grader, solution)
    faults = [
        *_on_missing_packages(grader, _observed(solution)),
        *_on_the_solution(grader, solution, failed),
        *_on_the_blank(grader, blank),
    ]
    odd_values = _observed(solution).odd_values
    for test in tests:
        if test.id in odd_values and test.points:
            faults.append(f"In the solution of {grader.lesson.name}, {on_odd_value(test, odd_values[test.id])}")

    baseline = Baseline(
        failed=[test.id for test in failed],
        odd_values=dict(odd_values),
        denials=sorted({*_observed(solution).denials, *_observed(blank).denials}),
    )
    return Rehearsal(replace(grader, baseline=baseline), faults, remarks=list(_remarks(grader)))


def _judge_both(grader: NotebookGrader, judge: Judge) -> Sequence[Judged]:
    lesson = grader.lesson
    blank = {name: tuple(slot.cell for slot in slots) for name, slots in lesson.notebooks.items()}
    return judge(
        [
            Unmarked(grader, _program_of(grader, lesson.solution), student=f"the solution of {lesson.name}"),
            Unmarked(grader, _program_of(grader, blank), student=f"the blank of {lesson.name}"),
        ]
    )


def _program_of(grader: NotebookGrader, notebooks: Mapping[str, tuple[Cell, ...]]) -> Program:
    lesson = grader.lesson
    works = [read_copy(lesson.name, name, lesson.notebooks[name], Document(cells)) for name, cells in notebooks.items()]
    return Program(
        cells=tuple(source for work in works for source in work.code),
        files={path: original.read_bytes() for path, original in grader.students_own.items()},
        copies=tuple(work.copy for work in works if work.copy),
    )


def _observed(judged: Judged) -> Observed:
    return judged.observed or Observed()


def _failed_tests(grader: NotebookGrader, judged: Judged) -> list[Item]:
    return [test for test in grader.lesson.tests if judged.results[test.id].score < test.points]


def _needs_processes(grader: NotebookGrader, solution: Judged) -> bool:
    observed = _observed(solution)
    loses_marks = bool(_failed_tests(grader, solution))
    return observed.marker_needs_a_process or (observed.wanted_a_process and loses_marks)


def _on_missing_packages(grader: NotebookGrader, solution: Observed) -> Iterator[str]:
    """A cell stops at its first missing package, so the others that the source imports are named with it."""
    if not solution.missing_modules:
        return
    missing = {
        *solution.missing_modules,
        *(found.package for found in grader.imports if not is_installed(found.package)),
    }
    yield (
        f"{grader.lesson.name} imports {', '.join(sorted(missing))}, which the environment that runs cbow lacks. "
        "Install what is missing there, and grade again."
    )


def _on_the_solution(grader: NotebookGrader, solution: Judged, failed: Sequence[Item]) -> Iterator[str]:
    if not failed:
        return
    causes = []
    for test in failed:
        result = solution.results[test.id]
        last_line = result.detail.rpartition("\n")[2]
        causes.append(f"{test.id} ({last_line or result.cause or result.message})")
    yield (
        f"The solution of {grader.lesson.name} earns only {_total(grader, solution)} automatic marks here. "
        f"It loses marks in {_listed(causes)}. Whoever tried those tests and loses marks there is flagged."
    )


def _on_the_blank(grader: NotebookGrader, blank: Judged) -> Iterator[str]:
    earning = [name for name, result in blank.results.items() if result.score]
    if earning:
        yield (
            f"A blank {grader.lesson.name}, as it is handed out, earns {_total(grader, blank)} automatic marks: "
            f"in {_listed(earning)}."
        )


def _remarks(grader: NotebookGrader) -> Iterator[str]:
    name = grader.lesson.name
    slots = [slot for slots in grader.lesson.notebooks.values() for slot in slots]
    tagged = [slot.name for slot in slots if slot.role == "test" and grader.rules.skip_tag in slot.cell.tags]
    if tagged:
        yield (
            f"In {name}, tests with the tag {grader.rules.skip_tag} were run all the same: {_listed(tagged)}. "
            "Stock nbgrader gives everybody full marks for them."
        )
    if grader.rules.not_applied:
        yield f"The config sets {', '.join(grader.rules.not_applied)}, which cbow does not apply."
    if grader.may_start_processes:
        yield f"The solution of {name} needs shell commands or other processes, so students' code may start them too."


def _total(grader: NotebookGrader, judged: Judged) -> str:
    earned = sum(result.score for result in judged.results.values())
    return f"{earned:g} of {sum(test.points for test in grader.lesson.tests):g}"


def _listed(tests: Sequence[str]) -> str:
    more = len(tests) - _TESTS_LISTED
    return ", ".join(tests[:_TESTS_LISTED]) + (f" and {more} more" if more > 0 else "")
