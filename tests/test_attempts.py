"""`--attempt`: the latest counts and a costly one is flagged, or else the best counts."""

import pytest
from support import RIGHT, WRONG, regrade, results, scores
from terms import DUE, answering, flagged, mark_on_a_sheet, on_the_sheet, sent


def test_a_resubmission_that_costs_marks_is_flagged_and_best_counts_the_earlier(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order.")), *DUE)
    mark_on_a_sheet(out, {"Order.": 0.8})
    regrade(out, sent(tmp_path, "ann", answering("All of it."), "2027-02-03"))
    mark_on_a_sheet(out, {"All of it.": 2})
    assert scores(out) == {"ann": 14}
    assert "would earn 18.8" in flagged(out)["ann"]

    regrade(out, "--attempt", "best")
    assert (scores(out), flagged(out), results(out)["ann"]["late"]) == ({"ann": 18.8}, {}, False)
    regrade(out, sent(tmp_path, "ann", WRONG, "2027-02-04"))  # the folder remembers the rule
    assert scores(out) == {"ann": 18.8}
    assert "Order." in (out / "feedback/ann/02_forward.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("day", "latest", "best"), [(1, 16, 16), (4, 10, 10), (5, 8, 10)])
def test_the_best_is_judged_after_its_penalty(tmp_path, out, day, latest, best):
    regrade(out, sent(tmp_path, "ann", WRONG), sent(tmp_path, "ann", RIGHT, f"2027-02-0{day}"), *DUE)
    assert (scores(out), bool(flagged(out))) == ({"ann": latest}, latest < best)
    regrade(out, "--attempt", "best")
    assert (scores(out), flagged(out)) == ({"ann": best}, {})


def test_an_attempt_is_marked_by_hand_for_as_long_as_it_could_be_the_best(tmp_path, out):
    first = sent(tmp_path, "ann", answering("Careful."), "2027-01-20")
    regrade(out, first, sent(tmp_path, "ann", answering("Hasty.")), "--attempt", "best")
    mark_on_a_sheet(out, {"Hasty.": 1})
    assert (list(on_the_sheet(out)), list(flagged(out))) == (["Careful."], ["ann"])
    mark_on_a_sheet(out, {"Careful.": 0.5})
    assert (scores(out), flagged(out), on_the_sheet(out)) == ({"ann": 19}, {}, {})


def test_another_rule_is_refused(tmp_path, out):
    assert "best" in regrade(out, sent(tmp_path, "ann", RIGHT), "--attempt", "first", code=2)
