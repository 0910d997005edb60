"""`cbow build --strength`: mutate each reference with the search's own edits, and find the mutants that pass.

Most of those only say the same in other words. So each is also tried on altered cases, and those that differ from the
reference there are grouped by the alteration, which tells the author what kind of case is missing.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from checker.calling import seeded
from checker.codec import what_was_lost
from checker.finding import changed_lines
from checker.key import Key
from checker.observe import undisturbed
from checker.outcome import Outcome
from checker.readings import bare, is_broken
from checker.search.edits import all_edits
from checker.search.edits.edit import Cost, Edit
from checker.search.program import NoSource, Program
from checker.search.runner import Function, Runner
from checker.search.tracer import trace_call
from checker.search.trees import Changes, nodes_in
from checker.values.showing import script_lines, shown
from grader.course import Course
from grader.course.data_files import inside
from grader.publish.alterations import Altered, altered_cases

_DEAREST = Cost.RARE
# Edits of these kinds turn on one exact input, which no alteration need hit upon.
_KINDS_OF_BOUNDARY = ("comparison", "constant", "condition", "extra_line")
_LONGEST_ARGUMENT = 100  # characters


@dataclass(frozen=True)
class Survivor:
    """A mutant that earns full marks."""

    line: int
    diff: tuple[str, ...]  # the lines taken out, after "- ", and put in, after "+ "
    adds_code: bool  # and does not only replace or remove some
    is_of_a_boundary: bool
    differs_when: str = ""  # the first alteration on which it departs from the reference, if there is one
    example: str = ""  # that case


@dataclass(frozen=True)
class Strength:
    """What came of mutating one exercise's reference."""

    exercise: str
    file: str
    tried: int = 0
    altered: int = 0  # how many altered cases the survivors were tried on
    survivors: Sequence[Survivor] = ()  # the commonest faults first
    obstacle: str = ""  # why no mutant could be tried


def strength_of(course: Course, name: str) -> Strength:
    exercise, path = course.exercises[name]
    result = Strength(name, path.relative_to(course.root).as_posix())
    key = replace(course.hidden_key(name), forbidden=None, wrong_answers=())
    with inside(course.working_folder(name)), seeded(0), undisturbed():
        try:
            program = Program(exercise.reference, trusted=())
        except NoSource:
            return replace(result, obstacle="the source of its reference cannot be found")
        runner = _runner(key, program)
        cases = list(range(len(key.cases)))
        if not _passes(runner, runner.build({}), cases):
            return replace(result, obstacle="its reference needs more steps or larger values than a mutant may have")
        runner.tighten()
        edits = list(_edits(runner))
        passing = [edit for edit in edits if _passes(runner, runner.build(edit.changes()), cases)]
        neighbourhood = _Neighbourhood(key, program)
        distinct = {_diff(program, edit.changes()): edit for edit in reversed(passing)}
        survivors = [neighbourhood.survivor(edit) for diff, edit in reversed(distinct.items()) if diff]
    tried = len(edits) - len(passing) + len(survivors)
    return replace(result, tried=tried, altered=len(neighbourhood.cases), survivors=survivors)


class _Neighbourhood:
    """The altered cases on which the reference gives a sound result."""

    def __init__(self, key: Key, program: Program) -> None:
        self._program = program
        numbers: list[Any] = [node.value for node in program.suspects if isinstance(node, ast.Constant)]
        candidates = list(altered_cases(key, [number for number in numbers if type(number) in (int, float)]))
        first = _runner(_key_of(key, candidates, [Outcome()] * len(candidates)), program)
        reference = first.build({})
        assert reference
        self.cases: list[Altered] = []
        results = []
        for number, altered in enumerate(candidates):
            outcome = first.outcome(reference, number)
            breaks = is_broken(bare(outcome.value)) and not is_broken(bare(key.expected[altered.original].value))
            if not outcome.error and not breaks and not what_was_lost(outcome.value):
                self.cases.append(altered)
                results.append(outcome)
        self._runner = _runner(_key_of(key, self.cases, results), program)
        # A predicate may not hold of the reference itself, on a case that the exercise does not allow.
        self._usable = [n for n, outcome in enumerate(results) if self._runner.has_right_value(outcome, n)]

    def survivor(self, edit: Edit) -> Survivor:
        changes = edit.changes()
        survivor = Survivor(
            line=getattr(edit.at, "lineno", 0),
            diff=_diff(self._program, changes),
            adds_code=_adds_code(self._program, changes),
            is_of_a_boundary=edit.kind in _KINDS_OF_BOUNDARY,
        )
        mutant = self._runner.build(changes)
        for number in self._usable:
            if mutant and not self._runner.is_right(mutant, number):
                altered = self.cases[number]
                return replace(survivor, differs_when=altered.how, example=_as_a_call(self._runner.key, altered))
        return survivor


def _diff(program: Program, changes: Changes) -> tuple[str, ...]:
    return changed_lines(program.source({}), program.source(changes))


def _runner(key: Key, program: Program) -> Runner:
    return Runner(key, program, is_a_reference=True)


def _key_of(key: Key, cases: Sequence[Altered], results: Sequence[Outcome]) -> Key:
    """A key in which each altered case is judged as its original is, but forgives what may be rounding."""
    criteria = []
    for criterion in key.criteria:
        numbers = [number for number, altered in enumerate(cases) if altered.original in criterion.cases]
        criteria.append(replace(criterion, cases=numbers))
    return replace(
        key,
        cases=[altered.arguments for altered in cases],
        expected=results,
        criteria=criteria,
        grids=(),
        scales=(),
        absolute_tolerance=key.tolerance_for(0).absolute,
    )


def _edits(runner: Runner) -> Iterator[Edit]:
    """The edits for the case that reaches most of the code, and for the statements that only other cases reach."""
    program = runner.program
    traces = [trace_call(runner, case, (), watch_arguments=False) for case in range(runner.key.shown)]
    reached: set[ast.AST] = set()
    for trace in sorted(traces, key=lambda trace: -len(trace.categories)):
        new_statements = {program.statement(node) for node in trace.categories if node not in reached}
        for edit in all_edits(trace, values_are_right=False) if new_statements else ():
            is_new = not reached or program.statement(edit.at) in new_statements
            if is_new and edit.cost <= _DEAREST:
                yield edit
        reached.update(trace.categories)


def _passes(runner: Runner, mutant: Function | None, cases: list[int]) -> bool:
    """Whether a mutant meets every criterion. The case that fails it moves to the front, since it may fail the next."""
    if mutant is None:
        return False
    for case in cases:
        if not runner.is_right(mutant, case):
            cases.remove(case)
            cases.insert(0, case)
            return False
    has_only_values = all(criterion.kind == "values" for criterion in runner.key.criteria)
    return has_only_values or all(runner.is_faultless(mutant, case) for case in cases)


def _adds_code(program: Program, changes: Changes) -> bool:
    trees = {program.definition_of[node].tree for node in changes}
    before = sum(len(nodes_in(tree, ast.expr)) for tree in trees)
    after = sum(len(nodes_in(program.apply(changes, tree), ast.expr)) for tree in trees)
    return after > before


def _as_a_call(key: Key, altered: Altered) -> str:
    if key.is_of_a_class:
        return "; ".join(script_lines(altered.arguments[0], key.name))
    return f"{key.name}({', '.join(shown(argument, longest=_LONGEST_ARGUMENT) for argument in altered.arguments)})"
