"""The feedback pages and the class report. Both are single files that need no network and run no script."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from grader.lessons import Item
from grader.reports.rows import Row

_TEMPLATES = Environment(
    loader=PackageLoader("grader.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["marks"] = lambda value: f"{value:g}"


def feedback_page(row: Row) -> str:
    lesson, code, comments = row.lesson, {}, {}
    own = lesson.own_cells(row.judged.code) if lesson and row.judged else []
    for test in lesson.tests if lesson else ():
        assert lesson
        code[test.id] = lesson.definition(test.id, own) if test.exercise else ""
        # Formgrader's comment box is on the answer cell, and the marks are on the test cell.
        cells = (cell for cell, source in lesson.answer_cells.items() if f"def {test.id}(" in source)
        comments[test.id] = " ".join(row.mark(cell).comment for cell in cells).strip()
    rest = [source for source in own if source not in code.values()]
    return _TEMPLATES.get_template("feedback.html").render(row=row, code=code, comments=comments, rest=rest)


def class_report(rows: Sequence[Row], notes: Sequence[str]) -> str:
    by_lesson = defaultdict(list)
    for row in rows:
        if row.lesson:
            by_lesson[row.lesson.name].append(row)
    return _TEMPLATES.get_template("report.html").render(
        lessons=[_lesson(own) for _, own in sorted(by_lesson.items())],
        to_look_at=[row for row in rows if row.needs_look],
        missing=[row for row in rows if row.submission.status == "missing"],
        notes=notes,
    )


def _lesson(rows: list[Row]) -> dict[str, Any]:
    graded, lesson, out_of = [row for row in rows if row.judged], rows[0].lesson, rows[0].max_score
    assert lesson
    scores = [row.score or 0 for row in graded]
    tenths = Counter(min(9, max(0, int(10 * score / (out_of or 1)))) for score in scores)
    return {
        "title": lesson.title,
        "statuses": Counter(row.submission.status for row in rows),
        "waiting": sum(bool(row.waiting) for row in rows),
        "median": statistics.median(scores) if scores else 0,
        "out_of": out_of,
        "histogram": [tenths[tenth] for tenth in range(10)],
        "exercises": [_exercise(test, graded) for test in lesson.tests],
    }


def _exercise(test: Item, rows: list[Row]) -> dict[str, Any]:
    results = [(row, row.judged.results[test.id]) for row in rows if row.judged and test.id in row.judged.results]
    named, alike = defaultdict(list), defaultdict(list)
    for row, result in results:
        for mistake in result.mistakes:
            named[mistake].append(row)
        if result.behaviour and not result.mistakes:
            alike[result.behaviour].append(row)

    def example(row: Row) -> dict[str, str]:
        assert row.lesson and row.judged
        code = row.lesson.definition(test.id, row.lesson.own_cells(row.judged.code))
        return {"code": code, "message": row.judged.results[test.id].message}

    return {
        "name": test.id,
        "right": sum(result.attempted and not result.behaviour for _, result in results),
        "skipped": sum(not result.attempted for _, result in results),
        "total": len(results),
        "mistakes": [(name, own, example(own[0])) for name, own in sorted(named.items(), key=lambda one: -len(one[1]))],
        "unnamed": [(own, example(own[0])) for own in sorted(alike.values(), key=len, reverse=True)],
    }
