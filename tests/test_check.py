"""What a student is told."""

import itertools
import json
import re
import runpy

import pytest
import torch
from classroom import Desk
from support import COURSE, answers, define, grade, solved, write

from checker.trying import try_answer
from coursekit import check, hint, ready, yours
from grader import hidden_test
from grader.course.keys import make_key

FORWARD, OTHERS = answers("cbow_forward"), answers("other_exercises")
ALL_FORWARD = FORWARD["right"] + FORWARD["wrong"]


def assert_deserved(answer, share, mistakes):
    assert sorted(mistakes) == sorted(answer.get("mistakes", []))
    if "mistakes" not in answer:
        assert share == 1
    elif answer.get("partial"):
        assert 0.5 <= share < 1
    else:
        assert share < (1 if answer.get("any_marks") else 0.5)


@pytest.mark.parametrize("answer", ALL_FORWARD, ids=lambda answer: answer["name"])
def test_check_gives_each_answer_its_marks_and_diagnosis(answer, capsys):
    verdict = check(define("cbow_forward", answer["body"]))
    assert_deserved(answer, verdict.share, verdict.mistakes)
    printed = capsys.readouterr()
    assert all(f"[{name}]" in printed.out for name in verdict.mistakes)
    assert not printed.err


def test_grading_gives_each_answer_its_marks_and_diagnosis(tmp_path):
    files = {f"{answer['name']}.ipynb": solved(cbow_forward=answer["body"]) for answer in ALL_FORWARD}
    graded = grade(write(tmp_path / "class", files), tmp_path / "out")
    for answer in ALL_FORWARD:
        result = graded[answer["name"]]["exercises"]["cbow_forward"]
        assert_deserved(answer, result["score"] / result["max_score"], result["mistakes"])


def test_every_exercise_has_answers_on_file_and_three_mistakes():
    assert {*OTHERS, "cbow_forward"} == COURSE.exercises.keys()
    assert all(len(exercise.mistakes) >= 3 and exercise.hints for exercise, _ in COURSE.exercises.values())


@pytest.mark.parametrize("name", OTHERS)
def test_answers_written_in_other_ways_get_the_same_verdict_in_any_term(name):
    keys = [make_key(COURSE.exercise(name), seed) for seed in range(4)]
    for body in OTHERS[name]["right"]:
        assert check(define(name, body)).passed
        assert all(try_answer(key, define(name, body)).passed for key in keys)
    for mistake, body in OTHERS[name]["wrong"].items():
        for verdict in (check(define(name, body)), *(try_answer(key, define(name, body)) for key in keys)):
            assert verdict.mistakes == (mistake,)
            assert not verdict.passed


POOLS = {"summed_context": "rows.sum(0)", "one_context_word": "rows[-1]", "added_nonlinearity": "rows.mean(0).tanh()"}
LOSSES = {
    "raw_logit": "-z[target_id]",
    "missing_minus": "z[target_id] - z.logsumexp(0)",
    "wrong_index": "z.logsumexp(0) - z[target_id - 1]",
    "no_max_shift": "z.exp().sum().log() - z[target_id]",
    "epsilon_in_log": "-(z.softmax(0) + 1e-12).log()[target_id]",
    "not_a_tensor": "float(z.logsumexp(0) - z[target_id])",
}


@pytest.mark.parametrize(("first", "second"), list(itertools.product(POOLS, LOSSES)))
def test_two_mistakes_at_once(first, second):
    body = f"rows = W_in[context_ids]\nz = W_out @ {POOLS[first]}\nreturn {LOSSES[second]}"
    assert set(check(define("cbow_forward", body)).mistakes) == {first, second}


@pytest.mark.parametrize("guard", ["p + 1e-4", "p + 1e-20", "p.clamp_min(1e-7)", "p + torch.finfo(p.dtype).eps"])
def test_an_epsilon_of_any_usual_size_keeps_half_the_marks(guard):
    body = f"p = (W_out @ W_in[context_ids].mean(0)).softmax(0)[target_id]\nreturn -({guard}).log()"
    verdict = check(define("cbow_forward", body))
    assert verdict.mistakes == ("epsilon_in_log",)
    assert 0.5 <= verdict.share < 1


def test_a_gradient_that_is_cut_in_one_place_is_detached():
    body = "return -(W_out @ W_in[context_ids].mean(0).detach()).log_softmax(0)[target_id]"
    assert check(define("cbow_forward", body)).mistakes == ("detached",)


