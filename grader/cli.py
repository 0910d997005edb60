"""The `cbow` command. Each subcommand imports what it needs, so that `--help` and wrong calls are quick."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from grader import ranges
from grader.errors import UsageError, as_usage_error
from grader.ranges import Range

_log = logging.getLogger(__name__)

_STOPPED = "cbow: stopped by Ctrl-C."
_PORTS = Range(int, 0, 65535)
_MARKERS = Range(int, 1, 1000)


def command_line() -> NoReturn:
    """The process is ours alone, so it can start and end faster than `main` could in somebody else's."""
    # jsonschema would spend a second compiling this optional grammar of IRIs. No notebook's schema has one.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(200_000)  # imports make many objects and little garbage
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    code = main()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # unloading torch and SQLAlchemy would take another half second


def _interrupt(*_: object) -> NoReturn:
    """A library that is interrupted as it loads may swallow that, or raise something else. Neither gets a traceback."""

    def stop(*_: object) -> NoReturn:
        print(_STOPPED, file=sys.stderr, flush=True)
        os._exit(130)

    sys.excepthook = sys.unraisablehook = stop
    raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # names come in any script, and terminals do not
    try:
        options = _parser().parse_args(arguments)
        with _logging_to_stderr(options.verbose):
            return options.run(options) or 0
    except (UsageError, OSError) as error:
        cause = as_usage_error(error) if isinstance(error, OSError) else error
        print("cbow:", *str(cause).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(_STOPPED, file=sys.stderr)
        return 130


@contextmanager
def _logging_to_stderr(verbose: bool) -> Iterator[None]:
    """Show our warnings as plain lines or, if `verbose`, all that we log. The logger is then left as it was found."""
    logger = logging.getLogger("grader")
    handler = logging.StreamHandler(sys.stderr)
    if verbose:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%H:%M:%S"))
    earlier_level = logger.level
    did_propagate = logger.propagate
    logger.setLevel(logging.DEBUG if verbose else logging.WARNING)
    logger.propagate = False  # a library may have given the root logger a handler, which would repeat each line
    logger.addHandler(handler)
    try:
        _log.debug(
            "Python %s on %s, with the grader in %s", sys.version.split()[0], sys.platform, Path(__file__).parent
        )
        yield
    except (UsageError, OSError):
        _log.debug("The command was stopped here:", exc_info=True)
        raise
    finally:
        logger.removeHandler(handler)
        logger.propagate = did_propagate
        logger.setLevel(earlier_level)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("cbow", version("cbow-course"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cbow", description="Learn, teach and grade a course of Jupyter lessons.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], int | None], purpose: str) -> Callable[..., object]:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub.add_argument

    lab = command("lab", _lab, "open your own copy of the lessons in JupyterLab")
    add = command("build", _build, "write notebooks/ and the visible keys from solutions/")
    add("--check", action="store_true", help="only compare, and exit with 1 if anything is stale")

    add = command("grade", _grade, "grade an LMS download, a folder or a file")
    add("paths", nargs="*", type=Path, metavar="PATH", help="none, to change only a setting of an earlier run")
    add("--out", required=True, type=Path, metavar="DIR", help="a new folder, or one from an earlier run")
    add("--roster", type=Path, metavar="CSV", help="the LMS's export or worksheet, or ids and names")
    add("--column", metavar="NAME", help="the assignment, where the export has several")
    add(
        "--lesson",
        dest="lessons",
        action="append",
        default=[],
        metavar="LESSON",
        help="what was set (default: what most handed in)",
    )
    add("--adjustments", type=Path, metavar="CSV", help="student, and any of due, days_late, points, reason and group")
    add("--due", metavar="WHEN", help='like "2027-01-31 23:59"')
    add("--late-penalty", type=_number(ranges.LATE_PENALTY), metavar="PERCENT", help="of the marks, for each day begun")
    add("--grace", type=_number(ranges.GRACE), metavar="MINUTES", help="past the due date, before work is late")
    add("--jobs", type=_number(ranges.JOBS), metavar="N", help="submissions at a time (default: every core)")
    add("--time-limit", type=_number(ranges.TIME_LIMIT), metavar="SECONDS", help="a statement or exercise (5)")
    add("--memory-limit", type=_number(ranges.MEMORY_LIMIT), metavar="MB", help="for each submission (1024)")
    add("--allow-unconfined", action="store_true", help="go on where students' code cannot be confined")

    review = command("review", _review, "open Formgrader, to mark the written answers")
    review("folder", type=Path, metavar="DIR")
    for add in (lab, review):
        add("--port", type=_number(_PORTS), metavar="N")
        add("--no-browser", action="store_true", help="only print the address")

    add = command("export", _export, "write the grades, feedback and report again, after marking by hand")
    add("folder", type=Path, metavar="DIR")
    add("--marks", nargs="+", action="extend", type=Path, default=[], metavar="FILE", help="filled-in marking sheets")
    add = command("sheets", _sheets, "write a marking page and a CSV file for each marker of the written answers")
    add("folder", type=Path, metavar="DIR")
    add("--split", type=_number(_MARKERS), default=1, metavar="N", help="how many markers there are (1)")
    add = command("total", _total, "add up a term's graded folders")
    add("folders", nargs="+", type=Path, metavar="DIR")
    add("--out", required=True, type=Path, metavar="CSV")
    add = command("handout", _handout, "write the students' half of the course")
    add("folder", type=Path, metavar="DIR")
    add("--lessons", nargs="+", default=[], metavar="LESSON", help="names or numbers (default: all)")
    add("--single-file", action="store_true", help="each lesson as one notebook that needs nothing else, as for Colab")
    add = command("gradescope", _gradescope, "write a Gradescope autograder for one lesson")
    add("lesson", metavar="LESSON")
    add("--out", required=True, type=Path, metavar="ZIP")
    inside = commands.add_parser("gradescope-run")  # what the autograder calls; without a help, it is not listed
    inside.set_defaults(run=_gradescope_run)
    inside.add_argument("root", type=Path)
    inside.add_argument("--memory-limit", type=int, required=True)
    inside.add_argument("--user")
    add = command("init", _init, "make an editable copy of the course")
    add("folder", type=Path, metavar="DIR")

    for command_parser in (parser, *commands.choices.values()):
        # A subcommand has no default of its own, which would undo a --verbose that came before it.
        default = False if command_parser is parser else argparse.SUPPRESS
        command_parser.add_argument("--verbose", action="store_true", default=default, help="log each step to stderr")
    return parser


