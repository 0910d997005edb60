"""Which of a notebook's statements the child runs, and where it sees code that is never reached."""

import ast

import pytest

from grader.execution.child.plan import Statement, needed_names, statements_to_run
from grader.execution.child.unreached import UnreachedCode

STUB = "def area(r):\n    raise NotImplementedError()"


def parsed(cells, provided=()):
    return [
        Statement(number, index, node, number in provided)
        for number, source in enumerate(cells)
        for index, node in enumerate(ast.parse(source).body)
    ]


def planned(cells, provided=(), essentials_only=False):
    statements = statements_to_run(parsed(cells, provided), ["area"], essentials_only)
    return [ast.unparse(statement.node).partition("\n")[0] for statement in statements]


def test_an_answer_needs_what_its_helpers_need_but_not_its_own_variables():
    cells = [
        "PI = 3\nr = 9\nunused = 1",
        "def square(x):\n    return x * x * ONE",
        "def area(r): return PI * square(r)",
    ]
    assert needed_names(["area"], parsed(cells)) == {"area", "PI", "square", "ONE"}


def test_of_a_demo_only_what_an_answer_needs_is_run():
    cells = ["half = 1.5\nPI = 2 * half\ndraw(PI)", "def area(r): return PI * r * r", "print(area(2))"]
    assert planned(cells, provided=[0]) == ["half = 1.5", "PI = 2 * half", "def area(r):", "print(area(2))"]


def test_a_demo_is_not_run_for_a_name_that_the_student_makes_first():
    cells = ["PI = 3", "def area(r): return PI * r * r", "PI = 4"]
    assert planned(cells, provided=[2]) == ["PI = 3", "def area(r):"]


def test_a_demo_is_not_run_for_a_variable_of_a_function_under_an_if():
    cells = ["r = load()\nside = load()", "if True:\n    def area(r):\n        side = r\n        return side * r"]
    assert planned(cells, provided=[0]) == ["if True:"]


def test_the_essentials_leave_out_loops_and_what_no_answer_needs():
    cells = ["from math import *\nPI = 3\nother = 1\nfor n in range(9):\n    PI = 3", "def area(r): return PI * r * r"]
    assert planned(cells, essentials_only=True) == ["from math import *", "PI = 3", "def area(r):"]


@pytest.mark.parametrize(
    ("cells", "where"),
    [
        ([STUB], None),
        ([STUB, "def draw(a, b): pass"], None),
        ([f"{STUB}\n    return r * r"], "below"),
        (["def area(r):\n    def area(r):\n        return r * r"], "inside"),
        ([STUB, "def Area(r, pi): return r * r"], "elsewhere"),
        ([STUB, "def mine(r): return r * r"], "elsewhere"),
        ([STUB, "# def area(r):\n#     return r * r"], "elsewhere"),
        ([f"{STUB}\nresult = 3 * 3"], "elsewhere"),
    ],
)
def test_code_that_a_call_would_not_reach_is_found(cells, where):
    assert UnreachedCode(parsed(cells), ["area"], dict(enumerate(cells))).find("area", 1) == where
