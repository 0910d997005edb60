"""The files in a download of an nbgrader assignment that play no part: the course's own, and other assignments'."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from grader.course.outline import Outline
from grader.intake.names import base_name, without_copy_number
from grader.intake.values import Upload


def without_handed_out(sent: Sequence[Upload], outlines: Collection[Outline]) -> list[Upload]:
    """A student's files, less their copies of those that came with an assignment. The source's take their place."""
    paths = {path for outline in outlines for path in outline.handed_out}
    names = {PurePosixPath(path).name for path in paths}

    def is_handed_out(upload: Upload) -> bool:
        came_loose = upload.name in names or without_copy_number(upload.name) in names  # an LMS drops the folder
        return came_loose or any(f"/{path}/" in f"/{upload.name}/" for path in paths)

    return [upload for upload in sent if not is_handed_out(upload)]


def notes_on_changed_modules(sent: Sequence[Upload], outline: Outline) -> list[str]:
    """A note on each of an assignment's own modules of which the student sent another version."""
    kept = {upload.id for upload in without_handed_out(sent, [outline])}
    originals = {code.strip("\ufeff \n") for code in outline.provided_code}
    notes = []
    for upload in sent:
        is_replaced = upload.id not in kept and not upload.file.is_checkpoint
        if is_replaced and upload.file.module is not None and upload.file.module.strip(" \n") not in originals:
            notes.append(f'"{base_name(upload.name)}" differs from the assignment\'s own, which was used in its place.')
    return list(dict.fromkeys(notes))


def without_other_assignments(
    received: Sequence[Upload], *, named: Collection[str], outlines: Collection[Outline]
) -> tuple[list[Upload], list[str]]:
    """The uploads, less those in folders that are named for other assignments, and a note on those.

    nbgrader's submitted/ holds the whole term, and --lesson picks from it.
    """
    others = {outline.name for outline in outlines if outline.notebooks}.difference(named) if named else set()
    kept = []
    left_out: set[str] = set()
    for upload in received:
        folders = others.intersection(upload.file.parts[:-1])
        is_wanted = any(work.lesson in named for work in upload.file.works) or set(named) & set(upload.file.parts)
        if folders and not is_wanted:
            left_out |= folders
        else:
            kept.append(upload)
    notes = [f"The folders for {', '.join(sorted(left_out))} were left out, since --lesson does not name them."]
    return kept, notes if left_out else []
