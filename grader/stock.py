"""What stock nbgrader needs in order to grade this course fairly."""

from pathlib import Path
from typing import Any

from nbgrader import preprocessors

from grader.lessons import DEMO_TAG, grading


class UntagGradedCells(preprocessors.NbGraderPreprocessor):
    """A test that is skipped scores full marks, so a student's tags must not be able to skip one."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        if grading(cell):
            cell.metadata.pop("tags", None)
        return cell, resources


def configure(c: Any, config_file: str) -> None:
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
