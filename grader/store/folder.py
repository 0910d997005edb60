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
from grader.intake.sightings import merged
from grader.intake.values import Upload
from grader.lms import read_roster
from grader.lms.roster import Roster
from grader.store.ledger import FORMAT, Ledger, as_saved, from_saved
from grader.store.migration import from_format_1
from grader.store.staging import Staging
from grader.store.verdicts import Verdicts
from grader.util.files import as_bytes, checksum, digest

_log = logging.getLogger(__name__)

_LEDGER = "cbow.json"
_LOCK = ".cbow.lock"

_JSON = make_converter()
_JSON.register_structure_hook(str, lambda text, _: sys.intern(text))  # a class shares most of its cells


@dataclass(frozen=True)
class GradedFolder:
    """The folder that `--out` names. It need not exist yet, and a command works on it only inside `opened`."""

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
    def opened(self, *, may_be_new: bool = False) -> Iterator[Ledger]:
        """Lock the folder for one command, and give its ledger. A run that was killed is first finished, or undone."""
        self._require_ours(may_be_new=may_be_new)
        new_folders = [path for path in (self.path, *self.path.parents) if not path.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / _LOCK, timeout=0):
                Staging(self.path).recover()
                if not may_be_new:
                    self._require_a_finished_run()
                yield self._read_ledger()
        except Timeout:
            raise UsageError(f"Another cbow command is using {self.path}. Wait for it to end.") from None
        finally:
            if new_folders:
                self._remove_if_unused(new_folders)

    def stage(self, ledger: Ledger, files: Mapping[str, str | bytes | None], staging: Staging) -> None:
        """Stage the ledger, its new downloads, and the files made from it. None stands for a file that must go."""
        for name, text in ledger.unsaved.items():
            staging.write(f"attempts/{name}", text)
        checksums = {}
        for name, content in files.items():
            if content is None:
                staging.remove(name)
            else:
                staging.write(name, content)
            if name.endswith(".csv") and isinstance(content, str):
                checksums[name] = hashlib.sha256(as_bytes(content)).hexdigest()
        fields = _JSON.unstructure(replace(ledger, tables=checksums))
        staging.write(_LEDGER, json.dumps(as_saved(fields)))

    def uploads(self, ledger: Ledger, received: Sequence[Upload]) -> tuple[list[Upload], Ledger]:
        """Every upload that was ever received, and the ledger with these new ones. Only `stage` writes them."""
        known: dict[str, Upload] = {}
        for name in ledger.downloads:
            known |= {upload.id: upload for upload in self._read_download(ledger, name)}
        changed = []
        for upload in received:
            old = known.get(upload.id)
            new = merged(upload, old) if old else upload
            if new != old:
                known[upload.id] = new
                changed.append(new)
        return list(known.values()), _with_download(ledger, changed)

    def roster(self, assignment: Assignment, options: Options) -> Roster:
        """The roster that this run was given, or else our copy of the last, or else an empty one."""
        if options.roster:
            return read_roster(options.roster, options.column)
        if assignment.roster:
            return read_roster(self.path / assignment.roster, options.column or assignment.column)
        if options.column:
            raise UsageError("--column picks a column of the roster. Give --roster too.")
        return Roster()

    def require_apart(self, paths: Sequence[Path]) -> None:
        """Refuse a path to grade that does not exist, or that lies inside this folder."""
        for path in paths:
            if not path.exists():
                raise UsageError(f"{path} does not exist.")
            if path.resolve().is_relative_to(self.path.resolve()):
                raise UsageError(f"{path} lies inside the output folder. Give --out another one.")

    def require_untouched_tables(self, ledger: Ledger) -> None:
        """Refuse to go on if somebody has edited a CSV file that this run would write again."""
        for name, as_written in ledger.tables.items():
            path = self.path / name
            if path.is_file() and checksum(path) != as_written:
                raise UsageError(
                    f"{path} has been edited, and would be overwritten. Marks typed there are never read: "
                    "give them in Formgrader, on a marking sheet or in --adjustments. Then move or rename the file."
                )

    def _read_download(self, ledger: Ledger, name: str) -> list[Upload]:
        """The uploads in one file of attempts/, which may still wait for this run's commit."""
        path = self.path / "attempts" / name
        try:
            return _JSON.loads(ledger.unsaved.get(name) or path.read_bytes(), list[Upload])
        except (OSError, ValueError, cattrs.BaseValidationError):
            raise UsageError(f"{path} is missing or damaged. Restore it, or give a new folder.") from None

    def _require_ours(self, *, may_be_new: bool) -> None:
        """Refuse a folder that we did not write, unless it is missing or empty and `may_be_new`."""
        names = {path.name for path in self.path.iterdir()} if self.path.is_dir() else set()
        if names & {_LEDGER, _LOCK}:
            return
        if not may_be_new:
            raise UsageError(f"{self.path} is not a folder that `cbow grade` wrote.")
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file. Give --out a new or empty folder.")
        if names - {".DS_Store"}:
            raise UsageError(f"{self.path} holds other files. Give --out a new or empty folder.")

    def _require_a_finished_run(self) -> None:
        if not (self.path / _LEDGER).exists() or not (self.path / "gradebook.db").exists():
            raise UsageError(f"{self.path} holds no finished run, or has lost its gradebook. Run `cbow grade` again.")

    def _remove_if_unused(self, new_folders: Sequence[Path]) -> None:
        """Remove the folders that this command made, innermost first, so that a wrong call leaves nothing."""
        if any(path.name != _LOCK for path in self.path.iterdir()):
            return
        with suppress(OSError):
            (self.path / _LOCK).unlink(missing_ok=True)
            for path in new_folders:
                path.rmdir()

    def _read_ledger(self) -> Ledger:
        """The ledger, in the present format whichever it was saved in. A new folder has an empty one."""
        path = self.path / _LEDGER
        if not path.exists():
            return Ledger()
        try:
            saved = json.loads(path.read_bytes())
            version = saved.pop("format")
            if version == FORMAT:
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
