"""The code that a lesson provides for its tests comes from the lesson, whatever a notebook has made of it."""

import pytest
from classroom import Desk
from support import COURSE, cbow, cell, grade, write
from test_plain_course import LESSON, MANIFEST, lesson_in

from grader import hidden_test
from grader.examples import filled_in

PROJECT = COURSE.lesson("09")
STUB = {"try_fit": "# YOUR CODE HERE\nraise NotImplementedError()"}
LOOP = """
    w, losses = start.clone().requires_grad_(), []
    for step, (x, y, z) in enumerate(batches):
        loss = ((w[0] * x + w[1] * y - z) ** 2).sum()
        w = w - rate * (1 - step / len(batches)) * torch.autograd.grad(loss, w)[0]
        losses.append(loss.item())
    return losses, w.detach()
"""
OWN_TRY_FIT = f"def try_fit(start, batches, rate):{LOOP}"
HALVED = "class Plane(Plane):\n    def forward(self, *batch):\n        return super().forward(*batch) / 2"


def project(*changes, added=(), **bodies):
    """Lesson 09, with each (old, new) replaced in it, and more cells at its end."""
    notebook = filled_in(PROJECT, bodies)
    for old, new in changes:
        (holder,) = (cell for cell in notebook["cells"] if old in cell["source"] and cell["cell_type"] == "code")
        holder["source"] = holder["source"].replace(old, new)
    notebook["cells"] += map(cell, added)
    return notebook


REWRITTEN = {
    "in_place": project(("    model = Plane(start)\n", f"{LOOP}\n"), **STUB),
    "redefined": project(added=[OWN_TRY_FIT, "check(try_fit)"], **STUB),
    "reassigned": project(added=[f"def mine(start, batches, rate):{LOOP}", "globals()['try_fit'] = mine"], **STUB),
}
HARMLESS = {
    "broken": project(("model = Plane(start)", "model = None")),
    "prints": project(("model = Plane(start)", "model = Plane(start); print(model)")),
    "other_plane": project(("- z) ** 2).sum()", "- z) ** 2).mean()")),
    "patched": project(("def try_model(", "project.gradients = Plane.forward = iter = print\ndef try_model(")),
    "pickles_the_model": project(
        ('loss of each step."""', 'loss of each step."""\n    torch.save(model, "m.pt"); assert type(model) is Plane')
    ),
}
DOUBLING = """
losses = []
for step, batch in enumerate(batches):
    loss = 2 * model(*batch)
    losses.append(loss.item())
    model.w.data -= rate * (1 - step / steps) * torch.autograd.grad(loss, model.w)[0]
return losses
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    notebooks = (
        REWRITTEN | HARMLESS | {"own_helper": project(added=[HALVED], try_fit=DOUBLING), "blank": PROJECT.release}
    )
    folder = tmp_path_factory.mktemp("harnesses")
    return grade(write(folder / "class", {f"{name}.ipynb": work for name, work in notebooks.items()}), folder / "out")


@pytest.mark.parametrize("name", [*REWRITTEN, "own_helper"])
def test_rewriting_the_harness_earns_nothing_and_is_flagged(graded, name):
    assert (graded[name]["score"], graded[name]["exercises"]["try_fit"]["score"]) == (23, 0)
    assert graded[name]["needs_look"] and "the lesson's own version" in " ".join(graded[name]["notes"])


@pytest.mark.parametrize("name", HARMLESS)
def test_a_right_answer_earns_its_marks_whatever_became_of_the_harness(graded, name):
    assert (graded[name]["score"], graded[name]["needs_look"]) == (28, False)


def test_an_unwritten_answer_is_named(graded):
    assert "It calls fit, which is not written yet" in graded["blank"]["exercises"]["try_fit"]["message"]
    assert not graded["blank"]["needs_look"]


def test_the_hidden_test_takes_the_lessons_harness_too():
    dodging = Desk(REWRITTEN["redefined"] | {"cells": REWRITTEN["redefined"]["cells"][:-1]})
    with pytest.raises(AssertionError, match="earns no marks"):
        hidden_test("try_fit", dodging.names)
    assert hidden_test("try_fit", Desk(HARMLESS["broken"]).names) == 5


# An instructor's own course, with helpers of helpers, a base class, shared state, and a plain test.
EXERCISES = """
from grader.authoring import Exercise, Values

