"""Which course a command is about: the one that is named, or that the working folder lies in, or the bundled one."""

import os
from pathlib import Path

from grader.course import Course, bundled_course, course_at
from grader.course.nbgrader_course import NbgraderCourse, nbgrader_course_at
from grader.errors import UsageError

AnyCourse = Course | NbgraderCourse

_NO_COURSE = "is no course: it has neither a course.toml and solutions/, nor nbgrader's source/ with an assignment"


def named_course(folder: Path | None) -> AnyCourse | None:
    """The course that --course names, or else CBOW_COURSE. It refuses a folder that lies in none."""
    named = folder or os.environ.get("CBOW_COURSE")
    if not named:
        return None
    how = "--course" if folder else "CBOW_COURSE"
    if not Path(named).is_dir():
        raise UsageError(f"{named}, which {how} names, is not a folder.")
    # The variable has always stood for the working folder, and so may name any folder inside a course.
    course = any_course_at(Path(named).resolve()) if folder else _course_around(Path(named).resolve())
    if not course:
        raise UsageError(f"{named}, which {how} names, {_NO_COURSE}.")
    return course


def find_any_course(folder: Path | None = None) -> AnyCourse:
    return named_course(folder) or _course_around(Path.cwd()) or bundled_course()


def find_course_to_build(folder: Path | None = None) -> AnyCourse:
    """The course that is named, or that the working folder lies in. The bundled one never stands in for it."""
    course = named_course(folder) or _course_around(Path.cwd())
    if not course:
        raise UsageError(f"{Path.cwd()} {_NO_COURSE}. Give --course, or make one with `cbow init DIR`.")
    return course


def find_course_of_ours(command: str, folder: Path | None = None) -> Course:
    """The course for a command that can do nothing with an nbgrader course."""
    course = find_any_course(folder)
    if isinstance(course, NbgraderCourse):
        raise UsageError(
            f"{course.root} is an nbgrader course, and `{command}` is for one with a course.toml. "
            "For the course that comes with cbow, run it outside that folder."
        )
    return course


def any_course_at(root: Path, *, was_chosen: bool = True) -> AnyCourse | None:
    """The course whose top folder this is, if it is one. Ours comes first, since it is an nbgrader course too."""
    return course_at(root) or nbgrader_course_at(root, was_chosen=was_chosen)


def _course_around(start: Path) -> AnyCourse | None:
    for folder in (start, *start.parents):
        course = any_course_at(folder, was_chosen=folder == start)
        if course:
            return course
    return None
