"""Find the names of lessons in the names of files and folders."""

import re
from collections.abc import Iterable, Sequence

from grader.util.text import words

_DEFAULT_NAME = re.compile(r"\b(untitled|lesson|notebook) ?\d*")
_COPY_WORDS = {"copy", "of", "checkpoint", "lesson", "final", "draft", "completed", "done", "my", "old", "new"}
_VERSION = re.compile(r"v\d+|[1-9]")


class LessonNames:
    """The names of a course's lessons, as students spell them. The examples are for a lesson `03_loops`."""

    def __init__(self, lessons: Iterable[str]) -> None:
        self._patterns = {lesson: _pattern(lesson) for lesson in lessons}
        self._topics = {word for lesson in self._patterns for word in words(lesson) if not word.isdigit()}

    def lesson_in(self, path: Sequence[str]) -> str | None:
        """The lesson in the file's name, or else in the nearest folder's."""
        for part in reversed(path):
            text = " ".join(words(part))
            found = [lesson for lesson, pattern in self._patterns.items() if pattern.search(text)]
            if found:
                return max(found, key=len)
        return None

    def without_lesson(self, name: str) -> str:
        """A name with any lesson's taken out: `s01_03_loops` gives `s01`."""
        for lesson in self._patterns:
            name = re.sub(re.escape(lesson), "", name, flags=re.I)
        return name.strip(" _-.")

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
    spelling = " ?".join(re.escape(word) for word in words(lesson.lstrip("0")))
    return re.compile(rf"(?<!\d)0?{spelling}(?![a-z])")
