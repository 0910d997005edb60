"""Tell an exception that comes of being away from the student's machine from one that their own kernel raised too."""

import errno
import linecache
import locale
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType

from checker.backends import loaded_backends
from checker.observe import ran_out_of_memory
from grader.execution.child.branches import need_asked_about
from grader.execution.child.versions import may_work_in_another_version
from grader.execution.protocol import Need

_DEVICE = re.compile(r"\b(cuda|nvidia|gpu|mps|xpu|meta|accelerator)\b", re.I)
_DEVICE_ERRORS = (RuntimeError, AssertionError, TypeError, ValueError)
_OPENING = 200  # characters of a message; further on, a library may list every device that it knows
_NO_THREAD = "can't start new thread"
# Compiled code passes the system's words on in an exception of its own class. SQLite has words of its own.
_FILE_WORDS = (*map(os.strerror, (errno.EACCES, errno.EPERM, errno.ENOENT)), "unable to open database")
_UNKNOWN_MAGIC = re.compile(r"^(Line magic function `%|Cell magic `%%)\w+` not found\.$")
# Databricks, Fabric, VS Code or Jupyter's server defines these for a notebook. Python defines the last for a script.
_NAMES_FROM_THE_HOST = (
    *("dbutils", "spark", "sqlContext", "displayHTML", "notebookutils", "mssparkutils"),
    *("__vsc_ipynb_file__", "__session__", "__file__"),
)
_LONGEST_CHAIN = 10


@dataclass(frozen=True)
class Origin:
    """Where an exception met the student's code."""

    frame: FrameType  # the innermost of the student's
    line_number: int
    below: Sequence[FrameType]  # the libraries' frames from there to where it was raised

    @property
    def line(self) -> str:
        return linecache.getline(self.frame.f_code.co_filename, self.line_number).strip()

    @property
    def module_called(self) -> str:
        """The name of the library's module that the line had called into. Empty if the line itself raised."""
        return self.below[0].f_globals.get("__name__", "") if self.below else ""


def need_behind(error: BaseException, origin: Origin | None, expected_errors: Collection[str]) -> Need | None:
    """What the code was denied, if that may be why it raised this error. `expected_errors` are the kit's."""
    for link in _chain(error):
        need = _need_shown_by(link, expected_errors)
        if need:
            return need
    if origin is None:
        return None
    if _came_from_an_outward_call(origin):
        return "file"
    if names_a_device(origin.module_called):
        return "device"
    if isinstance(error, KeyError) and origin.below and origin.below[-1].f_globals is vars(os):
        return "variable"
    asked_about = need_asked_about(origin.line)
    if asked_about and isinstance(error, AssertionError | AttributeError):
        return asked_about
    if may_work_in_another_version(error, origin.line, origin.frame.f_globals):
        return "version"
    return None


def names_a_device(text: str) -> bool:
    return bool(_DEVICE.search(text[:_OPENING]))


def _chain(error: BaseException) -> Iterator[BaseException]:
    """An exception and those that led to it. A library often raises its own in place of the system's."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            return
        yield link
        link = link.__cause__ or link.__context__


def _need_shown_by(error: BaseException, expected_errors: Collection[str]) -> Need | None:
    message = str(error)
    if type(error).__name__ in expected_errors:
        return "kit"
    if isinstance(error, ImportError) or _UNKNOWN_MAGIC.match(message):
        return "package"
    lacks_a_hosts_name = isinstance(error, NameError) and error.name in _NAMES_FROM_THE_HOST
    if lacks_a_hosts_name or isinstance(error, locale.Error):
        return "system"
    if isinstance(error, EOFError):
        return "keyboard"
    if isinstance(error, MemoryError) or ran_out_of_memory(message) or _NO_THREAD in message:
        return "room"
    if isinstance(error, OSError):
        return "file" if error.filename else "system"
    if any(words in message for words in _FILE_WORDS):
        return "file"
    if isinstance(error, _DEVICE_ERRORS) and names_a_device(message):
        return "device"
    return None


def _came_from_an_outward_call(origin: Origin) -> bool:
    if not origin.below:
        return False
    called = origin.below[0].f_code.co_name
    return any(called in backend.outward_calls for backend in loaded_backends())
