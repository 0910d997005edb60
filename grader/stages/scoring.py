"""The stage that adds the marks up. It only reads the gradebook."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from grader.course.lessons import Lesson
from grader.errors import UsageError
from grader.intake.owners import Directory
from grader.scoring.changes import Change, changes
from grader.scoring.scores import Policy, Scores, score_class
from grader.stages.logs import log, log_stage
from grader.store.folder import GradedFolder
from grader.store.ledger import Ledger

if TYPE_CHECKING:
    from grader.store.gradebook import Book

from grader.stages.marking import Marked
from grader.stages.taking_in import Given


def score(given: Given, ledger: Ledger, marked: Marked, book: "Book") -> Scores:
    """Lay this run's verdicts over the gradebook's marks, and add them up."""
    handed_in = {attempt.submission.lesson for attempt in marked.attempts}
    being_graded = []
    for name in given.course.lessons:
        if name in handed_in:
            with suppress(UsageError):  # then nobody set it, and its submissions say that they cannot be graded
                being_graded.append(given.course.lesson(name))
    return _score(given.folder, ledger, marked, given.directory, book, being_graded)


def score_stored(folder: GradedFolder, ledger: Ledger, directory: Directory, book: "Book") -> Scores:
    """Add up the last run's attempts again, with the marks that the gradebook has by now."""
    attempts = [*ledger.entries, *ledger.passed_over]
    marked = Marked(attempts, verdicts=folder.open_verdicts().of(attempts))
    return _score(folder, ledger, marked, directory, book)


def _score(
    folder: GradedFolder,
    ledger: Ledger,
    marked: Marked,
    directory: Directory,
    book: "Book",
    being_graded: Sequence[Lesson] = (),
) -> Scores:
    from grader.store.recording import read_marks

    started = time.perf_counter()
    scores = score_class(
        marked.attempts,
        stored=read_marks(folder, ledger, book, being_graded),
        verdicts=marked.verdicts,
        policy=Policy(ledger.assignment, directory.roster, student_id=directory.find),
        last_entries=ledger.entries,
        last_run=ledger.standings,
    )
    for final in scores.final_marks:
        log.debug("%r, %s: %s from %r", *final.entry.place, final.score, final.submission.origin)
    changed = changed_scores(ledger, changes(ledger.standings, scores.final_marks))
    log_stage("Scoring", started, f"{len(scores.final_marks)} final marks, {len(changed)} changed")
    return scores


def changed_scores(before: Ledger, all_changes: Sequence[Change]) -> list[Change]:
    """The changes that a run announces: those of a score. A first run changes nothing."""
    return [change for change in all_changes if change.moves_the_score] if before.standings else []
