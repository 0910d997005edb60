"""A term's totals: each student's final marks, added up over the assignments."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.errors import UsageError
from grader.scoring.final_mark import FinalMark
from grader.util.text import fold, name_words


@dataclass(frozen=True)
class ScoredFolder:
    """One graded folder's part in a term."""

    lessons: Sequence[str]  # those that were set
    final_marks: Sequence[FinalMark]


@dataclass(frozen=True)
class StudentTotal:
    """One student's term. An assignment from which they are excused counts in neither the total nor its maximum."""

    student: str
    name: str
    total: float
    max_total: float
    scores: Mapping[str, float | None]  # by assignment, without the excused ones; None where there is no mark
    notes: tuple[str, ...]  # why the total may be unfinished


@dataclass(frozen=True)
class Term:
    """The totals of a class, in the order of the students' ids."""

    assignments: tuple[str, ...]  # each as "folder/lesson"
    students: tuple[StudentTotal, ...]


def term_of(folders: Mapping[str, ScoredFolder]) -> Term:
    """The totals of these folders, by name. Each lesson that was set in a folder is one assignment."""
    assignments = defaultdict(list)
    strays = []
    for name, folder in folders.items():
        for final in folder.final_marks:
            if final.submission.lesson in folder.lessons:
                assignments[f"{name}/{final.submission.lesson}"].append(final)
            elif final.judged:
                strays.append(final)
    return add_up(assignments, strays)


def add_up(assignments: Mapping[str, Sequence[FinalMark]], strays: Sequence[FinalMark]) -> Term:
    """The totals of these final marks. `strays` are for lessons that nobody asked for, and get only a note."""
    by_person: dict[str, dict[str, FinalMark]] = defaultdict(dict)
    out_of = {}
    for assignment, final_marks in assignments.items():
        out_of[assignment] = max(final.max_score for final in final_marks)
        for final in final_marks:
            person = _person(final)
            if assignment in by_person[person]:
                raise UsageError(f"Two students of {assignment} go by {person}, and cannot be told apart.")
            by_person[person][assignment] = final

    stray_lessons = defaultdict(list)
    for final in strays:
        stray_lessons[_person(final)].append(final.submission.lesson)

    totals = [_total(person, by_person[person], out_of, stray_lessons[person]) for person in sorted(by_person)]
    return Term(tuple(assignments), tuple(totals))


def _total(
    person: str, final_marks: Mapping[str, FinalMark], out_of: Mapping[str, float], stray_lessons: Sequence[str]
) -> StudentTotal:
    """One student's total. `final_marks` are theirs, and `out_of` has every assignment of the term."""
    scores: dict[str, float | None] = {}
    notes = []
    for assignment in out_of:
        final = final_marks.get(assignment)
        if final is None:
            scores[assignment] = None
        elif not _is_excused(final):
            scores[assignment] = final.score
        caveat = _caveat(final)
        if caveat:
            notes.append(f"{assignment}: {caveat}.")
    notes += _counted_twice(final_marks)
    notes += [f"{lesson} was not asked for, and is not counted." for lesson in stray_lessons]

    names = [final.submission.student.name for final in final_marks.values() if final.submission.student.name]
    return StudentTotal(
        student=person,
        name=names[0] if names else "",
        total=round(sum(score for score in scores.values() if score), 2),
        max_total=sum(out_of[assignment] for assignment in scores),
        scores=scores,
        notes=tuple(notes),
    )


def _caveat(final: FinalMark | None) -> str:
    """What keeps one assignment's mark from being plain and finished, if anything."""
    if final is None:
        return "not in this folder"
    if _is_excused(final):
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
    """A note for each file that counts in two assignments, as it does in a copy of a graded folder."""
    first_counted: dict[tuple[str, str], str] = {}
    notes = []
    for assignment, final in final_marks.items():
        if not final.judged:
            continue
        first = first_counted.setdefault((final.submission.lesson, final.submission.upload), assignment)
        if first != assignment:
            notes.append(f"{first} and {assignment} count the same file.")
    return notes


def _person(final: FinalMark) -> str:
    """A name for the student that is the same in every folder. Moodle numbers its participants anew each time."""
    student = final.submission.student
    enrolment = final.enrolment
    is_renumbered = enrolment.renumbered if enrolment else final.submission.label.system == "moodle"
    if not is_renumbered:
        return student.id
    aliases = enrolment.aliases if enrolment else ()
    for alias in aliases:
        if "@" in alias:
            return fold(alias)
    return " ".join(name_words(student.name)) or student.id


def _is_excused(final: FinalMark) -> bool:
    return bool(final.enrolment and final.enrolment.excused)
