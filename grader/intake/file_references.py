"""Tell from a program's text which files it may read. It errs towards too many, which costs only a shared run."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_LISTERS = r"listdir|scandir|iterdir|walk"
_READERS = (
    rf"{_LISTERS}|[ir]?glob|open|\w*Path|pathlib|exists|is_?file|l?stat|access|getsize|FileIO|fileinput|getlines?"
    r"|load\w*|\w+_load|read(?:_\w+)?|\w*from_?(?:file|txt|pretrained|disk)|memmap|connect|copy(?:file|2)|\w+File"
)
_TOUCHES_FILES = re.compile(rf"\b(?:{_READERS})\s*\(|^\s*(?:import|from) .*\b(?:{_READERS})\b", re.M)
_LISTS_A_FOLDER = re.compile(rf"\b(?:{_LISTERS})\s*\(|^\s*from os import .*\b(?:{_LISTERS})\b", re.M)
_GLOBS = re.compile(r"glob\b|fnmatch")
_BETWEEN_QUOTES = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\d*[sd]")
_BARE_SUFFIX = re.compile(r"\.\w+")
_WILDCARD = re.compile(r"[*?]")


def touches_files(code: str) -> bool:
    """Whether some code calls or imports anything that opens a file or looks for one."""
    return bool(_TOUCHES_FILES.search(code))


class References:
    """The paths, and the patterns for paths, in the strings of some code."""

    def __init__(self, code: str) -> None:
        self._lists_a_folder = bool(_LISTS_A_FOLDER.search(code))
        self._globs = bool(_GLOBS.search(code))
        self._paths: dict[str, set[PurePosixPath]] = {}  # every string, in case it is one, by its last part
        self._patterns: set[str] = set()
        self.add(code)

    def add(self, text: str) -> None:
        """Take in the strings of one more text, such as a file of settings that names other files."""
        for string in set(_BETWEEN_QUOTES.findall(text)):
            path = PurePosixPath(string.replace("\\", "/"))
            self._paths.setdefault(path.name, set()).add(path)
            self._patterns.update(self._patterns_in(path.name))

    def names(self, name: str) -> bool:
        """Whether a string ends in just this name of a file or folder."""
        return name in self._paths

    def named(self, name: str) -> set[PurePosixPath]:
        """The strings that end in this name."""
        return self._paths.get(name, set())

    def reach(self, path: PurePosixPath) -> bool:
        """Whether the code may read the file at this path from the notebook."""
        if self._lists_a_folder or any(map(self.names, path.parts)):
            return True
        return any(fnmatchcase(path.name, pattern) for pattern in self._patterns)

    def _patterns_in(self, name: str) -> Iterable[str]:
        """The pattern for the names that a string may become part of, or may find."""
        if _BARE_SUFFIX.fullmatch(name):
            yield f"*{name}"
        if self._globs and _WILDCARD.search(name):
            yield name
        filled_in = _PLACEHOLDER.sub("*", name)
        if filled_in != name and "." in filled_in and filled_in.strip("*. "):
            yield filled_in
