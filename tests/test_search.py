"""Where `check` points."""

import json
import random
import runpy
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from answering import LABELLED, answer, labelled_answers
from support import COURSE, ROOT

from benchmarks.answers import function_in, run_cell
from benchmarks.checking import checked
from checker import search
from checker.blocks import Look, as_html
from checker.diagnosis import diagnose
from checker.key import key_from, stored_form, visible_key
from checker.trying import try_answer
from coursekit import check, hint
from grader.course.keys import key_text, make_key

ANSWERS = [labelled for name in LABELLED for labelled in labelled_answers(name)]
SIGNS = """
def hierarchical_loss(h, path, bits, W_node):
    signs = -1.0 ** bits
    return -F.logsigmoid(signs * (W_node[path] @ h)).sum()
"""


def underlined(message):
    lines = message.splitlines()
    marks = [(above, line) for above, line in zip(lines, lines[1:], strict=False) if set(line.strip()) == {"^"}]
    return [above[line.index("^") : len(line)] for above, line in marks]


def test_no_right_answer_is_refused_and_no_wrong_one_passes():
    assert len(ANSWERS) > 200
    for labelled in ANSWERS:
        key = visible_key(labelled.exercise)
        assert try_answer(key, function_in(key.name, labelled.fixed)).passed, labelled.what
        for source in {labelled.code, *(fault.alone for fault in labelled.faults)} - {labelled.fixed}:
            assert not try_answer(key, function_in(key.name, source)).passed, labelled.what


def test_a_sample_of_wrong_answers_is_pointed_at():
    """benchmarks/checking.py tries them all."""
    wrong_answers = [labelled for labelled in ANSWERS if labelled.faults]
    trials = [checked(labelled, labelled.code) for labelled in random.Random(0).sample(wrong_answers, 10)]
    assert sum(any(trial.hits) for trial in trials) >= 9


def test_an_unlisted_slip_gets_carets_and_a_kind_and_only_the_last_hint_repairs_it(capsys):
    function = function_in("hierarchical_loss", SIGNS)
    verdict = check(function)
    assert (verdict.mistakes, verdict.lines, verdict.kind) == (
        (),
        ("signs = -1.0 ** bits",),
        "operations in the wrong order",
    )
    assert underlined(capsys.readouterr().out) == ["-1.0 ** bits"]
    hints = [hint(function) or capsys.readouterr().out for _ in range(4)]
    assert "bracket" in hints[0]
    assert ["+ signs = (-1.0) ** bits" in text for text in hints] == [False, False, False, True]


@pytest.mark.parametrize(
    ("name", "body", "parts", "said"),
    [
        (  # two listed mistakes at once
            "cbow_forward",
            "h = W_in[context_ids].sum(0)\nreturn (W_out @ h).log_softmax(0)[target_id]",
            ["W_in[context_ids].sum(0)", "(W_out @ h).log_softmax(0)[target_id]"],
            "[missing_minus]",
        ),
        (
            "perplexity",
            "é = 'σ'; return log_probs.neg().mean().xep().yes().no().maybe()",
            ["log_probs.neg().mean().xep()"],
            "is raised here",
        ),
        (
            "log_softmax",
            "x = logits + 0\nreturn torch.log_softmax(x, 0)",
            ["torch.log_softmax(x, 0)"],
            "The call is here",
        ),
        ("perplexity", "return (log_probs.log().log() - 5).mean()", ["log_probs.log()"], "holds NaN"),
        (
            "perplexity",
            "return (\n    log_probs\n    .neg()\n    .median()\n    .exp()\n)",
            ["median()"],
            "a wrong function",
        ),
    ],
)
def test_each_kind_of_place(name, body, parts, said):
    verdict = check(answer(name, body))
    assert underlined(verdict.message)[: len(parts)] == parts
    assert said in verdict.message
    assert "ignores_inputs" not in verdict.mistakes


def test_a_notebook_variable_in_place_of_an_argument():
    verdict = check(answer("compute_logits", "return W_out @ v[: len(h)]", "v = torch.ones(9).double()"))
    assert (verdict.mistakes, verdict.kind) == ((), "a name from outside the function")
    assert (
        "detach"
        not in check(answer("average_context", "return W[context_ids].mean(0)", "W = torch.rand(9, 3)")).message
    )


def test_a_notebook_variable_that_hides_a_missing_line():
    body = "e = logit_gradient(W_out @ h, target_id)\nreturn W_in * h.sum(), torch.outer(e, h)"
    verdict = check(answer("cbow_backward", body, "h = torch.ones(2).double()"))
    assert (underlined(verdict.message)[0], verdict.kind) == ("h", "a name from outside the function")


