"""The output folder: an nbgrader course directory, and the facts that `cbow` keeps beside it."""

import hashlib
import json
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cattrs
from cattrs.preconf.json import make_converter
from filelock import FileLock, Timeout

from grader.assignment import Assignment, Options
from grader.course import BUNDLED, Course
from grader.course.lessons import RELEASED_CELLS, Lesson
from grader.errors import UsageError
from grader.intake.values import Upload
from grader.lms import read_roster
from grader.lms.roster import Roster
from grader.store.ledger import FORMAT, Ledger, as_saved, from_saved
from grader.store.migration import from_format_1
from grader.store.staging import Staging
from grader.store.verdicts import Verdicts
from grader.util.files import checksum, digest

_log = logging.getLogger(__name__)

_LEDGER, _LOCK = "cbow.json", ".cbow.lock"
_JSON = make_converter()
_JSON.register_structure_hook(str, lambda text, _: sys.intern(text))  # a class shares most of its cells


@dataclass(frozen=True)
class GradedFolder:
    path: Path

    def open_verdicts(self) -> Verdicts:
        return Verdicts(self.path / "judged")

    def lesson(self, name: str) -> Lesson:
        """The lesson as it was when it was graded."""
        released_cells_path = self.path / RELEASED_CELLS
        if not released_cells_path.exists():  # a folder from before version 1.2
            released_cells_path = Course(BUNDLED).released_cells_path
        return Lesson(
            name,
            source_path=self.path / "source" / name / f"{name}.ipynb",
            release_path=self.path / "release" / name / f"{name}.ipynb",
            released_cells_path=released_cells_path,
        )

    @contextmanager
    def opened(self, may_be_new: bool = False) -> Iterator[Ledger]:
        """For one command at a time. A run that was killed is first finished, or undone."""
        self._require_ours(may_be_new)
        made = [path for path in (self.path, *self.path.parents) if not path.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / _LOCK, timeout=0):
                Staging(self.path).recover()
                if not may_be_new and not all((self.path / name).exists() for name in (_LEDGER, "gradebook.db")):
                    raise UsageError(
                        f"{self.path} holds no finished run, or has lost its gradebook. Run `cbow grade` again."
                    )
                yield self._ledger()
        except Timeout:
            raise UsageError(f"Another cbow command is using {self.path}. Wait for it to end.") from None
        finally:
            if made and {path.name for path in self.path.iterdir()} <= {_LOCK}:  # a wrong call leaves nothing
                with suppress(OSError):
                    (self.path / _LOCK).unlink(missing_ok=True)
                    for path in made:
                        path.rmdir()

    def stage(self, ledger: Ledger, files: Mapping[str, str | bytes | None], staging: Staging) -> None:
        """Stage the ledger, its new downloads, and the files made from it. None stands for a file that must go."""
        for name, text in ledger.unsaved.items():
            staging.write(f"attempts/{name}", text)
        tables = {}
        for name, content in files.items():
            if content is None:
                staging.remove(name)
            else:
                staging.write(name, content)
            if name.endswith(".csv") and isinstance(content, str):
                tables[name] = hashlib.sha256(content.encode(errors="replace")).hexdigest()
        staging.write(_LEDGER, json.dumps(as_saved(_JSON.unstructure(replace(ledger, tables=tables)))))

    def uploads(self, ledger: Ledger, received: Sequence[Upload]) -> tuple[list[Upload], Ledger]:
        """Every file that was ever received, and the ledger with these new ones. Only `stage` writes them."""
        known: dict[str, Upload] = {}
        for name in ledger.downloads:
            known |= {upload.id: upload for upload in self._read_download(ledger, name)}
        news = []
        for upload in received:
            old = known.get(upload.id)
            merged = _merged(upload, old)
            if merged != old:
                known[upload.id] = merged
                news.append(merged)
        return list(known.values()), _with_download(ledger, news)

    def roster(self, assignment: Assignment, options: Options) -> Roster:
        """The one that was given now, or else our copy of the last."""
        if options.roster:
            return read_roster(options.roster, options.column)
        if assignment.roster:
            return read_roster(self.path / assignment.roster, options.column or assignment.column)
        if options.column:
            raise UsageError("--column picks a column of the roster. Give --roster too.")
        return Roster()

    def require_apart(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not path.exists():
                raise UsageError(f"{path} does not exist.")
            if path.resolve().is_relative_to(self.path.resolve()):
                raise UsageError(f"{path} lies inside the output folder. Give --out another one.")

    def require_untouched_tables(self, ledger: Ledger) -> None:
        for name, ours in ledger.tables.items():
            if (self.path / name).is_file() and checksum(self.path / name) != ours:
                raise UsageError(
                    f"{self.path / name} has been edited, and would be overwritten. Marks typed there are never read: "
                    "give them in Formgrader, on a marking sheet or in --adjustments. Then move or rename the file."
                )

    def _read_download(self, ledger: Ledger, name: str) -> list[Upload]:
        path = self.path / "attempts" / name
        try:
            return _JSON.loads(ledger.unsaved.get(name) or path.read_bytes(), list[Upload])
        except (OSError, ValueError, cattrs.BaseValidationError):
            raise UsageError(f"{path} is missing or damaged. Restore it, or give a new folder.") from None

    def _require_ours(self, may_be_new: bool) -> None:
        names = {path.name for path in self.path.iterdir()} if self.path.is_dir() else set()
        if names & {_LEDGER, _LOCK}:
            return
        if not may_be_new:
            raise UsageError(f"{self.path} is not a folder that `cbow grade` wrote.")
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file. Give --out a new or empty folder.")
        if names - {".DS_Store"}:
            raise UsageError(f"{self.path} holds other files. Give --out a new or empty folder.")

    def _ledger(self) -> Ledger:
        if not (path := self.path / _LEDGER).exists():
            return Ledger()
        try:
            saved = json.loads(path.read_bytes())
            if (version := saved.pop("format")) == FORMAT:
                return _JSON.structure(from_saved(saved), Ledger)
            if version != 1:
                raise UsageError(f"{self.path} is in format {version}, which needs a newer cbow.")
            _log.debug("%s is in format 1, and is read as format %d", self.path, FORMAT)
            ledger, uploads = from_format_1(saved, self.path, self.open_verdicts())
            return _with_download(ledger, uploads)
        except (ValueError, LookupError, TypeError, AttributeError, cattrs.BaseValidationError):
            raise UsageError(f"{path} is damaged, or is not ours. Give a new folder.") from None


def _with_download(ledger: Ledger, uploads: Sequence[Upload]) -> Ledger:
    """The ledger with one more download, which is named for its content."""
    if not uploads:
        return ledger
    text = _JSON.dumps(uploads, list[Upload])
    name = f"{digest(text)}.json"
    return replace(ledger, downloads=(*ledger.downloads, name), unsaved={**ledger.unsaved, name: text})


def _merged(new: Upload, old: Upload | None) -> Upload:
    """The same file, seen twice: it came at the earlier time, and was last saved at the later."""
    if old is None:
        return new
    time = min(filter(None, (new.label.time, old.label.time)), default=None)
    newer = new if new.file.modified > old.file.modified else old
    file = replace(new.file, modified=newer.file.modified, parts=newer.file.parts)
    return Upload(replace(new.label, time=time), file, new.name, newer.download)
