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
UNATTEMPTED = {"stub": "# YOUR CODE HERE\nraise NotImplementedError()", "pass": "pass", "deleted": "pass"}
ATTEMPTED = {"wrong": "return (f(W + eps) - f(W)) / eps", "not_python": "return (f(W", "echo": "return W"}
# These are tried through `hidden_test`, which shares the rule and starts no child.
PLACEHOLDERS = (
    "return torch.rand_like(W)",
    "grad = torch.zeros_like(W)\nreturn grad",
    "print('later')\nraise TypeError('to do')",
    "return torch.zeros(W.shape[0], W.shape[-1], device=W.device).double()",
    "rows = W.shape[0]\nraise NotImplementedError()",
    "for i in range(len(W)):\n    pass\nreturn W.detach()",
    "return W * 0",
    "return 0.0 * W",
)
SHORT_ATTEMPTS = (
    "(f(W + eps) - f(W)) / eps",
    "return W[0]",
    "return f(W)",
    "return W * eps",
    "return W / W.shape[0]",
    "return [f(row) for row in W]",
)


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


def test_marks_carried_from_an_answer_that_only_hands_back_its_argument_are_flagged(graded):
    assert [name for name, result in graded.items() if "Is that an attempt?" in " ".join(result["notes"])] == ["echo"]


@pytest.mark.parametrize("body", PLACEHOLDERS)
def test_a_placeholder_is_no_attempt(body):
    notebook = filled_in(GRADIENT, {"numerical_gradient": body, "mended_gradient": CALLING})
    with pytest.raises(AssertionError, match="earns no marks"):
        hidden_test("mended_gradient", Desk(notebook).names)


@pytest.mark.parametrize("body", SHORT_ATTEMPTS)
def test_a_short_wrong_answer_is_an_attempt(body):
    notebook = filled_in(GRADIENT, {"numerical_gradient": body, "mended_gradient": CALLING})
    assert hidden_test("mended_gradient", Desk(notebook).names) == 3


def test_the_hidden_test_keeps_the_same_rule():
    assert hidden_test("mended_gradient", Desk(calling("wrong")).names) == 3
    for name in ("stub", "pass", "deleted"):
        with pytest.raises(AssertionError, match="earns no marks"):
            hidden_test("mended_gradient", Desk(calling(name)).names)
