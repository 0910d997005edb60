"""Moodle's rules, each from a download and a worksheet back into a model of its gradebook."""

import html
from itertools import permutations

import importers
import pytest
from support import RIGHT, WRONG, file, here, mark_by_hand, pack, regrade, results, scores, solved
from terms import flagged

QUESTION = "what_the_bag_loses"
ANSWERED = solved(**{QUESTION: "Order."})
ON_TIME = "Monday, 23 September 2024, 9:26 PM"
LATE = "Thursday, 26 September 2024, 9:26 AM"
LATER = "Friday, 04 October 2024, 9:00 AM"
DUE = ("--due", "2024-09-24", "--late-penalty", "10")


def person(name, *, status="Submitted for grading", time=ON_TIME, comment="", **cells):
    time = "-" if status.startswith("No submission") else time
    worksheet = {"Full name": name, "Status": status, "Last modified (submission)": time, **cells}
    return {"grade": None, "comment": comment, "modified": "-", **worksheet}


@pytest.fixture
def grade(tmp_path, out):
    """Grades the work of these senders, with the worksheet of this gradebook. Either may be left out."""

    def run(sent=None, gradebook=None, *options, adjustments=None):
        arguments = list(options)
        if sent:
            files = {f"{sender}_assignsubmission_file/x.ipynb": work for sender, work in sent.items()}
            arguments.insert(0, pack(tmp_path / "download.zip", files))
        if gradebook:
            arguments += ["--roster", file(tmp_path, "worksheet.csv", importers.moodle_worksheet(gradebook, 20))]
        if adjustments:
            arguments += ["--adjustments", file(tmp_path, "adjustments.csv", adjustments)]
        return regrade(out, *arguments)

    return run


def line_with(words, said):
    return next((line for line in said.splitlines() if words in line), "")


# Groups


def test_a_group_gets_one_page_under_its_own_number_with_nothing_of_any_member(out, grade):
    gradebook = {
        "31": person("Jane Doe", time=LATE, Group="Red_1"),
        "32": person("José Núñez", time=LATE, Group="Red_1"),
        "33": person("Al Ash", Group="Blue"),
        "34": person("Bo Birch", Group="Blue"),
    }
    adjustments = "student,points,due,reason\n31,1.5,,Was in hospital\n32,,2024-09-27,Moved house"
    said = grade({"Red 1_33": RIGHT, "Blue_31": WRONG}, gradebook, *DUE, adjustments=adjustments)
    assert scores(out) == {"31": 15.5, "32": 18, "33": 10, "34": 10}

    pages = importers.moodle_files(out / "feedback.zip", gradebook, groups={"33": ["31", "32"], "31": ["33", "34"]})
    assert pages["31"] == pages["32"] and "earns 18 out of 20" in pages["31"]
    assert pages["33"] == pages["34"] and "earns 10 out of 20" in pages["33"]
    for private in ("Jane", "José", "hospital", "Moved", "15.5", "day(s) late", "adjusted", "due date", ">31<"):
        assert private not in pages["31"]
    assert "hospital" in (out / "feedback/31/02_forward.html").read_text(encoding="utf-8")

    assert "another student" in line_with("older than 4.5", said)
    assert importers.moodle_files(out / "feedback.zip", gradebook)["33"] == pages["31"]  # which is why


def test_a_group_that_only_the_adjustments_make_gets_a_page_for_each_participant(out, grade):
    gradebook = {"31": person("Jane Doe"), "32": person("José Núñez", status="No submission")}
    grade({"Jane Doe_31": RIGHT}, gradebook, adjustments="student,group,reason\n31,red,Ill\n32,red,")
    pages = importers.moodle_files(out / "feedback.zip", gradebook)
    assert ["Reason: Ill" in page for page in pages.values()] == [True, False]
    assert "José" in pages["32"] and flagged(out) == {}


