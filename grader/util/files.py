"""Files that are written whole or not at all, and hashes."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_DIGEST_CHARACTERS = 20
_BLOCK_BYTES = 1024 * 1024


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path that becomes `path` on success, so that no reader sees half a file."""
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write bytes or UTF-8, whole or not at all, making the folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(as_bytes(content))
    except OSError as error:  # which names the temporary file, or none
        raise OSError(error.errno, error.strerror, str(path)) from None


def as_bytes(content: str | bytes) -> bytes:
    """The bytes that a file with this content has. What UTF-8 cannot hold, a lone surrogate, becomes "?"."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def digest(*values: object) -> str:
    """A short name for some values, the same in every process.

    It hashes their `repr`, and graded folders store digests. So a caller must never change the type of what it passes:
    a list is not a tuple, 1 is not 1.0, and a dataclass's name and fields count too.
    """
    return hashlib.sha256(repr(values).encode()).hexdigest()[:_DIGEST_CHARACTERS]


def checksum(path: Path) -> str:
    """A hash of a file's bytes, which shows an edit that its size and time may not."""
    sha256 = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            sha256.update(block)
    return sha256.hexdigest()
