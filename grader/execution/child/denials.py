"""Report whatever a student's code is denied here, whether or not the code lets that show.

A denial is seen in one of three ways: as an exception that reaches the student's code, as one of Python's audit
events, or as a lookup that finds nothing. What the course, IPython or a library's import asks for is not the student's.
"""

import functools
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from sys import _getframe, settrace  # by name, since a notebook may patch `sys`
from types import FrameType, TracebackType
from typing import Any

from checker.observe import describe_error
from grader.execution.child.causes import Origin, need_behind
from grader.execution.child.lookups import attribute_lookups, watch_lookups
from grader.execution.protocol import MOST_DENIALS, Denied, Event, Need

_CATCHING = re.compile(r"\b(except|finally|suppress|__exit__)\b")
_LONGEST_LINE = 120
_PROCESSOR_QUOTAS = "/sys/fs/cgroup/"  # pandas looks there for how many threads to use, and does without
_COLAB = ("google", "google.colab")
_WRITING = os.O_WRONLY | os.O_RDWR
# Python's audit events.
_NETWORK = ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.gethostbyname", "urllib.Request")
PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.fork", "os.exec", "os.posix_spawn")
_REACHING_OUT = dict.fromkeys(_NETWORK, "it uses the network") | dict.fromkeys(PROCESS_EVENTS, "it starts a process")


