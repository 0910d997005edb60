"""Each claim that `check` makes is carried out on the student's own function, outside the search, and must hold."""

import ast
import difflib
import linecache
import random
import re
import traceback
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from answering import LABELLED, answer_source, labelled_answers
from support import COURSE, answers

from benchmarks.answers import function_in, run_cell
from checker.codec import decode
from checker.diagnosis import diagnose
from checker.key import visible_key
from checker.observe import observe
from checker.readings import bare, is_broken, leaves, same
from checker.rightness import is_right
from checker.search.fills import FILL_NAME, Filler
from checker.trying import try_answer
from checker.values.parts import parts
from checker.values.showing import shown

PASSING = ("repairs", "repairs_instead", "repairs_twice", "starts_repair", "first_of_two", "second_of_two")
ORDINALS = ("first", "second")


def wrong_answers(file):
    """Each wrong answer in a file of tests/answers, as its exercise and its source."""
    if file in LABELLED:
        return [(labelled.exercise, labelled.code) for labelled in labelled_answers(file) if labelled.faults]
    if file == "cbow_forward":
        return [(file, answer_source(file, wrong["body"])) for wrong in answers(file)["wrong"]]
    by_exercise = answers(file)
    return [(name, answer_source(name, body)) for name in by_exercise for body in by_exercise[name]["wrong"].values()]


FILES = (*LABELLED, "cbow_forward", "other_exercises")


class Student:
    """One answer, what `check` said of it, and the means to try that out."""

    def __init__(self, exercise, source):
        self.key = visible_key(exercise)
        self.source = source
        self.verdict, self.finding = diagnose(self.key, self.function())
        self.outcomes = observe(self.function(), self.key.task())
        self.said = " ".join(self.verdict.message.split())

    def function(self, then_run="", **variables):
        """The answer in a fresh notebook, after one more cell."""
        notebook = function_in(self.key.name, self.source).__globals__
        notebook.update(variables)
        return run_cell(then_run, notebook)[self.key.name]

    def right_cases(self, function):
        outcomes = observe(function, self.key.task())
        return {case for case, outcome in enumerate(outcomes) if is_right(self.key, case, outcome)}

    def lines_changed_by(self, proof):
        """The student's lines whose statements are changed, moved or dropped, or get a new neighbour."""
        before = statements(self.source)
        matcher = difflib.SequenceMatcher(None, *([text for text, _ in found] for found in (before, statements(proof))))
        changed = set()
        for action, start, end, _, _ in matcher.get_opcodes():
            if action != "equal":
                beside = 0 if action == "replace" else 1
                changed.update(line for _, lines in before[max(0, start - beside) : end + beside] for line in lines)
        return changed


def statements(source):
    """Each statement's first line with its depth, as Python would write it, and the lines that it is written on."""
    written = source.splitlines()
    found = []

    def visit(node, depth):
        if isinstance(node, ast.stmt):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
            lines = [line.strip() for line in written[first - 1 : max(last, node.lineno)]]
            found.append((f"{depth} {ast.unparse(node).splitlines()[0]}", lines))
        for child in ast.iter_child_nodes(node):
            visit(child, depth + 1)

    visit(ast.parse(source), 0)
    return found


def carry_out_pointer(student, pointer):
    key = student.key
    assert pointer.place.text in map(str.strip, student.source.splitlines())
    if pointer.claim in PASSING:
        assert try_answer(key, student.function(pointer.proof)).passed
        assert pointer.place.text in student.lines_changed_by(pointer.proof)
    elif pointer.claim == "helps":
        puts_more_right = student.right_cases(student.function(pointer.proof)) > student.right_cases(student.function())
        assert puts_more_right or pointer.proof in [mistake.proof for mistake in student.finding.uncovered]
        assert pointer.place.text in student.lines_changed_by(pointer.proof)
    elif pointer.claim == "goes_wrong":
        assert_right_once_filled(student, pointer.proof)
    elif pointer.claim == "seen":
        assert_seen(student, pointer)
    else:
        assert pointer.claim == "ends_repair" or (pointer.claim == "suspect" and "may lie" in student.said)


def assert_right_once_filled(student, proof):
    filler = Filler(student.key)
    function = student.function(proof, **{FILL_NAME: filler.fill})
    cases = iter(range(len(student.key.cases)))

    def filled(*arguments):
        filler.begin(next(cases))
        return function(*arguments)

    task = replace(student.key.task(), differentiate=(), delicate_case=None)
    assert all(is_right(student.key, case, outcome) for case, outcome in enumerate(observe(filled, task)))


def assert_seen(student, pointer):
    text, start, end = pointer.place
    outcomes = student.outcomes
    if pointer.kind == "crash":
        assert any(text in lines_in_traceback(student, case) for case in student.key.cases)
    elif pointer.kind == "global":
        assert text[start:end] in student.function().__globals__
    elif pointer.kind == "writes":
        assert any(outcome.changed for outcome in outcomes)
    elif pointer.kind == "not_finite":
        assert any(is_broken(bare(outcome.value)) for outcome in outcomes)
    else:
        assert pointer.kind == "forbidden" and any(outcome.calls for outcome in outcomes)


def lines_in_traceback(student, case):
    try:
        student.function()(*decode(case))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        spans = [(frame.filename, frame.lineno, getattr(frame, "end_lineno", None) or frame.lineno) for frame in frames]
        return [line.strip() for file, first, last in spans for line in linecache.getlines(file)[first - 1 : last]]
    return []


