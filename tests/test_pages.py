"""What the feedback, the report and the marking page show, as a student and a marker read them."""

import json
import re
import shutil
import textwrap

import importers
import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook
from playwright.sync_api import expect, sync_playwright
from support import (
    COURSE,
    RIGHT,
    WRONG,
    answers,
    cell,
    here,
    mark_by_hand,
    regrade,
    results,
    solved,
    with_cells,
    write,
)
from test_browser import CHROMIUM, QUIET

from grader.examples import filled_in

QUESTION = "what_the_bag_loses"
LONG = "\n\n".join(f"Paragraph {number}: the mean is the same in any order." for number in range(60))
LONG_NAME = "Maria de los Ángeles Fernández de Córdoba " * 3 + "W" * 90
MARKUP = re.compile(r"</?(code|pre|p|mark|b|span)>|&(#?\w+);|`[^`\n]+`")
STUDENTS_MARKUP = "<b>&amp;</b>"
SCREENS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 390, "height": 760}}
FIRST_LINE_IS_IN_SIGHT = """() => {
  const line = document.querySelector("[aria-current] .words > *");
  const box = line.getBoundingClientRect();
  return document.elementFromPoint(box.left + 5, box.top + 8) === line;
}"""
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


@pytest.fixture(scope="module")
def graded(tmp_path_factory, verdicts):
    """A class on Canvas, with marks that a person has changed, and with sheets."""
    folder = tmp_path_factory.mktemp("pages")
    out = folder / "out"
    for cache in ("judged", "keys"):
        shutil.copytree(verdicts / cache, out / cache)
    (out / ".cbow.lock").touch()
    raising = f"raise ValueError('{STUDENTS_MARKUP} `<i>`')"
    work = [RIGHT, WRONG, with_cells(raising, compute_logits="return None", cbow_forward=raising)]
    work += [solved(**{QUESTION: text}) for text in (LONG, "Order.", LONG.upper(), "Counts.", "The mean.", LONG * 2)]
    names = ["Li Wei", "Wei Li", LONG_NAME, *(f"Name {letter}" for letter in "abcdef")]
    rows = "".join(f"{name},{number},A,\n" for number, name in enumerate(names, start=10))
    write(
        folder, {"e.csv": f"Student,ID,Section,Lab (8)\nPoints Possible,,,20\n{rows}", "a.csv": "student,points\n10,1"}
    )
    files = {f"x_{number}_900_x.ipynb": notebook for number, notebook in enumerate(work, start=10)}
    regrade(out, write(folder / "class", files), "--roster", folder / "e.csv", "--adjustments", folder / "a.csv")
    here("sheets", out)

    mark_by_hand(out, "10", "cbow_forward", 9)
    mark_by_hand(out, "11", "cbow_forward", 5)
    with Gradebook(f"sqlite:///{out}/gradebook.db", "cbow") as book:
        book.find_grade("compute_logits", "02_forward", "02_forward", "10").extra_credit = 1.5
        book.db.commit()
    regrade(out, write(folder / "mended", {"x_11_901_x.ipynb": RIGHT}))
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").body


def our_words(path):
    """The text of a page, without its code."""
    body = parsed(path)
    for code in body.select("pre"):
        code.clear()
    return body.get_text()


def both_forms(out, student):
    """A student's page, and the notebook that Canvas gets, as text."""
    comments = importers.canvas_comments(out / "feedback.zip", {student: {"900": "x", "901": "x"}})
    cells = json.loads(comments[student][1])["cells"]
    return parsed(out / f"feedback/{student}/02_forward.html").get_text(), "\n".join(cell["source"] for cell in cells)


def test_our_markup_never_shows_and_a_students_stays_text(graded):
    for name in ("feedback/12/02_forward.html", "report.html"):
        body = parsed(graded / name)
        assert "return" in [code.text for code in body.select(".verdict p code")]
        assert STUDENTS_MARKUP in body.get_text() and not body.select("i, .verdict b")
        assert not MARKUP.search(our_words(graded / name).replace(STUDENTS_MARKUP, ""))


