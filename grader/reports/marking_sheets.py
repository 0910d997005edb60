"""`cbow sheets`: for each marker, a page and a CSV file with their share of the written answers."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from grader.course.lessons import Item
from grader.course.rubrics import answer_id, rubric_of
from grader.reports.likeness import in_order_of_likeness
from grader.reports.tables import BYTE_ORDER_MARK
from grader.reports.templating import TEMPLATES
from grader.scoring.final_mark import FinalMark
from grader.util.markdown import split_pictures
from grader.util.spreadsheets import csv_text, guarded

_COLUMNS = ("id", "marker", "question", "answer", "mark", "out_of", "rubric", "comment")
_LONGEST_CELL = 30_000  # Excel's limit is 32,767


@dataclass(frozen=True)
class _Answer:
    id: str
    text: str


def marking_sheets(rows: Sequence[FinalMark], markers: int) -> tuple[dict[str, str], int]:
    """The files by name, and how many answers they hold: those that wait for a mark, and a group's just once."""
    waiting: dict[tuple[str, Item], dict[str, _Answer]] = defaultdict(dict)
    for row in rows:
        for question in row.lesson.questions if row.lesson and row.judged else ():
            text, mark = row.submission.written.get(question.id), row.mark(question.id)
            if text and (mark.score is None or mark.outdated):
                answer = _Answer(answer_id(row.submission.lesson, question, row.entry.slug, text), text)
                waiting[row.submission.lesson, question].setdefault(row.submission.upload, answer)

    # One marker takes a run of similar answers, so that like work gets like marks.
    queue = []
    for (_, question), own in waiting.items():
        answers = sorted(own.values(), key=lambda answer: answer.id)
        queue += [(question, answers[n]) for n in in_order_of_likeness([answer.text for answer in answers])]
    files: dict[str, str] = {}
    markers = min(markers, len(queue))
    for number in range(markers):
        share = queue[number * len(queue) // markers : (number + 1) * len(queue) // markers]
        files |= _sheet(f"marker-{number + 1}", f"Marker {number + 1}", share)
    return files, len(queue)


def _sheet(name: str, marker: str, share: Sequence[tuple[Item, _Answer]]) -> dict[str, str]:
    table = [
        [one.id, marker, question.id, _in_a_cell(one.text), "", f"{question.points:g}", "", ""]
        for question, one in share
    ]
    questions = defaultdict(list)
    for question, answer in share:
        questions[question].append(answer)
    script = TEMPLATES.get_template("sheet.js").render()
    page = TEMPLATES.get_template("sheet.html").render(
        marker=marker,
        questions=[(question, rubric_of(question), answers) for question, answers in questions.items()],
        sheet={"file": f"{name}.csv", "columns": _COLUMNS, "rows": {row[0]: list(map(guarded, row)) for row in table}},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return {f"{name}.html": page, f"{name}.csv": BYTE_ORDER_MARK + csv_text([_COLUMNS, *table])}


def _in_a_cell(answer: str) -> str:
    text = re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", split_pictures(answer)[0])
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]} [the page has the rest]"
