"""The subcommands that work on graded folders."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader import ranges
from grader.assignment import ATTEMPT_RULES
from grader.commands.shared import (
    declare_course,
    declare_folder,
    declare_server,
    declare_unconfined,
    number_in,
    use_plain_progress_bars,
)
from grader.ranges import Range

_MARKERS = Range(int, 1, 1000)


def declare_grade(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="none, to change only a setting of an earlier run")
    add("--out", required=True, type=Path, metavar="DIR", help="a new folder, or one from an earlier run")
    add("--roster", type=Path, metavar="CSV", help="the LMS's export or worksheet, or ids and names")
    add("--column", metavar="NAME", help="the assignment, where the export has several")
    add("--lesson", action="append", default=[], metavar="LESSON", help="what was set (default: what most handed in)")
    add("--adjustments", type=Path, metavar="CSV", help="student, and due, days_late, points, reason, group or excused")
    add("--attempt", choices=ATTEMPT_RULES, help="which of a student's attempts counts (latest)")
    add("--due", metavar="WHEN", help='like "2027-01-31 23:59"')
    add(
        "--late-penalty",
        type=number_in(ranges.LATE_PENALTY),
        metavar="PERCENT",
        help="of the marks, for each day begun",
    )
    add("--grace", type=number_in(ranges.GRACE), metavar="MINUTES", help="past the due date, before work is late")
    add("--jobs", type=number_in(ranges.JOBS), metavar="N", help="submissions at a time (default: every core)")
    add(
        "--time-limit",
        type=number_in(ranges.TIME_LIMIT),
        metavar="SECONDS",
        help="a statement or exercise (5), or an nbgrader cell",
    )
    add("--memory-limit", type=number_in(ranges.MEMORY_LIMIT), metavar="MB", help="for each submission (1024)")
    declare_unconfined(parser)
    declare_course(parser)


def run_grade(options: Namespace) -> None:
    from grader import api

    use_plain_progress_bars()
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


def declare_forget(parser: ArgumentParser) -> None:
    declare_folder(parser)
    parser.add_argument("student", metavar="STUDENT", help="an id, a login or a name")
    parser.add_argument("file", nargs="?", metavar="FILE", help="one of their files (default: all)")
    parser.add_argument("--undo", action="store_true", help="bring the work back")
    declare_unconfined(parser)
    declare_course(parser)


def run_forget(options: Namespace) -> None:
    from grader import api

    use_plain_progress_bars()
    run = api.forget(
        options.folder,
        options.student,
        options.file,
        undo=options.undo,
        allow_unconfined=options.allow_unconfined,
        course=options.course,
    )
    print(run)


def declare_review(parser: ArgumentParser) -> None:
    declare_folder(parser)
    declare_server(parser)


def run_review(options: Namespace) -> int:
    from grader.publish.jupyter import serve
    from grader.store.folder import GradedFolder

    with GradedFolder(options.folder).opened():
        pass  # it is ours, and no run is left half done
    return serve(options.folder, "/formgrader/gradebook", port=options.port, no_browser=options.no_browser)


def declare_export(parser: ArgumentParser) -> None:
    declare_folder(parser)
    parser.add_argument(
        "--marks", nargs="+", action="extend", type=Path, default=[], metavar="FILE", help="filled-in marking sheets"
    )


def run_export(options: Namespace) -> None:
    from grader import api

    print(api.export(options.folder, marks=options.marks))


def declare_sheets(parser: ArgumentParser) -> None:
    declare_folder(parser)
    parser.add_argument(
        "--split", type=number_in(_MARKERS), default=1, metavar="N", help="how many markers there are (1)"
    )


def run_sheets(options: Namespace) -> None:
    from grader.pipeline import sheets
    from grader.reports.summary import sheets_summary
    from grader.store.folder import GradedFolder

    written = sheets(GradedFolder(options.folder), markers=options.split)
    print(sheets_summary(written))


def declare_total(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--out", required=True, type=Path, metavar="CSV")
    parser.add_argument("--weights", type=Path, metavar="CSV", help="assignment and weight (default: by their marks)")
    parser.add_argument(
        "--drop-lowest",
        type=number_in(ranges.DROP_LOWEST),
        default=0,
        metavar="N",
        help="leave out each student's N lowest percentages",
    )


def run_total(options: Namespace) -> None:
    from grader import api

    print(api.total(options.folders, out=options.out, weights=options.weights, drop_lowest=options.drop_lowest))
