"""Read one file of a download, and keep only what grading needs of it."""

import hashlib
from dataclasses import replace

from grader.intake import limits
from grader.intake.archives import Member
from grader.intake.documents import NOT_WORK, read_document
from grader.intake.limits import Unreadable
from grader.intake.names import suffix, tidy
from grader.intake.other_formats import HOLDS_ANSWERS, why_another_editors
from grader.intake.recognising import Recogniser
from grader.intake.values import File, Work
from grader.util.text import decode

_PRINTOUTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt"}
_OTHER_ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst"}
_CHECKSUM_DIGITS = 20
_HEAD_BYTES = 1000


def read_file(member: Member, data: bytes | None, recogniser: Recogniser) -> File:
    """The work in a file, or why it has none. `data` is None for a file that was refused, or not worth loading."""
    file = File(
        parts=member.parts,
        modified=member.modified,
        checksum=_checksum(data if member.is_named_like_work else None),
        meant_as_work=True,
        module=_module_text(member, data),
    )
    editors_problem = why_another_editors(member.name, data)
    if editors_problem:
        return _without_work(replace(file, problem=editors_problem, broken=True), member, data, recogniser)
    try:
        return replace(file, works=_works(member, data, recogniser))
    except Unreadable as error:
        return _with_data(_without_work(replace(file, problem=str(error)), member, data, recogniser), data)


def _checksum(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()[:_CHECKSUM_DIGITS]


def _with_data(file: File, data: bytes | None) -> File:
    """The file with its bytes, if it is a small data file. Its checksum then tells its versions apart."""
    if data is None or not file.is_data or len(data) > limits.DATA_FILE_BYTES:
        return file
    return replace(file, data=data, checksum=_checksum(data))


def _module_text(member: Member, data: bytes | None) -> str | None:
    """The text of a .py file, which a notebook may import whether or not it holds an exercise."""
    if data is None or suffix(member.name) != ".py" or len(data) > limits.SCRIPT_BYTES:
        return None
    return tidy(decode(data))


def _works(member: Member, data: bytes | None, recogniser: Recogniser) -> tuple[Work, ...]:
    """The work in a file. If there is none, it raises `Unreadable` with the reason."""
    if data is None or not member.is_named_like_work:
        if suffix(member.name) in _OTHER_ARCHIVES:
            raise Unreadable("is a kind of archive that cannot be opened; hand in the .ipynb file or a .zip")
        raise Unreadable(member.refusal or NOT_WORK)
    works = recogniser.works(read_document(member.name, data), member.parts)
    if not works:
        raise Unreadable("holds none of the course's exercises")
    return works


def _without_work(file: File, member: Member, data: bytes | None, recogniser: Recogniser) -> File:
    """The file, with what can be told all the same: whether it was meant as work, and for which lesson."""
    kind = suffix(member.name)
    is_archive = kind == ".zip" or kind in _OTHER_ARCHIVES
    broken = file.broken or bool(member.refusal) or ".ipynb" in member.name.lower() or is_archive
    answered = recogniser.answer_finder.answered_in(data or b"")
    # A printout most often comes beside its notebook, so left_out.py flags it only if it holds more.
    if answered and not broken and kind not in _PRINTOUTS:
        file = replace(file, problem=HOLDS_ANSWERS)
        broken = True
    may_show_its_lesson = broken or kind in _PRINTOUTS

    guess = recogniser.names.lesson_in(member.parts)
    if not guess and data and may_show_its_lesson:
        guess = recogniser.lesson_in_bytes(data)
    return replace(
        file,
        meant_as_work=may_show_its_lesson or kind == ".py",
        guess=guess,
        broken=broken,
        seems_to_attempt=recogniser.count_in(answered, guess),
        head=decode(data[:_HEAD_BYTES]) if data and kind == ".txt" else "",
    )
