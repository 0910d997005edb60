"""What modules and data files have in common: each comes in versions, and may come later than its notebook."""

from collections.abc import Sequence
from dataclasses import replace

from grader.intake.values import Submission, Upload


def oldest_first(companions: Sequence[Upload]) -> list[Upload]:
    """The files as they came, if they are all on one clock, and else as they were saved."""
    ordered = sorted(companions, key=lambda companion: (companion.file.modified, companion.name, companion.id))
    if len({companion.clock for companion in companions}) == 1:
        ordered.sort(key=lambda companion: companion.sequence)
    return ordered


def dated_by(submission: Submission, notebook: Upload, used: Sequence[Upload]) -> Submission:
    """The submission, as late as the last file that it uses. It is flagged if that changes its time, or might."""
    so_far = replace(notebook, label=submission.label)  # another companion may have made it later already
    last = max(used, key=lambda companion: companion.sequence)
    if last.clock == notebook.clock and last.sequence > so_far.sequence:
        label = replace(so_far.label, time=last.label.time, late=so_far.label.late or last.label.late)
        if label != so_far.label:
            note = f"It uses {last}, which came after the notebook, and so sets the time."
            return replace(submission, label=label).flagged(note)
    for companion in used:
        if companion.clock != notebook.clock:
            return submission.flagged(f"It uses {companion}, and nothing tells whether that came after the notebook.")
    return submission
