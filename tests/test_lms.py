"""From each LMS's download, back into its gradebook."""

import json

import importers
import nbformat
import pytest
from support import (
    COURSE,
    FULL,
    RIGHT,
    WRONG,
    file,
    grade,
    here,
    mark_by_hand,
    pack,
    regrade,
    results,
    scores,
    solved,
    table,
    with_cells,
    write,
)
from terms import flagged

CANVAS = """\ufeffStudent;ID;SIS User ID;SIS Login ID;Section;Quiz (7);Forward pass (8);Current Score
;;;;;;Manual Posting;
    Points Possible;;;;;5,00;1,000E+01;(read only)
Doe, Jane;11;0001;jd;A;4,50;;90,00
Núñez, José;12;0002;jn;A;N/A;;
Absent, Al;13;0003;aa;B;;7;
Excused, Ed;14;0004;ee;B;;EX;
"""
HEAD = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments\n"
)
ON_TIME, LATE = "Monday, 23 September 2024, 9:26 PM", "Thursday, 26 September 2024, 9:26 AM"
DUE = ("--due", "2024-09-24", "--late-penalty", "10")
QUESTION = "what_the_bag_loses"


def participant(number, name, time=ON_TIME, status="Submitted for grading", group="", comment=""):
    return f'Participant {number},{name},{name[:3]}@example.org,"{status}",{group},,100.00,Yes,"{time}",-,{comment}\n'


def test_canvas(tmp_path, out):
    files = {
        "doejane_11_900_02_forward.ipynb": WRONG,
        "doejane_11_905_02_forward-1.ipynb": RIGHT,
        "nunezjose_LATE_12_901_my_work_2.ipynb": WRONG,
        "excuseded_14_902_x.ipynb": RIGHT,
    }
    roster = file(tmp_path, "export.csv", CANVAS)
    said = regrade(out, pack(tmp_path / "s.zip", files), "--roster", roster, "--column", "forward pass", *DUE)
    assert scores(out) == {"11": FULL, "12": 10, "13": None, "14": FULL}
    assert "no penalty could be applied. Give days_late in --adjustments. This concerns: 12." in said
    assert [results(out)["12"][field] for field in ("late", "late_penalty", "needs_look")] == [True, 0, True]

    regrade(out, "--adjustments", file(tmp_path, "a.csv", "student,days_late,reason\njn,2,Came on <Tuesday>"))
    gradebook = {"7": {"11": 4.5}, "8": {"12": 1.0, "13": 7.0, "14": "EX", "15": 3.0}}
    assert importers.canvas(out / "canvas.csv", gradebook) == {
        "7": {"11": 4.5},
        "8": {"11": 9, "12": 3, "13": 7, "14": "EX", "15": 3},
    }
    uploads = {"11": {"900": "old.ipynb", "905": "02_forward-1.ipynb"}, "12": {"901": "my_work_2.ipynb"}}
    comments = importers.canvas_comments(out / "feedback.zip", uploads)
    assert [name for name, _ in comments.values()] == ["02_forward-1.ipynb", "my_work_2.ipynb"]
    notebook = nbformat.reads(comments["12"][1].decode(), 4)
    nbformat.validate(notebook)
    assert {one.cell_type for one in notebook.cells} == {"markdown"}
    assert "6 out of 20" in notebook.cells[0].source and "Came on <Tuesday>" in notebook.cells[1].source
    assert not any(
        b"Model answer" in data or b"Rubric" in data for data in importers.members(out / "feedback.zip").values()
    )


def test_a_canvas_group_whose_name_holds_digits(tmp_path, out):
    flags = ("--roster", file(tmp_path, "export.csv", CANVAS), "--column", "8")
    groups = file(tmp_path, "groups.csv", "student,group\n11,Team 13\n12,team 13")
    regrade(out, pack(tmp_path / "s.zip", {"team_13_11_900_x.ipynb": RIGHT}), *flags, "--adjustments", groups)
    assert scores(out) == {"11": FULL, "12": FULL, "13": None, "14": None}
    assert list(importers.canvas_comments(out / "feedback.zip", {"11": {"900": "x"}, "13": {"11": "y"}})) == ["11"]


