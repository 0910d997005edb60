"""Whole terms, played at random from a seed. After every step, the folder must agree with term_model.py."""

import io
import random
import shutil
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta

import pytest
from support import RIGHT, WRONG, file, here, pack, regrade, results, table, write
from term_model import AUTOMATIC_MARKS, DUE, STUDENTS, Attempt, Model
from terms import ZONES, adjust, answering, computer_in, fill_in, on_the_sheet, set_questions_maximum

from grader.cli import main

MAXIMA = (2, 6)


class Term:
    """An instructor with one graded folder. Each step is done to the folder, and to the model."""

    def __init__(self, home, out, course, seed):
        self.home = home
        self.out = out
        self.course = course
        self.draw = random.Random(seed)
        self.model = Model()
        self.place = "New York"
        self.attempts = self._attempts()
        self.sheet = None  # the last that was imported
        self.versions = defaultdict(list)  # of each file of the folder

    def _attempts(self):
        """Three for each student, at times near enough to midnight for a wrong zone to change a penalty."""
        times = [DUE + timedelta(days=day, hours=hour) for day in range(-2, 3) for hour in (-3, -1, 1, 3)]
        senders = STUDENTS * 3
        drawn = zip(senders, self.draw.sample(times, len(senders)), strict=True)
        return [
            Attempt(sender, time, automatic=self.draw.choice([AUTOMATIC_MARKS, 10]), answer=f"Answer {number}.")
            for number, (sender, time) in enumerate(drawn)
        ]

    def _name(self, attempt):
        return f"{attempt.answer.split()[-1]}ipynb"

    def begin(self):
        roster = file(self.home, "roster.csv", "\n".join(["id", *STUDENTS]))
        self.download("--roster", roster, "--due", "2027-01-31", "--late-penalty", 10)

    def download(self, *options):
        """Any few of the attempts, whether they are older than the last download's, or were in it."""
        attempts = self.draw.sample(self.attempts, 3)
        files = {}
        for attempt in attempts:
            folder = f"{attempt.sender}+02_forward+{attempt.time:%Y-%m-%d %H:%M:%S}.000000 UTC"
            right = attempt.automatic == AUTOMATIC_MARKS
            files[f"{folder}/{self._name(attempt)}"] = answering(attempt.answer, right=right)
        regrade(self.out, pack(self.home / "download.zip", files), *options)
        self.model.received.update(attempts)

    def forget(self):
        self._forget(self.model.received - self.model.forgotten)

    def undo(self):
        self._forget(self.model.forgotten, "--undo")

    def _forget(self, candidates, *options):
        if not candidates:
            return
        chosen = self.draw.choice([attempt for attempt in self.attempts if attempt in candidates])
        if self.draw.random() < 0.7:
            here("forget", self.out, chosen.sender, self._name(chosen), *options)
            self.model.forgotten ^= {chosen}
        else:
            here("forget", self.out, chosen.sender, *options)
            self.model.forgotten ^= {attempt for attempt in candidates if attempt.sender == chosen.sender}

    def regroup(self):
        size = self.draw.choice([0, 0, 2] if self.model.group else [2, 2, 3])
        self.model.group = tuple(self.draw.sample(STUDENTS, size))
        adjust(self.out, "\n".join(["student,group", *(f"{member},red" for member in self.model.group)]))

    def mark(self):
        """Give most of a new sheet's answers a mark."""
        rows = on_the_sheet(self.out)
        marks = {answer: self.draw.randint(0, self.model.maximum) for answer in rows if self.draw.random() < 0.8}
        if marks:
            self.sheet = fill_in(self.home / "marker-1.csv", rows.values(), marks)
            assert "Not applied" not in here("export", self.out, "--marks", self.sheet)
            self.model.marks |= {(answer, self.model.maximum): mark for answer, mark in marks.items()}

    def import_the_last_sheet_again(self):
        if self.sheet:
            here("export", self.out, "--marks", self.sheet)

    def change_the_lesson(self):
        (self.model.maximum,) = set(MAXIMA) - {self.model.maximum}
        set_questions_maximum(self.course, self.model.maximum)
        regrade(self.out)

    def change_the_rule(self):
        (self.model.rule,) = {"latest", "best"} - {self.model.rule}
        regrade(self.out, "--attempt", self.model.rule)

    def travel(self):
        self.place = self.draw.choice(sorted(ZONES.keys() - {self.place}))
        with computer_in(self.place):
            here("export", self.out)

    def roll_back(self):
        """Bring back an older version of one file. If that is refused, do as the refusal says."""
        changed = [path for path, versions in self.versions.items() if len(versions) > 1 and path.exists()]
        if not changed:
            return
        weights = [len(changed) if path.name in ("cbow.json", "gradebook.db") else 2 for path in changed]
        (path,) = self.draw.choices(changed, weights)
        path.write_bytes(self.draw.choice(self.versions[path][:-1]))

        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
            is_refused = main(["export", str(self.out)]) != 0
        if is_refused:
            (line,) = said.getvalue().splitlines()
            assert path.name in line
            path.unlink()
            regrade(self.out)

    def remember_the_files(self):
        for path in sorted(self.out.rglob("*")):
            if path.is_file() and [path.read_bytes()] != self.versions[path][-1:]:
                self.versions[path].append(path.read_bytes())

    def check(self):
        found = results(self.out)
        assert tuple(found) == STUDENTS
        unmarked = set()
        for student, result in found.items():
            attempt = self.model.counting(student)
            if attempt is None:
                assert (result["status"], result["score"]) == ("missing", None), student
                continue
            self._check_mark(attempt, result)
            assert self.model.must_be_flagged(student) <= result["needs_look"], result
            assert result["needs_look"] <= self.model.may_be_flagged(student), result
            if self.model.mark(attempt) is None:
                unmarked.add(attempt.answer)
        assert on_the_sheet(self.out).keys() == unmarked

    def _check_mark(self, attempt, result):
        """A mark is right, or somebody is told."""
        assert result["max_score"] == AUTOMATIC_MARKS + self.model.maximum
        is_marked = self.model.mark(attempt) is not None
        if is_marked or result["waiting"]:
            assert (result["score"], bool(result["waiting"])) == (self.model.worth(attempt), not is_marked), result
        else:
            assert result["needs_look"] and "still counts" in " ".join(result["notes"]), result


