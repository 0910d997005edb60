"""The history of each mark, as the class report shows it."""

import pytest
from bs4 import BeautifulSoup
from support import RIGHT, here, regrade
from terms import DUE, adjust, answering, mark_on_a_sheet, sent


def histories(out):
    """The steps of each history, by its student."""
    page = BeautifulSoup((out / "report.html").read_bytes(), "html.parser")
    found = {}
    for history in page.select("details.history"):
        student = history.summary.get_text().split()[0]
        found[student] = [" ".join(step.get_text().split()) for step in history.select("p")]
    return found


@pytest.fixture
def appealed(tmp_path, out):
    regrade(out, sent(tmp_path, "ann", answering("Order."), "2027-02-01"), sent(tmp_path, "bob", RIGHT), *DUE)
    mark_on_a_sheet(out, {"Order.": 1.5})
    adjust(out, "student,due,reason\nann,9 Feb 2027,Was <b>ill</b>")
    return out


def test_every_change_is_kept_with_its_run_its_command_and_its_reason(appealed):
    here("forget", appealed, "ann")
    here("forget", appealed, "ann", "--undo")
    here("export", appealed)
    regrade(appealed)
    expected = [
        ("no mark → 16", "run 1, by cbow grade", "The late penalty is 2."),
        ("16 → 17.5", "run 2, by cbow export", "no mark -> 1.5. From the sheet of Mo."),
        ("17.5 → 19.5", "run 3, by cbow grade", "Reason: Was <b>ill</b>"),
        ("19.5 → no mark", "run 4, by cbow forget", "was set aside"),
        ("no mark → 19.5", "run 5, by cbow forget --undo", "was brought back"),
    ]
    assert list(histories(appealed)) == ["ann"]
    for step, parts in zip(histories(appealed)["ann"], expected, strict=True):
        assert [part for part in parts if part not in step] == []


def test_a_command_that_changes_nothing_adds_nothing(appealed):
    before = (appealed / "cbow.json").read_bytes()
    here("export", appealed)
    regrade(appealed)
    assert (appealed / "cbow.json").read_bytes() == before


def test_a_lost_file_of_the_history_is_named_and_costs_only_its_run(appealed):
    lost = sorted((appealed / "history").iterdir())[1]
    lost.unlink()
    assert f"{lost.name} is missing or damaged" in here("export", appealed)
    assert len(histories(appealed)["ann"]) == 2
