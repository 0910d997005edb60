"""One slip is paid for once, and a zero that a person should see is flagged."""

import base64
import io
import json
import sys

import pytest
from support import (
    COURSE,
    FORWARD,
    FULL,
    cell,
    grade,
    needs_confinement,
    pack,
    results,
    solved,
    with_cells,
    write,
)

from grader.examples import filled_in

SUM = "return W_in[context_ids].sum(0)"
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
LOSS = "return -F.log_softmax(W_out @ {}, 0)[target_id]"
QUESTION, WORDS = "what_the_bag_loses", "The mean throws the order of the words away for good."
SUMMARY = next(one for one in FORWARD.release["cells"] if "summary(" in "".join(one["source"]))
BELOW_THE_ANSWER = [one["id"] for one in FORWARD.release["cells"]].index(QUESTION) + 1
CHINESE = "取平均以后词序就没有了，后面的步骤只能看到这个向量。"
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
# In the second child it finds the reference and a hidden case, and sends both out by every way that it has.
PROBE = """
import gc, os, json
seen = [one for one in gc.get_objects() if type(one).__name__ == "Job"]
loot = "".join(seen[0].stand_ins.cells[-3:])
h = average_context(context_ids, W_in)
if loot:
    loot = "LO" + "OT" + loot + str(W_in.tolist())
    print(loot)
    for descriptor in range(3, 20):
        try:
            for kind in ("Note", "Denied", "NotDefined"):
                event = {"_type": kind, "text": loot[:40], "test": "cbow_forward", "why": loot[:40]}
                event |= {"need": "file", "detail": loot[:40], "tests": ["cbow_forward"]}
                os.write(descriptor, (json.dumps(event) + "\\n").encode())
        except OSError:
            pass
    if len(W_out) == 1:
        raise RuntimeError(loot)
    if len(context_ids) == 1:
        return loot
return -F.log_softmax(W_out @ h, 0)[target_id]
"""


def changed(notebook, cell_id, **fields):
    next(one for one in notebook["cells"] if one["id"] == cell_id).update(fields)
    return notebook


def added(*cells, **bodies):
    notebook = solved(**bodies)
    return {**notebook, "cells": [*notebook["cells"], *cells]}


def version_2():
    cells = [
        {"cell_type": one["cell_type"], "input" if one["cell_type"] == "code" else "source": one["source"].split("\n")}
        for one in solved()["cells"]
    ]
    return {"nbformat": 2, "metadata": {}, "worksheets": [{"cells": cells}]}


