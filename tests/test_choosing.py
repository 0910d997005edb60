"""Which attempt counts, and for whom: the pure rules, on uploads that are made by hand."""

from datetime import datetime
from itertools import permutations

import pytest

from grader.assignment import Adjustment, Assignment, LessonChoice
from grader.intake import choose, doubts, senders
from grader.intake.attempts import submissions
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.values import File, Upload, Work
from grader.lms.labels import Label, Student
from grader.lms.roster import Enrolment, Roster

LESSON = "01_sums"
ASSIGNMENT = Assignment(choice=LessonChoice(expected=(LESSON,), summed=(LESSON,)))


def upload(name, file, sender="ann", day=None, number=0, download=""):
    time = datetime(2027, 2, day) if day else None
    return Upload(Label("plain", sender, time=time, order=number), file, name, download)


def attempt(name, answers=2, code=None, written=None, saved=0, lesson=LESSON, **arrival):
    """An upload with work in it. Unless `code` is given, its code is its name, and so differs from all others."""
    work = Work(lesson, (code or name,), written or {}, answers, is_script=name.endswith(".py"), notes=())
    return upload(name, File(tuple(name.split("/")), saved, code or name, meant_as_work=True, works=(work,)), **arrival)


def unreadable(name, **arrival):
    broken = name.endswith(".ipynb")
    return upload(name, File((name,), 0, name, meant_as_work=broken, problem="is no good", broken=broken), **arrival)


def latest(attempts):
    return [submission for submission in attempts if not submission.behind]


def contenders(*uploads):
    (found,) = submissions(Student("ann"), uploads, {LESSON}, {LESSON})
    return latest(found)


def counted(*uploads):
    (submission,) = contenders(*uploads)
    return submission


WINNER_AND_LOSER = {
    "the later, though it has fewer answers": (attempt("a.ipynb", 1, day=2), attempt("b.ipynb", 3, day=1)),
    "the later, though it was saved first": (attempt("a.ipynb", day=2, saved=1), attempt("b.ipynb", day=1, saved=9)),
    "the higher number": (attempt("a.ipynb", number=901), attempt("b.ipynb", number=900)),
    "answers, over a later blank": (attempt("a.ipynb", day=1), attempt("b.ipynb", 0, day=2)),
    "words, over a later blank": (attempt("a.ipynb", 0, written={"q": "x"}, day=1), attempt("b.ipynb", 0, day=2)),
    "a blank, over a checkpoint": (attempt("a.ipynb", 0), attempt(".ipynb_checkpoints/a.ipynb", saved=9)),
    "undated, the fuller": (attempt("a.ipynb", 3, saved=1), attempt("b.ipynb", 2, saved=9)),
    "undated, the notebook": (attempt("a.ipynb", saved=1), attempt("b.py", saved=9)),
    "undated, the last saved": (attempt("a.ipynb", saved=9), attempt("b.ipynb", saved=1)),
    "undated, the higher copy": (attempt("a (10).ipynb"), attempt("a (9).ipynb")),
    "on two clocks, the last saved": (attempt("a.ipynb", number=900, saved=9), attempt("b.ipynb", day=2, saved=1)),
    "the same file, saved again": (
        attempt("a.ipynb", 1, code="new", saved=9, download="second"),
        attempt("a.ipynb", 3, code="old", saved=1, download="first"),
    ),
}


@pytest.mark.parametrize("rule", WINNER_AND_LOSER)
def test_the_attempt_that_counts_whichever_is_given_first(rule):
    winner, loser = WINNER_AND_LOSER[rule]
    for uploads in permutations([winner, loser]):
        assert counted(*uploads).upload == winner.id


def test_attempts_that_nothing_tells_apart_all_contend():
    found = contenders(attempt("a.ipynb", code="x"), attempt("a.ipynb", code="y"))
    assert sorted(submission.program.cells for submission in found) == [("x",), ("y",)]


@pytest.mark.parametrize(
    ("other", "note", "needs_look"),
    [
        (
            attempt("b.ipynb", day=1),
            'Another attempt, "b.ipynb" (2027-02-01 00:00), was not graded; "a.ipynb" (2027-02-02 00:00) counts.',
            False,
        ),
        (
            attempt("b.ipynb", 3, day=1),
            'Another attempt, "b.ipynb" (2027-02-01 00:00), was not graded; "a.ipynb" (2027-02-02 00:00) counts.'
            " It has answers that this one lacks.",
            True,
        ),
        (
            attempt("b.ipynb", 1, day=2),
            'Another attempt, "b.ipynb" (2027-02-02 00:00), was not graded; "a.ipynb" (2027-02-02 00:00) counts.'
            " Nothing tells which came last.",
            True,
        ),
        (attempt("b.ipynb", 0, day=1), '"b.ipynb" (2027-02-01 00:00) holds no answers, and was not graded.', False),
        (attempt("b.ipynb", 0, day=3), '"b.ipynb" (2027-02-03 00:00) holds no answers, and was not graded.', True),
        (unreadable("b.ipynb", day=1), '"b.ipynb" (2027-02-01 00:00) is no good. It was not graded.', False),
        (unreadable("b.ipynb", day=3), '"b.ipynb" (2027-02-03 00:00) is no good. It was not graded.', True),
    ],
)
def test_a_file_that_is_passed_over_is_named_and_flagged_if_it_might_have_counted(other, note, needs_look):
    submission = counted(attempt("a.ipynb", day=2), other)
    assert (submission.origin, submission.notes, submission.needs_look) == ("a.ipynb", (note,), needs_look)


