"""A mark does not depend on the time zone of the computer that reads the folder."""

import pytest
from support import RIGHT, here, regrade, scores, table, write
from terms import DUE, ZONES, adjust, computer_in


def from_nbgrader(folder, times):
    files = {}
    for student, time in times.items():
        files[f"{student}/02_forward/02_forward.ipynb"] = RIGHT
        files[f"{student}/02_forward/timestamp.txt"] = f"{time}:00.000000 UTC"
    return write(folder / "submitted", files)


@pytest.mark.parametrize("place", ["UTC", "Tokyo"])
def test_a_due_date_keeps_the_zone_that_it_was_given_in(tmp_path, out, place):
    work = from_nbgrader(tmp_path, {"ann": "2027-02-01 03:00", "bob": "2027-02-01 06:00", "cy": "2027-02-03 03:00"})
    with computer_in("New York"):
        assert "That date is in UTC-05:00." in regrade(out, work, *DUE)
    with computer_in(place):
        here("export", out)
        assert scores(out) == {"ann": 18, "bob": 16, "cy": 14}
        regrade(out, work, *DUE)
        adjust(out, "student,due\ncy,2027-02-02")
        here("total", out, "--out", tmp_path / "term.csv")
    assert scores(out) == {"ann": 18, "bob": 16, "cy": 18}
    assert [row["total"] for row in table(tmp_path / "term.csv")] == ["18", "16", "18"]


@pytest.mark.parametrize("place", ZONES)
def test_an_offset_that_is_given_holds_everywhere(tmp_path, out, place):
    work = from_nbgrader(tmp_path, {"ann": "2027-01-31 22:00", "bob": "2027-01-31 23:30"})
    with computer_in(place):
        regrade(out, work, "--due", "2027-01-31 23:59+01:00", "--late-penalty", 10)
    assert scores(out) == {"ann": 18, "bob": 16}
