"""The autograder's two scripts. apt and pip are stood in for, and `nobody` stands for the students' account."""

import json
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support import FULL, SUMMED, cbow, empty_environment, run, solved, with_cells, without, write

AS_ROOT = sys.platform == "linux" and os.geteuid() == 0
needs_root = pytest.mark.skipif(not AS_ROOT, reason="only root can run setup.sh")

PROBE = """
import os
read = []
for path in {paths}:
    try:
        open(path).close()
        read.append(os.path.basename(path))
    except PermissionError:
        pass
try:
    open({forged!r}, "w")
    read.append("results")
except PermissionError:
    pass
raise ValueError(f"uid {{os.getuid()}} opened {{read}}")
"""


def within_reach(folder, spare):
    """This Python may lie in root's home. If so, other accounts get a copy."""
    if all(path.stat().st_mode & 0o001 for path in (folder, *folder.parents)):
        return folder
    spare.parent.mkdir(parents=True, exist_ok=True)
    copy = os.link if folder.stat().st_dev == spare.parent.stat().st_dev else shutil.copy2
    return shutil.copytree(folder, spare, copy_function=copy, ignore=shutil.ignore_patterns("site-packages", "test"))


@pytest.fixture(scope="module")
def root():
    # pytest's own folders are closed to other accounts.
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        root = Path(name)
        root.chmod(0o755)
        cbow("gradescope", "02_forward", "--out", root / "a.zip")
        shutil.unpack_archive(root / "a.zip", root / "source")
        (root / "a.zip").unlink()
        shutil.copy(root / "source/run_autograder", root)
        python = empty_environment(root / "source/venv")
        if AS_ROOT:
            stdlib, packages = (Path(sysconfig.get_path(part)) for part in ("stdlib", "purelib"))
            stdlib = within_reach(stdlib, root / "python" / stdlib.relative_to(sys.base_prefix))
            patch.setenv("PYTHONHOME", str(stdlib.parents[1]))
            next(root.glob("source/venv/**/dependencies.pth")).write_text(
                str(within_reach(packages, root / "packages"))
            )
            for path in (root / "apt-get", python.with_name("pip")):
                path.symlink_to(shutil.which("true"))
            write(root / "stubs", {"pip.py": ""})
            stubs = {"PATH": f"{root}:{os.environ['PATH']}", "PYTHON": "true", "PYTHONPATH": str(root / "stubs")}
            done = run("bash", root / "source/setup.sh", env={**stubs, "CBOW_ACCOUNT": "nobody"})
            assert f"earns all {FULL} marks" in done.stdout
        yield root


def hand_in(root, files, **environment):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    write(root / "submission", files)
    done = run("bash", root / "run_autograder", env=environment)
    report = json.loads((root / "results/results.json").read_bytes())
    assert report["score"] == pytest.approx(sum(test["score"] for test in report["tests"]))
    assert all(test["visibility"] == "visible" for test in report["tests"])
    return report, done.stderr


def test_a_mistake_is_named(root):
    report, imports = hand_in(root, {"Jane.ipynb": solved(**SUMMED)}, PYTHONPROFILEIMPORTTIME="1")
    (failed,) = [test for test in report["tests"] if test["status"] == "failed"]
    assert "[summed_context]" in failed["output"]
    assert report["score"] == pytest.approx(FULL - failed["max_score"] + failed["score"])
    assert (report["output"], report["extra_data"]) == ("", {"needs_look": False})
    assert bool(re.search(r"\| +torch$", imports, re.M)) != AS_ROOT  # setup.sh has made the keys


@pytest.mark.parametrize(
    ("files", "words"), [({"02_forward.ipynb": "{"}, "cut short"), ({"photo.png": "x"}, "No notebook")]
)
def test_a_file_that_cannot_be_graded_says_why(root, files, words):
    report, _ = hand_in(root, files)
    assert report["score"] == 0
    assert words in report["output"]


def test_code_that_would_overfill_the_container_is_stopped_and_flagged(root):
    report, _ = hand_in(root, {"a.ipynb": solved(cbow_forward="return torch.ones(125_000_000).sum()")})
    assert 0 < report["score"] < FULL
    assert report["extra_data"] == {"needs_look": True}
    assert (report["tests"][0]["name"], report["tests"][0]["status"]) == ("Needs a look", "failed")
    assert re.search("(?s)ask your instructor.*cbow_forward.*memory", report["output"])


@needs_root
def test_a_probe_cannot_read_the_solutions_even_without_landlock(root, tmp_path):
    secrets = ["solutions/*/*", "keys/*", "exercises/forward.py", "grader/examples.py", "grader/*/examples.*"]
    paths = [str(next((root / "source").glob(one))) for one in (*secrets, "coursekit/text.py")]
    paths.append("/etc/passwd")  # which Landlock would close
    probe = PROBE.format(paths=paths, forged=str(root / "results/results.json"))
    report, _ = hand_in(root, {"a.ipynb": with_cells(probe)}, **without(tmp_path, "landlock"))
    assert re.search(r"uid [1-9]\d* opened \['text.py', 'passwd'\]", report["output"])
    assert report["score"] == FULL


@needs_root
def test_nothing_is_graded_while_the_solutions_lie_open(root):
    (root / "source/solutions").chmod(0o755)
    try:
        assert "not closed" in run("bash", root / "run_autograder", code=1).stderr
    finally:
        (root / "source/solutions").chmod(0o700)
