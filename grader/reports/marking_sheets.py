"""`cbow sheets`: for each marker, a page and a CSV file with their share of the written answers.

`grader.store.sheet_marks` reads the CSV files back.
"""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from grader.course.lessons import Item
from grader.course.rubrics import Rubric, answer_id, rubric_of
from grader.execution.protocol import Output
from grader.reports.likeness import in_order_of_likeness
from grader.reports.tables import csv_for_excel
from grader.reports.templating import TEMPLATES
from grader.scoring.final_mark import FinalMark
from grader.util.markdown import is_picture, split_pictures
from grader.util.spreadsheets import guarded

_LONGEST_CELL = 30_000  # Excel's limit is 32,767
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # but for a tab and a line feed


@dataclass(frozen=True)
class _Answer:
    """A written answer as a marker sees it, without the student's name."""

    id: str
    question: Item
    text: str
    outputs: Sequence[Output] = ()  # of its code, if it has any


@dataclass(frozen=True)
class _Section:
    """One question on a marking page, with that marker's answers to it."""

    question: Item
    rubric: Rubric
    answers: Sequence[_Answer]


def marking_sheets(final_marks: Sequence[FinalMark], markers: int) -> tuple[dict[str, str], int]:
    """The files by name, and how many answers they hold: those that wait for a mark, and a group's just once."""
    # One marker takes a run of similar answers, so that like work gets like marks.
    queue = []
    for answers in _waiting_by_question(final_marks):
        queue += _similar_together(answers)

    files = {}
    for number, share in enumerate(_shares(queue, markers), start=1):
        marker = f"Marker {number}"
        csv_name = f"marker-{number}.csv"
        rows = [_row(answer, marker) for answer in share]
        headings = list(rows[0])
        files[f"marker-{number}.html"] = _page(marker, share, rows, csv_name=csv_name)
        files[csv_name] = csv_for_excel([headings, *(row.values() for row in rows)])
    return files, len(queue)


def _waiting_by_question(final_marks: Sequence[FinalMark]) -> list[list[_Answer]]:
    """For each question of each lesson, the answers that have no mark, or an outdated one."""
    waiting: dict[tuple[str, Item], dict[str, _Answer]] = defaultdict(dict)
    for final in final_marks:
        if not final.lesson or not final.judged:
            continue
        submission = final.submission
        for question in final.lesson.questions:
            text = submission.written.get(question.id)
            mark = final.mark(question.id)
            needs_a_mark = mark.score is None or mark.outdated
            if text and needs_a_mark:
                row_id = answer_id(submission.lesson, question, final.entry.slug, text)
                by_upload = waiting[submission.lesson, question]  # a group's members have one upload
                outputs = final.judged.observed.shown.get(question.id, ()) if final.judged.observed else ()
                by_upload.setdefault(submission.upload, _Answer(row_id, question, text, outputs))
    return [list(by_upload.values()) for by_upload in waiting.values()]


def _similar_together(answers: Sequence[_Answer]) -> list[_Answer]:
    """The answers in order of likeness. Ties go by id, so that the order tells nothing of the students' names."""
    by_id = sorted(answers, key=lambda answer: answer.id)
    order = in_order_of_likeness([answer.text for answer in by_id])
    return [by_id[index] for index in order]


def _shares(queue: Sequence[_Answer], markers: int) -> list[Sequence[_Answer]]:
    """The queue, cut into a nearly equal run for each marker. None is empty, so there may be fewer."""
    count = min(markers, len(queue))
    shares = []
    for index in range(count):
        start = index * len(queue) // count
        end = (index + 1) * len(queue) // count
        shares.append(queue[start:end])
    return shares


def _row(answer: _Answer, marker: str) -> dict[str, str]:
    """An answer's row in the CSV file, by heading. The marker fills in the empty cells, and the page "saved"."""
    return {
        "id": answer.id,
        "marker": marker,
        "question": answer.question.id,
        "answer": _fit_for_a_cell(answer.text),
        "mark": "",
        "out_of": f"{answer.question.points:g}",
        "rubric": "",
        "comment": "",
        "saved": "",
    }


def _fit_for_a_cell(answer: str) -> str:
    """As much of an answer as a spreadsheet can hold."""
    text, _ = split_pictures(answer)
    text = _CONTROL_CHARACTER.sub(" ", text)
    if len(text) > _LONGEST_CELL:
        return f"{text[:_LONGEST_CELL]} [the page has the rest]"
    return text


def _page(marker: str, share: Sequence[_Answer], rows: Sequence[dict[str, str]], *, csv_name: str) -> str:
    """A marker's page. Its "Save" button writes the same `rows` as the CSV file has, filled in."""
    by_question = defaultdict(list)
    for answer in share:
        by_question[answer.question].append(answer)
    sections = [_Section(question, rubric_of(question), answers) for question, answers in by_question.items()]

    cells_by_id = {}
    for row in rows:
        cells_by_id[row["id"]] = [guarded(cell) for cell in row.values()]

    script = TEMPLATES.get_template("sheet.js").render()
    script_hash = hashlib.sha256(script.encode()).digest()  # the page's policy lets only this script run
    return TEMPLATES.get_template("sheet.html").render(
        marker=marker,
        is_picture=is_picture,
        sections=sections,
        sheet={"file": csv_name, "columns": list(rows[0]), "rows": cells_by_id},
        script=Markup(script),
        script_hash=base64.b64encode(script_hash).decode(),
    )
