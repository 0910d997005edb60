"""The `cbow` command. Each subcommand imports what it needs, so that `--help` and wrong calls are quick."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from grader.errors import UsageError
from grader.imports import skip_slow_imports


def command_line() -> NoReturn:
    """The process is ours alone, so it can start and end faster than `main` could in somebody else's."""
    skip_slow_imports()
    gc.set_threshold(200_000)  # imports make many objects and little garbage
    code = main()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # unloading torch and SQLAlchemy would take another half second


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # names come in any script, and terminals do not
    try:
        options = _parser().parse_args(arguments)
        return options.run(options) or 0
    except (UsageError, OSError) as error:
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else error
        print("cbow:", *str(cause).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cbow: stopped.", file=sys.stderr)
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cbow", description="Learn, teach and grade the CBOW course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], int | None], purpose: str) -> Callable[..., object]:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub.add_argument

    lab = command("lab", _lab, "open your own copy of the lessons in JupyterLab")
    add = command("build", _build, "write notebooks/ and the visible keys from solutions/")
    add("--check", action="store_true", help="only compare, and exit with 1 if anything is stale")

    add = command("grade", _grade, "grade an LMS download, a folder or a file")
    add("paths", nargs="+", type=Path, metavar="PATH")
    add("--out", required=True, type=Path, metavar="DIR", help="a new folder, or one from an earlier run")
    add("--roster", type=Path, metavar="CSV", help="Canvas's export, Moodle's worksheet, or ids and names")
    add("--column", metavar="NAME", help="the assignment, where a Canvas export has several")
    add("--due", metavar="WHEN", help='like "2027-01-31 23:59"')
    add(
        "--late-penalty",
        type=_number(float, 0, 100),
        metavar="PERCENT",
        help="of the marks, for each day begun",
    )
    add("--jobs", type=_number(int, 1, 256), metavar="N", help="submissions at a time (default: every core)")
    add("--time-limit", type=_number(float, 0.5, 3600), metavar="SECONDS", help="a statement or exercise (5)")
    add("--memory-limit", type=_number(int, 64, 1 << 20), metavar="MB", help="for each submission (1024)")
    add("--allow-unconfined", action="store_true", help="go on where students' code cannot be confined")

    review = command("review", _review, "open Formgrader, to mark the written answers")
    review("folder", type=Path, metavar="DIR")
    for add in (lab, review):
        add("--port", type=_number(int, 0, 65535), metavar="N")
        add("--no-browser", action="store_true", help="only print the address")

    add = command("export", _export, "write the grades, feedback and report again, after marking by hand")
    add("folder", type=Path, metavar="DIR")
    add = command("handout", _handout, "write the students' half of the course")
    add("folder", type=Path, metavar="DIR")
    add("--lessons", nargs="+", default=[], metavar="LESSON", help="names or numbers (default: all)")
    add = command("gradescope", _gradescope, "write a Gradescope autograder for one lesson")
    add("lesson", metavar="LESSON")
    add("--out", required=True, type=Path, metavar="ZIP")
    add = command("init", _init, "make an editable copy of the course")
    add("folder", type=Path, metavar="DIR")
    return parser


def _number(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text.removesuffix("%"))) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return value

    return number


def _lab(options: argparse.Namespace) -> int:
    from grader.course import START_PAGE, find_course
    from grader.handout import working_copy
    from grader.jupyter import serve

    folder = working_copy(find_course())
    print(f"Your notebooks are in {folder}")
    return serve(folder, f"/lab/tree/{START_PAGE}", options.port, options.no_browser)


def _build(options: argparse.Namespace) -> int:
    from grader.build import build
    from grader.course import find_course

    course = find_course()
    stale = [os.path.relpath(path, course.root) for path in build(course, options.check)]
    if options.check and stale:
        print(f"cbow: stale, so run `cbow build`: {', '.join(stale)}", file=sys.stderr)
        return 1
    print("\n".join(f"Updated {path}" for path in stale) or "Everything is up to date.")
    return 0


def _grade(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.folder import GradedFolder
    from grader.grading import Options, grade
    from grader.lateness import Deadline, parse_due
    from grader.running import Limits

    if options.late_penalty is not None and not options.due:
        raise UsageError("--late-penalty needs a due date. Give --due too.")
    deadline = Deadline(parse_due(options.due), options.late_penalty or 0) if options.due else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = Limits(float(options.time_limit or Limits.seconds), options.memory_limit or Limits.megabytes)
    chosen = Options(options.roster, options.column, deadline, options.jobs or cores, limits, options.allow_unconfined)
    print(grade(find_course(), options.paths, GradedFolder(options.out), chosen))


def _review(options: argparse.Namespace) -> int:
    from grader.folder import GradedFolder
    from grader.jupyter import serve

    GradedFolder(options.folder).state()
    return serve(options.folder, "/formgrader/gradebook", options.port, options.no_browser)


def _export(options: argparse.Namespace) -> None:
    from grader.folder import GradedFolder
    from grader.grading import export

    print(export(GradedFolder(options.folder)))


def _handout(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.handout import write_handout

    for path in write_handout(find_course(), options.folder, options.lessons):
        print(f"Left as it is, because somebody has changed it: {path}")
    print(f"The handout is in {options.folder}")


def _gradescope(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.gradescope import write_autograder

    points = write_autograder(find_course(), options.lesson, options.out)
    print(f"Wrote {options.out}. In Gradescope, give the autograder {points:g} points.")


def _init(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.handout import copy_course

    copy_course(find_course(), options.folder)
    print(f"The course is in {options.folder}. Run `cbow build` and `cbow grade` from inside it.")
