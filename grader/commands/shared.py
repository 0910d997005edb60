"""What several subcommands have in common."""

import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from grader.ranges import Range

_PORTS = Range(int, 0, 65535)


def declare_folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def declare_server(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=number_in(_PORTS), metavar="N")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def declare_course(parser: ArgumentParser) -> None:
    parser.add_argument("--course", type=Path, metavar="DIR", help="yours or nbgrader's (default: the one you are in)")


def declare_unconfined(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-unconfined", action="store_true", help="go on where students' code cannot be confined")


def number_in(allowed: Range) -> Callable[[str], float]:
    """A reader of one flag's number. argparse puts the inner function's name into its message."""

    def number(text: str) -> float:
        value = allowed.kind(text.removesuffix("%"))
        if value not in allowed:
            raise ArgumentTypeError(f"{text} is not {allowed}")
        return value

    return number


def use_plain_progress_bars() -> None:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which the quick exit would leak
