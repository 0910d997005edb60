"""A ban holds however the call is made, and the same ways of calling are free for code that is written by hand."""

import sys
import threading

import pytest
import torch
from answering import answer
from support import grade, with_cells, write

from checker.codec import encode
from checker.observe import observe
from checker.outcome import Task
from checker.registry import Ban, register
from coursekit import check

IMPORTS = "import threading, queue\nfrom concurrent.futures import ThreadPoolExecutor\n"
# Each way of calling `inner(x)`: what the notebook does beforehand, and the answer's body.
WAYS = {
    "script": ("made = torch.jit.script(inner)", "return made(x)"),
    "script_at_the_call": ("", "return torch.jit.script(inner)(x)"),
    "trace": ("made = torch.jit.trace(inner, torch.ones(3).double())", "return made(x)"),
    "fork": ("@torch.jit.script\ndef made(x):\n    return torch.jit.wait(torch.jit.fork(inner, x))", "return made(x)"),
    "compile": ("made = torch.compile(inner, fullgraph=True)", "return made(x)"),
    "vmap": ("", "return torch.vmap(inner)(x[None])[0]"),
    "thread": (
        "",
        "got = []\nworker = threading.Thread(target=lambda: got.append(inner(x)))\n"
        "worker.start()\nworker.join()\nreturn got[0]",
    ),
    "pool": ("", "with ThreadPoolExecutor(1) as pool:\n    return pool.submit(inner, x).result()"),
    "older_pool": ("pool = ThreadPoolExecutor(1)\npool.submit(int).result()", "return pool.submit(inner, x).result()"),
}
BANNED = "def inner(x):\n    return torch.log_softmax(x, 0)\n"
BY_HAND = "def inner(x):\n    s = x - x.max()\n    return s - s.exp().sum().log()\n"
SOFTMAXES = {
    "module": ("made = torch.nn.LogSoftmax(0)", "return made(logits)"),
    "scripted_module": ("made = torch.jit.script(torch.nn.LogSoftmax(0))", "return made(logits)"),
    "operator": ("", "return torch.ops.aten._log_softmax.default(logits, 0, False)"),
    "reference": ("from torch._refs import log_softmax as made", "return made(logits, 0)"),
    "unwatched": ("", "with torch._C.DisableTorchFunction():\n    return logits - logits.logsumexp(0)"),
    "attention": (
        "",
        "one, eye = torch.ones(1, 1).double(), torch.eye(len(logits)).double()\n"
        "return F.scaled_dot_product_attention(one, logits[:, None], eye)[0].log()",
    ),
    "scipy": ("from scipy.special import log_softmax as made", "return torch.tensor(made(logits.numpy()))"),
    "scipys_sum": ("import scipy.special", "return logits - scipy.special.logsumexp(logits.detach().numpy())"),
    "numpy": ("", "return logits - np.logaddexp.reduce(logits.detach().numpy())"),
    "scipy_in_a_pool": (
        "from scipy.special import log_softmax as made",
        "return torch.tensor(ThreadPoolExecutor(1).submit(made, logits.numpy()).result())",
    ),
}
DERIVE = """
def inner(x, t: int):
    z = x.detach().clone().requires_grad_(True)
    gradient = torch.autograd.grad([z.logsumexp(0) - z[t]], [z])[0]
    assert gradient is not None
    return gradient

def loss(z, t):
    return -z.log_softmax(0)[t]
"""
AUTOGRADS = {
    "script": ("made = torch.jit.script(inner)", "return made(logits, target_id)"),
    "pool": ("", "return ThreadPoolExecutor(1).submit(inner, logits, target_id).result()"),
    "older_pool": (WAYS["older_pool"][0], "return pool.submit(inner, logits, target_id).result()"),
    "no_named_derivative": (
        WAYS["older_pool"][0],
        "z = logits.clone().requires_grad_()\n"
        "pool.submit((z.logsumexp(0) - z @ torch.eye(len(z)).double()[target_id]).backward).result()\nreturn z.grad",
    ),
    "grad": ("", "return torch.func.grad(loss)(logits, target_id)"),
    "jacrev": ("", "return torch.func.jacrev(loss)(logits, target_id)"),
    "jacfwd": ("", "return torch.func.jacfwd(loss)(logits, target_id)"),
    "jacfwd_in_a_pool": (WAYS["older_pool"][0], "return pool.submit(torch.func.jacfwd(loss), logits, 0).result()"),
    "jacobian": ("", "return torch.autograd.functional.jacobian(lambda z: loss(z, target_id), logits)"),
    "operator": (
        "",
        "seed = -torch.eye(len(logits)).double()[target_id]\n"
        "return torch.ops.aten._log_softmax_backward_data(seed, logits.log_softmax(0), 0, logits.dtype)",
    ),
}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def through(way, inner):
    before, body = WAYS[way]
    return f"{IMPORTS}{inner}{before}", f"x = logits\n{body}"


@pytest.mark.parametrize("way", WAYS)
def test_a_banned_call_is_seen_and_the_same_way_is_free_for_ones_own_code(way):
    before, body = through(way, BANNED)
    verdict = check(answer("log_softmax", body, before))
    assert (verdict.share, verdict.mistakes) == (0, ("used_softmax",))
    assert "makes every check pass" not in verdict.message

    before, body = through(way, BY_HAND)
    assert check(answer("log_softmax", body, before)).passed


@pytest.mark.parametrize("name", SOFTMAXES)
def test_a_ready_made_softmax_earns_nothing(name):
    before, body = SOFTMAXES[name]
    verdict = check(answer("log_softmax", body, IMPORTS + before))
    assert verdict.share == 0
    assert "used_softmax" in verdict.mistakes


@pytest.mark.parametrize("name", AUTOGRADS)
def test_autograd_earns_nothing(name):
    before, body = AUTOGRADS[name]
    verdict = check(answer("logit_gradient", body, IMPORTS + DERIVE + before))
    assert verdict.share == 0
    assert "used_autograd" in verdict.mistakes


def test_the_inner_workings_of_an_allowed_function_are_no_call():
    register(Ban("sums", "torch", "^sum$", description="a sum"))
    task = Task([[encode(torch.ones(3))]], forbidden="sums")
    assert observe(lambda x: x.mean(), task)[0].calls == ()
    assert observe(lambda x: x.sum(), task)[0].calls == ("sum",)


def test_a_watch_leaves_nothing_behind():
    before, body = through("older_pool", BANNED)
    check(answer("log_softmax", body, before))
    assert (sys.getprofile(), threading.getprofile()) == (None, None)
    assert not torch._C._dispatch_has_kernel_for_dispatch_key("aten::_log_softmax", "BackendSelect")


def test_the_grader_agrees_with_check(tmp_path):
    files = {}
    for way in ("script", "thread", "older_pool"):
        for name, inner in (("banned", BANNED), ("by_hand", BY_HAND)):
            before, body = through(way, inner)
            files[f"{name}_{way}.ipynb"] = with_cells(before, at=2, log_softmax=body)
    files["banned_numpy.ipynb"] = with_cells(log_softmax=SOFTMAXES["numpy"][1])
    for student, result in grade(write(tmp_path / "class", files), tmp_path / "out").items():
        exercise = result["exercises"]["log_softmax"]
        wanted = (0, True) if student.startswith("banned") else (3, False)
        assert (exercise["score"], "used_softmax" in exercise["mistakes"]) == wanted, student
