"""Rosters as people save them, and downloads past the limits."""

import csv
import io
from contextlib import nullcontext, suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FORWARD, as_bytes, pack, solved, write

from grader.assignment import Assignment, LessonChoice
from grader.errors import UsageError
from grader.intake import choose, limits, senders
from grader.intake.adjustments import read_adjustments
from grader.intake.documents import read_document
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.uploads import receive
from grader.lms import read_label, read_roster
from grader.lms.roster import Roster
from grader.util.text import read_time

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
    "fenced": f"```csv\n{CLEAN}```\n",
    "markdown_table": "| id | name |\n|:--|---|\n| 0001 | José Núñez |\n| 0002 | Zoë O’Neil |\n",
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


def collect(download):
    directory = Directory(Roster(), Recogniser([FORWARD.outline]))
    found = senders(receive([download], directory, skip=download / "out")[0], directory)
    return [one for (one,) in choose(found, Assignment(choice=LessonChoice((FORWARD.name,))), directory)]


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, form):
    roster = read_roster(write(tmp_path, {"r.csv": SAVED[form]}) / "r.csv")
    assert [(one.id, one.name) for one in (row.student for row in roster.enrolled)] == [
        ("0001", "José Núñez"),
        ("0002", "Zoë O’Neil"),
    ]


@pytest.mark.parametrize("cause", REFUSED)
def test_a_roster_that_could_be_misread_is_refused_with_the_cause(tmp_path, cause):
    with pytest.raises(UsageError, match=cause):
        read_roster(write(tmp_path, {"r.csv": REFUSED[cause]}) / "r.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,due,days_late,points,remarks\n0001,2027-02-05 23:59,2,-1.5,Asked twice", None),
        ("Week 2\n\nStudent;Due;Days Late;Points;Name\nJosé Núñez;5 Feb 2027 11:59 PM;2,0;\u22121,5;x\n;;;;", None),
        ("student,due\n0001,05/02/2027 23:59", "could be two"),
        ("student,due\n0001,46423.99", "is no date"),
        ("student,extension\n0001,2027-02-05", 'column "extension"'),
        ("student,points\n1,2", "not exactly one student"),
        ("student,points\n0001,1\nJosé Núñez,2", "also on line 2"),
        ("student,points\n0001,10%", "cannot read"),
        ("student;points\n0001;1.500", "cannot read"),
        ("student,days_late\n0001,1.5", "whole number"),
    ],
)
def test_adjustments_are_read_the_same_or_refused_with_the_cause(tmp_path, text, cause):
    write(tmp_path, {"r.csv": CLEAN, "a.csv": text})
    directory = Directory(read_roster(tmp_path / "r.csv"), Recogniser([]))
    with pytest.raises(UsageError, match=cause) if cause else nullcontext():
        (one,) = read_adjustments(tmp_path / "a.csv", directory)
        assert (directory.find(one.student), one.due, one.days_late, one.points) == (
            "0001",
            datetime(2027, 2, 5, 23, 59),
            2,
            -1.5,
        )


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
        assert [one.student.id for one in collect(download)] == students


@pytest.mark.parametrize(
    ("limit", "message"), [("DOWNLOAD_FILES", "more than 2 files"), ("DOWNLOAD_BYTES", "holds more")]
)
def test_a_download_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UsageError, match=message):
        collect(pack(tmp_path / "d.zip", {f"s{n}.ipynb": solved() for n in range(3)}))


@pytest.mark.parametrize(("limit", "cause"), [("ZIP_FILES", "too many files"), ("ZIP_UNPACKED_BYTES", "when unpacked")])
def test_one_students_zip_past_a_limit_costs_nobody_else(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 2)
    pack(write(tmp_path, {"ann.ipynb": solved()}) / "bob.zip", {f"{n}.ipynb": solved() for n in range(3)})
    ann, bob = collect(tmp_path)
    assert (ann.status, bob.status) == ("graded", "unreadable")
    assert cause in bob.notes[0]


WORDS = st.from_regex(r"[A-Za-zéñ]{1,8}", fullmatch=True)
FILE_NAMES = st.from_regex(r"[\w (),+-]{1,30}\.ipynb", fullmatch=True) | st.just(
    "x_7_assignsubmission_file_8_9_y.ipynb"
)
TIMES = st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)).map(lambda time: time.replace(second=0, microsecond=0))


@given(WORDS, st.integers(1, 1999), TIMES, FILE_NAMES)
def test_no_name_that_a_student_gives_a_file_changes_its_label(person, number, time, file):
    clock = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    names = {
        f"{person}_{number}_900_{file}": ("canvas", str(number), None),
        f"{person} X_{number}_assignsubmission_file_{file}": ("moodle", str(number), None),
        f"HW_{person}_attempt_{time:%Y-%m-%d-%H-%M-%S}_{file}": ("blackboard", f"HW_{person}", time),
        f"{number}-77 - {person} - {clock} - {file}": ("brightspace", str(number), time),
    }
    for name, expected in names.items():
        label = read_label(name)
        assert (label.system, label.id, label.time, label.file) == (*expected, file)


@given(TIMES)
def test_a_time_is_read_rightly_or_not_at_all(time):
    for form in ("%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%d %B, %Y %H:%M", "%Y-%m-%d %H:%M"):
        assert read_time(time.strftime(form)) == time
    for form in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M"):
        assert read_time(time.strftime(form)) == (time if time.day > 12 or time.day == time.month else None)
    for form in ("%d %B %Y", "%B %Y %H:%M", "%d/%m/%y %H:%M"):
        assert read_time(time.strftime(form)) is None


@given(
    st.dictionaries(st.from_regex(r"s\d{1,5}", fullmatch=True), st.text("aé,;\"'|=", min_size=1), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_roster_that_a_csv_writer_saves_reads_back(tmp_path_factory, names, separator, quoting, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "name"), *names.items()])
    roster = read_roster(write(tmp_path_factory.mktemp("r"), {"r.csv": text.getvalue().encode(encoding)}) / "r.csv")
    assert {row.student.id: row.student.name for row in roster.enrolled} == names


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "markdown", "def cbow_forward(", "\ud800", ""]),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["source", "cell_type", "metadata", "id", "attachments"]), inner)
    ),
    max_leaves=12,
)


@given(JSON)
def test_any_json_is_a_document_or_is_refused_with_a_cause(cells):
    with suppress(limits.Unreadable):
        for one in read_document("x.ipynb", as_bytes({"cells": cells})).cells:
            assert one.kind in ("code", "markdown")
            assert one.source.encode().decode() == one.source
