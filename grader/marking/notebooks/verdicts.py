"""Gather what a program's notebooks showed into its verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from checker.blocks import Block, as_text
from grader.assignment import Limits
from grader.course.joined import JoinedLesson
from grader.course.lessons import Item
from grader.course.outline import Slot
from grader.execution.kernels import NotebookRun
from grader.execution.protocol import Denied, Output, Ran
from grader.execution.watch import Stop
from grader.intake.values import Program
from grader.marking.doubts import MACHINE_FAILED
from grader.marking.notebooks import test_cells
from grader.marking.notebooks.arranging import ArrangedCell
from grader.marking.notebooks.doubts import Baseline, Circumstances, doubts_about
from grader.marking.notebooks.test_cells import Grounds, TestOutcome
from grader.marking.notebooks.unreached import why_unreached
from grader.marking.results import Judged, Observed, Result
from grader.util.files import digest

_LONGEST_QUOTE = 60
_MOST_MISHAPS = 5  # that are told
_NOT_RUN = Output("error", "This cell could not be run to its end.")


@dataclass(frozen=True)
class Standard:
    """What a whole class is judged by."""

    lesson: JoinedLesson
    limits: Limits
    ignored_stderr: str
    baseline: Baseline


class ProgramJudge:
    """What makes one program's verdicts. Give it each notebook in the order in which they ran."""

    def __init__(self, standard: Standard, program: Program) -> None:
        self._standard = standard
        self._lesson = standard.lesson
        self._program = program
        self._tests = {test.id: test for test in self._lesson.tests}
        slots = [slot for slots in self._lesson.notebooks.values() for slot in slots]
        self._may_quote = not any(test_cells.has_hidden_part(slot) for slot in slots if slot.role in ("test", "locked"))

        self._results: dict[str, Result] = {}
        self._outcomes: dict[str, TestOutcome] = {}
        self._answers: dict[str, str] = {}  # the code in each answer cell, by grade id
        self._answers_errors: dict[str, Output] = {}
        self._written: set[str] = set()  # the answer cells that were filled in
        self._has_added_code = False  # since the last answer cell that was not
        self._shown: dict[str, list[Output]] = defaultdict(list)
        self._notes: list[str] = []
        self._mishaps: list[str] = []
        self._doubts: list[str] = []
        self._denials: list[Denied] = [Denied("file", f"the grader did not keep {path}") for path in program.withheld]
        self._ran: list[tuple[ArrangedCell, Ran]] = []
        self._machine_failed = False

    def add(self, cells: Sequence[ArrangedCell], run: NotebookRun) -> None:
        self._machine_failed |= run.machine_failed
        for number, cell in enumerate(cells):
            ran = run.ran.get(number)
            self._denials += [
                replace(denial, tests=[cell.name]) for denial in run.denials if str(number) in denial.tests
            ]
            self._note_mishap(cell, Stop.TIME_LIMIT if ran and ran.timed_out else run.stops.get(number))
            self._take_students_part(cell, ran)
            if ran:
                self._ran.append((cell, ran))
            if cell.is_test:
                self._judge(cells, number, ran)

    def judged(self) -> Judged:
        absent = Result(0.0, False, (), "Its notebook was not handed in.", criteria=(), sections=(), behaviour="")
        doubts = [*self._doubts, *([MACHINE_FAILED] if self._machine_failed else [])]
        return Judged(
            code=self._program.cells,
            results={test.id: self._results.get(test.id, absent) for test in self._lesson.tests},
            notes=(*self._notes, *self._mishaps),
            needs_look=bool(doubts),
            modules=self._program.modules,
            unsure=self._machine_failed,
            doubts=tuple(dict.fromkeys(doubts)),
            observed=self._observed(),
        )

    def _note_mishap(self, cell: ArrangedCell, stop: Stop | None) -> None:
        if cell.is_put_back:
            self._notes.append(f"The cell {cell.name} was missing, and was put back.")
        if stop is None or len(self._mishaps) >= _MOST_MISHAPS:
            return
        first_line = cell.source.strip().partition("\n")[0][:_LONGEST_QUOTE]
        which = f"The cell {cell.name}" if cell.name else f"The cell that starts `{first_line}`"
        self._mishaps.append(f"{which} {stop.phrase(self._standard.limits)}.")

    def _take_students_part(self, cell: ArrangedCell, ran: Ran | None) -> None:
        for question in cell.questions:
            self._shown[question] += ran.outputs if ran else [_NOT_RUN]
        if not cell.slot or cell.slot.role == "provided":
            self._has_added_code |= cell.is_changed
            return
        if cell.slot.role not in ("answer", "question"):
            return
        name = cell.slot.name
        self._answers[name] = cell.source
        self._has_added_code = False
        error = test_cells.first_error(ran) if ran else None
        if cell.is_changed:
            self._written.add(name)
        if cell.is_changed and error:
            self._answers_errors[name] = error

    def _judge(self, cells: Sequence[ArrangedCell], number: int, ran: Ran | None) -> None:
        cell = cells[number]
        assert cell.slot
        test = self._tests[cell.name]
        outcome = test_cells.outcome_of(ran, test.points, self._standard.ignored_stderr)
        answer_cells = self._lesson.answer_cells_of(test.id)
        errors = [self._answers_errors[name] for name in answer_cells if name in self._answers_errors]
        error_names = [error.name for error in (*errors, outcome.output) if error]
        unreached = "" if outcome.passed else why_unreached(cells, number, answer_cells, error_names)
        is_attempted = outcome.passed or bool(outcome.score or unreached) or self._may_be_attempted(test)

        circumstances = Circumstances(
            is_attempted,
            is_put_back=cell.is_put_back,
            why_unreached=unreached,
            mishaps=self._mishaps,
            denials=self._denials_that_bear_on([test.id, *answer_cells]),
        )
        self._doubts += doubts_about(test, outcome, circumstances, self._standard.baseline)
        self._outcomes[test.id] = outcome

        blocks = test_cells.for_the_student(outcome, cell.slot, answers_errors=errors, may_quote=self._may_quote)
        if unreached:
            blocks.append(Block("prose", unreached))
        if not is_attempted:
            blocks = [Block("prose", "Not attempted.")]
        self._results[test.id] = self._result(test, cell.slot, outcome, blocks, is_attempted=is_attempted)

    def _result(
        self, test: Item, slot: Slot, outcome: TestOutcome, blocks: Sequence[Block], *, is_attempted: bool
    ) -> Result:
        line = test_cells.failing_line(outcome.output, slot) if outcome.output else ""
        filled_in = [name for name in self._lesson.answer_cells_of(test.id) if name in self._written]
        is_wrong = is_attempted and not outcome.passed
        return Result(
            score=outcome.score,
            attempted=is_attempted,
            mistakes=(),
            message="\n".join(block.text if block.style == "prose" else as_text([block]) for block in blocks),
            blocks=blocks,
            criteria=(),
            sections=[test.section],
            behaviour=digest(outcome.grounds.value, line, outcome.score) if is_wrong else "",
            code="\n\n".join(self._answers[name] for name in filled_in),
            cause=_cause(outcome, line) if is_wrong else "",
            detail="" if outcome.passed else "\n".join(part for part in (line.strip(), outcome.quote) if part),
        )

    def _denials_that_bear_on(self, cells: Sequence[str]) -> list[Denied]:
        """The denials so far. An error that only may come of a library's version is too common to count elsewhere."""
        return [denial for denial in self._denials if denial.need != "version" or set(denial.tests) & set(cells)]

    def _may_be_attempted(self, test: Item) -> bool:
        """Whether the student may have answered a test. Only answer cells that are all still stubs rule that out."""
        answer_cells = self._lesson.answer_cells_of(test.id)
        are_stubs = all(name in self._answers and name not in self._written for name in answer_cells)
        return not answer_cells or not are_stubs or self._has_added_code or bool(self._program.modules)

    def _observed(self) -> Observed:
        outputs = [output for _, ran in self._ran for output in ran.outputs]
        wanting = [cell for cell, ran in self._ran if ran.wanted_a_process]
        return Observed(
            answers=self._answers,
            shown=dict(self._shown),
            odd_values={
                name: outcome.quote for name, outcome in self._outcomes.items() if outcome.grounds is Grounds.ODD_VALUE
            },
            denials=sorted({(denial.need, denial.detail) for denial in self._denials}),
            missing_modules=sorted({output.module for output in outputs if output.module}),
            wanted_a_process=bool(wanting),
            marker_needs_a_process=any(cell.questions for cell in wanting),
        )


def _cause(outcome: TestOutcome, line: str) -> str:
    """What a test's wrong answers are grouped by, in the class report."""
    if outcome.grounds is Grounds.ERROR and outcome.output:
        name = test_cells.error_name(outcome.output)
        return f"{name[0].upper()}{name[1:]} at `{line.strip()}`" if line else f"{name[0].upper()}{name[1:]}"
    causes = {
        Grounds.VALUE: f"{outcome.score:g} marks from the test",
        Grounds.STDERR: "Output on stderr",
        Grounds.TIME_OUT: "A time-out",
    }
    return causes.get(outcome.grounds, "Not run to its end")
