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
from grader.intake.names import printable, suffix

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}
_LIBRARIES = {".venv", "site-packages", "dist-packages", "conda-meta", "node_modules", "checker", "coursekit"}
_WORTH_READING = {"", ".py", ".txt", ".json", ".zip", ".html", ".htm", ".pdf"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
_ZIP_ERRORS = (*_DAMAGE, OSError, EOFError, ValueError, RuntimeError, OverflowError)
_LINK = "is a link, and links are not followed"
_LOCKED = "is protected by a password"
_TOO_DEEP = f"lies more than {limits.FOLDER_DEPTH} folders deep"


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]  # a zip is one part of the path, like a folder
    size: int = 0
    modified: float = 0.0
    load: Callable[[], bytes] | None = None  # None for a file that is refused, or cannot hold work
    refusal: str = ""

    @property
    def is_zip(self) -> bool:
        return suffix(self.parts[-1]) == ".zip"


def list_download(path: Path, skip: Collection[Path], stack: ExitStack) -> list[Member]:
    """The files in a folder or a zip that the instructor named. `stack` keeps the zip open."""
    try:
        if path.is_dir():
            members = _list_folder(path, skip)
        else:
            members = _list_zip(stack.enter_context(zipfile.ZipFile(path)), ())
            _check_count(len(members), path)
    except PermissionError:
        raise UsageError(f"There is no permission to read {path}.") from None
    except _ZIP_ERRORS:
        raise UsageError(f"{path} is damaged, or is not a zip. Download it again.") from None
    if members and all(member.refusal == _LOCKED for member in members):
        raise UsageError(f"{path} {_LOCKED}. Unpack it, and grade the folder.")
    if _size_to_read(members) > limits.DOWNLOAD_BYTES:
        raise UsageError(f"{path} holds more than {megabytes(limits.DOWNLOAD_BYTES)}. Grade it in parts.")
    return members


def disk_member(path: Path, parts: tuple[str, ...]) -> Member:
    try:
        status = path.lstat()
    except OSError:
        return Member(parts, refusal="could not be opened")
    if not stat.S_ISREG(status.st_mode):
        return Member(parts, refusal=_LINK if stat.S_ISLNK(status.st_mode) else "is not an ordinary file")
    return _member(parts, status.st_size, status.st_mtime, path.read_bytes)


def contents(member: Member) -> Iterator[tuple[Member, bytes | None]]:
    """The file and its bytes; for a zip, each file inside. One file is in memory at a time."""
    yield from _unpack(member, _Allowance(limits.ZIP_NAMES, limits.ZIP_FILES, limits.ZIP_UNPACKED_BYTES), depth=1)


@dataclass
class _Allowance:
    """What is left for one zip and all the zips inside it."""

    names: int
    files: int
    size: int


def _unpack(member: Member, left: _Allowance, depth: int) -> Iterator[tuple[Member, bytes | None]]:
    data, inside = None, []
    try:
        data = member.load() if member.load else None
        # By content, too: people rename a zip to get it past the LMS's list of file types.
        if data and data.startswith(b"PK") and (member.is_zip or ".ipynb" in member.parts[-1].lower()):
            inside = _open_zip(member, data, left, depth)
    except Unreadable as error:
        member, data = replace(member, refusal=str(error)), None
    except _ZIP_ERRORS:
        member, data = replace(member, refusal="is damaged, and could not be opened"), None
    if not inside:
        yield member, data
    for one in inside:
        yield from _unpack(one, left, depth + 1)