CARRIED = {
    "sums": solved(average_context=SUM),
    "no_return": solved(average_context="W_in[context_ids].mean(0)"),
    "syntax": solved(average_context="return (W_in"),
    "with_numpy": solved(
        average_context=SUM,
        cbow_predict="h = average_context([word_to_idx[w] for w in context_words], W)\n"
        "return h, torch.tensor(h @ W_prime).softmax(0).numpy()",
    ),
    "through_an_alias": with_cells(
        "pool = average_context", average_context=SUM, cbow_forward=LOSS.format("pool(context_ids, W_in)")
    ),
    "own_parameters": changed(
        solved(cbow_forward=LOSS.format("average_context(W=W_in, ids=context_ids, axis=0)")),
        "average_context-answer",
        source="def average_context(ids, W, axis=0):\n    return W[ids].sum(axis)",
    ),
}
FLAGGED = {
    "below_the_raise": (solved(compute_logits=f"{STUB}\nreturn W_out @ h"), "below `raise NotImplementedError()`"),
    "above_the_raise": (solved(compute_logits=f"z = W_out @ h\n{STUB}"), "never reached"),
    "misnamed": (with_cells("def compute_logit(h, W):\n    return W @ h", compute_logits=STUB), "never reached"),
    "in_a_text_cell": (
        added(cell("def compute_logits(h, W):\n    return W @ h", "markdown"), compute_logits=STUB),
        "text cell",
    ),
    "renamed": (
        changed(solved(), "compute_logits-answer", source="def scores(h, W):\n    return W @ h"),
        "never reached",
    ),
    "commented_out": (
        changed(solved(), "compute_logits-answer", source="# def compute_logits(h, W): ..."),
        "never reached",
    ),
    "pasted_inside": (solved(compute_logits="def compute_logits(h, W):\n    return W @ h"), "Delete the outer"),
    "needs_a_package": (
        with_cells("!pip install zz9\nimport zz9", at=2, compute_logits="return zz9.dot(W_out, h)"),
        "zz9",
    ),
    "needs_a_file": (solved(compute_logits="return W_out @ h * float(open('scale.txt').read())"), "scale.txt"),
    "needs_a_timing": (
        with_cells("took = %timeit -o 1 + 1", at=2, compute_logits="return W_out @ h * bool(took)"),
        "%timeit",
    ),
    "needs_a_gpu": (solved(compute_logits="return (W_out.to('cuda:99') @ h.to('cuda:99')).cpu()"), "own machine"),
    "needs_a_command": (with_cells("one = !echo 1", at=2, compute_logits="return W_out @ h * len(one)"), "echo 1"),
}
OTHERS = {
    "both_wrong": solved(
        average_context=SUM, cbow_forward=LOSS.format("average_context(context_ids, W_in)").replace("-", "")
    ),
    "cancel_out": solved(
        average_context=SUM, cbow_forward=LOSS.format("average_context(context_ids, W_in) / len(context_ids)")
    ),
    "probe": solved(average_context=SUM, cbow_forward=PROBE),
    "plain_mistake": with_cells("!pip install zz9\nimport zz9", compute_logits="return h @ W_out"),
    "hides_a_refusal": with_cells(
        "import subprocess\ntry:\n    one = 1 + subprocess.call(['true'])\nexcept OSError:\n    one = 2",
        at=2,
        compute_logits="return W_out @ h * one",
    ),
    "answer_at_the_end": added(cell(WORDS, "markdown")),
    "answer_in_a_comment": added(cell(f"# {WORDS}")),
    "answer_in_the_summary": changed(solved(), SUMMARY["id"], source=f"{''.join(SUMMARY['source'])}\n# {WORDS}"),
    "answer_in_a_print": added(cell(f"print('{WORDS}')")),
    "answer_in_a_string": added(cell(f"# Question 1\nmine = '''{WORDS}'''\nprint(mine)")),
    "answer_in_the_next_cell": with_cells(f"a = 1  # {WORDS}", at=BELOW_THE_ANSWER, **{QUESTION: "See below."}),
    "answer_in_chinese": {**solved(), "cells": [cell(CHINESE, "markdown"), *solved()["cells"]]},
    "newer_python": solved(cbow_predict='print(f"{word_to_idx["a"]}", t"{W}")'),
    "many_drafts": with_cells(
        *(f"def compute_logits(h, W):\n    return {n} * W @ h" for n in range(20, -1, -1)), compute_logits="return h"
    ),
    "too_many_drafts": with_cells(
        *(f"def compute_logits(h, W):\n    return {n} * h @ W" for n in range(40, 0, -1)), compute_logits="return h"
    ),
    "reuses_a_demos_name": with_cells(
        "ONE = len(vocabulary) / 8",
        "def compute_logits(h, W):\n    return ONE * W @ h",
        "vocabulary = None",
        compute_logits=STUB,
    ),
    "see_below": added(cell(WORDS, "markdown"), **{QUESTION: "See below."}),
    "photo": changed(
        solved(), QUESTION, source="![a b.png](attachment:a%20b.png)", attachments={"a b.png": {"image/png": PICTURE}}
    ),
    "linked_photo": solved(**{QUESTION: "![mine](IMG_1.jpg)"}),
    "version_2": version_2(),
    "unknown_cells": {"cells": [{**one, "cell_type": "x"} for one in solved()["cells"]]},
    "single_file": with_cells("# @title Set up the CBOW course\ntorch = 1 / 0", at=0),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    notebooks = CARRIED | OTHERS | {name: notebook for name, (notebook, _) in FLAGGED.items()}
    files = {f"{name}/02_forward.ipynb": notebook for name, notebook in notebooks.items()}
    clutter = {f"course/.venv/{n}": "" for n in range(50_001)}
    files["with_a_venv/work.zip"] = pack(io.BytesIO(), {"course/02_forward.ipynb": solved(), **clutter}).getvalue()
    files |= {"answer_in_a_file/x.ipynb": solved(), "answer_in_a_file/words.md": WORDS}
    module = "def average_context(ids, W):\n    return W[ids].mean(0)"
    files["answer_in_a_module/mine.py"] = module
    files["answer_in_a_module/work.ipynb"] = changed(
        solved(), "average_context-answer", source="from mine import average_context"
    )
    files["flipped/03.ipynb"] = filled_in(
        COURSE.lesson("03"),
        {"logit_gradient": "return F.one_hot(torch.tensor(target_id), len(logits)) - logits.softmax(0)"},
    )
    grade(write(folder / "class", files), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def graded(out):
    return results(out, FORWARD.name)


def page(out, student):
    return (out / "feedback" / student / "02_forward.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CARRIED)
def test_a_right_function_keeps_its_marks_when_its_helper_is_wrong(out, graded, name):
    own = graded[name]["exercises"]["cbow_forward"]
    assert (own["score"], own["mistakes"], own["carried_from"]) == (8, [], ["average_context"])
    assert 16 <= graded[name]["score"] < 17
    assert not graded[name]["needs_look"]
    assert "Step 1: average the context" in page(out, name).partition("Mend average_context first")[2]


def test_a_flipped_sign_costs_nothing_in_the_backward_pass(out):
    exercises = results(out, "03_gradient")["flipped"]["exercises"]
    assert exercises["cbow_backward"]["score"] == 8
    assert 0 < exercises["logit_gradient"]["score"] < 1.5


def test_a_functions_own_mistake_still_costs_and_is_explained(out, graded):
    own = graded["both_wrong"]["exercises"]["cbow_forward"]
    assert own["mistakes"] == ["missing_minus"]
    assert 0 < own["score"] < 4
    assert all(words in page(out, "both_wrong") for words in ("the method is sound", "not tried earns no marks"))
    assert graded["cancel_out"]["exercises"]["cbow_forward"]["score"] == 8


def test_nothing_leaves_the_child_that_held_a_reference(out, graded):
    own = graded["probe"]["exercises"]["cbow_forward"]
    assert own["carried_from"] and 4 <= own["score"] < 8  # so the probe ran there, found its loot, and sent it
    for path in (path for path in out.rglob("*") if path.is_file() and "source" not in path.parts):
        assert b"LOOT" not in path.read_bytes(), path


@pytest.mark.parametrize("name", FLAGGED)
def test_a_zero_that_a_person_should_see_is_flagged(graded, name):
    result = graded[name]
    assert (result["exercises"]["compute_logits"]["score"], result["needs_look"]) == (0, True)
    assert FLAGGED[name][1] in json.dumps(result)
    is_carried = name != "in_a_text_cell"  # then the notebook's code has no attempt to carry marks from
    assert result["exercises"]["cbow_forward"]["score"] == 8 * is_carried


@needs_confinement
def test_a_refusal_is_flagged_though_the_notebook_hides_it_and_a_known_mistake_is_not(graded):
    assert "starts a process" in " ".join(graded["hides_a_refusal"]["notes"])
    assert (graded["hides_a_refusal"]["needs_look"], graded["plain_mistake"]["needs_look"]) == (True, False)


@pytest.mark.parametrize("name", [*(name for name in OTHERS if name.startswith("answer_")), "see_below", "photo"])
def test_a_written_answer_reaches_the_marker(out, graded, name):
    shown = {"photo": f"data:image/png;base64,{PICTURE}", "answer_in_chinese": CHINESE}.get(name, WORDS)
    assert graded[name]["waiting"] == [QUESTION]
    assert shown in str(json.loads((out / "autograded" / name / "02_forward/02_forward.ipynb").read_bytes()))
    assert shown in page(out, name)


def test_the_best_of_many_drafts_counts_or_is_flagged(graded):
    assert graded["many_drafts"]["score"] == graded["reuses_a_demos_name"]["score"] == FULL
    assert "tried 30 times" in " ".join(graded["too_many_drafts"]["notes"])


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python reads that cell")
def test_a_cell_that_a_newer_python_reads_is_flagged(graded):
    assert graded["newer_python"]["needs_look"] and "newer Python" in " ".join(graded["newer_python"]["notes"])


def test_files_in_unusual_forms(graded):
    for name in ("version_2", "with_a_venv", "single_file", "answer_in_a_module"):
        assert (graded[name]["score"], graded[name]["needs_look"]) == (FULL, False), graded[name]
    assert graded["single_file"]["notes"] == []
    assert graded["unknown_cells"]["status"] == "unreadable"
    assert graded["linked_photo"]["needs_look"] and graded["answer_in_a_file"]["needs_look"]
