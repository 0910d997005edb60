"""The intake's pipeline: list, read, sort by student, choose."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from grader.errors import UsageError
from grader.intake.archives import Entry, contents, disk_entry, list_download
from grader.intake.attempts import Upload, graded, unreadable, uploads_in
from grader.intake.files import File, read_file
from grader.intake.labels import Label, parse_label
from grader.intake.layouts import Bundle, Place, Sorter
from grader.intake.lessons import Course
from grader.intake.people import People
from grader.intake.roster import Roster
from grader.intake.text import printable, stem, suffix
from grader.values import Outline, Student, Submission

UNKNOWN = "unknown"
_STRAYS_LISTED = 20


@dataclass(frozen=True)
class Intake:
    submissions: tuple[Submission, ...]
    notes: tuple[str, ...]  # for the instructor


def collect(
    paths: Sequence[Path],
    outlines: Sequence[Outline],
    roster: Roster | None = None,
    *,
    skip: Sequence[Path] = (),
    known_lessons: Sequence[str] = (),
    progress: bool = False,
) -> Intake:
    """One submission for each student and lesson. Raises `UsageError` for a wrong call, and only then."""
    course = Course(outlines)
    people = People(roster, course)
    sorter = Sorter(course, people.on_roster)
    bundles = _bundles(paths, course, sorter, {folder.resolve() for folder in skip}, progress)
    if not any(bundle.place.meant_as_work or bundle.label.layout != "plain" for bundle in bundles):
        where = ", ".join(map(str, paths))
        refused = next((f" ({_describe(file)})" for file in sorter.strays if file.broken), "")
        raise UsageError(f"Found no submissions in {where}{refused}. Give an LMS's zip, or .ipynb files.")

    students = {student.id: student for student in roster.students} if roster else {}
    uploads: dict[str, list[Upload]] = defaultdict(list)
    for bundle, student in zip(bundles, people.identify(bundles), strict=True):
        if student.on_roster is False and bundle.label.layout == "plain" and not bundle.place.meant_as_work:
            sorter.strays += bundle.place.files
            continue
        students.setdefault(student.id, student)
        arrived = uploads_in(bundle)
        if bundle.label.layout == "moodle" and (row := people.rows.get(bundle.label.id)):
            arrived = [replace(upload, time=row.submitted_at, late=row.late) for upload in arrived]
        uploads[student.id] += arrived

    lessons, usual = _lessons_of_the_run(uploads)
    submissions = []
    for student_id, student in sorted(students.items()):
        found = {one.lesson: one for one in _submissions(student, uploads.get(student_id, []), lessons, usual)}
        for lesson in sorted({*found, *lessons, *known_lessons} - ({UNKNOWN} - found.keys())):
            missing = Submission(student, lesson, "missing", notes=("Nothing was handed in for this lesson.",))
            submissions.append(found.get(lesson, missing))
    return Intake(tuple(submissions), tuple(_notes(sorter.strays, [students[one] for one in uploads], people)))


def _bundles(paths: Sequence[Path], course: Course, sorter: Sorter, skip: set[Path], progress: bool) -> list[Bundle]:
    named = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
    with ExitStack() as stack:
        # Everything is listed before anything is read, so that a wrong call is refused at once.
        listings = {path: _list(path, skip, stack) for path in named}
        total = sum(len(entries) for entries in listings.values())
        bar = stack.enter_context(tqdm(total=total, desc="Reading", unit="file", leave=False, disable=not progress))
        read = {path: _read(entries, course, bar.update) for path, entries in listings.items()}

    bundles: list[Bundle] = []
    loose: list[File] = []
    for path, files in read.items():
        name = printable(path.name)
        if _is_download(path):
            bundles += sorter.sort_download(Place(_owner(path, course), files, 0))
        elif label := parse_label(printable(path.parent.name)) if not parse_label(name) else None:
            bundles.append(Bundle(label, Place(name, files, 0)))
        elif parse_label(name):
            loose += files
        else:
            bundles.append(Bundle(Label("plain", stem(_owner(path, course))), Place(name, files, 0)))
    return [*bundles, *sorter.sort_class(Place("", loose, 0))]


def _is_download(path: Path) -> bool:
    """Whether it is a folder or zip to look into, and not one that an LMS labelled as a student's."""
    return (path.is_dir() or suffix(path.name) == ".zip") and not parse_label(printable(path.name))