def test_whoever_a_groups_number_cannot_reach_is_listed(tmp_path, out, grade):
    alone = "Not a member of any group, so unable to make submissions."
    gradebook = {
        "31": person("Jane Doe", Group="Red"),
        "32": person("Moved Over", status="No submission", Group="Blue"),
        "33": person("In None", Group="Default group"),
        "34": person("By Mail", status="No submission", Group=alone),
        "35": person("Al Absent", status="No submission", Group=alone),
    }
    grade({"Red_34": RIGHT, "Default group": WRONG}, gradebook, adjustments="student,group\n32,red")
    said = regrade(out, file(tmp_path, "34.ipynb", WRONG))
    assert scores(out) == {"31": 18, "32": 18, "33": 10, "34": 10, "35": None}
    assert [student for student, result in results(out).items() if result["needs_look"]] == ["33"]
    assert list(importers.members(out / "feedback.zip")) == ["Red_34_assignsubmission_file_/feedback.html"]
    assert line_with("Not in feedback.zip", said).endswith(": 32, 33, 34.")


def test_members_whose_marks_differ_get_no_shared_page(out, grade):
    gradebook = {"31": person("Jane Doe", Group="Red"), "32": person("José Núñez", Group="Red")}
    grade({"Red_7": ANSWERED}, gradebook)
    mark_by_hand(out, "31", QUESTION, 2)
    mark_by_hand(out, "32", QUESTION, 0, "You took no part.")
    assert line_with("Not in feedback.zip", here("export", out)).endswith(": 31, 32.")
    assert not (out / "feedback.zip").exists()


def test_with_hidden_names_an_unknown_group_is_not_the_participant_with_its_number(out, grade):
    grade({"Renamed_31": RIGHT}, {"31": person("", Group="Red")})
    assert scores(out) == {"31": None, "moodle-31": 18}


# Comments


def test_with_nothing_to_add_a_comment_keeps_its_markup(out, grade):
    comment = '<p>See <a href="https://example.org">this</a>.</p>'
    gradebook = {"31": person("Jane Doe", comment=comment)}
    grade({"Jane Doe_31": RIGHT}, gradebook)
    record = importers.moodle(out / "moodle.csv", gradebook, 20)["31"]
    assert (record["grade"], record["comment"]) == (18, comment)


def test_a_comment_is_added_once_and_what_was_there_is_escaped(out, grade):
    gradebook = {
        "31": person("Jane Doe", comment="<p>Good start, but</p><p>if a &lt;b&gt; c &amp;copy</p>"),
        "32": person("José Núñez", comment="<p>x &lt;y</p>"),
        "33": person("Al Ash"),
    }
    grade({"Jane Doe_31": ANSWERED, "José Núñez_32": RIGHT, "Al Ash_33": ANSWERED}, gradebook)
    mark_by_hand(out, "31", QUESTION, 2, "Good start")
    mark_by_hand(out, "33", QUESTION, 1, "- h < 1 &  W's\n\nsecond line")
    said = here("export", out)
    assert line_with("plain text", said).endswith(": 31, 32.")
    importers.moodle(out / "moodle.csv", gradebook, 20)
    assert not any("<" in record["comment"] for record in gradebook.values())
    assert [html.unescape(record["comment"]) for record in gradebook.values()] == [
        "Good start, but\nif a <b> c &copy\nGood start",
        "x <y",
        "- h < 1 &  W's\n\nsecond line",
    ]

    grade(None, gradebook)
    assert "Feedback comments" not in importers.rows_of(out / "moodle.csv")[0]


def test_the_sentence_on_a_waiting_mark_is_taken_back(out, grade):
    gradebook = {"31": person("Jane Doe", comment="See me")}
    grade({"Jane Doe_31": ANSWERED}, gradebook)
    importers.moodle(out / "moodle.csv", gradebook, 20)
    assert gradebook["31"]["comment"] == "See me\nThis total still waits for a manual mark."
    mark_by_hand(out, "31", QUESTION, 2)
    grade(None, gradebook)
    record = importers.moodle(out / "moodle.csv", gradebook, 20, now=LATER)["31"]
    assert (record["grade"], record["comment"]) == (20, "See me")


# What an upload can lose


