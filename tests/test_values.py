"""Equal results pass and unequal ones fail, whatever their kind. Arguments arrive as the author wrote them."""

import copy
import dataclasses
import enum
import math
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import mpmath
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from own_courses import verdict_on

from checker.trying import try_answer
from grader.authoring import Exercise, Values, returns, unchanged
from grader.course.keys import make_key
from grader.errors import UsageError
from grader.publish.proof import as_students_have_it


@dataclasses.dataclass(frozen=True)
class Point:
    x: object
    y: object = 0

    def doubled(self):
        return 2 * self.x


@dataclasses.dataclass(frozen=True)
class Vector:
    x: object
    y: object = 0


Stats = namedtuple("Stats", "mean spread")
Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")

# Python's `==` is the oracle. So floats lie far apart, and never equal an integer; and there are no booleans beside
# 0 and 1, and no tuples beside lists.
SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(min_value=2),
    st.integers(0, 3).map(lambda n: 10**400 + n),
    st.integers(-100, 100).map(lambda n: n + 0.5),
    st.integers(1, 9).map(lambda n: complex(1, n)),
    st.text(max_size=3),
    st.text("ab", max_size=2).map(lambda end: "x" * 300 + end),
    st.binary(max_size=2),
    st.integers(0, 9).map(lambda n: Fraction(3 * n + 1, 3)),
    st.integers(0, 9).map(lambda n: Decimal(f"{n}.1")),
    st.dates(),
    st.datetimes(),
    st.timedeltas(),
    st.sampled_from(Colour),
)
KEYS = st.recursive(SCALARS, lambda inner: st.frozensets(inner, max_size=2) | st.builds(Point, inner), max_leaves=3)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.sets(KEYS, max_size=3),
        st.dictionaries(KEYS, inner, max_size=3),
        st.builds(Point, inner, inner),
        st.builds(Vector, inner),
    ),
    max_leaves=8,
)


@st.composite
def near(draw, value):
    """A value that is changed, wrapped or unwrapped in one place. It may still be equal."""
    if isinstance(value, list | dict) and value and draw(st.booleans()):
        place = draw(st.sampled_from(range(len(value)) if isinstance(value, list) else list(value)))
        changed = copy.copy(value)
        changed[place] = draw(near(value[place]))
        return changed
    if isinstance(value, Point) and draw(st.booleans()):
        return draw(st.sampled_from([Point(value.y, value.x), Vector(value.x, value.y), Point(draw(near(value.x)))]))
    others = [[value], str(value), draw(SCALARS)]
    if isinstance(value, list | set | dict):
        items = list(value.items() if isinstance(value, dict) else value)
        others += [items, items[::-1], items[1:], *items[:1], dict(items[::-1]) if isinstance(value, dict) else {}]
    return draw(st.sampled_from(others))


@settings(max_examples=300)
@given(st.data(), VALUES)
def test_equal_values_pass_and_unequal_ones_fail(data, wanted):
    assert verdict_on(copy.deepcopy(wanted), wanted, returns("it")).passed
    got = data.draw(near(wanted))
    assert verdict_on(got, wanted).passed == (got == wanted)


def received(argument):
    """What an answer is given for an argument, by way of a stored key."""
    given_to_it = []

    def take(value):
        given_to_it.append(value)

    key = make_key(Exercise(take, [Values("it", 1, lambda draw: [(argument,)]), unchanged()]))
    assert try_answer(as_students_have_it(key), take).passed
    return given_to_it[-1]


@settings(max_examples=100)
@given(VALUES)
def test_an_argument_arrives_equal_and_of_its_type(argument):
    arrived = received(argument)
    assert (arrived, type(arrived)) == (argument, type(argument))


def nested(depth, core):
    return [nested(depth - 1, core)] if depth else core


def but(array, place, value):
    changed = copy.deepcopy(array)
    changed[place] = value
    return changed


FLOATS = np.random.default_rng(0).normal(size=(300, 300))
INTEGERS = np.arange(20_000) + 2**60
WORDS = np.array([f"w{n}" for n in range(6000)])
TABLE = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "x": [0.5, np.nan, 1e-12],
        "word": ["a", None, "c"],
        "size": pd.Categorical(["S", "L", "S"], categories=["S", "M", "L"], ordered=True),
        "day": pd.date_range("2027-01-01", periods=3, tz="Europe/Paris"),
        "count": pd.array([2**60, None, 1], dtype="Int64"),
    },
    index=pd.Index(["p", "q", "r"], name="id"),
)
LONG_TABLE = pd.DataFrame({"x": FLOATS.ravel()[:6000], "word": WORDS, "day": pd.date_range("2001", periods=6000)})