def test_a_repair_in_several_places_leaves_the_right_ones_alone():
    body = """
    g = torch.zeros_like(W)
    for i in range(W.shape[0]):
        for j in range(W.shape[1]):
            a = W
            b = W
            a[i, j] += eps
            b[i, j] -= eps
            g[i, j] = (f(a) - f(b)) / (2 * eps)
    return g
    """
    verdict, finding = diagnose(visible_key("numerical_gradient"), answer("numerical_gradient", body))
    assert verdict.lines == ("a = W", "b = W")
    assert sum(line.startswith("+") for line in finding.repair) == 2


@pytest.mark.parametrize(
    ("name", "body", "kind"),
    [
        (
            "batch_loss",
            "m = contexts >= 0\nh = (W_in[contexts] * m[:, :, None]).sum(dim=1) / m.sum(dim=1)\n"
            "return F.cross_entropy(h @ W_out.T, targets)",
            "a lost axis",
        ),
        (
            "logit_gradient",
            "e = logits.copy()\ne -= e.logsumexp(0)\ne = e.exp()\ne[target_id] -= 1\nreturn e",
            "another library's",
        ),
        (
            "keep_probability",
            "return torch.tensor([min(1, math.sqrt(t * counts.sum() / n)) for n in counts])",
            "option",
        ),
        ("log_softmax", "s = logits - logits.max()\nreturn s - math.log(s.exp().sum())", "another library's"),
    ],
)
def test_the_kind_of_slip_is_what_a_teacher_would_call_it(name, body, kind):
    assert kind in check(answer(name, body)).kind


def test_a_slip_in_a_helper_or_a_class_is_found_there():
    helper = "class Pool:\n    def of(self, rows):\n        return rows.prod(0)"
    verdict = check(answer("average_context", "return Pool().of(W_in[context_ids])", helper))
    assert verdict.lines[0] == "return rows.prod(0)"


def test_the_failing_case_shows_what_was_printed_and_which_result_is_wrong():
    body = """
    x = context_ids.bincount(minlength=len(W_in)).double() / len(context_ids)
    e = (W_out @ (x @ W_in)).softmax(0) - torch.eye(len(x))[target_id]
    print("ids:", context_ids.tolist())
    return torch.outer(x.clamp(max=1 / len(context_ids)), e @ W_out), torch.outer(e, x @ W_in)
    """
    message = " ".join(check(answer("cbow_backward", body)).message.split())
    ids = json.loads(message.partition("context_ids = ")[2].partition(" target_id")[0])
    assert message.endswith(f"printed: ids: {ids}")
    assert f"(grad_W_in) is wrong only in row {max(ids, key=ids.count)}," in message
    assert "(grad_W_out) is right" in message


def test_an_instructors_exercise_needs_only_its_reference(tmp_path):
    (tmp_path / "own.py").write_text("""
from grader.authoring import Exercise, Values
def spread(x):
    centred = x - x.mean()
    variance = (centred**2).mean()
    return variance.sqrt()
OWN = Exercise(spread, [Values("it", 1, lambda draw: [(draw.numbers(n),) for n in (2, 3, 6)])])
""")
    text = key_text(make_key(runpy.run_path(str(tmp_path / "own.py"))["OWN"]))
    assert "mean" not in text
    source = "def spread(x):\n    d = x - x.mean()\n    v = d.abs().max() * 7\n    return v.sqrt()"
    verdict = diagnose(key_from(json.loads(text)), run_cell(source, {})["spread"]).verdict
    assert (verdict.lines, verdict.kind) == (("v = d.abs().max() * 7",), "a wrong value for variance")


SEARCH_WITHOUT = """
import importlib, json, pkgutil, runpy, sys
path, *blocked = sys.argv[1:]
sys.modules.update(dict.fromkeys(blocked))

from CHECKER import search
from CHECKER.codec import encode
from CHECKER.key import Criterion, Key
from CHECKER.observe import observe
from CHECKER.outcome import Outcome

for module in pkgutil.walk_packages(search.__path__, f"{search.__name__}."):
    importlib.import_module(module.name)

exercise = runpy.run_path(path)
cases = exercise["CASES"]
key = Key(
    name="answer",
    parameters=["x"],
    cases=[[encode(argument)] for argument, _ in cases],
    shown=len(cases),
    expected=[Outcome(encode(result)) for _, result in cases],
    criteria=[Criterion("values", 1, "values", cases=range(len(cases)), core=True)],
    reading="exact",
    forbidden=None,
    hints=[],
    advice={},
    harmless=[],
    wrong_answers=[],
)
outcomes = observe(exercise["answer"], key.task())
finding = search.locate(key, exercise["answer"], outcomes, trusted=())
print(json.dumps([finding.pointers[0].kind, finding.pointers[0].place.text, finding.repair[-1]]))
""".replace("CHECKER", search.__name__.removesuffix(".search"))
RANGE_IN_PLAIN_PYTHON = """
def answer(x):
    highest = max(x)
    lowest = sum(x)
    return highest - lowest
CASES = [([3, 9, 4], 6), ([5, 2], 3), ([-1, 7, 2, 20], 21)]
"""
COLUMN_TOTALS_IN_NUMPY = """
import numpy as np
def answer(x):
    return x.sum()
CASES = [(np.array([[1, 2], [3, 5]]), [4, 7]), (np.array([[1, 2, 4], [3, 5, 9]]), [4, 7, 13])]
"""


