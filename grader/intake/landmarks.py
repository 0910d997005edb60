"""The landmarks of a lesson: all by which one of its cells can be known again in a student's file."""

from grader.course.lessons import defined
from grader.course.outline import Cell, Outline
from grader.intake.prose import paragraphs, squeeze
from grader.intake.scripts import script_cells


class Landmarks:
    """An index of one lesson's cells. A *position* is the index of a cell in the lesson as it was released."""

    def __init__(self, outline: Outline) -> None:
        self.cells = outline.cells
        self.questions: dict[int, str] = {}  # by the position of the cell for the answer
        self.by_source: dict[str, list[int]] = {}
        self.by_paragraph: dict[str, list[int]] = {}  # squeezed
        self.comments: set[str] = set()  # of the code cells, squeezed; in a .py file they look like prose
        self._by_grade_id: dict[str | None, int] = {}
        self._by_id: dict[str | None, int] = {}
        self._by_exercise: dict[str, int] = {}

        for position, cell in enumerate(self.cells):
            if cell.grade_id:
                self._by_grade_id[cell.grade_id] = position
            if cell.id:
                self._by_id[cell.id] = position
            if cell.kind == "code":
                self._index_code(position, cell.source, outline)
            if cell.grade_id and cell.grade_id in outline.questions:
                self.questions[position] = cell.grade_id
            else:
                self._index_text(position, cell)
        self.prompts = {position - 1 for position in self.questions if position > 0}

    def position_by_id(self, cell: Cell) -> int | None:
        """The position that a student's cell has by nbgrader's name for it, or else by its id."""
        return self._by_grade_id.get(cell.grade_id, self._by_id.get(cell.id))

    def position_by_exercise(self, cell: Cell) -> int | None:
        """The position of the first exercise that a student's cell defines."""
        if cell.kind != "code":
            return None
        names = defined(cell.source)
        for name, position in self._by_exercise.items():
            if name in names:
                return position
        return None

    def is_under_a_question(self, position: int) -> bool:
        """Whether text that follows this position is where an answer belongs."""
        return position in self.questions or position in self.prompts

    def _index_code(self, position: int, source: str, outline: Outline) -> None:
        for name in defined(source).intersection(outline.exercises):
            self._by_exercise[name] = position
        for piece in script_cells(source):
            if piece.kind == "markdown":
                self.comments.add(squeeze(piece.source))

    def _index_text(self, position: int, cell: Cell) -> None:
        self.by_source.setdefault(cell.source, []).append(position)
        if cell.kind == "markdown":
            for paragraph in paragraphs(cell.source):
                self.by_paragraph.setdefault(squeeze(paragraph), []).append(position)
