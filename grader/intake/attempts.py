"""Choose, among one student's files for one lesson, the one that counts. The order in which they came plays no part."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from grader.intake.modules import modules_for, with_modules
from grader.intake.names import first_name, stem
from grader.intake.values import UNKNOWN, Program, Submission, Upload, Work
from grader.lms import SYSTEMS
from grader.lms.labels import Student

Attempt = tuple[Upload, Work]
Contenders = list[Submission]  # one, unless nothing tells which of several counts

_LISTED = 10  # files named in the notes; the rest are counted
_DOCUMENT = re.compile(
    r"(?!readme|licen[cs]e|requirements|my_vectors).*\.(txt|md|rtf|docx?|odt|pdf|html?|png|jpe?g|heic)", re.I
)
_POINTER = 60  # characters: a shorter answer may only say where the answer is
_MODULES = 200  # .py files that are offered to a notebook, the least deep first


def submissions(
    student: Student, sent: Sequence[Upload], lessons: Collection[str], assigned: Collection[str]
) -> Iterator[Contenders]:
    """For each of the `lessons` that these files hold or fail to hold."""
    sent = sorted(sent, key=lambda upload: (upload.name, upload.sequence, upload.id))
    modules = sorted((one for one in sent if one.file.module is not None), key=lambda one: one.name.count("/"))[
        :_MODULES
    ]
    loaders = sorted((one for one in sent if one.file.works), key=lambda one: one.file.module is not None)[:_MODULES]
    loaded = (modules_for(one, one.file.works[0].code, modules) for one in loaders)
    helpers = {version.name for used in loaded for versions in used.values() for version in versions}
    uploads = [one for one in sent if one.name not in helpers] or sent  # a module that is loaded is no attempt
    attempts = defaultdict(list)
    for upload in uploads:
        for work in upload.file.works:
            if work.lesson in lessons:
                attempts[work.lesson].append((upload, work))
    failed = [upload for upload in uploads if not upload.file.works]
    serious = [upload for upload in failed if upload.file.meant_as_work and not upload.file.is_checkpoint]

    failures = defaultdict(list)
    lacking = {*assigned} - attempts.keys() - {upload.file.guess for upload in serious}
    for upload in serious if attempts else serious or failed:
        if upload.file.guess and upload.file.guess in lessons:
            about = {upload.file.guess}
        elif attempts:
            about = (lacking if upload.file.broken else set()) or set(attempts)
        else:
            about = lacking or {*assigned} or {UNKNOWN}
        for lesson in about:
            failures[lesson].append(upload)
    for lesson, own in attempts.items():
        ranks = list(_ranks(own))
        ranked = [own[n] for n in sorted(range(len(own)), key=ranks.__getitem__, reverse=True)]
        best = {one[1].code: one for one in ranked[: ranks.count(max(ranks))]}.values()
        graded = ((one[0], _graded(student, one, ranked, failures[lesson])) for one in best)
        yield [_beside(with_modules(one, upload, modules), failed) for upload, one in graded]
    for lesson in failures.keys() - attempts.keys():
        worst = sorted(failures[lesson], key=lambda one: (one.file.broken, one.sequence), reverse=True)
        notes = _shortened([f"{upload} {upload.file.problem}." for upload in worst])
        yield [replace(_from(student, lesson, worst[0]), status="unreadable", notes=tuple(notes), needs_look=True)]


def _ranks(attempts: Sequence[Attempt]) -> Iterator[tuple[object, ...]]:
    """The latest that holds answers is highest. Where the LMS gives no order: the fullest, then the last saved."""
    latest: dict[object, Upload] = {}
    newest: dict[object, Upload] = {}
    for upload, work in sorted(attempts, key=lambda one: (one[0].sequence, one[0].file.modified)):
        fitness = _fitness(upload, work)
        latest[fitness, upload.clock] = newest[fitness, upload.name, upload.sequence] = upload
    for upload, work in attempts:
        fitness = _fitness(upload, work)
        # A time cannot be compared with a number, or with nothing. Between those, the last saved wins.
        saved = latest[fitness, upload.clock].file.modified
        current = not _replaces(newest[fitness, upload.name, upload.sequence], upload)
        name = [part.zfill(12) for part in re.split(r"(\d+)", stem(upload.name))]  # "(10)" after "(9)"
        size = work.attempted, not work.is_script, len(work.written)
        yield fitness, saved, upload.sequence, current, size, upload.file.modified, name


def _fitness(upload: Upload, work: Work) -> tuple[bool, ...]:
    return not upload.file.is_checkpoint, work.attempted > 0, not work.untouched, not work.incidental


def _replaces(new: Upload, old: Upload) -> bool:
    """Whether it is the same file, saved later. Two files of one download never are."""
    return (
        new.download != old.download
        and (new.name, new.sequence) == (old.name, old.sequence)
        and new.file.modified > old.file.modified
    )


def _graded(student: Student, chosen: Attempt, ranked: Sequence[Attempt], failures: Sequence[Upload]) -> Submission:
    upload, work = chosen
    notes, look, written = list(work.notes), work.needs_look, dict(work.written)
    if upload.file.is_checkpoint:
        notes.append(f"Only Jupyter's automatic copy, {upload}, could be read. It may be out of date.")
        look = True
    elif work.incidental:
        notes.append(f"These answers were found in {upload}, which is mainly another lesson's.")
        look = True
    elif work.lesson in upload.name and upload.name.rpartition("/")[2] != f"{work.lesson}.ipynb":
        notes.append(f"The file {upload} was recognised as {work.lesson}.")

    passed_over, first_sent = [], None
    for other, rival in (one for one in ranked if one is not chosen):
        if rival.incidental or other.file.is_checkpoint and (work.attempted or not rival.attempted):
            continue
        later = other.sequence > upload.sequence or _replaces(other, upload)
        unordered = other.clock != upload.clock or other.sequence == upload.sequence and not _replaces(upload, other)
        if other.file.is_checkpoint:
            passed_over.append(f"Jupyter's automatic copy, {other}, holds answers that {upload} lacks.")
            look = True
        elif (rival.code, rival.written) == (work.code, work.written):
            passed_over += [f"{other} is a copy of the file that was graded."] * (str(other) != str(upload))
            if other.label.time and upload.label.time and other.sequence < upload.sequence:
                first_sent = other.label.time
        elif rival.untouched:
            passed_over.append(f"{other} holds no answers, and was not graded.")
            look |= later and not work.untouched
        elif not _replaces(upload, other) or _is_fuller(rival, work):
            unordered &= not (rival.is_script != work.is_script and stem(other.name) == stem(upload.name))  # an export
            which = "An earlier version" if _replaces(upload, other) else f"Another attempt, {other},"
            doubt = (
                " Nothing tells which came last." * unordered
                or " It has answers that this one lacks." * _is_fuller(rival, work)
                or " They may have come together."
                * _may_be_one_attempt(upload, other, rival.is_script != work.is_script)
            )
            passed_over.append(f"{which} was not graded; {upload} counts.{doubt}")
            look |= later or bool(doubt)
        if work.is_script and other.label.time == upload.label.time and rival.written.keys() - written.keys():
            written = {**rival.written, **written}
            notes.append(f"Written answers were taken from {other}.")
    for other in failures:
        passed_over.append(f"{other} {other.file.problem}. It was not graded.")
        earlier = other.clock == upload.clock and other.sequence < upload.sequence or _replaces(upload, other)
        look |= other.file.broken and not earlier
    program = Program(work.code)
    notes += _shortened(passed_over)
    return replace(
        _from(student, work.lesson, upload),
        program=program,
        written=written,
        notes=tuple(notes),
        needs_look=look,
        first_sent=first_sent,
    )


def _is_fuller(rival: Work, work: Work) -> bool:
    """A script's written answers are taken from its notebook."""
    return rival.attempted > work.attempted or not work.is_script and bool(rival.written.keys() - work.written.keys())


