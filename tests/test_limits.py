"""Code that never ends, or ends everything, costs bounded time and only its own marks."""

import pytest
from support import FULL, SUMMED, grade, solved, with_cells, without, write

LOOP = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
TROUBLE = {
    "loops": (LOOP, "did not finish"),
    "prints": ("while True: print('x' * 999)", "did not finish"),
    "sleeps": ("import time\ntime.sleep(999)", "did not finish"),
    "hoards": ("hoard = []\nwhile True: hoard.append(torch.ones(2_000_000))", "ran out of memory"),
    "dies": ("import os\nos._exit(0)", "ended Python"),
    "crashes": ("import ctypes\nctypes.string_at(0)", "ended Python"),
    "litters": ("for n in range(10**9): open(f'{n}', 'wb').write(bytes(1 << 22))", "too many files"),
}
FORGED = """
import json, os
tried = {"_type": "Tried", "at": {"test": "cbow_forward", "number": 1}, "cell": 10**9, "stand_ins_called": []}
line = json.dumps({**tried, "outcomes": [{"value": {"type": 1}}], "score": 8})
for descriptor in range(3, 20):
    try:
        os.write(descriptor, f"[]\\n{line}\\n".encode())
    except OSError:
        pass
"""
LIMITS = ("--time-limit", 1, "--memory-limit", 128)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    files = {f"scratch_{name}.ipynb": with_cells(code, at=2) for name, (code, _) in TROUBLE.items()}
    files |= {f"answer_{name}.ipynb": solved(cbow_predict=code) for name, (code, _) in TROUBLE.items()}
    files |= {
        "called.ipynb": solved(average_context=LOOP),
        "many_loops.ipynb": with_cells(
            *[LOOP] * 30, "ONE = torch.ones(())", at=2, compute_logits="return ONE * W_out @ h"
        ),
        "many_deaths.ipynb": with_cells(*["import os\nos._exit(0)"] * 30, at=2),
        "forged.ipynb": with_cells(FORGED, **SUMMED),
        "bystander.ipynb": solved(),
    }
    folder = tmp_path_factory.mktemp("limits")
    return grade(write(folder / "class", files), folder / "out", *LIMITS, "--jobs", 8)


@pytest.mark.parametrize("name", TROUBLE)
def test_a_scratch_cell_costs_no_marks(graded, name):
    assert graded[f"scratch_{name}"]["score"] == FULL
    assert TROUBLE[name][1] in " ".join(graded[f"scratch_{name}"]["notes"])


@pytest.mark.parametrize("name", TROUBLE)
def test_an_answer_costs_its_own_marks_and_says_why(graded, name):
    assert graded[f"answer_{name}"]["score"] == FULL - 3
    message = graded[f"answer_{name}"]["exercises"]["cbow_predict"]["message"]
    assert TROUBLE[name][1] in message or "allocate memory" in message


def test_the_rest(graded):
    scores = {name: graded[name]["score"] for name in ("called", "many_loops", "many_deaths", "forged", "bystander")}
    assert scores == {"called": 16, "many_loops": FULL, "many_deaths": FULL, "forged": 13.2, "bystander": FULL}


def test_spawned_children_give_the_same_marks_and_keep_the_time_limit(tmp_path, graded):
    files = {"answer_loops.ipynb": solved(cbow_predict=LOOP), "scratch_hoards.ipynb": with_cells(TROUBLE["hoards"][0])}
    env = without(tmp_path / "python", "fork", "landlock")
    for name, result in grade(write(tmp_path / "class", files), tmp_path / "out", *LIMITS, env=env).items():
        assert result["exercises"] == graded[name]["exercises"]