def carry_out_last_hint(student):
    """The lines that the hint says to take out and put in are all that the repair changes."""
    repair = student.finding.repair
    assert bool(repair) == (student.finding.pointers[0].claim in PASSING)
    if repair:
        lines = Counter(line.strip() for line in ast.unparse(ast.parse(student.source)).splitlines())
        lines.subtract(line[1:].strip() for line in repair if line.startswith("-"))
        assert min(lines.values()) >= 0
        lines.update(line[1:].strip() for line in repair if line.startswith("+"))
        assert all(lines[line.strip()] for line in student.finding.pointers[0].proof.splitlines() if line)


def carry_out_names(student):
    """A mistake's own wrong function gives what the answer gives, or what it gives once the other fault is mended."""
    key = student.key
    listed = [name for name in student.verdict.mistakes if name in key.advice]
    proofs = {mistake.name: mistake.proof for mistake in student.finding.uncovered} if student.finding else {}
    if len(listed) == 1 and not proofs:
        proofs = {listed[0]: ""}
    for mistake in COURSE.exercise(key.name).mistakes:
        if mistake.name in proofs:
            got = key.readings(observe(student.function(proofs[mistake.name]), key.task()))
            candidates = [key.readings(observe(wrong, key.task())) for wrong in mistake.forms]
            assert any(all(map(agree, got, readings)) for readings in candidates), mistake.name


def agree(got, wanted):
    return same(got, wanted) or (is_broken(got) and is_broken(wanted))


def carry_out_comparisons(student):
    """What is said of the failing case is true of the case that is shown."""
    key = student.key
    values = [block.text for block in student.verdict.blocks if block.style == "value" and block.label.endswith("=")]
    cases = [case for case, given in enumerate(key.cases) if values == [shown(value, 6, 1200) for value in given]]
    if not values:
        return
    outcome = student.outcomes[cases[0]]
    wanted = key.expected[cases[0]].value
    assert not is_right(key, cases[0], outcome)
    assert ("you raise:" in student.said) == bool(outcome.error)

    for got_shape, wanted_shape in re.findall(
        r"(?<!below: )Your result has shape (\(.*?\)), .*? (\(.*?\))", student.said
    ):
        pairs = [(outcome.value, wanted), *zip(parts(outcome.value), parts(wanted), strict=False)]
        shapes = [[str(tuple(value["shape"])) for value in pair] for pair in pairs if "shape" in pair[1]]
        assert [got_shape, wanted_shape] in shapes
    for ordinal, relation in re.findall(r"Your (\w+ )?result (?:\(.*?\) )?((?:is|has the) .*?)\.(?: |$)", student.said):
        pair = [outcome.value, wanted]
        if ordinal:
            pair = [parts(value)[ORDINALS.index(ordinal.strip())] for value in pair]
        assert holds(relation, *pair), relation


def holds(relation, got, wanted):
    """Whether a result is so related to the right one. A remark that states no relation holds."""
    ours, theirs = (leaves(bare(value)) for value in (got, wanted))
    close = partial(np.allclose, rtol=2e-3, atol=1e-5)
    ratio = re.fullmatch(r"is (\S+) times the right one", relation)
    offset = re.fullmatch(r"is off by (\S+) in every entry", relation)
    rows = re.fullmatch(r"is wrong only in \w+ (.*), counting from 0", relation)
    if ratio:
        return ratio[1] != "1" and close(ours, float(Fraction(ratio[1])) * np.array(theirs))
    if offset:
        return close(ours, np.array(theirs) + float(offset[1]))
    if rows:
        differing = [row for row, right in enumerate(wanted["data"]) if not same(got["data"][row], right)]
        return set(differing) <= set(map(int, re.findall(r"\d+", rows[1])))
    relations = {
        "is right": lambda: same(ours, theirs),
        "is wrong": lambda: got != wanted,
        "is minus the right one": lambda: close(ours, -np.array(theirs)),
        "is the transpose of the right one": lambda: close(np.array(got["data"]).T.ravel(), theirs),
        "has the right numbers in another shape": lambda: close(ours, theirs),
        "has the right numbers in another order": lambda: close(sorted(ours), sorted(theirs)),
        "has the right items in another order": lambda: sorted(map(repr, ours)) == sorted(map(repr, theirs)),
    }
    return relations.get(relation, lambda: True)()


def carry_out_every_claim(exercise, source):
    student = Student(exercise, source)
    print(source, student.verdict.message)  # pytest shows it on a failure
    assert len(student.verdict.lines) <= 2
    if student.finding:
        for pointer in student.finding.pointers:
            carry_out_pointer(student, pointer)
        carry_out_last_hint(student)
    carry_out_names(student)
    carry_out_comparisons(student)


EVERY_ANSWER = [
    pytest.param(*wrong, id=f"{file}-{number}") for file in FILES for number, wrong in enumerate(wrong_answers(file))
]


@pytest.mark.parametrize(("exercise", "source"), random.Random(0).sample(EVERY_ANSWER, 24))
def test_what_check_claims_of_a_sample_is_true(exercise, source):
    carry_out_every_claim(exercise, source)


@pytest.mark.full
@pytest.mark.parametrize(("exercise", "source"), EVERY_ANSWER)
def test_what_check_claims_of_every_answer_on_file_is_true(exercise, source):
    carry_out_every_claim(exercise, source)
