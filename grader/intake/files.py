"""Read one file of a download, and keep only what grading needs of it."""

import hashlib
from functools import partial

from grader.intake.archives import Member
from grader.intake.documents import NOT_WORK, read_document
from grader.intake.limits import SCRIPT_BYTES, Unreadable
from grader.intake.names import suffix, tidy
from grader.intake.recognising import Recogniser
from grader.intake.values import File
from grader.util.text import decode

_PRINTOUTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt"}
_OTHER_ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz"}


def read_file(member: Member, data: bytes | None, recogniser: Recogniser) -> File:
    name, kind = member.parts[-1], suffix(member.parts[-1])
    problem = member.refusal or NOT_WORK
    if kind in _OTHER_ARCHIVES:
        problem = "is a kind of archive that cannot be opened; hand in the .ipynb file or a .zip"
    file = partial(File, member.parts, member.modified, hashlib.sha256(data or b"").hexdigest()[:20])
    module = tidy(decode(data)) if kind == ".py" and data is not None and len(data) <= SCRIPT_BYTES else None
    if data is not None:
        try:
            if works := recogniser.works(read_document(name, data), member.parts):
                return file(True, works, module=module)
            problem = "holds none of the course's exercises"
        except Unreadable as error:
            problem = str(error)

    guess = recogniser.names.lesson_in(member.parts)
    broken = bool(member.refusal) or ".ipynb" in name.lower() or kind in {".zip", *_OTHER_ARCHIVES}
    if data and (broken or kind in _PRINTOUTS):
        guess = guess or recogniser.lesson_in_bytes(data)
    head = decode(data[:1000]) if data and kind == ".txt" else ""
    return file(broken or kind in {".py", *_PRINTOUTS}, (), problem, guess, broken, module, head)
