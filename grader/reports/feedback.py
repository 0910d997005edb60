"""A student's feedback on one lesson: as a page of HTML, and as Markdown for an LMS that takes no page."""

from dataclasses import dataclass

from grader.course.lessons import Item, definition
from grader.marking.results import Result
from grader.reports.explanations import on_mark, on_total
from grader.reports.templating import TEMPLATES
from grader.scoring.final_mark import FinalMark
from grader.scoring.values import Mark
from grader.util.markdown import fenced

_ROUNDING_ERROR = 0.05  # each criterion's marks are rounded, so their sum may miss the score by this much


def answer_code(final: FinalMark, exercise: str) -> str:
    """The student's own cell for an exercise: the one that was judged, or else the last that defines it."""
    if not final.lesson or not final.judged:
        return ""
    if final.judged.observed:  # an nbgrader test is about the answer cells above it
        return final.judged.code_of(exercise)
    students_cells = final.lesson.own_cells(final.judged.code)
    judged_cell = final.judged.code_of(exercise)
    return judged_cell if judged_cell in students_cells else definition(exercise, students_cells)


# The page


@dataclass(frozen=True)
class _Exercise:
    """What feedback.html shows of one test cell."""

    test: Item
    mark: Mark
    result: Result
    code: str
    comment: str

    @property
    def slip_credit(self) -> float:
        """The marks beyond those of the criteria that passed, which a sound method with one slip keeps."""
        if not self.result.criteria:
            return 0
        from_criteria = sum(criterion.earned for criterion in self.result.criteria)
        credit = round(self.result.score - from_criteria, 2)
        return credit if credit > _ROUNDING_ERROR else 0

    @property
    def has_untried_criteria(self) -> bool:
        return any(criterion.state == "not tried" for criterion in self.result.criteria)

    @property
    def has_failed_criteria(self) -> bool:
        return any(criterion.state == "failed" for criterion in self.result.criteria)

    @property
    def needs_going_over(self) -> bool:
        """Whether the answer was wrong or missing, or relied on one that was."""
        is_wrong = bool(self.result.behaviour)
        return is_wrong or bool(self.result.carried_from) or not self.result.attempted


def feedback_page(final: FinalMark, *, shared: bool = False) -> str:
    """The feedback as HTML. A page that is `shared` by a group has no member's name, final mark or circumstances."""
    faulty_lines: list[str] = []
    if final.judged:
        for result in final.judged.results.values():
            faulty_lines += result.lines
    return TEMPLATES.get_template("feedback.html").render(
        final=final,
        shared=shared,
        on_total=on_total(final, shared=shared),
        on_mark=on_mark,
        notes=final.remarks if shared else (*final.remarks, *final.circumstances),
        exercises=_exercises(final),
        other_code=_other_code(final),
        faulty_lines=faulty_lines,
    )


def _exercises(final: FinalMark) -> list[_Exercise]:
    """Each test cell that has a verdict, in the lesson's order."""
    if not final.lesson or not final.judged:
        return []
    exercises = []
    for test in final.lesson.tests:
        if test.id not in final.judged.results:
            continue
        exercise = _Exercise(
            test,
            mark=final.mark(test.id),
            result=final.judged.results[test.id],
            code=answer_code(final, test.id),
            comment=_comment_on(final, test),
        )
        exercises.append(exercise)
    return exercises


def _comment_on(final: FinalMark, item: Item) -> str:
    """A marker's comments on an item. For a test, Formgrader's comment box is on the answer cell."""
    is_test = final.lesson is not None and item in final.lesson.tests
    cells = final.lesson.answer_cells_of(item.id) if final.lesson and is_test else [item.id]
    return "\n\n".join(final.mark(cell).comment for cell in cells if final.mark(cell).comment)


def _other_code(final: FinalMark) -> list[str]:
    """The student's cells that answer no exercise, and then their modules."""
    if not final.lesson or not final.judged:
        return []
    answers = {answer_code(final, item.id) for item in final.items}
    cells = [source for source in final.lesson.own_cells(final.judged.code) if source not in answers]
    if final.judged.observed:  # there an answer may be made of several cells
        shown = [*answers, *final.submission.written.values()]
        cells = [source for source in cells if not any(source in answer for answer in shown)]
    modules = [f"# {path}\n{source}" for path, source in final.judged.modules.items()]
    return cells + modules


# Markdown


def feedback_blocks(final: FinalMark) -> list[str]:
    """The feedback as blocks of Markdown. All that a student or a marker wrote stands in code blocks.

    The LMS may show a group's file to every member, so that has nothing of one member's circumstances.
    """
    title = final.lesson.title if final.lesson else "your submission"
    blocks = [f"# Feedback: {title}\n\n{_total(final)}"]
    notes = list(final.remarks)
    if not final.submission.group:
        notes += final.circumstances
    if notes:
        blocks.append(fenced("\n".join(notes)))
    if final.lesson and final.judged:
        for item in final.items:
            result = final.judged.results.get(item.id)
            blocks.append(_item_block(final, item, result, comment=_comment_on(final, item)))
    return blocks


def _total(final: FinalMark) -> str:
    if not final.judged:
        return f"**No mark: this submission is {final.submission.status}.**"
    shared = bool(final.submission.group)
    total = f"The group's work earns {final.earned:g}" if shared else f"{final.score:g}"
    sentences = [f"**{total} out of {final.max_score:g}.**", on_total(final, shared=shared)]
    if final.waiting:
        sentences.append("This total still waits for a manual mark.")
    return " ".join(sentence for sentence in sentences if sentence)


def _item_block(final: FinalMark, item: Item, result: Result | None, *, comment: str) -> str:
    """The feedback on one cell that carries marks. A written answer has no `result`."""
    mark = final.mark(item.id)
    score = "not marked yet" if mark.score is None else f"{mark.score:g}"
    paragraphs = [f"## {item.id}: {score} / {item.points:g}"]
    paragraphs += on_mark(item, mark, is_test=result is not None)
    if result:
        paragraphs += _verdict_paragraphs(final, item, result)
    if mark.rubric:
        lines = [f"- {'met' if line.met else 'not met'} ({line.points:g}): {line.text}" for line in mark.rubric]
        paragraphs.append("\n".join(lines))
    if comment:
        paragraphs.append(f"**Your instructor:**\n\n{fenced(comment)}")
    return "\n\n".join(paragraphs)


def _verdict_paragraphs(final: FinalMark, test: Item, result: Result) -> list[str]:
    """The student's code, the verdict's message, and the criteria if marks were lost."""
    paragraphs = []
    code = answer_code(final, test.id)
    if code:
        paragraphs.append(fenced(code, "python"))
    paragraphs.append(fenced(result.message))
    if result.criteria and result.attempted and result.score < test.points:
        lines = [f"- {criterion.state}: {criterion.label} ({criterion.points:g})" for criterion in result.criteria]
        paragraphs.append("\n".join(lines))
    return paragraphs
