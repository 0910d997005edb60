"""A term's totals."""

from dataclasses import replace

import pytest
from made_up import QUESTION, enrolled, entry, final

from grader.errors import UsageError
from grader.reports.term import term_csv
from grader.scoring.term import ScoredFolder, term_of
from grader.scoring.values import Mark


def lines(final_marks):
    """The rows of the table, without their last two columns. `final_marks` are by folder."""
    folders = {name: ScoredFolder(["02_forward"], marks) for name, marks in final_marks.items()}
    rows = term_csv(term_of(folders)).replace("/02_forward", "").splitlines()[1:]
    return [row.rsplit(",", 2)[0] for row in rows]


def second(student="ann", **more):
    return final(entry(student, upload="second"), **more)


def test_the_marks_add_up_and_an_absent_student_is_noted():
    columns = {"one": [final(), final(entry("bob"))], "two": [second(points=-0.5)]}
    assert lines(columns) == ["ann,Ann,35.5,40,18,17.5,", "bob,Bob,18,40,18,,two: not in this folder."]


def test_an_excused_assignment_leaves_the_total_and_its_maximum():
    columns = {"one": [final()], "two": [second(enrolment=enrolled(excused=True))]}
    assert lines(columns) == ["ann,Ann,18,20,18,EX,two: excused."]


def test_an_unfinished_total_says_what_it_lacks():
    columns = {"one": [final(entry(status="missing"))], "two": [second(marks={QUESTION: Mark()}, days_late=1)]}
    assert lines(columns) == ['ann,Ann,18,40,,18,"one: missing. two: waits for a manual mark, and needs a look."']


def test_a_file_that_counts_twice_and_one_that_does_not_count():
    stray = replace(entry(), submission=replace(entry().submission, lesson="03_gradient"))
    assert lines({"one": [final()], "copy": [final(), final(stray)]}) == [
        'ann,Ann,36,40,18,18,"one and copy count the same file. 03_gradient was not asked for, and is not counted."'
    ]


def test_renumbered_students_are_joined_by_address_and_never_confused():
    def participant(number):
        enrolment = enrolled(number, aliases=("Jo@example.org",), renumbered=True)
        return final(entry(number, upload=number), enrolment=enrolment)

    assert lines({"one": [participant("31")], "two": [participant("71")]}) == ["jo@example.org,31,36,40,18,18,"]
    with pytest.raises(UsageError, match="cannot be told apart"):
        lines({"one": [participant("31"), participant("32")]})
