"""Read a folder in format 1, which kept only the attempt that counted. That becomes its first download.

Format 1 lacks some facts that format 2 keeps. They are recovered from what it did write: its notes, its
nbgrader_config.py and its results.json. That text is frozen, so no change of our wording can break this.
"""

import ast
import csv
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.assignment import Assignment, Deadline, LessonChoice
from grader.errors import UsageError
from grader.intake.values import UNKNOWN, File, Submission, Upload, Work
from grader.lms import SYSTEMS, read_label, read_roster
from grader.lms.labels import Label, Student
from grader.marking.results import Judged
from grader.scoring.hand_marks import Recorded, answer_digests
from grader.scoring.values import Entry, Standing
from grader.store.format_2 import Outdated
from grader.store.ledger import Ledger, plain_slug
from grader.store.verdicts import Verdicts
from grader.util.files import checksum, digest

# What format 1 wrote.
_NOT_ON_ROSTER = "This student is not on the roster."
_AROUND_A_PROBLEM = re.compile(r'^".*?"( \(.*?\))? |\.$')  # in a note: the file's name and time, and the full stop
_COURSE_IN_CONFIG = re.compile(r'"CBOW_COURSE", (.*)\)$', re.M)

_EDITED = "edited"  # in place of a checksum, so that no file matches it
_SAME_MARK_WITHIN = 1e-6


def from_format_1(saved: dict[str, Any], folder: Path, verdicts: Verdicts) -> tuple[Ledger, list[Upload], Outdated]:
    """The ledger in format 2, the uploads that must become its first download, and its outdated marks by hand."""
    entries = []
    uploads = []
    recorded: dict[str, dict[str, Recorded]] = {}
    outdated = {}
    for old in saved["entries"]:
        submission = _submission(old["submission"])
        slug = plain_slug(submission.student.id)
        fingerprint = old["fingerprint"]
        judged = verdicts[fingerprint] if fingerprint else None
        if submission.status != "missing":
            upload = _upload(submission, judged)
            uploads.append(upload)
            submission = replace(submission, upload=upload.id)
        entries.append(Entry(submission, slug, fingerprint))
        if judged:
            record = Recorded(submission.upload, cells=answer_digests(submission, judged))
            outdated[submission.lesson, slug] = old["outdated"]
            recorded.setdefault(submission.lesson, {})[slug] = record

    roster, roster_notes = _usable_roster(folder, saved["roster"], saved["column"])
    assignment = Assignment(
        course=_course(folder),
        choice=_lesson_choice(entries, summed=tuple(saved["upload"])),
        roster=roster,
        column=saved["column"],
        deadlines={lesson: _deadline(old) for lesson, old in saved["deadlines"].items()},
    )
    standings = _standings(folder, entries)
    ledger = Ledger(
        assignment=assignment,
        slugs={entry.submission.student.id: entry.slug for entry in entries},
        recorded=recorded,
        entries=tuple(entries),
        notes=(*saved["notes"], *roster_notes),
        standings=standings,
        tables=_table_checksums(folder, standings),
    )
    return ledger, uploads, outdated


# The students' work


def _submission(old: dict[str, Any]) -> Submission:
    student = Student(**old["student"])
    time = old["submitted_at"] and datetime.fromisoformat(old["submitted_at"])
    label = replace(_label(student, old["origin"]), time=time, late=old["marked_late"])
    return Submission(
        student=student,
        lesson=old["lesson"],
        status=old["status"],
        written=old["written"],
        origin=old["origin"],
        label=label,
        notes=tuple(old["notes"]),
        needs_look=old["needs_look"],
    )


def _label(student: Student, origin: str) -> Label:
    """The first label in a file's path, if its id is the LMS's own number. Otherwise the student's id says as much."""
    plain = Label(system="plain", id=student.id, name=student.name)
    for part in origin.split("/"):
        label = read_label(part)
        if label:
            return label if SYSTEMS[label.system].numbered else plain
    return plain


def _upload(submission: Submission, judged: Judged | None) -> Upload:
    """The upload that a submission must have come from. Its bytes are gone, so a digest of its code stands for them."""
    parts = tuple(submission.origin.split("/"))
    label = submission.label
    is_renamed_by_lms = label.raw == parts[-1] and label.file
    name = label.file if is_renamed_by_lms else parts[-1]

    file = File(parts=parts, modified=0, checksum="", meant_as_work=True)
    if judged:
        work = _work(submission, judged, is_script=name.endswith(".py"))
        file = replace(file, checksum=digest(work.lesson, work.code), works=(work,))
    else:
        problem = _AROUND_A_PROBLEM.sub("", submission.notes[0])
        guess = submission.lesson.removeprefix(UNKNOWN) or None
        file = replace(file, problem=problem, guess=guess, broken=True)
    return Upload(label, file, name)