# The right result, one that must pass, and then those that must fail.
KINDS = {
    "set": ({1, 2}, frozenset([2, 1]), set(), [1, 2], {1, 2, 3}),
    "set of floats": ({1.0, 2.5, 10.0}, {1 - 1e-12, 2.5, 10 - 1e-12}, {1.0, 2.5, 10.1}),
    "boolean": (True, np.True_, 1, 1.0, [True], "True", False),
    "integer": (10**20, 1e20, 10**20 + 1, 1.000000001e20, [10**20]),
    "integer for a float": (10**20 + 1, 10**20 + 1, 1e20),
    "huge integer": (10**5000, 10**5000, 10**5000 + 1, math.inf),
    "tiny": (1e-12, 1e-12 + 1e-22, 0, 0.0, 2e-12, -1e-12),
    "tiny beside large": ({"mean": 5.0, "p": 1e-12}, {"p": 1e-12, "mean": 5}, {"mean": 5.0, "p": 0.0}),
    "zero": ([1.0, 0.0], [1.0, 1e-16], [1.0, 1e-4]),
    "rounding error": ([1.0, 0.1 + 0.2 - 0.3], [1.0, 0.0], [1.0, 1e-4]),
    "huge": ([1e300, 0.5], [1e300 * (1 + 1e-9), 0.5], [1.1e300, 0.5], [math.inf, 0.5], [1e300, 0.6]),
    "nan": ([math.nan, math.inf], [math.nan, math.inf], [0.0, math.inf], [math.nan, -math.inf], [None, math.inf]),
    "complex": (1 + 2j, np.complex128(1 + 2j + 1e-12), 1 - 2j, 1.0, [1.0, 2.0]),
    "fraction": (Fraction(1, 3), Fraction(2, 6), 1 / 3, Fraction(333333333, 10**9)),
    "more digits": (0.1, mpmath.fdiv(1, 10, dps=40), mpmath.fdiv(1, 11, dps=40)),
    "decimal": (Decimal("0.10"), Decimal("0.1"), 0.1, Decimal("0.1000000001"), Decimal("sNaN")),
    "bytes": (b"ab", bytearray(b"ab"), "ab", b"ac", [97, 98]),
    "date": (date(2027, 1, 2), np.datetime64("2027-01-02"), "2027-01-02", datetime(2027, 1, 2)),
    "moment": (
        datetime(2027, 1, 1, 1, tzinfo=ZoneInfo("Europe/Paris")),
        pd.Timestamp("2027-01-01", tz="UTC"),
        datetime(2027, 1, 1),
        datetime(2027, 1, 1, 1, tzinfo=timezone.utc),
    ),
    "enum": (Colour.RED, Colour(1), 1, "RED", Colour.GREEN, Level.LOW),
    "named tuple": (Stats(1, 2), (1, 2), Stats(2, 1), namedtuple("Stats", "spread mean")(1, 2)),
    "ordered": (OrderedDict(a=1, b=2), {"b": 2, "a": 1}, OrderedDict(b=2, a=1)),
    "keys": ({1: "a", (2, 3): "b"}, {(2, 3): "b", 1.0: "a"}, {"1": "a", (2, 3): "b"}, [[1, "a"], [(2, 3), "b"]]),
    "generator": ([0, 1], (n for n in range(2)), iter(int, 1), {0, 1}, {0: 0, 1: 1}),
    "long string": ("x" * 10**5, "x" * 10**5, "x" * 10**5 + "y", "x" * (10**5 - 1) + "y"),
    "long list": (list(range(30_000)), range(30_000), but(list(range(30_000)), 29_998, 0)),
    "deep": (nested(60, 1), nested(60, 1), nested(60, 2), nested(59, 1), nested(99, 1)),
    "shape": (np.ones((2, 1)), [[1], [1]], np.ones(2), np.ones((1, 2))),
    "mask": (np.array([True, False]), [True, False], np.array([1, 0])),
    "half precision": (np.array([1.001]), np.float32([1.001]), np.float16([1.001])),
    "complex array": (np.array([1j, 2]), torch.tensor([1j, 2]), np.array([-1j, 2]), np.array([0, 2])),
    "strings": (np.array(["a", "bc"]), np.array(["a", "bc"], dtype=object), np.array(["a", "b"])),
    "objects": (np.array([{1}, None]), [{1}, None], np.array([{2}, None])),
    "wide integers": (np.array([2**60 + 1]), [2**60 + 1], np.array([2**60]), np.array([2.0**60])),
    "large": (
        FLOATS,
        FLOATS * (1 + 9e-7),
        but(FLOATS, (7, 9), FLOATS[7, 9] * 1.00001),
        FLOATS.T,
        -FLOATS,
        FLOATS.ravel(),
    ),
    "large, as a list": (FLOATS, FLOATS.tolist(), but(FLOATS, (0, 0), np.nan).tolist(), None),
    "large with zeros": (np.eye(100), np.eye(100) - 1e-15, but(np.eye(100), (0, 1), 1e-4)),
    "large tensor": (
        torch.tensor(FLOATS, dtype=torch.float32),
        torch.tensor(FLOATS, dtype=torch.float32) + 1e-6,
        torch.tensor(but(FLOATS, (7, 9), FLOATS[7, 9] + 0.01), dtype=torch.float32),
    ),
    "large complex": (np.fft.fft(FLOATS), np.fft.fft(FLOATS) * (1 + 1e-9), np.fft.ifft(FLOATS), FLOATS),
    "large integers": (INTEGERS, INTEGERS.astype(np.uint64), but(INTEGERS, 5, 2**60 + 4), INTEGERS.astype(float)),
    "large strings": (WORDS, WORDS.tolist(), but(WORDS, 5, "w")),
    "large in a dict": ({"a": FLOATS, "b": -FLOATS}, {"b": -FLOATS, "a": FLOATS}, {"b": FLOATS, "a": -FLOATS}),
    "series": (TABLE.n, TABLE.n.astype(float).rename("m"), TABLE.n.reset_index(drop=True), TABLE.n[::-1], [1, 2, 3]),
    "table": (
        TABLE,
        TABLE.astype({"size": object, "n": float}),
        TABLE.fillna({"x": 0}),
        TABLE.assign(x=[0.5, np.nan, 0]),
        TABLE.assign(count=TABLE["count"] + 1),
        TABLE.assign(day=TABLE.day + pd.Timedelta(1, "s")),
        TABLE.rename(columns={"n": "m"}),
        TABLE.iloc[:, ::-1],
        TABLE.iloc[:2],
        TABLE.iloc[:, :2],
        pd.DataFrame(),
    ),
    "long table": (
        LONG_TABLE,
        LONG_TABLE.assign(x=LONG_TABLE.x * (1 + 1e-9)).astype({"word": "category"}),
        LONG_TABLE.assign(word=but(WORDS, 5, "w")),
        LONG_TABLE.assign(x=but(LONG_TABLE.x, 5, 0)),
        LONG_TABLE.set_axis(range(1, 6001)),
    ),
    "bins": (pd.cut([1, 5], 2), pd.cut([1, 5], 2), pd.cut([1, 6], 2)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_result_is_judged_rightly(kind):
    wanted, right, *wrong = KINDS[kind]
    verdict = verdict_on(right, wanted)
    assert verdict.passed and not verdict.doubt, verdict.message
    for number, got in enumerate([*wrong, object()]):
        verdict = verdict_on(got, wanted)
        assert verdict.share == 0, number
        assert len(verdict.message) < 3000


@pytest.mark.parametrize("size", [3, 6000])
def test_the_author_sets_the_tolerance(size):
    wanted = np.geomspace(1e-6, 1e6, size)
    assert verdict_on(wanted * 1.009, wanted, tolerance=0.01).passed
    assert not verdict_on(but(wanted, 0, 1.04e-6), wanted, tolerance=0.01).passed
    assert not verdict_on(wanted * (1 + 1e-8), wanted, tolerance=1e-10).passed
    assert not verdict_on(wanted.astype(np.float32), wanted, tolerance=1e-10).passed
    assert verdict_on(wanted + 0.009, wanted, absolute_tolerance=0.01).passed
    assert not verdict_on(wanted + 0.04, wanted, absolute_tolerance=0.01).passed
    with_a_speck = but(wanted, 0, 1e-30)
    assert not verdict_on(but(wanted, 0, 0), with_a_speck, absolute_tolerance=0).passed


def test_each_case_has_a_tolerance_that_suits_its_own_numbers():
    def double(x):
        return 2 * x

    key = make_key(Exercise(double, [Values("it", 1, lambda draw: [(1e-20,), (1.0,), (1e20,)])]))
    assert try_answer(key, lambda x: x + x).passed
    assert not try_answer(key, lambda x: round(2 * x, 15)).passed


@pytest.mark.parametrize("size", [3, 6000])
def test_marks_that_may_be_lost_to_rounding_are_flagged(size):
    wanted = but(np.ones(size), 0, 3e-11)
    assert "may come of rounding" in verdict_on(but(wanted, 0, -1e-11), wanted).doubt
    assert not verdict_on(but(wanted, 0, 0.5), wanted).doubt


@pytest.mark.parametrize(
    ("wanted", "got", "mistake"),
    [
        ((1, 2), [1, 2], "wrong_type"),
        (3, 3.0, "wrong_type"),
        (1, True, "wrong_type"),
        ({"a": [1.5]}, {"a": np.array([1.5])}, "wrong_type"),
        (Stats(1, 2), (1, 2), "wrong_type"),
        (np.ones((2, 1)), np.ones(2), "wrong_shape"),
        ([np.ones(2)], [np.ones(2, dtype=int)], "wrong_dtype"),
        (TABLE, TABLE.astype({"n": float}), "wrong_dtype"),
        (TABLE, TABLE.assign(size=TABLE["size"].cat.as_unordered()), "wrong_dtype"),
        (TABLE, TABLE.rename_axis(None), "wrong_name"),
        (TABLE.n, TABLE.n.rename("m"), "wrong_name"),
    ],
)
def test_returns_judges_the_form_of_right_values(wanted, got, mistake):
    verdict = verdict_on(got, wanted, returns("it"))
    assert (verdict.share, verdict.mistakes) == (0.5, (mistake,))
    assert "torch" not in verdict.message and "tensor" not in verdict.message


@pytest.mark.parametrize(
    ("wanted", "part", "right", "wrong"),
    [
        ((1, 2, 3), 2, (0, 0, 3), [(1, 2, 0), (3,), 3, (1, 2, 3, 4)]),
        ((1, 2, 3), -1, [0, 0, 3], [(3, 2, 1)]),
        ({"a": 1, "b": 2}, "b", {"b": 2}, [{"a": 2}, [1, 2], {"b": 1}]),
        ({0: "a", 1: "b"}, 0, {0: "a"}, [{0: "b"}, ["a", "b"]]),
        (Point(1, 2), "y", Point(0, 2), [Point(2, 1), (1, 2)]),
        (Stats(1, 2), "spread", (0, 2), [Stats(2, 1)]),
        (TABLE, "n", TABLE[["n"]], [TABLE[["x"]], TABLE.reset_index(), TABLE.assign(n=0)]),
        ((FLOATS, 1), 0, (FLOATS, 2), [(FLOATS * 2, 1)]),
    ],
)
def test_any_part_can_count_alone(wanted, part, right, wrong):
    assert verdict_on(right, wanted, part=part).passed
    assert not any(verdict_on(got, wanted, part=part).share for got in [*wrong, None, set()])


def test_any_order_pairs_items_off_within_the_tolerance():
    def passes(got, wanted):
        return verdict_on(got, wanted, reading="any_order").passed

    assert passes([10 - 1e-12, 2.0, 1 - 1e-12], [1.0, 2.0, 10.0])
    assert passes([(1 - 1e-12, "b"), (1.0, "a")], [(1.0, "b"), (1 - 1e-12, "a")])
    assert not passes([1, 1, 2], [1, 2, 2]) and not passes([[1], 2], [1, 2])
    assert verdict_on(["a", 1], [1, "a"], returns("a list"), reading="any_order").passed
    assert passes(TABLE[::-1], TABLE) and not passes(TABLE.set_axis(["r", "q", "p"]), TABLE)
    assert passes(LONG_TABLE[::-1].reset_index(drop=True), LONG_TABLE)


@pytest.mark.parametrize(
    "argument",
    [
        (1, [2.0, True]),
        Counter("aab"),
        OrderedDict(b=1, a=2),
        defaultdict(list, a=[1]),
        deque([1], maxlen=3),
        Stats(1, 2),
        Level.HIGH,
        [math.nan, math.inf, -0.0],
        bytearray(b"a"),
        timedelta(days=-1, microseconds=1),
        datetime(2027, 7, 1, tzinfo=ZoneInfo("Europe/Paris")),
        "x" * 100_000,
        np.array([[1j, 2]]),
        np.array(["a", "bc"]),
        np.array([2**63 + 1], dtype=np.uint64),
        np.array([[1], None], dtype=object),
        np.array(["2027-01-01", "NaT"], dtype="datetime64[ns]"),
        np.zeros((0, 3)),
        torch.tensor([1j]),
        torch.tensor([0.5], dtype=torch.bfloat16),
    ],
    ids=lambda argument: type(argument).__name__,
)
def test_other_arguments_arrive_as_they_were_written(argument):
    assert repr(received(argument)) == repr(argument)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.iloc[:0],
        TABLE.set_index(["word", "n"]),
        TABLE.set_index("day"),
        TABLE.pivot_table(index="size", columns="word", values=["n"], observed=False),
        pd.DataFrame(
            {"mixed": [1, "a", None], "bin": pd.cut([1, 2, 9], 2), "wait": pd.to_timedelta([1, 2, None], "s")}
        ),
        pd.DataFrame([[1, 2]], columns=["a", "a"], index=pd.period_range("2027-01", periods=1, freq="M")),
        pd.DataFrame({"x": [1.0, 2.0]}, index=pd.date_range("2027", periods=2)),
    ],
)
def test_a_table_arrives_with_its_index_and_dtypes(table):
    pd.testing.assert_frame_equal(received(table), table, check_exact=True)
    pd.testing.assert_series_equal(received(table.iloc[:, 0]), table.iloc[:, 0], check_exact=True)


