"""From the paths that the instructor named to labelled files: unpack, parse, and sort by sender."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from grader.errors import UsageError
from grader.intake.archives import Member, contents, disk_member, list_download
from grader.intake.files import read_file
from grader.intake.layouts import Bundle, Place, Sorter
from grader.intake.names import printable, stem, suffix
from grader.intake.owners import Directory
from grader.intake.recognising import Recogniser
from grader.intake.values import File, Upload
from grader.lms import read_label
from grader.lms.exchange import timestamp
from grader.lms.labels import Label
from grader.util.files import digest

_STRAYS_LISTED = 20


def receive(paths: Sequence[Path], directory: Directory, skip: Path) -> tuple[list[Upload], list[str]]:
    """The uploads, and notes on the files that are nobody's. Raises `UsageError` for a wrong call, and only then."""
    sorter, recogniser = Sorter(directory), directory.recogniser
    bundles: list[Bundle] = []
    loose: list[File] = []
    with ExitStack() as stack:
        # Everything is listed before anything is read, so that a wrong call is refused at once.
        listed = {path: _list(path, skip.resolve(), stack) for path in map(Path, map(os.path.abspath, paths))}
        for path, (members, is_download) in listed.items():
            bar = tqdm(members, "Reading", unit="file", leave=False, disable=not sys.stderr.isatty())
            files = [read_file(inner, data, recogniser) for member in bar for inner, data in contents(member)]
            names = [printable(part) for part in reversed(path.parts)]
            # `s01/02_forward/02_forward.ipynb` is s01's.
            owner = next((name for name in names[:-1] if not recogniser.names.names_nobody(stem(name))), names[0])
            if is_download:
                bundles += sorter.sort_download(Place(owner, files, 0))
            elif read_label(names[0]):
                loose += files
            elif read_label(names[1]):
                loose += (replace(file, parts=(names[1], *file.parts)) for file in files)
            else:
                bundles.append((Label("plain", stem(owner)), Place(names[0], files, 0)))
    bundles += sorter.sort_class(Place("", loose, 0))

    strays = [file for label, place in bundles if not label for file in place.files]
    if paths and not any(label and (place.meant_as_work or label.system != "plain") for label, place in bundles):
        refused = next((f" ({_describe(file)})" for file in strays if file.broken), "")
        where = ", ".join(map(str, paths))
        raise UsageError(f"Found no submissions in {where}{refused}. Give an LMS's zip, or .ipynb files.")
    notes = [f"Skipped: {_describe(file)}." for file in strays[:_STRAYS_LISTED]]
    if len(strays) > _STRAYS_LISTED:
        notes.append(f"Skipped {len(strays) - _STRAYS_LISTED:,} more files that belong to no student.")
    uploads = [upload for label, place in bundles if label for upload in _uploads(label, place)]
    download = digest(sorted(upload.id for upload in uploads))
    return [replace(upload, download=download) for upload in uploads], notes


def receive_one(folder: Path, recogniser: Recogniser) -> list[Upload]:
    """Every file in a folder that is known to be one student's."""
    with ExitStack() as stack:
        members = list_download(folder, [], stack)
        files = [read_file(inner, data, recogniser) for member in members for inner, data in contents(member)]
    return list(_uploads(Label("plain", ""), Place("", files, 0)))


def _list(path: Path, skip: Path, stack: ExitStack) -> tuple[list[Member], bool]:
    """Its files, and whether it is a folder or zip to look into: not one that an LMS labelled as a student's."""
    name = printable(path.name)
    if (path.is_dir() or suffix(name) == ".zip") and not read_label(name):
        return list_download(path, [skip], stack), True
    if path.is_dir():
        return [replace(one, parts=(name, *one.parts)) for one in list_download(path, [skip], stack)], False
    return [disk_member(path.resolve(), (name,))], False


def _uploads(label: Label, place: Place) -> Iterator[Upload]:
    stamps = {f.parts[:-1]: timestamp(f.head) for f in place.files if f.parts[-1] == "timestamp.txt"}
    for file in place.files:
        if file.parts[-1] != "timestamp.txt" or len(place.files) == 1:
            above = (file.parts[:depth] for depth in range(len(file.parts)))
            # The outermost is nbgrader's; deeper ones are the student's.
            time = next((stamps[one] for one in above if one in stamps and label.system == "plain"), label.time)
            name = "/".join(filter(None, (label.file, *file.parts[place.depth :]))) or file.parts[-1]
            yield Upload(replace(label, time=time), file, name)


def _describe(file: File) -> str:
    return f'"{"/".join(file.parts)}" {file.problem or "belongs to no student"}'
