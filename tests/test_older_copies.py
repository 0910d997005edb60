"""A folder with one file that is older, empty or gone is refused in one line, or rebuilt. No mark is lost."""

import os
import shutil

import pytest
from support import RIGHT, SCRIPTS, file, here, mark_by_hand, regrade, run, scores, table
from terms import QUESTION, answering, mark_on_a_sheet, sent

MARKS = {"ann": 20, "bob": 18}


@pytest.fixture
def older(tmp_path, out):
    """A copy of the folder from before Ann's answer was marked, and Bob's work came."""
    regrade(out, sent(tmp_path, "ann", answering("Order.")))
    copy = shutil.copytree(out, tmp_path / "older")
    mark_on_a_sheet(out, {"Order.": 2})
    regrade(out, sent(tmp_path, "bob", RIGHT))
    return copy


def refusals(out):
    """What each command says. It must be one line."""
    commands = [
        ["export", out],
        ["sheets", out],
        ["forget", out, "ann"],
        ["grade", "--out", out],
        ["total", out, "--out", out.parent / "term.csv"],
    ]
    said = {here(*command, code=2) for command in commands}
    (line,) = "".join(said).splitlines()
    return line


@pytest.mark.parametrize("name", ["gradebook.db", "cbow.json"])
def test_an_older_copy_is_refused_and_then_rebuilt_from_the_other_file(out, older, name):
    shutil.copy(older / name, out / name)
    assert f"{name} is an older copy" in refusals(out)
    (out / name).unlink()
    assert f"{name} was missing" in regrade(out)
    assert scores(out) == MARKS
    assert "was missing" not in here("export", out)
    assert scores(out) == MARKS


@pytest.mark.parametrize("name", ["gradebook.db", "cbow.json"])
@pytest.mark.parametrize("content", [b"", b"\0" * 5000])
def test_an_empty_or_damaged_file_is_refused_in_one_line(out, older, name, content):
    (out / name).write_bytes(content)
    assert name in refusals(out)
    (out / name).unlink()
    regrade(out)
    assert scores(out) == MARKS


def test_an_empty_plan_is_refused_in_one_line(out, older):
    file(out, ".cbow-next/plan", "")
    assert ".cbow-next" in refusals(out)
    shutil.rmtree(out / ".cbow-next")
    here("export", out)
    assert scores(out) == MARKS


def test_a_gradebook_from_before_a_mark_in_formgrader_was_exported(tmp_path, out, older):
    before = shutil.copy(out / "gradebook.db", tmp_path / "before.db")
    mark_by_hand(out, "ann", QUESTION, 1)
    here("export", out)
    shutil.copy(before, out / "gradebook.db")
    assert "gradebook.db is an older copy" in refusals(out)


def test_files_from_two_copies_that_went_their_own_ways(tmp_path, out, older):
    mark_on_a_sheet(older, {"Order.": 1})
    regrade(older, sent(tmp_path, "cy", RIGHT))
    shutil.copy(older / "gradebook.db", out)
    assert "in two copies of the folder" in refusals(out)


def test_a_total_of_a_folder_and_its_older_copy_says_so_to_everybody(tmp_path, out, older):
    assert "look like copies of one folder" in here("total", out, older, "--out", tmp_path / "term.csv")
    assert all("look like copies" in row["notes"] for row in table(tmp_path / "term.csv"))


def test_a_read_only_folder_can_be_added_up(tmp_path, out, older):
    as_anybody = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # root may write anywhere
    run("chmod", "-R", "a-w", out)
    run(*as_anybody, "touch", out / "new", code=1)
    run(*as_anybody, SCRIPTS / "cbow", "total", out, "--out", tmp_path / "term.csv")
    run("chmod", "-R", "u+w", out)
    assert [row["total"] for row in table(tmp_path / "term.csv")] == ["20", "18"]
