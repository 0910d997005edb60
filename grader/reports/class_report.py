"""report.html: what a weekly meeting needs to know of the class."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from grader.course.lessons import Item, Lesson
from grader.course.rubrics import rubric_of
from grader.marking.results import Result
from grader.reports.feedback import answer_code
from grader.reports.likeness import nearly_the_same
from grader.reports.templating import TEMPLATES
from grader.scoring.changes import Change
from grader.scoring.final_mark import FinalMark

_FAILURES = {
    "syntax error": "A syntax error",
    "crash": "A crash",
    "time-out": "A time-out",
    "out of memory": "Out of memory",
}


def class_report(rows: Sequence[FinalMark], notes: Sequence[str], changes: Sequence[Change]) -> str:
    by_lesson = defaultdict(list)
    for row in rows:
        if row.lesson:
            by_lesson[row.lesson.name].append(row)
    return TEMPLATES.get_template("report.html").render(
        lessons=[_lesson(own[0].lesson, own) for _, own in sorted(by_lesson.items()) if own[0].lesson],
        to_look_at=[row for row in rows if row.needs_look],
        notes=notes,
        changes=changes,
    )


def _lesson(lesson: Lesson, rows: list[FinalMark]) -> dict[str, Any]:
    graded, out_of = [row for row in rows if row.judged], rows[0].max_score
    scores = [row.score or 0 for row in graded]
    tenths = Counter(min(9, max(0, int(10 * score / (out_of or 1)))) for score in scores)
    return {
        "title": lesson.title,
        "rows": rows,
        "columns": rows[0].items,
        "statuses": Counter(row.submission.status for row in rows),
        "median": statistics.median(scores) if scores else 0,
        "out_of": out_of,
        "histogram": [tenths[tenth] for tenth in range(10)],
        "exercises": [_exercise(test, graded) for test in lesson.tests],
        "questions": [_question(question, graded) for question in lesson.questions],
    }


def _exercise(test: Item, rows: list[FinalMark]) -> dict[str, Any]:
    """A mark that was set by hand overrules the verdict."""
    results = [(row, row.judged.results[test.id]) for row in rows if row.judged and test.id in row.judged.results]
    wrong = [(row, result) for row, result in results if (row.mark(test.id).score or 0) < test.points]
    groups = defaultdict(list)
    for row, result in wrong:
        for cause in _causes(result, row.mark(test.id).by_hand is not None):
            groups[cause].append((row, result))
    return {
        "name": test.id,
        "right": len(results) - len(wrong),
        "skipped": sum(not result.attempted and not row.mark(test.id).score for row, result in wrong),
        "carried": sum(bool(result.carried_from) for _, result in results),
        "total": len(results),
        "groups": [
            (label, [row for row, _ in own], answer_code(own[0][0], test.id), own[0][1])
            for (label, _), own in sorted(groups.items(), key=lambda one: -len(one[1]))
        ],
    }


def _causes(result: Result, by_hand: bool) -> Iterator[tuple[str, str]]:
    """Each in words, and what else tells one group from another."""
    for name in result.mistakes:
        advice = result.advice.get(name, "").partition(". ")[0].removesuffix(".")
        yield name.replace("_", " ").capitalize() + f": “{advice}”" * bool(advice), ""
    if result.mistakes:
        return
    if result.failure:
        yield _FAILURES[result.failure], ""
    elif result.kind:
        yield f"On no list: {result.kind}", ""
    elif result.behaviour:
        yield "On no list, and not located", result.behaviour
    elif by_hand:
        yield "Marked by hand", ""


def _question(question: Item, rows: list[FinalMark]) -> dict[str, Any]:
    marks = [row.mark(question.id) for row in rows]
    by_marker, by_item = defaultdict(list), defaultdict(list)
    for mark in (mark for mark in marks if mark.by_hand is not None):
        by_marker[mark.marker or "Formgrader"].append(mark.by_hand or 0)
        for text, _, met in mark.rubric:
            by_item[text].append(met)
    # A group's members share one answer, and that is no likeness.
    answered = list({row.submission.upload: row for row in rows if question.id in row.submission.written}.values())
    texts = [rubric_of(question).model, *(row.submission.written[question.id] for row in answered)]
    return {
        "item": question,
        "waiting": [row for row in rows if question in row.waiting],
        "markers": [(name, len(own), statistics.mean(own)) for name, own in sorted(by_marker.items())],
        "rubric": [(text, sum(met), len(met)) for text, met in by_item.items()],
        "alike": [(0 in group, [answered[n - 1] for n in group if n]) for group in nearly_the_same(texts)],
    }
