"""The data files that came with a notebook lie beside it in the child, and one that was not kept is a denial."""

import pytest
from support import COURSE, FORWARD, FULL, with_cells

from grader.assignment import Limits
from grader.execution.launchers import open_launcher
from grader.intake.values import Program
from grader.marking.lesson_grader import LessonGrader

READERS = {
    "open": "scale = json.load(open('config.json'))",
    "exists": "scale = json.loads(Path('config.json').read_text()) if Path('config.json').exists() else 3",
    "glob": "scale = 3\nfor path in glob.glob('**/*.json', recursive=True):\n    scale = json.load(open(path))",
}


def program(code, **fields):
    notebook = with_cells(
        "import glob, json, os\nfrom pathlib import Path",
        code,
        at=2,
        compute_logits="return W_out @ h * scale",
        cbow_forward="return -F.log_softmax(W_out @ W_in[context_ids].mean(0), 0)[target_id]",
    )
    return Program(tuple(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"), **fields)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    return LessonGrader(COURSE, FORWARD, tmp_path_factory.mktemp("keys"), Limits())


@pytest.fixture(scope="module")
def mark(grader):
    launcher = open_launcher(COURSE, secrets=[])
    launcher.warm([])

    def mark(code, **fields):
        judged = grader.mark(launcher, program(code, **fields))
        score = sum(result.score for result in judged.results.values())
        return score, " ".join(judged.notes) if judged.needs_look else None

    yield mark
    launcher.close()


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_came_with_the_notebook_can_be_read(mark, reader):
    assert mark(READERS[reader], files={"config.json": b"1"}) == (FULL, None)


def test_a_file_keeps_its_folder_and_its_bytes(mark):
    code = "scale = int(Path('data/é.bin').read_bytes() == bytes([255, 0, 13, 10]))"
    assert mark(code, files={"data/é.bin": b"\xff\0\r\n"}) == (FULL, None)


def test_a_file_that_was_found_is_no_denial(mark):
    assert mark(READERS["glob"], files={"config.json": b"3"}) == (16, None)


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_was_not_kept_is_named_if_marks_are_lost(mark, reader):
    score, flag = mark(READERS[reader], files={"other.json": b"3"}, withheld=("config.json",))
    assert score == 16
    assert "the grader did not keep config.json" in flag


def test_a_file_that_was_not_kept_and_not_looked_for_is_no_denial(mark):
    assert mark("scale = 3", withheld=("film.mp4",)) == (16, None)


def test_no_path_leads_out_of_the_scratch_folder_or_stops_the_run(mark, tmp_path):
    paths = [str(tmp_path / "planted"), "../planted", "a/../../planted", "..\\planted", "", ".", "a\0", "n" * 300]
    files = dict.fromkeys([*paths, "mine.py", "clash", "clash/x"], b"K = 3")
    code = "from mine import K\nscale = K * (not os.path.exists('../planted'))"
    assert mark(code, files=files, modules={"mine.py": "K = 1"}) == (FULL, None)
    assert not list(tmp_path.iterdir())


def test_files_that_would_fill_the_scratch_folder_are_withheld(mark):
    files = {f"part{number}.bin": bytes(50 << 20) for number in range(3)} | {"config.json": b"1"}
    assert mark(READERS["open"], files=files) == (FULL, None)


def test_files_are_part_of_the_fingerprint(grader):
    variants = [{}, {"files": {"a": b"1"}}, {"files": {"a": b"2"}}, {"files": {"b": b"1"}}, {"withheld": ("a",)}]
    assert len({grader.fingerprint(program("", **fields)) for fields in variants}) == 5
