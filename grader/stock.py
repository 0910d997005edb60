"""What stock nbgrader needs in order to grade a course fairly. An nbgrader_config.py calls one of the two functions."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader import preprocessors
from nbgrader.converters import NbGraderException

from grader.assignment import Assignment
from grader.course import BUNDLED, Course, course_at
from grader.course.lessons import DEMO_TAG, grading


class UntagGradedCells(preprocessors.NbGraderPreprocessor):
    """A step that takes the tags off graded cells. A tag can skip a test, and a skipped test scores full marks."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        if grading(cell):
            cell.metadata.pop("tags", None)
        return cell, resources


class NotInAGradedFolder(Exporter):
    """An exporter that only refuses. nbgrader makes its exporter before it reads, runs or removes anything."""

    def __init__(self, **_options: Any) -> None:
        raise NbGraderException(
            "This is switched off in a folder that `cbow grade` wrote. It would run students' code unconfined, or hand "
            "out the model answers. Use `cbow grade` to grade again, and `cbow export` to write the feedback."
        )


def configure_course(c: Any, config_file: str) -> None:
    """Set nbgrader up for the course in whose top folder `config_file` lies."""
    course = course_at(Path(config_file).resolve().parent) or Course(BUNDLED)
    configure(c, config_file, course_id=course.manifest.id)
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "notebooks"
    c.CourseDirectory.ignore.extend(course.manifest.by_products)
    # notebooks/ is there from the start, and nbgrader would take that to mean that its gradebook is filled too.
    c.GenerateAssignment.force = True


def configure(c: Any, config_file: str, *, course_id: str = Assignment.course_id) -> None:
    """Set nbgrader up for a graded folder. A course needs the same, and more."""
    c.CourseDirectory.course_id = course_id
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
    if Path(config_file).with_name("cbow.json").exists():
        for converter in (c.Autograde, c.GenerateFeedback, c.GenerateAssignment, c.GenerateSolution):
            converter.exporter_class = NotInAGradedFolder
    c.Execute.skip_cells_with_tag = DEMO_TAG
    c.OverwriteCells.add_missing_cells = True
    c.Autograde.sanitize_preprocessors = [
        preprocessors.ClearOutput,
        preprocessors.DeduplicateIds,
        preprocessors.OverwriteKernelspec,
        preprocessors.OverwriteCells,
        UntagGradedCells,
        preprocessors.CheckCellMetadata,
    ]
