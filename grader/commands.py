"""The subcommands of `cbow`. Each has a function that declares its flags and, below that, one that runs it.

Each imports what it needs only when it runs, so that `--help` and wrong calls are quick.
"""

import os
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from grader import ranges
from grader.assignment import ATTEMPT_RULES
from grader.errors import UsageError
from grader.ranges import Range

if TYPE_CHECKING:
    from grader.course.nbgrader_course import NbgraderCourse

_PORTS = Range(int, 0, 65535)
_MARKERS = Range(int, 1, 1000)


@dataclass(frozen=True)
class Command:
    name: str
    purpose: str | None  # without one, it is not listed in the help
    declare: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int | None]  # it may return an exit code


def _declare_server(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_number(_PORTS), metavar="N")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def _lab(options: Namespace) -> int:
    from grader.course import START_PAGE
    from grader.course.finding import find_course_of_ours
    from grader.publish.handout import working_copy
    from grader.publish.jupyter import serve

    course = find_course_of_ours("cbow lab")
    folder = working_copy(course)
    print(f"Your notebooks are in {folder}")
    return serve(
        folder,
        f"/lab/tree/{START_PAGE}",
        port=options.port,
        no_browser=options.no_browser,
        student=True,
        import_from=course.root if course.has_own_kit else None,
    )


def _declare_build(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="only compare, and exit with 1 if anything is stale")
    parser.add_argument(
        "--strength",
        nargs="*",
        metavar="EXERCISE",
        help="also list the mutants of each reference that pass (default: of every exercise)",
    )
    _declare_course(parser)


def _build(options: Namespace) -> int:
    from grader.course.finding import find_course_to_build
    from grader.course.nbgrader_course import NbgraderCourse
    from grader.publish.build import build
    from grader.publish.strength import strength_of
    from grader.publish.strength_report import report

    course = find_course_to_build(options.course)
    if isinstance(course, NbgraderCourse) and options.strength is not None:
        raise UsageError(f"{course.root} is an nbgrader course, and --strength needs exercises with a reference.")
    if isinstance(course, NbgraderCourse):
        return _rehearse(course)
    to_mutate = [course.exercise(name).name for name in options.strength or ()]
    stale = [os.path.relpath(path, course.root) for path in build(course, check_only=options.check)]
    if options.check and stale:
        print(f"cbow: stale, so run `cbow build`: {', '.join(stale)}", file=sys.stderr)
        return 1
    print("\n".join(f"Updated {path}" for path in stale) or "Everything is up to date.")
    if options.strength is not None:
        for name in to_mutate or course.exercises:
            print(report(strength_of(course, name), in_full=options.verbose), flush=True)
    return 0


def _rehearse(course: "NbgraderCourse") -> int:
    """`cbow build` in an nbgrader course, where there is nothing to write."""
    from grader.pipeline import rehearse
    from grader.util.text import printable

    _use_plain_progress_bars()
    print(f"{course.root} is an nbgrader course, which needs no building. Its solutions and blanks are graded instead.")
    is_sound = True
    for name, faults in rehearse(course):
        is_sound &= not faults
        for line in faults or [f"{name}: the solution earns every automatic mark, and the blank earns none."]:
            print(printable(line), flush=True)
    return 0 if is_sound else 1


def _declare_grade(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="none, to change only a setting of an earlier run")
    add("--out", required=True, type=Path, metavar="DIR", help="a new folder, or one from an earlier run")
    add("--roster", type=Path, metavar="CSV", help="the LMS's export or worksheet, or ids and names")
    add("--column", metavar="NAME", help="the assignment, where the export has several")
    add("--lesson", action="append", default=[], metavar="LESSON", help="what was set (default: what most handed in)")
    add("--adjustments", type=Path, metavar="CSV", help="student, and due, days_late, points, reason, group or excused")
    add("--attempt", choices=ATTEMPT_RULES, help="which of a student's attempts counts (latest)")
    add("--due", metavar="WHEN", help='like "2027-01-31 23:59"')
    add("--late-penalty", type=_number(ranges.LATE_PENALTY), metavar="PERCENT", help="of the marks, for each day begun")
    add("--grace", type=_number(ranges.GRACE), metavar="MINUTES", help="past the due date, before work is late")
    add("--jobs", type=_number(ranges.JOBS), metavar="N", help="submissions at a time (default: every core)")
    add(
        "--time-limit",
        type=_number(ranges.TIME_LIMIT),
        metavar="SECONDS",
        help="a statement or exercise (5), or an nbgrader cell",
    )
    add("--memory-limit", type=_number(ranges.MEMORY_LIMIT), metavar="MB", help="for each submission (1024)")
    _declare_unconfined(parser)
    _declare_course(parser)


