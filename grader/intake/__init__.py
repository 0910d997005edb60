"""The intake: from whatever an LMS hands out, to one submission for each student and lesson. It runs no code.

It goes one way, in five parts. uploads.py drives the first three, and choosing.py the last.

1. Unpack         archives.py walks folders and zips, within limits.py.
2. Read           files.py reads each file:
                  documents.py, exports.py and scripts.py cut it into cells, and saved_checks.py reads its output,
                  other_formats.py knows a file that holds answers and cannot be run,
                  recognising.py and lesson_names.py tell which lesson it is,
                  work.py takes out the student's code, less the cell that set_up.py knows,
                  written.py finds the written answers, with landmarks.py, walk.py and prose.py.
                  For an nbgrader assignment, recognising_notebooks.py tells which notebook it is,
                  and copies.py takes out the work, with matching.py.
3. Label          layouts.py works out, among the places.py of a download, what each sender handed in.
4. Find owners    owners.py matches labels to the roster, and by_sender.py gathers each student's uploads.
                  sightings.py tells a file that was handed in again from one that was only downloaded again.
5. Choose         lesson_choice.py says which lessons the class meant, and groups.py who shares work.
                  attempts.py makes a student's submissions, with ranking.py, attempt_notes.py and left_out.py.
                  assembling.py puts an nbgrader assignment's notebooks together, after passing_over.py.
                  modules.py and data_files.py add what the code loads, with companions.py and file_references.py.

Beside those, adjustments.py reads the instructor's exceptions, forgetting.py finds the files that are to be set aside,
weights.py reads a term's weights, class_doubts.py says what looks wrong about the class as a whole, and names.py takes
file names apart.
"""

from grader.intake.by_sender import Senders, senders
from grader.intake.choosing import choose
from grader.intake.class_doubts import doubts

__all__ = ["Senders", "choose", "doubts", "senders"]
