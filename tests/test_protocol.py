"""The messages between the grader and a child."""

import json

import pytest
from support import COURSE, FORWARD

from checker.outcome import Outcome, Raised
from grader.assignment import Limits
from grader.execution import protocol
from grader.execution.protocol import Began, InStatement, Note, Tried, Trying, read_events, read_job, serialise
from grader.intake.values import Program
from grader.marking.jobs import JobMaker

OUTCOMES = (Outcome([1.5, "a", None], changed=True), Outcome(error=Raised("KeyError: 1", "f", "d[1]")))
TRIED = Tried(Trying("f", 2), cell=None, stand_ins_called=(), outcomes=OUTCOMES)


def as_json(message):
    return json.loads(serialise(message))


def test_events_arrive_as_they_were_sent_and_a_broken_line_costs_only_itself():
    sent = [Began(InStatement(-1, 3)), Began(protocol.Tidying()), TRIED, Note("é\n"), protocol.Finished()]
    lines = [serialise(event) for event in sent]
    arrived = list(read_events(b"\n".join([lines[0][5:], *lines, lines[2][:-9]])))
    assert list(map(as_json, arrived)) == list(map(as_json, sent))
    assert arrived[0] == Began(InStatement(-1, 3))
    assert arrived[2].outcomes[1].error.name == "KeyError"


@pytest.mark.parametrize(
    "lie",
    [
        {"_type": "Job"},
        {"_type": []},
        {"cell": "3"},
        {"cell": 3.0},
        {"at": "f@2"},
        {"at": {"test": ["f"], "number": 2}},
        {"outcomes": 8},
        {"outcomes": [{"error": "KeyError"}]},
        {"outcomes": [{"changed": "no"}]},
        {"test_error": None},
    ],
)
def test_a_field_of_the_wrong_type_drops_the_event(lie):
    assert list(read_events(json.dumps(as_json(TRIED)).encode()))
    assert list(read_events(json.dumps(as_json(TRIED) | lie).encode())) == []


@pytest.mark.parametrize("line", [b"[]", b"null", b"7", b'"Finished"', b"{}", b"\xff", b"[" * 100_000], ids=len)
def test_what_is_no_event_is_dropped(line):
    assert list(read_events(line)) == []


def test_a_job_arrives_whole_and_holds_no_expected_value():
    keys = {name: COURSE.hidden_key(name) for name in FORWARD.exercises}
    job = JobMaker(FORWARD, keys, Limits()).job_for(Program(("x = 1",), {"mine.py": "y = 2"}))
    assert as_json(read_job(serialise(job))) == as_json(job)
    assert str(keys["cbow_forward"].expected[0].value["data"]).encode() not in serialise(job)
