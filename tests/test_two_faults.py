"""Answers with two faults, and the modules and loops of lesson 09."""

import itertools
import time

import pytest
import torch
from answering import answer, labelled_answers

from benchmarks.answers import function_in
from benchmarks.checking import checked
from checker import search
from checker.diagnosis import diagnose
from checker.key import visible_key
from coursekit import check, hint

MODULE = """
class CBOW(nn.Module):
    def __init__(self, W_in, W_out, k):
        super().__init__()
        self.W_in = nn.Embedding.from_pretrained(W_in, freeze=False)
        self.W_out = nn.Embedding.from_pretrained(W_out, freeze=False)
        self.k = k

    def forward(self, contexts, targets, noise):
        sizes = (contexts >= 0).sum(1)
        starts = sizes.cumsum(0) - sizes
        h = F.embedding_bag(contexts[contexts >= 0], self.W_in.weight, starts)
        return batch_noise_loss(h, self.W_out(targets), self.W_out(noise), self.k)
"""
LOOP = """
def fit(model, batches, steps, rate):
    optimiser = torch.optim.SGD(model.parameters(), lr=rate)
    losses = []
    for step, batch in enumerate(batches):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
        optimiser.zero_grad()
        loss = model(*batch)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses
"""


def check_with(source, changes):
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new)
    return check(function_in("try_model" if "CBOW" in source else "try_fit", source))


def test_both_faults_are_found_in_most_of_the_first_ten_answers():
    results = [checked(labelled, labelled.code) for labelled in labelled_answers("two_faults")[:10]]
    assert all(any(result.hits) and not result.has_a_false_name for result in results)
    assert sum(all(result.found) for result in results) >= 8


def test_a_crash_is_mended_first_and_the_last_hint_has_both_changes(capsys):
    lines = ("mean = log_probs.mean(1)", "return mean.exp()")
    function = answer("perplexity", "\n".join(lines))
    verdict = check(function)
    assert (verdict.lines, verdict.mistakes) == (lines, ("missing_minus",))
    capsys.readouterr()
    for _ in range(5):
        hint(function)
    last_hint = capsys.readouterr().out.rpartition("Hint ")[2]
    assert last_hint.count("\n      - ") == last_hint.count("\n      + ") == 2


def test_a_right_value_that_hides_a_fault_promises_nothing():
    body = "counts = Counter(sorted(tokens, key=len))\nreturn {w: hash(w) for w in counts if counts[w] % 7 > min_count}"
    verdict = check(answer("build_vocabulary", body))
    assert verdict.lines
    assert "check pass" not in verdict.message and "right results" not in verdict.message


def test_a_mistake_that_an_edit_would_make_is_not_named():
    body = "f = noise_distribution(counts)\nreturn (t / f).sqrt().clamp(max=1)"
    assert check(answer("keep_probability", body)).mistakes == ()


def test_a_repair_that_needs_an_import_has_it():
    function = answer("hierarchical_loss", "return -((1 - 2 * bits) * (W_node[path] @ h)).sigmoid().log().sum()")
    del function.__globals__["F"]
    _, finding = diagnose(visible_key("hierarchical_loss"), function)
    assert ("F." in finding.repair[-1]) and "+ import torch.nn.functional as F" in finding.repair


@pytest.mark.parametrize(
    ("source", "changes", "shown", "said"),
    [
        (
            MODULE,
            {
                ".from_pretrained(W_in, freeze=False)": "(*W_in.shape)",
                ".from_pretrained(W_out, freeze=False)": "(*W_out.shape)",
            },
            ["(*W_in.shape)", "(*W_out.shape)"],
            "starts from random numbers",
        ),
        (MODULE, {"freeze=False": "freeze=False, padding_idx=0"}, ["self.W_in =", "self.W_out ="], "option"),
        (
            MODULE,
            {"W_out, freeze=False": "W_out", "(h, self": "(h.double(), self"},
            ["self.W_out =", "h.double()"],
            "[nothing_to_learn]",
        ),
        (MODULE, {"        super().__init__()\n": ""}, ["self.W_in ="], "begin with `super().__init__()`"),
        (MODULE, {"(h, self": "(np.tanh(h), self"}, ["np.tanh(h)"], "use torch's own function"),
        (MODULE, {"sizes.cumsum(0) - sizes": "sizes[:0]"}, [], "a start for each bag"),  # torch would crash on it
        (MODULE, {"sizes.cumsum(0) - sizes": "F.pad(sizes[:-1], (1, 0))"}, ["starts ="], "checks passed."),
        (LOOP, {"SGD": "Adam"}, ["Adam"], "a wrong function"),
        (LOOP, {"(*batch)": "(batch)", "step / steps": "step // steps"}, ["step // steps", "(batch)"], "Two small"),
    ],
)
def test_the_faults_of_modules_and_loops(source, changes, shown, said):
    verdict = check_with(source, changes)
    assert not verdict.passed and "wrong_dtype" not in verdict.mistakes
    assert all(any(part in line for line in verdict.lines) for part in shown)
    assert said in " ".join(verdict.message.split())


def test_a_pointer_is_the_same_on_a_busy_machine_and_the_search_is_not_the_students_time(monkeypatch, capsys):
    changes = {"SGD": "Adam", "loss.item()": "loss.item() / 2"}
    at_rest = check_with(LOOP, changes)
    assert len(at_rest.lines) == 2

    def locate_slowly(*arguments):
        time.sleep(1.2)
        return locate(*arguments)

    locate = search.locate
    clock = itertools.count(step=100.0)
    monkeypatch.setattr(search, "locate", locate_slowly)
    monkeypatch.setattr("checker.notebook.checking._PATIENCE", 1)
    for name in ("process_time", "thread_time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: next(clock))
    torch.set_num_threads(2)
    try:
        assert check_with(LOOP, changes) == at_rest
    finally:
        torch.set_num_threads(1)
    assert "still running" not in capsys.readouterr().out
