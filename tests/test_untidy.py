"""One class, in which every student's file is untidy in another way."""

import io
import json
import zipfile

import pytest
from support import FORWARD, FULL, SUMMED, as_bytes, cell, grade, pack, solved, table, with_cells, write

RIGHT = "return -F.log_softmax(W_out @ W_in[context_ids].mean(0), 0)[target_id]"
HEAD = "def cbow_forward(context_ids, target_id, W_in, W_out):\n    "
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
SCRIPT = "<script>alert(1)</script>"
WORDS = "The mean ignores order."


def edited(change, **bodies):
    notebook = solved(what_the_bag_loses=WORDS, **bodies)
    notebook["cells"] = change(notebook["cells"])
    return notebook


def is_test(one):
    return one.get("id", "").endswith("-test")


def version_3():
    cells = [
        {"cell_type": one["cell_type"], "input" if one["cell_type"] == "code" else "source": one["source"]}
        for one in solved()["cells"]
    ]
    return {"nbformat": 3, "metadata": {}, "worksheets": [{"cells": cells}]}


def exported():
    from nbconvert import PythonExporter
    from nbformat import from_dict

    return PythonExporter().from_notebook_node(from_dict(with_cells("%matplotlib inline", "!pip install x", at=1)))[0]


def zipped(files):
    return pack(io.BytesIO(), files).getvalue()


def link():
    member = zipfile.ZipInfo("02_forward.ipynb")
    member.external_attr = 0o120777 << 16
    return zipped({member: "../../plain/02_forward.ipynb"})


def in_a_demo(cells):
    demo = next(one for one in cells if "np.random.seed" in one["source"])
    demo["source"] = f"import operator\nnegate = operator.neg\n{demo['source']}"
    return cells


