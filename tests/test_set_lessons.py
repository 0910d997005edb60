"""Which lessons were set, over one run or several."""

from collections import defaultdict

import pytest
from support import RIGHT, file, here, regrade

from grader.assignment import LessonChoice
from grader.errors import UsageError
from grader.intake.lesson_choice import choose_lessons
from grader.intake.values import File, Upload, Work
from grader.lms.labels import Label


def upload(student, lesson, attempted=1):
    work = Work(lesson, code=(), written={}, attempted=attempted, is_script=False, notes=())
    return Upload(Label("plain", student), File((lesson,), 0, lesson, meant_as_work=True, works=(work,)), lesson)


def download(**lessons):
    """Each student's uploads. A lesson's name is one letter, and a capital stands for an untouched copy."""
    return {
        student: [upload(student, letter.lower(), attempted=int(letter.islower())) for letter in letters]
        for student, letters in lessons.items()
    }


class Folder:
    def __init__(self):
        self.stored = LessonChoice()
        self.sent = defaultdict(list)

    def grade(self, arrived, named=(), heading="", new_roster=False):
        """The lessons that are expected of everybody, and those that the LMS's column stands for."""
        for student, uploads in arrived.items():
            self.sent[student] += uploads
        self.stored = choose_lessons(
            self.stored,
            named=named,
            everybody=self.sent.values(),
            arrived=arrived.values(),
            heading=heading,
            new_roster=new_roster,
        ).choice
        return "".join(self.stored.expected), "".join(self.stored.summed)


@pytest.mark.parametrize(
    ("arrived", "expected", "summed"),
    [
        (download(ann="a"), "a", "a"),
        (download(ann="a", bob="a", cy="b"), "a", "a"),
        (download(ann="aBC", bob="aBC"), "a", "a"),
        (download(ann="A", bob="A"), "a", "a"),
        (download(ann="ab", bob="ab", cy="a"), "ab", "ab"),
        (download(ann="a", bob="a", cy="b", di="b"), "ab", ""),
        (download(ann=""), "", ""),
    ],
)
def test_the_first_download_tells_the_lesson(arrived, expected, summed):
    assert Folder().grade(arrived) == (expected, summed)


def test_a_stray_file_gives_way_to_the_class_in_either_order():
    stray = download(cy="b")
    whole_class = download(ann="a", bob="a")
    for first, second in [(stray, whole_class), (whole_class, stray)]:
        folder = Folder()
        folder.grade(first)
        assert folder.grade(second) == ("a", "a")


def test_a_named_lesson_stays_until_another_is_named():
    folder = Folder()
    assert folder.grade(download(ann="a", bob="a"), named=["b"]) == ("b", "b")
    assert folder.grade(download(cy="a", di="a")) == ("b", "b")
    assert folder.grade({}, named=["b", "a"]) == ("ab", "ab")


@pytest.mark.parametrize(("new_roster", "summed"), [(False, "a"), (True, "b")])
def test_a_second_lesson_joins_the_first_and_takes_the_column_only_with_a_roster(new_roster, summed):
    folder = Folder()
    folder.grade(download(ann="a", bob="a"))
    assert folder.grade(download(ann="b", bob="b"), new_roster=new_roster) == ("ab", summed)


def test_a_column_keeps_its_lesson_until_another_is_named():
    folder = Folder()
    folder.grade(download(ann="a", bob="a"), heading="One", new_roster=True)
    with pytest.raises(UsageError, match='The column "One" would get the marks of a, and these files are b'):
        folder.grade(download(ann="b", bob="b"), heading="One", new_roster=True)
    assert folder.grade(download(ann="b", bob="b"), heading="Two", new_roster=True) == ("ab", "b")
    assert folder.grade({}, heading="One", new_roster=True) == ("ab", "a")
    assert folder.grade({}, heading="One", named=["b"]) == ("b", "b")


def test_the_summary_says_when_the_lesson_is_first_inferred_or_changes(tmp_path, new_out):
    out = new_out()
    work = file(tmp_path, "ann.ipynb", RIGHT)
    assert "The lesson is taken to be 02_forward. To change that, give --lesson.\n" in regrade(out, work)
    assert "taken to be" not in regrade(out, work) + here("export", out)
    assert "taken to be 01_windows, in place of 02_forward." in regrade(out, "--lesson", 1)
    assert "taken to be" not in regrade(new_out("named"), work, "--lesson", 2)
