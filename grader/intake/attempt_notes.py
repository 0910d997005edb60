"""What is said about the choice of an attempt, and when a person must look at it. Nothing here changes the choice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.names import base_name, stem, without_copy_number
from grader.intake.ranking import Attempt, replaces
from grader.intake.values import Submission, Upload
from grader.lms import SYSTEMS

_FILES_LISTED = 10  # the rest are counted
_SHORT_ANSWER = 60  # characters: a shorter answer may only say where the answer is
_DOCUMENT = re.compile(r"(?!readme|licen[cs]e|requirements).*\.(txt|md|rtf|docx?|odt|pdf|html?|png|jpe?g|heic)", re.I)


@dataclass(frozen=True)
class Note:
    """A remark on a submission."""

    text: str
    needs_look: bool = False  # it asks for a person's decision


def notes_on_choice(
    chosen: Attempt, *, rivals: Sequence[Attempt], lenders: Sequence[Upload], failures: Sequence[Upload]
) -> list[Note]:
    """The notes on the attempt that counts, and then on each file that was passed over.

    `lenders` gave the chosen attempt written answers. `failures` were meant as work, and could not be read.
    """
    notes = [_on_chosen(chosen)]
    notes += [Note(f"Written answers were taken from {lender}.") for lender in lenders]
    passed_over = [_on_rival(rival, chosen) for rival in rivals]
    passed_over += [_on_failure(failure, chosen.upload) for failure in failures]
    return [note for note in notes if note] + _shortened([note for note in passed_over if note])


def notes_on_unreadable(failures: Sequence[Upload]) -> list[Note]:
    """Why each file could not be graded, where no other could."""
    return _shortened([Note(f"{upload} {upload.file.problem}.", needs_look=True) for upload in failures])


def flag_answer_elsewhere(submission: Submission, others: Sequence[Upload], by_products: Sequence[str]) -> Submission:
    """The submission, flagged if its written answer may be in one of the student's other files.

    A written answer that is missing gets a final 0, and "see attached" gets no more.
    """
    if sum(len(answer) for answer in submission.written.values()) >= _SHORT_ANSWER:
        return submission
    for upload in others:
        if _may_hold_an_answer(upload) and not _is_by_product(upload, by_products):
            what = "only a short" if submission.written else "no"
            return submission.flagged(
                f"The notebook has {what} written answer. Is it in {upload}? No marker is shown that file."
            )
    return submission


def _on_chosen(chosen: Attempt) -> Note | None:
    """What is unusual about the file that counts."""
    upload = chosen.upload
    lesson = chosen.work.lesson
    if upload.file.is_checkpoint:
        return Note(f"Only Jupyter's automatic copy, {upload}, could be read. It may be out of date.", needs_look=True)
    if chosen.work.incidental:
        return Note(f"These answers were found in {upload}, which is mainly another lesson's.", needs_look=True)
    notebook = chosen.work.notebook
    if notebook:
        is_renamed = base_name(upload.name) != f"{notebook}.ipynb"
        return Note(f"The file {upload} was recognised as {notebook}.") if is_renamed else None
    if lesson in upload.name and base_name(upload.name) != f"{lesson}.ipynb":
        return Note(f"The file {upload} was recognised as {lesson}.")
    return None


def _on_rival(rival: Attempt, chosen: Attempt) -> Note | None:
    """What became of an attempt that lost. None if that is not worth saying."""
    if rival.upload.file.is_checkpoint:
        text = f"Jupyter's automatic copy, {rival.upload}, holds answers that {chosen.upload} lacks."
        return Note(text, needs_look=True)

    if rival.is_copy_of(chosen):
        has_same_name = rival.upload.name == chosen.upload.name
        has_same_time = rival.upload.label.time == chosen.upload.label.time
        return (
            None if has_same_name and has_same_time else Note(f"{rival.upload} is a copy of the file that was graded.")
        )

    came_later = rival.upload.sequence > chosen.upload.sequence or replaces(rival.upload, chosen.upload)
    if rival.work.untouched:
        text = f"{rival.upload} holds no answers, and was not graded."
        return Note(text, needs_look=came_later and not chosen.work.untouched)

    is_earlier_version = replaces(chosen.upload, rival.upload)
    if is_earlier_version and not _is_fuller(rival, chosen):
        return None
    which = "An earlier version" if is_earlier_version else f"Another attempt, {rival.upload},"
    text = f"{which} was not graded; {chosen.upload} counts."
    doubt = _doubt(rival, chosen)
    if doubt:
        return Note(f"{text} {doubt}", needs_look=True)
    return Note(text, needs_look=came_later)


def _doubt(rival: Attempt, chosen: Attempt) -> str | None:
    """The strongest reason to think that the student meant the rival to count."""
    differs_in_kind = rival.work.is_script != chosen.work.is_script
    is_export = differs_in_kind and stem(rival.upload.name) == stem(chosen.upload.name)
    if _nothing_tells_which_came_last(rival.upload, chosen.upload) and not is_export:
        return "Nothing tells which came last."
    if _is_fuller(rival, chosen):
        return "It has answers that this one lacks."
    if _may_have_come_together(rival.upload, chosen.upload) and not differs_in_kind:
        return "They may have come together."
    return None


def _nothing_tells_which_came_last(rival: Upload, chosen: Upload) -> bool:
    if rival.clock != chosen.clock:
        return True
    return rival.sequence == chosen.sequence and not replaces(chosen, rival)


def _is_fuller(rival: Attempt, chosen: Attempt) -> bool:
    """Whether the rival has answers that the chosen attempt lacks."""
    if rival.work.attempted > chosen.work.attempted:
        return True
    if chosen.work.is_script:  # its written answers are taken from its notebook
        return False
    return any(question not in chosen.work.written for question in rival.work.written)


def _may_have_come_together(rival: Upload, chosen: Upload) -> bool:
    """Whether two files could be attachments that were handed in at once.

    Where files are only numbered, one that is sent again keeps its name, and a second attachment has another.
    """
    only_numbered = all(upload.label.order and not upload.label.time for upload in (rival, chosen))
    return only_numbered and without_copy_number(stem(rival.name)) != without_copy_number(stem(chosen.name))


def _on_failure(failure: Upload, chosen: Upload) -> Note:
    """Why a file could not be graded. It needs a look if it may hold later work."""
    is_earlier_on_clock = failure.clock == chosen.clock and failure.sequence < chosen.sequence
    came_earlier = is_earlier_on_clock or replaces(chosen, failure)
    text = f"{failure} {failure.file.problem}. It was not graded."
    return Note(text, needs_look=failure.file.broken and not came_earlier)


def _may_hold_an_answer(upload: Upload) -> bool:
    """Whether a file is a document or a picture that the student made."""
    if not _DOCUMENT.fullmatch(base_name(upload.name)):
        return False
    system = SYSTEMS.get(upload.label.system)
    return not (system and system.is_receipt(upload.label, upload.file.head))


def _is_by_product(upload: Upload, by_products: Sequence[str]) -> bool:
    """Whether running a lesson left a file behind. Only the start of its name counts, since a copy's has more."""
    name = base_name(upload.name).casefold()
    return any(name.startswith(PurePosixPath(by_product).stem.casefold()) for by_product in by_products)


def _shortened(notes: Sequence[Note]) -> list[Note]:
    """The notes on files, each once, and with a count in place of a long tail. No need for a look is lost."""
    needs_look: dict[str, bool] = {}
    for note in notes:
        needs_look[note.text] = needs_look.get(note.text, False) or note.needs_look
    distinct = [Note(text, flag) for text, flag in needs_look.items()]

    tail = distinct[_FILES_LISTED:]
    if len(tail) <= 1:
        return distinct
    count = Note(f"{len(tail):,} more files were not graded.", needs_look=any(note.needs_look for note in tail))
    return [*distinct[:_FILES_LISTED], count]
