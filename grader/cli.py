"""The `cbow` command. It parses, logs and reports errors, and commands/ has what each subcommand does."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from grader.commands import COMMANDS
from grader.errors import UsageError, as_usage_error

_log = logging.getLogger(__name__)

_STOPPED = "cbow: stopped by Ctrl-C."
_VERBOSE = "log each stage to stderr"


def command_line() -> NoReturn:
    """Run `main` as the whole of a process, which can therefore start and end faster than it could in another's."""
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
    """Handle Ctrl-C without a traceback, even if a library that is loading swallows it or raises something else."""

    def stop(*_: object) -> NoReturn:
        print(_STOPPED, file=sys.stderr, flush=True)
        os._exit(130)

    sys.excepthook = sys.unraisablehook = stop
    raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code: 2 for a wrong call or bad input, which is told in one line."""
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
    """A parser whose errors take one line."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    """`--version`, which looks the version up only when it is given."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("cbow", version("cbow-course"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cbow", description="Learn, teach and grade a course of Jupyter lessons.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    parser.add_argument("--verbose", action="store_true", help=_VERBOSE)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        listed: dict[str, Any] = {"help": command.purpose} if command.purpose else {}
        subparser = subparsers.add_parser(command.name, description=command.purpose, allow_abbrev=False, **listed)
        subparser.set_defaults(run=command.run)
        command.declare(subparser)
        # It has no default here, since that would undo a --verbose that came before the subcommand.
        subparser.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=_VERBOSE)
    return parser
