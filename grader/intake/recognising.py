"""Tell which lesson a file is by what it holds, since its name is the student's to choose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from grader.course.outline import Cell, Outline
from grader.intake.documents import Document
from grader.intake.lesson_names import LessonNames
from grader.intake.limits import Unreadable
from grader.intake.other_formats import AnswerFinder
from grader.intake.values import Work
from grader.intake.work import Exercises, WorkReader

ENOUGH_TRAITS = 3  # these make a file a lesson's, even when it defines none of the exercises
_COMMONPLACE_LENGTH = 20  # characters: a cell no longer than this could be in any notebook
_ENOUGH_ATTEMPTED = 0.5  # the share of another lesson's exercises that makes a file work on that lesson too
_SAMPLE_BYTES = 1_000_000  # searched at each end of a file that cannot be parsed


class _Fit(NamedTuple):
    """How well a file fits a lesson. The first field in which two differ decides, and higher wins."""

    traits: int  # in whole multiples of ENOUGH_TRAITS, so that a stray cell decides nothing
    is_in_file_name: bool
    share_defined: float
    lesson: str  # between equals the later lesson wins, since earlier answers get copied in as helpers


class Recogniser:
    """Knows the lessons of a course: by their cells, by their exercises, and through `names` by their names."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.outlines = {outline.name: outline for outline in outlines}
        self.names = LessonNames(
            self.outlines, notebooks={outline.name: list(outline.notebooks) for outline in outlines}
        )
        self._exercises = Exercises(outlines)
        self.answer_finder = AnswerFinder(outlines)
        self._readers = {outline.name: WorkReader(outline, self._exercises) for outline in outlines}
        self._lesson_by_trait = _telling_traits(outlines)

    def works(self, document: Document, path: Sequence[str]) -> tuple[Work, ...]:
        """The work in a file: on its own lesson first, and then on any other that it holds most answers to."""
        if not any(cell.kind == "code" for cell in document.cells) and not document.is_script:
            raise Unreadable("has no code cells, or none of a kind that can be read")
        defined: set[str] = set()
        attempted: set[str] = set()
        for cell in document.cells:
            names = self._exercises.defined_in(cell.source) if cell.kind == "code" else None
            if names:
                defined |= names
                attempted |= self._exercises.attempted_in(cell.source)

        fits = self._fits(document, path, defined)
        if not fits:
            return ()
        main_lesson = max(fits).lesson
        works = [self._readers[main_lesson].read(document, attempted, incidental=False)]
        for fit in fits:
            if fit.lesson != main_lesson and self._share(attempted, fit.lesson) >= _ENOUGH_ATTEMPTED:
                works.append(self._readers[fit.lesson].read(document, attempted, incidental=True))
        return tuple(works)

    def lesson_in_bytes(self, data: bytes) -> str | None:
        """The lesson of a file that cannot be parsed, from the words that are left in it. None unless one leads."""
        if len(data) > 2 * _SAMPLE_BYTES:
            data = data[:_SAMPLE_BYTES] + data[-_SAMPLE_BYTES:]
        clues_found = {}
        for lesson, outline in self.outlines.items():
            clues_found[lesson] = sum(clue.encode() in data for clue in _clues(outline))
        most = max(clues_found.values(), default=0)
        leaders = [lesson for lesson, count in clues_found.items() if count == most]
        return leaders[0] if most and len(leaders) == 1 else None

    def count_in(self, names: set[str], lesson: str | None) -> int:
        """How many of a lesson's exercises are among these names."""
        return len(names.intersection(self.outlines[lesson].exercises)) if lesson else 0

    def _fits(self, document: Document, path: Sequence[str], defined: set[str]) -> list[_Fit]:
        """How well the file fits each lesson that it could be, given the exercises that it defines."""
        traits = Counter(self._lesson_by_trait.get(trait) for trait in traits_of(document.cells))
        possible = [
            lesson for lesson in self.outlines if self._share(defined, lesson) or traits[lesson] >= ENOUGH_TRAITS
        ]
        named = self.names.lesson_in(path) if len(possible) > 1 else None
        return [
            _Fit(
                traits=traits[lesson] // ENOUGH_TRAITS,
                is_in_file_name=lesson == named,
                share_defined=self._share(defined, lesson),
                lesson=lesson,
            )
            for lesson in possible
        ]

    def _share(self, names: set[str], lesson: str) -> float:
        """The share of a lesson's exercises that are among these names."""
        return self.count_in(names, lesson) / max(len(self.outlines[lesson].exercises), 1)


def traits_of(cells: Sequence[Cell]) -> set[str]:
    """What a file can have in common with a lesson: the texts of its cells, their ids, and nbgrader's names."""
    traits = {cell.source.strip() for cell in cells if len(cell.source) > _COMMONPLACE_LENGTH}
    traits.update(f"id {cell.id}" for cell in cells if cell.id)
    traits.update(f"grade {cell.grade_id}" for cell in cells if cell.grade_id)
    return traits


def _telling_traits(outlines: Sequence[Outline]) -> dict[str, str]:
    """The traits that only one lesson has, each with that lesson."""
    lessons_by_trait = defaultdict(set)
    for outline in outlines:
        for trait in traits_of(outline.cells):
            lessons_by_trait[trait].add(outline.name)
    return {trait: lessons.pop() for trait, lessons in lessons_by_trait.items() if len(lessons) == 1}


def _clues(outline: Outline) -> set[str]:
    """The words of a lesson that a damaged notebook or a printout may still hold."""
    first_line = outline.cells[0].source.partition("\n")[0] if outline.cells else ""
    title = first_line.strip("# ")
    quoted_ids = [f'"{cell.id}"' for cell in outline.cells if cell.id]
    return {outline.name, title, *outline.exercises, *outline.questions, *quoted_ids} - {""}
