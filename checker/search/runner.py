"""Run changed versions of an answer on the key's cases, and count the work that this takes."""

import __future__

import ast
import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import CodeType, FrameType
from typing import Any, NamedTuple

from checker.calling import arguments_for, result_of
from checker.judge import unmet_criteria
from checker.key import Key, WrongAnswer
from checker.observe import observe_case
from checker.outcome import Encoded, Outcome, Raised
from checker.readings import bare, is_broken, leaves, read, same
from checker.rightness import is_right
from checker.search.fills import FILL_NAME, Filler
from checker.search.guards import Instrumenter
from checker.search.meter import Meter, Overrun
from checker.search.namespace import TrialNamespace
from checker.search.program import Program
from checker.search.trees import Changes

Function = Callable[..., Any]
TRIAL_FILE = "<trial>"  # the file name of all code that is compiled here

# Work is counted in units of about a microsecond.
_WORK_TO_COMPILE = 100
_WORK_TO_COMPILE_A_NODE = 2
_WORK_TO_CALL = 70
_WORK_TO_PASS_AN_ITEM = 1
_WORK_TO_OBSERVE = 300
_WORK_OF_A_TICK = 4

# The limits of one call: first for the student's own version, and then for an edited one.
_FIRST_TICKS_PER_CALL = 50_000
_SPARE_TICKS = 1_000
_TICKS_MARGIN = 10  # times the average of the student's own version
_SIZE_MARGIN = 2  # times its largest value
_LOWEST_SIZE_LIMIT = 2_000


class Run(NamedTuple):
    """What a call returned or raised."""

    value: Encoded
    error: BaseException | None


