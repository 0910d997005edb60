"""Flag a submission whose answers may be in a file that could not be run, such as a printout of a later version."""

from collections.abc import Sequence

from grader.intake.values import File, Submission, Upload, Work


def flag_answers_left_out(submission: Submission, work: Work, sent: Sequence[Upload]) -> Submission:
    """The submission, flagged if one of the student's other files seems to answer more than the `work` that counts."""
    for upload in sent:
        if _may_answer_more(upload.file, work):
            return submission.flagged(f"{upload} was not graded, and may hold answers that the graded file lacks.")
    return submission


def _may_answer_more(file: File, work: Work) -> bool:
    if file.works or file.is_checkpoint or file.is_data or file.guess not in (None, work.lesson):
        return False
    # The code in a PDF or a picture cannot be counted. Beside an unanswered notebook, any such file may be the work.
    return file.seems_to_attempt > work.attempted or not work.attempted