def _number(allowed: Range) -> Callable[[str], float]:
    """A reader of one flag's number. argparse puts the inner function's name into its message."""

    def number(text: str) -> float:
        value = allowed.kind(text.removesuffix("%"))
        if value not in allowed:
            raise argparse.ArgumentTypeError(f"{text} is not {allowed}")
        return value

    return number


def _lab(options: argparse.Namespace) -> int:
    from grader.course import START_PAGE, find_course
    from grader.publish.handout import working_copy
    from grader.publish.jupyter import serve

    folder = working_copy(find_course())
    print(f"Your notebooks are in {folder}")
    return serve(folder, f"/lab/tree/{START_PAGE}", options.port, options.no_browser, student=True)


def _build(options: argparse.Namespace) -> int:
    from grader.course import find_course
    from grader.publish.build import build

    course = find_course()
    stale = [os.path.relpath(path, course.root) for path in build(course, options.check)]
    if options.check and stale:
        print(f"cbow: stale, so run `cbow build`: {', '.join(stale)}", file=sys.stderr)
        return 1
    print("\n".join(f"Updated {path}" for path in stale) or "Everything is up to date.")
    return 0


def _grade(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from grader import api

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which the quick exit would leak
    run = api.grade(
        options.paths,
        out=options.out,
        roster=options.roster,
        column=options.column,
        lessons=options.lessons,
        adjustments=options.adjustments,
        due=options.due,
        late_penalty=options.late_penalty,
        grace=options.grace,
        jobs=options.jobs,
        time_limit=options.time_limit,
        memory_limit=options.memory_limit,
        allow_unconfined=options.allow_unconfined,
    )
    print(run)


def _total(options: argparse.Namespace) -> None:
    from grader import api

    print(api.total(options.folders, out=options.out))


def _review(options: argparse.Namespace) -> int:
    from grader.publish.jupyter import serve
    from grader.store.folder import GradedFolder

    with GradedFolder(options.folder).opened():
        pass  # it is ours, and no run is left half done
    return serve(options.folder, "/formgrader/gradebook", options.port, options.no_browser)


def _export(options: argparse.Namespace) -> None:
    from grader import api

    print(api.export(options.folder, marks=options.marks))


def _sheets(options: argparse.Namespace) -> None:
    from grader.pipeline import sheets
    from grader.reports.summary import sheets_summary
    from grader.store.folder import GradedFolder

    print(sheets_summary(sheets(GradedFolder(options.folder), options.split)))


def _handout(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.publish.handout import write_handout, write_single_files

    write = write_single_files if options.single_file else write_handout
    for path in write(find_course(), options.folder, options.lessons):
        print(f"Left as it is, because somebody has changed it: {path}")
    print(f"The handout is in {options.folder}")


def _gradescope(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.publish.gradescope import write_autograder

    points = write_autograder(find_course(), options.lesson, options.out)
    print(f"Wrote {options.out}. In Gradescope, give the autograder {points:g} points.")


def _gradescope_run(options: argparse.Namespace) -> None:
    from grader.assignment import Limits
    from grader.course import find_course
    from grader.publish.gradescope import write_results
    from grader.stages import grade_alone

    course, limits = find_course(), Limits(megabytes=options.memory_limit)
    marked = grade_alone(course, options.root / "submission", course.root / "keys", limits, options.user)
    write_results(options.root, course, *marked)


def _init(options: argparse.Namespace) -> None:
    from grader.course import find_course
    from grader.publish.handout import copy_course

    copy_course(find_course(), options.folder)
    print(f"The course is in {options.folder}. Run `cbow build` and `cbow grade` from inside it.")
