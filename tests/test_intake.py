"""Rosters as people save them, and downloads past the limits."""

import pytest
from support import FORWARD, pack, solved, write

from grader.errors import UsageError
from grader.intake import collect, limits, read_roster

CLEAN = "id,name\n0001,José Núñez\n0002,Zoë O’Neil\n"
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs_in_utf16": CLEAN.replace(",", "\t").encode("utf-16"),
    "bom_and_crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows_1252": CLEAN.encode("cp1252"),
    "upper_case": CLEAN.replace("id,name", " Student ID , NAME "),
    "empty_rows": "\n,\n" + CLEAN.replace("\n", "\n,\n\n"),
    "title": "NLP, autumn term\n\n" + CLEAN,
    "excel_hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "split_names": "Last Name,First Name,Username\nNúñez,José,0001\nO’Neil,Zoë,0002\n",
    "guarded_zeros": CLEAN.replace("0001", '"=""0001"""').replace("0002", "#0002"),
}
REFUSED = {
    "is empty": "",
    "no students": "id,name\n",
    "no column of ids": "0001,Jane\n",
    "also on line 2": "id\n1\n1\n",
    "more cells than the header": "id,name\n1,Doe, Jane\n",
    "never closed": 'id,name\n1,"Jane\n2,Joe\n',
    "turned an id into": "id\n1.23E+11\n",
    "Excel workbook": b"PK\3\4....",
    "cell is empty": "id,name\n1,Jane\n,Joe\n",
    "Pick one with --column": "Student,ID,Section,A (1),B (2)\nJane,1,x,,\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, form):
    roster = read_roster(write(tmp_path, {"r.csv": SAVED[form]}) / "r.csv")
    assert [(one.id, one.name) for one in roster.students] == [("0001", "José Núñez"), ("0002", "Zoë O’Neil")]


@pytest.mark.parametrize("cause", REFUSED)
def test_a_roster_that_could_be_misread_is_refused_with_the_cause(tmp_path, cause):
    with pytest.raises(UsageError, match=cause):
        read_roster(write(tmp_path, {"r.csv": REFUSED[cause]}) / "r.csv")


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["only/02_forward.ipynb"], ["only"]),
        (["ann.ipynb"], ["ann"]),
        (["week 2/ann/x.ipynb", "week 2/bob/y.ipynb"], ["ann", "bob"]),
        (["02_forward/ann.ipynb", "02_forward/bob.ipynb"], ["ann", "bob"]),
        (["ann/bob.ipynb", "bob/02_forward.ipynb"], ["ann", "bob"]),
        (["LATE_anon_a1b2c_77_x.ipynb", "anon_d3e4f_78_x.ipynb"], ["a1b2c", "d3e4f"]),
    ],
)
def test_students_are_found_without_a_roster(tmp_path, files, students):
    for download in (
        write(tmp_path / "d", dict.fromkeys(files, solved())),
        pack(tmp_path / "d.zip", dict.fromkeys(files, solved())),
    ):
        assert [one.student.id for one in collect([download], [FORWARD.outline]).submissions] == students


@pytest.mark.parametrize(
    ("limit", "message"), [("DOWNLOAD_FILES", "more than 2 files"), ("DOWNLOAD_BYTES", "holds more")]
)
def test_a_download_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UsageError, match=message):
        collect([pack(tmp_path / "d.zip", {f"s{n}.ipynb": solved() for n in range(3)})], [FORWARD.outline])


@pytest.mark.parametrize(("limit", "cause"), [("ZIP_FILES", "too many files"), ("ZIP_UNPACKED_BYTES", "when unpacked")])
def test_one_students_zip_past_a_limit_costs_nobody_else(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 2)
    pack(write(tmp_path, {"ann.ipynb": solved()}) / "bob.zip", {f"{n}.ipynb": solved() for n in range(3)})
    ann, bob = collect([tmp_path], [FORWARD.outline]).submissions
    assert (ann.status, bob.status) == ("graded", "unreadable")
    assert cause in bob.notes[0]
