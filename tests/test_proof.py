"""`cbow build` refuses an exercise whose marks could not be trusted, in one line that names it."""

import json

import pytest
from own_courses import verdict_on, write_course
from support import cbow, here, write

NUMBERS = "lambda draw: [(draw.random.randint(2, 99),) for _ in range(4)]"
WORDS = "lambda draw: [(draw.words('abcdefgh'),) for _ in range(3)]"


def exercise(body, *, cases=NUMBERS, values="", rules="", settings=""):
    criteria = f"[Values('it', 1, {cases}, {values}), {rules}]"
    return f"def work(x):\n    {body}\nWORK = Exercise(work, {criteria}, {settings})\n"


def built(folder, monkeypatch, source, *flags, code=0, setup="import random"):
    monkeypatch.chdir(write_course(folder, source, ["work"], setup=f"{setup}\n"))
    return here("build", *flags, code=code)


REFUSALS = {
    "an object": (exercise("return object()"), "returns an object, which cannot be judged"),
    "a function for an argument": (exercise("return x(1)", cases="lambda draw: [(lambda n: n,)]"), "has a function"),
    "a reference that raises": (exercise("return x / 0"), "ZeroDivisionError"),
    "a case without its comma": (exercise("return len(x)", cases="lambda draw: [([7])]"), "cases, work(7)"),
    "a random reference": (exercise("return x + random.random()"), "If it is random"),
    "the order of a set": (exercise("return list(set(x))", cases=WORDS), "order of a set"),
    "no result": (exercise("x.sort()", cases=WORDS), "returns None would pass"),
    "a constant": (exercise("return x > 0"), "always returns the same"),
    "fixed cases": (exercise("return x + 1", cases="lambda draw: [(1,), (2,)]"), "a table of the visible results"),
    "unseeded cases": (
        exercise("return x + 1", cases="lambda draw: [(random.Random().random(),), (2,)]"),
        "differ each time",
    ),
    "a case that is no tuple": (exercise("return x", cases="lambda draw: [1, 2]"), "write (x,)"),
    "cases that raise": (exercise("return x", cases="lambda draw: draw.dice(3)"), "cannot be drawn"),
    "cases as a list": (exercise("return x", cases="[(1,)]"), "must be a function of `draw`"),
    "what an argument loses": (
        exercise("return type(x).__name__, len(x)", cases="lambda d: [(range(d.random.randint(0, 99)),), ([],)]"),
        "cannot hold all that work uses of its arguments (range)",
    ),
    "a missing part": (exercise("return x, 1, 2", values="part=3"), "has no part 3"),
    "a part of a number": (exercise("return x", values="part='a'"), "has no part 'a'"),
    "a changed argument": (exercise("return x.pop()", cases=WORDS, rules="unchanged()"), "changes its arguments"),
    "a mistake that passes": (
        exercise("return x + 1", settings="mistakes=[Mistake('same', 'No.', lambda x: abs(x) + 1)]"),
        "tells same from a right answer",
    ),
    "a mistake outside the part": (
        exercise("return x, 1", values="part=0", settings="mistakes=[Mistake('other', 'No.', lambda x: (x, 2))]"),
        "tells other from a right answer",
    ),
    "a harmless mistake that costs nothing": (
        exercise("return x", settings="mistakes=[Mistake('less', 'No.', lambda x: x - 1, harmless=True)]"),
        "less would earn full marks",
    ),
    "a tolerance that passes anything": (exercise("return x", settings="tolerance=1"), "`tolerance` is a share"),
    "a predicate as code": (exercise("return x", values="predicate=bool"), "a key holds no code"),
    "an unknown predicate": (exercise("return x", values="predicate='odd'"), "No Predicate is called 'odd'"),
    "calls without a predicate": (exercise("return x", values="calls=9"), "needs a `predicate`"),
    "too much to report": (exercise("return ['a' * 40_000] * (x // 50 + 20)"), "too much to grade"),
    "a class without a script": (
        f"class work:\n    pass\nWORK = Exercise(work, [Values('it', 1, {NUMBERS})])",
        "must be a `Script`",
    ),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_the_build_refuses(fault, tmp_path, monkeypatch):
    source, said = REFUSALS[fault]
    (line,) = built(tmp_path, monkeypatch, source, code=2).splitlines()
    assert said in line and "work" in line
    assert not (tmp_path / "notebooks").exists()


def test_a_lesson_that_does_not_import_the_kit_is_refused(tmp_path):
    kit = "from pathlib import Path\nfrom checker.registry import *\nregister(Kit('ownkit', Path(__file__).parent))"
    write_course(tmp_path, exercise("return x + 1"), ["work"])
    write(tmp_path, {"course.toml": 'id = "own"\ntitle = "Own"\nkit = "ownkit"', "ownkit/__init__.py": kit})
    assert (
        "01_own imports from checker, and the course's keys are in ownkit" in cbow("build", cwd=tmp_path, code=2).stderr
    )


def test_too_few_values_are_told_as_that():
    assert "You return 2 values, and 3 are asked for" in " ".join(verdict_on((1, 2), (1, 2, 3), part=0).message.split())


def test_results_that_cannot_be_held_are_not_taken_for_a_constant(tmp_path, monkeypatch):
    from checker import check

    built(tmp_path, monkeypatch, exercise("return x + 1"))

    def work(x):
        return lambda: x

    verdict = check(work)
    assert (verdict.share, verdict.mistakes) == (0, ())


def test_a_sorted_set_builds_and_so_do_cases_from_a_librarys_own_random_numbers(tmp_path, monkeypatch):
    cases = "lambda draw: [(random.sample('abcdefgh', 4),) for _ in range(3)]"
    built(tmp_path, monkeypatch, exercise("return sorted(set(x))", cases=cases))
    assert here("build", "--check") == "Everything is up to date.\n"


def test_a_number_that_counts_as_zero_is_pointed_out_until_the_author_decides(tmp_path, monkeypatch):
    said = built(tmp_path, monkeypatch, exercise("return 0.5 * x, 1e-30"))
    assert "work returns a number of size 1e-30, which counts as 0" in said
    decided = exercise("return 0.5 * x, 1e-30", settings="absolute_tolerance=0")
    assert "counts as 0" not in built(tmp_path, monkeypatch, decided)


@pytest.mark.parametrize(("before", "after"), [("x * 1e-12", "x * 2e-12"), ("x % 2", "x % 2 == 1")])
def test_a_key_is_stale_after_any_change_that_the_judge_would_see(tmp_path, monkeypatch, before, after):
    built(tmp_path, monkeypatch, exercise(f"return {before}"))
    assert "work.json" in built(tmp_path, monkeypatch, exercise(f"return {after}"), "--check", code=1)


def test_an_old_key_that_held_nothing_of_its_results_passes_nobody(tmp_path, monkeypatch):
    from checker import check

    built(tmp_path, monkeypatch, exercise("return {x}"))
    path = tmp_path / "checker/keys/work.json"
    key = json.loads(path.read_bytes())
    key["expected"] = [{"value": {"type": "other", "name": "a set"}} for _ in key["expected"]]
    path.write_text(json.dumps(key))

    def work(x):
        return set()

    assert not check(work).share
    assert "work.json" in here("build", "--check", code=1)


def test_strength_mutates_a_class_and_the_methods_of_a_dataclass(tmp_path, monkeypatch):
    source = """
@dataclass
class work:
    total: int
    def add(self, n):
        self.total += abs(n)
def scripts(draw):
    return [Script(start).call("add", draw.random.randint(1, 99)).read("total") for start in (1, 2)]
WORK = Exercise(work, [Values("it", 1, scripts)])
"""
    said = built(tmp_path, monkeypatch, source, "--strength", setup="from dataclasses import dataclass")
    assert "+ self.total += n" in said


WEAK = """
def work(x):
    if x >= 100:
        return 100
    return abs(x) * 2
WORK = Exercise(work, [Values('it', 1, lambda draw: [(draw.random.randint(1, 40),), (150,), %s])])
"""


def test_strength_lists_the_mutants_that_pass_until_they_have_cases(tmp_path, monkeypatch):
    said = built(tmp_path, monkeypatch, WEAK % "", "--strength")
    assert "exercises/own.py:" in said
    assert "+ if x > 100:" in said and "+ return x * 2" in said
    assert "where `x` has the other sign, such as work(-" in said
    said = built(tmp_path, monkeypatch, WEAK % "(100,), (99,), (-7,), (0,)", "--strength", "work")
    assert "+ if x > 100:" not in said and "+ return x * 2" not in said
    assert len(here("build", "--strength", "--verbose").splitlines()) > len(said.splitlines())
    assert "defines the exercise nothing" in here("build", "--strength", "nothing", code=2)
