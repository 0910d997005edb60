"""From each LMS's download to its upload."""

import pytest
from support import COURSE, FORWARD, FULL, SUMMED, as_bytes, grade, pack, solved, table, write

RIGHT, WRONG = solved(), solved(**SUMMED)
CANVAS = """\ufeffStudent;ID;SIS User ID;SIS Login ID;Section;Quiz (7);Forward pass (8);Current Score
;;;;;;Manual Posting;
    Points Possible;;;;;5,00;10,00;(read only)
Doe, Jane;11;0001;jd;A;4,50;;90,00
Núñez, José;12;0002;jn;A;N/A;;
Absent, Al;13;0003;aa;B;;;
Excused, Ed;14;0004;ee;B;;EX;
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 31,Jane Doe,j@example.org,Submitted for grading,,100.00,Yes,"Monday, 23 September 2024, 9:26 PM",-,
Participant 32,José Núñez,n@example.org,Submitted for grading,,100.00,Yes,"Thursday, 26 September 2024, 9:26 AM",-,
Participant 33,Al Absent,a@example.org,No submission,,100.00,Yes,-,-,
"""
DUE = ("--due", "2024-09-24", "--late-penalty", "10")


def scores(graded):
    return {student: result["score"] for student, result in graded.items()}


def test_canvas(tmp_path):
    files = {
        "doejane_11_900_02_forward.ipynb": WRONG,
        "doejane_11_905_02_forward-1.ipynb": RIGHT,
        "nunezjose_LATE_12_901_my_work_2.ipynb": WRONG,
    }
    roster = write(tmp_path, {"export.csv": CANVAS}) / "export.csv"
    flags = ("--roster", roster, "--column", "forward pass", *DUE)
    graded = grade(pack(tmp_path / "submissions.zip", files), tmp_path / "out", *flags)
    assert scores(graded) == {"11": FULL, "12": 10, "13": None, "14": None}
    assert "Another attempt" in " ".join(graded["11"]["notes"])
    assert (graded["12"]["late"], graded["12"]["late_penalty"]) == (True, 0)

    rows = table(tmp_path / "out" / "canvas.csv")
    assert list(rows[0]) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Forward pass (8)"]
    marks = [(row["SIS User ID"], row["Forward pass (8)"]) for row in rows[1:]]
    assert marks == [("0001", "9"), ("0002", "5"), ("0003", ""), ("0004", "EX")]


def test_moodle(tmp_path):
    files = {
        "Jane Doe_31_assignsubmission_file/02_forward.ipynb": RIGHT,
        "José Núñez_32_assignsubmission_file_Copy of 02_forward.ipynb": RIGHT,
    }
    roster = write(tmp_path, {"worksheet.csv": MOODLE}) / "worksheet.csv"
    graded = grade(pack(tmp_path / "download.zip", files), tmp_path / "out", "--roster", roster, *DUE)
    assert (graded["32"]["days_late"], graded["32"]["late_penalty"]) == (2, 4)
    rows = table(tmp_path / "out" / "moodle.csv")
    marks = [(row["Identifier"], row["Grade"], row["Last modified (grade)"]) for row in rows]
    assert marks == [("Participant 31", "90", "-"), ("Participant 32", "70", "-"), ("Participant 33", "", "-")]


BLACKBOARD = {
    "HW_2_j_doe_attempt_2024-09-23-10-00-00_02_forward.ipynb": WRONG,
    "HW_2_j_doe_attempt_2024-09-24-23-59-59_02_forward.ipynb": RIGHT,
    "HW_2_j_doe_attempt_2024-09-24-23-59-59.txt": "Name: Jane Doe (j_doe)\n",
    "HW_2_0002_attempt_2024-09-25-00-00-01_02_forward.ipynb": RIGHT,
}
BRIGHTSPACE = {
    "397063-2557369 - Jane Doe - Sep 24, 2024 126 PM/02_forward.ipynb": WRONG,
    "397063-2557369 - Jane Doe - Sep 24, 2024 926 PM/02_forward.ipynb": RIGHT,
    "397064-2557369 - José Núñez - Sep 25, 2024 1201 AM/02_forward.ipynb": RIGHT,
    "index.html": "<html></html>",
}
EXCHANGE = {
    "submitted/j_doe/02_forward/02_forward.ipynb": RIGHT,
    "submitted/j_doe/02_forward/timestamp.txt": "2024-09-24 10:00:00.000000 UTC",
    "submitted/0002/02_forward/02_forward.ipynb": RIGHT,
    "submitted/0002/02_forward/timestamp.txt": "2024-09-25 10:00:00.000000 UTC",
}


@pytest.mark.parametrize("files", [BLACKBOARD, BRIGHTSPACE, EXCHANGE], ids=["blackboard", "brightspace", "exchange"])
def test_layouts_that_give_a_time(tmp_path, files):
    roster = write(tmp_path, {"class.csv": "id,name\nj_doe,Jane Doe\n0002,José Núñez\n"}) / "class.csv"
    graded = grade(pack(tmp_path / "d.zip", files), tmp_path / "out", "--roster", roster, *DUE, env={"TZ": "UTC"})
    assert scores(graded) == {"j_doe": FULL, "0002": FULL - 2}
    assert [(row["student"], row["late"]) for row in table(tmp_path / "out/grades.csv")] == [
        ("0002", "yes"),
        ("j_doe", ""),
    ]


def test_one_student_who_hands_in_another_lesson_changes_nobodys_grade(tmp_path):
    files = {
        "doejane_11_900_a.ipynb": RIGHT,
        "nunezjose_12_901_a.ipynb": as_bytes(FORWARD.release),
        "absental_13_902_a.ipynb": COURSE.lesson("01").source,
    }
    roster = write(tmp_path, {"export.csv": CANVAS}) / "export.csv"
    grade(pack(tmp_path / "s.zip", files), tmp_path / "out", "--roster", roster, "--column", "8")
    assert [row["Forward pass (8)"] for row in table(tmp_path / "out/canvas.csv")[1:]] == ["9", "0", "", "EX"]
