"""The last cell of a lesson: what is done, and what is left."""

import json
import os
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from checker.diagnosis import try_while_watching
from checker.key import visible_key
from checker.notebook.short_errors import NoSuchExercise

_BLANK = "YOUR ANSWER HERE"


class _Progress(NamedTuple):
    state: Literal["done", "LEFT", "?"]
    remark: str


def summary(*exercises: str, question: str | None = None) -> None:
    """List the state of these exercises, and of the written answer whose cell has the id `question`."""
    notebook = sys._getframe(1).f_globals
    rows = [(name, _progress_of_exercise(name, notebook)) for name in exercises]
    if question is not None:
        rows.append(("the answer in words", _progress_of_question(question, notebook)))
    for name, progress in rows:
        print(f"{progress.state:<6}{name}: {progress.remark}")

    left = sum(progress.state == "LEFT" for _, progress in rows)
    if left:
        print(f"\n{left} of {len(rows)} left.")
    elif any(progress.state == "?" for _, progress in rows):
        print("\nIf you have written that answer, save the notebook, and it is ready to hand in.")
    else:
        print("\nSave the notebook, and it is ready to hand in.")


def _progress_of_exercise(name: str, notebook: dict[str, Any]) -> _Progress:
    key = visible_key(name)
    if key is None:
        raise NoSuchExercise(f"There is no exercise named {name!r}.")
    if name not in notebook:
        return _Progress("LEFT", "its cell has not been run since the kernel started")
    verdict = try_while_watching(key, notebook[name])
    if verdict.passed:
        return _Progress("done", "passes its checks")
    if verdict.attempted:
        return _Progress("LEFT", f"does not pass yet; check({name}) says why")
    if verdict.is_stub:
        return _Progress("LEFT", "not written yet")
    return _Progress("LEFT", f"cannot be tried yet; check({name}) says why")


def _progress_of_question(cell_id: str, notebook: dict[str, Any]) -> _Progress:
    """The state of a written answer in the saved file. A kernel cannot see text cells."""
    found = [_answer_in(path, cell_id) for path in _possible_files(notebook)]
    answers = [answer for answer in found if answer is not None]
    if len(answers) != 1:
        return _Progress("?", f"cannot be seen from here; make sure that no cell still says {_BLANK}")
    if answers[0].replace(_BLANK, "").strip():
        return _Progress("done", "written, for your teacher to mark")
    return _Progress("LEFT", "blank in the saved file; write it, save, and run this cell again")


def _possible_files(notebook: dict[str, Any]) -> list[Path]:
    """The notebook's own file, if VS Code or Jupyter has named it. Or else every notebook in the kernel's folder."""
    named = notebook.get("__vsc_ipynb_file__") or notebook.get("__session__") or os.environ.get("JPY_SESSION_NAME")
    own_file = Path(Path(named or "").name)
    return [own_file] if own_file.is_file() else list(Path().glob("*.ipynb"))


def _answer_in(path: Path, cell_id: str) -> str | None:
    try:
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell_id in (cell.get("id"), cell["metadata"].get("nbgrader", {}).get("grade_id")):
                return "".join(cell["source"])
    except (OSError, ValueError, LookupError, TypeError):
        pass  # some other file, or one that is being saved
    return None