@pytest.mark.full
@pytest.mark.parametrize("name", ["cbow_forward", "other_exercises", "course", "development", "fresh", "held_out"])
def test_no_wrong_answer_gets_markup_as_text(tmp_path, name):
    files = {f"s{number}.ipynb": notebook for number, notebook in enumerate(wrong_notebooks(answers(name)))}
    regrade(tmp_path / "out", write(tmp_path / "class", files))
    pages = [tmp_path / "out/report.html", *(tmp_path / "out").glob("feedback/*/*.html")]
    assert len(pages) > len(files) > 20
    assert sum(bool(parsed(page).select(".failed")) for page in pages) > len(files) / 2
    assert {str(page): MARKUP.findall(our_words(page)) for page in pages if MARKUP.search(our_words(page))} == {}


def wrong_notebooks(on_file):
    """A notebook for each wrong answer, in any of the three forms that tests/answers has."""
    lesson_of = {}
    for lesson in COURSE.lessons.values():
        lesson_of |= dict.fromkeys(lesson.exercises, lesson)
    for answer in on_file.pop("answer", []):
        if not answer["right"]:
            yield with_only(lesson_of[answer["exercise"]], answer["exercise"], answer["code"])
    for answer in on_file.pop("wrong", []):
        yield solved(cbow_forward=answer["body"])
    for exercise in on_file.keys() & lesson_of.keys():
        for body in on_file[exercise].get("wrong", {}).values():
            head = f"def {exercise}({', '.join(COURSE.hidden_key(exercise).parameters)}):"
            yield with_only(lesson_of[exercise], exercise, f"{head}\n{textwrap.indent(body, '    ')}")


def with_only(lesson, exercise, code):
    """The lesson, solved, with this code in place of the cell that defines the exercise."""
    notebook = filled_in(lesson)
    for index, old in enumerate(notebook["cells"]):
        if old["cell_type"] == "code" and f"def {exercise}(" in old["source"]:
            notebook["cells"][index] = cell(f"import math\nfrom collections import Counter\n{code}")
    return notebook


def test_a_marker_and_the_student_see_every_word_of_an_answer(tmp_path, out):
    swallowed = [
        "```the order is lost\n```",
        "|a|b|\n|-|-|\n|P(w|c)|lost|",
        "In $50% lost$ cases",
        r"$\text{a <b lost> c}$",
        r"$\textbf{x<lost}$ z",
        r"$\phantom{\text{lost}}$",
    ]
    sums = "2*3*4, (a+b)*V*(c), x**2+y**2, $5 and $6"
    ordinary = f"*So* **far**: {sums}\n\n1. $50\\% < h$\n\n```python\nh = 1\n```\n\n|a|\n|-|\n|b|"
    files = {f"s{number}.ipynb": solved(**{QUESTION: text}) for number, text in enumerate([ordinary, *swallowed])}
    regrade(out, write(tmp_path / "class", files))
    here("sheets", out)
    sheet = parsed(out / "marking/marker-1.html")
    assert not sheet.select("mphantom")
    assert sum("lost" in answer.get_text() for answer in sheet.select("article .words")) == len(swallowed)
    assert "P(w|c)|lost" in parsed(out / "feedback/s2/02_forward.html").get_text()
    answer = parsed(out / "feedback/s0/02_forward.html").select(".words")[-1]
    assert [len(answer.select(tag)) for tag in ("li math", "pre code", "td", "em", "strong")] == [1] * 5
    assert sums in answer.get_text()


def test_a_mark_by_hand_on_code_that_was_then_mended_is_explained(graded):
    assert results(graded)["11"]["exercises"]["cbow_forward"]["score"] == 5
    for text in both_forms(graded, "11"):
        assert "by hand, to 5, for an earlier version of your code" in text
        assert "Your present code earns 8 from the checks." in text


