"""A program gets the data files that its code may read, and no others."""

import io

import pytest
from support import COURSE, pack, regrade, results, solved, with_cells, write

from grader.intake import senders
from grader.intake.attempts import submissions
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.uploads import receive
from grader.lms.roster import Roster

DIRECTORY = Directory(Roster(), Recogniser(COURSE.outlines), by_products=("my_vectors.txt",))
NAMED = "import json, os\nif os.path.exists('config.json'):\n    print(json.load(open('config.json')))"
GLOB = "from glob import glob as find\nprint(find('*.json'))"
LISTS = "import os\nprint(os.listdir())"
BLACKBOARD = "HW_s01_attempt_2027-02-0{}-10-00-00"


def submission_of(folder, files):
    uploads, _ = receive([write(folder, files)], DIRECTORY, skip=folder / "out")
    found = senders(uploads, DIRECTORY)
    ((student, sent),) = found.sent.items()
    lessons = ["02_forward"]
    ((submission,),) = submissions(found.students[student], sent, lessons, lessons, by_products=DIRECTORY.by_products)
    return submission


def beside(folder, code, files):
    files = {"work.ipynb": with_cells(code), **files}
    return submission_of(folder / "class", {f"s01/{name}": content for name, content in files.items()})


@pytest.mark.parametrize(
    ("code", "sent", "wanted"),
    [
        (NAMED, ["config.json", "notes.csv"], ["config.json"]),
        (GLOB, ["a-1.json", "a-2.json", "notes.csv"], ["a-1.json", "a-2.json"]),
        (LISTS, ["a.npy", "d/b", "my_vectors.txt", "plot.png", "old.pdf", "tool.py"], ["a.npy", "d/b"]),
        ("name = 'a'\nopen(f'{name}.yaml')", ["a.yaml", "b.csv"], ["a.yaml"]),
        ("from pathlib import Path\nPath('data') / chr(97)", ["data/a", "other/a"], ["data/a"]),
        ("np.load('data/w.npy')", ["w.npy"], ["data/w.npy", "w.npy"]),
        ("open('.env')", [".env"], [".env"]),
        ("open('../w.csv'), open('/etc/w.csv')", ["w.csv"], ["w.csv"]),
        ("print('See config.json')\nprint('*' * 9, 'config.json')", ["config.json"], []),
        ("torch.save(1, open('mine.pt', 'wb'))", ["README.md"], []),
    ],
)
def test_code_gets_what_it_refers_to(tmp_path, code, sent, wanted):
    submission = beside(tmp_path, code, dict.fromkeys(sent, b"\xff1"))
    assert submission.program.files == dict.fromkeys(wanted, b"\xff1")
    assert submission.program.withheld == ()
    assert ("+" in submission.upload) == bool(wanted)


def test_a_module_or_a_data_file_may_name_the_file(tmp_path):
    files = {"tool.py": NAMED, "config.json": '{"weights": "w.npy"}', "w.npy": "1", "x.npy": "2"}
    assert sorted(beside(tmp_path, "import tool", files).program.files) == ["config.json", "w.npy"]


def test_what_is_too_large_or_too_many_is_withheld(tmp_path):
    large = {"a.json": b"1" * (2**18 + 1), **{f"b{number}.json": b"1" * 2**18 for number in range(5)}}
    program = beside(tmp_path / "large", GLOB, large).program
    assert (len(program.files), program.withheld) == (4, ("a.json", "b4.json"))
    program = beside(tmp_path / "many", GLOB, {f"{number:03}.json": "" for number in range(101)}).program
    assert (len(program.files), program.withheld) == (100, ("100.json",))


@pytest.mark.parametrize("code", [NAMED, GLOB])
def test_canvas_numbers_the_latest_version(tmp_path, code):
    files = {"doe_7_100_work.ipynb": with_cells(code), "doe_7_101_config.json": "1", "doe_7_102_config-1.json": "2"}
    assert submission_of(tmp_path, files).program.files == {"config.json": b"2"}


def test_a_file_is_found_in_the_notebooks_zip_or_beside_it(tmp_path):
    archive = pack(io.BytesIO(), {"week/work.ipynb": with_cells(GLOB), "week/a.json": "1", "else/b.json": "2"})
    files = {"doe_7_100_work.zip": archive.getvalue(), "doe_7_101_c.json": "3"}
    assert submission_of(tmp_path, files).program.files == {"a.json": b"1", "c.json": b"3"}


@pytest.mark.parametrize(
    ("code", "day", "files"), [(NAMED, 3, ["config.json"]), (LISTS, 3, ["config.json"]), ("", 1, [])]
)
def test_a_later_file_that_is_used_sets_the_time(tmp_path, code, day, files):
    sent = {
        f"{BLACKBOARD.format(1)}_work.ipynb": with_cells(code, what_the_bag_loses="Order. " * 10),
        f"{BLACKBOARD.format(1)}.txt": "Name: A Student (s01)\nAssignment: HW\n",
        f"{BLACKBOARD.format(3)}_config.json": "1",
    }
    submission = submission_of(tmp_path, sent)
    assert (submission.label.time.day, submission.needs_look) == (day, bool(files))
    assert list(submission.program.files) == files


def test_a_folder_keeps_the_bytes_and_files_that_nothing_reads_cost_no_run(tmp_path, out):
    files = {"a/work.ipynb": solved(), "a/w.npy": b"\x00\xff", "b/work.ipynb": solved(), "b/config.json": "{}"}
    regrade(out, write(tmp_path / "class", files))
    regrade(out, write(tmp_path / "later", {"c.ipynb": solved()}) / "c.ipynb")
    assert [(result["score"], result["needs_look"]) for result in results(out).values()] == [(18, False)] * 3
    assert len(list((out / "judged").iterdir())) == 2  # those that the fixture began with