STEPS = [
    *[Term.download] * 4,
    *[Term.mark] * 5,
    *[Term.regroup] * 3,
    *[Term.forget, Term.undo, Term.roll_back, Term.change_the_lesson, Term.travel] * 2,
    Term.import_the_last_sheet_again,
    Term.change_the_rule,
]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A course of the instructor's own, and a folder that has the verdicts for each version of its lesson."""
    home = tmp_path_factory.mktemp("whole_terms")
    here("init", home / "course")
    work = write(home / "class", {"a.ipynb": RIGHT, "b.ipynb": WRONG})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CBOW_COURSE", str(home / "course"))
        for maximum in MAXIMA:
            set_questions_maximum(home / "course", maximum)
            regrade(home / "out", work)
        yield home


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(5, 60))])
def test_every_mark_is_right_or_somebody_is_told(tmp_path, prepared, seed):
    out = write(tmp_path / "out", {".cbow.lock": ""})
    for cache in ("judged", "keys"):
        shutil.copytree(prepared / "out" / cache, out / cache)
    set_questions_maximum(prepared / "course", MAXIMA[0])

    term = Term(tmp_path, out, prepared / "course", seed)
    for step in [Term.begin, *term.draw.sample(STEPS, len(STEPS))]:
        with computer_in(term.place):
            print(step.__name__)  # pytest shows these if the term fails
            step(term)
            term.check()
            term.remember_the_files()

    here("total", out, "--out", tmp_path / "term.csv")
    totals = {row["student"]: float(row["total"]) for row in table(tmp_path / "term.csv")}
    assert totals == {student: result["score"] or 0 for student, result in results(out).items()}
