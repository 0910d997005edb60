"""Marks are carried forward from an exercise that was attempted, and from no other."""

import pytest
from classroom import Desk
from support import COURSE, grade, write

from grader import hidden_test
from grader.examples import filled_in

GRADIENT = COURSE.lesson("03")
CALLING = """
grad_A = numerical_gradient(lambda A: small_loss(x, y, A, v), A, 1e-6)
return grad_A, numerical_gradient(lambda V: small_loss(x, y, A, V[0]), v[None], 1e-6)[0]
"""
UNATTEMPTED = {
    "stub": "# YOUR CODE HERE\nraise NotImplementedError()",
    "pass": "pass",
    "noise": "return torch.rand_like(W)",
    "zeros": "grad = torch.zeros_like(W)\nreturn grad",
    "argument": "return W",
    "to_do": "print('later')\nraise TypeError('to do')",
    "deleted": "pass",
}
ATTEMPTED = {
    "wrong": "return (f(W + eps) - f(W)) / eps",
    "no_return": "(f(W + eps) - f(W)) / eps",
    "not_python": "return (f(W",
}


def calling(name):
    notebook = filled_in(GRADIENT, {"numerical_gradient": (UNATTEMPTED | ATTEMPTED)[name], "mended_gradient": CALLING})
    if name == "deleted":
        notebook["cells"] = [cell for cell in notebook["cells"] if cell["id"] != "numerical_gradient-answer"]
    return notebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carrying")
    files = {f"{name}.ipynb": calling(name) for name in UNATTEMPTED | ATTEMPTED}
    files["right.ipynb"] = filled_in(GRADIENT, {"mended_gradient": CALLING})
    return grade(write(folder / "class", files), folder / "out")


@pytest.mark.parametrize("name", UNATTEMPTED)
def test_a_call_of_an_unattempted_exercise_earns_nothing_and_is_told_why(graded, name):
    result = graded[name]["exercises"]["mended_gradient"]
    assert (result["score"], result["carried_from"], result["mistakes"]) == (0, [], [])
    assert "It calls numerical_gradient, which is not written yet." in result["message"]
    assert not graded[name]["needs_look"]


@pytest.mark.parametrize("name", ATTEMPTED)
def test_a_call_of_an_attempted_exercise_earns_its_marks(graded, name):
    result = graded[name]["exercises"]["mended_gradient"]
    assert (result["score"], result["carried_from"]) == (3, ["numerical_gradient"])


@pytest.mark.parametrize("name", ["right", "wrong"])
def test_an_estimate_is_flagged_whether_or_not_its_marks_are_carried(graded, name):
    assert (graded[name]["exercises"]["mended_gradient"]["score"], graded[name]["needs_look"]) == (3, True)
    assert "mended_gradient may be a numerical estimate" in " ".join(graded[name]["notes"])


def test_the_hidden_test_keeps_the_same_rule():
    assert hidden_test("mended_gradient", Desk(calling("wrong")).names) == 3
    for name in ("stub", "pass", "deleted"):
        with pytest.raises(AssertionError, match="earns no marks"):
            hidden_test("mended_gradient", Desk(calling(name)).names)
