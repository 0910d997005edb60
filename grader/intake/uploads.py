"""From the paths that the instructor named to uploads: unpack, read, and label each file with its sender."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from grader.errors import UsageError
from grader.intake import limits
from grader.intake.archives import Member, UnsoundZip, contents, disk_member, first_name_in, list_download
from grader.intake.data_files import within_limits
from grader.intake.files import read_file
from grader.intake.layouts import TIMESTAMP_FILE, Bundle, Sorter
from grader.intake.names import printable, stem, suffix
from grader.intake.owners import Directory
from grader.intake.places import Place
from grader.intake.recognising import Recogniser
from grader.intake.values import File, Upload
from grader.lms import read_label
from grader.lms.exchange import timestamp
from grader.lms.labels import Label
from grader.lms.roster import PLAIN
from grader.util.files import digest

_STRAYS_LISTED = 20  # the rest are counted
_NAME_OF_A_DOWNLOAD = re.compile(r"submi(ssions|tted)|inbound|download|gradebook|students|\b(class|section)", re.I)


@dataclass(frozen=True)
class _Listing:
    """The files at one path that the instructor named, not yet read."""

    path: Path
    members: list[Member]
    is_download: bool  # a folder or zip to look into, and not one file, or what an LMS labelled as one student's


def receive(paths: Sequence[Path], directory: Directory, skip: Path) -> tuple[list[Upload], list[str]]:
    """The uploads at these paths, and notes on the files that are nobody's. The folder `skip` is left out.

    It raises `UsageError` for a wrong call, and only then. A zip that is itself one of the paths must be sound,
    unless it is one student's among several paths.
    """
    absolute_paths = dict.fromkeys(Path(os.path.abspath(path)) for path in paths)
    with ExitStack() as stack:
        # Everything is listed before anything is read, so that a wrong call is refused at once.
        listings = []
        for path in absolute_paths:
            try:
                listings.append(_list(path, skip.resolve(), directory.packages, stack))
            except UnsoundZip:
                if len(absolute_paths) == 1 or not _is_one_students_zip(path, directory):
                    raise
                listings.append(_one_file(path))
        bundles = _read_and_sort(listings, directory)

    uploads: list[Upload] = []
    strays: list[File] = []
    for bundle in bundles:
        if bundle.label:
            uploads += _uploads(bundle.label, bundle.place)
        else:
            strays += bundle.place.files
    if paths and not any(_is_submission(bundle) for bundle in bundles):
        raise _nothing_found(paths, strays)

    download = digest(sorted(upload.id for upload in uploads))
    return [replace(upload, download=download) for upload in uploads], _notes_on_strays(strays)


def receive_one(folder: Path, directory: Directory) -> list[Upload]:
    """Every file in a folder that is known to be one student's."""
    with ExitStack() as stack:
        files = _read(list_download(folder, skip=[], packages=directory.packages, stack=stack), directory)
    return list(_uploads(Label(PLAIN, ""), Place("", files)))


def _list(path: Path, skip: Path, packages: Sequence[str], stack: ExitStack) -> _Listing:
    name = printable(path.name)
    can_hold_files = path.is_dir() or suffix(name) == ".zip"
    if can_hold_files and not read_label(name):
        return _Listing(path, list_download(path, [skip], packages, stack), is_download=True)
    if not path.is_dir():
        return _one_file(path)
    members = [replace(member, parts=(name, *member.parts)) for member in list_download(path, [skip], packages, stack)]
    return _Listing(path, members, is_download=False)


def _one_file(path: Path) -> _Listing:
    return _Listing(path, [disk_member(path.resolve(), (printable(path.name),))], is_download=False)


def _is_one_students_zip(path: Path, directory: Directory) -> bool:
    """Whether a zip that cannot be opened is one student's. Without a whole class's, nobody's marks would be right."""
    if not path.is_file():
        return False
    sender = stem(_sender_in_path(path, directory.recogniser))
    if directory.knows(sender):
        return True
    holds_an_lms_file = any(map(read_label, first_name_in(path).split("/")))
    return not holds_an_lms_file and not _NAME_OF_A_DOWNLOAD.search(path.name)


