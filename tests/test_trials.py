"""What the search's experiments on a student's code may not do."""

import random
import sys

import numpy as np
import pytest
import torch
from answering import answer

from checker import search
from checker.key import visible_key
from checker.observe import observe
from checker.search.program import Program
from checker.search.runner import Runner
from coursekit import check


@pytest.mark.parametrize("name", ["check", "hint", "ready", "validate", "plots"])
def test_a_trial_neither_checks_nor_draws(name):
    body = f"{name}(unknown_keyword=1)\nreturn 7"  # the real one would raise
    function = answer("perplexity", body, f"from coursekit import {name}")
    runner = Runner(visible_key("perplexity"), Program(function, ()))
    assert runner.run(runner.build({}), 0) == (7, None)


@pytest.mark.parametrize(
    "runaway",
    [
        "while True: pass",
        "while True:\n    try:\n        while True: pass\n    except: pass",
        "x = ['a']\nwhile True: x[0] += x[0]",
        "x = [1]\nwhile True: x.extend(x)",
        "x = 3\nwhile True: x = x * x",
        "x = log_probs\nwhile True: x = torch.cat([x, x])",
        "x = []\nfor i in range(3): x.append(x)\nnp.array(x)",
        "x = [1, 2]\nx[0] = x[1] = x\nnp.array(x)",
        "x = [1]\nfor i in range(60): x = [x, x]\nnp.array(x)",
        "9 ** 9 ** 9",
        "[0] * 10**10",
        "torch.ones(10**5, 10**5)",
        "import itertools\nlist(itertools.count())",
        "sum(range(10**12))",
        "import queue\nqueue.PriorityQueue().get()",
        "def f(n): return n and f(n - 1) + f(n - 1)\nf(99)",
        "sourceless()",
    ],
)
def test_a_trial_cannot_run_away(runaway):
    function = answer("perplexity", runaway, "exec('def sourceless():\\n while True: x = 1')")
    runner = Runner(visible_key("perplexity"), Program(function, ()))
    runner.tighten()
    assert type(runner.run(runner.build({}), 0)[1]).__name__ == "Overrun"
    assert runner.meter.ticks < 10_000


def test_the_search_leaves_variables_files_and_random_state_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = """
    import os
    calls.append(random.random() + np.random.rand())
    total.add_(torch.rand(1))
    with open("log", "a") as file:
        file.write(".")
    torch.save(total, "total")
    os.mkdir(f"folder{len(os.listdir())}")
    return log_probs.mean().exp()
    """
    function = answer("perplexity", body, "import random\ncalls, total = [], torch.zeros(1)")
    key = visible_key("perplexity")
    notebook = function.__globals__
    outcomes = observe(function, key.task())

    def state():
        files = {path.name: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
        draws = (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            np.random.get_state()[2],
            torch.get_rng_state().tolist(),
        )
        return files, draws, list(notebook), list(notebook["calls"]), notebook["total"].item(), sys.gettrace()

    before = state()
    assert search.locate(key, function, outcomes, ()).pointers[0].kind == "sign"
    assert state() == before


def test_stop_reaches_the_student_through_a_bare_except(monkeypatch):
    calls = []

    def interrupt(*arguments):
        calls.append(1)
        if len(calls) > 30:
            raise KeyboardInterrupt

    monkeypatch.setattr(torch, "interrupt", interrupt, raising=False)
    with pytest.raises(KeyboardInterrupt):
        check(answer("perplexity", "try:\n    torch.interrupt()\nexcept:\n    pass\nreturn log_probs.std()"))
