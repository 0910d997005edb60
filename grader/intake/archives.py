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
from grader.intake.names import is_media, printable, suffix

_LIBRARIES = {".venv", "site-packages", "dist-packages", "conda-meta", "node_modules"}
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}
_SUFFIXES_OF_WORK = {"", ".py", ".txt", ".json", ".zip", ".html", ".htm", ".pdf"}
_LIKE_A_NOTEBOOK = re.compile(r"\.i?pyn?b")  # anywhere in the name, and misspelt too

_ZIP_SIGNATURE = b"PK"
_ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"  # starts each entry of the table of contents
_ZIP_FILE_HEADER = struct.Struct("<26xH2x")  # of which only the length of the name is wanted
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800
_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:/")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
_ZIP_ERRORS = (*_DAMAGE, OSError, EOFError, ValueError, RuntimeError, OverflowError)

_CANNOT_OPEN = "could not be opened"
_LINK = "is a link, and links are not followed"
_LOCKED = "is protected by a password"
_TOO_DEEP = f"lies more than {limits.FOLDER_DEPTH} folders deep"


@dataclass(frozen=True)
class Member:
    """A file in a folder or a zip, listed and not yet read."""

    parts: tuple[str, ...]  # a zip is one part of the path, like a folder
    size: int = 0
    modified: float = 0.0
    load: Callable[[], bytes] | None = None  # None for a file that is refused, or is not worth loading
    refusal: str = ""  # completes a sentence that starts with the file's name

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def is_zip(self) -> bool:
        return suffix(self.name) == ".zip"

    @property
    def is_named_like_work(self) -> bool:
        """Whether its name is one under which a notebook or a script may come."""
        return suffix(self.name) in _SUFFIXES_OF_WORK or bool(_LIKE_A_NOTEBOOK.search(self.name.lower()))


class UnsoundZip(UsageError):
    """A zip that the instructor named is damaged or locked."""


def list_download(path: Path, skip: Collection[Path], packages: Collection[str], stack: ExitStack) -> list[Member]:
    """The files in a folder or a zip that the instructor named, less those at `skip`. `stack` keeps the zip open.

    Here and below, `packages` names the course's own packages, whose folders are passed over as any library's are.
    """
    try:
        if path.is_dir():
            members = _list_folder(path, skip, packages)
        else:
            members = _list_zip(stack.enter_context(zipfile.ZipFile(path)), above=(), packages=packages)
            _require_few_enough(len(members), path)
    except PermissionError:
        raise UsageError(f"There is no permission to read {path}.") from None
    except _ZIP_ERRORS:
        raise UnsoundZip(f"{path} is damaged, or is not a zip. Download it again.") from None
    if members and all(member.refusal == _LOCKED for member in members):
        raise UnsoundZip(f"{path} {_LOCKED}. Unpack it, and grade the folder.")
    if _size_to_load(members) > limits.DOWNLOAD_BYTES:
        raise UsageError(f"{path} holds more than {megabytes(limits.DOWNLOAD_BYTES)}. Grade it in parts.")
    return members


def first_name_in(path: Path) -> str:
    """The path of the first file in a zip, which can be read even if the zip is cut short. Empty if there is none."""
    with path.open("rb") as file:
        header = file.read(_ZIP_FILE_HEADER.size)
        if len(header) < _ZIP_FILE_HEADER.size or not header.startswith(_ZIP_SIGNATURE):
            return ""
        (name_length,) = _ZIP_FILE_HEADER.unpack(header)
        return printable(file.read(name_length).decode(errors="replace"))


def disk_member(path: Path, parts: tuple[str, ...]) -> Member:
    """The member for a path on disk. Anything but an ordinary file is refused."""
    try:
        status = path.lstat()
    except OSError:
        return Member(parts, refusal=_CANNOT_OPEN)
    if stat.S_ISLNK(status.st_mode):
        return Member(parts, refusal=_LINK)
    if not stat.S_ISREG(status.st_mode):
        return Member(parts, refusal="is not an ordinary file")
    return _loadable(Member(parts, size=status.st_size, modified=status.st_mtime), path.read_bytes)


