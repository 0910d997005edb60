"""A student's feedback page."""

from grader.course.lessons import definition
from grader.reports.templating import TEMPLATES
from grader.scoring.final_mark import FinalMark


def feedback_page(row: FinalMark) -> str:
    own = row.lesson.own_cells(row.judged.code) if row.lesson and row.judged else []
    cell_of = row.lesson.cell_of if row.lesson else {}
    code = {item.id: answer_code(row, item.id) for item in row.items}
    # Formgrader's comment box is on the answer cell, and the marks are on the test cell.
    comments = {item.id: row.mark(cell_of.get(item.id, "")).comment for item in row.items}
    rest = [source for source in own if source not in code.values()]
    rest += [f"# {path}\n{source}" for path, source in row.judged.modules.items()] if row.judged else []
    lines = [line for result in row.judged.results.values() for line in result.lines] if row.judged else []
    return TEMPLATES.get_template("feedback.html").render(row=row, code=code, comments=comments, rest=rest, lines=lines)


def answer_code(row: FinalMark, exercise: str) -> str:
    """The student's own cell for an exercise: the one that was judged, or else the last that defines it."""
    if not row.lesson or not row.judged:
        return ""
    students_cells = row.lesson.own_cells(row.judged.code)
    judged_cell = row.judged.code_of(exercise)
    return judged_cell if judged_cell in students_cells else definition(exercise, students_cells)
