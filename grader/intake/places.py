"""A download as a tree. A zip is a branch of it like any folder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.intake.values import File


@dataclass(frozen=True)
class Place:
    """A file, or a folder or zip with all the files under it."""

    name: str
    files: Sequence[File]
    depth: int = 0  # how many parts of each file's path lead here

    @property
    def is_file(self) -> bool:
        return all(len(file.parts) == self.depth for file in self.files)

    @property
    def leads_out(self) -> bool:
        """Whether its path led out of its zip. Only then does one part of a path hold a slash."""
        return "/" in self.name

    @property
    def is_hidden(self) -> bool:
        """Whether its name can be nobody's."""
        return self.name.startswith(".") or self.leads_out

    @property
    def has_work(self) -> bool:
        """Whether it holds a lesson, be it untouched."""
        return any(file.works for file in self.files)

    @property
    def has_answers(self) -> bool:
        return any(not work.untouched for file in self.files for work in file.works)

    @property
    def meant_as_work(self) -> bool:
        return any(file.meant_as_work for file in self.files)

    @cached_property
    def children(self) -> list["Place"]:
        files_by_name = defaultdict(list)
        for file in self.files:
            if len(file.parts) > self.depth:
                files_by_name[file.parts[self.depth]].append(file)
        return [Place(name, files, depth=self.depth + 1) for name, files in files_by_name.items()]

    @cached_property
    def candidates(self) -> list["Place"]:
        """The children that could be somebody's work."""
        return [child for child in self.children if child.meant_as_work and not child.is_hidden]

    @property
    def strong_candidates(self) -> list["Place"]:
        """The candidates that hold a lesson, or that are broken and so may hold one."""
        return [child for child in self.candidates if child.has_work or child.files[0].broken]
