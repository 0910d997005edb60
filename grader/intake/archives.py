"""Walk folders and zips within the limits. Nothing is written to disk, and no link is followed."""

import io
import lzma
import os
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from grader.errors import UsageError
from grader.intake import limits
from grader.intake.limits import Unreadable, megabytes
from grader.intake.text import printable, suffix

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}
_LIBRARIES = {".venv", "site-packages", "node_modules", "coursekit"}
_WORTH_READING = {"", ".py", ".txt", ".json", ".zip", ".html", ".htm", ".pdf"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
_ZIP_ERRORS = (*_DAMAGE, OSError, EOFError, ValueError, RuntimeError, OverflowError)
_LINK = "is a link, and links are not followed"
_LOCKED = "is protected by a password"
_TOO_DEEP = f"lies more than {limits.FOLDER_DEPTH} folders deep"


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]  # a zip is one part of the path, like a folder
    size: int = 0
    modified: float = 0.0
    load: Callable[[], bytes] | None = None  # None for a file that is refused, or cannot hold work
    refusal: str = ""

    @property
    def is_zip(self) -> bool:
        return suffix(self.parts[-1]) == ".zip"


def list_download(path: Path, skip: Collection[Path], stack: ExitStack) -> list[Entry]:
    """The files in a folder or a zip that the instructor named. `stack` keeps the zip open."""
    try:
        if path.is_dir():
            entries = _list_folder(path, skip)
        else:
            members = (archive := stack.enter_context(zipfile.ZipFile(path))).infolist()
            _check_count(len(members), path)
            entries = _list_zip(archive, ())
    except PermissionError:
        raise UsageError(f"There is no permission to read {path}.") from None
    except _ZIP_ERRORS:
        raise UsageError(f"{path} is damaged, or is not a zip. Download it again.") from None
    if entries and all(entry.refusal == _LOCKED for entry in entries):
        raise UsageError(f"{path} {_LOCKED}. Unpack it, and grade the folder.")
    if _size_to_read(entries) > limits.DOWNLOAD_BYTES:
        raise UsageError(f"{path} holds more than {megabytes(limits.DOWNLOAD_BYTES)}. Grade it in parts.")
    return entries


def disk_entry(path: Path, parts: tuple[str, ...]) -> Entry:
    try:
        status = path.lstat()
    except OSError:
        return Entry(parts, refusal="could not be opened")
    if not stat.S_ISREG(status.st_mode):
        return Entry(parts, refusal=_LINK if stat.S_ISLNK(status.st_mode) else "is not an ordinary file")
    return _entry(parts, status.st_size, status.st_mtime, path.read_bytes)


def contents(entry: Entry) -> Iterator[tuple[Entry, bytes | None]]:
    """The file and its bytes; for a zip, each file inside. One file is in memory at a time."""
    yield from _unpack(entry, _Allowance(limits.ZIP_FILES, limits.ZIP_UNPACKED_BYTES), depth=1)


@dataclass
class _Allowance:
    """What is left for one zip and all the zips inside it."""

    files: int
    size: int


def _unpack(entry: Entry, left: _Allowance, depth: int) -> Iterator[tuple[Entry, bytes | None]]:
    data, inside = None, []
    try:
        data = entry.load() if entry.load else None
        # By content, too: people rename a zip to get it past the LMS's list of file types.
        if data and data.startswith(b"PK") and (entry.is_zip or ".ipynb" in entry.parts[-1].lower()):
            inside = _open_zip(entry, data, left, depth)
    except Unreadable as error:
        entry, data = replace(entry, refusal=str(error)), None
    except _ZIP_ERRORS:
        entry, data = replace(entry, refusal="is damaged, and could not be opened"), None
    if not inside:
        yield entry, data
    for member in inside:
        yield from _unpack(member, left, depth + 1)


