"""Rank one student's attempts at one lesson. The order in which the files were read plays no part.

The latest attempt that holds answers is the highest. Where the LMS does not say which is the latest, the fullest is,
and then the last saved.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from grader.intake.names import stem
from grader.intake.values import Upload, Work

_NUMBER_WIDTH = 12


class Fitness(NamedTuple):
    """How fit an attempt is to count at all. A fitter one wins, whenever it came."""

    is_no_checkpoint: bool
    attempts_an_exercise: bool
    is_touched: bool
    is_its_files_lesson: bool


class Rank(NamedTuple):
    """An attempt's place among the others. The first field in which two ranks differ decides, and higher wins."""

    fitness: Fitness
    # A time cannot be compared with an upload's number, or with nothing. So attempts on different clocks are
    # decided here, by when the latest on each clock was saved. For attempts on one clock, this is equal.
    latest_on_clock_saved: float
    sequence: tuple[datetime, int]
    is_current_version: bool  # no later download has this same file, saved again
    exercises_attempted: int
    is_notebook: bool
    questions_answered: int
    saved: float
    name: list[str]


@dataclass(frozen=True, eq=False)
class Attempt:
    """An upload's work on one lesson."""

    upload: Upload
    work: Work

    @property
    def fitness(self) -> Fitness:
        return Fitness(
            is_no_checkpoint=not self.upload.file.is_checkpoint,
            attempts_an_exercise=self.work.attempted > 0,
            is_touched=not self.work.untouched,
            is_its_files_lesson=not self.work.incidental,
        )

    @property
    def is_genuine(self) -> bool:
        """Whether it holds answers, in a file that the student made for this lesson."""
        fitness = self.fitness
        return fitness.is_no_checkpoint and fitness.is_touched and fitness.is_its_files_lesson

    def is_copy_of(self, other: "Attempt") -> bool:
        return self.work.code == other.work.code and self.work.written == other.work.written


@dataclass(frozen=True)
class Ranking:
    """The attempts at one lesson, ranked."""

    attempts: Sequence[Attempt]  # the highest first
    winners: Sequence[Attempt]  # those that tie for the highest rank and differ in their code; nearly always one

    @property
    def earlier(self) -> list[Attempt]:
        """The attempts below the winners that the student made and handed in, the highest first."""
        below = [attempt for attempt in self.attempts if attempt not in self.winners]
        return [attempt for attempt in below if attempt.is_genuine]

    def rivals_of(self, chosen: Attempt) -> list[Attempt]:
        """The other attempts that the student might have meant, the highest first.

        A checkpoint is one only if it has answers where the chosen attempt has none.
        """
        rivals = []
        for attempt in self.attempts:
            if attempt is chosen or attempt.work.incidental:
                continue
            has_the_only_answers = attempt.work.attempted and not chosen.work.attempted
            if has_the_only_answers or not attempt.upload.file.is_checkpoint:
                rivals.append(attempt)
        return rivals


def rank(attempts: Sequence[Attempt]) -> Ranking:
    """Rank one or more attempts at the same lesson."""
    ranks = _ranks(attempts)
    highest_first = sorted(attempts, key=lambda attempt: ranks[attempt], reverse=True)
    highest = ranks[highest_first[0]]
    winners_by_code = {attempt.work.code: attempt for attempt in highest_first if ranks[attempt] == highest}
    return Ranking(highest_first, winners=list(winners_by_code.values()))


def replaces(new: Upload, old: Upload) -> bool:
    """Whether `new` is the same file as `old`, saved later. Two files of one download never are."""
    is_same_file = new.name == old.name and new.sequence == old.sequence
    return is_same_file and new.download != old.download and new.was_saved_after(old)


def _ranks(attempts: Sequence[Attempt]) -> dict[Attempt, Rank]:
    """The rank of each attempt. Two of its fields depend on the other attempts that are just as fit."""
    latest_on_clock = {}
    newest_version = {}
    for attempt in sorted(attempts, key=lambda attempt: (attempt.upload.sequence, attempt.upload.file.modified)):
        upload = attempt.upload
        latest_on_clock[attempt.fitness, upload.clock] = upload
        newest_version[attempt.fitness, upload.name, upload.sequence] = upload

    ranks = {}
    for attempt in attempts:
        upload = attempt.upload
        fitness = attempt.fitness
        ranks[attempt] = Rank(
            fitness=fitness,
            latest_on_clock_saved=latest_on_clock[fitness, upload.clock].file.modified,
            sequence=upload.sequence,
            is_current_version=not replaces(newest_version[fitness, upload.name, upload.sequence], upload),
            exercises_attempted=attempt.work.attempted,
            is_notebook=not attempt.work.is_script,
            questions_answered=len(attempt.work.written),
            saved=upload.file.modified,
            name=_sortable(upload.name),
        )
    return ranks


def _sortable(name: str) -> list[str]:
    """A file's name in a form that sorts "(10)" after "(9)"."""
    return [part.zfill(_NUMBER_WIDTH) for part in re.split(r"(\d+)", stem(name))]
