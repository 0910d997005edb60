"""What stock nbgrader needs in order to grade this course fairly."""

from pathlib import Path
from typing import Any

from nbgrader import preprocessors

from grader.gradebook import COURSE_ID
from grader.lessons import DEMO_TAG, grading


class UntagGradedCells(preprocessors.NbGraderPreprocessor):
    """A test that is skipped scores full marks, so a student's tags must not be able to skip one."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        if grading(cell):
            cell.metadata.pop("tags", None)
        return cell, resources


def configure_course(c: Any, config_file: str) -> None:
    configure(c, config_file)
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "notebooks"
    # notebooks/ is there from the start, and nbgrader would take that to mean that its gradebook is filled too.
    c.GenerateAssignment.force = True


def configure(c: Any, config_file: str) -> None:
    """For a course, and for a graded folder."""
    c.CourseDirectory.course_id = COURSE_ID
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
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