class Denials:
    """The denials of one run of a notebook. `notebook` is the student's variables, and `packages` are the course's.

    Given the student's `code` and `modules`, it also sees the exceptions that those catch, which slows them down.
    """

    def __init__(
        self,
        notebook: dict[str, Any],
        report: Callable[[Event], None],
        *,
        scratch: Path,
        files_are_withheld: bool,
        packages: Collection[str] = (),
        expected_errors: Collection[str] = (),
        code: Sequence[str] = (),
        modules: Mapping[str, str] | None = None,
    ) -> None:
        self._notebook = notebook
        self._report = report
        self._scratch = os.path.join(scratch.resolve(), "")
        self._files_are_withheld = files_are_withheld
        self._expected_errors = expected_errors
        self._code = code
        self._modules = modules or {}
        self._not_the_students = {"grader", "IPython", "importlib", "linecache", *packages}
        self._reported: set[Denied] = set()
        self._traced: set[object] = set()  # each kind of exception at each line is looked into once
        self._tests: Sequence[str] = ()  # those that depend on the code that is running
        self._is_watching = False
        # Tracing slows code down, and an exception that nothing catches is seen without it.
        self._must_trace = bool(code) and any(map(_CATCHING.search, [*code, *self._modules.values()]))

    def install(self) -> None:
        """Set the hooks, which last as long as the process."""
        sys.addaudithook(self._on_audit)
        if self._code:
            threading.settrace(self._on_call)
        watch_lookups(self._on_miss, files_are_withheld=self._files_are_withheld)
        for name, look_up in attribute_lookups(self._on_miss).items():
            if any(name in source for source in self._code):
                self._notebook[name] = look_up

    def begin(self, tests: Sequence[str], is_students: bool = True) -> None:
        """Some code is about to run on which these tests depend. The lesson's own may look for things in vain."""
        self._tests = tests
        self._is_watching = is_students
        if self._must_trace:
            settrace(self._on_call if is_students else None)

    def end(self) -> None:
        self.begin((), is_students=False)

    @contextmanager
    def trying(self, test: str) -> Iterator[None]:
        """A block in which a test is tried. It may lie within a statement that calls `check`."""
        outer_tests = self._tests
        was_watching = self._is_watching
        self.begin([test])
        try:
            yield
        finally:
            self.begin(outer_tests, is_students=was_watching)

    def watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function whose exceptions are looked into on their way out."""
        return _Watched(function, self.add_error)

    def add(self, need: Need, detail: str, tests: Sequence[str] = ()) -> None:
        """Report a denial. It bears on these tests, or else on those that depend on the code that is running."""
        denial = Denied(need, detail, tests=tuple(tests or self._tests))
        has_room = len(self._reported) < MOST_DENIALS
        if has_room and denial not in self._reported:
            self._reported.add(denial)
            self._report(denial)

    def add_error(self, error: BaseException, trail: TracebackType | None = None) -> bool:
        """Report the denial behind an exception, and return whether there is one."""
        with suppress(Exception):  # the student's own exception may not even turn into text
            if self._is_idle_colab_import(error):
                return True
            origin = self._origin(trail or error.__traceback__)
            need = need_behind(error, origin, self._expected_errors)
            if need:
                line = origin.line[:_LONGEST_LINE] if origin else ""
                subject = f"`{line}`" if line else "it"
                self.add(need, f"{subject} raises {describe_error(error)}")
                return True
        return False

    def _is_idle_colab_import(self, error: BaseException) -> bool:
        """Whether this is an import from Colab that no answer uses. A file that it would bring is missed by itself."""
        return isinstance(error, ModuleNotFoundError) and error.name in _COLAB and not self._tests

    def _origin(self, trail: TracebackType | None) -> Origin | None:
        places = list(traceback.walk_tb(trail))
        for position in reversed(range(len(places))):
            frame, line_number = places[position]
            if self._is_students(frame):
                return Origin(frame, line_number, below=[deeper for deeper, _ in places[position + 1 :]])
        return None

    def _is_students(self, frame: FrameType) -> bool:
        """Whether a frame runs the notebook's code, or that of a file beside it."""
        if frame.f_globals is self._notebook:
            return True
        path = frame.f_code.co_filename
        return path.startswith(self._scratch) or path in self._modules

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if not self._is_students(frame):
            return None
        frame.f_trace_lines = False
        return self._on_students_event

    def _on_students_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            error_class, error, trail = argument
            place = (frame.f_code, frame.f_lineno, error_class, *self._tests)
            if place not in self._traced:
                self._traced.add(place)
                self.add_error(error, trail)
        return self._on_students_event

    def _on_miss(self, caller: FrameType, need: Need, detail: str) -> None:
        if self._is_watching and self._is_students(caller):
            self.add(need, detail)

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" and event not in _REACHING_OUT:
            return
        with suppress(Exception):  # or the student's call would fail with our error
            if not self._is_watching or not self._student_asked(_getframe(1)):
                return
            if event == "open":
                self._on_open(*arguments)
            else:
                self.add("system", _REACHING_OUT[event])

    def _student_asked(self, innermost: FrameType) -> bool:
        """Whether a call is the student's, perhaps through a library, and not an import's, the shell's or ours."""
        frame: FrameType | None = innermost
        while frame is not None and not self._is_students(frame):
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            if package in self._not_the_students:
                return False
            frame = frame.f_back
        return frame is not None

    def _on_open(self, file: Any, mode: str | None, flags: int) -> None:
        """Foresee whether `open` will fail, since a library may keep that to itself."""
        has_a_known_place = mode is not None and not isinstance(file, int)  # `os.open` may start from any folder
        if not has_a_known_place:
            return
        path = os.fsdecode(file)
        if flags & _WRITING:
            is_allowed = path == os.devnull or os.path.abspath(path).startswith(self._scratch)
            if not is_allowed:
                self.add("file", f"it writes to '{path}'")
            return
        if path.startswith(_PROCESSOR_QUOTAS):
            return
        try:
            os.close(os.open(path, os.O_RDONLY))
        except OSError:
            self.add("file", f"it reads '{path}'")


class _Watched:
    """A function that shows each of its exceptions to `on_error`, and otherwise passes for the function itself."""

    def __init__(self, function: Callable[..., Any], on_error: Callable[[BaseException], object]) -> None:
        self._function = function
        self._on_error = on_error
        functools.update_wrapper(self, function, updated=())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self._function(*arguments, **keywords)
        except Exception as error:
            self._on_error(error)
            raise

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)
