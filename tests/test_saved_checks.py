"""A saved output that shows a passed check may raise a flag, and never earns a mark."""

import contextlib
import io

import pytest
from answering import answer
from support import FULL, SUMMED, mark_by_hand, regrade, results, solved, write

from coursekit import check

UNLISTED = {"cbow_forward": "return W_out.sum()"}
PASSED = "cbow_forward: all 7 checks passed."


def printed(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def saved(outputs, **bodies):
    notebook = solved(**bodies)
    next(entry for entry in notebook["cells"] if entry["id"] == "cbow_forward-check")["outputs"] = outputs
    return notebook


def todays_words():
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        check(answer("cbow_forward", "return -(W_out @ W_in[context_ids].mean(0)).log_softmax(0)[target_id]"))
    return stream.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    odd = [None, 3, {"data": []}, {"text": {"a": 1}}, {"data": {"text/plain": [1, None]}}]
    notebooks = {
        "today": saved([printed(todays_words())], **UNLISTED),
        "release_1_0": saved([printed(["a debugging line\n", f"{PASSED}\n"])], **UNLISTED),
        "release_1_1": saved([{"output_type": "display_data", "data": {"text/plain": [PASSED]}}], **UNLISTED),
        "summary": saved([*odd, printed("done  cbow_forward: passes its checks\n")], **UNLISTED),
        "failed": saved([printed("cbow_forward: 1 of 7 checks passed.\n")], **UNLISTED),
        "another_exercise": saved([printed("log_softmax: all 5 checks passed.\n")], **UNLISTED),
        "odd": saved({"text": PASSED}, **UNLISTED),
        "listed": saved([printed(PASSED)], **SUMMED),
        "right": saved([printed(PASSED)]),
    }
    regrade(folder / "out", write(folder / "class", {f"{name}.ipynb": value for name, value in notebooks.items()}))
    return folder


def test_an_unexplained_loss_is_flagged_until_a_person_marks_it(folder):
    graded = results(folder / "out")
    flagged = {student for student, result in graded.items() if result["needs_look"]}
    assert flagged == {"today", "release_1_0", "release_1_1", "summary"}
    assert graded["today"]["notes"] == [
        "cbow_forward lost marks with no listed mistake, though the notebook's saved output shows that "
        "`check` passed for it."
    ]

    mark_by_hand(folder / "out", "today", "cbow_forward", 0)
    mark_by_hand(folder / "out", "summary", "log_softmax", 3)
    regrade(folder / "out", folder / "class")
    graded = results(folder / "out")
    assert (graded["today"]["needs_look"], graded["summary"]["needs_look"]) == (False, True)


def test_output_earns_nothing_and_costs_no_run(folder):
    assert {result["score"] for result in results(folder / "out").values()} == {10, 13.2, FULL}
    assert len(list((folder / "out" / "judged").iterdir())) == 3