def test_moodle(tmp_path, out):
    extended = "Submitted for grading - Extension granted until: Friday, 27 September 2024, 11:59 PM"
    people = [
        participant(31, "Jane Doe", comment="See me"),
        participant(32, "José Núñez", LATE),
        participant(33, "Al Absent", "-", "No submission"),
        participant(34, "Eve Extended", LATE, extended),
        participant(35, "Dan Draft", status="Draft (not submitted)"),
        participant(36, "Sam Sheet", "02/10/2024 09:05"),
        participant(37, "Tom Twice", "10/10/2024 09:05"),
    ]
    names = ["Jane Doe_31", "José Núñez_32", "Eve Extended_34", "Dan Draft_35", "Sam Sheet_36", "Tom Twice_37"]
    download = pack(tmp_path / "d.zip", {f"{name}_assignsubmission_file/02_forward.ipynb": RIGHT for name in names})
    bonus = file(tmp_path, "a.csv", "student;points\nJan@example.org;+3,5")
    regrade(out, download, "--roster", file(tmp_path, "w.csv", HEAD + "".join(people)), *DUE, "--adjustments", bonus)
    assert scores(out) == {"31": 21.5, "32": 14, "33": None, "34": FULL, "35": FULL, "36": FULL, "37": 0}
    flagged = {name: " ".join(one["notes"]) for name, one in results(out).items() if one["needs_look"]}
    assert list(flagged) == ["35", "36"] and "draft" in flagged["35"] and "could not be read" in flagged["36"]

    gradebook = {str(n): {"grade": 50, "comment": "", "modified": "-"} for n in range(31, 38)}
    gradebook["31"]["comment"], gradebook["33"]["comment"] = "See me", "Ill"
    after = importers.moodle(out / "moodle.csv", gradebook, 100)
    assert [one["grade"] for one in after.values()] == [100, 70, 50, 90, 90, 90, 50]  # it drops a 0
    assert (after["31"]["comment"], after["33"]["comment"]) == ("See me", "Ill")
    pages = importers.moodle_files(out / "feedback.zip", gradebook)
    assert pages.keys() == gradebook.keys() - {"33"} and "José" in pages["32"] and "José" not in pages["31"]


def test_a_moodle_group_reaches_its_members_and_not_the_participant_with_its_number(tmp_path, out):
    people = [participant(31, "Jane Doe", LATE, group="Group A"), participant(32, "José Núñez", LATE, group="Group A")]
    people.append(participant(33, "Al Absent", "-", "No submission", "Group B"))
    work = solved(**{QUESTION: "Order."})
    download = pack(tmp_path / "d.zip", {"Group A_33_assignsubmission_file_/02_forward.ipynb": work})
    regrade(out, download, "--roster", file(tmp_path, "w.csv", HEAD + "".join(people)), *DUE)
    mark_by_hand(out, "32", QUESTION, 2, "Good.")
    here("export", out)
    assert scores(out) == {"31": 16, "32": 16, "33": None}
    assert not any(one["needs_look"] for one in results(out).values())
    pages = importers.moodle_files(out / "feedback.zip", {"31": {}, "32": {}, "33": {}}, groups={"33": ["31", "32"]})
    assert ["Good." in page for page in pages.values()] == [True, True]

    regrade(out, "--roster", file(tmp_path, "w.csv", (HEAD + "".join(people)).replace("Group A", "")))
    assert scores(out) == {"31": None, "32": None, "33": None, "moodle-33": 16}
    assert results(out)["moodle-33"]["needs_look"]


@pytest.mark.parametrize(
    "worksheet",
    [
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Zuletzt geändert (Abgabe),"
        'Zuletzt geändert (Bewertung)\nTeilnehmer/in31,Jane Doe,Entwurf,,"100,00",Ja,-,-',
        "Identificador;Nombre completo;Estado;Calificación;Calificación máxima;La calificación puede ser cambiada;"
        "Última modificación (entrega);Última modificación (calificación)\nParticipante31;Jane Doe;Enviado;;100;Sí;-;-",
    ],
)
def test_a_worksheet_in_another_language_is_refused_with_the_mend(tmp_path, worksheet):
    said = regrade(
        tmp_path / "out", file(tmp_path, "a.ipynb", RIGHT), "--roster", file(tmp_path, "w.csv", worksheet), code=2
    )
    assert "set the language to English" in said