def test_a_dataclass_arrives_with_the_methods_that_the_answers_own_file_gives_it():
    assert received(Point(4)).doubled() == 8


@pytest.mark.parametrize(
    ("make", "draw_from"),
    [
        (random.Random, lambda generator: generator.random()),
        (np.random.default_rng, lambda generator: generator.random()),
        (np.random.RandomState, lambda generator: generator.rand()),
        (lambda seed: torch.Generator().manual_seed(seed), lambda generator: torch.rand(1, generator=generator)),
    ],
)
def test_a_seeded_generator_arrives_in_its_state_and_may_be_drawn_from(make, draw_from):
    def sample(generator):
        return draw_from(generator)

    key = as_students_have_it(make_key(Exercise(sample, [Values("it", 1, lambda draw: [(make(7),)]), unchanged()])))
    assert try_answer(key, sample).passed
    assert try_answer(key, lambda generator: draw_from(make(7))).passed
    assert not try_answer(key, lambda generator: draw_from(make(8))).share


def endless():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "value",
    [
        object(),
        [{"a": print}],
        nested(70, 1),
        endless(),
        range(10**9),
        np.zeros(1, dtype=[("a", int)]),
        {Point(len)},
        mpmath.fdiv(1, 3, dps=40),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_held_is_refused_by_name(value):
    with pytest.raises(UsageError, match="^The reference for result returns .* cannot be judged"):
        verdict_on(value, value)
    with pytest.raises(UsageError, match="^A case of take has .* cannot hold"):
        received(value)


@pytest.mark.parametrize(
    ("wanted", "got", "said"),
    [
        ({1, 2}, {1}, "Your result lacks 2."),
        ({1, 2}, [1, 2], "Your result is a Python list, and should be a Python set."),
        ("a" * 900 + "b", "a" * 900 + "c", "From position 900, result has 'c', not 'b'."),
        ({"a": Point(1, 2)}, {"a": Point(1, 3)}, "`result['a'].y` is 3, and should be 2."),
        (TABLE, TABLE.assign(n=[1, 2, 4]), "`result['n'].iloc[2]` is 4, and should be 3."),
        (FLOATS, FLOATS * 2, "differs in at least one entry"),
    ],
    ids=range(6),
)
def test_the_student_is_told_where_the_results_part(wanted, got, said):
    assert said in " ".join(verdict_on(got, wanted).message.split())