def _open_zip(member: Member, data: bytes, left: _Allowance, depth: int) -> list[Member]:
    if depth > limits.ZIP_DEPTH:
        raise Unreadable(f"is nested too deeply: the limit is {limits.ZIP_DEPTH} zips inside one another")
    # Counted before parsing, since the table of contents can itself be the bomb.
    left.names -= data.count(b"PK\x01\x02")
    members = _list_zip(zipfile.ZipFile(io.BytesIO(data)), member.parts) if left.names >= 0 else []
    left.files -= len(members)
    if min(left.names, left.files) < 0:
        raise Unreadable(f"holds too many files: the limit is {limits.ZIP_FILES:,}")
    if not members:
        raise Unreadable("is an empty zip")
    if (size := _size_to_read(members)) > left.size:
        raise Unreadable(f"is too large when unpacked: the limit is {megabytes(limits.ZIP_UNPACKED_BYTES)}")
    left.size -= size
    return members


def _list_folder(root: Path, skip: Collection[Path]) -> list[Member]:
    members: list[Member] = []
    waiting: list[tuple[Path, tuple[str, ...]]] = [(root.resolve(), ())]
    while waiting:
        folder, above = waiting.pop()
        try:
            with os.scandir(folder) as scan:
                children = list(scan)
        except OSError:
            if not above:
                raise
            members.append(Member((*above, "*"), refusal="could not be opened"))
            continue
        _check_count(len(members) + len(children), root)
        for child in children:
            path, parts = folder / child.name, (*above, printable(child.name))
            if _is_clutter(child.name) or path in skip:
                continue
            if not child.is_dir(follow_symlinks=False):
                members.append(disk_member(path, parts))
            elif len(parts) > limits.FOLDER_DEPTH:
                members.append(Member(parts, refusal=_TOO_DEEP))
            else:
                waiting.append((path, parts))
    return sorted(members, key=lambda member: member.parts)


def _list_zip(archive: zipfile.ZipFile, above: tuple[str, ...]) -> list[Member]:
    members = []
    for info in archive.infolist():
        name = _name(info)
        own = [part for part in name.split("/") if part not in ("", ".")]
        if name.endswith("/") or not own or any(map(_is_clutter, own)):
            continue
        if ".." in own or re.match(r"/|[A-Za-z]:/", name):
            # What follows the escape stays one part, so that it cannot name another student.
            start = own.index("..") if ".." in own and not name.startswith("/") else 0
            kept = own[: min(start, limits.FOLDER_DEPTH)]
            rest = "/".join(own[start:] if ".." in own else ["...", own[-1]])
            members.append(Member((*above, *kept, rest), refusal="has a path that leads out of its zip"))
            continue
        parts = (*above, *own[: limits.FOLDER_DEPTH + 1])
        if refusal := _TOO_DEEP if len(own) > limits.FOLDER_DEPTH + 1 else _refusal(info):
            members.append(Member(parts, refusal=refusal))
        else:
            members.append(_member(parts, info.file_size, _modified(info), partial(_read, archive, info)))
    return sorted(members, key=lambda member: member.parts)


def _refusal(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & 1:
        return _LOCKED
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile cannot bound what bzip2 and LZMA unpack to.
        return "is packed by an unusual method; an ordinary zip can be read"
    return ""


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return printable(name.replace("\\", "/"))


def _modified(info: zipfile.ZipInfo) -> float:
    try:
        return datetime(*info.date_time).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)  # a bare read() unpacks past a false size


def _member(parts: tuple[str, ...], size: int, modified: float, load: Callable[[], bytes]) -> Member:
    name = parts[-1].lower()
    limit = limits.ZIP_BYTES if suffix(name) == ".zip" else limits.FILE_BYTES
    if suffix(name) not in _WORTH_READING and not re.search(r"\.i?pyn?b", name):
        return Member(parts, size, modified)
    if size > limit:
        return Member(parts, size, modified, refusal=f"is too large: the limit is {megabytes(limit)}")
    return Member(parts, size, modified, load)


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name in _LIBRARIES or name.startswith("._")


def _size_to_read(members: list[Member]) -> int:
    return sum(member.size for member in members if member.load)


def _check_count(count: int, path: Path) -> None:
    if count > limits.DOWNLOAD_FILES:
        raise UsageError(f"{path} holds more than {limits.DOWNLOAD_FILES:,} files. Grade it in parts.")