def test_blackboard(tmp_path, out):
    files = {
        "HW_2_j_doe_attempt_2024-09-23-10-00-00_02_forward.ipynb": WRONG,
        "HW_2_j_doe_attempt_2024-09-24-23-59-59_02_forward.ipynb": RIGHT,
        "HW_2_j_doe_attempt_2024-09-24-23-59-59.txt": "Name: Jane Doe (j_doe)\n",
        "HW_2_0002_attempt_2024-09-25-00-04-01_02_forward.ipynb": RIGHT,
    }
    rows = [
        [
            "Last Name",
            "First Name",
            "Username",
            "Total [Total Pts: up to 50 Score] |1",
            "Lab 2 [Total Pts: 40 Score] |409581",
        ],
        *(["Doe", "Jane", "j_doe", "", ""], ["Núñez", "José", "0002", "", ""], ["Absent", "Al", "aa", "", "5"]),
    ]
    export = "\n".join("\t".join(f'"{one}"' for one in row) for row in rows).encode("utf-16")
    regrade(out, pack(tmp_path / "d.zip", files), "--roster", file(tmp_path, "gc.xls", export), *DUE)
    assert importers.blackboard(out / "blackboard.csv", {"409581": {"aa": 5}}) == {
        "409581": {"j_doe": 36, "0002": 32, "aa": 5}
    }
    assert not (out / "feedback.zip").exists()
    regrade(out, "--grace", 5)
    assert scores(out) == {"0002": FULL, "aa": None, "j_doe": FULL}


def test_brightspace(tmp_path, out):
    folders = {
        "397063-2557369 - Jane Doe - Sep 24, 2024 126 PM": WRONG,
        "397063-2557369 - Jane Doe - Sep 24, 2024 926 PM": RIGHT,
        "397064-2557369 - José Núñez - 25 September, 2024 0001": RIGHT,
        "397065-2557369 - Eva Roth - 25. Okt. 2024 1305": RIGHT,
        "397066-2557369 - Li Wei - Sep 24, 2024 926 PM": RIGHT,
    }
    download = pack(
        tmp_path / "d.zip", {"index.html": "<html>", **{f"{name}/x.ipynb": one for name, one in folders.items()}}
    )
    people = ["#001,#jd,Doe,Jane", "#002,#jn,Núñez,José", "#003,#er,Roth,Eva", "#004,#w1,Wei,Li", "#005,#w2,Wei,Li"]
    head = "OrgDefinedId,Username,Last Name,First Name,Lab 2 Points Grade <Numeric MaxPoints:10 Weight:5>"
    head += ",Quiz Points Grade"
    export = file(tmp_path, "e.csv", f"{head},End-of-Line Indicator\n" + "".join(f"{one},,,#\n" for one in people))
    assert "Pick one with --column" in regrade(out, download, "--roster", export, *DUE)
    regrade(out, "--column", "lab 2")
    assert [name for name, one in results(out).items() if one["needs_look"]] == ["397066", "er"]
    after = importers.brightspace(out / "brightspace.csv", {"Lab 2": {"004": 2}})
    assert after == {"Lab 2": {"001": 9, "002": 8, "003": 9, "004": 2}}
    pages = importers.brightspace_files(out / "feedback.zip", folders)
    assert sorted(pages) == list(folders)[1:]
    assert all(name.split(" - ")[1] in page for name, page in pages.items())


def test_nbgraders_timestamps(tmp_path):
    files = {
        "submitted/j_doe/02_forward/02_forward.ipynb": RIGHT,
        "submitted/j_doe/02_forward/timestamp.txt": "2024-09-24 10:00:00.000000 UTC",
        "submitted/0002/02_forward/02_forward.ipynb": RIGHT,
        "submitted/0002/02_forward/timestamp.txt": "2024-09-25 10:00:00.000000 UTC",
    }
    grade(pack(tmp_path / "d.zip", files), tmp_path / "out", *DUE, env={"TZ": "UTC"})
    late = [(row["student"], row["score"], row["late"]) for row in table(tmp_path / "out/grades.csv")]
    assert late == [("0002", "16", "yes"), ("j_doe", "18", "")]


def test_one_student_who_hands_in_another_lesson_is_flagged_and_changes_nobodys_grade(tmp_path, out):
    files = {"doejane_11_900_a.ipynb": RIGHT, "nunezjose_12_901_a.ipynb": WRONG}
    stray = file(tmp_path, "absental_13_902_a.ipynb", COURSE.lesson("01").source)
    regrade(out, stray, "--roster", file(tmp_path, "export.csv", CANVAS), "--column", "8")
    regrade(out, pack(tmp_path / "s.zip", files))
    assert importers.canvas(out / "canvas.csv", {"8": {}}) == {"8": {"11": 9, "12": 5}}
    everything = json.loads((out / "results.json").read_bytes())["submissions"]
    assert [(one["student"], one["lesson"]) for one in everything if one["needs_look"]] == [
        ("13", "01_windows"),
        ("13", "02_forward"),
    ]
    assert [path.parent.name for path in out.glob("feedback/*/01_windows.html")] == ["13"]


