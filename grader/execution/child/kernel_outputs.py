"""What a cell puts out, in order, as a kernel would send it."""

import base64
import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from grader.execution.protocol import Output, OutputKind

_MOST_OUTPUTS = 200  # of one cell
_MOST_CHARACTERS = 20_000  # of one kind of text, in one cell
_MOST_PICTURE_CHARACTERS = 6 << 20  # in one notebook, as base64
_PICTURE_TYPES = ("image/png", "image/jpeg")


class Outputs:
    """The outputs of the cell that is running. Only what decides a mark is kept, unless the cell `is_shown`."""

    def __init__(self) -> None:
        self.is_shown = False
        self._outputs: list[Output] = []
        self._pending: dict[OutputKind, list[str]] = {"stdout": [], "stderr": []}
        self._room: dict[OutputKind, int] = {}
        self._picture_room = _MOST_PICTURE_CHARACTERS
        self._descriptors: dict[OutputKind, int] = {}

    def capture_descriptors(self) -> None:
        """Take in what compiled code and other processes write, too."""
        streams: dict[OutputKind, int] = {"stdout": 1, "stderr": 2}
        for kind, descriptor in streams.items():
            file, path = tempfile.mkstemp()
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
            self._descriptors[kind] = file

    def begin(self, *, is_shown: bool) -> None:
        self.is_shown = is_shown
        self._room = {}

    def end(self) -> list[Output]:
        self._flush_all()
        outputs = self._outputs
        self._outputs = []
        return outputs

    def write(self, kind: OutputKind, text: str) -> None:
        """Take text for a stream. It becomes an output when that is flushed."""
        if kind == "stdout" and not self.is_shown:
            return
        kept = self._cut(kind, text)
        if kept:
            self._pending[kind].append(kept)

    def flush(self, kind: OutputKind) -> None:
        text = "".join(self._pending[kind])
        self._pending[kind].clear()
        if text:
            self._add(Output(kind, text))

    def add(self, output: Output) -> None:
        """Add an error or a value, after whatever was printed before it."""
        self._flush_all()
        self._add(output)

    def display(self, data: Mapping[str, Any]) -> None:
        """Add the plainest form of a displayed object that a marker can use."""
        if not self.is_shown:
            return
        self._flush_all()
        for output in self._shown_forms(data):
            self._add(output)

    def _shown_forms(self, data: Mapping[str, Any]) -> Iterator[Output]:
        for media_type in _PICTURE_TYPES:
            if media_type in data:
                yield self._picture(media_type, data[media_type])
                return
        text = str(data.get("text/markdown") or data.get("text/latex") or data.get("text/plain", ""))
        is_only_a_label = len(data) > 1 and text.startswith("<") and text.endswith(">")
        if is_only_a_label or not text:  # a widget, a sound or a page
            yield Output("unshown", self._cut("stdout", text))
        else:
            yield Output("stdout", self._cut("stdout", f"{text}\n"))

    def _picture(self, media_type: str, content: str | bytes) -> Output:
        encoded = base64.b64encode(content).decode() if isinstance(content, bytes) else "".join(content.split())
        if len(encoded) > self._picture_room:
            return Output("unshown", "a picture that is too large")
        self._picture_room -= len(encoded)
        return Output("picture", f"data:{media_type};base64,{encoded}")

    def _cut(self, kind: OutputKind, text: str) -> str:
        """As much of a text as the cell still has room for."""
        room = self._room.get(kind, _MOST_CHARACTERS)
        self._room[kind] = max(0, room - len(text))
        is_cut_here = 0 < room < len(text)
        return f"{text[:room]}\n[...]\n" if is_cut_here else text[:room]

    def _flush_all(self) -> None:
        for kind, descriptor in self._descriptors.items():
            if os.fstat(descriptor).st_size:
                os.lseek(descriptor, 0, os.SEEK_SET)
                self.write(kind, os.read(descriptor, _MOST_CHARACTERS).decode(errors="replace"))
                os.ftruncate(descriptor, 0)
        for kind in self._pending:
            self.flush(kind)

    def _add(self, output: Output) -> None:
        is_first_of_its_kind = all(earlier.kind != output.kind for earlier in self._outputs)
        if is_first_of_its_kind or len(self._outputs) < _MOST_OUTPUTS:
            self._outputs.append(output)


class Stream(io.TextIOBase):
    """sys.stdout or sys.stderr."""

    encoding = "UTF-8"

    def __init__(self, outputs: Outputs, kind: OutputKind) -> None:
        self._outputs = outputs
        self.name = kind

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self._outputs.write(self.name, text)
        return len(text)

    def flush(self) -> None:
        self._outputs.flush(self.name)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2