def test_every_zero_is_listed_and_the_summary_gives_the_order(out, grade):
    gradebook = {str(number): person(f"Name{number}") for number in range(10, 23)}
    sent = {f"Name{number}_{number}": RIGHT for number in gradebook}
    lost = "".join(f"{number},-20\n" for number in range(11, 23))
    said = grade(sent, gradebook, adjustments=f"student,points\n{lost}")
    assert line_with("mark of 0", said).endswith(": 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22.")
    assert "grades first" in said and "late penalty" not in said

    importers.moodle_files(out / "feedback.zip", gradebook)
    assert importers.moodle(out / "moodle.csv", gradebook, 20)["10"]["grade"] is None  # which is why
    grade(None, gradebook)
    importers.moodle(out / "moodle.csv", gradebook, 20, now=LATER)
    assert [record["grade"] for record in gradebook.values()] == [18] + [None] * 12


def test_the_summary_warns_of_a_second_late_penalty(out, grade):
    gradebook = {"31": person("Jane Doe", time=LATE, penalty=4)}
    said = grade({"Jane Doe_31": RIGHT}, gradebook, *DUE)
    assert "twice" in line_with("late penalty", said)
    assert importers.moodle(out / "moodle.csv", gradebook, 20)["31"]["grade"] == 10  # which is why


def test_a_locked_grade_is_flagged(out, grade):
    gradebook = {"31": person("Jane Doe", locked=True), "32": person("Al Ash")}
    said = grade({"Jane Doe_31": RIGHT, "Al Ash_32": RIGHT}, gradebook)
    importers.moodle(out / "moodle.csv", gradebook, 20)
    assert [record["grade"] for record in gradebook.values()] == [None, 18]
    assert [result["needs_look"] for result in results(out).values()] == [True, False]
    assert "older than 4.5" not in said


def test_without_a_worksheet_the_summary_says_what_switches_it_off(out, grade):
    assert "rubric" in line_with("No moodle.csv", grade({"Jane Doe_31": RIGHT}))


# Work that Moodle no longer has


@pytest.mark.parametrize("status", ["No submission - Assignment is overdue by: 2 days", "Reopened"])
def test_a_newer_worksheet_has_no_submission(out, grade, status):
    grade({"Jane Doe_31": RIGHT}, {"31": person("Jane Doe"), "32": person("Al Ash", status="No submission")})
    grade({"Al Ash_32": RIGHT})
    assert flagged(out) == {}  # the worksheet is older than this work

    grade(None, {"31": person("Jane Doe", status=status), "32": person("Al Ash", status=status, time=LATE)})
    here("export", out)
    assert [student for student, notes in flagged(out).items() if "worksheet" in notes] == ["31", "32"]
    grade(None, {"31": person("Jane Doe"), "32": person("Al Ash")})
    assert flagged(out) == {}


def test_withdrawn_work_that_is_forgotten_leaves_the_worksheet(out, grade):
    grade({"Jane Doe_31": RIGHT, "Al Ash_32": RIGHT}, {"31": person("Jane Doe"), "32": person("Al Ash")})
    grade(None, {"31": person("Jane Doe", status="No submission"), "32": person("Al Ash")})
    here("forget", out, "Jane Doe")
    assert (scores(out), flagged(out)) == ({"31": None, "32": 18}, {})
    assert "Jane Doe" not in (out / "moodle.csv").read_text(encoding="utf-8")


def test_a_groups_work_is_withdrawn_only_if_no_member_has_it(tmp_path, out, grade):
    gradebook = {
        "31": person("Jane Doe", Group="Red"),
        "32": person("José Núñez", status="No submission", Group="Red"),
        "33": person("Al Ash", status="No submission", Group="Blue"),
        "34": person("By Mail", status="No submission", Group="Green"),
    }
    regrade(out, file(tmp_path, "34.ipynb", RIGHT))
    grade({"Red_7": RIGHT, "Blue_8": RIGHT}, gradebook)
    assert list(flagged(out)) == ["33"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_work_that_is_handed_in_again_after_other_work_counts(out, grade, order):
    downloads = [(RIGHT, ON_TIME), (WRONG, LATE), (RIGHT, LATER)]
    for index in order:
        work, time = downloads[index]
        grade({"Jane Doe_31": work}, {"31": person("Jane Doe", time=time)})
    assert (scores(out), flagged(out)) == ({"31": 18}, {})