def test_a_term_adds_up_across_moodles_changing_numbers(tmp_path, new_out):
    for week, first in (("one", 31), ("two", 71)):
        sheet = HEAD + participant(first, "Jane Doe", LATE) + participant(first + 1, "José Núñez")
        files = {f"Jane Doe_{first}_assignsubmission_file/x.ipynb": RIGHT}
        files |= {f"José Núñez_{first + 1}_assignsubmission_file/x.ipynb": WRONG} if week == "one" else {}
        regrade(new_out(week), pack(tmp_path / "d.zip", files), "--roster", file(tmp_path, "w.csv", sheet), *DUE)
    mark_by_hand(tmp_path / "two", "71", QUESTION, 1.5)
    here("total", tmp_path / "one", tmp_path / "two", "--out", tmp_path / "term.csv")
    assert [list(row.values()) for row in table(tmp_path / "term.csv")] == [
        ["jan@example.org", "Jane Doe", "29.5", "40", "14", "15.5", "", "73.75", ""],
        ["jos@example.org", "José Núñez", "10", "40", "10", "", "two/02_forward: missing.", "25", ""],
    ]
    assert "another file" in here("total", tmp_path / "one", "--out", tmp_path / "w.csv", code=2)
    assert "twice" in here("total", tmp_path / "one", tmp_path / "one", "--out", tmp_path / "term.csv", code=2)


def test_the_latest_helper_counts_and_sets_the_time(tmp_path, out):
    notebook = with_cells("import helpers", at=2, compute_logits="return helpers.score(h, W_out)")
    helper = "def score(h, W):\n    return {}\ndef compute_logits(h, W):\n    return 0".format
    files = {
        "HW_ann_attempt_2024-09-23-10-00-00_x.ipynb": notebook,
        "HW_ann_attempt_2024-09-23-10-00-00_helpers.py": helper("W * h"),
        "HW_ann_attempt_2024-09-25-10-00-00_helpers.py": helper("W @ h"),
        "bob_12_900_x.ipynb": notebook,
        "bob_12_901_helpers.py": helper("W * h"),
        "bob_12_950_helpers-1.py": helper("W @ h"),
    }
    regrade(out, pack(tmp_path / "d.zip", files), *DUE)
    assert scores(out) == {"12": FULL, "ann": FULL - 2}
    assert [one["needs_look"] for one in results(out).values()] == [False, True]


def test_a_moodle_download_and_its_worksheet_may_come_in_two_runs(tmp_path, out):
    name = "Jane Doe_31_assignsubmission_file/x.ipynb"
    regrade(
        out,
        pack(tmp_path / "a.zip", {name: RIGHT}),
        "--roster",
        file(tmp_path, "w.csv", HEAD + participant(31, "Jane Doe")),
        *DUE,
    )
    regrade(out, pack(tmp_path / "b.zip", {name: WRONG}))
    assert results(out)["31"]["needs_look"]
    regrade(out, "--roster", file(tmp_path, "w.csv", HEAD + participant(31, "Jane Doe", LATE)))
    assert scores(out) == {"31": 6}
    assert "version 1), would earn 18" in flagged(out)["31"]


def test_a_group_outlives_its_senders_enrolment_and_a_placeholder_is_flagged(tmp_path, out):
    roster = "id,login,group\n1,ann,\n2,bob,\n3,cy,0\n4,di,0\n"
    groups = file(tmp_path, "a.csv", "student,group\nann,red\nbob,red")
    regrade(
        out,
        write(tmp_path / "class", {"1.ipynb": RIGHT, "3.ipynb": WRONG}),
        "--roster",
        file(tmp_path, "r.csv", roster),
        "--adjustments",
        groups,
    )
    regrade(out, "--roster", file(tmp_path, "r.csv", roster.replace("1,ann,\n", "")))
    assert scores(out) == {"1": FULL, "2": FULL, "3": 10, "4": 10}
    assert [one["needs_look"] for one in results(out).values()] == [True, False, True, True]


def test_a_newer_export_keeps_the_column_that_was_chosen(tmp_path, out):
    export = "Student,ID,Section,Lab 1 (7),Lab 2 (8)\nPoints Possible,,,10,20\nAnn,11,A,,\n"
    work = file(tmp_path, "ann_11_901_x.ipynb", RIGHT)
    regrade(out, work, "--roster", file(tmp_path, "a.csv", export), "--column", "Lab 2")
    said = regrade(out, "--roster", file(tmp_path, "b.csv", f"{export}Bob,12,A,,\n"))
    assert 'into the column "Lab 2 (8)"' in said
    assert "--column" in regrade(
        out, "--roster", file(tmp_path, "c.csv", export.replace("Lab 2 (8)", "Quiz (9)")), code=2
    )
