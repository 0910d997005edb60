"""One file in several downloads.

Where only a roster dates the files, as on Moodle, a file that is downloaded again looks just like one that was handed
in again. It was handed in again if other work came in between.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from grader.intake.values import Upload


def merged(new: Upload, old: Upload) -> Upload:
    """One upload for a file that was seen twice. It came at the earliest time, and was last saved at the latest."""
    times = sorted({*_times(new), *_times(old)})
    last_saved = new if new.was_saved_after(old) else old

    saved_again = old.saved_again
    if times and not new.label.time and last_saved is new:
        saved_again = new.file.modified
    elif new.label.time and new.file.modified >= saved_again:
        saved_again = 0

    return replace(
        last_saved,
        label=replace(new.label, time=times[0] if times else None),
        file=replace(new.file, modified=last_saved.file.modified, parts=last_saved.file.parts),
        seen_again=tuple(times[1:]),
        saved_again=saved_again,
    )


def as_handed_in(sent: Sequence[Upload]) -> list[Upload]:
    """One student's uploads, with a copy of a file for each time that it came again, and with namesakes numbered."""
    uploads = list(sent)
    for upload in sent:
        if upload.seen_again or upload.saved_again:
            uploads += _resubmissions(upload, [other for other in sent if _is_rival(other, upload)])
    return _numbered(uploads)


def _times(upload: Upload) -> list[datetime]:
    return [upload.label.time, *upload.seen_again] if upload.label.time else []


def _is_rival(other: Upload, upload: Upload) -> bool:
    """Whether `other` could have taken the file's place: it has the same name, or both hold work."""
    is_comparable = other.label.system == upload.label.system and bool(other.label.time)
    has_same_part = other.name == upload.name or bool(other.file.works and upload.file.works)
    return other.id != upload.id and is_comparable and has_same_part


def _resubmissions(upload: Upload, rivals: Sequence[Upload]) -> Iterator[Upload]:
    """The file, for each time at which it was back after a rival had been there without it."""
    its_times = _times(upload)
    times_without_it = {time for rival in rivals for time in _times(rival)}.difference(its_times)
    first_times_of_rivals = {rival.label.time for rival in rivals if rival.name == upload.name}

    last_came = its_times[0]
    for time in upload.seen_again:
        was_replaced = any(last_came < other < time for other in times_without_it)
        is_stale_download = time in first_times_of_rivals  # graded with the roster of a later one
        if was_replaced and not is_stale_download:
            last_came = time
            yield replace(upload, label=replace(upload.label, time=time))

    was_replaced = any(other > last_came for other in times_without_it)
    if was_replaced and all(upload.saved_again > rival.file.modified for rival in rivals):
        yield replace(upload, label=replace(upload.label, time=None))


def _numbered(uploads: Sequence[Upload]) -> list[Upload]:
    """The uploads, in their order. Those that share a name get a version each, the oldest first."""
    places_by_name = defaultdict(list)
    for place, upload in enumerate(uploads):
        places_by_name[upload.name].append(place)

    numbered = list(uploads)
    for places in places_by_name.values():
        if len(places) > 1:
            places.sort(key=lambda place: _age(uploads[place]))
            for version, place in enumerate(places, start=1):
                numbered[place] = replace(uploads[place], version=version)
    return numbered


def _age(upload: Upload) -> tuple[object, ...]:
    """A key that sorts the oldest upload first, whatever the order in which they were read."""
    waits_for_a_roster = upload.label.time is None  # which can only date it later than the others
    return waits_for_a_roster, upload.sequence, upload.file.modified, upload.id
