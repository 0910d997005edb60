"""Work out whose each file is.

The decision goes from the top down and stops at the student, so that no name inside a student's folder
or zip can make a file somebody else's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.intake.names import stem
from grader.intake.owners import Directory
from grader.intake.values import File
from grader.lms import read_labels
from grader.lms.labels import Label
from grader.util.text import fold, words

_WRAPPER = re.compile(r"submissions|submitted|inbound|students|class|section ?\w{1,3}")
_LIKE_A_WRAPPER = re.compile(r"\b(submissions|submitted|inbound|students)\b")  # as is `g1_submitted-0900`
_DRAFT = re.compile(r"(my |the )?(draft|final|old|new|copy|attempt|version|v|work|answers?|homework|hw) ?\d*")
# What stands beside `submitted` in an nbgrader course, and beside `inbound` in its exchange.
_NBGRADER = {"source", "release", "autograded", "feedback", "outbound", "solutions", "notebooks"}


@dataclass(frozen=True)
class Place:
    """A file, or a folder or zip with all the files under it."""

    name: str
    files: Sequence[File]
    depth: int  # how many parts of each file's path lead here

    @property
    def is_file(self) -> bool:
        return all(len(file.parts) == self.depth for file in self.files)

    @property
    def has_work(self) -> bool:
        return any(file.works for file in self.files)

    @property
    def meant_as_work(self) -> bool:
        return any(file.meant_as_work for file in self.files)

    @cached_property
    def children(self) -> list["Place"]:
        groups = defaultdict(list)
        for file in self.files:
            if len(file.parts) > self.depth:
                groups[file.parts[self.depth]].append(file)
        return [Place(name, files, self.depth + 1) for name, files in groups.items()]

    @cached_property
    def candidates(self) -> list["Place"]:
        """The children that could be somebody's work."""
        return [child for child in self.children if child.meant_as_work and not _is_hidden(child.name)]


Bundle = tuple[Label | None, Place]  # what one student handed in; without a label, it is nobody's


class Sorter:
    def __init__(self, directory: Directory) -> None:
        self._roster, self._recogniser, self._on_roster = directory.roster, directory.recogniser, directory.knows

    def sort_download(self, root: Place) -> Iterator[Bundle]:
        """A folder or a zip that the instructor named: a class's, or one student's."""
        if root.candidates and self._is_one_student(root, named_by_instructor=True):
            yield Label("plain", stem(root.name)), root
        else:
            yield from self.sort_class(root)

    def sort_class(self, folder: Place) -> Iterator[Bundle]:
        labels = self._labels(folder)
        names = {child.name for child in folder.children}
        ignored = {"index.html"} | (_NBGRADER if names & {"submitted", "inbound"} else set())
        others = [c for c in folder.children if c.name not in labels and c.name not in ignored]
        folders = [child for child in others if not child.is_file and not _is_hidden(child.name)]
        classes = 2 * sum(self._people_in(child) > 1 for child in folders) > len(folders)
        alone = not labels and len({stem(c.name) for c in folder.candidates if c.name not in ignored}) == 1
        stems = {stem(child.name) for child in folder.candidates}

        yield from ((labels[child.name], child) for child in folder.children if child.name in labels)
        for child in others:
            name = stem(child.name)
            if _is_hidden(child.name):
                yield from [(None, child)] * ("/" in child.name)
            elif self._on_roster(name):
                yield Label("plain", name), child
            elif not child.is_file and self._is_class(child, alone, classes):
                yield from self.sort_class(child)
            elif not self._is_stray(child, in_lms=bool(labels)):
                yield Label("plain", name), child
            elif child.meant_as_work or name not in stems:
                yield None, child

    def _is_class(self, folder: Place, alone: bool, among_classes: bool) -> bool:
        name = stem(folder.name)
        plain = " ".join(words(name))
        loosely = _LIKE_A_WRAPPER.search(plain) and (
            alone or not self._is_one_student(folder, named_by_instructor=False)
        )
        if _WRAPPER.fullmatch(plain) or loosely or self._recogniser.names.names_nobody(name):
            # Unless all that it holds is the lesson under its own name.
            return not self._mostly_unnamed(folder) or self._people_in(folder) > 0
        if alone:
            return bool(folder.candidates) and not self._is_one_student(folder, named_by_instructor=False)
        return among_classes and self._people_in(folder) > 0

    def _is_one_student(self, folder: Place, named_by_instructor: bool) -> bool:
        if self._on_roster(stem(folder.name)):
            return self._people_in(folder) <= 1
        if self._people_in(folder):
            return False
        if self._mostly_unnamed(folder) or any(child.name == "timestamp.txt" for child in folder.children):
            return True
        if named_by_instructor:
            return False
        children = [child for child in folder.candidates if child.has_work] or folder.candidates
        if len(children) == 1 and not (only := children[0]).is_file:
            same_name = fold(stem(only.name)) == fold(stem(folder.name))
            return not self._is_class(only, alone=True, among_classes=False) or same_name and not only.candidates
        names = {
            " ".join(words(stem(child.name))) for child in folder.candidates if child.has_work or child.files[0].broken
        }
        lessons = [file.works[0].lesson for file in folder.files if file.works and not file.is_checkpoint]
        one_of_each = len(lessons) > 1 and len(set(lessons)) == len(lessons)
        drafts = sum(bool(_DRAFT.fullmatch(name)) for name in names)
        return (
            len(names or children) == 1
            or 2 * drafts >= len(names) > 0
            or one_of_each
            and all(child.is_file for child in children)
        )

    def _mostly_unnamed(self, folder: Place) -> bool:
        """Whether the work in it goes by the lesson's name, and so leaves the student's to the folder."""
        children = [child for child in folder.candidates if child.has_work or child.files[0].broken]
        unnamed = named = 0
        for child in children or folder.candidates:
            if self._recogniser.names.names_nobody(stem(child.name)) and (child.is_file or self._mostly_unnamed(child)):
                unnamed += 1
            elif child.is_file:
                named += 1
            else:
                return False
        return unnamed >= max(named, 1)

    def _is_stray(self, place: Place, in_lms: bool) -> bool:
        if in_lms:  # a file that the instructor added counts only if it is somebody's work
            return not any(not work.untouched for file in place.files for work in file.works)
        if self._recogniser.names.names_nobody(stem(place.name)):  # the handout, left beside the submissions
            return all(work.untouched for file in place.files for work in file.works) and place.has_work
        return not place.meant_as_work and (place.is_file or bool(self._roster))

    def _people_in(self, folder: Place) -> int:
        """How many people are named directly inside, by an LMS or as the roster has them."""
        if labels := self._labels(folder):
            return len({label.id for label in labels.values()})
        return len({stem(child.name) for child in folder.candidates if self._on_roster(stem(child.name))})

    def _labels(self, folder: Place) -> dict[str, Label]:
        children = (child for child in folder.children if not _is_hidden(child.name))
        heads = {child.name: child.files[0].head for child in children}
        return read_labels(heads, self._roster)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or "/" in name