def contents(member: Member, packages: Collection[str]) -> Iterator[tuple[Member, bytes | None]]:
    """The file and its bytes; for a zip, each file inside. One file is in memory at a time."""
    allowance = _Allowance(
        names=limits.ZIP_NAMES,
        files=limits.ZIP_FILES,
        size=limits.ZIP_UNPACKED_BYTES,
        other_size=limits.ZIP_OTHER_BYTES,
    )
    return _unpack(member, allowance, packages, depth=1)


@dataclass
class _Allowance:
    """What is left of the limits for one zip and all the zips inside it."""

    names: int
    files: int
    size: int
    other_size: int  # for the files that are not named like work


def _unpack(
    member: Member, allowance: _Allowance, packages: Collection[str], depth: int
) -> Iterator[tuple[Member, bytes | None]]:
    """`contents`, for a file that would be a zip at this depth. Whatever goes wrong becomes the file's refusal."""
    try:
        data = member.load() if member.load else None
        inside = _open_zip(member, data, allowance, packages, depth) if data and _is_zip_to_open(member, data) else []
    except Unreadable as error:
        yield replace(member, refusal=str(error)), None
        return
    except _ZIP_ERRORS:
        yield replace(member, refusal="is damaged, and could not be opened"), None
        return
    if not inside:
        yield member, data
    for inner in inside:
        yield from _unpack(inner, allowance, packages, depth + 1)


def _is_zip_to_open(member: Member, data: bytes) -> bool:
    """Whether a file is a zip. People rename one as a notebook, to get it past the LMS's list of file types."""
    return data.startswith(_ZIP_SIGNATURE) and (member.is_zip or ".ipynb" in member.name.lower())


def _open_zip(
    member: Member, data: bytes, allowance: _Allowance, packages: Collection[str], depth: int
) -> list[Member]:
    """The files in a zip inside the download, charged to the allowance. Past a limit it raises `Unreadable`."""
    if depth > limits.ZIP_DEPTH:
        raise Unreadable(f"is nested too deeply: the limit is {limits.ZIP_DEPTH} zips inside one another")
    too_many = f"holds too many files: the limit is {limits.ZIP_FILES:,}"
    # Counted before parsing, since the table of contents can itself be the bomb.
    allowance.names -= data.count(_ZIP_ENTRY_SIGNATURE)
    if allowance.names < 0:
        raise Unreadable(too_many)

    members = _list_zip(zipfile.ZipFile(io.BytesIO(data)), above=member.parts, packages=packages)
    allowance.files -= len(members)
    if allowance.files < 0:
        raise Unreadable(too_many)
    if not members:
        raise Unreadable("is an empty zip")

    size = _size_to_load([member for member in members if member.is_named_like_work])
    if size > allowance.size:
        raise Unreadable(f"is too large when unpacked: the limit is {megabytes(limits.ZIP_UNPACKED_BYTES)}")
    allowance.size -= size
    return _with_others_charged(members, allowance)


def _with_others_charged(members: list[Member], allowance: _Allowance) -> list[Member]:
    """The members, of which those that are not named like work are loaded while the allowance lasts, smallest first."""
    others = [member for member in members if member.load and not member.is_named_like_work]
    unloaded = set()
    for member in sorted(others, key=lambda member: member.size):
        allowance.other_size -= member.size
        if allowance.other_size < 0:
            unloaded.add(member.parts)
    return [replace(member, load=None) if member.parts in unloaded else member for member in members]


