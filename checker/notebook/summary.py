"""The last cell of a lesson: what is done, and what is left."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from checker.key import visible_key
from checker.trial import try_answer

_BLANK = "YOUR ANSWER HERE"


def summary(*exercises: str, question: str) -> None:
    """List the state of these exercises, and of the written answer whose cell has the id `question`."""
    notebook = sys._getframe(1).f_globals
    rows = [(*_exercise(name, notebook), name) for name in exercises]
    rows.append((*_question(question, notebook), "the answer in words"))
    for state, remark, name in rows:
        print(f"{state:<6}{name}: {remark}")
    left = sum(state == "LEFT" for state, _, _ in rows)
    unseen = "If you have written that answer, save" if rows[-1][0] == "?" else "Save"
    print(f"\n{left} of {len(rows)} left." if left else f"\n{unseen} the notebook, and it is ready to hand in.")


def _exercise(name: str, notebook: dict[str, Any]) -> tuple[str, str]:
    key = visible_key(name)
    if key is None:
        raise ValueError(f"There is no exercise named {name!r}.")
    if name not in notebook:
        return "LEFT", "its cell has not been run since the kernel started"
    verdict = try_answer(key, notebook[name])
    if verdict.passed:
        return "done", "passes its checks"
    if verdict.attempted:
        return "LEFT", f"does not pass yet; check({name}) says why"
    return "LEFT", "not written yet" if verdict.is_stub else f"cannot be tried yet; check({name}) says why"


def _question(cell_id: str, notebook: dict[str, Any]) -> tuple[str, str]:
    """A kernel cannot see text cells, so this reads the saved file."""
    named = notebook.get("__vsc_ipynb_file__") or notebook.get("__session__") or os.environ.get("JPY_SESSION_NAME")
    own = Path(Path(named or "").name)  # the kernel runs in the notebook's folder
    paths = [own] if own.is_file() else Path().glob("*.ipynb")
    answers = [answer for path in paths if (answer := _answer_in(path, cell_id)) is not None]
    if len(answers) != 1:
        return "?", f"cannot be seen from here; make sure that no cell still says {_BLANK}"
    if answers[0].replace(_BLANK, "").strip():
        return "done", "written, for your teacher to mark"
    return "LEFT", "blank in the saved file; write it, save, and run this cell again"


def _answer_in(path: Path, cell_id: str) -> str | None:
    try:
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell_id in (cell.get("id"), cell["metadata"].get("nbgrader", {}).get("grade_id")):
                return "".join(cell["source"])
    except (OSError, ValueError, LookupError, TypeError):
        pass  # some other file, or one that is being saved
    return None