def test_work_that_is_sent_again_keeps_its_first_time():
    submission = counted(*(attempt("a.ipynb", day=day) for day in (3, 1, 2)))
    assert (submission.label.time, submission.first_sent) == (datetime(2027, 2, 3), datetime(2027, 2, 1))
    assert not submission.needs_look


def test_a_script_takes_its_written_answers_from_the_notebook_beside_it():
    submission = counted(attempt("a.py", 3), attempt("a.ipynb", 2, written={"q": "Because."}))
    assert (submission.origin, submission.written, submission.needs_look) == ("a.py", {"q": "Because."}, False)


def test_files_without_work_make_an_unreadable_submission():
    submission = counted(unreadable("a.ipynb"), unreadable("cat.gif"))
    assert (submission.status, submission.notes) == ("unreadable", ('"a.ipynb" is no good.',))
    assert submission.needs_look


@pytest.mark.parametrize(("name", "needs_look"), [("essay.pdf", True), ("README.md", False), ("data.csv", False)])
def test_a_document_beside_a_notebook_may_hold_its_written_answer(name, needs_look):
    assert counted(attempt("a.ipynb"), unreadable(name)).needs_look == needs_look
    assert not counted(attempt("a.ipynb", written={"q": "x" * 60}), unreadable(name)).needs_look


@pytest.mark.parametrize(("name", "needs_look"), [("log.txt", False), ("out/Log (1).txt", False), ("my log.txt", True)])
def test_a_file_that_the_lesson_leaves_behind_holds_no_written_answer(name, needs_look):
    directory = Directory(Roster(), Recogniser([]), by_products=("log.txt",))
    found = senders([attempt("a.ipynb"), unreadable(name)], directory)
    assert [submission.needs_look for (submission,) in choose(found, ASSIGNMENT, directory)] == [needs_look]


def directory_of(groups):
    """With a roster of these students, each in the given group or in none."""
    enrolled = (Enrolment(Student(name, "", True), 0, (), (), group) for name, group in groups.items())
    return Directory(Roster(enrolled=tuple(enrolled)), Recogniser([]))


def chosen(groups, *uploads, assignment=ASSIGNMENT):
    directory = directory_of(groups)
    found = choose(senders(uploads, directory), assignment, directory)
    return [submission for (submission,) in map(latest, found)]


def test_one_members_work_counts_for_the_group_and_for_nobody_else():
    found = chosen({"ann": "red", "bob": "red", "cy": "blue", "di": ""}, attempt("a.ipynb"))
    assert [(each.student.id, each.status, each.group, each.own, each.notes) for each in found] == [
        ("ann", "graded", "red", True, ('This is the work of the group "red".',)),
        ("bob", "graded", "red", False, ('This is the work of the group "red".',)),
        ("cy", "missing", "blue", False, ("Nothing was handed in for this lesson.",)),
        ("di", "missing", "", True, ("Nothing was handed in for this lesson.",)),
    ]
    assert not any(submission.needs_look for submission in found)


@pytest.mark.parametrize(("bobs_code", "needs_look"), [("same", False), ("other", True)])
def test_a_groups_latest_work_counts_and_is_flagged_if_members_differ(bobs_code, needs_look):
    uploads = attempt("a.ipynb", code="same", day=1), attempt("b.ipynb", code=bobs_code, day=2, sender="bob")
    found = chosen({"ann": "red", "bob": "red"}, *uploads)
    assert [(each.origin, each.own, each.needs_look) for each in found] == [
        ("b.ipynb", False, needs_look),
        ("b.ipynb", True, needs_look),
    ]


def test_a_file_that_is_named_for_a_group_counts_for_its_members():
    found = chosen({"ann": "team 1", "bob": "team 1"}, attempt("a.ipynb", sender="Team_1"))
    assert [(each.student.id, each.status, each.own) for each in found] == [
        ("ann", "graded", False),
        ("bob", "graded", False),
    ]


@pytest.mark.parametrize(("group", "size", "needs_look"), [("red", 8, False), ("red", 9, True), ("tbd", 2, True)])
def test_a_group_that_may_be_none_is_flagged(group, size, needs_look):
    found = chosen({f"s{n}": group for n in range(size)}, attempt("a.ipynb", sender="s0"))
    assert [submission.needs_look for submission in found] == [needs_look] * size


def test_without_a_roster_adjustments_make_the_groups_and_a_silent_member_is_no_stranger():
    lines = tuple(Adjustment(name, group="red", lessons=(LESSON,)) for name in ("ann", "bob"))
    lines += (Adjustment("cy", points=1, lessons=(LESSON,)),)
    assignment = Assignment(choice=LessonChoice(expected=(LESSON,)), adjustments={"a.csv": lines})
    found = chosen({}, attempt("a.ipynb"), assignment=assignment)
    assert [(each.student.id, each.status) for each in found] == [("ann", "graded"), ("bob", "graded")]

    directory = directory_of({})
    assert list(doubts(senders([attempt("a.ipynb")], directory), assignment, directory)) == [
        'a.csv has a line for "cy", but there is no such student, so it changed nothing.'
    ]


def test_a_stranger_and_a_stray_lesson_are_flagged():
    found = chosen({"ann": ""}, attempt("a.ipynb", lesson="02_lists"), attempt("b.ipynb", sender="bob"))
    stray = "This student sent 02_lists, where the class sent 01_sums."
    assert [(each.student.id, each.lesson, each.status, each.notes[-1], each.needs_look) for each in found] == [
        ("ann", "01_sums", "missing", stray, True),
        ("ann", "02_lists", "graded", stray, True),
        ("bob", "01_sums", "graded", "This student is not on the roster.", True),
    ]
