"""Files that are written whole or not at all, and hashes."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` on success, so that no reader sees half a file."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write bytes or UTF-8, whole or not at all, making the folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    except OSError as error:  # which names the scratch file, or none
        raise OSError(error.errno, error.strerror, str(path)) from None


def digest(*values: object) -> str:
    """A short name for some values, the same in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:20]


def checksum(path: Path) -> str:
    """A hash of a file's bytes, which shows an edit that its size and time may not."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total.update(block)
    return total.hexdigest()
