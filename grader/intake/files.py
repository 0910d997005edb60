"""Read one file of a download, and keep only what grading needs of it."""

import hashlib
from dataclasses import replace

from grader.intake import limits
from grader.intake.archives import Member
from grader.intake.documents import NOT_WORK, read_document
from grader.intake.limits import Unreadable
from grader.intake.names import suffix, tidy
from grader.intake.recognising import Recogniser
from grader.intake.values import File, Work
from grader.util.text import decode

_PRINTOUTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt"}
_OTHER_ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz"}
_CHECKSUM_DIGITS = 20
_HEAD_BYTES = 1000


def read_file(member: Member, data: bytes | None, recogniser: Recogniser) -> File:
    """The work in a file, or why it has none. `data` is None for a file that was refused, or not worth loading."""
    file = File(
        parts=member.parts,
        modified=member.modified,
        checksum=hashlib.sha256(data or b"").hexdigest()[:_CHECKSUM_DIGITS],
        meant_as_work=True,
        module=_module_text(member, data),
    )
    try:
        return replace(file, works=_works(member, data, recogniser))
    except Unreadable as error:
        return _without_work(replace(file, problem=str(error)), member, data, recogniser)


def _module_text(member: Member, data: bytes | None) -> str | None:
    """The text of a .py file, which a notebook may import whether or not it holds an exercise."""
    if data is None or suffix(member.name) != ".py" or len(data) > limits.SCRIPT_BYTES:
        return None
    return tidy(decode(data))


def _works(member: Member, data: bytes | None, recogniser: Recogniser) -> tuple[Work, ...]:
    """The work in a file. If there is none, it raises `Unreadable` with the reason."""
    if data is None:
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
    broken = bool(member.refusal) or ".ipynb" in member.name.lower() or is_archive
    may_show_its_lesson = broken or kind in _PRINTOUTS

    guess = recogniser.names.lesson_in(member.parts)
    if not guess and data and may_show_its_lesson:
        guess = recogniser.lesson_in_bytes(data)
    return replace(
        file,
        meant_as_work=may_show_its_lesson or kind == ".py",
        guess=guess,
        broken=broken,
        head=decode(data[:_HEAD_BYTES]) if data and kind == ".txt" else "",
    )