def _open_zip(entry: Entry, data: bytes, left: _Allowance, depth: int) -> list[Entry]:
    if depth > limits.ZIP_DEPTH:
        raise Unreadable(f"is nested too deeply: the limit is {limits.ZIP_DEPTH} zips inside one another")
    # Counted before parsing, since the table of contents can itself be the bomb.
    count = data.count(b"PK\x01\x02")
    if count > left.files:
        raise Unreadable(f"holds too many files: the limit is {limits.ZIP_FILES:,}")
    left.files -= count
    members = _list_zip(zipfile.ZipFile(io.BytesIO(data)), entry.parts)
    if not members:
        raise Unreadable("is an empty zip")
    if (size := _size_to_read(members)) > left.size:
        raise Unreadable(f"is too large when unpacked: the limit is {megabytes(limits.ZIP_UNPACKED_BYTES)}")
    left.size -= size
    return members


def _list_folder(root: Path, skip: Collection[Path]) -> list[Entry]:
    entries: list[Entry] = []
    waiting: list[tuple[Path, tuple[str, ...]]] = [(root.resolve(), ())]
    while waiting:
        folder, above = waiting.pop()
        try:
            with os.scandir(folder) as scan:
                children = list(scan)
        except OSError:
            if not above:
                raise
            entries.append(Entry((*above, "*"), refusal="could not be opened"))
            continue
        _check_count(len(entries) + len(children), root)
        for child in children:
            path, parts = folder / child.name, (*above, printable(child.name))
            if _is_clutter(child.name) or path in skip:
                continue
            if not child.is_dir(follow_symlinks=False):
                entries.append(disk_entry(path, parts))
            elif len(parts) > limits.FOLDER_DEPTH:
                entries.append(Entry(parts, refusal=_TOO_DEEP))
            else:
                waiting.append((path, parts))
    return sorted(entries, key=lambda entry: entry.parts)


def _list_zip(archive: zipfile.ZipFile, above: tuple[str, ...]) -> list[Entry]:
    entries = []
    for member in archive.infolist():
        name = _member_name(member)
        own = [part for part in name.split("/") if part not in ("", ".")]
        if name.endswith("/") or not own or any(map(_is_clutter, own)):
            continue
        if ".." in own or re.match(r"/|[A-Za-z]:/", name):
            # What follows the escape stays one part, so that it cannot name another student.
            start = own.index("..") if ".." in own and not name.startswith("/") else 0
            kept = own[: min(start, limits.FOLDER_DEPTH)]
            rest = "/".join(own[start:] if ".." in own else ["...", own[-1]])
            entries.append(Entry((*above, *kept, rest), refusal="has a path that leads out of its zip"))
            continue
        parts = (*above, *own[: limits.FOLDER_DEPTH + 1])
        if refusal := _TOO_DEEP if len(own) > limits.FOLDER_DEPTH + 1 else _refusal(member):
            entries.append(Entry(parts, refusal=refusal))
        else:
            entries.append(_entry(parts, member.file_size, _modified(member), partial(_read, archive, member)))
    return sorted(entries, key=lambda entry: entry.parts)


def _refusal(member: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    if member.flag_bits & 1:
        return _LOCKED
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile cannot bound what bzip2 and LZMA unpack to.
        return "is packed by an unusual method; an ordinary zip can be read"
    return ""


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return printable(name.replace("\\", "/"))


def _modified(member: zipfile.ZipInfo) -> float:
    try:
        return datetime(*member.date_time).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # a bare read() unpacks past a false size


def _entry(parts: tuple[str, ...], size: int, modified: float, load: Callable[[], bytes]) -> Entry:
    name = parts[-1].lower()
    limit = limits.ZIP_BYTES if suffix(name) == ".zip" else limits.FILE_BYTES
    if suffix(name) not in _WORTH_READING and not re.search(r"\.i?pyn?b", name):
        return Entry(parts, size, modified)
    if size > limit:
        return Entry(parts, size, modified, refusal=f"is too large: the limit is {megabytes(limit)}")
    return Entry(parts, size, modified, load)


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name in _LIBRARIES or name.startswith("._")


def _size_to_read(entries: list[Entry]) -> int:
    return sum(entry.size for entry in entries if entry.load)


def _check_count(count: int, path: Path) -> None:
    if count > limits.DOWNLOAD_FILES:
        raise UsageError(f"{path} holds more than {limits.DOWNLOAD_FILES:,} files. Grade it in parts.")
