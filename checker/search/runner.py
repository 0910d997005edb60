"""Run changed versions of an answer on the key's cases, within a budget of work."""

import __future__

import ast
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from types import CodeType, FrameType
from typing import Any

from checker.codec import decode, encode
from checker.judge import faultless
from checker.key import Key
from checker.observe import observe_case
from checker.outcome import Outcome, Raised
from checker.readings import RAISED, read, same, tolerance_for
from checker.search.guards import Instrumenter, Meter, Overrun
from checker.search.namespace import TrialNamespace
from checker.search.program import Program
from checker.search.trees import Changes

Function = Callable[..., Any]
FILE = "<trial>"
# Work is counted in units of about a microsecond.
_TO_COMPILE_A_NODE, _TO_CALL, _TO_STEP, _TO_OBSERVE = 2, 70, 4, 300


class Runner:
    def __init__(self, key: Key, program: Program, seconds: float) -> None:
        self.key, self.program = key, program
        self.meter = Meter(time.process_time() + seconds)
        self.wanted = [read(key.reading, *pair) for pair in zip(key.expected, key.cases, strict=True)]
        self._task, self._surroundings, self._weave = key.task(), TrialNamespace(program), Instrumenter()
        self._unchanged = {one.tree: self._compile(one.tree) for one in program.definitions}
        self._sizes = {one.tree: sum(1 for _ in ast.walk(one.tree)) for one in program.definitions}
        self._overhead = 0
        self._steps_a_call = 50_000

    @property
    def work(self) -> float:
        """Done so far. The clock is only for calls that are far slower than their steps suggest."""
        late = time.process_time() > self.meter.deadline
        return float("inf") if late else self._overhead + _TO_STEP * self.meter.ticks

    def tighten(self) -> None:
        """Once the student's own version has run on every case, allow an edit a few times what that needed."""
        self._steps_a_call = 1_000 + 10 * self.meter.ticks // len(self.key.cases)
        self.meter.size_limit = max(2_000, 2 * self.meter.largest)

    def build(self, changes: Changes, **names: Any) -> Function | None:
        """The answer with these changes, in new surroundings. None if that is no valid program."""
        touched = {self.program.definition_of[node].tree for node in changes}
        return self.build_from({tree: self.program.apply(changes, tree) for tree in touched}, **names)

    def build_from(self, trees: Changes, **names: Any) -> Function | None:
        namespace = self._surroundings.fresh()
        namespace.update(self.meter.guards(), **names)
        self._overhead += sum(_TO_COMPILE_A_NODE * self._sizes[tree] + 100 for tree in trees)
        try:
            with self._metered():
                for one in reversed(self.program.definitions):
                    exec(self._compile(trees[one.tree]) if one.tree in trees else self._unchanged[one.tree], namespace)
                    namespace[one.name] = namespace[getattr(one.tree, "name", one.name)]
        except (Exception, Overrun):
            return None
        return namespace[self.program.name]

    def run(self, function: Function, case: int) -> tuple[Any, BaseException | None]:
        """The encoded result, or what was raised. Far quicker than a full observation."""
        self._overhead += _TO_CALL
        try:
            with self._metered():
                return encode(function(*decode(self.key.cases[case]))), None
        except (Exception, SystemExit, Overrun) as error:
            return None, error

    def gives(self, function: Function, case: int, goals: Sequence[Any]) -> list[bool]:
        """For each of these readings, whether it is the function's."""
        value, error = self.run(function, case)
        got = RAISED if error else read(self.key.reading, Outcome(value), self.key.cases[case])
        return [same(got, goal, tolerance_for(value)) for goal in goals]

    def has_right_value(self, outcome: Outcome, case: int) -> bool:
        got = read(self.key.reading, outcome, self.key.cases[case])
        return same(got, self.wanted[case], tolerance_for(outcome.value))

    def is_right(self, function: Function, case: int) -> bool:
        return self.gives(function, case, [self.wanted[case]])[0]

    def observe(self, function: Function, case: int) -> Outcome:
        self._overhead += _TO_OBSERVE
        try:
            with self._metered(calls=2):
                return observe_case(function, self._task, case)
        except Overrun:
            return Outcome(error=Raised("Overrun"))

    def is_faultless(self, function: Function, case: int) -> bool:
        return faultless(self.key, case, self.observe(function, case))

    def _compile(self, tree: ast.AST) -> CodeType:
        module = ast.Module([self._weave.instrument(tree)], [])
        return compile(module, FILE, "exec", __future__.annotations.compiler_flag, dont_inherit=True)

    def _metered(self, calls: int = 1) -> Any:
        self.meter.tick_limit = self.meter.ticks + calls * self._steps_a_call
        return self._tracing() if self._surroundings.has_unguarded_code else nullcontext()

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        """Count the lines of a helper that has no source to weave guards into."""

        def count(*_event: object) -> Any:
            return self.meter.tick() and count

        def choose(frame: FrameType, *_event: object) -> Any:
            module = frame.f_globals.get("__name__", "builtins")
            trusted = module != "builtins" and self._surroundings.is_library(module)
            return None if trusted or frame.f_code.co_filename == FILE else count

        before = sys.gettrace()
        sys.settrace(choose)
        try:
            yield
        finally:
            sys.settrace(before)
