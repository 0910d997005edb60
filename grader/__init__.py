"""The instructor's side. Notebooks use `hidden_test`, and exercise files use `grader.authoring`."""

from collections.abc import Mapping
from typing import Any

__all__ = ["hidden_test"]


def hidden_test(name: str, namespace: Mapping[str, Any]) -> float:
    """Print the verdict on an exercise, and return its marks as nbgrader's partial credit."""
    # Imported here: the process that runs students' code imports this package, and must hold no answers.
    from coursekit._check import try_answer
    from grader.course import find_course

    course = find_course()
    verdict = try_answer(course.hidden_key(name), namespace.get(name))
    print(verdict.message)
    if not verdict.share:
        raise AssertionError(f"{name} earns no marks.")
    return course.test_of(name).marks_for(verdict.share)
