"""A course with all that real nbgrader courses use gets stock nbgrader's mark in every cell."""

import pytest
from support import ACTIVATED, SCRIPTS, grade, results, run, write
from their_course import answer, class_notes, code, grade_id, graded, locked, marks, notebook, question, task, text

from benchmarks.other_courses import count_differences, stock_copy, write_class
from grader.course.lessons import read_notebook
from grader.course.nbgrader_course import NbgraderCourse
from grader.util.files import checksum

NAME = "week 1"
CONFIG = """
import course_settings

c = get_config()
c.NbGrader.course_id = "stats"
c.NbGrader.source_directory = "master copies"
c.NbGrader.db_assignments = [dict(name="week 1")]
c.CourseDirectory.root = "/home/somebody/stats"
c.IncludeHeaderFooter.header = "master copies/header.ipynb"
c.ExecutePreprocessor.timeout = course_settings.SECONDS
c.ClearSolutions.begin_solution_delimeter = "ANSWER FROM HERE"
c.ClearSolutions.end_solution_delimeter = "ANSWER TO HERE"
c.ClearSolutions.code_stub = "raise NotImplementedError('your turn')"
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "harmless"
"""
AUTOTESTS = """
python3:
    setup: ""
    dispatch: "type({{snippet}}).__name__"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    templates:
        default:
            - {test: "{{snippet}}", fail: "{{snippet}} is wrong"}
"""
HEADER = notebook(text("Hand in your own work."), code("NAME = ''"), schema=1)
BASICS = notebook(
    text("# Basics"),
    code("%load_ext autoreload\n%precision 3\n%cd data\n%cd .."),
    code("!echo ready\n!pip install nothing-at-all --no-index --quiet"),
    code("raise RuntimeError('a demonstration')"),
    code("limit = 0", tags=["skip-execution"]),
    locked("given", "limit = globals().get('limit', 10)"),
    answer("variable", "evens = None\n# ANSWER FROM HERE\nevens = list(range(0, limit, 2))\n# ANSWER TO HERE"),
    graded(
        "q1",
        1,
        "assert evens\nprint('Well done')\n### BEGIN HIDDEN TESTS\nassert sum(evens) == 20\n### END HIDDEN TESTS",
    ),
    answer("stack", "class Stack(list):\n    def push(self, item):\n        self.append(item)"),
    graded("pushes", 1.5, "stack = Stack()\nstack.push(1)\nassert stack == [1]"),
    graded("worth_nothing", 0, "assert Stack().push(1) is None"),
    answer("functions", "def square(x):\n    return x * x\n\ndef fourth(x):\n    return square(square(x))"),
    graded("partial", 3, "float(sum([square(2) == 4, square(-3) == 9, square(0.5) == 0.25]))"),
    graded(
        "deletes",
        1,
        """
        kept = square
        del square
        try:
            fourth(2)
        except NameError:
            pass
        else:
            raise AssertionError
        finally:
            square = kept
        """,
    ),
    graded("reads_source", 1, "import inspect\nassert '**' not in inspect.getsource(square)"),
    graded("times", 1, "import time\nstart = time.time()\n%time square(3)\nassert time.time() - start < 20"),
    graded("cell_magic", 1, "%%time\nassert fourth(2) == 16"),
    graded("captures", 1, "%%capture\nimport sys\nprint(square(2), file=sys.stderr)"),
    graded("ignored_stderr", 1, "import sys\nprint('harmless', square(2), file=sys.stderr)"),
    graded("silenced", 1, "square(0);"),
    answer("greet", "def greet():\n    return 'Hello, ' + input('Name? ')"),
    graded(
        "mocks_input",
        1,
        """
        from unittest import mock
        with mock.patch("builtins.input", return_value="you"):
            assert greet() == "Hello, you"
        """,
    ),
    graded(
        "is_a_kernel",
        1,
        """
        import os
        assert type(get_ipython()).__name__ == "ZMQInteractiveShell"
        assert os.environ["NBGRADER_EXECUTION"] == "autograde" and __name__ == "__main__"
        assert any(cell.startswith("def greet") for cell in In) and os.path.basename(os.getcwd()) == "week 1"
        """,
    ),
    code("import sys\nsys.exit()"),
    answer("writes", "import shutil\nshutil.copy('data/heights.csv', 'copy.csv')"),
    graded("shell", 1, "name = 'copy.csv'\nlines = !cat {name} | wc -l\nassert int(lines[0]) == 4"),
    graded("bash", 1, "%%bash\ntest -f copy.csv"),
    question("explain", 2, "A stack gives back what came last."),
    kernel="conda-env-stats-py",
    schema=1,
)
DATA = notebook(
    text("# Data"),
    code("%matplotlib inline\nimport matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\nimport grader"),
    graded("fresh_kernel", 1, "assert 'evens' not in globals()\nassert len(pd.read_csv('copy.csv')) == 3"),
    answer("frame", "heights = pd.read_csv('data/heights.csv')\nmean = heights.cm.mean()"),
    graded("q1", 1, "assert grader.is_close(mean, 170)"),
    answer(
        "fit",
        "from sklearn.linear_model import LinearRegression\nmodel = LinearRegression(n_jobs=2).fit([[0], [1]], [1, 3])",
    ),
    graded(
        "fits", 1, "from scipy import stats\nassert np.isclose(model.coef_[0], stats.linregress([0, 1], [1, 3]).slope)"
    ),
    answer("dice", "def roll(n):\n    return np.random.randint(1, 7, n)"),
    graded("random", 1, "assert set(roll(1000)) == set(range(1, 7))\nnp.random.seed(0)\nassert roll(1)[0] == 5"),
    answer("scatter", "fig, ax = plt.subplots()\nax.scatter([0, 1], [0, 1], c=[0, 1])\nplt.show()"),
    graded("colours", 1, "assert len(ax.collections[0].get_facecolors()) == 2\nassert not plt.get_fignums()"),
    answer("table", "import sqlite3\ndatabase = sqlite3.connect('heights.db')\nheights.to_sql('heights', database)"),
    graded("database", 1, "assert database.execute('select count(*) from heights').fetchone() == (3,)"),
    question("histogram", 2, "heights.hist()", kind="code"),
    task("more", 1, "Find out something else."),
)
GENERATED = notebook(
    answer("cube", "def cube(x):\n    return x ** 3"),
    graded("automatic", 2, "### AUTOTEST cube(2); cube(-3)"),
)
WRONG = {
    "functions": "def square(x):\n    return abs(int(x)) ** 2\n\ndef fourth(x):\n    return x ** 4",
    "stack": "import warnings\nclass Stack(list):\n  def push(self, x):\n    warnings.warn('old')\n    self += [x]",
    "variable": "evens = [0, 2]",
    "greet": "def greet(:",
}


