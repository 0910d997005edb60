"""Listen to Python's own calls and returns, which show what a library without a back end does."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

Listener = Callable[[FrameType, str, Any], None]  # as for `sys.setprofile`


@contextmanager
def profiling(listener: Listener) -> Iterator[None]:
    """A block whose events go to the listener, with those of the threads that it starts.

    Under a profiler of the student's own the listener hears nothing, since that one could not be put back.
    """
    if sys.getprofile() or threading.getprofile():
        yield
        return

    def in_a_new_thread(frame: FrameType, event: str, value: Any) -> None:
        block_has_ended = threading.getprofile() is not in_a_new_thread
        if block_has_ended:
            sys.setprofile(None)
        else:
            listener(frame, event, value)

    try:
        threading.setprofile(in_a_new_thread)
        sys.setprofile(listener)
        yield
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
