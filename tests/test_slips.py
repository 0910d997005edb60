"""One slip costs only part of the marks, and is laid at one door."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import COURSE, define

from checker.trying import try_answer
from coursekit import check

LOG_P = "F.log_softmax(W_out @ W_in[context_ids].mean(0), 0)[target_id]"
GRADIENTS = """
x = context_ids.bincount(minlength=len(W_in)).double() / len(context_ids)
e = (W_out @ (x @ W_in)).softmax(0) - torch.eye(len(x))[target_id]
g_in, g_out = torch.outer(x, e @ W_out), torch.outer(e, x @ W_in)
return """


def share(name, body):
    function = define(name, body)
    visible, hidden = check(function), try_answer(COURSE.hidden_key(name), function)
    assert visible.share == hidden.share
    assert ("this slip is the only fault" in hidden.message) == (hidden.share == 0.4)
    return hidden.share


def test_a_slip_alone_keeps_part_of_the_marks():
    assert 0 < share("cbow_forward", f"return {LOG_P}") < 0.5


@pytest.mark.parametrize(
    "result",
    [LOG_P.replace("mean", "sum"), f"{LOG_P}.item()", f"{LOG_P}.detach()", f"{LOG_P}.exp()", f"-{LOG_P}.exp()"],
)
def test_two_faults_or_a_misconception_keep_none(result):
    assert share("cbow_forward", f"return {result}") == 0


def test_swapped_gradients_earn_more_than_zeros():
    zeros = [share("cbow_backward", GRADIENTS + result) for result in ("g_in, 0 * g_out", "0 * g_in, g_out")]
    assert 0 < max(zeros) < share("cbow_backward", GRADIENTS + "g_out, g_in") < 0.5


def notebook(*cells):
    namespace = {"torch": torch, "F": F, "np": np, "math": math, "Counter": Counter}
    for cell in cells:
        exec(cell, namespace)
    return namespace


CALLER = """
def pooled(ids, W):
    return average_context(ids, W)
def cbow_forward(context_ids, target_id, W_in, W_out):
    return -F.log_softmax(W_out @ pooled(context_ids, W_in), 0)[target_id]
"""
HELPER = "def average_context(context_ids, W_in):\n    "


@pytest.mark.parametrize(
    ("helper", "said"),
    [
        (HELPER + "return W_in[context_ids].sum(0)", "mend average_context first"),
        (HELPER + "W_in[context_ids].mean(0)", "mend average_context first"),
        (HELPER + "return W_in[context_ids].mean(0).detach()", "mend average_context first"),
        (HELPER + "raise NotImplementedError()", "It calls average_context, which is not written yet"),
        ("", "average_context, which is not defined"),
    ],
)
def test_a_right_caller_is_not_blamed(helper, said):
    verdict = check(notebook(helper, CALLER)["cbow_forward"])
    assert said in verdict.message
    assert not (verdict.passed or verdict.mistakes or verdict.lines)


@pytest.mark.parametrize(
    "other",
    [
        "def log_softmax(logits): return logits",  # wrong, and only torch's is called
        "def compute_logits(h, W_out): raise NotImplementedError()",
    ],
)
def test_a_wrong_caller_is_blamed_when_what_it_calls_is_right(other):
    cells = other, HELPER + "return W_in[context_ids].mean(0)", CALLER.replace("-F.", "F.")
    assert check(notebook(*cells)["cbow_forward"]).mistakes == ("missing_minus",)
