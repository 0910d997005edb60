"""The output folder: an nbgrader course directory, and the facts that `cbow` keeps beside it."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cattrs
from filelock import FileLock, Timeout

from grader.assignment import Assignment, Options
from grader.course import BUNDLED, Course
from grader.course.joined import as_stored
from grader.course.lessons import RELEASED_CELLS, Lesson
from grader.errors import UsageError
from grader.intake.sightings import merged
from grader.intake.values import Upload
from grader.lms import read_roster
from grader.lms.roster import Roster
from grader.store.format_1 import from_format_1
from grader.store.format_2 import from_format_2, outdated_in
from grader.store.ledger import FORMAT, JSON, LEDGER, Ledger, ledger_from, ledger_text
from grader.store.runs import LastRun, grade_again, last_run_in_gradebook, require_same_run
from grader.store.staging import GRADEBOOK, Staging
from grader.store.verdicts import Verdicts
from grader.util.files import as_bytes, checksum, digest

_log = logging.getLogger(__name__)

_LOCK = ".cbow.lock"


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
        lesson = Lesson(
            name,
            source_path=self.path / "source" / name / f"{name}.ipynb",
            release_path=self.path / "release" / name / f"{name}.ipynb",
            released_cells_path=released_cells_path,
        )
        return as_stored(lesson)

    @contextmanager
    def opened(self, *, may_be_new: bool = False, rebuilds: bool = False) -> Iterator[Ledger]:
        """Lock the folder for one command, and give its ledger. A run that was killed is first finished, or undone.

        A command that `rebuilds` needs neither the gradebook nor the folder's copies of the lessons.
        """
        self._require_ours(may_be_new=may_be_new)
        new_folders = [path for path in (self.path, *self.path.parents) if not path.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with self._locked():
                yield self._checked_ledger(may_be_new=may_be_new, rebuilds=rebuilds)
        finally:
            if new_folders:
                self._remove_if_unused(new_folders)

    @contextmanager
    def opened_to_read(self) -> Iterator[Ledger]:
        """Give the ledger of a folder that may be read-only. It is locked if it can be."""
        self._require_ours(may_be_new=False)
        with ExitStack() as stack:
            with suppress(OSError):  # then a run that is under way shows in its number
                stack.enter_context(self._locked())
            yield self._checked_ledger(may_be_new=False, rebuilds=False)

    def stage(self, ledger: Ledger, files: Mapping[str, str | bytes | None], staging: Staging) -> LastRun:
        """Stage the ledger, its new files, and the `files` made from it. None stands for a file that must go."""
        checksums = {}
        for name, content in {**ledger.unsaved, **files}.items():
            if content is None:
                staging.remove(name)
            else:
                staging.write(name, content)
            if name.endswith(".csv") and isinstance(content, str):
                checksums[name] = hashlib.sha256(as_bytes(content)).hexdigest()
        text = ledger_text(replace(ledger, tables=checksums))
        staging.write(LEDGER, text)
        return LastRun(ledger.run, ledger.stamp, ledger=text)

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

    def column_for(self, assignment: Assignment, options: Options) -> str | None:
        """The column that --column names or, for a newer roster, the one that the last had, if it is still there."""
        if options.column or not options.roster or not assignment.roster:
            return options.column
        candidates = [assignment.column]
        with suppress(UsageError):
            candidates.append(self.roster(assignment, Options()).heading)
        for column in filter(None, candidates):
            with suppress(UsageError):
                read_roster(options.roster, column)
                return column
        return None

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
                    f"{path} has been edited, or is an older copy, and would be overwritten. Marks typed there are "
                    "never read: give them in Formgrader, on a marking sheet or in --adjustments. "
                    "Then move or rename the file."
                )

    def _read_download(self, ledger: Ledger, name: str) -> list[Upload]:
        """The uploads in one file of attempts/, which may still wait for this run's commit."""
        path = self.path / "attempts" / name
        try:
            return JSON.loads(ledger.unsaved.get(f"attempts/{name}") or path.read_bytes(), list[Upload])
        except (OSError, ValueError, cattrs.BaseValidationError):
            raise UsageError(f"{path} is missing or damaged. Restore it, or give a new folder.") from None

    def _require_ours(self, *, may_be_new: bool) -> None:
        """Refuse a folder that we did not write, unless it is missing or empty and `may_be_new`."""
        names = {path.name for path in self.path.iterdir()} if self.path.is_dir() else set()
        if names & {LEDGER, _LOCK} or {GRADEBOOK, "attempts"} <= names:
            return
        if not may_be_new:
            raise UsageError(f"{self.path} is not a folder that `cbow grade` wrote.")
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file. Give --out a new or empty folder.")
        if names - {".DS_Store"}:
            raise UsageError(f"{self.path} holds other files. Give --out a new or empty folder.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(f"Another cbow command is using {self.path}. Wait for it to end.") from None
        try:
            Staging(self.path).recover()
            yield
        finally:
            lock.release()

    def _checked_ledger(self, *, may_be_new: bool, rebuilds: bool) -> Ledger:
        """The ledger, unless the folder's other files are not those of its run."""
        last_run = last_run_in_gradebook(self.path)
        ledger = self._read_ledger(last_run)
        if ledger is None:
            if not may_be_new:
                raise UsageError(f"{self.path} holds no finished run. Run `cbow grade` again.")
            return Ledger()

        if last_run:
            require_same_run(self.path, ledger, last_run)
        elif not rebuilds and (ledger.recorded or not (self.path / GRADEBOOK).exists()):
            raise UsageError(f"{self.path} has lost its gradebook. Put it back, or run {grade_again(self.path)}.")
        elif ledger.recorded:
            kept = f"the marks by hand of run {ledger.run}, and none given since" if ledger.run else "no marks by hand"
            ledger = replace(ledger, notices=(*ledger.notices, f"{GRADEBOOK} was missing, and is rebuilt with {kept}."))
        if not rebuilds:
            self._require_same_lessons(ledger)
        return ledger

    def _require_same_lessons(self, ledger: Ledger) -> None:
        """Refuse a copy of a lesson that is not the one on which the marks were made."""
        in_use = {entry.submission.lesson for entry in ledger.entries}
        for name, as_written in ledger.lesson_copies.items():
            path = self.path / name
            if path.stem in in_use and not (path.is_file() and checksum(path) == as_written):
                advice = f"Run {grade_again(self.path)}, which copies it from the course."
                raise UsageError(f"{path} is not the lesson that run {ledger.run} graded. {advice}")

    def _remove_if_unused(self, new_folders: Sequence[Path]) -> None:
        """Remove the folders that this command made, innermost first, so that a wrong call leaves nothing."""
        if any(path.name != _LOCK for path in self.path.iterdir()):
            return
        with suppress(OSError):
            (self.path / _LOCK).unlink(missing_ok=True)
            for path in new_folders:
                path.rmdir()

    def _read_ledger(self, last_run: LastRun | None) -> Ledger | None:
        """The ledger in cbow.json, or else the gradebook's copy of it. A new folder has neither."""
        path = self.path / LEDGER
        copy = last_run.ledger if last_run else ""
        if not path.exists() and not copy:
            return None
        try:
            if path.exists():
                return self._in_present_format(json.loads(path.read_bytes()))
            ledger = self._in_present_format(json.loads(copy))
        except (ValueError, LookupError, TypeError, AttributeError, cattrs.BaseValidationError):
            advice = "Move it away: the gradebook has a copy." if copy else "Give a new folder."
            raise UsageError(f"{path} is damaged, or is not ours. {advice}") from None
        return replace(ledger, notices=(f"{LEDGER} was missing, and is restored from the gradebook's copy.",))

    def _in_present_format(self, saved: dict[str, Any]) -> Ledger:
        version = saved.pop("format")
        if version == FORMAT:
            return ledger_from(saved)
        verdicts = self.open_verdicts()
        if version == 1:
            ledger, uploads, outdated = from_format_1(saved, self.path, verdicts)
            ledger = _with_download(ledger, uploads)
        elif version == 2:
            ledger = ledger_from(saved)
            outdated = outdated_in(saved)
        else:
            raise UsageError(f"{self.path} is in format {version}, which needs a newer cbow.")
        _log.debug("%s is in format %d, and is read as format %d", self.path, version, FORMAT)
        return from_format_2(ledger, outdated, self.lesson, verdicts)


def _with_download(ledger: Ledger, uploads: Sequence[Upload]) -> Ledger:
    """The ledger with one more download, which is named for its content."""
    if not uploads:
        return ledger
    text = JSON.dumps(uploads, list[Upload])
    name = f"{digest(text)}.json"
    return replace(ledger, downloads=(*ledger.downloads, name), unsaved={**ledger.unsaved, f"attempts/{name}": text})
