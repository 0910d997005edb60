"""`check` works on the CPU, whatever device the notebook has made the default. "meta" stands for a GPU."""

import pytest
import torch
from answering import answer
from support import answers

from benchmarks.answers import function_in
from coursekit import check

ONE_HOT = "error = logits.softmax(0) - torch.eye(len(logits))[target_id]\nreturn error"


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    torch.set_default_device(None)


def test_every_right_answer_passes_and_the_setting_stays():
    right = [entry for entry in answers("course")["answer"] if entry["right"]]
    functions = [function_in(entry["exercise"], entry["code"]) for entry in right]
    torch.set_default_device("meta")
    assert len(functions) == 27
    assert [function.__name__ for function in functions if not check(function).passed] == []
    assert torch.ones(1).device.type == "meta"


@pytest.mark.parametrize("before", ["cpu", "meta"])
@pytest.mark.parametrize(
    "line", ["torch.set_default_device('meta')", "choose('meta')", "with torch.device('meta'):\n    torch.ones(1)"]
)
def test_the_line_may_stand_inside_the_answer(before, line):
    function = answer("logit_gradient", f"{line}\n{ONE_HOT}", "from torch import set_default_device as choose")
    if before != "cpu":
        torch.set_default_device(before)
    assert check(function).passed
    assert torch.ones(1).device.type == before


def test_check_may_stand_inside_a_block_for_a_device():
    with torch.device("meta"):
        assert check(answer("logit_gradient", ONE_HOT)).passed
        assert torch.ones(1).device.type == "meta"


def test_a_wrong_answer_is_told_its_own_mistake():
    function = answer("logit_gradient", ONE_HOT.replace("return ", "return -"))
    torch.set_default_device("meta")
    verdict = check(function)
    assert (verdict.mistakes, verdict.lines[0]) == (("sign_flipped",), "return -error")
    assert torch.ones(1).device.type == "meta"