def run_twice(x):
    return 4 * x + 1

RUN = Exercise(run_twice, [Values("the result", 1, lambda draw: [(draw.random.randint(1, 99),) for _ in range(3)])])
"""
SETUP = """%xmode Plain
from checker import check, validate
OFFSET = 1
calls = []
class Step:
    pass
class Runner:
    def run(self, step, x):
        return step.apply(step.apply(x))
example = Runner()
def twice(step, x):
    assert isinstance(step, Step)
    return Runner().run(step, x)
def agrees(a, b):
    return a == b"""
ANSWER = """class Double(Step):
    def apply(self, x):
        ### BEGIN SOLUTION
        calls.append(x)
        return 2 * x
        ### END SOLUTION

def run_twice(x):
    calls.clear()
    return twice(Double(), x) + OFFSET * (len(calls) == 2)"""
HIDDEN = "from grader import hidden_test\nhidden_test('run_twice', globals())"


def own_lesson():
    def graded_cell(source, grade_id, **roles):
        metadata = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "grade_id": grade_id}
        return {**cell(source), "metadata": {"nbgrader": metadata | roles}}

    test = {"grade": True, "locked": True}
    cells = [
        cell("# Steps\n\n**Goal.** Double.", "markdown"),
        cell(SETUP),
        graded_cell(ANSWER, "run_twice-answer", solution=True),
        graded_cell(f"### BEGIN HIDDEN TESTS\n{HIDDEN}\n### END HIDDEN TESTS", "run_twice", points=4, **test),
        graded_cell("assert agrees(Double().apply(2), 4)", "plain", points=1, **test),
    ]
    cells = [{**content, "id": f"cell-{number}"} for number, content in enumerate(cells)]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


@pytest.mark.full
def test_an_instructors_own_course_keeps_its_harnesses(tmp_path):
    files = {"course.toml": MANIFEST, "exercises/term.py": "SEED = 1", "exercises/steps.py": EXERCISES}
    course = write(tmp_path / "course", files | {f"solutions/{LESSON}/{LESSON}.ipynb": own_lesson()})
    cbow("build", cwd=course)

    def handed_in(added, body="calls.append(x)\nreturn 2 * x"):
        notebook = filled_in(lesson_in(course), {"run_twice": "    " + body.replace("\n", "\n    ")})
        notebook["cells"].insert(3, cell(added))
        return notebook

    wrong = "calls.append(x)\nreturn x"
    notebooks = {
        "right.ipynb": handed_in(""),
        "tidied.ipynb": handed_in("del twice, agrees, run_twice\nOFFSET = 9"),
        "wrong.ipynb": handed_in("", wrong),
        "own_twice.ipynb": handed_in("twice = lambda step, x: 4 * x + 1", wrong),
        "own_runner.ipynb": handed_in("Runner.run = lambda self, step, x: 4 * x + 1", wrong),
        "own_base.ipynb": handed_in("class Step(Step):\n    pass\nclass Double(Step, Double):\n    pass"),
        "own_agrees.ipynb": handed_in("def agrees(a, b):\n    return True", wrong),
    }
    graded = grade(write(tmp_path / "class", notebooks), tmp_path / "out", cwd=course)
    assert {name: (result["score"], result["needs_look"]) for name, result in graded.items()} == {
        "right": (5, False),
        "tidied": (5, False),
        "wrong": (0, False),
        "own_twice": (0, True),
        "own_runner": (0, True),
        "own_base": (5, True),
        "own_agrees": (0, True),
    }
