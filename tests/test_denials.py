"""Marks that may have been lost to something that the child was denied are flagged, with the cause. Slips are not."""

import sys
from collections import defaultdict

import pytest
from support import COURSE, FULL, grade, needs_confinement, results, solved, with_cells, write

from grader.examples import filled_in

pytestmark = needs_confinement

LOGITS = "return W_out @ h"
SCALED = "return W_out @ h * scale"
SUMMED = "return W_in[context_ids].sum(0)"
LOSS = "-F.log_softmax(W_out @ average_context(context_ids, W_in), 0)[target_id]"
MODULES = "import configparser, contextlib, glob, importlib.util, os, pathlib, shutil, sqlite3, sys"
# Right answers that call no other, so that one notebook can hold a case in each.
ALONE = {
    "average_context": "return W_in[context_ids].mean(0) * scale",
    "compute_logits": SCALED,
    "log_softmax": "s = scale * logits - logits.max()\nreturn s - s.exp().sum().log()",
    "cbow_forward": "return -scale * F.log_softmax(W_out @ W_in[context_ids].mean(0), 0)[target_id]",
}


def place_of(name, cases):
    """The number of the notebook that holds one of these cases, and its exercise there."""
    notebook, position = divmod(list(cases).index(name), len(ALONE))
    return notebook, list(ALONE)[position]


def packed(kind, cases, in_the_answer):
    """Notebooks with each case's code in one answer, or in a cell that sets that answer's scale."""
    bodies = defaultdict(lambda: {exercise: f"scale = 1\n{body}" for exercise, body in ALONE.items()})
    cells = defaultdict(list)
    for name, code in cases.items():
        number, exercise = place_of(name, cases)
        if in_the_answer:
            bodies[number][exercise] = f"h, scale = torch.ones(2), 1\n{code}\n{ALONE[exercise]}"
        else:
            bodies[number][exercise] = ALONE[exercise].replace("scale", name + "_scale")
            cells[number].append(code.replace("scale", name + "_scale"))
    return {f"{kind}{number}": with_cells(MODULES, *cells[number], at=2, **bodies[number]) for number in bodies}


def swallowing(statement):
    return f"try:\n    {statement}\n    scale = 1\nexcept Exception:\n    scale = 3"


def asking(condition):
    return f"scale = 1 if {condition} else 3"


# Each sets `scale` to 1 only on the student's machine. With it, the words that the note must have.
HIDDEN = {
    "open": (swallowing("open('mine.json')"), "mine.json"),
    "suppress": ("scale = 3\nwith contextlib.suppress(OSError):\n    os.stat('mine.json')\n    scale = 1", "mine.json"),
    "exists": (asking("os.path.exists('mine.json')"), "exists('mine.json')"),
    "is_file": (asking("pathlib.Path('mine.json').is_file()"), "is_file('mine.json')"),
    "glob": (asking("glob.glob('*.json')"), "glob('*.json')"),
    "rglob": (asking("list(pathlib.Path().rglob('*.json'))"), "*.json"),
    "listdir": (asking("'mine.json' in os.listdir()"), "listdir()"),
    "library_reads": (asking("configparser.ConfigParser().read('mine.ini')"), "reads 'mine.ini'"),
    "psutil": (swallowing("import psutil; psutil.Process().memory_info()"), "/proc/"),
    "import": (swallowing("import zz9"), "zz9"),
    "find_spec": (asking("importlib.util.find_spec('zz9')"), "a package"),
    "system": (asking("os.system('true') == 0"), "starts a process"),
    "input": (swallowing("input('Scale?')"), "keyboard"),
    "variable": ("scale = float(os.environ.get('SCALE', 3))", "SCALE"),
    "in_environ": (asking("'HALF' in os.environ"), "looks for HALF"),
    "magic": ("scale = 3\nscale = %not_installed", "a package"),
    "only_on_a_gpu": ("if torch.cuda.is_available() and False:\n    scale = 1", "a GPU"),
    "only_on_others": ("if os.name == 'a':\n    scale = 1\nelif os.name == 'b':\n    scale = 2", "`if os.name == 'a'`"),
    "gpu": (swallowing("torch.ones(1).cuda()"), "a GPU"),
    "memory": (swallowing("bytearray(4 << 30)"), "memory"),
    "colab": (swallowing("import google.colab"), "google"),
    "captured_command": ("found = !ls\nscale = 1 if found else 3", "`ls`"),
    "databricks": ("scale = int(dbutils.widgets.get('scale'))", "dbutils"),
    "script": ("scale = len(__file__[:1])", "__file__"),
    "hasattr": (asking("hasattr(math, 'not_invented_yet')"), "looks for math.not_invented_yet"),
    "newer": (swallowing("math.not_invented_yet"), "a newer Python"),
}
# Each stands before a right `return`.
RAISED = {
    "checkpoint": (
        "torch.save(h, '{folder}/checkpoint.pt')",
        "a file or folder that it cannot use here (`torch.save(h, ",
    ),
    "checkpoint_in_no_folder": ("torch.save(h, '{folder}/drive/checkpoint.pt')", "drive"),
    "database": ("sqlite3.connect('{folder}/log.db')", "a file or folder"),
    "psutil": ("import psutil\npsutil.Process().memory_info()", "/proc/"),
    "input": ("float(input() or 1)", "keyboard"),
    "variable": ("import os\nos.environ['SCALE']", "environment variable"),
    "cuda": ("h.cuda()", "a GPU"),
    "gpu_timer": ("torch.cuda.Event(enable_timing=True)", "a GPU"),
    "locale": ("import locale\nlocale.setlocale(locale.LC_ALL, 'zz_ZZ')", "part of the system"),
    "mps": ("torch.ones(1, device='mps')", "a GPU"),
    "meta": ("return h.to('meta')", "a GPU"),
    "tensor_type": ("torch.set_default_tensor_type('torch.cuda.FloatTensor')", "a GPU"),
    "asserts_a_gpu": ("assert torch.cuda.device_count() > 99", "a GPU"),
    "demands_a_gpu": ("if torch.cuda.device_count() < 99:\n    raise SystemExit", "a GPU"),
    "numbered_device": ("h.to(99)", "a GPU"),
    "asserts_a_version": ("assert sys.version_info > (9,)", "a newer Python"),
    "function": ("torch.not_invented_yet(h)", "another version"),
    "method": ("h.not_invented_yet()", "another version"),
    "keyword": ("h.sum(0, compensated=True)", "another version"),
    "pythons_keyword": ("math.sqrt(1, compensated=True)", "a newer Python"),
    "name_to_import": ("from itertools import not_invented_yet", "not_invented_yet"),
    "withdrawn": ("np.float(1)", "another version"),
}
if sys.version_info < (3, 12):
    RAISED["sumprod"] = ("math.sumprod([1], [1])", "sumprod")
