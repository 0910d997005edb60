"""Find references whose results depend on the order of a set. For strings, each Python process has its own order.

So the references that use sets are tried again in other processes, which run this module.
"""

import dis
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.codec import nodes
from checker.key import Key, key_from, stored_form
from checker.reach import nested_code, reach
from checker.trying import try_answer
from grader.course import Course, find_course
from grader.course.data_files import inside

_HASH_SEEDS = ("1", "2")
_NAMES_OF_SETS = {"set", "frozenset", "hash", "keys"}  # `a.keys() & b` is a set


def unrepeatable(course: Course, keys: Sequence[Key]) -> Iterator[str]:
    """The names of the exercises whose references fail these keys in another process."""
    doubtful = [key for key in keys if _may_use_a_set(course, key)]
    if not doubtful:
        return
    order = json.dumps([stored_form(replace(key, wrong_answers=(), forbidden=None)) for key in doubtful])
    for seed in _HASH_SEEDS:
        environment = {**os.environ, "PYTHONHASHSEED": seed, "CBOW_COURSE": str(course.root)}
        done = subprocess.run(
            [sys.executable, "-m", __name__], input=order, env=environment, capture_output=True, text=True
        )
        passed = done.stdout.splitlines()
        yield from (key.name for key in doubtful if key.name not in passed)


def _may_use_a_set(course: Course, key: Key) -> bool:
    if any(node.get("type") == "set" for node in nodes(list(key.cases))):
        return True
    reached = reach(course.exercise(key.name).reference)
    if any(isinstance(reached.namespace.get(name), set | frozenset) for name in reached.names):
        return True
    for function in reached.functions:
        for code in nested_code(function.__code__):
            builds_a_set = any(instruction.opname == "BUILD_SET" for instruction in dis.get_instructions(code))
            if builds_a_set or _NAMES_OF_SETS.intersection(code.co_names):
                return True
    return False


def _print_those_that_pass() -> None:
    course = find_course()
    for key in map(key_from, json.load(sys.stdin)):
        reference = course.exercise(key.name).reference
        with inside(course.working_folder(key.name)):
            if try_answer(key, reference).passed:
                print(f"\n{key.name}")


if __name__ == "__main__":
    _print_those_that_pass()