def _declare_course(parser: ArgumentParser) -> None:
    parser.add_argument("--course", type=Path, metavar="DIR", help="yours or nbgrader's (default: the one you are in)")


def _declare_unconfined(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-unconfined", action="store_true", help="go on where students' code cannot be confined")


def _use_plain_progress_bars() -> None:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which the quick exit would leak


def _grade(options: Namespace) -> None:
    from grader import api

    _use_plain_progress_bars()
    run = api.grade(
        options.paths,
        out=options.out,
        roster=options.roster,
        column=options.column,
        lessons=options.lesson,
        adjustments=options.adjustments,
        due=options.due,
        late_penalty=options.late_penalty,
        grace=options.grace,
        attempt=options.attempt,
        jobs=options.jobs,
        time_limit=options.time_limit,
        memory_limit=options.memory_limit,
        allow_unconfined=options.allow_unconfined,
        course=options.course,
    )
    print(run)


def _declare_forget(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    parser.add_argument("student", metavar="STUDENT", help="an id, a login or a name")
    parser.add_argument("file", nargs="?", metavar="FILE", help="one of their files (default: all)")
    parser.add_argument("--undo", action="store_true", help="bring the work back")
    _declare_unconfined(parser)
    _declare_course(parser)


def _forget(options: Namespace) -> None:
    from grader import api

    _use_plain_progress_bars()
    run = api.forget(
        options.folder,
        options.student,
        options.file,
        undo=options.undo,
        allow_unconfined=options.allow_unconfined,
        course=options.course,
    )
    print(run)


def _declare_review(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    _declare_server(parser)


def _review(options: Namespace) -> int:
    from grader.publish.jupyter import serve
    from grader.store.folder import GradedFolder

    with GradedFolder(options.folder).opened():
        pass  # it is ours, and no run is left half done
    return serve(options.folder, "/formgrader/gradebook", port=options.port, no_browser=options.no_browser)


def _declare_export(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    parser.add_argument(
        "--marks", nargs="+", action="extend", type=Path, default=[], metavar="FILE", help="filled-in marking sheets"
    )


def _export(options: Namespace) -> None:
    from grader import api

    print(api.export(options.folder, marks=options.marks))


def _declare_sheets(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    parser.add_argument(
        "--split", type=_number(_MARKERS), default=1, metavar="N", help="how many markers there are (1)"
    )


def _sheets(options: Namespace) -> None:
    from grader.pipeline import sheets
    from grader.reports.summary import sheets_summary
    from grader.store.folder import GradedFolder

    written = sheets(GradedFolder(options.folder), markers=options.split)
    print(sheets_summary(written))


def _declare_total(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--out", required=True, type=Path, metavar="CSV")
    parser.add_argument("--weights", type=Path, metavar="CSV", help="assignment and weight (default: by their marks)")
    parser.add_argument(
        "--drop-lowest",
        type=_number(ranges.DROP_LOWEST),
        default=0,
        metavar="N",
        help="leave out each student's N lowest percentages",
    )


def _total(options: Namespace) -> None:
    from grader import api

    print(api.total(options.folders, out=options.out, weights=options.weights, drop_lowest=options.drop_lowest))


def _declare_handout(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    add = parser.add_argument
    add("--lessons", nargs="+", default=[], metavar="LESSON", help="names or numbers (default: all)")
    add("--single-file", action="store_true", help="each lesson as one notebook that needs nothing else, as for Colab")
    _declare_course(parser)


def _handout(options: Namespace) -> None:
    from grader.course.finding import find_any_course, find_course_of_ours
    from grader.course.nbgrader_course import NbgraderCourse
    from grader.publish.handout import write_assignments, write_handout, write_single_files

    course = find_any_course(options.course)
    if options.single_file:
        course = find_course_of_ours("cbow handout --single-file", options.course)
        left_alone = write_single_files(course, options.folder, options.lessons)
    elif isinstance(course, NbgraderCourse):
        left_alone = write_assignments(course, options.folder, options.lessons)
    else:
        left_alone = write_handout(course, options.folder, options.lessons)
    for path in left_alone:
        print(f"Left as it is, because somebody has changed it: {path}")
    print(f"The handout is in {options.folder}")


def _declare_gradescope(parser: ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON")
    parser.add_argument("--out", required=True, type=Path, metavar="ZIP")
    parser.add_argument("--hold-back", action="store_true", help="show students no results until you publish the marks")
    _declare_course(parser)


def _gradescope(options: Namespace) -> None:
    from grader.course.finding import find_course_of_ours
    from grader.publish.gradescope import write_autograder

    course = find_course_of_ours("cbow gradescope", options.course)
    points = write_autograder(course, options.lesson, options.out, hold_back=options.hold_back)
    print(f"Wrote {options.out}. In Gradescope, give the autograder {points:g} points.")


def _declare_gradescope_run(parser: ArgumentParser) -> None:
    parser.add_argument("root", type=Path)
    parser.add_argument("--memory-limit", type=int, required=True)
    parser.add_argument("--user")
    parser.add_argument("--hold-back", action="store_true")


def _gradescope_run(options: Namespace) -> None:
    """Grade one submission inside Gradescope's container. Only the autograder calls this."""
    from grader.assignment import Limits
    from grader.course import find_course
    from grader.publish.gradescope_results import write_results
    from grader.stages.marking import grade_alone

    course = find_course()
    submission, judged = grade_alone(
        course,
        work=options.root / "submission",
        keys=course.root / "keys",
        limits=Limits(megabytes=options.memory_limit),
        user=options.user,
    )
    write_results(options.root, course, submission, judged, hold_back=options.hold_back)


def _declare_folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def _declare_init(parser: ArgumentParser) -> None:
    _declare_folder(parser)
    parser.add_argument("--empty", action="store_true", help="start a course of your own, with one small example")


def _init(options: Namespace) -> None:
    from grader.course.finding import find_course_of_ours
    from grader.publish.handout import copy_course
    from grader.publish.new_course import start_course

    if options.empty:
        start_course(options.folder)
    else:
        copy_course(find_course_of_ours("cbow init"), options.folder)
    print(f"The course is in {options.folder}. Run `cbow build` and `cbow grade` from inside it.")


def _number(allowed: Range) -> Callable[[str], float]:
    """A reader of one flag's number. argparse puts the inner function's name into its message."""

    def number(text: str) -> float:
        value = allowed.kind(text.removesuffix("%"))
        if value not in allowed:
            raise ArgumentTypeError(f"{text} is not {allowed}")
        return value

    return number


COMMANDS = (
    Command("lab", "open your own copy of the lessons in JupyterLab", _declare_server, _lab),
    Command("build", "write notebooks/ and the visible keys from solutions/", _declare_build, _build),
    Command("grade", "grade an LMS download, a folder or a file", _declare_grade, _grade),
    Command("forget", "set aside work that was filed wrongly or withdrawn", _declare_forget, _forget),
    Command("review", "open Formgrader, to mark the written answers", _declare_review, _review),
    Command("export", "write the grades, feedback and report again, after marking by hand", _declare_export, _export),
    Command(
        "sheets", "write a marking page and a CSV file for each marker of the written answers", _declare_sheets, _sheets
    ),
    Command("total", "add up a term's graded folders", _declare_total, _total),
    Command("handout", "write the students' half of the course", _declare_handout, _handout),
    Command("gradescope", "write a Gradescope autograder for one lesson", _declare_gradescope, _gradescope),
    Command("gradescope-run", None, _declare_gradescope_run, _gradescope_run),
    Command("init", "make an editable copy of the course, or start a new one", _declare_init, _init),
)
