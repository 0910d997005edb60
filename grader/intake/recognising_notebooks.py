"""Tell which notebook of which nbgrader assignment a file is a copy of: by what it holds, and then by its path."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.course.lessons import functions_and_classes
from grader.course.outline import Outline, Slot
from grader.intake import limits
from grader.intake.copies import read_copy
from grader.intake.documents import Document
from grader.intake.lesson_names import LessonNames
from grader.intake.limits import Unreadable
from grader.intake.recognising import ENOUGH_TRAITS, Recogniser, traits_of
from grader.intake.values import Work

_NEARLY_AS_MANY = 0.8  # of the traits of the best fit. Assignments are often copies of each other, a little changed.
_ENOUGH_OF_A_NOTEBOOK = 0.5  # the share of its traits, or of the functions that it asks for


@dataclass(frozen=True, eq=False)
class _Original:
    """A notebook as it was released."""

    lesson: str
    name: str
    slots: Sequence[Slot]
    traits: frozenset[str]  # less those that every notebook has, such as a header's
    asked_for: frozenset[str]  # the functions and classes of its answer cells


class _Preference(NamedTuple):
    """What decides between originals that fit about equally. The first field in which two differ does."""

    lesson_is_in_path: bool
    lesson_was_set: bool
    name_is_in_path: bool
    traits: int


class NotebookRecogniser(Recogniser):
    """Knows the notebooks of an nbgrader course. Between two that are alike, those of the `set_lessons` come first."""

    def __init__(self, outlines: Sequence[Outline], set_lessons: Collection[str] = ()) -> None:
        super().__init__(outlines)
        self._set_lessons = set_lessons
        self._originals = _originals(outlines)
        self._notebook_names = LessonNames({original.name for original in self._originals})

    def works(self, document: Document, path: Sequence[str]) -> tuple[Work, ...]:
        if len(document.cells) > limits.NOTEBOOK_CELLS:
            raise Unreadable(f"is too long: the limit is {limits.NOTEBOOK_CELLS:,} cells")
        named = self._notebook_names.lesson_in(path[-1:])
        traits = traits_of(document.cells)
        counts = self._count_traits(document, traits, named)
        if not counts:
            return ()
        best, *equals = self._likeliest(counts, named=named, in_path=self.names.lesson_in(path))

        merged = self._merged_with(best, traits)
        if merged:
            originals = [best, *merged]
            names = " and ".join(original.name for original in originals)
            doubt = f"One file holds {names}. All of it was run for each."
            works = [read_copy(original.lesson, original.name, original.slots, document) for original in originals]
            return tuple(replace(work, notes=(doubt,), needs_look=True) for work in works)

        work = read_copy(best.lesson, best.name, best.slots, document)
        if equals:
            rival = equals[0]
            doubt = f"It was taken for {best.name} of {best.lesson}, and fits {rival.name} of {rival.lesson} too."
            work = replace(work, notes=(*work.notes, doubt), needs_look=True)
        return (work,)

    def _likeliest(self, counts: Mapping[_Original, int], *, named: str | None, in_path: str | None) -> list[_Original]:
        """The originals that tie for the best fit. The file has the name `named`, and its path that of a lesson."""
        fewest = _NEARLY_AS_MANY * max(counts.values())
        preferences = {}
        for original, count in counts.items():
            if count >= fewest:
                preferences[original] = _Preference(
                    lesson_is_in_path=original.lesson == in_path,
                    lesson_was_set=original.lesson in self._set_lessons,
                    name_is_in_path=original.name == named,
                    traits=count,
                )
        highest = max(preferences.values())
        return [original for original, preference in preferences.items() if preference == highest]

    def _merged_with(self, best: _Original, traits: set[str]) -> list[_Original]:
        """The other notebooks of an assignment that a file with these traits holds too."""
        merged = []
        for other in self._originals:
            telling = other.traits - best.traits
            shared = len(telling & traits)
            if other.lesson == best.lesson and shared >= max(ENOUGH_TRAITS, _ENOUGH_OF_A_NOTEBOOK * len(telling)):
                merged.append(other)
        return merged

    def _count_traits(self, document: Document, traits: set[str], named: str | None) -> dict[_Original, int]:
        """How many traits a file shares with each original that it could be. A .py file may well be a module."""
        defined = functions_and_classes("\n".join(cell.source for cell in document.cells if cell.kind == "code"))
        counts = {}
        for original in self._originals:
            shared = len(original.traits & traits)
            answered = len(original.asked_for & defined)
            has_its_cells = shared >= ENOUGH_TRAITS or shared > _ENOUGH_OF_A_NOTEBOOK * len(original.traits)
            has_its_answers = answered > _ENOUGH_OF_A_NOTEBOOK * len(original.asked_for)
            if document.is_script:
                is_possible = has_its_cells or (original.name == named and bool(shared or answered))
            else:
                is_possible = has_its_cells or has_its_answers or original.name == named
            if is_possible:
                counts[original] = shared + answered
        return counts


def recogniser_for(outlines: Sequence[Outline], set_lessons: Collection[str] = ()) -> Recogniser:
    """What knows these lessons, whichever kind of course they are from."""
    if any(outline.notebooks for outline in outlines):
        return NotebookRecogniser(outlines, set_lessons)
    return Recogniser(outlines)


def _originals(outlines: Sequence[Outline]) -> list[_Original]:
    originals = []
    for outline in outlines:
        for name, slots in outline.notebooks.items():
            stubs = "\n".join(slot.cell.source for slot in slots if slot.role == "answer")
            traits = frozenset(traits_of([slot.cell for slot in slots]))
            originals.append(_Original(outline.name, name, slots, traits, frozenset(functions_and_classes(stubs))))

    names_by_trait = defaultdict(set)
    for original in originals:
        for trait in original.traits:
            names_by_trait[trait].add(original.name)
    all_names = {original.name for original in originals}
    everywhere = {trait for trait, names in names_by_trait.items() if len(names) == len(all_names) > 1}
    return [replace(original, traits=original.traits - everywhere) for original in originals]
