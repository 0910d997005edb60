"""The two steps of setup.sh that need Python: `prepare.py keys`, and then `prepare.py trial`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.course import find_course
from grader.marking.stored_keys import StoredKeys

COURSE = find_course()
(LESSON,) = COURSE.lessons.values()


def keys() -> None:
    """Work out every mistake on every case now. Doing so while grading would load the libraries a second time."""
    stored = StoredKeys(COURSE, LESSON, COURSE.root / "keys")
    for key in stored.keys.values():
        for wrong in key.wrong_answers:
            for case in range(len(wrong.readings)):
                _ = wrong.readings[case]
    stored.save()


def trial() -> None:
    """Grade the instructor's own notebook, so that a broken image fails now, and not on a student."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "submission").mkdir()
        shutil.copy(LESSON.source_path, root / "submission")
        subprocess.run(["bash", "run_autograder"], env={**os.environ, "CBOW_AUTOGRADER": name}, check=True)
        results = json.loads((root / "results" / "results.json").read_bytes())
    full = round(sum(test.points for test in LESSON.tests), 2)
    if results["score"] != full:
        sys.exit(f"The solution earns {results['score']:g} of {full:g} here:\n{json.dumps(results, indent=1)}")
    print(f"The solution earns all {full:g} marks.")


if __name__ == "__main__":
    {"keys": keys, "trial": trial}[sys.argv[1]]()
