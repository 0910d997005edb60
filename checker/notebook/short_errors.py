"""Endings of a cell that take one line, where a traceback would fill the screen with our code."""

import linecache
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_LONGEST_REASON = 300


class _OneLine(BaseException):
    """An exception of which a notebook shows only the message."""

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of the traceback
        return [str(self)]


class Stopped(_OneLine, KeyboardInterrupt):
    """The student pressed Stop. It is still an interruption, so the cells that were queued do not run."""


class Refused(_OneLine, RuntimeError):
    """A demo cannot go on, and the message says why."""


@contextmanager
def stoppable() -> Iterator[None]:
    """A block in which Stop ends the cell with one line.

    It swaps the signal's handler and does not catch, since a generator never sees what is raised in the loop over it.
    """

    def stop(*_: object) -> None:
        raise Stopped("Stopped. Run this cell again to start it afresh.")

    if not _in_main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is stop and _in_main_thread():
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def explained(function: Any) -> Iterator[None]:
    """A block in which an error is reported by the last line of the function's notebook that it passed through."""
    try:
        with stoppable():
            yield
    except Refused:
        raise
    except Exception as error:
        place = ""
        for frame, number in traceback.walk_tb(error.__traceback__):
            code = frame.f_code
            if frame.f_globals is getattr(function, "__globals__", None):
                place = f" in {code.co_name}, at `{linecache.getline(code.co_filename, number).strip()}`"
        reason = str(error).strip().partition("\n")[0][:_LONGEST_REASON]
        raise Refused(
            f"Your code passes its checks, but failed on this cell's real data{place}. {type(error).__name__}: {reason}"
        ) from error


def _in_main_thread() -> bool:
    """Whether this is the one thread that may set a signal's handler."""
    return threading.current_thread() is threading.main_thread()
