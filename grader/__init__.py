"""The instructor's side. Notebooks use `hidden_test`, exercise files `grader.authoring`, and scripts `grader.api`."""

from collections.abc import Mapping
from typing import Any

__all__ = ["hidden_test"]


def hidden_test(name: str, namespace: Mapping[str, Any]) -> float:
    """Print the verdict on an exercise, and return its marks as nbgrader's partial credit."""
    # Imported here: the process that runs students' code imports this package, and must hold no answers.
    from grader.course import find_course
    from grader.marking.in_kernel import verdict_in_kernel

    course = find_course()
    verdict = verdict_in_kernel(course, name, namespace)
    print(verdict.message)
    if not verdict.share:
        raise AssertionError(f"{name} earns no marks.")
    _, test = course.test_of(name)
    return test.marks_for(verdict.share)