def _list_folder(root: Path, skip: Collection[Path], packages: Collection[str]) -> list[Member]:
    """Every file under a folder, sorted. A folder inside that cannot be listed is one refused member."""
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
            members.append(Member((*above, "*"), refusal=_CANNOT_OPEN))
            continue
        _require_few_enough(len(members) + len(children), root)
        for child in children:
            path = folder / child.name
            if _is_clutter(child.name, packages) or path in skip:
                continue
            parts = (*above, printable(child.name))
            if not child.is_dir(follow_symlinks=False):
                members.append(disk_member(path, parts))
            elif len(parts) > limits.FOLDER_DEPTH:
                members.append(Member(parts, refusal=_TOO_DEEP))
            else:
                waiting.append((path, parts))
    return sorted(members, key=lambda member: member.parts)


def _list_zip(archive: zipfile.ZipFile, above: tuple[str, ...], packages: Collection[str]) -> list[Member]:
    """Every file in a zip, sorted. `above` is the path of the zip itself."""
    most_parts = limits.FOLDER_DEPTH + 1
    members = []
    for info in archive.infolist():
        name = _entry_name(info)
        inner_parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.endswith("/") or not inner_parts or any(_is_clutter(part, packages) for part in inner_parts):
            continue
        if ".." in inner_parts or _ABSOLUTE_PATH.match(name):
            parts = (*above, *_contained(name, inner_parts))
            members.append(Member(parts, refusal="has a path that leads out of its zip"))
            continue
        parts = (*above, *inner_parts[:most_parts])
        refusal = _TOO_DEEP if len(inner_parts) > most_parts else _entry_refusal(info)
        if refusal:
            members.append(Member(parts, refusal=refusal))
        else:
            member = Member(parts, size=info.file_size, modified=_entry_time(info))
            members.append(_loadable(member, partial(_read_entry, archive, info)))
    return sorted(members, key=lambda member: member.parts)


def _contained(name: str, parts: list[str]) -> list[str]:
    """The parts of a path that leads out of its zip. What follows the escape is one part, and so names no student."""
    if ".." not in parts:
        return [f".../{parts[-1]}"]
    escape = 0 if name.startswith("/") else parts.index("..")
    folders = parts[: min(escape, limits.FOLDER_DEPTH)]
    return [*folders, "/".join(parts[escape:])]


def _entry_refusal(info: zipfile.ZipInfo) -> str:
    """Why an entry of a zip is not read. Empty if it can be."""
    unix_mode = info.external_attr >> 16
    if stat.S_ISLNK(unix_mode):
        return _LINK
    if info.flag_bits & _ENCRYPTED_FLAG:
        return _LOCKED
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile cannot bound what bzip2 and LZMA unpack to.
        return "is packed by an unusual method; an ordinary zip can be read"
    return ""


def _entry_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME_FLAG:  # macOS writes UTF-8 names without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return printable(name.replace("\\", "/"))


def _entry_time(info: zipfile.ZipInfo) -> float:
    try:
        return datetime(*info.date_time).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _read_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)  # a bare read() unpacks past a false size


def _loadable(member: Member, load: Callable[[], bytes]) -> Member:
    """The member with a way to load it, unless it can hold neither work nor data, or is too large."""
    if not member.is_named_like_work:
        is_worth_loading = member.size <= limits.OTHER_FILE_BYTES and not is_media(member.name)
        return replace(member, load=load) if is_worth_loading else member
    limit = limits.ZIP_BYTES if member.is_zip else limits.FILE_BYTES
    if member.size > limit:
        return replace(member, refusal=f"is too large: the limit is {megabytes(limit)}")
    return replace(member, load=load)


def _is_clutter(name: str, packages: Collection[str]) -> bool:
    """Whether a file or folder is a system's, a tool's or a library's, and so is passed over in silence."""
    return name in _CLUTTER or name in _LIBRARIES or name in packages or name.startswith("._")


def _size_to_load(members: list[Member]) -> int:
    return sum(member.size for member in members if member.load)


def _require_few_enough(file_count: int, path: Path) -> None:
    if file_count > limits.DOWNLOAD_FILES:
        raise UsageError(f"{path} holds more than {limits.DOWNLOAD_FILES:,} files. Grade it in parts.")
