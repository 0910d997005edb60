"""Observe and judge in one process, as a hidden test does. There is no search."""

from checker.judge import Verdict, judge, not_attempted
from checker.key import Key
from checker.observe import observe


def try_answer(key: Key, function: object) -> Verdict:
    if not callable(function):
        return not_attempted(key.name, "There is no function of that name.")
    return judge(key, observe(function, key.task()))