def _read(members: Iterable[Member], directory: Directory) -> list[File]:
    files = []
    data_size = 0
    for member in members:
        for inner, data in contents(member, directory.packages):
            file = read_file(inner, data, directory.recogniser)
            data_size += len(file.data or b"")
            files.append(file if data_size <= limits.DOWNLOAD_DATA_BYTES else replace(file, data=None))
    return files


def _read_and_sort(listings: Sequence[_Listing], directory: Directory) -> list[Bundle]:
    """Read the files, and sort them by sender. Those that an LMS labelled and that came singly are sorted together."""
    sorter = Sorter(directory)
    bundles: list[Bundle] = []
    labelled: list[File] = []
    for listing in listings:
        members = tqdm(listing.members, "Reading", unit="file", leave=False, disable=not sys.stderr.isatty())
        files = _read(members, directory)
        name = printable(listing.path.name)
        parent = printable(listing.path.parent.name)
        sender = _sender_in_path(listing.path, directory.recogniser)
        if listing.is_download:
            bundles += sorter.sort_download(Place(sender, files))
        elif read_label(name):
            labelled += files
        elif read_label(parent):
            labelled += [replace(file, parts=(parent, *file.parts)) for file in files]
        else:
            bundles.append(Bundle(Label(PLAIN, stem(sender)), Place(name, files)))
    bundles += sorter.sort_class(Place("", labelled))
    return bundles


def _sender_in_path(path: Path, recogniser: Recogniser) -> str:
    """The last part of an absolute path that could name a student: `s01/03_loops/03_loops.ipynb` is s01's."""
    names = [printable(part) for part in path.parts]
    for name in reversed(names[1:]):  # the first is the root
        if not recogniser.names.names_nobody(stem(name)):
            return name
    return names[-1]


def _uploads(label: Label, place: Place) -> Iterator[Upload]:
    """An upload for each file of one sender. nbgrader's timestamp dates the files, and is itself one only if alone."""
    timestamps = {file.parts[:-1]: timestamp(file.head) for file in place.files if file.parts[-1] == TIMESTAMP_FILE}
    for file in within_limits(place.files):
        if file.parts[-1] == TIMESTAMP_FILE and len(place.files) > 1:
            continue
        path = [part for part in (label.file, *file.parts[place.depth :]) if part]
        name = "/".join(path) or file.parts[-1]
        yield Upload(replace(label, time=_time(file, label, timestamps)), file, name)


def _time(file: File, label: Label, timestamps: dict[tuple[str, ...], datetime | None]) -> datetime | None:
    """When a file came: as its LMS says, or by the outermost timestamp above it. Deeper ones are the student's."""
    if label.system == PLAIN:
        for depth in range(len(file.parts)):
            folder = file.parts[:depth]
            if folder in timestamps:
                return timestamps[folder]
    return label.time


def _is_submission(bundle: Bundle) -> bool:
    """Whether a bundle was surely handed in: it looks like work, or an LMS labelled it."""
    if not bundle.label:
        return False
    return bundle.place.meant_as_work or bundle.label.system != PLAIN


def _nothing_found(paths: Sequence[Path], strays: Sequence[File]) -> UsageError:
    where = ", ".join(str(path) for path in paths)
    broken = [file for file in strays if file.broken]
    if broken:
        where += f" ({_describe(broken[0])})"
    return UsageError(f"Found no submissions in {where}. Give an LMS's zip, or .ipynb files.")


def _notes_on_strays(strays: Sequence[File]) -> list[str]:
    notes = [f"Skipped: {_describe(file)}." for file in strays[:_STRAYS_LISTED]]
    if len(strays) > _STRAYS_LISTED:
        notes.append(f"Skipped {len(strays) - _STRAYS_LISTED:,} more files that belong to no student.")
    return notes


def _describe(file: File) -> str:
    path = "/".join(file.parts)
    problem = file.problem or "belongs to no student"
    return f'"{path}" {problem}'
