"""Grade an ordinary nbgrader assignment with `cbow grade` and with stock nbgrader. Compare each mark, and the rates."""

import argparse
import copy
import json
import shutil
import tempfile
from pathlib import Path

from nbgrader.api import Gradebook

from benchmarks.timing import timed
from grader.course.lessons import Notebook, grading, read_notebook
from grader.course.nbgrader_course import NbgraderCourse
from grader.util.files import write_file

KINDS = ("solved", "half", "blank")


def stock_copy(course: NbgraderCourse, name: str, folder: Path) -> Path:
    """A copy of the course that today's nbgrader can run, with the assignment released. Returns the release."""
    shutil.copytree(course.root, folder, ignore=shutil.ignore_patterns("gradebook.db", "submitted", "autograded"))
    with (folder / "nbgrader_config.py").open("a") as config:
        config.write(f"\nc = get_config()\nc.CourseDirectory.root = {str(folder)!r}\n")
        config.write("c.CourseDirectory.db_url = 'sqlite:///gradebook.db'\nc.GenerateAssignment.no_database = False\n")
        config.write("c.CourseDirectory.release_directory = 'released-here'\n")
    source = folder / Path(course.assignment(name).folder).relative_to(course.root)
    for path in (*source.glob("*.ipynb"), *source.parent.glob("*.ipynb")):
        notebook = json.loads(path.read_bytes())
        notebook["metadata"]["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path.write_text(json.dumps(notebook))
        timed(folder, "nbgrader", "update", str(path))
    timed(folder, "nbgrader", "generate_assignment", name)
    return folder / "released-here" / name


def answered(release: Notebook, source: Notebook, kind: str, number: int) -> Notebook:
    """The release with every answer, every other one, or none. No two numbers give the same code."""
    solutions = {grading(cell)["grade_id"]: cell["source"] for cell in source["cells"] if grading(cell).get("solution")}
    notebook = copy.deepcopy(release)
    answers = [cell for cell in notebook["cells"] if grading(cell).get("solution")]
    for cell in {"solved": answers, "half": answers[::2], "blank": []}[kind]:
        cell["source"] = solutions[grading(cell)["grade_id"]]
    for cell in answers if number >= len(KINDS) else []:
        cell["source"] += f"\n# {number}" if cell["cell_type"] == "code" else ""
    return notebook


def write_class(folder: Path, release: Path, source: Path, count: int) -> None:
    for number in range(count):
        kind = KINDS[number % len(KINDS)]
        home = shutil.copytree(release, folder / f"{kind}{number:03}" / release.name)
        for path in home.glob("*.ipynb"):
            notebook = answered(read_notebook(path), read_notebook(source / path.name), kind, number)
            write_file(path, json.dumps(notebook))


def count_differences(course: NbgraderCourse, name: str, stock: Path, graded: Path) -> tuple[int, int]:
    """Print each cell in which the marks differ. Returns how many do, and how many there are."""
    lesson = course.lesson(name)
    names = {
        (notebook, slot.cell.grade_id): slot.name for notebook, slots in lesson.notebooks.items() for slot in slots
    }
    ours = {entry["student"]: entry for entry in json.loads((graded / "results.json").read_bytes())["submissions"]}
    differing = cells = 0
    with Gradebook(f"sqlite:///{stock}/gradebook.db") as book:
        for submission in book.assignment_submissions(name):
            entry = ours[submission.student.id]
            marks = entry["exercises"] | entry["questions"]
            for grade in (grade for notebook in submission.notebooks for grade in notebook.grades):
                cell = names[grade.notebook.name, grade.name]
                cells += 1
                if marks[cell]["score"] != grade.auto_score:
                    differing += 1
                    print(f"  {entry['student']}, {cell}: stock {grade.auto_score}, cbow {marks[cell]['score']}")
    return differing, cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("course", type=Path)
    parser.add_argument("assignment")
    parser.add_argument("--submissions", type=int, default=200, help="how many cbow gets")
    parser.add_argument("--stock", type=int, default=3, help="how many of them stock nbgrader gets")
    options = parser.parse_args()
    course = NbgraderCourse(options.course.resolve())
    name = options.assignment
    source = Path(course.assignment(name).folder)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        release = stock_copy(course, name, work / "stock")
        write_class(work / "stock" / "submitted", release, source, options.stock)
        write_class(work / "class", release, source, options.submissions)

        steps = ("autograde", "generate_feedback")
        stock_each = sum(timed(work / "stock", "nbgrader", step, name)[0] for step in steps) / options.stock
        seconds, peak = timed(work, "cbow", "grade", "class", "--course", str(course.root), "--out", "graded")
        differing, cells = count_differences(course, name, work / "stock", work / "graded")
        print(*json.loads((work / "graded" / "results.json").read_bytes())["notes"], sep="\n")
    print(f"{cells - differing} of {cells} marks agree. Stock nbgrader: {stock_each:.1f} s each.")
    rate = stock_each * options.submissions / seconds
    print(f"cbow grade, {options.submissions}: {seconds:.1f} s and {peak:.0f} MB, {rate:.1f} times the rate.")


if __name__ == "__main__":
    main()