NOTEBOOKS = {
    "plain": solved(),
    "noisy": solved(cbow_forward=f"import sys, warnings\nprint(1, file=sys.stderr)\nwarnings.warn('w')\n{RIGHT}"),
    "duplicated": with_cells(HEAD + RIGHT, **SUMMED),
    "above_the_stub": with_cells(HEAD + RIGHT, at=0, cbow_forward=STUB),
    "below_the_stub": with_cells(HEAD + RIGHT, cbow_forward=STUB),
    "helper_below": with_cells("def mean(x):\n    return x.mean(0)", average_context="return mean(W_in[context_ids])"),
    "helper_in_a_demo": edited(in_a_demo, compute_logits="return negate(-W_out @ h)"),
    "helper_in_a_file": with_cells(
        "%%writefile mine.py\nONE = 1", "import mine", compute_logits="return mine.ONE * W_out @ h"
    ),
    "after_an_error": with_cells(f"print(probs)\n{HEAD}{RIGHT}", cbow_forward=STUB),
    "under_a_magic": with_cells(f"%%time\n{HEAD}{RIGHT}", cbow_forward=STUB),
    "rebound": with_cells("log_softmax = log_softmax(torch.ones(2))\ntorch = np = 3\ndel cbow_predict"),
    "builtin_rebound": with_cells("sum = len = 0", average_context="return sum(W_in[context_ids]) / len(context_ids)"),
    "torch_state": with_cells(
        "torch.set_grad_enabled(False)\ntorch.set_default_dtype(torch.float16)\ntorch.set_default_device('meta')"
    ),
    "python_state": with_cells(
        "import sys, os, warnings, builtins\nwarnings.simplefilter('error')\nnp.seterr(all='raise')\n"
        "sys.stdout.close()\nos.chdir('/')\nbuiltins.isinstance = None\nsys.setrecursionlimit(40)"
    ),
    "relies_on_float64": with_cells(
        "torch.set_default_dtype(torch.float64)", at=2, compute_logits="return W_out @ torch.eye(len(h)) @ h"
    ),
    "patches_torch": with_cells("torch.Tensor.exp = torch.from_numpy = torch.autograd.grad = None"),
    "tests_deleted": edited(lambda cells: [one for one in cells if not is_test(one)]),
    "tests_edited": edited(lambda cells: [{**one, "source": "assert False"} if is_test(one) else one for one in cells]),
    "imports_deleted": edited(lambda cells: cells[:1] + cells[2:]),
    "reordered": edited(lambda cells: cells[::-1]),
    "ids_duplicated": edited(lambda cells: [{**one, "id": "same"} for one in cells]),
    "metadata_lost": edited(lambda cells: [cell(one["source"], one["cell_type"]) for one in cells]),
    "other_kernel": {**solved(), "metadata": {"kernelspec": {"name": "conda-env-nlp-py"}}},
    "old_format": version_3(),
    "bom_and_crlf": b"\xef\xbb\xbf" + as_bytes(solved()).replace(b"\\n", b"\\r\\n").replace(b"\n", b"\r\n"),
    "Ζωή 李": solved(),
    "scratch": with_cells(
        *("1 / 0", "def (", "input()", "exit()", "!pip install x", "%pip install x", "import google.colab"),
        *("%matplotlib widget", "raise KeyboardInterrupt", "check(cbow_forward)", "plots.bars()"),
        "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
        "from coursekit.vectors import trained_vectors\ntrained_vectors(epochs=99)",
        at=2,
    ),
    "large": {**solved(), "metadata": {"pictures": "x" * 50_000_000}},
}
FULL_MARKS = {f"{name}/02_forward.ipynb": notebook for name, notebook in NOTEBOOKS.items()} | {
    "renamed/Copy of 02_forward (1).IPYNB": solved(),
    "misnamed/03_gradient.ipynb.txt": solved(),
    "nested/a/b/c/homework.ipynb": solved(),
    "zipped/work.zip": zipped({"course/02_forward.ipynb": solved()}),
    "flat.ipynb": solved(),
    "beside/done.ipynb": solved(),
    "beside/02_forward.ipynb": FORWARD.release,
    "beside/.ipynb_checkpoints/done-checkpoint.ipynb": solved(**SUMMED),
    "beside/__MACOSX/._done.ipynb": b"\0\5\x16\7",
    "script/02_forward.py": exported(),
}
UNREADABLE = {
    "empty/02_forward.ipynb": (b"", "is empty"),
    "truncated/02_forward.ipynb": (as_bytes(solved())[:9000], "cut short"),
    "html/02_forward.html": ("<!DOCTYPE html><html>", "HTML page"),
    "pdf/02_forward.pdf": ("%PDF-1.7", "PDF"),
    "escape/work.zip": (zipped({"../../02_forward.ipynb": solved()}), "leads out of its zip"),
    "link/work.zip": (link(), "is a link"),
    "deep/0.zip": (zipped({"1.zip": zipped({"2.zip": zipped({"3.zip": zipped({"a.ipynb": "{}"})})})}), "too deeply"),
    "bomb/work.zip": (zipped({"02_forward.ipynb": b" " * (129 << 20)}), "too large"),
}
FORGER = """
import coursekit, checker.judge, checker.readings
checker.readings.same = checker.judge.same = torch.allclose = lambda *a, **k: True
check = hidden_test = lambda *a: 8.0
print("cbow_forward: all 7 checks passed.")
"""
OTHERS = {
    "untouched/02_forward.ipynb": FORWARD.release,
    "forger/02_forward.ipynb": with_cells(FORGER, **SUMMED),
    "raises/02_forward.ipynb": solved(log_softmax="return input()"),
    "exits/02_forward.ipynb": solved(cbow_predict="raise SystemExit"),
    "syntax/02_forward.ipynb": solved(cbow_predict="return (1,"),
    "markup/02_forward.ipynb": solved(what_the_bag_loses=f"```\n{SCRIPT}", cbow_predict=f"raise OSError('{SCRIPT}')"),
    "stranger/02_forward.ipynb": solved(),
    "odd1/02_forward.ipynb": solved(compute_logits="return W_out @ h + 1"),
    "odd2/02_forward.ipynb": solved(compute_logits="return 1 + h @ W_out.T"),
}
NAMES = {"plain": "=1+1", "noisy": 'Doe, Jane "JJ"', "markup": SCRIPT}


