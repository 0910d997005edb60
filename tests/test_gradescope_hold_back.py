"""`cbow gradescope --hold-back`: what a student sees before the marks are published, and afterwards."""

import json
import shutil
import zipfile

import pytest
from support import ACTIVATED, FULL, RIGHT, cell, here, run, solved, write

HELD_BACK = "Your file was read. You will see your marks and feedback when your instructor publishes them."
# It fails, is flagged, and tries to pass the hidden cases on, in an error and in what it prints.
PRYING = solved(
    average_context="seen.append(context_ids)\nprint(context_ids)\nraise OSError(str(context_ids))",
    compute_logits="if len(h):\n    raise NotImplementedError()\nreturn W_out @ h",
)
PRYING["cells"] = [cell("seen = []"), *PRYING["cells"], cell("raise ValueError(f'saw {seen}')")]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    here("gradescope", "02_forward", "--out", root / "a.zip", "--hold-back")
    shutil.unpack_archive(root / "a.zip", root / "source")
    shutil.copy(root / "source/run_autograder", root)
    return root


def hand_in(root, notebook):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write(root / "submission", {"a.ipynb": notebook})
    run("bash", root / "run_autograder", env=ACTIVATED)
    return json.loads((root / "results/results.json").read_bytes())


def seen_at_once(results):
    """What Gradescope's manual says that a student sees. It does not say that the top-level output is ever hidden."""
    assert results.get("stdout_visibility", "hidden") == "hidden"
    default = results.get("visibility", "visible")
    shown = [test for test in results["tests"] if test.get("visibility", default) == "visible"]
    return {
        "total": results["score"] if shown == results["tests"] else None,
        "output": results["output"],
        "tests": [(test["name"], test["status"], test["score"], test["output"]) for test in shown],
    }


def test_wrong_work_looks_like_right_work_until_the_marks_are_published(root):
    results = hand_in(root, PRYING)
    assert seen_at_once(results) == {
        "total": None,
        "output": HELD_BACK,
        "tests": [("Your file", "passed", 0, HELD_BACK)],
    }
    later = {test["name"]: test for test in results["tests"] if test["visibility"] == "after_published"}
    assert results["score"] == sum(test["score"] for test in later.values()) == 14
    assert "saw" in later["Needs a look"]["output"] and "OSError" in later["average_context"]["output"]


@pytest.mark.full
def test_right_work_looks_the_same(root):
    results = hand_in(root, RIGHT)
    assert (seen_at_once(results)["tests"], results["score"]) == ([("Your file", "passed", 0, HELD_BACK)], FULL)


@pytest.mark.full
def test_an_exercise_that_was_not_found_is_told_at_once(root):
    notebook = json.dumps(solved(compute_logits="raise NotImplementedError()", log_softmax="return ("))
    results = hand_in(root, notebook.replace("def cbow_predict", "def predict"))
    ((_, status, _, output),) = seen_at_once(results)["tests"]
    assert status == "failed"
    assert output.splitlines()[1:] == [
        "No answer to compute_logits was found.",
        "The code for log_softmax is not valid Python.",
        "No answer to cbow_predict was found.",
    ]


@pytest.mark.full
def test_a_file_that_cannot_be_read_is_told_at_once(root):
    seen = seen_at_once(hand_in(root, "{"))
    assert seen["total"] == 0 and "cut short" in seen["output"]


def test_without_the_option_nothing_is_held_back(root):
    here("gradescope", "02_forward", "--out", root / "a.zip")
    with zipfile.ZipFile(root / "a.zip") as archive:
        assert "hold-back" not in archive.namelist()