def test_each_mark_above_its_maximum_is_explained(graded):
    for text in both_forms(graded, "10"):
        assert "21.5 out of 20" in text
        assert (
            "above the maximum, because it includes 1.5 of extra credit for compute_logits, "
            "and a mark by hand of 9 out of 8 for cbow_forward, and an adjustment of +1."
        ) in text
        assert "This mark includes +1.5 of extra credit" in text and "gave 9, which is more than the 8" in text
    assert not any("maximum" in text or "by hand" in text for text in both_forms(graded, "13"))


def test_namesakes_have_their_ids_wherever_the_report_names_them(graded):
    names = {link.text for link in parsed(graded / "report.html").select("a")}
    assert {name for name in names if "Wei" in name} == {"Li Wei (10)", "Wei Li (11)"}
    assert "Name a" in names


@needs_chromium
@pytest.mark.parametrize("screen", SCREENS)
def test_a_long_name_leaves_the_marks_in_sight(graded, browser, screen):
    page = browser.new_page(viewport=SCREENS[screen])
    for name in ("feedback/12/02_forward.html", "report.html"):
        page.goto((graded / name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["width"]
    column = page.locator(".students th").last if screen == "desktop" else page.locator(".students th").nth(1)
    box = column.bounding_box()
    assert box["x"] + box["width"] <= SCREENS[screen]["width"]


@needs_chromium
@pytest.mark.parametrize("screen", SCREENS)
def test_the_next_answer_is_shown_from_its_first_line(graded, browser, screen):
    page = browser.new_page(viewport=SCREENS[screen])
    page.goto((graded / "marking/marker-1.html").as_uri())
    for key in ["Enter"] * 5 + ["ArrowLeft"] * 4:
        page.locator("[aria-current] .words > *").last.scroll_into_view_if_needed()
        page.keyboard.press(key)
        assert page.evaluate(FIRST_LINE_IS_IN_SIGHT), key
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.reload()
    assert page.evaluate(FIRST_LINE_IS_IN_SIGHT)


@needs_chromium
def test_the_keys_mark_an_answer_that_is_in_sight_beside_its_own_rubric(tmp_path, out, browser):
    work = {
        "ann/1.ipynb": filled_in(COURSE.lesson("01"), {"zipf_consequences": LONG}),
        "ann/2.ipynb": solved(**{QUESTION: "Order."}),
        "bo/2.ipynb": solved(**{QUESTION: "Counts."}),
    }
    regrade(out, write(tmp_path / "class", work), "--lesson", 1, "--lesson", 2)
    here("sheets", out)
    page = browser.new_page(viewport=SCREENS["desktop"])
    page.goto((out / "marking/marker-1.html").as_uri())
    first_rubric, second_rubric = page.locator(".rubric").all()
    page.keyboard.press("Enter")
    expect(second_rubric).to_be_in_viewport(ratio=1)
    expect(first_rubric).not_to_be_in_viewport()

    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("1")
    assert page.evaluate(FIRST_LINE_IS_IN_SIGHT)
    first_rubric.locator("button").first.click()
    assert page.evaluate(FIRST_LINE_IS_IN_SIGHT)


@needs_chromium
def test_the_later_of_two_saves_from_the_page_counts_whatever_they_are_called(tmp_path, graded, browser):
    out = shutil.copytree(graded, tmp_path / "out")
    page = browser.new_page()
    page.goto((out / "marking/marker-1.html").as_uri())
    for keys, name in (("1cVague", "marker-1 (1).csv"), ("2cClear", "marker-1.csv")):
        page.keyboard.type(keys)
        page.keyboard.press("Escape")
        with page.expect_download() as download:
            page.keyboard.press("s")
        download.value.save_as(tmp_path / name)
    here("export", out, "--marks", *tmp_path.glob("marker-*.csv"))
    marks = [result["questions"][QUESTION] for result in results(out).values()]
    assert [(mark["score"], mark["comment"]) for mark in marks if mark["comment"]] == [(2, "Clear")]
