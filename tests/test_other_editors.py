"""No file that holds answers ends as a silent zero, whichever editor wrote it and wherever it lies."""

import base64
import html
import io
import json
import textwrap

import pytest
from support import FORWARD, FULL, cell, pack, regrade, results, solved, write

from grader.course.outline import Cell, Outline
from grader.intake.landmarks import Landmarks
from grader.intake.names import stem
from grader.intake.written import find_answers

QUESTION = "what_the_bag_loses"
WORDS = "The mean throws the order of the words away, so two sentences can look the same."
DONE = solved(**{QUESTION: WORDS})
HALF_DONE = solved(cbow_forward="# YOUR CODE HERE\nraise NotImplementedError()", **{QUESTION: WORDS})
CODE = "\n\n".join(entry["source"] for entry in DONE["cells"] if entry["id"].endswith("-answer"))


def prefixed(text, prefix):
    return "\n".join(f"{prefix}{line}".rstrip() for line in text.split("\n"))


def script(text_cell, code_cell, timed_cell, between="\n\n", cells=DONE["cells"]):
    """The notebook as an editor exports it. The student has put `%%time` above one answer."""
    parts = []
    for entry in cells:
        if entry["cell_type"] != "code":
            parts.append(text_cell(entry["source"]))
        elif entry["id"] == "cbow_forward-answer":
            parts.append(timed_cell(f"# it's mine\n{entry['source']}"))
        else:
            parts.append(code_cell(entry["source"]))
    return between.join(parts) + "\n"


def databricks(cells=DONE["cells"], language=""):
    return "# Databricks notebook source\n" + script(
        lambda text: prefixed(f"%md\n{text}", "# MAGIC "),
        lambda code: prefixed(f"{language}\n{code}", "# MAGIC ") if language else f"# DBTITLE 1,A title\n{code}",
        lambda code: "# DBTITLE 1,Timed\n" + prefixed(f"%%time\n{code}", "# MAGIC "),
        between="\n\n# COMMAND ----------\n\n",
        cells=cells,
    )


def percent(magic):
    return script(
        lambda text: "# %% [markdown]\n" + prefixed(text, "# "),
        lambda code: f"# %%\n{code}",
        lambda code: f"# %%\n{magic}%time SIGN = -1\n\n# %%\n{magic}%%time\n" + code.replace("n -", "n SIGN * "),
    )


