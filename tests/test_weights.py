"""A term's policy: excused students, weights, and the lowest marks dropped."""

import pytest
from support import COURSE, RIGHT, WRONG, file, here, regrade, results, table, write
from terms import adjust

from grader import api
from grader.examples import filled_in


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """Three folders, in which Ann has 18, 10 and 18 of 20. Bob is excused from the second, and Cy joined after it."""
    folder = tmp_path_factory.mktemp("weeks")
    classes = {
        "w1": {"ann": RIGHT, "bob": WRONG},
        "w2": {"ann": WRONG, "bob": WRONG},
        "w3": {"ann": RIGHT, "bob": RIGHT, "cy": WRONG},
    }
    for week, work in classes.items():
        files = {f"{student}/{week}.ipynb": notebook for student, notebook in work.items()}
        roster = file(folder, "roster.csv", "\n".join(["id", *work]))
        regrade(folder / week, write(folder / f"sent-{week}", files), "--roster", roster)
    adjust(folder / "w1", "student,excused\ncy,yes")
    adjust(folder / "w2", "Student;Excused;Reason\nbob;X;Ill\ncy;TRUE;Joined late\nann;no;")
    return [folder / week for week in classes]


def total(folders, tmp_path, *options, weights=None, code=0):
    """Each student's total, maximum, percent and dropped assignments, or else the refusal."""
    if weights:
        options = (*options, "--weights", file(tmp_path, "weights.csv", weights))
    said = here("total", *folders, "--out", tmp_path / "term.csv", *options, code=code)
    if code:
        return said
    columns = ("total", "max_total", "percent", "dropped")
    return {row["student"]: tuple(row[column] for column in columns) for row in table(tmp_path / "term.csv")}


def test_an_excused_assignment_counts_neither_way(weeks, tmp_path):
    assert total(weeks, tmp_path) == {
        "ann": ("46", "60", "76.67", ""),
        "bob": ("28", "40", "70", ""),
        "cy": ("10", "20", "50", ""),
    }
    assert [row["w2/02_forward"] for row in table(tmp_path / "term.csv")] == ["10", "EX", "EX"]
    assert [result["excused"] for result in results(weeks[1]).values()] == [False, True, True]


@pytest.mark.parametrize(
    "weights",
    [
        "assignment,weight\nw1,1\nw2,2\nw3,5",
        "\ufeffMy weights\n\nFolder;Weight\nW3/;62,5%\nw1/02_forward;12,5%\nw2;25%\n;\n",
    ],
)
def test_weights_make_the_percent_and_leave_the_marks(weeks, tmp_path, weights):
    assert total(weeks, tmp_path, weights=weights) == {
        "ann": ("46", "60", "80", ""),  # (90 + 2 * 50 + 5 * 90) / 8
        "bob": ("28", "40", "83.33", ""),  # (50 + 5 * 90) / 6
        "cy": ("10", "20", "50", ""),
    }


def test_the_lowest_is_dropped_and_named_and_one_assignment_always_stays(weeks, tmp_path):
    assert total(weeks, tmp_path, "--drop-lowest", 1) == {
        "ann": ("36", "40", "90", "w2/02_forward"),
        "bob": ("18", "20", "90", "w1/02_forward"),
        "cy": ("10", "20", "50", ""),
    }
    assert "would leave nothing" in total(weeks, tmp_path, "--drop-lowest", 3, code=2)


def test_the_lowest_is_by_percentage_and_missing_work_is_lowest_of_all(weeks, tmp_path):
    roster = file(tmp_path, "roster.csv", "id\nann\nbob")
    regrade(tmp_path / "w4", file(tmp_path, "ann.ipynb", filled_in(COURSE.lesson("01"))), "--roster", roster)
    earned = results(tmp_path / "w4")["ann"]["score"]
    adjust(tmp_path / "w4", f"student,points\nann,{9 - earned}")  # 9 of 12 is fewer marks than 10 of 20, and no lower
    ann, bob, _ = api.total([*weeks, tmp_path / "w4"], out=tmp_path / "term.csv", drop_lowest=1).students
    assert (ann.dropped, ann.total, ann.max_total, ann.percent) == (("w2/02_forward",), 45, 52, 86.54)
    assert (bob.dropped, bob.percent) == (("w4/01_windows",), 70)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("w1,1\nw2,1", "no weight for w3/02_forward"),
        ("w1,1\nw2,1\nw3,1\nw4,1", '"w4" is no assignment'),
        ("w1,1\nw2,1\nw3,1\nw1,2", "has a weight already"),
        ("02_forward,1", "could be several"),
        ("w1,1\nw2,-1\nw3,1", "0 or more"),
        ("w1,1\nw2,\nw3,1", "0 or more"),
        ("w1,1\nw2,nan\nw3,1", "nan"),
        ("w1,0\nw2,0\nw3,0", "above 0"),
        ("w1,0.5\nw2,25%\nw3,25%", "in one way"),
    ],
)
def test_weights_that_do_not_fit_are_refused(weeks, tmp_path, lines, words):
    (line,) = total(weeks, tmp_path, weights=f"assignment,weight\n{lines}", code=2).splitlines()
    assert words in line
    assert not (tmp_path / "term.csv").exists()


def test_an_excused_student_has_no_row_for_the_lms_until_that_is_taken_back(tmp_path, out):
    export = "Student,ID,Section,Lab (8)\nPoints Possible,,,20\nAnn,11,A,\nBob,12,A,\n"
    work = write(tmp_path / "class", {"ann_11_901_x.ipynb": RIGHT, "bob_12_902_x.ipynb": WRONG})
    regrade(out, work, "--roster", file(tmp_path, "export.csv", export))
    assert "in the LMS too" in adjust(out, "student,excused\n12,yes")
    assert "Bob" not in (out / "canvas.csv").read_text(encoding="utf-8")
    adjust(out, "student,excused\n12,no", name="later.csv")
    assert "Bob,12,A,10" in (out / "canvas.csv").read_text(encoding="utf-8")


def test_an_excusal_that_is_neither_yes_nor_no_is_refused(tmp_path, out):
    regrade(out, file(tmp_path, "ann.ipynb", RIGHT))
    assert 'cannot read "maybe"' in adjust(out, "student,excused\nann,maybe", code=2)
