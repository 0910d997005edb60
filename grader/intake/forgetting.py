"""Which files `cbow forget` means. A forgotten file stays in the folder, and takes no part in any mark."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from grader.assignment import Assignment
from grader.errors import UsageError
from grader.intake.by_sender import Forgotten, Senders
from grader.intake.groups import find_groups
from grader.intake.names import base_name
from grader.intake.owners import Directory
from grader.intake.values import Upload
from grader.util.text import fold

_FILES_LISTED = 10  # in a refusal


@dataclass(frozen=True)
class Request:
    """What the instructor typed."""

    student: str
    file: str | None = None  # None for all of the student's files
    undo: bool = False


@dataclass(frozen=True)
class Forgetting:
    """What a request comes to."""

    student: str  # the id
    uploads: Sequence[Upload]
    undo: bool

    def applied_to(self, forgotten: Forgotten) -> Forgotten:
        """The folder's forgotten files, with these added or taken out."""
        last_seen = {upload.id: upload.last_seen for upload in self.uploads}
        if self.undo:
            return {upload_id: time for upload_id, time in forgotten.items() if upload_id not in last_seen}
        return {**forgotten, **last_seen}

    def __str__(self) -> str:
        done = "Brought back" if self.undo else "Set aside"
        return f"{done}, for {self.student}: {', '.join(map(str, self.uploads))}."


def resolve(request: Request, found: Senders, assignment: Assignment, directory: Directory) -> Forgetting:
    """The student and the files that are meant. Anything that could be read in two ways is refused."""
    student = _student_id(request.student, found, directory)
    counting = found.sent.get(student, ())
    set_aside = found.set_aside.get(student, ())
    candidates, others = (set_aside, counting) if request.undo else (counting, set_aside)

    uploads = _matching(request.file, candidates) if request.file is not None else list(candidates)
    if uploads:
        return Forgetting(student, uploads, undo=request.undo)

    if request.file is not None and _matching(request.file, others):
        state = "has not been" if request.undo else "has already been"
        raise UsageError(f'"{request.file}" of {student} {state} set aside.')
    if candidates:
        raise UsageError(f'{student} has no file "{request.file}". Give one of: {_choices(candidates)}.')
    if request.undo:
        raise UsageError(f"Nothing of {student}'s has been set aside.")
    if set_aside:
        raise UsageError(f"All of {student}'s files have already been set aside.")
    group = find_groups(found, assignment, directory).by_member.get(student)
    if group and group.sent:
        senders = " and ".join(group.sent)
        raise UsageError(f"{student} handed in nothing. Their group's work came from {senders}, so forget it there.")
    raise UsageError(f"{student} has handed in nothing, so there is nothing to set aside.")


def _student_id(text: str, found: Senders, directory: Directory) -> str:
    """The id of the student whom the text names: by id, as the roster knows them, or as their files do."""
    for candidate in (text, directory.find(text)):
        if candidate in found.students or candidate in found.set_aside:
            return candidate

    names: Mapping[str, set[str]] = {
        student: {fold(student), *(fold(upload.label.name) for upload in uploads if upload.label.name)}
        for student, uploads in (*found.sent.items(), *found.set_aside.items())
    }
    students = sorted(student for student in names if fold(text) in names[student])
    if len(students) > 1:
        raise UsageError(f'Several students go by "{text}". Give one of their ids: {", ".join(students)}.')
    if not students:
        raise UsageError(f'This folder has no student "{text}". Give an id from grades.csv.')
    return students[0]


def _matching(text: str, uploads: Sequence[Upload]) -> list[Upload]:
    """The one file that the text names, or else all those in the folder or zip that it names."""
    parts = tuple(map(fold, PurePath(text).parts))
    ways: list[Callable[[Upload], bool]] = [
        lambda upload: fold(text) in (fold(_numbered_name(upload)), fold(upload.name)),
        lambda upload: _ends_with(parts, _folded_path(upload)) or _ends_with(_folded_path(upload), parts),
        lambda upload: fold(text) == fold(base_name(upload.name)),
    ]
    for names_it in ways:
        named = [upload for upload in uploads if names_it(upload)]
        upload_ids = {upload.id for upload in named}
        if len(upload_ids) > 1:
            raise UsageError(f'"{text}" could be several files. Give one of: {_choices(named)}.')
        if upload_ids:  # a file that was handed in twice goes both times
            return [upload for upload in uploads if upload.id in upload_ids]
    return [upload for upload in uploads if parts and parts[-1] in _folded_path(upload)[:-1]]


def _folded_path(upload: Upload) -> tuple[str, ...]:
    return tuple(map(fold, upload.file.parts))


def _ends_with(path: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return bool(end) and path[-len(end) :] == end


def _numbered_name(upload: Upload) -> str:
    """A name that no other file of the student's has."""
    return f"{upload.name}#{upload.version}" if upload.version else upload.name


def _choices(uploads: Sequence[Upload]) -> str:
    """The files as FILE may name them, each with its time if it has one."""
    choices = []
    for upload in sorted(uploads, key=lambda upload: (upload.name, upload.version))[:_FILES_LISTED]:
        time = f" ({upload.label.time:%Y-%m-%d %H:%M})" if upload.label.time else ""
        choices.append(f'"{_numbered_name(upload)}"{time}')
    more = f", and {len(uploads) - _FILES_LISTED:,} more" if len(uploads) > _FILES_LISTED else ""
    return ", ".join(choices) + more