def _work(submission: Submission, judged: Judged, *, is_script: bool) -> Work:
    """What the file held. Whether its student is on the roster is left out, since each run finds that anew."""
    is_off_roster = submission.student.on_roster is False
    return Work(
        lesson=submission.lesson,
        code=tuple(judged.code),
        written=submission.written,
        attempted=sum(result.attempted for result in judged.results.values()),
        is_script=is_script,
        notes=tuple(note for note in submission.notes if note != _NOT_ON_ROSTER),
        needs_look=submission.needs_look and not is_off_roster,
    )


# The settings


def _usable_roster(folder: Path, name: str | None, column: str | None) -> tuple[str | None, list[str]]:
    """The name of the folder's roster if it can still be read, or else None and a note."""
    try:
        if name:
            read_roster(folder / name, column)
    except UsageError as error:
        return None, [f"The roster that this folder kept was set aside. Give --roster again. {error}"]
    return name, []


def _lesson_choice(entries: Sequence[Entry], summed: tuple[str, ...]) -> LessonChoice:
    """The lessons that were set: those in the LMS's column, and any sent over half as often as the commonest."""
    counts = Counter(entry.submission.lesson for entry in entries if entry.submission.status != "missing")
    most = max(counts.values(), default=0)
    common = [lesson for lesson, count in counts.items() if count > most / 2]
    lessons = tuple(sorted({*summed, *common} - {UNKNOWN}))
    return LessonChoice(expected=lessons, summed=summed, settled=lessons)


def _deadline(old: dict[str, Any]) -> Deadline:
    return Deadline(due=datetime.fromisoformat(old["due"]), percent_a_day=old["percent_a_day"])


def _course(folder: Path) -> str | None:
    """The folder of the instructor's own course, if nbgrader_config.py names one."""
    try:
        config = (folder / "nbgrader_config.py").read_text(encoding="utf-8")
        found = _COURSE_IN_CONFIG.search(config)
        if not found:
            return None
        course = folder / ast.literal_eval(found[1])
        return str(course.resolve())
    except OSError:
        return None


# The last run's marks


def _standings(folder: Path, entries: Sequence[Entry]) -> tuple[Standing, ...]:
    """The final marks in results.json, or none if that cannot be read."""
    try:
        results = json.loads((folder / "results.json").read_bytes())["submissions"]
    except (OSError, ValueError):
        return ()
    uploads = {entry.place: entry.submission.upload for entry in entries}
    return tuple(_standing(result, uploads) for result in results)


def _standing(result: dict[str, Any], uploads: Mapping[tuple[str, str], str]) -> Standing:
    """One submission of results.json. `uploads` are the ids of the files that count, by student and lesson."""
    cells = result["exercises"] | result["questions"]
    return Standing(
        student=result["student"],
        lesson=result["lesson"],
        status=result["status"],
        score=result["score"],
        upload=uploads.get((result["student"], result["lesson"]), ""),
        items={grade_id: cell["score"] for grade_id, cell in cells.items()},
        by_hand=(),
        penalty=result["late_penalty"],
    )


def _table_checksums(folder: Path, standings: Sequence[Standing]) -> dict[str, str]:
    """The ledger's `tables`. Format 1 kept none, so grades.csv counts as edited if its marks are not results.json's."""
    path = folder / "grades.csv"
    if not standings or not path.is_file():
        return {}
    return {path.name: checksum(path) if _holds_these_marks(path, standings) else _EDITED}


def _holds_these_marks(table: Path, standings: Sequence[Standing]) -> bool:
    """Whether the table has a row for each standing, in order, with its marks and its total."""
    try:
        with table.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        cells = []
        for row, standing in zip(rows, standings, strict=True):
            marks = {**standing.items, "score": standing.score}
            cells += [(row[heading], mark) for heading, mark in marks.items()]
        return all(_shows(text, mark) for text, mark in cells)
    except (ValueError, LookupError, csv.Error):
        return False


def _shows(text: str, mark: float | None) -> bool:
    """Whether a cell's text is this mark."""
    if mark is None:
        return not text
    return abs(float(text) - mark) < _SAME_MARK_WITHIN