def write_course(folder):
    home = f"master copies/{NAME}"
    files = {
        "nbgrader_config.py": CONFIG,
        "course_settings.py": "SECONDS = 120",
        "autotests.yml": AUTOTESTS,
        "master copies/header.ipynb": HEADER,
        f"{home}/1 basics.ipynb": BASICS,
        f"{home}/2 data.ipynb": DATA,
        f"{home}/3 generated.ipynb": GENERATED,
        f"{home}/data/heights.csv": "cm\n160\n170\n180\n",
        f"{home}/grader.py": "def is_close(a, b):\n    return abs(a - b) < 1e-9\n",
    }
    return write(folder, files)


def contents(folder):
    return {path: checksum(path) if path.is_file() else None for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """The folder in which stock nbgrader and cbow have each graded the same four students."""
    work = tmp_path_factory.mktemp("features")
    course = NbgraderCourse(write_course(work / "course"))
    before = contents(course.root)
    release = stock_copy(course, NAME, work / "stock")
    submitted = work / "stock" / "submitted"
    write_class(submitted, release, course.root / "master copies" / NAME, 3)

    wrong = read_notebook(submitted / "solved000" / NAME / "1 basics.ipynb")
    for cell in wrong["cells"]:
        cell["source"] = "pass" if grade_id(cell) in ("given", "q1") else WRONG.get(grade_id(cell), cell["source"])
    write(submitted / "wrong" / NAME, {"1 basics.ipynb": wrong, "data/heights.csv": "cm\n1\n"})

    run(SCRIPTS / "nbgrader", "autograde", NAME, cwd=work / "stock", env=ACTIVATED)
    grade(submitted, work / "out", "--course", course.root)
    assert contents(course.root) == before
    return work


def test_every_cell_gets_the_mark_of_stock_nbgrader(both):
    course = NbgraderCourse(both / "course")
    assert count_differences(course, NAME, both / "stock", both / "out") == (0, 4 * 25)


def test_those_marks_tell_the_students_apart(both):
    students = results(both / "out", lesson=NAME)
    solved = students["solved000"]
    assert [name for name, test in solved["exercises"].items() if test["score"] != test["max_score"]] == []
    assert solved["waiting"] == ["explain", "histogram", "more"]
    assert (solved["score"], solved["max_score"], solved["needs_look"]) == (24.5, 29.5, False)
    assert students["blank002"]["score"] == 0
    assert 0 < students["half001"]["score"] < solved["score"]
    assert not students["half001"]["needs_look"]
    wrong = marks(students["wrong"])
    assert [wrong[name] for name in ("1_basics-q1", "partial", "deletes", "shell", "2_data-q1")] == [0, 2, 0, 1, 0]


def test_a_mark_that_is_lost_to_a_warning_is_flagged(both):
    wrong = results(both / "out")["wrong"]
    assert marks(wrong)["pushes"] == 0
    assert wrong["needs_look"]
    assert any("pushes" in note and "UserWarning: old" in note for note in wrong["notes"])
    assert "2 data.ipynb was not handed in, and earns no marks." in wrong["notes"]


def test_a_sound_assignment_gets_no_warning(both):
    assert [note for note in class_notes(both / "out") if "needs shell commands" not in note] == []
