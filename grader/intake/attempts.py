"""Choose, among one student's files for one lesson, the one that counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from grader.intake.files import File
from grader.intake.labels import timestamp
from grader.intake.layouts import Bundle
from grader.intake.lessons import Work
from grader.intake.text import stem
from grader.values import Student, Submission

_LISTED = 10  # files named in the notes; the rest are counted


@dataclass(frozen=True)
class Upload:
    """One file, with what is known of its arrival."""

    file: File
    name: str  # as the student knows it
    time: datetime | None
    order: int
    late: bool

    @property
    def sequence(self) -> tuple[datetime, int]:
        time = self.time or datetime.min
        return time.replace(tzinfo=time.tzinfo or timezone.utc), self.order

    def __str__(self) -> str:
        name = self.name if len(self.name) <= 120 else f"...{self.name[-117:]}"
        return f'"{name}" ({self.time:%Y-%m-%d %H:%M})' if self.time else f'"{name}"'


def uploads_in(bundle: Bundle) -> list[Upload]:
    label, place = bundle.label, bundle.place
    stamps = {f.parts[:-1]: timestamp(f.head) for f in place.files if f.parts[-1] == "timestamp.txt"}
    uploads = []
    for file in place.files:
        if file.parts[-1] == "timestamp.txt" and len(place.files) > 1:
            continue
        time = label.time
        if label.layout == "plain" and stamps:  # the outermost is nbgrader's; deeper ones are the student's
            above = (file.parts[:depth] for depth in range(len(file.parts)))
            time = next((stamps[folder] for folder in above if folder in stamps), None)
        name = "/".join(filter(None, (label.file, *file.parts[place.depth :]))) or file.parts[-1]
        uploads.append(Upload(file, name, time, label.order, label.late))
    return uploads


def graded(student: Student, attempts: Sequence[tuple[Upload, Work]], failures: Sequence[Upload]) -> Submission:
    ranked = sorted(attempts, key=_rank, reverse=True)
    upload, work = ranked[0]
    notes, look = list(work.notes), False
    written = dict(work.written)
    if upload.file.is_checkpoint:
        notes.append(f"Only Jupyter's automatic copy, {upload}, could be read. It may be out of date.")
        look = True
    elif work.incidental:
        notes.append(f"These answers were found in {upload}, which is mainly another lesson's.")
        look = True
    elif work.lesson in upload.name and upload.name.rpartition("/")[2] != f"{work.lesson}.ipynb":
        notes.append(f"The file {upload} was recognised as {work.lesson}.")

    passed_over = []
    for other, rival in ranked[1:]:
        if rival.incidental or other.file.is_checkpoint and (work.attempted or not rival.attempted):
            continue
        same_attempt, later = (
            other.sequence == upload.sequence,
            other.time and other.sequence > upload.sequence,
        )
        if other.file.is_checkpoint:
            passed_over.append(f"Jupyter's automatic copy, {other}, holds answers that {upload} lacks.")
            look = True
        elif rival.untouched:
            passed_over.append(f"{other} holds no answers, and was not graded.")
            look |= bool(later) and not work.untouched
        elif same_attempt and (rival.code, rival.written) == (work.code, work.written):
            passed_over.append(f"{other} is a copy of the file that was graded.")
        else:
            passed_over.append(f"Another attempt, {other}, was not graded; {upload} counts.")
            exported = rival.is_script != work.is_script and stem(other.name) == stem(upload.name)
            look |= bool(later) or (same_attempt and not exported) or rival.attempted > work.attempted
        if work.is_script and other.time == upload.time and rival.written.keys() - written.keys():
            written = {**rival.written, **written}
            notes.append(f"Written answers were taken from {other}.")
    for other in failures:
        passed_over.append(f"{other} {other.file.problem}. It was not graded.")
        look |= other.file.broken and other.sequence >= upload.sequence
    notes += _shortened(passed_over)
    return _submission(student, work.lesson, upload, notes, look, work.code, written)


def unreadable(student: Student, lesson: str, failures: Sequence[Upload]) -> Submission:
    ranked = sorted(failures, key=lambda one: (one.file.broken, one.sequence), reverse=True)
    notes = _shortened([f"{upload} {upload.file.problem}." for upload in ranked])
    return _submission(student, lesson, ranked[0], notes, True, None, {})


def _submission(
    student: Student,
    lesson: str,
    upload: Upload,
    notes: list[str],
    look: bool,
    code: tuple[str, ...] | None,
    written: dict[str, str],
) -> Submission:
    if student.on_roster is False:
        notes, look = [*notes, "This student is not on the roster."], True
    return Submission(
        student,
        lesson,
        "unreadable" if code is None else "graded",
        code or (),
        written,
        origin="/".join(upload.file.parts),
        submitted_at=upload.time,
        marked_late=upload.late,
        notes=tuple(notes),
        needs_look=look,
    )


def _rank(attempt: tuple[Upload, Work]) -> tuple[object, ...]:
    """The latest that holds answers. Where the LMS gives no order: the fullest, then the last saved."""
    upload, work = attempt
    name = [part.zfill(12) for part in re.split(r"(\d+)", stem(upload.name))]  # "(10)" after "(9)"
    return (
        not upload.file.is_checkpoint,
        work.attempted > 0,
        not work.untouched,
        not work.incidental,
        upload.sequence,
        work.attempted,
        not work.is_script,
        len(work.written),
        upload.file.modified,
        name,
    )


def _shortened(notes: list[str]) -> list[str]:
    notes = list(dict.fromkeys(notes))
    more = len(notes) - _LISTED
    return [*notes[:_LISTED], f"{more:,} more files were not graded."] if more > 1 else notes
