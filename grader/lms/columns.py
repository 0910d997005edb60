"""Pick the assignment's column in an export of a whole gradebook, which has a column for each assignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.errors import UsageError
from grader.lms.roster import Roster, read_enrolments
from grader.util.spreadsheets import Sheet, Verbatim
from grader.util.text import fold


@dataclass(frozen=True)
class GradeColumn:
    """A column of an export that holds the grades of one assignment."""

    index: int
    names: tuple[str, ...]  # what --column may call it: its heading, the assignment's title, or its number
    maximum: str = ""  # what it is marked out of, where the heading says
    problem: str = ""  # why it cannot take marks as it is, and what to do about that


def pick_column(sheet: Sheet, columns: Sequence[GradeColumn], wanted: str | None) -> GradeColumn:
    """The column that goes by the wanted name, or without one the only column. Else it raises `UsageError`."""
    if not columns:
        raise UsageError(
            f"{sheet.path} has no assignment that is marked in points. Make one in the LMS, and export again."
        )
    matching = columns
    if wanted:
        matching = [column for column in columns if fold(wanted) in map(fold, column.names)]
    if len(matching) == 1:
        return matching[0]

    problem = "has several assignments" if matching else "has no assignment"
    if wanted:
        problem += f' called "{wanted}"'
    headings = [" ".join(sheet.header[column.index].split()) for column in matching or columns]
    choices = ", ".join(f'"{heading}"' for heading in headings)
    raise UsageError(f"{sheet.path} {problem}. Pick one with --column: {choices}.")


def read_gradebook_export(
    sheet: Sheet, *, system: str, id_key: str, columns: Sequence[GradeColumn], wanted: str | None
) -> Roster:
    """The roster in an export that has a student on every line, and the maximum marks in its headings.

    It serves as a class list even where its assignment cannot be told, unless the instructor asked for one.
    """
    roster = Roster(system, sheet.header, tuple(read_enrolments(sheet, id_key)))
    try:
        column = pick_column(sheet, columns, wanted)
    except UsageError as error:
        if wanted:
            raise
        return replace(roster, problem=str(error))
    if column.problem:
        return replace(roster, problem=column.problem)

    header_line = min(sheet.rows, default=2) - 1
    out_of = sheet.number(header_line, column.maximum, "the maximum mark")
    enrolled = tuple(replace(enrolment, out_of=out_of) for enrolment in roster.enrolled)
    return replace(roster, enrolled=enrolled, grade_column=column.index)


def grade_heading(roster: Roster) -> Verbatim:
    """The heading of the assignment's column, exactly as exported, since the LMS knows the assignment by it."""
    return Verbatim(roster.header[roster.grade_column or 0])
