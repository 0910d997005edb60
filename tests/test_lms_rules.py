"""What Canvas, Blackboard and Brightspace would drop or misplace without a word."""

import importers
import pytest
from support import RIGHT, WRONG, file, pack, regrade, results, scores

CANVAS = """Student,ID,SIS Login ID,Section,Lab (8)
    Points Possible,,,,20
"Doe, Jane",11,jd,A,{}
"Ash, Al",12,aa,A,{}
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,Lab Points Grade,End-of-Line Indicator
#101000001,#aa1,Ash,Ann,,#
#101000002,#aa2,Ash,Ann,,#
#N0100002,#bb,Birch,Robert,,#
#N0100003,#cedar,Cedar-Lane,Cy,,#
#N0100004,#dd,Dale,Di,,#
"""


def flagged(out):
    return [student for student, result in results(out).items() if result["needs_look"]]


def test_canvas_drops_the_mark_of_a_student_who_was_not_given_the_assignment(tmp_path, out):
    download = pack(tmp_path / "d.zip", {"doejane_11_900_x.ipynb": RIGHT, "ashal_LATE_12_901_x.ipynb": RIGHT})
    said = regrade(out, download, "--roster", file(tmp_path, "e.csv", CANVAS.format("N/A", "")))
    assert importers.canvas(out / "canvas.csv", {"8": {}}, not_given_to={"11"}) == {"8": {"12": 18}}
    assert flagged(out) == ["11"] and "N/A" in results(out)["11"]["notes"][-1]
    assert "anonymous" not in said and "late policy" not in said

    late = file(tmp_path, "a.csv", "student,days_late\n12,1")
    assert "late policy" in regrade(out, "--adjustments", late, "--late-penalty", 10)
    assert importers.canvas(out / "canvas.csv", {"8": {}}, late_policy={"12": 2})["8"]["12"] == 14  # which is why


def test_canvas_gets_its_ids_back_as_they_were_and_keeps_an_earlier_comment(tmp_path, out):
    ids = "Student,ID,SIS User ID,SIS Login ID,Integration ID,Root Account,Section,Lab (8)"
    export = file(tmp_path, "e.csv", f"{ids}\n    Points Possible,,,,,,,20\nJane Doe,11,007,jd,-x1,example.org,A,\n")
    posted = {}
    for upload, work in (("900", WRONG), ("901", RIGHT)):
        regrade(out, pack(tmp_path / "d.zip", {f"doejane_11_{upload}_x.ipynb": work}), "--roster", export)
        importers.canvas_comments(out / "feedback.zip", {"11": {upload: "x.ipynb"}}, posted=posted)
    assert [b"18 out of 20" in page for _, page in posted["11"]] == [False, True]
    header, _, row = importers.rows_of(out / "canvas.csv")
    assert (",".join(header), ",".join(row)) == (ids, "Jane Doe,11,007,jd,-x1,example.org,A,18")


@pytest.mark.parametrize("sender", ["anon_11", "LATE_anon_aB3xQ"])
def test_canvas_takes_no_grades_while_they_are_anonymous(tmp_path, out, sender):
    download = pack(tmp_path / "d.zip", {f"{sender}_900_02_forward.ipynb": RIGHT})
    said = regrade(out, download, "--roster", file(tmp_path, "e.csv", CANVAS.format("N/A", "N/A")))
    assert importers.canvas(out / "canvas.csv", {"8": {}}, anonymous=True) == {"8": {}}
    assert "anonymous" in said and "posted" in said and len(flagged(out)) == 1
    assert (out / "feedback.zip").exists() == (sender == "anon_11")


@pytest.mark.parametrize("display", ["Percentage", pytest.param("Letter", marks=pytest.mark.full)])
def test_a_blackboard_column_that_shows_no_score_is_not_passed_over_for_another(tmp_path, out, display):
    download = pack(tmp_path / "d.zip", {"Lab_jd_attempt_2024-09-23-10-00-00_x.ipynb": RIGHT})
    others = '"Username","Quiz [Total Pts: 5 Score] |1","Total [Total Pts: up to 25 Percentage] |2"'
    export = f'{others},"Notes [Total Pts: 0 Text] |3","Lab [Total Pts: 20 {display}] |4"\n"jd","","","",""\n'
    said = regrade(out, download, "--roster", file(tmp_path, "e.csv", export))
    assert f'--column: "Quiz [Total Pts: 5 Score] |1", "Lab [Total Pts: 20 {display}] |4".' in said
    assert "Primary Display" in regrade(out, "--column", "lab")
    assert not (out / "blackboard.csv").exists()

    regrade(out, "--roster", file(tmp_path, "e.csv", export.replace(f"20 {display}", "20 Score")), "--column", "lab")
    assert importers.blackboard(out / "blackboard.csv", {"4": {}}) == {"4": {"jd": 18}}


def test_an_id_in_a_brightspace_name_decides(tmp_path, out):
    files = {
        "11-90 - Ann Ash 101000001- Sep 24, 2024 926 PM/x.ipynb": RIGHT,
        "12-90 - Ann Ash 101000002 - Sep 24, 2024 926 PM/x.ipynb": WRONG,
        "13-90 - N0100002 - Bo Birch- 25 September, 2024 1305 - x.ipynb": RIGHT,
        "14-90 - n0100003 - Cy Cedar-Lane - Sep 24, 2024 926 PM - my - work.ipynb": WRONG,
        "15-90 - Di Dale N0100099- Sep 24, 2024 926 PM/x.ipynb": RIGHT,  # a namesake who has left
    }
    download = pack(tmp_path / "d.zip", files)
    due = ("--due", "2024-09-24", "--late-penalty", "10")
    regrade(out, download, "--roster", file(tmp_path, "e.csv", BRIGHTSPACE), *due)
    marks = {"101000001": 18, "101000002": 10, "N0100002": 16, "N0100003": 10}
    assert importers.brightspace(out / "brightspace.csv", {"Lab": {}}) == {"Lab": marks}
    assert flagged(out) == ["15"]
    folders = ["11-90 - Ann Ash 101000001- Sep 24, 2024 926 PM", "13-90 - N0100002 - Bo Birch- 25 September, 2024 1305"]
    assert sorted(importers.brightspace_files(out / "feedback.zip", folders)) == folders


def test_the_name_decides_where_the_export_has_no_such_ids(tmp_path, out):
    export = "".join(line.partition(",")[2] for line in BRIGHTSPACE.splitlines(keepends=True))
    download = pack(tmp_path / "d.zip", {"15-90 - Di Dale N0100004- Sep 24, 2024 926 PM/x.ipynb": RIGHT})
    regrade(out, download, "--roster", file(tmp_path, "e.csv", export))
    assert (scores(out)["dd"], flagged(out)) == (18, [])


@pytest.mark.parametrize("fence", ["```id", "~~~username,,"])
def test_a_code_fence_is_no_header(tmp_path, out, fence):
    work = file(tmp_path, "ann.ipynb", RIGHT)
    assert "no column of ids" in regrade(out, work, "--roster", file(tmp_path, "r.csv", f"{fence}\nann\n```"), code=2)
    regrade(out, work, "--roster", file(tmp_path, "r.csv", f"{fence}\nid\nann\nbo\n```"))
    assert scores(out) == {"ann": 18, "bo": None}
