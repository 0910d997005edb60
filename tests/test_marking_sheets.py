"""Written answers: the marking page in a real browser, its CSV file, and the report that follows."""

import csv
import io
import json
import random
import shutil
import subprocess

import importers
import pytest
from playwright.sync_api import sync_playwright
from support import (
    ACTIVATED,
    FORWARD,
    ROOT,
    SCRIPTS,
    here,
    mark_by_hand,
    regrade,
    results,
    run,
    scores,
    solved,
    table,
    write,
)
from test_browser import CHROMIUM, QUIET, pytestmark  # noqa: F401

from grader.course.lessons import Lesson
from grader.course.rubrics import rubric_of
from grader.examples import filled_in

QUESTION = "what_the_bag_loses"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ATTACK = "window.attacked=1"
ODD = [
    f'=HYPERLINK("x") <script>{ATTACK}</script><img src=x onerror="{ATTACK}"> </script> [a](javascript:{ATTACK})',
    rf"$\frac{{a}}{{b}}$ and $$\text{{<img src=x onerror={ATTACK}>}} \href{{javascript:{ATTACK}}}{{x}}$$ and $\frac{{$",
    f'Núñez says "so; so",\n```\n---\n```\n![](data:image/png;base64,{PIXEL})\n\n' + "wide" * 99,
]
COPIED = "The mean of the context vectors is the same in any order, and nothing after it sees the words."
# Each text's colour against the nearest background behind it.
WORST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
  const paper = (node) => getComputedStyle(node).backgroundColor.endsWith(", 0)") ? paper(node.parentElement)
    : getComputedStyle(node).backgroundColor;
  const texts = [...document.querySelectorAll("body *:not(script, option)")]
    .filter((node) => [...node.childNodes].some((one) => one.nodeType === 3 && one.data.trim()));
  return Math.min(...texts.map((node) => light(getComputedStyle(node).color) / light(paper(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def graded_class(folder, out, answers):
    files = {f"name{n}_{n + 100}_{n + 900}_x.ipynb": solved(**{QUESTION: text}) for n, text in enumerate(answers)}
    rows = "".join(f'"Surname{n}, Given",{n + 100},A,\n' for n in range(len(answers)))
    write(folder, {"export.csv": f"Student,ID,Section,Lab (8)\nPoints Possible,,,20\n{rows}"})
    regrade(out, write(folder / "class", files), "--roster", folder / "export.csv")


def filled(out, path, marks, separator=",", encoding="utf-8", sheet="marker-1.csv", **fields):
    """A sheet as a spreadsheet saves it, with a mark for each answer that starts with one of these letters."""
    rows = [{**row, "mark": marks.get(row["answer"][0], ""), **fields} for row in table(out / "marking" / sheet)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows[::-1])
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def test_75_answers_are_marked_from_the_keyboard_and_reach_the_lms_and_the_feedback(tmp_path, out, browser):
    draw = random.Random(0)
    words = "order mean bag context softmax average vector step later blank cat mouse".split()  # noqa: SIM905
    answers = [*ODD, COPIED, COPIED.lower(), *(" ".join(draw.choices(words, k=5)) for _ in range(70))]
    graded_class(tmp_path, out, [f"{text}\n\nNo{n}." for n, text in enumerate(answers)])
    here("sheets", out)
    assert "Surname" not in (out / "marking/marker-1.html").read_text(encoding="utf-8")

    context = browser.new_context(offline=True)
    page, expected = context.new_page(), {}
    page.goto((out / "marking/marker-1.html").as_uri())
    order = [
        text.strip().rpartition("No")[2].partition(".")[0] for text in page.locator("article .words").all_inner_texts()
    ]
    assert abs(order.index("3") - order.index("4")) == 1
    assert page.locator("article mfrac").count() == page.locator("article img[src^='data:']").count() == 1
    assert page.locator("article a, article script, article [onerror], article [href]").count() == 0
    for place, n in enumerate(order):
        if place == 37:
            page.reload()
        if place == 45:
            page.close()
            (page := context.new_page()).goto((out / "marking/marker-1.html").as_uri())
        keys = ["", "1", "2", "12"][int(n) % 4]
        expected[str(int(n) + 100)] = 18 + len(keys)
        page.keyboard.type(keys + {0: "c=Say why", 50: "r"}.get(place, "") + "\n")
    assert page.locator("#progress").inner_text().startswith("75 of 75") and page.evaluate("window.attacked") is None
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(saved := tmp_path / "marker-1.csv")

    ours = [{**row, "mark": "", "rubric": "", "comment": "", "saved": ""} for row in table(saved)]
    assert ours == table(out / "marking/marker-1.csv")
    assert not any(text.startswith("=") for row in table(saved) for text in row.values())
    assert "Not applied" not in here("export", out, "--marks", saved)
    assert importers.canvas(out / "canvas.csv", {"8": {}})["8"] == expected
    commented = [name for name, one in results(out).items() if one["questions"][QUESTION]["comment"] == "=Say why"]
    assert commented == sorted(str(int(order[place]) + 100) for place in (0, 50))
    page.goto((out / "feedback/102/02_forward.html").as_uri())
    assert page.locator(".rubric td:first-child").all_inner_texts() == ["not met", "met"]

    page.goto((out / "report.html").as_uri())
    report = page.locator("body").inner_text()
    assert f"Marker 1\t75\t{sum(expected.values()) / 75 - 18:.2f}" in report and "49% of 75" in report
    assert "2 × nearly the same as each other" in report and page.locator(".students a").count() == 75
    for scheme in ("light", "dark"):
        page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme=scheme)
        for name in ("report.html", "feedback/102/02_forward.html", "marking/marker-1.html"):
            page.goto((out / name).as_uri())
            page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
            page.keyboard.press("1")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
            assert page.evaluate(WORST_CONTRAST) >= 4.5, name


def test_a_rubric_in_prose_is_marked_with_a_number(tmp_path, browser, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/stored/course-1.0.zip", tmp_path)
    monkeypatch.chdir(course := tmp_path / "course")
    lesson = Lesson(
        "03_gradient", *(course / part / "03_gradient/03_gradient.ipynb" for part in ("solutions", "notebooks"))
    )
    regrade(
        out := tmp_path / "out", write(tmp_path / "class", {"ann.ipynb": filled_in(lesson, {"why_lengths": "Size."})})
    )
    here("sheets", out, "--split", 4)
    (page := browser.new_page()).goto((out / "marking/marker-1.html").as_uri())
    page.keyboard.type("7\n")
    assert "1 out of range" in page.locator("#progress").inner_text()
    page.keyboard.press("Backspace")
    page.keyboard.type("2,5\n")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    here("export", out, "--marks", download.value.path())
    assert scores(out) == {"ann": 24.5}


def test_a_sheet_imports_the_same_however_it_was_saved_and_twice_changes_nothing(tmp_path, out):
    graded_class(tmp_path, out, ["A é", "B", *ODD])
    here("sheets", out)
    forms = [(",", "utf-8-sig", "1.5"), (";", "cp1252", "1,50"), ("\t", "utf-16", "1,5")]
    for separator, encoding, mark in forms:
        sheet = filled(out, tmp_path / "m.csv", {"A": mark, "B": "2", "N": "0"}, separator, encoding, comment="Voilà")
        assert "Not applied" not in here("export", out, "--marks", sheet)
        assert scores(out) == {"100": 19.5, "101": 20, "102": 18, "103": 18, "104": 18}
        assert [bool(one["waiting"]) for one in results(out).values()] == [False, False, True, True, False]
        assert {one["questions"][QUESTION]["comment"] for one in results(out).values()} == {"Voilà"}
    assert json.loads((out / "results.json").read_bytes())["changes"] == []


@pytest.mark.full
def test_a_sheet_that_libreoffice_saved_again(tmp_path, out):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    graded_class(tmp_path, out, ["A é", *ODD])
    here("sheets", out)
    sheet = filled(out, tmp_path / "m.csv", {"A": "1.5", "N": "1"})
    soffice = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless", "--convert-to"]
    subprocess.run([*soffice, "xlsx", "--infilter=CSV:44,34,76", sheet], cwd=tmp_path, check=True)
    subprocess.run(
        [*soffice, "csv:Text - txt - csv (StarCalc):59,34,76", "--outdir", "again", "m.xlsx"], cwd=tmp_path, check=True
    )
    assert "Not applied" not in here("export", out, "--marks", tmp_path / "again/m.csv")
    assert scores(out) == {"100": 19.5, "101": 18, "102": 18, "103": 19}


def test_a_mark_in_doubt_is_named_and_not_applied(tmp_path, out):
    graded_class(tmp_path, out, ["A", "B", "C", "D", "E", "F"])
    here("sheets", out)
    first = filled(out, tmp_path / "first.csv", {"A": "3", "B": "1", "C": "1", "D": "1", "E": "01. Mai", "F": "1"})
    second = filled(out, tmp_path / "second.csv", {"B": "2", "F": "1"})
    regrade(out, write(tmp_path / "late", {"name2_102_999_x.ipynb": solved(**{QUESTION: "C, anew"})}))
    mark_by_hand(out, "103", QUESTION, 0.5)
    said = here("export", out, "--marks", first, second)
    problems = [line for line in said.splitlines() if line.startswith("Not applied")]
    assert len(problems) == 5
    for words in (
        ("100's", "out of range"),
        ("101's", "disagree"),
        ("102's", "changed since"),
        ("103's", "the gradebook"),
        ("01. Mai",),
    ):
        assert any(all(word in line for word in words) for line in problems), words
    assert list(scores(out).values()) == [18, 18, 18, 18.5, 18, 19]

    assert "disagree" in here("export", out, "--marks", filled(out, tmp_path / "third.csv", {"F": "0"}))
    here("export", out, "--marks", filled(out, tmp_path / "first (1).csv", {"F": "2"}))
    assert scores(out)["105"] == 20

    typed = filled(out, out / "marking/marker-1.csv", {"A": "1"}).read_bytes()
    assert "4 answers" in here("sheets", out, "--split", 3)
    assert [len(table(path)) for path in sorted(out.glob("marking/*.csv"))] == [1, 1, 2]
    assert [path.read_bytes() for path in out.glob("marking/earlier-*/*")] == [typed]


def test_a_disagreement_is_remembered_and_a_correction_or_an_emptied_row_is_named(tmp_path, out):
    graded_class(tmp_path, out, ["A", "B"])
    here("sheets", out)
    here("export", out, "--marks", filled(out, tmp_path / "first.csv", {"A": "2", "B": "2"}))
    here("export", out, "--marks", filled(out, tmp_path / "second.csv", {"A": "0"}))
    here("export", out)
    assert results(out)["100"]["needs_look"] and "second.csv) gives 0" in results(out)["100"]["notes"][0]
    here("export", out, "--marks", filled(out, tmp_path / "second.csv", {"A": "2"}))
    assert not results(out)["100"]["needs_look"]

    said = here("export", out, "--marks", filled(out, tmp_path / "first (1).csv", {"A": "1"}))
    assert "taken as a correction" in said and "earlier mark of 2 still counts" in said
    assert scores(out) == {"100": 19, "101": 20}


def test_a_sheet_that_was_out_when_a_roster_renamed_its_students(tmp_path, out):
    regrade(out, write(tmp_path / "class", {"ann.ipynb": solved(**{QUESTION: "A"})}))
    here("sheets", out)
    regrade(out, "--roster", write(tmp_path, {"r.csv": "id,login\n1001,ann"}) / "r.csv")
    here("export", out, "--marks", filled(out, tmp_path / "m.csv", {"A": "2"}))
    assert scores(out) == {"1001": 20}


def test_the_report_groups_failures_in_words_and_honours_an_override(tmp_path):
    bodies = {
        "a": "return (",
        "b": "return ]",
        "c": "return nothing",
        "d": "while True: pass",
        "e": "return h @ W_out",
        "f": "return h @ W_out",
    }
    model = rubric_of(FORWARD.questions[0]).model.replace("*", "").replace("same", "very same", 1)
    files = {
        f"{name}.ipynb": solved(compute_logits=body, **({QUESTION: model} if name == "a" else {}))
        for name, body in bodies.items()
    }
    regrade(out := tmp_path / "out", write(tmp_path / "class", files), "--time-limit", 0.5)
    mark_by_hand(out, "f", "compute_logits", 2)
    here("export", out)
    report = (out / "report.html").read_text(encoding="utf-8")
    for group in (
        "2</b> × A syntax error",
        "1</b> × A crash",
        "1</b> × A time-out",
        "1</b> × Transposed w out: “You pair h",
    ):
        assert group in report
    assert "1 of 6 right" in report and "nearly the same as the model answer" in report


def test_formgraders_buttons_neither_run_code_nor_hand_out_the_model_answer(tmp_path, out):
    graded_class(tmp_path, out, ["A"])
    before = {path: path.read_bytes() for part in ("feedback", "autograded") for path in (out / part).rglob("*.*")}
    buttons = """
from nbgrader.apps import NbGrader, NbGraderAPI
app = NbGrader(); app.load_config_file()
api = NbGraderAPI(config=app.config)
name = "02_forward"
for done in api.autograde(name, "100"), api.generate_feedback(name), api.generate_assignment(name):
    print(done["success"], "cbow export" in done["error"])
print(*map(api.get_student("100").get, ("last_name", "first_name")))
"""
    assert (
        run(SCRIPTS / "python", "-c", buttons, cwd=out, env=ACTIVATED).stdout == "False True\n" * 3 + "Surname0 Given\n"
    )
    assert before == {
        path: path.read_bytes() for part in ("feedback", "autograded") for path in (out / part).rglob("*.*")
    }
