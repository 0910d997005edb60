"""Several saves of one marker's sheet, and a sheet that is imported again."""

import csv
import os
import shutil

import pytest
from nbgrader.api import Gradebook
from support import here, mark_by_hand, regrade, results, solved, table, write

QUESTION = "what_the_bag_loses"
NOON = 1_800_000_000
MINUTE = 60


@pytest.fixture(scope="module")
def graded(tmp_path_factory, verdicts):
    folder = tmp_path_factory.mktemp("saves")
    for cache in ("judged", "keys"):
        shutil.copytree(verdicts / cache, folder / "out" / cache)
    (folder / "out/.cbow.lock").touch()
    work = {f"{name}.ipynb": solved(**{QUESTION: name}) for name in ("ann", "bo")}
    regrade(folder / "out", write(folder / "class", work))
    here("sheets", folder / "out")
    return folder / "out"


@pytest.fixture
def out(tmp_path, graded):
    return shutil.copytree(graded, tmp_path / "out")


@pytest.fixture
def save(tmp_path, out):
    """Writes a sheet with these cells in Ann's row. `minute` is the file's own time, and `bo` is Bo's mark."""

    def written(name, mark="", comment="", *, minute=0, bo="", **cells):
        rows = table(out / "marking/marker-1.csv")
        for row in rows:
            row |= {"mark": mark, "comment": comment, **cells} if row["answer"] == "ann" else {"mark": bo}
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        os.utime(path, (NOON + minute * MINUTE,) * 2)
        return path

    return written


def take(out, *paths):
    return here("export", out, "--marks", *paths)


def anns(out):
    result = results(out)["ann"]
    question = result["questions"][QUESTION]
    return question["score"], question["comment"], result["needs_look"]


def set_comment(out, text):
    with Gradebook(f"sqlite:///{out}/gradebook.db", "cbow") as book:
        book.find_comment(QUESTION, "02_forward", "02_forward", "ann").manual_comment = text
        book.db.commit()


@pytest.mark.parametrize("runs", [["01"], ["10"], ["0", "1", "0"], ["1", "0"], ["0", "01"]])
def test_the_later_save_counts_in_any_order(out, save, runs):
    saves = [save("marker-1.csv", "1", "Vague."), save("marker-1 (1).csv", "2", "Clear.", minute=5)]
    for run in runs:
        said = take(out, *(saves[int(index)] for index in run))
        assert "Not applied" not in said
    assert anns(out) == (2, "Clear.", False)
    assert "marker-1.csv is an earlier save than" in said


@pytest.mark.parametrize(
    "name", ["marker-1(10).csv", "marker-1-3.csv", "marker-1 3.csv", "marker-1[3].CSV", "marker-1.csv (3)"]
)
@pytest.mark.full
def test_each_browsers_name_for_a_later_save(out, save, name):
    take(out, save(name, "2", "Clear."), save("marker-1 (2).csv", "1", "Vague."))
    assert anns(out) == (2, "Clear.", False)


def test_the_pages_own_time_outweighs_any_name(out, save):
    earlier = save("marker-1 (1).csv", "1", "Vague.", minute=9, saved="2027-01-31T10:00:00.000Z b1")
    later = save("final.csv", "2", saved="2027-01-31T10:00:00.001Z b1")
    take(out, later, earlier)
    assert anns(out) == (2, "", False)
    assert "disagree" in take(out, save("other.csv", "0", saved="2027-02-01T10:00:00.000Z b2"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a/marker-1.csv", "b/marker-1.csv"),
        ("marker-1.csv", "marker-1 - Copy.csv"),
        ("marker-1.csv", "marker-1 (1).csv"),
    ],
)
def test_an_order_that_cannot_be_told_is_not_guessed(out, save, first, second):
    saves = [save(first, "1", "Vague.", minute=5, bo="2"), save(second, "2", "Clear.", bo="2")]
    assert "Which was saved later cannot be told" in take(out, *saves)
    assert anns(out) == (None, "", False) and results(out)["bo"]["score"] == 20

    take(out, saves[0])
    assert "cannot be told" in take(out, saves[1])
    assert anns(out) == (1, "Vague.", True)
    take(out, save("marker-1 (2).csv", "2", "Clear.", minute=9))
    assert anns(out) == (2, "Clear.", False)


