"""Find each test's harness: the code that the lesson provides, and that the test goes through to reach an answer.

A harness is taken from the lesson, whatever a submission has under its names. What an answer shares with it stays the
notebook's: a variable that is filled or changed along the way, and a class of which the notebook makes values.
"""

import ast
import builtins
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from grader.course.lessons import Item, Lesson, grading
from grader.execution.child.plan import DEFINITIONS, Statement, needed_names
from grader.execution.protocol import Harness


@dataclass
class _LessonCode:
    """The statements above a test's cell."""

    given: list[Statement] = field(default_factory=list)  # students get them as they are
    written: list[Statement] = field(default_factory=list)  # the solutions, which students write for themselves


def harnesses_of(lesson: Lesson) -> dict[str, Harness]:
    """The harness of each test that has one, by the test's id."""
    released = {cell.grade_id: cell.source for cell in lesson.outline.cells}
    tests = {test.id: test for test in lesson.tests}
    code = _LessonCode()
    harnesses = {}
    for cell in lesson.source["cells"]:
        grade_id = grading(cell).get("grade_id")
        if cell["cell_type"] != "code":
            continue
        if grade_id in tests:
            harness = _harness(tests[grade_id], code)
            if harness.statements or harness.shared_classes:
                harnesses[grade_id] = harness
        elif grade_id in lesson.answer_cells:
            as_released = {ast.dump(statement.node) for statement in _statements(released.get(grade_id, ""))}
            for statement in _statements(cell["source"]):
                is_given = ast.dump(statement.node) in as_released
                (code.given if is_given else code.written).append(statement)
        elif cell["source"] in lesson.setup:
            code.given += _statements(cell["source"])
    return harnesses


def rewritten_classes(harness: Harness, cells: Sequence[str]) -> list[str]:
    """Those of a harness's shared classes that these cells define otherwise than the lesson does."""
    rewritten = []
    for name, source in harness.shared_classes.items():
        statements = []
        for cell in cells:
            statements += _statements(cell) if name in cell else []
        if any(name in statement.binds and ast.unparse(statement.node) != source for statement in statements):
            rewritten.append(name)
    return rewritten


def _harness(test: Item, code: _LessonCode) -> Harness:
    answers = _bound_by(code.written)
    used_by_the_test = {test.exercise} if test.exercise else _used_by(_statements(test.source))
    reached = needed_names(used_by_the_test, [*code.given, *code.written])
    shared = answers | _shared_variables(code) | _classes_with_values(code, reached)
    takeable = [statement for statement in code.given if statement.binds - shared]
    helpers = used_by_the_test & _bound_by(filter(_is_code, takeable)) - shared
    needed = needed_names(helpers, takeable)
    taken = [statement for statement in takeable if statement.binds & needed - shared]

    from_builtins = {name for name in needed - shared - _bound_by(taken) if name in vars(builtins)}
    statements = [f"from builtins import {name}" for name in sorted(from_builtins)]
    statements += [ast.unparse(statement.node) for statement in taken]
    names = (needed & _bound_by(taken) - shared) | from_builtins
    shared_classes = {}
    for statement in code.given:
        if isinstance(statement.node, ast.ClassDef) and statement.node.name in shared & (needed | used_by_the_test):
            shared_classes[statement.node.name] = ast.unparse(statement.node)
    return Harness(statements, names=sorted(names), answers=sorted(needed & answers), shared_classes=shared_classes)


def _shared_variables(code: _LessonCode) -> set[str]:
    """The provided variables that must be the notebook's own, since a second copy would not hold the same."""
    everything = [*code.given, *code.written]
    actions = [statement for statement in everything if not _is_code(statement)]
    variables = [statement for statement in code.given if not _is_code(statement) and not statement.is_constant]

    may_change = [statement for statement in actions if not isinstance(statement.node, ast.Assign | ast.AnnAssign)]
    may_change += [statement for statement in actions if not statement.binds]  # such as `table[key] = value`
    touched = needed_names(_used_by([*code.written, *may_change]), code.given) | _bound_by(may_change)
    shared = _bound_by(variables) & touched

    answers = _bound_by(code.written)
    for statement in variables:
        if needed_names(statement.binds, code.given) & answers:
            shared |= statement.binds
    for statement in everything:
        shared |= statement.declares_global
    return shared


def _classes_with_values(code: _LessonCode, reached: set[str]) -> set[str]:
    """The provided classes of which a test may meet a subclass or an instance that was made before it was tried."""
    everything = [*code.given, *code.written]
    used_at_once: set[str] = set()
    for statement in everything:
        if not _is_code(statement) and statement.binds & reached:
            used_at_once |= needed_names(statement.uses, everything)
    for statement in code.written:
        if isinstance(statement.node, ast.ClassDef):
            for base in statement.node.bases:
                used_at_once |= needed_names([ast.unparse(base)], code.given)
    classes = [statement for statement in code.given if isinstance(statement.node, ast.ClassDef)]
    return _bound_by(classes) & used_at_once


def _is_code(statement: Statement) -> bool:
    """Whether a statement only defines or imports something."""
    node = statement.node
    is_a_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    return is_a_lambda or isinstance(node, (*DEFINITIONS, ast.AsyncFunctionDef))


def _bound_by(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.binds for statement in statements))


def _used_by(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.uses for statement in statements))


def _statements(source: str) -> list[Statement]:
    return [Statement(cell=0, index=index, node=node, provided=True) for index, node in enumerate(_parsed(source))]


def _parsed(source: str) -> list[ast.stmt]:
    with suppress(SyntaxError):
        return ast.parse(source).body
    # Imported only for a cell with magics, since it takes half a second.
    from IPython.core.inputtransformer2 import TransformerManager

    with suppress(SyntaxError):
        return ast.parse(TransformerManager().transform_cell(source)).body
    return []
