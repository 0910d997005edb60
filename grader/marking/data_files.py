"""Choose the data files that a child finds beside the notebook."""

from dataclasses import dataclass
from pathlib import PureWindowsPath

from grader.intake.values import Program

# Half of what a scratch folder may hold, so that the code has room to write.
_MOST_BYTES = 64 << 20
_MOST_ENTRIES = 1_000  # files and folders
_LONGEST_PATH = 200  # bytes


@dataclass(frozen=True)
class DataFiles:
    """What becomes of the files that came with a program."""

    laid: dict[str, bytes]  # by path
    withheld: list[str]


def data_files_of(program: Program) -> DataFiles:
    """The files that are safe to lay in a scratch folder and fit there, the smallest first, and all the others."""
    files = DataFiles(laid={}, withheld=list(program.withheld))
    size = 0
    entries: set[PureWindowsPath] = set()
    for path in sorted(program.files, key=lambda path: (len(program.files[path]), path)):
        content = program.files[path]
        fits = size + len(content) <= _MOST_BYTES and len(entries) < _MOST_ENTRIES
        if fits and _stays_inside(path):
            files.laid[path] = content
            size += len(content)
            entries.update([PureWindowsPath(path), *PureWindowsPath(path).parents])
        else:
            files.withheld.append(path)
    return files


def _stays_inside(path: str) -> bool:
    """Whether a path names a file below the folder that it starts from, on every system."""
    strictly_read = PureWindowsPath(path)  # which knows drives, and both kinds of slash
    if not strictly_read.parts or strictly_read.anchor or ".." in strictly_read.parts:
        return False
    has_control_characters = any(character < " " for character in path)
    return not has_control_characters and len(path.encode(errors="replace")) <= _LONGEST_PATH
