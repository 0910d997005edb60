"""The search in `cbow grade`."""

import json

import pytest
from support import COURSE, FULL, define, grade, solved, write

from checker.judge import judge
from checker.observe import observe
from grader.execution.protocol import Tried, Trying, read_events
from grader.execution.supervisor import run_job_once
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
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", "--time-limit", 1)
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
    assert all(len(wrong.readings) == KEY.shown for wrong in search.key.wrong_answers)
    order = json.dumps(search, default=vars)
    told = [json.dumps(case) in order for case in KEY.cases]
    assert told == [number < KEY.shown for number in range(len(KEY.cases))]
    assert json.dumps(KEY.expected[KEY.shown].value) not in order


HONEST = {"claim": "repairs", "kind": "factor", "place": [SCALED, 4, 9]}


def with_pointer(**lie):
    return {"pointers": [{**HONEST, **lie}]}


@pytest.mark.parametrize(
    "lie",
    [
        with_pointer(kind="full marks, says the instructor"),
        with_pointer(kind=[]),
        with_pointer(claim="x"),
        with_pointer(step="<b>"),
        with_pointer(place=["a line that was never handed in", 0, 1]),
        with_pointer(place=[SCALED, 0, 10**9]),
        with_pointer(place=[SCALED, 1.0, 2]),
        {"pointers": [HONEST] * 3},
        {"pointers": []},
        {"pointers": 3},
        {"pointers": [HONEST], "uncovered": [{"name": "none of ours", "proof": ""}]},
    ],
)
def test_a_finding_is_not_taken_on_trust(lie):
    def believed(finding):
        events = read_events(json.dumps({"_type": "Found", "test": KEY.name, "finding": finding}).encode())
        program = Program((f"    {SCALED}",), {})
        return [
            line
            for event in events
            for line in with_finding(judged_try(BODY), KEY, event.finding, program).verdict.lines
        ]

    assert believed(with_pointer()) == [SCALED]
    assert believed(lie) == []


def test_one_search_serves_all_who_wrote_a_function_and_shows_each_their_own_lines(tmp_path, monkeypatch):
    two_faults = "h = W_in[context_ids].mean(1){}\nreturn F.log_softmax(W_out @ h, 0)[target_id]"
    remarks = {"plain": "", "remarks": "  # the mean", "asks": "  # why #1?"}
    files = {f"{name}.ipynb": solved(cbow_forward=two_faults.format(remark)) for name, remark in remarks.items()}
    files["other.ipynb"] = solved(cbow_forward=BODY)
    searched = []

    def counted(launcher, job, limits):
        searched.extend(job.searches)
        return run_job_once(launcher, job, limits)

    monkeypatch.setattr("grader.marking.lesson_grader.run_job_once", counted)
    graded = grade(write(tmp_path / "class", files), tmp_path / "out", "--jobs", 1)
    assert len(searched) == 2
    assert graded["other"]["exercises"]["cbow_forward"]["lines"] == [SCALED]
    for name, remark in remarks.items():
        result = graded[name]["exercises"]["cbow_forward"]
        assert result["lines"] == two_faults.format(remark).splitlines()
        assert "missing_minus" in result["mistakes"]
        assert "on the inputs that `check` tries" in " ".join(result["message"].split())