class Runner:
    """Builds and calls versions of one program. A `case` is always a position in the key's list of cases.

    The versions of a program that `is_a_reference` may read files, and use the data of their own file.
    """

    def __init__(self, key: Key, program: Program, *, is_a_reference: bool = False) -> None:
        self.key = key
        self.meter = Meter()
        # The right reading for each case.
        self.wanted = [read(key.reading, outcome, case) for outcome, case in zip(key.expected, key.cases, strict=True)]
        self._task = key.task()
        self._filler = Filler(key)
        self._namespace = TrialNamespace(program, is_a_reference=is_a_reference)
        self._ticks_per_call = _FIRST_TICKS_PER_CALL
        self._work_of_a_call = [_WORK_TO_CALL + _WORK_TO_PASS_AN_ITEM * len(leaves(bare(case))) for case in key.cases]
        self._take(program)

    def of_edited(self, program: Program) -> "Runner":
        """A runner for an edited version of the program, which adds to the same count of work."""
        runner = copy.copy(self)
        runner._take(program)
        return runner

    def _take(self, program: Program) -> None:
        self.program = program
        self._instrumenter = Instrumenter(originals=program.definition_of)
        self._unchanged_code: dict[ast.AST, CodeType] = {}
        self._work_to_compile: dict[ast.AST, int] = {}
        for definition in program.definitions:
            node_count = len(list(ast.walk(definition.tree)))
            self._unchanged_code[definition.tree] = self._compile(definition.tree)
            self._work_to_compile[definition.tree] = _WORK_TO_COMPILE + _WORK_TO_COMPILE_A_NODE * node_count

    @property
    def work(self) -> int:
        """The work done so far."""
        return self.meter.other_work + _WORK_OF_A_TICK * self.meter.ticks

    def tighten(self) -> None:
        """Once the student's own version has run on every case, allow an edit a few times what that needed."""
        self._ticks_per_call = _SPARE_TICKS + _TICKS_MARGIN * self.meter.ticks // len(self.key.cases)
        self.meter.size_limit = max(_LOWEST_SIZE_LIMIT, _SIZE_MARGIN * self.meter.largest)

    def build(self, changes: Changes) -> Function | None:
        """The answer with these changes. None if that is no valid program."""
        touched = {self.program.definition_of[node].tree for node in changes}
        new_trees = {tree: self.program.apply(changes, tree) for tree in touched}
        return self.build_from(new_trees)

    def build_from(self, new_trees: Changes, **hooks: Function) -> Function | None:
        """The answer with the trees of whole definitions replaced, in a fresh namespace. It may call the hooks."""
        variables = self._namespace.fresh()
        variables.update(self.meter.guards(), **hooks)
        variables[FILL_NAME] = self._filler.fill
        self.meter.other_work += sum(self._work_to_compile[tree] for tree in new_trees)
        try:
            with self._limited():
                for definition in reversed(self.program.definitions):  # helpers first
                    tree = definition.tree
                    code = self._compile(new_trees[tree]) if tree in new_trees else self._unchanged_code[tree]
                    exec(code, variables)
                    defined_name = getattr(tree, "name", definition.name)
                    variables[definition.name] = variables[defined_name]
        except (Exception, Overrun):
            return None
        return variables[self.program.name]

    def run(self, function: Function, case: int) -> Run:
        """Call a function for its value alone, which is far quicker than `observe`."""
        self._begin_call(case)
        try:
            with self._limited():
                arguments = arguments_for(function, self.key.cases[case])
                return Run(result_of(function, arguments, self._task, case), error=None)
        except (Exception, SystemExit, Overrun) as error:
            return Run(value=None, error=error)

    def observe(self, function: Function, case: int) -> Outcome:
        """Call a function as `check` does."""
        self._begin_call(case)
        self.meter.other_work += _WORK_TO_OBSERVE
        try:
            with self._limited(calls=2):  # one more for the gradients
                return observe_case(function, self._task, case)
        except Overrun:
            return Outcome(error=Raised("Overrun"))

    def outcome(self, function: Function, case: int) -> Outcome:
        """What `run` gives, as an outcome."""
        run = self.run(function, case)
        return Outcome(error=Raised(type(run.error).__name__)) if run.error else Outcome(run.value)

    def fitting(self, outcome: Outcome, case: int, wrong_answers: Sequence[WrongAnswer]) -> list[WrongAnswer]:
        """Those of the wrong answers that give this outcome on a case."""
        if not wrong_answers:
            return []
        got = read(self.key.reading, outcome, self.key.cases[case])
        if is_broken(got):
            return [wrong for wrong in wrong_answers if is_broken(wrong.readings[case])]
        tolerance = self.key.tolerance_for(case, outcome.value)
        return [wrong for wrong in wrong_answers if same(got, wrong.readings[case], tolerance)]

    def is_right(self, function: Function, case: int) -> bool:
        """Whether a function gives the right value, in whatever form."""
        return self.has_right_value(self.outcome(function, case), case)

    def is_faultless(self, function: Function, case: int) -> bool:
        """Whether a function meets every criterion."""
        return not self.count_unmet(function, case)

    def count_unmet(self, function: Function, case: int) -> int:
        """How many criteria a function misses on a case."""
        return unmet_criteria(self.key, case, self.observe(function, case))

    def has_right_value(self, outcome: Outcome, case: int) -> bool:
        return is_right(self.key, case, outcome)

    def _begin_call(self, case: int) -> None:
        self.meter.other_work += self._work_of_a_call[case]
        self.meter.computed = []
        self._filler.begin(case)

    def _compile(self, tree: ast.AST) -> CodeType:
        module = ast.Module([self._instrumenter.instrument(tree)], type_ignores=[])
        leave_annotations_unevaluated = __future__.annotations.compiler_flag
        return compile(module, TRIAL_FILE, "exec", flags=leave_annotations_unevaluated, dont_inherit=True)

    def _limited(self, calls: int = 1) -> AbstractContextManager[None]:
        """A block that may take the ticks of this many calls."""
        self.meter.tick_limit = self.meter.ticks + calls * self._ticks_per_call
        return self._counting_lines() if self._namespace.has_unguarded_code else nullcontext()

    @contextmanager
    def _counting_lines(self) -> Iterator[None]:
        """A block that counts a tick for each line of a helper that has no source to put guards into."""

        def on_line(*_event: object) -> Any:
            self.meter.tick()
            return on_line

        def on_call(frame: FrameType, *_event: object) -> Any:
            module = frame.f_globals.get("__name__", "builtins")
            is_library = module != "builtins" and self._namespace.is_library(module)
            has_guards = frame.f_code.co_filename == TRIAL_FILE
            return None if is_library or has_guards else on_line

        previous = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(previous)
