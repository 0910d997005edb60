"""Put a submission of an nbgrader assignment together from its notebooks, each of which may have come several times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from grader.course.outline import MARKED_ROLES, Outline
from grader.intake.names import base_name, without_copy_number
from grader.intake.ranking import Attempt
from grader.intake.values import Program, Submission, Upload
from grader.util.files import digest

_UNTOUCHED = "*Nothing was added to this task's notebook.*"
_MOST_VERSIONS = 21  # that are marked


@dataclass(frozen=True, eq=False)
class Part:
    """One attempt at one notebook, and the submission that it would make by itself."""

    attempt: Attempt
    submission: Submission

    @property
    def upload(self) -> Upload:
        return self.attempt.upload


Version = dict[str, Part]  # what a student had handed in at some time, by notebook


def versions(parts: Mapping[str, Sequence[Part]]) -> list[tuple[Version, int]]:
    """The versions that are to be marked, each with how far it is behind the latest.

    `parts` has each notebook's attempts, the highest first. Every one of them is in some version.
    """
    latest = {notebook: attempts[0] for notebook, attempts in parts.items()}
    tied = []
    earlier = []
    for end in _ends_of_earlier_rounds(parts):
        version = {}
        for notebook, attempts in parts.items():
            by_then = [part for part in attempts if part.upload.sequence <= end]
            if by_then:
                version[notebook] = by_then[0]
        if version != latest and version not in earlier:
            earlier.append(version)
    for notebook, attempts in parts.items():
        for part in attempts[1:]:
            if not part.submission.behind:
                tied.append({**latest, notebook: part})
            elif not any(version.get(notebook) is part for version in earlier):
                earlier.append({**latest, notebook: part})
    numbered = [(version, behind) for behind, version in enumerate(earlier, start=1)]
    return [(latest, 0), *((version, 0) for version in tied), *numbered][:_MOST_VERSIONS]


def _ends_of_earlier_rounds(parts: Mapping[str, Sequence[Part]]) -> list[tuple[datetime, int]]:
    """When each round of handing in ended, the latest first. The next begins where a notebook comes again."""
    arrivals = sorted((part.upload.sequence, notebook) for notebook, attempts in parts.items() for part in attempts)
    ends = []
    in_this_round: set[str] = set()
    last = arrivals[0][0]
    for sequence, notebook in arrivals:
        if notebook in in_this_round and sequence > last:
            ends.append(last)
            in_this_round = set()
        in_this_round.add(notebook)
        last = sequence
    return ends[::-1]


def assembled(version: Version, outline: Outline, everything: Sequence[Part], failures: Sequence[Upload]) -> Submission:
    """One submission of a version's notebooks. It is as late as the last of them.

    `everything` has all the student's attempts, and `failures` are their files that could not be read.
    """
    parts = list(version.values())
    submissions = [part.submission for part in parts]
    last = max(parts, key=lambda part: part.upload.sequence)
    latest_of_all = [part.submission.latest for part in everything]

    written: dict[str, str] = {}
    notes: list[str] = []
    doubts = []
    for notebook, slots in outline.notebooks.items():
        if notebook in version:
            written |= {slot.name: _UNTOUCHED for slot in slots if slot.role == "task"}  # a person marks every task
            written |= version[notebook].submission.written
            notes += version[notebook].submission.notes
        elif any(slot.role in MARKED_ROLES for slot in slots):
            may_have_come = any(failure.file.broken for failure in failures) or _is_misnamed_as(notebook, everything)
            if may_have_come:
                doubts.append(f"{notebook}.ipynb earns no marks, though one of the files may have been meant as that.")
            else:
                notes.append(f"{notebook}.ipynb was not handed in, and earns no marks.")

    # The source may have changed since these files were read.
    for notebook in sorted(version.keys() - outline.notebooks.keys()):
        doubts.append(f"{notebook} is no longer in the assignment, and was not graded.")

    return replace(
        last.submission,
        program=Program(
            cells=tuple(source for submission in submissions for source in submission.program.cells),
            copies=tuple(part.attempt.work.copy for part in parts if part.attempt.work.copy),
        ),
        written=written,
        label=replace(last.upload.label, late=any(part.upload.label.late for part in parts)),
        upload=_id_of([submission.upload for submission in submissions]),
        called=" and ".join(submission.called for submission in submissions),
        notes=tuple(dict.fromkeys([*notes, *doubts])),
        needs_look=bool(doubts) or any(submission.needs_look for submission in submissions),
        first_sent=_first_sent(submissions),
        latest=_id_of(list(dict.fromkeys(latest_of_all))),
        attempts=tuple(sorted({upload for part in everything for upload in part.submission.attempts})),
    )


def _is_misnamed_as(notebook: str, everything: Sequence[Part]) -> bool:
    """Whether a file that holds another notebook has this one's name."""
    others = [part for part in everything if part.attempt.work.notebook != notebook]
    return any(without_copy_number(base_name(part.upload.name)) == f"{notebook}.ipynb" for part in others)


def _id_of(uploads: Sequence[str]) -> str:
    """An id for several files, in the form of `Submission.upload`."""
    first, *others = uploads
    return f"{first}+{digest(others)}" if others else first


def _first_sent(submissions: Sequence[Submission]) -> datetime | None:
    """When all of the very same work had first come, if that was earlier."""
    times = [submission.first_sent or submission.label.time for submission in submissions]
    known = [time for time in times if time]
    are_comparable = len(known) == len(times) and len({time.tzinfo is None for time in known}) == 1
    if not are_comparable:
        return None
    complete = max(known)
    is_earlier = any(submission.label.time and submission.label.time > complete for submission in submissions)
    return complete if is_earlier else None
