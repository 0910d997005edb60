"""Observe and judge in one process, as `check` and a hidden test do."""

from checker.judge import Verdict, judge, not_attempted
from checker.key import Key


def try_answer(key: Key, function: object) -> Verdict:
    from checker.observe import observe  # here, so that importing coursekit does not import torch

    if not callable(function):
        return not_attempted(key.name, "There is no function of that name.")
    return judge(key, observe(function, key.task()))
