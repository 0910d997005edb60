"""Read a folder in format 1, which kept only the attempt that counted. That becomes its first download."""

import ast
import csv
import json
import re
from collections import Counter
from contextlib import suppress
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
from grader.store.ledger import Ledger, plain_slug
from grader.store.verdicts import Verdicts
from grader.util.files import checksum, digest


def from_format_1(saved: dict[str, Any], folder: Path, verdicts: Verdicts) -> tuple[Ledger, list[Upload]]:
    entries, uploads, notes = [], [], list(saved["notes"])
    recorded: dict[str, dict[str, Recorded]] = {}
    for old in saved["entries"]:
        submission, judged = _submission(old["submission"]), old["fingerprint"] and verdicts[old["fingerprint"]]
        if submission.status != "missing":
            uploads.append(_upload(submission, judged))
            submission = replace(submission, upload=uploads[-1].id)
        entries.append(entry := Entry(submission, plain_slug(submission.student.id), old["fingerprint"]))
        if judged:
            own = Recorded(submission.upload, answer_digests(submission, judged), old["outdated"])
            recorded.setdefault(submission.lesson, {})[entry.slug] = own

    roster = saved["roster"]
    try:
        if roster:
            read_roster(folder / roster, saved["column"])
    except UsageError as error:
        roster, notes = None, [*notes, f"The roster that this folder kept was set aside. Give --roster again. {error}"]
    summed, sent = (
        tuple(saved["upload"]),
        [one.submission.lesson for one in entries if one.submission.status != "missing"],
    )
    counts = Counter(sent)
    taught = tuple(sorted({*summed, *(one for one in counts if 2 * counts[one] > max(counts.values()))} - {UNKNOWN}))
    deadlines = {
        name: Deadline(datetime.fromisoformat(one["due"]), one["percent_a_day"])
        for name, one in saved["deadlines"].items()
    }
    choice = LessonChoice(expected=taught, summed=summed, settled=taught)
    assignment = Assignment(_course(folder), choice, roster=roster, column=saved["column"], deadlines=deadlines)

    results = []
    with suppress(OSError, ValueError):
        results = json.loads((folder / "results.json").read_bytes())["submissions"]
    counted = {entry.place: entry.submission.upload for entry in entries}
    standings = tuple(_standing(one, counted.get((one["student"], one["lesson"]), "")) for one in results)
    slugs = {entry.submission.student.id: entry.slug for entry in entries}
    return Ledger(
        assignment, (), slugs, recorded, tuple(entries), tuple(notes), standings, _tables(folder, standings)
    ), uploads


def _submission(old: dict[str, Any]) -> Submission:
    student = Student(**old["student"])
    label = next(filter(None, map(read_label, old["origin"].split("/"))), None)
    if not label or not SYSTEMS[label.system].numbered:
        label = Label("plain", student.id, student.name)
    label = replace(
        label, time=old["submitted_at"] and datetime.fromisoformat(old["submitted_at"]), late=old["marked_late"]
    )
    known = {name: old[name] for name in ("lesson", "status", "written", "origin", "needs_look")}
    return Submission(student, **known, label=label, notes=tuple(old["notes"]))


def _upload(submission: Submission, judged: Judged | None) -> Upload:
    parts, label = tuple(submission.origin.split("/")), submission.label
    name = label.file if label.raw == parts[-1] and label.file else parts[-1]
    if not judged:
        problem = re.sub(r'^".*?"( \(.*?\))? |\.$', "", submission.notes[0])
        return Upload(
            label, File(parts, 0, "", True, (), problem, submission.lesson.removeprefix(UNKNOWN) or None, True), name
        )
    attempted, is_script = sum(one.attempted for one in judged.results.values()), name.endswith(".py")
    work = Work(submission.lesson, tuple(judged.code), submission.written, attempted, is_script, submission.notes)
    work = replace(work, needs_look=submission.needs_look and submission.student.on_roster is not False)
    work = replace(work, notes=tuple(note for note in work.notes if note != "This student is not on the roster."))
    return Upload(label, File(parts, 0, digest(work.lesson, work.code), True, (work,)), name)


def _course(folder: Path) -> str | None:
    with suppress(OSError):
        if found := re.search(
            r'"CBOW_COURSE", (.*)\)$', (folder / "nbgrader_config.py").read_text(encoding="utf-8"), re.M
        ):
            return str((folder / ast.literal_eval(found[1])).resolve())
    return None


def _standing(result: dict[str, Any], upload: str) -> Standing:
    items = {name: one["score"] for name, one in (result["exercises"] | result["questions"]).items()}
    return Standing(
        result["student"],
        result["lesson"],
        result["status"],
        result["score"],
        upload,
        items,
        (),
        result["late_penalty"],
    )


def _tables(folder: Path, standings: tuple[Standing, ...]) -> dict[str, str]:
    """Format 1 kept no checksum. So grades.csv counts as edited if its marks are not those of results.json."""
    if not standings or not (path := folder / "grades.csv").is_file():
        return {}
    with suppress(ValueError, LookupError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        rows = zip(csv.DictReader(file), standings, strict=True)
        marks = [(row[name], mark) for row, one in rows for name, mark in {**one.items, "score": one.score}.items()]
        if all(not text if mark is None else abs(float(text) - mark) < 1e-6 for text, mark in marks):
            return {path.name: checksum(path)}
    return {path.name: "edited"}
