"""Watch an answer's calls for those that its exercise forbids."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Any

from checker.backends import backend_named
from checker.profiling import Listener, profiling
from checker.registry import Ban, all_registered, registered


class Watch:
    """The watch for one ban, or for none. Each call of the answer goes into a `one_call` block, inside `ready`."""

    def __init__(self, forbidden: str | None) -> None:
        self._ban = registered(Ban, forbidden) if forbidden else None
        self._seen: set[str] = set()
        self.calls: tuple[str, ...] = ()  # the forbidden functions that the last call reached

    def ready(self) -> AbstractContextManager[object]:
        """A block with the part of the watch that is too slow to set up for each call."""
        if not self._ban:
            return nullcontext()
        return backend_named(self._ban.library).watching_everywhere(re.compile(self._ban.pattern), self._seen)

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """A block after which `calls` has the forbidden functions that were reached in it."""
        ban = self._ban
        if not ban:
            yield
            return
        in_the_library = backend_named(ban.library).watching(re.compile(ban.pattern), self._seen)
        in_others = profiling(_listener_for(ban.equivalents, self._seen)) if ban.equivalents else nullcontext()
        self._seen.clear()
        try:
            with in_the_library, in_others:
                yield
        finally:
            self.calls = tuple(sorted(self._seen))


def warm_up_bans() -> None:
    """Set up each ban's watch once, and take it down. A process that is forked afterwards sets it up faster."""
    for ban in all_registered(Ban):
        with Watch(ban.name).ready():
            pass


def _listener_for(equivalents: str, calls: set[str]) -> Listener:
    """A listener that adds to `calls` each function whose full name matches."""
    matches = re.compile(equivalents).fullmatch

    def listen(frame: FrameType, event: str, value: Any) -> None:
        if event == "call":
            name = frame.f_code.co_name
            if matches(f"{frame.f_globals.get('__name__')}.{name}"):
                calls.add(name)
        elif event == "c_call" and type(value.__self__).__name__ == "ufunc":
            name = f"{value.__self__.__name__}.{value.__name__}"
            if matches(f"numpy.{name}"):
                calls.add(name)

    return listen
