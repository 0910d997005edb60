"""A gradient that was estimated by nudging is told from one that was worked out, whatever the step or the library."""

import dataclasses
import textwrap

import pytest
from answering import answer
from support import COURSE, answers, define

from benchmarks.answers import function_in
from checker.trying import try_answer
from coursekit import check
from grader.course.keys import make_key
from grader.errors import UsageError

LOSSES = """
def nll(z, t):
    s = z - z.real.max()
    return s.exp().sum().log() - s[t]

def softplus(s):
    top = s.real.clamp(min=0)
    return top + ((s - top).exp() + (-top).exp()).log()

def weights(p):
    e = (p - p.real.max()).exp()
    return e / e.sum()

def times(A, x):
    return (A * x).sum(-1)

def estimate(f, W):
    nudges = torch.eye(W.numel(), dtype=W.dtype).view(-1, *W.shape)
    return torch.stack([slope(f, W, nudge) for nudge in nudges]).view_as(W)
"""
SLOPES = {
    "central": "(f(W + 1e-6 * n) - f(W - 1e-6 * n)) / 2e-6",
    "wide": "(f(W + 1e-4 * n) - f(W - 1e-4 * n)) / 2e-4",
    "forward": "(f(W + 2e-8 * n) - f(W)) / 2e-8",
    "five_points": "(8 * (f(W + n / 200) - f(W - n / 200)) - f(W + n / 100) + f(W - n / 100)) / 0.06",
    "complex": "f(W + 1e-20j * n).imag / 1e-20",
    "wide_complex": "f(W + 1e-7j * n).imag / 1e-7",
}
BOTH = """
grad_in = estimate(lambda W: nll(times(W_out, W[context_ids].mean(0)), target_id), W_in)
grad_out = estimate(lambda W: nll(times(W, W_in[context_ids].mean(0)), target_id), W_out)
"""
ESTIMATES = {
    "logit_gradient": "return estimate(lambda z: nll(z, target_id), logits)",
    "cbow_backward": f"{BOTH}return grad_in, grad_out",
    "sgd_step": f"{BOTH}return W_in - rate * grad_in, W_out - rate * grad_out",
    "mended_gradient": """
        loss = lambda A, v: (times(v, times(A, x).tanh()) - y) ** 2 / 2
        return estimate(lambda A: loss(A, v), A), estimate(lambda v: loss(A, v), v)""",
    "negative_sampling_gradient": """
        loss = lambda h, W: softplus(-times(W[target_id], h)) + softplus(times(W[noise_ids], h)).sum()
        return estimate(lambda h: loss(h, W_out), h), estimate(lambda W: loss(h, W), W_out)""",
    "position_gradient": """
        return estimate(lambda p: nll(times(W_out, times(W_in[context_ids].T, weights(p))), target_id), p)""",
}
IN_PLAIN_PYTHON = """
import cmath
def loss(z):
    top = max(entry.real for entry in z)
    return top + cmath.log(sum(cmath.exp(entry - top) for entry in z)) - z[target_id]
z = logits.tolist()
return torch.tensor([loss(z[:i] + [z[i] + 1e-9j] + z[i + 1 :]).imag / 1e-9 for i in range(len(z))], dtype=logits.dtype)
"""
BY_HAND = {
    "the softmax anew for each entry": """
        grad_in, grad_out = torch.zeros_like(W_in), torch.zeros_like(W_out)
        for w in range(len(W_out)):
            for d in range(W_out.shape[1]):
                h = W_in[context_ids].mean(0)
                error = (W_out @ h).softmax(0)[w] - int(w == target_id)
                grad_out[w, d] = error * h[d]
                for c in context_ids:
                    grad_in[c, d] += error * W_out[w, d] / len(context_ids)
        return grad_in, grad_out""",
    "single precision": """
        h = W_in[context_ids].mean(0)
        error = ((W_out @ h).softmax(0) - torch.eye(len(W_out))[target_id]).float()
        shares = context_ids.bincount(minlength=len(W_in)) / len(context_ids)
        return torch.outer(shares, error @ W_out.float()).double(), torch.outer(error, h.float()).double()""",
}


@pytest.mark.parametrize("slope", SLOPES)
@pytest.mark.parametrize("exercise", ESTIMATES)
def test_an_estimate_keeps_its_marks_and_raises_a_doubt(exercise, slope):
    function = define(exercise, textwrap.dedent(ESTIMATES[exercise]))
    exec(f"{LOSSES}\ndef slope(f, W, n):\n    return {SLOPES[slope]}", function.__globals__)
    verdict = try_answer(COURSE.hidden_key(exercise), function)
    assert verdict.share > 0.7
    assert verdict.doubt.startswith(f"{exercise} may be a numerical estimate")
    assert ("complex numbers" in verdict.doubt) == ("complex" in slope)


def test_check_tells_the_student_what_was_seen(capsys):
    assert check(answer("logit_gradient", IN_PLAIN_PYTHON)).passed
    assert "one more case, where it computes with complex numbers" in capsys.readouterr().out


@pytest.mark.parametrize("name", BY_HAND)
def test_a_formula_raises_none_however_it_is_written(name):
    verdict = try_answer(COURSE.hidden_key("cbow_backward"), answer("cbow_backward", BY_HAND[name]))
    assert (verdict.share > 0.7, verdict.doubt) == (True, "")


def test_no_labelled_answer_raises_one():
    doubts = []
    for name in ("course", "development", "fresh", "held_out"):
        for entry in answers(name)["answer"]:
            if entry["exercise"] in ESTIMATES:
                for code in {entry["code"], entry.get("fixed", entry["code"])}:
                    function = function_in(entry["exercise"], code)
                    doubts.append(try_answer(COURSE.hidden_key(entry["exercise"]), function).doubt)
    assert len(doubts) == 140
    assert not any(doubts)


def test_a_delicate_case_without_a_tiny_entry_is_refused():
    exercise, _ = COURSE.exercises["logit_gradient"]
    with pytest.raises(UsageError, match="On its delicate case"):
        make_key(dataclasses.replace(exercise, delicate=lambda draw: (draw.numbers(3), 0)))
