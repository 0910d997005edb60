"""Our own exercises are strong: each mutant that earns full marks is accounted for."""

import pytest
from classroom import Desk
from support import COURSE, answers

from checker.trying import try_answer
from grader.course.keys import make_key
from grader.publish.strength import strength_of
from grader.publish.strength_report import groups_of

HARMLESS = answers("harmless_mutants")


def test_every_exercise_is_accounted_for_with_known_reasons():
    assert HARMLESS["exercises"].keys() == COURSE.exercises.keys()
    for account in HARMLESS["exercises"].values():
        assert all(reason in HARMLESS["reasons"] for _, reason in account["groups"].values())


@pytest.mark.full
@pytest.mark.parametrize("name", COURSE.exercises)
def test_no_new_mutant_passes(name):
    """If this fails, run `cbow build --strength NAME`. Add a case, or record why the survivors are harmless."""
    strength = strength_of(COURSE, name)
    account = HARMLESS["exercises"][name]
    assert strength.tried > 100 and strength.altered > 20
    assert len(strength.survivors) <= account["survivors"]
    for when, survivors in groups_of(strength).items():
        count, _ = account["groups"].get(when.replace("`", ""), (0, ""))
        assert len(survivors) <= count, (when, [survivor.diff for survivor in survivors])


@pytest.mark.parametrize("seed", range(3))
def test_a_model_that_caps_the_length_of_its_rows_fails(seed):
    lesson = COURSE.lesson("09")
    solution = lesson.answer_cells[lesson.cell_of["try_model"]]
    key = make_key(COURSE.exercise("try_model"), seed)
    desk = Desk(lesson.source)
    assert try_answer(key, desk.names["try_model"]).passed
    capped = solution.replace("freeze=False", "freeze=False, max_norm=2")
    assert capped != solution
    desk.run(capped)
    assert not try_answer(key, desk.names["try_model"]).passed