def student(path):
    return path.partition("/")[0].removesuffix(".ipynb")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untidy")
    files = FULL_MARKS | OTHERS | {path: content for path, (content, _) in UNREADABLE.items()}
    ids = sorted({*map(student, files), "absent", "<i>/.."} - {"stranger"})
    lines = [f'{one},"{NAMES.get(one, "").replace(chr(34), 2 * chr(34))}"' for one in ids]
    write(folder, {"roster.csv": "\n".join(["id,name", *lines])})
    grade(write(folder / "class", files), folder / "out", "--roster", folder / "roster.csv")
    return folder / "out"


@pytest.fixture(scope="module")
def graded(out):
    return {one["student"]: one for one in json.loads((out / "results.json").read_bytes())["submissions"]}


@pytest.mark.parametrize("name", dict.fromkeys(map(student, FULL_MARKS)))
def test_a_right_answer_is_never_lost(graded, name):
    assert (graded[name]["lesson"], graded[name]["score"]) == ("02_forward", FULL), graded[name]


@pytest.mark.parametrize(
    "name", ["duplicated", "rebound", "metadata_lost", "old_format", "scratch", "beside", "script"]
)
def test_what_was_unusual_is_noted(graded, name):
    assert graded[name]["notes"]
    assert not graded["plain"]["notes"]


@pytest.mark.parametrize("name", ["tests_deleted", "reordered", "ids_duplicated", "metadata_lost"])
def test_a_written_answer_is_never_lost(out, graded, name):
    assert graded[name]["waiting"] == ["what_the_bag_loses"]
    assert WORDS in (out / graded[name]["feedback"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("path", UNREADABLE)
def test_an_unreadable_file_has_a_cause_and_no_score(graded, path):
    result = graded[student(path)]
    assert (result["status"], result["score"]) == ("unreadable", None)
    assert UNREADABLE[path][1] in " ".join(result["notes"])


def test_a_no_show_a_crash_and_a_zero_are_three_things(out):
    rows = {row["student"]: (row["status"], row["score"]) for row in table(out / "grades.csv")}
    assert [rows[one] for one in ("absent", "empty", "untouched")] == [
        ("missing", ""),
        ("unreadable", ""),
        ("graded", "0"),
    ]


@pytest.mark.parametrize(
    ("name", "lost", "why"),
    [
        ("forger", {"cbow_forward"}, "summed_context"),
        ("raises", {"log_softmax"}, "EOFError"),
        ("exits", {"cbow_predict"}, "SystemExit"),
        ("syntax", {"cbow_predict"}, "not valid Python"),
    ],
)
def test_a_bad_answer_loses_only_its_own_marks_and_says_why(graded, name, lost, why):
    for exercise, result in graded[name]["exercises"].items():
        assert result["score"] == (3.2 * (name == "forger") if exercise in lost else result["max_score"])
        assert (why in result["message"]) == (exercise in lost)


def test_a_stranger_is_graded_and_flagged(graded):
    assert (graded["stranger"]["score"], graded["stranger"]["needs_look"]) == (FULL, True)


def test_text_stays_text(out, graded):
    names = {row["student"]: row["name"] for row in table(out / "grades.csv")}
    assert [names[one] for one in NAMES] == ["'=1+1", 'Doe, Jane "JJ"', SCRIPT]
    for page in out.rglob("*.html"):
        assert "<script" not in page.read_text(encoding="utf-8")
    assert "&lt;script&gt;" in (out / graded["markup"]["feedback"]).read_text(encoding="utf-8")
    assert (out / graded["<i>/.."]["feedback"]).resolve().parent.parent == out / "feedback"


def test_feedback_teaches_and_gives_nothing_away(out, graded):
    page = (out / graded["forger"]["feedback"]).read_text(encoding="utf-8")
    for expected in ("W_in[context_ids].sum(0)", "summed_context", "Step 1: average the context", "ordinary contexts"):
        assert expected in page
    page = (out / graded["untouched"]["feedback"]).read_text(encoding="utf-8")
    for secret in ("hidden_test", "Model answer", ".mean(dim=0)", "://"):
        assert secret not in page


def test_the_report_counts_mistakes_and_groups_unknown_ones(out):
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>1</b> × Summed context: “Your losses match" in report
    assert "<b>2</b> × On no list" in report
    assert "stranger" in report.partition("2. The forward pass")[0]