if sys.version_info < (3, 15):
    RAISED["builtin"] = ("frozendict()", "a newer Python")
SLIPS = {
    "misspelt_variable": "hh.sum()",
    "misspelt_function": "torch.meen(h)",
    "misspelt_method": "h.unsqeeze(0)",
    "misspelt_keyword": "h.sum(dimm=0)",
    "other_librarys_keyword": "np.ones(2).sum(dim=0)",
    "other_librarys_method": "np.ones(2).exp()",
    "method_of_a_list": "h.append(1)",
    "function_of_another_module": "torch.logsigmoid(h)",
    "own_keyword": "log_softmax(h, temperature=1)",
    "caught_slip": "try:\n    {}['meta']\nexcept KeyError:\n    return h",
}
HARMLESS = (
    "%%writefile mine.py\nK = 1",
    "%run mine.py\nimport mine, os, tempfile, warnings, inspect, sympy\nos.makedirs('a/b', exist_ok=True)",
    "torch.save(W_in, 'w.pt')\nassert os.path.exists('w.pt')\ntorch.load('w.pt')\nnp.save('a/x', np.ones(1))",
    "with tempfile.TemporaryDirectory() as folder:\n    open(f'{folder}/x', 'w').close()",
    "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.title('$x^2$')\nplt.savefig('a.png')\nplt.show()",
    "device = 'cuda' if torch.cuda.is_available() else 'cpu'\ntorch.manual_seed(0)\nwarnings.warn('w')",
    "if torch.cuda.is_available():\n    torch.cuda.manual_seed(0)\n    device = 'cuda'\nprint(device)",
    "from tqdm.auto import tqdm\nfor _ in tqdm(range(2)):\n    torch.optim.Adam([W_in]).step()",
    "!nvidia-smi\n!ls -l\n!python --version\nfrom google.colab import drive\ndrive.mount('/content/drive')",
    "%load_ext autoreload\n%matplotlib inline\n!pip install torch\ninspect.getsource(log_softmax)",
    "try:\n    1 / 0\nexcept ZeroDivisionError:\n    import traceback\n    traceback.print_exc()",
)


