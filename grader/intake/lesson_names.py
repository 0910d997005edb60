"""Find the names of lessons in the names of files and folders."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from grader.util.text import words

_DEFAULT_NAME = re.compile(r"\b(untitled|lesson|notebook) ?\d*")
_COPY_WORDS = {"copy", "of", "checkpoint", "lesson", "final", "draft", "completed", "done", "my", "old", "new"}
_FEWEST_TELLING_CHARACTERS = 4
_VERSION = re.compile(r"v\d+|[1-9]")


class LessonNames:
    """The names of a course's lessons, as students spell them. The examples are for a lesson `03_loops`.

    `notebooks` has the names of an nbgrader assignment's notebooks, by lesson. A file may go by those too.
    """

    def __init__(self, lessons: Iterable[str], notebooks: Mapping[str, Sequence[str]] | None = None) -> None:
        self._lessons = list(lessons)
        self._lessons_by_notebook = defaultdict(list)
        self._among_several: list[str] = []
        for lesson, names in (notebooks or {}).items():
            for name in names:
                self._lessons_by_notebook[name].append(lesson)
            if len(names) > 1:
                self._among_several += names
        names = sorted({*self._lessons, *self._lessons_by_notebook}, key=lambda name: (-len(name), name))
        self._patterns = {name: _pattern(name) for name in names}  # the longest first, since it may hold another
        self._topics = {word for lesson in self._lessons for word in words(lesson) if not word.isdigit()}

    def lesson_in(self, path: Sequence[str]) -> str | None:
        """The lesson in the file's name, or else in the nearest folder's, or else the only one with such a notebook."""
        for part in reversed(path):
            lesson = self._name_in(part, among=self._lessons)
            if lesson:
                return lesson
        notebook = self._name_in(path[-1], among=self._lessons_by_notebook) if path else None
        lessons = self._lessons_by_notebook[notebook] if notebook else []
        return lessons[0] if len(lessons) == 1 else None

    def without_lesson(self, name: str) -> str:
        """A name with any lesson's taken out: `s01_03_loops` gives `s01`."""
        return _without(name, self._patterns)

    def without_notebook(self, name: str) -> str:
        """A name less that of a notebook that is one of several, so that `ann_part1` and `ann_part2` are both Ann's."""
        notebooks = [notebook for notebook in self._patterns if notebook in self._among_several]
        has_a_notebook = _without(name, notebooks) != _without(name, [])
        return (self.without_lesson(name) if has_a_notebook else "") or name

    def _name_in(self, file_name: str, among: Collection[str]) -> str | None:
        text = " ".join(words(file_name))
        found = [name for name, pattern in self._patterns.items() if name in among and pattern.search(text)]
        return found[0] if found else None

    def names_nobody(self, name: str) -> bool:
        """Whether a name is like `Copy of 03_loops (1)`, `Untitled3` or `loops`, and so is not a student's."""
        text = " ".join(words(name))
        rest = text
        for pattern in self._patterns.values():
            rest = pattern.sub(" ", rest)
        rest = _DEFAULT_NAME.sub(" ", rest)
        if rest == text:
            return text in self._topics
        return all(word in _COPY_WORDS or _VERSION.fullmatch(word) for word in rest.split())


def _pattern(lesson: str) -> re.Pattern[str]:
    """What matches `03 loops`, `3 loops` and `03loops` in the words of a name."""
    spelling = " ?".join(re.escape(word) for word in words(lesson.lstrip("0") or lesson)) or re.escape(lesson)
    before = r"\w" if _is_short(lesson) else r"\d"
    after = r"[a-z\d]" if lesson[-1].isdigit() else "[a-z]"
    return re.compile(rf"(?<!{before})0?{spelling}(?!{after})")


def _without(name: str, lessons: Iterable[str]) -> str:
    for lesson in lessons:
        as_a_word = rf"(?<![^\W_]){re.escape(lesson)}(?![^\W_])"
        name = re.sub(as_a_word if _is_short(lesson) else re.escape(lesson), "", name, flags=re.I)
    return name.strip(" _-.")


def _is_short(lesson: str) -> bool:
    """Whether a name, such as `1` or `a2`, may well turn up inside a student's id."""
    return len(lesson) < _FEWEST_TELLING_CHARACTERS