NOTICE = "# Commented out IPython magic to ensure Python compatibility.\n"
COLAB = script(lambda text: f'"""{text}"""', str, lambda code: NOTICE + prefixed(f"%%time\n{code}", "# "))
PLAIN = script(lambda text: prefixed(text, "# "), str, str)
READ = {
    "databricks": databricks(),
    "databricks_windows": databricks().replace("\n", "\r\n"),
    "databricks_sql": databricks(language="%python"),
    "databricks_answer_on_top": databricks([cell(WORDS, "markdown"), *solved()["cells"]]),
    "databricks_without_boundaries": databricks().partition("\n")[2].replace("# COMMAND ----------", ""),
    "jupytext": percent("# "),
    "vs_code": percent("#!"),
    "colab": COLAB,
    "colab_module": NOTICE + "# %%writefile mine.py\n# ONE = 1\n\nimport mine\n" + COLAB,
    "under_main": 'if __name__ == "__main__":\n' + textwrap.indent(PLAIN, "    "),
    "indented": textwrap.indent(PLAIN, "    "),
}
MARIMO = "import marimo\n\napp = marimo.App()\n\n\n@app.cell\ndef _():\n" + textwrap.indent(CODE, "    ")
MODEL = base64.b64encode(CODE.encode()).decode()
REFUSED = {
    "py": (MARIMO, "marimo export ipynb"),
    "deepnote": ("project:\n  blocks:\n    - content: |\n" + textwrap.indent(CODE, " " * 8), "Deepnote"),
    "qmd": (f"```{{python}}\n{CODE}\n```", "quarto convert"),
    "Rmd": (f"```{{python}}\n{CODE}\n```", "R Markdown"),
    "md": (f"```{{code-cell}} ipython3\n{CODE}\n```", "hand in the .ipynb"),
    "zpln": ({"paragraphs": [{"text": CODE}]}, "Zeppelin"),
    "json": ({"paragraphs": [{"text": CODE}]}, "hand in the .ipynb"),
    "dbc": (pack(io.BytesIO(), {"a.python": json.dumps({"commands": [CODE]})}).getvalue(), "Databricks archive"),
    "html": (f"<!DOCTYPE html><script>var __DATABRICKS_NOTEBOOK_MODEL = '{MODEL}';</script>", "Databricks page"),
    "rst": (CODE.encode("utf-16"), "hand in the .ipynb"),
}
PRINTOUT = "<html><pre>" + html.escape(CODE).replace("def ", '<span class="k">def</span> ') + "</pre>"
BESIDE = {
    "printout/02_forward.ipynb": DONE,
    "printout/02_forward.html": PRINTOUT,
    "printout/README.md": "See `cbow_forward(...)`.",
    "fuller_printout/02_forward.ipynb": HALF_DONE,
    "fuller_printout/02_forward.html": PRINTOUT,
    "only_in_a_pdf/02_forward.ipynb": {"cells": [*FORWARD.release["cells"], cell(WORDS, "markdown")]},
    "only_in_a_pdf/work.pdf": "%PDF-1.7",
    "unknown_kind/02_forward.ipynb": DONE,
    "unknown_kind/work.org": f"#+begin_src python\n{CODE}\n#+end_src",
    "wrapped/work.py": "def main():\n" + textwrap.indent(CODE, "    "),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editors")
    files = {f"{name}.py": text for name, text in READ.items()} | BESIDE
    for number, (suffix, (content, _)) in enumerate(REFUSED.items()):
        files[f"flat_{suffix}.{suffix}"] = content
        files[f"beside_{suffix}/work.{suffix}"] = content
        files[f"beside_{suffix}/02_forward.ipynb"] = DONE
        files[f"canvas/doejane_{100 + number}_{900 + number}_work.{suffix}"] = content
    write(folder / "class", files)
    (folder / "class" / "canvas").rename(folder / "canvas")
    regrade(folder / "out", folder / "class", folder / "canvas")
    return folder / "out"


@pytest.mark.parametrize("name", READ)
def test_an_export_earns_its_marks_and_keeps_its_written_answer(out, name):
    result = results(out)[name]
    assert (result["score"], result["needs_look"], result["waiting"]) == (FULL, False, [QUESTION])
    assert result["notes"] == ["This is a Python file, not a notebook; its code was used."]
    notebook = json.loads((out / "autograded" / name / "02_forward" / "02_forward.ipynb").read_bytes())
    assert ["".join(entry["source"]) for entry in notebook["cells"] if entry["id"] == QUESTION] == [
        f"```text\n{WORDS}\n```"
    ]


@pytest.mark.parametrize(("number", "suffix"), list(enumerate(REFUSED)))
def test_a_format_that_cannot_be_run_is_flagged_with_what_to_export(out, number, suffix):
    graded = results(out)
    for student, status in (
        (f"flat_{suffix}", "unreadable"),
        (str(100 + number), "unreadable"),
        (f"beside_{suffix}", "graded"),
    ):
        assert (graded[student]["status"], graded[student]["needs_look"]) == (status, True)
        assert REFUSED[suffix][1] in " ".join(graded[student]["notes"])


def test_a_file_beside_a_notebook_is_flagged_only_if_it_may_hold_other_work(out):
    flagged = {name: results(out)[name]["needs_look"] for name in (path.partition("/")[0] for path in BESIDE)}
    assert flagged == {
        "printout": False,
        "fuller_printout": True,
        "only_in_a_pdf": True,
        "unknown_kind": True,
        "wrapped": True,
    }


def test_a_suffix_that_is_part_of_an_id_stays():
    assert [stem(name) for name in ("s01.md", "s01@uni.md", "s01.md.ipynb")] == ["s01", "s01@uni.md", "s01.md"]


@pytest.mark.parametrize("content", [b"", pack(io.BytesIO(), {"02_forward.ipynb": DONE}).getvalue()[:999]])
def test_one_students_damaged_zip_among_several_paths_is_unreadable(tmp_path, new_out, content):
    write(tmp_path, {"s01.ipynb": solved(), "s02.zip": content})
    regrade(new_out("graded"), tmp_path / "s01.ipynb", tmp_path / "s02.zip")
    graded = results(tmp_path / "graded")
    assert (graded["s01"]["score"], graded["s02"]["status"], graded["s02"]["needs_look"]) == (FULL, "unreadable", True)
    assert "is damaged" in regrade(new_out("alone"), tmp_path / "s02.zip", code=2)


@pytest.mark.parametrize(("name", "inside"), [("submissions.zip", "a.ipynb"), ("week2.zip", "doejane_12_345_a.ipynb")])
def test_a_damaged_download_is_refused_among_several_paths_too(tmp_path, new_out, name, inside):
    write(tmp_path, {"late.ipynb": solved(), name: pack(io.BytesIO(), {inside: DONE}).getvalue()[:999]})
    assert "Download it again" in regrade(new_out(), tmp_path / name, tmp_path / "late.ipynb", code=2)


def test_an_exercise_in_the_first_cell_is_a_landmark():
    released = (
        Cell("code", "def double(x):\n    raise NotImplementedError()"),
        Cell("markdown", "Why does it work?"),
        Cell("markdown", "YOUR ANSWER HERE", grade_id="why"),
    )
    lesson = Landmarks(Outline("01", released, exercises=("double",), questions=("why",)))
    cells = [Cell("markdown", "Student 17"), Cell("code", "def double(x):\n    return 2 * x"), Cell("markdown", WORDS)]
    assert find_answers(lesson, cells, is_script=True).by_question == {"why": WORDS}
