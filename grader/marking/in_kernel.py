"""Mark an exercise in the notebook's own kernel, as stock nbgrader's hidden tests do."""

import re
from collections.abc import Mapping
from typing import Any

from checker.judge import Verdict
from checker.trying import try_answer
from grader.course import Course
from grader.execution.child.harness import HarnessKeeper
from grader.execution.child.placeholders import is_placeholder
from grader.execution.child.references import References
from grader.execution.protocol import Harness, StandIns
from grader.marking.carrying import Retry, carry_forward, earlier_exercises
from grader.marking.harnesses import harnesses_of


def verdict_in_kernel(course: Course, name: str, namespace: Mapping[str, Any]) -> Verdict:
    """The verdict on the function of this name, on the hidden cases and with marks carried forward."""
    lesson, _ = course.test_of(name)
    notebook = namespace if isinstance(namespace, dict) else dict(namespace)
    harnesses = harnesses_of(lesson)
    keeper = HarnessKeeper(notebook)

    def judged(exercise: str) -> Verdict:
        with keeper.in_place(harnesses.get(exercise, Harness())):
            return try_answer(course.hidden_key(exercise), notebook.get(exercise))

    def retry(stand_ins: StandIns) -> Retry:
        references = References(stand_ins)
        references.bind(notebook)
        try:
            return Retry(judged(name), references.called)
        finally:
            references.unbind()

    verdict = judged(name)
    if verdict.passed:
        return verdict
    wrong_earlier = [exercise for exercise in earlier_exercises(lesson, name) if not judged(exercise).passed]
    if not wrong_earlier:
        return verdict
    unattempted = [exercise for exercise in wrong_earlier if not _was_attempted(exercise, notebook)]
    carried = carry_forward(
        lesson, course.hidden_key(name), verdict, wrong_earlier=wrong_earlier, unattempted=unattempted, retry=retry
    )
    return carried.verdict if carried else verdict


def _was_attempted(exercise: str, notebook: Mapping[str, Any]) -> bool:
    """Whether the notebook has more than a placeholder. Invalid Python shows only among IPython's inputs."""
    if exercise in notebook:
        return not is_placeholder(notebook[exercise])
    definition = re.compile(rf"(?m)^def {re.escape(exercise)}\b")
    return any(definition.search(source) for source in notebook.get("_ih", ()))