def beginning_a_cell(statement, exercise, **bodies):
    notebook = solved(**bodies)
    answer = next(cell for cell in notebook["cells"] if cell["id"] == f"{exercise}-answer")
    answer["source"] = f"{statement}\n{answer['source']}"
    return notebook


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("denials")
    hidden = {name: code for name, (code, _) in HIDDEN.items()}
    raised = {name: code.format(folder=folder) for name, (code, _) in RAISED.items()}
    notebooks = {
        **packed("hidden", hidden, in_the_answer=False),
        **packed("raised", raised, in_the_answer=True),
        **packed("slip", SLIPS, in_the_answer=True),
        "harmless": with_cells(*HARMLESS, compute_logits="print(device)\nreturn W_out @ h * 3"),
        "denied_and_right": with_cells(HIDDEN["open"][0], "input()"),
        "far_away": with_cells(HIDDEN["open"][0], compute_logits="return W_out @ h * 3"),
        "redirects": with_cells("!ls > names.txt", compute_logits="return W_out @ h * 3"),
        "far_from_a_named_mistake": with_cells(
            HIDDEN["open"][0], "torch.load('mine.pt')", average_context="return torch.sum(W_in[context_ids], 0)"
        ),
        "in_the_answer": solved(compute_logits=f"{HIDDEN['open'][0]}\n{SCALED}"),
        "makes_a_named_mistake": with_cells(
            "import os\npool = torch.mean if os.path.exists('mine.json') else torch.sum",
            at=2,
            average_context="return pool(W_in[context_ids], 0)",
        ),
        "changes_a_setting": with_cells(
            "import os\nsettings = {'pool': torch.sum}",
            "if os.path.exists('mine.json'):\n    settings.update(pool=torch.mean)",
            "def load():\n    global settings\n    if os.getenv('POOL'):\n        settings = {'pool': torch.mean}",
            "load()",
            at=2,
            average_context="return settings['pool'](W_in[context_ids], 0)",
        ),
        "in_a_module": with_cells("from mine import scale", at=2, compute_logits=SCALED),
        "carried": solved(average_context=SUMMED, cbow_forward=f"loss = {LOSS}\nimport zz9\nreturn loss"),
        "only_when_carried": solved(average_context="return W_in[99]", cbow_forward=f"loss = {LOSS}\nimport zz9"),
        "default_cuda": beginning_a_cell("torch.set_default_device('cuda')", "cbow_forward"),
        "default_meta": beginning_a_cell(
            "torch.set_default_device('meta')\nscale = torch.ones(())", "compute_logits", compute_logits=SCALED
        ),
        "default_in_the_answer": solved(compute_logits=f"torch.set_default_device('mps')\n{LOGITS}"),
        "default_type": beginning_a_cell("torch.set_default_tensor_type('torch.cuda.FloatTensor')", "cbow_forward"),
        "patch_in_the_last_cell": beginning_a_cell(
            "torch.matmul = None", "compute_logits", compute_logits="return torch.matmul(W_out, h)"
        ),
        "fit": filled_in(COURSE.lesson("09"), {"try_fit": f"torch.save(model.state_dict(), '{folder}/fit.pt')"}),
    }
    files = {f"{name}/work.ipynb": notebook for name, notebook in notebooks.items()}
    files["in_a_module/mine.py"] = HIDDEN["import"][0]
    grade(write(folder / "class", files), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def graded(out):
    return results(out, "02_forward")


def doubts(result, exercise=""):
    assert result["needs_look"]
    return " ".join(note for note in result["notes"] if "It may need" in note and note.startswith(exercise))


@pytest.mark.parametrize("name", HIDDEN)
def test_a_denial_that_the_code_hides_is_named(graded, name):
    number, exercise = place_of(name, HIDDEN)
    assert HIDDEN[name][1] in doubts(graded[f"hidden{number}"], exercise)


@pytest.mark.parametrize("name", RAISED)
def test_a_denial_that_stops_an_answer_is_named(graded, name):
    number, exercise = place_of(name, RAISED)
    result = graded[f"raised{number}"]
    assert RAISED[name][1] in doubts(result, exercise)
    assert (result["exercises"][exercise]["score"], result["exercises"][exercise]["mistakes"]) == (0, [])


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_is_no_denial(graded, name):
    number, exercise = place_of(name, SLIPS)
    result = graded[f"slip{number}"]
    assert (result["exercises"][exercise]["score"], result["needs_look"]) == (0, False), result["notes"]


@pytest.mark.parametrize("name", ["harmless", "far_from_a_named_mistake"])
def test_an_ordinary_wrong_answer_is_not_flagged(graded, name):
    assert graded[name]["score"] < FULL
    assert not graded[name]["needs_look"], graded[name]["notes"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("far_away", "mine.json"),
        ("redirects", "names.txt"),
        ("in_the_answer", "mine.json"),
        ("makes_a_named_mistake", "mine.json"),
        ("changes_a_setting", "mine.json"),
        ("changes_a_setting", "POOL"),
        ("in_a_module", "zz9"),
        ("carried", "zz9"),
        ("only_when_carried", "a package"),
    ],
)
def test_a_denial_counts_wherever_it_happens(graded, name, cause):
    assert cause in doubts(graded[name])


@pytest.mark.parametrize(
    "name",
    [
        *("denied_and_right", "default_cuda", "default_meta", "default_in_the_answer", "default_type"),
        "patch_in_the_last_cell",
    ],
)
def test_right_work_earns_its_marks_and_no_flag(graded, name):
    assert (graded[name]["score"], graded[name]["needs_look"]) == (FULL, False)


def test_a_denial_is_seen_through_the_lessons_own_function(out):
    assert "`torch.save(model.state_dict(), " in doubts(results(out, "09_project")["fit"])