def _may_be_one_attempt(upload: Upload, other: Upload, one_is_an_export: bool) -> bool:
    """Where files are only numbered, a second upload keeps its name, and a second attachment has another."""
    names = {first_name(stem(one.name)) for one in (upload, other)}
    return upload.clock == other.clock == (False, True) and len(names) > 1 and not one_is_an_export


def _beside(submission: Submission, others: Sequence[Upload]) -> Submission:
    """A written answer that is missing gets a final 0, and "see attached" gets no more. It may be in another file."""
    if sum(map(len, submission.written.values())) >= _POINTER:
        return submission
    for one in others:
        system = SYSTEMS.get(one.label.system)
        if _DOCUMENT.fullmatch(one.name.rpartition("/")[2]) and not (
            system and system.is_receipt(one.label, one.file.head)
        ):
            what = "only a short" if submission.written else "no"
            return submission.flagged(
                f"The notebook has {what} written answer. Is it in {one}? No marker is shown that file."
            )
    return submission


def _from(student: Student, lesson: str, upload: Upload) -> Submission:
    return Submission(
        student, lesson, "graded", origin="/".join(upload.file.parts), label=upload.label, upload=upload.id
    )


def _shortened(notes: list[str]) -> list[str]:
    notes = list(dict.fromkeys(notes))
    more = len(notes) - _LISTED
    return [*notes[:_LISTED], f"{more:,} more files were not graded."] if more > 1 else notes
