"""Work out whose each file is, from the layout of a download.

A folder is either a class's, whose children are named for students, or one student's, whose children are named as
the student pleases. The decision goes from the top down and stops at the student, so that no name inside a student's
folder or zip can make a file somebody else's. The examples are for a lesson `03_loops`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.intake.names import stem
from grader.intake.owners import Directory
from grader.intake.places import Place
from grader.lms import read_labels
from grader.lms.labels import Label
from grader.lms.roster import PLAIN
from grader.util.text import fold, words

TIMESTAMP_FILE = "timestamp.txt"  # nbgrader puts it into each student's folder

_CLASS_NAME = re.compile(r"submissions|submitted|inbound|students|class|section ?\w{1,3}")
_CLASS_WORD = re.compile(r"\b(submissions|submitted|inbound|students)\b")  # as in `g1_submitted-0900`
_DRAFT_NAME = re.compile(r"(my |the )?(draft|final|old|new|copy|attempt|version|v|work|answers?|homework|hw) ?\d*")
_LMS_INDEX = "index.html"
# The folder of submissions in an nbgrader course or in its exchange, and what stands beside it.
_NBGRADER_SUBMISSIONS = {"submitted", "inbound"}
_NBGRADER_OTHERS = {"source", "release", "autograded", "feedback", "outbound", "solutions", "notebooks"}


@dataclass(frozen=True)
class Bundle:
    """What one sender handed in."""

    label: Label | None  # without one, it is nobody's
    place: Place


class Sorter:
    """Sorts the places of a download into bundles."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def sort_download(self, root: Place) -> Iterator[Bundle]:
        """The bundles in a folder or a zip that the instructor named. It is a class's unless plainly one student's."""
        if root.candidates and self._is_plainly_one_student(root):
            yield self._named_for_its_sender(root)
        else:
            yield from self.sort_class(root)

    def sort_class(self, folder: Place) -> Iterator[Bundle]:
        """The bundles in a class's folder: those that an LMS labelled, and then the rest."""
        labels = self._labels(folder)
        for child in folder.children:
            if child.name in labels:
                yield Bundle(labels[child.name], child)

        ignored = _ignored_names(folder)
        others = [child for child in folder.children if child.name not in labels and child.name not in ignored]
        candidate_names = {stem(child.name) for child in folder.candidates}
        unignored_names = {stem(child.name) for child in folder.candidates if child.name not in ignored}
        only_child = not labels and len(unignored_names) == 1
        among_classes = self._are_mostly_classes(others)

        for child in others:
            if child.is_hidden:
                if child.leads_out:  # the instructor is told of that, and not of a dot file
                    yield Bundle(None, child)
            elif self._is_on_roster(child):
                yield self._named_for_its_sender(child)
            elif self._is_class(child, only_child=only_child, among_classes=among_classes):
                yield from self.sort_class(child)
            elif not self._is_stray(child, among_labels=bool(labels)):
                yield self._named_for_its_sender(child)
            elif child.meant_as_work or stem(child.name) not in candidate_names:  # and not `ann.txt` by `ann.ipynb`
                yield Bundle(None, child)

    def _is_class(self, place: Place, *, only_child: bool, among_classes: bool) -> bool:
        """Whether a place that is not named for a student of the roster holds a class, or part of one.

        It is an `only_child` if nothing beside it could be work, and `among_classes` if most folders there are such.
        """
        if place.is_file:
            return False
        if self._is_named_like_a_class(place, only_child=only_child):
            # Unless all that it holds is the lesson under its own name.
            return not self._is_mostly_unnamed(place) or self._people_in(place) > 0
        if only_child:
            return bool(place.candidates) and not self._is_likely_one_student(place)
        return among_classes and self._people_in(place) > 0

    def _is_named_like_a_class(self, folder: Place, *, only_child: bool) -> bool:
        """Whether a folder is called `submissions`, `03_loops` or the like. One such word in a longer name may do."""
        name = _spelled_out(folder)
        if _CLASS_NAME.fullmatch(name) or self._names_nobody(folder):
            return True
        if _CLASS_WORD.search(name):
            return only_child or not self._is_likely_one_student(folder)
        return False

    def _are_mostly_classes(self, places: list[Place]) -> bool:
        """Whether most of the folders among these places name several people each, as sections do."""
        folders = [place for place in places if not place.is_file and not place.is_hidden]
        classes = [folder for folder in folders if self._people_in(folder) > 1]
        return 2 * len(classes) > len(folders)

    def _is_plainly_one_student(self, folder: Place) -> bool:
        """Whether the roster, the names of the files, or nbgrader's timestamp show a folder to be one student's."""
        people = self._people_in(folder)
        if self._is_on_roster(folder):
            return people <= 1
        if people:
            return False
        return self._is_mostly_unnamed(folder) or any(child.name == TIMESTAMP_FILE for child in folder.children)

    def _is_likely_one_student(self, folder: Place) -> bool:
        """Whether a folder is plainly one student's, or names nobody that is known and looks like one student's."""
        if self._is_plainly_one_student(folder):
            return True
        if self._people_in(folder):
            return False
        children = [child for child in folder.candidates if child.has_work] or folder.candidates
        if len(children) == 1 and not children[0].is_file:
            return self._wraps_one_student(folder, inner=children[0])

        names = {_spelled_out(child) for child in folder.strong_candidates}
        is_one_piece_of_work = len(names or children) == 1
        is_flat = all(child.is_file for child in children)
        return is_one_piece_of_work or _are_mostly_drafts(names) or (is_flat and _has_several_lessons_once(folder))

    def _wraps_one_student(self, folder: Place, inner: Place) -> bool:
        """Whether a folder whose work is all in one inner folder or zip is one student's."""
        if not self._is_class(inner, only_child=True, among_classes=False):
            return True
        has_same_name = fold(stem(inner.name)) == fold(stem(folder.name))
        return has_same_name and not inner.candidates

    def _is_mostly_unnamed(self, folder: Place) -> bool:
        """Whether the work in a folder goes by the lesson's name, and so leaves the student's name to the folder."""
        unnamed = 0
        named = 0
        for child in folder.strong_candidates or folder.candidates:
            if self._names_nobody(child) and (child.is_file or self._is_mostly_unnamed(child)):
                unnamed += 1
            elif child.is_file:
                named += 1
            else:
                return False
        return unnamed > 0 and unnamed >= named

    def _is_stray(self, place: Place, *, among_labels: bool) -> bool:
        """Whether a place in a class's folder, which neither an LMS nor the roster names, is nobody's."""
        if among_labels:  # the instructor added it, and it counts only if it is somebody's work
            return not place.has_answers
        if self._names_nobody(place):  # it may be the handout, left beside the submissions
            return place.has_work and not place.has_answers
        if place.meant_as_work:
            return False
        # Without a roster, a folder with no work in it is all that shows a student to be there.
        return place.is_file or bool(self._directory.roster)

    def _people_in(self, folder: Place) -> int:
        """How many people are named directly inside a folder, by an LMS or as the roster has them."""
        labels = self._labels(folder)
        if labels:
            return len({label.id for label in labels.values()})
        return len({stem(child.name) for child in folder.candidates if self._is_on_roster(child)})

    def _labels(self, folder: Place) -> dict[str, Label]:
        heads = {child.name: child.files[0].head for child in folder.children if not child.is_hidden}
        return read_labels(heads, self._directory.roster)

    def _is_on_roster(self, place: Place) -> bool:
        return self._directory.knows(stem(place.name))

    def _names_nobody(self, place: Place) -> bool:
        return self._directory.recogniser.names.names_nobody(stem(place.name))

    def _named_for_its_sender(self, place: Place) -> Bundle:
        sender = stem(place.name)
        if place.is_file:
            sender = self._directory.recogniser.names.without_notebook(sender)
        return Bundle(Label(PLAIN, sender), place)


def _spelled_out(place: Place) -> str:
    """The words of a place's name: `My_Draft-2.ipynb` gives `my draft 2`."""
    return " ".join(words(stem(place.name)))


def _ignored_names(folder: Place) -> set[str]:
    """The names in a class's folder that an LMS or nbgrader put there, and that are nobody's."""
    is_nbgraders = any(child.name in _NBGRADER_SUBMISSIONS for child in folder.children)
    return {_LMS_INDEX, *_NBGRADER_OTHERS} if is_nbgraders else {_LMS_INDEX}


def _are_mostly_drafts(names: set[str]) -> bool:
    """Whether at least half of these names are like `draft 2` and `final`."""
    drafts = [name for name in names if _DRAFT_NAME.fullmatch(name)]
    return bool(drafts) and 2 * len(drafts) >= len(names)


def _has_several_lessons_once(folder: Place) -> bool:
    """Whether a folder holds several lessons and none of them twice, as one student's copy of the course does."""
    works = [file.works[0] for file in folder.files if file.works and not file.is_checkpoint]
    lessons = [(work.lesson, work.notebook) for work in works]
    return len(lessons) > 1 and len(set(lessons)) == len(lessons)