@pytest.mark.parametrize(
    ("exercise", "blocked", "found"),
    [
        (RANGE_IN_PLAIN_PYTHON, ["torch", "numpy"], ["function", "lowest = sum(x)", "+ lowest = min(x)"]),
        (COLUMN_TOTALS_IN_NUMPY, ["torch"], ["axis", "return x.sum()", "+ return x.sum(axis=0)"]),
    ],
    ids=["python", "numpy"],
)
def test_the_search_needs_no_library_that_the_answer_does_not(tmp_path, exercise, blocked, found):
    (tmp_path / "exercise.py").write_text(exercise)
    command = [sys.executable, "-c", SEARCH_WITHOUT, tmp_path / "exercise.py", *blocked]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stderr == ""
    assert json.loads(done.stdout) == found


def test_a_key_of_the_first_release_still_points():
    fields = stored_form(visible_key("hierarchical_loss"))
    del fields["slips"], fields["steps"]
    assert diagnose(key_from(fields), function_in("hierarchical_loss", SIGNS)).verdict.lines == (
        "signs = -1.0 ** bits",
    )


def test_without_the_true_source_it_points_nowhere(tmp_path):
    namespace = {"F": torch.nn.functional}
    (tmp_path / "edited.py").write_text(SIGNS.replace("**", "*"))
    for name in ("<string>", str(tmp_path / "edited.py")):
        exec(compile(SIGNS, name, "exec"), namespace)
        verdict = check(namespace["hierarchical_loss"])
        assert (verdict.share, verdict.lines, verdict.kind) == (0, (), "")
        assert "you return:" in verdict.message


def test_an_answer_that_takes_long_is_told_how_to_stop_it(monkeypatch, capsys):
    monkeypatch.setattr(f"{check.__module__}._PATIENCE", 0.01)
    assert check(answer("perplexity", "import time\ntime.sleep(0.1)\nreturn (-log_probs.mean()).exp()")).passed
    assert "press Stop" in capsys.readouterr().out


def test_a_variable_that_holds_a_right_value_is_not_blamed_first():
    body = """
    v = W_in[centres]
    real = (W_out[neighbours] * v).sum(1)
    fake = (W_out[noise] * v[:, None]).sum(2)
    return -(F.logsigmoid(real) + F.logsigmoid(fake).sum(1)).mean()
    """
    assert underlined(check(answer("sgns_loss", body)).message)[0] == "fake"


def test_the_search_changes_no_mark():
    function = function_in("hierarchical_loss", SIGNS)
    key = visible_key("hierarchical_loss")
    assert replace(check(function), message="", lines=(), kind="") == replace(try_answer(key, function), message="")


def test_html_escapes_what_the_student_wrote():
    function = answer("perplexity", "print('<img>')\nreturn (log_probs.mean() if 1 <2 else '<i>').exp()")
    page = as_html(diagnose(visible_key("perplexity"), function).verdict.blocks, Look.FAILED)
    assert "&lt;img&gt;" in page and "&lt;i&gt;" in page
    assert "<img>" not in page and "<i>" not in page


def test_a_hidden_key_holds_steps_for_the_visible_cases_alone():
    key = COURSE.hidden_key("cbow_backward")
    assert {len(values) for values in key.steps.values()} == {key.shown}


@pytest.mark.parametrize("shift", ["z.mean()", "z.min()", "z[0]", "z[-1]"])
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("logit_gradient", "z = logits\nP\np[target_id] -= 1\nreturn p"),
        ("attend", "z = keys @ query / len(query) ** 0.5\nP\nreturn p @ values"),
        (
            "cbow_predict",
            "h = W[[word_to_idx[w] for w in context_words]].mean(0)\nz = h @ W_prime\nP\nreturn h, p",
        ),
    ],
)
def test_only_a_shift_by_the_largest_logit_passes(name, body, shift):
    def passes(by):
        softmax = f"\np = math.e ** (z - {by})\np = p / p.sum()"
        return try_answer(visible_key(name), answer(name, body.replace("\nP", softmax))).passed

    assert passes("z.max()") and not passes(shift)
