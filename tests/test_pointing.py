"""The search in `cbow grade`."""

import json

import pytest
from support import COURSE, FULL, define, grade, solved, write

from checker.judge import judge
from checker.observe import observe
from grader.execution.protocol import Tried, Trying, read_events
from grader.intake.values import Program
from grader.marking.pointing import searches_for, with_finding
from grader.marking.tries import JudgedTry

KEY = COURSE.hidden_key("cbow_forward")
SCALED = "z = W_out @ W_in[context_ids].mean(0) / 1.7"
BODY = f"{SCALED}\nreturn -F.log_softmax(z, 0)[target_id]"
IN_A_TRIAL = "if '_tick_' in globals():\n    {}\n" + BODY


def test_grading_points_and_a_search_that_fails_costs_nothing(tmp_path):
    files = {
        "scaled.ipynb": solved(cbow_forward=BODY),
        "dies.ipynb": solved(cbow_forward=IN_A_TRIAL.format("torch.os._exit(3)")),
        "hangs.ipynb": solved(cbow_forward=IN_A_TRIAL.format("torch.threading.Event().wait()")),
        "carried.ipynb": solved(average_context="return W_in[context_ids].sum(0)"),
    }
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", "--time-limit", 2)
    for name, lines in [("scaled", [SCALED]), ("dies", []), ("hangs", [])]:
        one = graded[name]
        assert (one["score"], one["notes"], one["needs_look"]) == (FULL - 8, [], False)
        assert one["exercises"]["cbow_forward"]["lines"] == lines
    assert "a wrong constant" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    carried = {name: one["lines"] for name, one in graded["carried"]["exercises"].items() if one["lines"]}
    assert carried == {"average_context": ["return W_in[context_ids].sum(0)"]}


def judged_try(body):
    outcomes = observe(define(KEY.name, body), KEY.task())
    return JudgedTry(judge(KEY, outcomes), Tried(Trying(KEY.name, 1), 0, (), outcomes))


def test_the_searching_child_is_told_nothing_of_a_hidden_case():
    wrong = judged_try("return F.log_softmax(W_out @ W_in[context_ids].sum(0), 0)[target_id]")
    (search,) = searches_for({KEY.name: wrong}, {KEY.name: KEY})
    assert {one.mistakes[0] for one in search.key.wrong_answers} == {"summed_context", "missing_minus"}
    order = json.dumps(search, default=vars)
    told = [json.dumps(case) in order for case in KEY.cases]
    assert told == [number < KEY.shown for number in range(len(KEY.cases))]
    assert json.dumps(KEY.expected[KEY.shown].value) not in order


HONEST = {"proof": "repairs", "kind": "factor", "places": [[SCALED, 4, 9]], "step": ""}


@pytest.mark.parametrize(
    "lie",
    [
        {"kind": "full marks, says the instructor"},
        {"kind": []},
        {"proof": "x"},
        {"step": "<b>"},
        {"places": [["a line that was never handed in", 0, 1]]},
        {"places": [[SCALED, 0, 10**9]]},
        {"places": [[SCALED, 1.0, 2]]},
        {"places": [[SCALED, 0, 1]] * 3},
        {"places": []},
        {"places": 3},
    ],
)
def test_a_finding_is_not_taken_on_trust(lie):
    def believed(finding):
        events = list(read_events(json.dumps({"_type": "Found", "test": KEY.name, "finding": finding}).encode()))
        return with_finding(judged_try(BODY), KEY, events, Program((f"    {SCALED}",), {})).verdict.lines

    assert believed(HONEST) == (SCALED,)
    assert believed({**HONEST, **lie}) == ()
