"""A term's totals: each student's final marks, added up over the assignments. weighing.py does the sums."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from pathlib import Path

from grader.errors import UsageError
from grader.scoring.final_mark import FinalMark
from grader.scoring.weighing import Column, Rules, Scales, scales_for
from grader.util.text import fold, name_words

_BY_THEIR_MARKS = Rules()


@dataclass(frozen=True)
class ScoredFolder:
    """One graded folder's part in a term."""

    lessons: Sequence[str]  # those that were set
    final_marks: Sequence[FinalMark]
    path: Path = Path()
    first_download: str = ""  # its name, which every copy of the folder shares


@dataclass(frozen=True)
class StudentTotal:
    """One student's term. An assignment that is excused or dropped counts in neither the total nor its maximum."""

    student: str
    name: str
    total: float
    max_total: float
    percent: float | None
    scores: Mapping[str, float | None]  # by assignment, without the excused ones; None where there is no mark
    dropped: tuple[str, ...]
    notes: tuple[str, ...]  # why the total may be unfinished


@dataclass(frozen=True)
class Term:
    """The totals of a class, in the order of the students' ids."""

    assignments: tuple[str, ...]  # each as "folder/lesson"
    students: tuple[StudentTotal, ...]
    notes: tuple[str, ...] = ()  # on the term as a whole; each student has them too


def term_of(folders: Mapping[str, ScoredFolder], rules: Rules = _BY_THEIR_MARKS) -> Term:
    """The totals of these folders, by name. Each lesson that was set in a folder is one assignment."""
    people = _People(chain.from_iterable(folder.final_marks for folder in folders.values()))
    columns: dict[str, Column] = {}  # by name
    by_person: dict[str, dict[str, FinalMark]] = defaultdict(dict)
    stray_lessons: dict[str, list[str]] = defaultdict(list)  # by person: those that nobody asked for

    for name, folder in folders.items():
        for final in folder.final_marks:
            person = people.of(final)
            column = Column(name, folder.path, final.submission.lesson, out_of=final.max_score)
            if column.lesson not in folder.lessons:
                stray_lessons[person] += [column.lesson] if final.judged else []
                continue
            if column.name in by_person[person]:
                raise UsageError(f"Two students of {column.name} go by {person}, and cannot be told apart.")
            columns.setdefault(column.name, column)
            by_person[person][column.name] = final

    scales = scales_for(list(columns.values()), rules)
    notes = _on_copies(folders)
    totals = []
    for person in sorted(by_person):
        on_strays = [f"{lesson} was not asked for, and is not counted." for lesson in stray_lessons[person]]
        totals.append(_total(person, by_person[person], scales, more_notes=[*on_strays, *notes]))
    return Term(tuple(columns), tuple(totals), tuple(notes))


def _total(
    person: str, final_marks: Mapping[str, FinalMark], scales: Scales, more_notes: Sequence[str]
) -> StudentTotal:
    """One student's total. `final_marks` are theirs, by assignment."""
    scores: dict[str, float | None] = {}
    notes = []
    for assignment in scales.out_of:
        final = final_marks.get(assignment)
        if final is None:
            scores[assignment] = None
        elif not final.excused:
            scores[assignment] = final.score
        caveat = _caveat(final)
        if caveat:
            notes.append(f"{assignment}: {caveat}.")

    weighed = scales.weigh(scores)
    names = [final.submission.student.name for final in final_marks.values() if final.submission.student.name]
    return StudentTotal(
        student=person,
        name=names[0] if names else "",
        total=weighed.total,
        max_total=weighed.max_total,
        percent=weighed.percent,
        scores=scores,
        dropped=weighed.dropped,
        notes=(*notes, *_counted_twice(final_marks), *more_notes),
    )


def _caveat(final: FinalMark | None) -> str:
    """What keeps one assignment's mark from being plain and finished, if anything."""
    if final is None:
        return "not in this folder"
    if final.excused:
        return "excused"
    if not final.judged:
        return final.submission.status
    caveats = []
    if final.waiting:
        caveats.append("waits for a manual mark")
    if final.needs_look:
        caveats.append("needs a look")
    return ", and ".join(caveats)


def _counted_twice(final_marks: Mapping[str, FinalMark]) -> list[str]:
    """A note for each two assignments that have one file of the student's."""
    notes = []
    graded = {assignment: final.submission for assignment, final in final_marks.items() if final.judged}
    for (first, one_work), (second, other_work) in combinations(graded.items(), 2):
        if one_work.lesson != other_work.lesson:
            continue
        if one_work.upload == other_work.upload:
            notes.append(f"{first} and {second} count the same file.")
        elif set(one_work.attempts) & set(other_work.attempts):
            notes.append(f"{first} and {second} count two attempts at one assignment.")
    return notes


def _on_copies(folders: Mapping[str, ScoredFolder]) -> list[str]:
    """A note for each two folders that began with the same download, and set the same lesson."""
    notes = []
    for (first, folder), (second, other) in combinations(folders.items(), 2):
        has_same_start = bool(folder.first_download) and folder.first_download == other.first_download
        if has_same_start and set(folder.lessons) & set(other.lessons):
            notes.append(f"{first} and {second} look like copies of one folder, and both count.")
    return notes


class _People:
    """Tells whose each final mark is, across the folders."""

    def __init__(self, final_marks: Iterable[FinalMark]) -> None:
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for final in final_marks:
            if _is_only_excused(final):
                continue
            student = final.submission.student
            aliases = final.enrolment.aliases if final.enrolment else ()
            logins = [alias.partition("@")[0] for alias in aliases]
            ids = [] if _is_renumbered(final) else [student.id]
            for alias in (*ids, *aliases, *logins, student.name):
                self._by_alias[_alias_key(alias)].add(_person(final))

    def of(self, final: FinalMark) -> str:
        """One who joined late is known to an earlier folder only as the adjustments name them."""
        person = _person(final)
        known_as = self._by_alias.get(_alias_key(person), set())
        return min(known_as) if _is_only_excused(final) and len(known_as) == 1 else person


def _is_only_excused(final: FinalMark) -> bool:
    return final.excused and final.enrolment is None and final.submission.status == "missing"


def _alias_key(alias: str) -> str:
    """An id, an address or a name, in a form in which "Doe, Jane" is "Jane Doe"."""
    return " ".join(sorted(fold(alias).replace(",", " ").split()))


def _is_renumbered(final: FinalMark) -> bool:
    """Whether the student's id holds only in this folder. Moodle numbers its participants anew each time."""
    return final.enrolment.renumbered if final.enrolment else final.submission.label.system == "moodle"


def _person(final: FinalMark) -> str:
    """A name for the student that is the same in every folder."""
    student = final.submission.student
    if not _is_renumbered(final):
        return student.id
    aliases = final.enrolment.aliases if final.enrolment else ()
    for alias in aliases:
        if "@" in alias:
            return fold(alias)
    return " ".join(name_words(student.name)) or student.id