def test_a_save_that_was_replaced_stays_replaced_under_any_name(out, save):
    take(out, save("marker-1.csv", "1", "Vague."))
    take(out, save("marker-1.csv", "2", minute=1))
    assert "earlier save" in take(out, save("marker-1 (1).csv", "1", "Vague.", minute=2))
    assert anns(out) == (2, "", False)


def test_a_row_that_a_later_save_emptied_does_not_come_back(out, save):
    take(out, save("marker-1 (1).csv", bo="1"))
    take(out, save("marker-1.csv", "1", "Vague."))
    assert anns(out) == (None, "", False)


@pytest.mark.parametrize("runs", [["01"], ["0", "1", "0"], ["1", "0"]])
def test_a_sheet_that_was_begun_in_one_browser_and_finished_in_another(out, save, runs):
    saves = [
        save("marker-1.csv", "1", "Vague.", saved="2027-01-31T10:00:00.000Z office"),
        save("marker-1 (1).csv", bo="2", minute=5, saved="2027-01-31T20:00:00.000Z home"),
    ]
    for run in runs:
        assert ".csv is" not in take(out, *(saves[int(index)] for index in run))
    assert anns(out) == (1, "Vague.", False) and results(out)["bo"]["score"] == 20


def test_a_comment_is_replaced_across_a_save_that_had_lost_it(out, save):
    take(out, save("marker-1.csv", "1", "Vague."))
    assert "still counts" in take(out, save("marker-1 (1).csv", bo="1"))
    take(out, save("marker-1 (2).csv", "2", "Clear."))
    assert anns(out) == (2, "Clear.", False)


@pytest.mark.parametrize("mark", ["1", ""])
@pytest.mark.parametrize("comment", [None, "Vague, since it has no example."])
def test_a_comment_that_formgrader_changed_stays_so(out, save, mark, comment):
    sheet = save("marker-1.csv", mark, "Vague")
    take(out, sheet)
    set_comment(out, comment)
    take(out, sheet)
    take(out, save("marker-1 (1).csv", mark, "Vague", bo="2"))
    assert anns(out)[1:] == (comment or "", False)


@pytest.mark.parametrize("mark", [None, 0.5])
def test_a_mark_that_formgrader_changed_stays_so(tmp_path, out, save, mark):
    sheet = save("marker-1.csv", "1")
    take(out, sheet)
    mark_by_hand(out, "ann", QUESTION, mark)
    regrade(out, "--due", "2027-01-31")
    assert "has since been" in take(out, sheet)
    take(out, save("marker-1 (1).csv", "1", "See me.", bo="2"))
    assert anns(out) == (mark, "See me.", False)


def test_an_answer_whose_mark_was_deleted_can_get_the_same_one_on_new_sheets(out, save):
    take(out, save("marker-1 (1).csv", "1", bo="2"))
    mark_by_hand(out, "ann", QUESTION, None)
    here("sheets", out)
    take(out, save("marker-1.csv", "1", minute=9))
    assert anns(out) == (1, "", False)


def test_a_comment_is_no_part_of_a_longer_one(out, save):
    set_comment(out, "Not good enough.")
    take(out, save("marker-1.csv", "1", "good"))
    assert anns(out)[1] == "Not good enough.\ngood"
    take(out, save("marker-1 (1).csv", "1", "Fine."))
    assert anns(out)[1] == "Not good enough.\nFine."


@pytest.mark.parametrize(("ticks", "mark"), [("#12", None), ("#1 #3", None), ("not 2", None), ("1, 2", 2), ("#2", 1)])
def test_ticks_are_whole_numbers_of_items(out, save, ticks, mark):
    said = take(out, save("marker-1.csv", rubric=ticks))
    assert (anns(out)[0], "Not applied" in said) == (mark, mark is None)
