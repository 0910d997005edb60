"""The class report's history of each mark, which is what answers a student's appeal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.scoring.changes import Change, PastRun
from grader.scoring.final_mark import FinalMark


@dataclass(frozen=True)
class Step:
    """What one run did to a mark."""

    run: PastRun
    change: Change


@dataclass(frozen=True)
class History:
    """All that has happened to one student's mark for one lesson, oldest first."""

    student: str
    name: str
    lesson: str
    steps: Sequence[Step]


def histories(runs: Sequence[PastRun], final_marks: Sequence[FinalMark]) -> list[History]:
    """The history of each mark, unless it is still just what the folder's first run gave."""
    names = {final.submission.student.id: final.submission.student.name for final in final_marks}
    steps_by_place = defaultdict(list)
    for run in runs:
        for change in run.changes:
            steps_by_place[change.student, change.lesson].append(Step(run, change))

    found = []
    for (student, lesson), steps in sorted(steps_by_place.items()):
        last = steps[-1]
        is_as_first_given = last.run.number == 1 and last.change.before is None
        if not is_as_first_given:
            found.append(History(student, names.get(student, ""), lesson, steps))
    return found