def _list(path: Path, skip: set[Path], stack: ExitStack) -> list[Entry]:
    if _is_download(path):
        return list_download(path, skip, stack)
    name = printable(path.name)
    if path.is_dir():
        return [replace(entry, parts=(name, *entry.parts)) for entry in list_download(path, skip, stack)]
    return [disk_entry(path.resolve(), (name,))]


def _read(entries: list[Entry], course: Course, tick: Callable[[], object]) -> list[File]:
    files = []
    for entry in entries:
        files += [read_file(inner, data, course) for inner, data in contents(entry)]
        tick()
    return files


def _owner(path: Path, course: Course) -> str:
    """The nearest name that is not the lesson's: `s01/02_forward/02_forward.ipynb` is s01's."""
    names = (printable(part) for part in reversed(path.parts[1:]))
    return next((name for name in names if not course.names_nobody(stem(name))), printable(path.name))


def _lessons_of_the_run(uploads: Mapping[str, list[Upload]]) -> tuple[set[str], set[str]]:
    """Every lesson that was handed in, and those that much of the class handed in.

    Someone who zips the whole course sends untouched copies of the other lessons. Those must not
    make everybody else miss them.
    """
    meant: Counter[str] = Counter()
    held: Counter[str] = Counter()
    for own in uploads.values():
        works = [(upload, work) for upload in own for work in upload.file.works if not work.incidental]
        guesses = {u.file.guess for u in own if u.file.guess and (u.file.broken or not works)}
        lessons = {work.lesson for _, work in works}
        stamped = {work.lesson for upload, work in works if upload.time and len(own) > 1} & _alone(own)
        worked = {work.lesson for _, work in works if not work.untouched}
        meant.update(guesses | stamped | (worked or (lessons if len(lessons) == 1 else set())))
        held.update(lessons)
    meant.update({lesson: n for lesson, n in held.items() if lesson not in meant and 2 * n > len(uploads)})
    meant = meant or held
    most = max(meant.values(), default=0)
    return set(meant), {lesson for lesson, count in meant.items() if 2 * count >= most}


def _alone(uploads: list[Upload]) -> set[str]:
    """The lessons that came by themselves, at a time of their own."""
    at: dict[object, set[str]] = defaultdict(set)
    for upload in uploads:
        at[upload.time].update(work.lesson for work in upload.file.works[:1])
    return {lesson for lessons in at.values() if len(lessons) == 1 for lesson in lessons}


def _submissions(student: Student, uploads: list[Upload], lessons: set[str], usual: set[str]) -> Iterator[Submission]:
    attempts = defaultdict(list)
    for upload in uploads:
        for work in upload.file.works:
            if work.lesson in lessons:
                attempts[work.lesson].append((upload, work))
    failed = [upload for upload in uploads if not upload.file.works]
    serious = [upload for upload in failed if upload.file.meant_as_work and not upload.file.is_checkpoint]

    failures = defaultdict(list)
    lacking = usual - attempts.keys() - {upload.file.guess for upload in serious}
    for upload in serious if attempts else serious or failed:
        if upload.file.guess in lessons:
            about = {upload.file.guess}
        elif attempts:
            about = (lacking if upload.file.broken else set()) or set(attempts)
        else:
            about = lacking or usual or {UNKNOWN}
        for lesson in about:
            failures[lesson].append(upload)
    for lesson, own in attempts.items():
        yield graded(student, own, failures.pop(lesson, []))
    for lesson, own_failures in failures.items():
        yield unreadable(student, lesson, own_failures)


def _notes(strays: list[File], senders: list[Student], people: People) -> Iterator[str]:
    for file in strays[:_STRAYS_LISTED]:
        yield f"Skipped: {_describe(file)}."
    if len(strays) > _STRAYS_LISTED:
        yield f"Skipped {len(strays) - _STRAYS_LISTED:,} more files that belong to no student."
    strangers = [student.id for student in senders if student.on_roster is False]
    if shortened := [one for one in strangers if one.lstrip("0") in people.rows]:
        yield (
            f"{shortened[0]} is not on the roster, but {shortened[0].lstrip('0')} is. A spreadsheet may have "
            "dropped the leading zeros: export the roster again."
        )
    elif len(strangers) == len(senders) > 1:
        yield "Nobody who handed in work is on the roster. Is it the roster of this class and assignment?"


def _describe(file: File) -> str:
    return f'"{"/".join(file.parts)}" {file.problem or "belongs to no student"}'