def test_an_unknown_fault_shows_the_smallest_case_and_claims_nothing(capsys):
    assert check(define("compute_logits", "return W_out @ h + 1")).mistakes == ()
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("h = [", "W_out = [[", "expected:", "you return:"))
    assert check(define("compute_logits", "return W_ot @ h")).mistakes == ()
    assert "NameError: name 'W_ot'" in capsys.readouterr().out


def test_not_attempted_is_not_wrong(capsys):
    stub = define("cbow_forward", "raise NotImplementedError()")
    assert not check(stub).attempted
    assert not check(define("cbow_forward", "def step():\n    raise NotImplementedError()\nreturn step()")).attempted
    assert not ready(stub)
    printed = capsys.readouterr().out
    assert "It calls step" in printed
    assert "This cell needs cbow_forward" in printed


def test_hints_come_one_at_a_time(capsys):
    check(define("average_context", "raise NotImplementedError()"))
    for count in (1, 2, 3, 3):
        hint("average_context")
        assert capsys.readouterr().out.count("Hint ") == count


def test_memorising_the_visible_cases_earns_nothing_and_reveals_nothing(capsys):
    memory = {}

    def compute_logits(h, W_out):
        return W_out @ h if memory.setdefault(repr(h.tolist()), learning) else 1 / 0

    learning = True
    assert check(compute_logits).passed
    learning = False
    capsys.readouterr()
    with pytest.raises(AssertionError):
        hidden_test("compute_logits", {"compute_logits": compute_logits})
    printed = capsys.readouterr().out
    assert "wrong on others of the same kinds" in printed
    assert "h = " not in printed


def test_the_hidden_test_gives_a_plain_float_whatever_state_torch_is_in():
    with torch.inference_mode():
        points = hidden_test("compute_logits", {"compute_logits": lambda h, W: W @ h})
    assert type(points) is float
    assert points == 2


def test_check_explains_a_wrong_argument():
    with pytest.raises(TypeError, match="the function itself"):
        check(torch.ones(1))
    with pytest.raises(ValueError, match="no exercise named 'sum'"):
        check(sum)


def test_code_below_the_raise_is_told_so_and_torchs_own_error_is_an_attempt(tmp_path):
    def written(body):
        (path := tmp_path / f"answer{len(body)}.py").write_text(f"def log_softmax(logits):\n{body}\nx = 1")
        return check(runpy.run_path(str(path))["log_softmax"])

    assert "never runs" in written("    raise NotImplementedError()\n    # mine\n    return logits").message
    assert "Put your code" in written("    raise NotImplementedError('to do')\n    # mine").message
    verdict = written("    return logits.long().log_softmax(0)")
    assert verdict.attempted and verdict.lines == ("return logits.long().log_softmax(0)",)


def test_an_answer_may_be_given_by_its_name_or_through_the_function_that_tries_it(capsys):
    notebook = Desk(COURSE.lesson("09").source)
    calls = ["check('draw_noise')", "check(fit)", "check('CBOW')", "print(ready(fit, CBOW))"]
    assert notebook.run(*calls).splitlines() == [
        "draw_noise: all 4 checks passed.",
        "try_fit: all 2 checks passed.",
        "try_model: all 4 checks passed.",
        "True",
    ]
    assert not check("one_hot").attempted
    one_hot = define("one_hot", "return torch.eye(V).double()[word_id]")
    assert yours(one_hot)(1, V=3).tolist() == [0, 1, 0]


def test_the_shapes_in_a_message_are_those_of_the_case_that_it_shows():
    said = check(define("average_context", "return W_in[context_ids].cumsum(0) + 1")).message
    ids, rows = (
        json.loads(re.search(rf"{name} = (\[.*?\])\n    \S", said, re.S)[1]) for name in ("context_ids", "W_in")
    )
    assert f"shape ({len(ids)}, {len(rows[0])}), where it should have shape ({len(rows[0])},)" in said


def test_right_numbers_in_a_flat_list_are_not_called_a_multiple():
    table = "pair_counts * pair_counts.sum() / torch.outer(pair_counts.sum(1), pair_counts.sum(0)) / k"
    said = check(define("shifted_pmi", f"return ({table}).log().flatten().tolist()")).message
    assert "the right numbers in another shape" in said and "times" not in said
