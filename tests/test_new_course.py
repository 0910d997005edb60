"""docs/new-course.md, followed from `cbow init --empty` to marks, with torch and our kit blocked."""

import json
import re
import shlex
import shutil

from support import ROOT, cbow, here, results, write
from test_plain_course import blocking

GUIDE = (ROOT / "docs/new-course.md").read_text(encoding="utf-8")
LESSON = "solutions/01_averages/01_averages.ipynb"


def add_the_exercise(course):
    exercise, *sources = re.findall(r"(?s)```python\n(.*?)```", GUIDE)
    notebook = json.loads((course / LESSON).read_bytes())
    copies = json.loads(json.dumps(notebook["cells"][3:6]))
    for copy, source in zip(copies, sources, strict=True):
        copy.update(id=f"{copy['id']}-copy", source=source)
    copies[0]["metadata"]["nbgrader"].update(grade_id="modes_answer")
    copies[2]["metadata"]["nbgrader"].update(grade_id="modes", points=6)
    notebook["cells"][-1:-1] = copies
    write(course, {"exercises/modes.py": exercise, LESSON: notebook})


def test_the_guide_leads_to_marks_and_the_course_holds_nothing_of_ours(tmp_path):
    blocked = blocking(tmp_path / "blocked", "torch", "coursekit")
    folder = tmp_path
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE)).splitlines():
        command, *words = shlex.split(line)
        if command == "cd":
            folder /= words[0]
        elif command == "mkdir":
            (folder / words[-1]).mkdir()
        elif command == "cp":
            shutil.copy(folder / words[0], folder / words[1])
        elif "--strength" in words:
            add_the_exercise(folder)
            said = cbow(*words, cwd=folder, env=blocked).stdout
            assert "would fail" not in said.partition("modes:")[0]
            assert "`numbers` has the other sign" in said
        else:
            cbow(*words, *["--allow-unconfined"] * (words[0] == "grade"), cwd=folder, env=blocked)

    marks = {
        student: (result["score"], result["needs_look"]) for student, result in results(tmp_path / "graded").items()
    }
    assert marks == {"ann": (10, False), "bob": (0, False)}
    assert not list((tmp_path / "blocked").glob("*.tried"))
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert not re.search("(?i)cbow|word2vec|torch|tensor|coursekit", path.read_text(encoding="utf-8")), path


def test_each_new_course_has_its_own_seed_and_a_folder_to_itself(tmp_path):
    for name in ("Ökonomie 1", "..."):
        here("init", tmp_path / name, "--empty")
    assert len({path.read_text() for path in tmp_path.glob("*/exercises/term.py")}) == 2
    assert 'title = "Ökonomie 1"' in (tmp_path / "Ökonomie 1/course.toml").read_text(encoding="utf-8")
    assert "is not empty" in here("init", tmp_path, "--empty", code=2)
