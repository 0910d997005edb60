"""Weigh what a child was denied against the marks that were lost, and put it into words."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from grader.execution.protocol import Denied, Job, Need
from grader.execution.supervisor import Observations

_MOST_NAMED = 3  # denials or files, in one note
_LONGEST_DETAIL = 260
_NEEDS: dict[Need, str] = {
    "file": "a file or folder that it cannot use here",
    "system": "the network, a command or some other part of the system",
    "package": "a package or module that is not here",
    "version": "a newer Python, or another version of a library",
    "device": "a GPU or another device",
    "keyboard": "an answer from the keyboard",
    "variable": "an environment variable",
    "room": "more time, memory or threads",
    "kit": "a part of the course that is not loaded for grading",
}


def denials_of(job: Job, observations: Observations) -> list[Denied]:
    """What the children were denied. Withheld files come first, if the code names one or missed any file."""
    missed_files = [denial for denial in observations.denials if denial.need == "file"]
    code = "\n".join([*job.code, *job.modules.values()])
    named = [path for path in job.withheld if PurePosixPath(path).name in code]
    sought = named or (job.withheld if missed_files else [])
    if not sought:
        return list(observations.denials)

    tests: list[str] = []
    for denial in missed_files:
        tests += denial.tests
    paths = ", ".join(sought[:_MOST_NAMED])
    return [Denied("file", f"the grader did not keep {paths}, which came with it", tests), *observations.denials]


def without_details(observations: Observations, test: str) -> list[Denied]:
    """What a test was denied in a child that held reference code. None of that child's own text may leave it."""
    needs = [denial.need for denial in observations.denials if test in denial.tests]
    if test in observations.interruptions:
        needs.append("room")
    return [Denied(need, detail="", tests=[test]) for need in needs]


def doubt_about_denials(test: str, denials: Sequence[Denied], is_explained: bool) -> str | None:
    """The doubt about a test that lost marks. If those are explained, only what its own code was denied counts."""
    its_own = [denial for denial in denials if test in denial.tests]
    if its_own:
        return f"{test} lost marks, and may work on the student's own machine. It may need {in_words(its_own)}."
    if denials and not is_explained:
        return f"Marks were lost, and the notebook may run differently here. It may need {in_words(denials)}."
    return None


def in_words(denials: Sequence[Denied]) -> str:
    """Each kind of need once, with the first few things that showed it."""
    details_by_need: dict[Need, list[str]] = {}
    for denial in denials:
        details = details_by_need.setdefault(denial.need, [])
        detail = denial.detail[:_LONGEST_DETAIL]
        if detail and detail not in details and len(details) < _MOST_NAMED:
            details.append(detail)
    phrases = []
    for need, details in details_by_need.items():
        phrases.append(f"{_NEEDS[need]} ({'; '.join(details)})" if details else _NEEDS[need])
    return ", or ".join(phrases)
