"""All that is known of each LMS, in a module of its own. system.py lists what each is asked."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from grader.errors import UsageError
from grader.lms.blackboard import Blackboard
from grader.lms.brightspace import Brightspace
from grader.lms.canvas import Canvas
from grader.lms.exchange import Exchange
from grader.lms.labels import Label
from grader.lms.moodle import Moodle, refuse_other_languages
from grader.lms.roster import IDS, NAMES, Roster, enrolments
from grader.util.spreadsheets import NoHeader, read_sheet

SYSTEMS = {system.name: system for system in (Canvas(), Moodle(), Blackboard(), Brightspace(), Exchange())}


def read_label(name: str) -> Label | None:
    """The outermost label counts, since the rest of the name is the student's to choose."""
    readings = [reading for system in SYSTEMS.values() if (reading := system.read_name(name))]
    return replace(min(readings, key=lambda reading: reading[0])[1], raw=name) if readings else None


def read_labels(heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
    """The labels in one folder, from each name and the start of its text. Empty if it is no LMS's."""
    labels = {name: label for name in heads if (label := read_label(name))}
    if 2 * len(labels) < len(heads) and len({label.id for label in labels.values()}) < 3:
        return {}
    for system in SYSTEMS.values():
        labels |= system.settle({name: one for name, one in labels.items() if one.system == system.name}, heads, roster)
    return labels


def read_roster(path: Path, column: str | None = None) -> Roster:
    """An LMS's export, or a plain list of ids and names. `column` picks the assignment in an export."""
    try:
        sheet = read_sheet(path, IDS, NAMES)
    except NoHeader as error:
        refuse_other_languages(path, error.lines)
        raise
    roster = next((found for one in SYSTEMS.values() if (found := one.read_roster(sheet, column)) is not None), None)
    if roster is None:
        present = [key for key in IDS if key in sheet.keys]
        key = next((key for key in present if any(sheet.cell(line, key) for line in sheet.rows)), present[0])
        rows = enrolments(sheet, key, ((line, sheet.cell(line, key)) for line in sheet.rows))
        roster = Roster("plain", sheet.header, tuple(rows))
    if column is not None and roster.system in ("plain", Moodle.name):
        raise UsageError(f"--column picks an assignment in a gradebook export, and {path} is not one. Leave it out.")
    if not roster:
        raise UsageError(f"{path} has a header and no students.")
    return roster
