"""The files that the lessons keep: written whole or not at all, and never pickled.

Students do not get the grader, so this cannot use its helpers.
"""

import hashlib
import json
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from coursekit._failures import Cache, cache_trouble


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` on success, so that no reader sees half a file."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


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


def store(path: Path, stamp: str, notes: dict[str, Any], **arrays: Any) -> None:
    """Cache arrays and JSON notes. `stamp` stands for all that they were made from.

    A cache that cannot be written costs a line of warning, and not the work that was just done.
    """
    encoded = np.frombuffer(json.dumps(notes).encode(), dtype=np.uint8)
    try:
        with replacing(path) as scratch:
            np.savez(scratch, stamp=stamp, notes=encoded, **arrays)
    except OSError as error:
        print(f"This is not kept for next time. {cache_trouble(error, Cache(path.parent))}")


def fetch(path: Path, stamp: str) -> dict[str, Any] | None:
    """What `store` cached, notes and arrays together, or None if it is missing, stale or damaged."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["stamp"] != stamp:
                return None
            arrays = {name: saved[name] for name in saved.files if name != "stamp"}
        notes = json.loads(arrays.pop("notes").tobytes())
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
    return {**notes, **arrays}
