"""All that is known of each LMS, in a module of its own. system.py says what a new one must provide.

The functions here ask every LMS in turn, so that no caller needs to know which one a file came from.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from grader.errors import UsageError
from grader.lms.blackboard import Blackboard
from grader.lms.brightspace import Brightspace
from grader.lms.canvas import Canvas
from grader.lms.exchange import Exchange
from grader.lms.labels import Label
from grader.lms.moodle import Moodle
from grader.lms.moodle_worksheet import refuse_other_languages
from grader.lms.roster import IDS, NAMES, PLAIN, Roster, read_plain_roster
from grader.util.spreadsheets import NoHeader, Sheet, read_sheet

SYSTEMS = {system.name: system for system in (Canvas(), Moodle(), Blackboard(), Brightspace(), Exchange())}

_CONVINCING_SENDERS = 3  # with labels for this many, a folder is an LMS's whatever else it holds


def read_label(name: str) -> Label | None:
    """What an LMS wrote into the name of a file or folder.

    The outermost label counts, since the rest of the name is the student's to choose.
    """
    offered = [system.read_name(name) for system in SYSTEMS.values()]
    parsed_names = [parsed for parsed in offered if parsed]
    if not parsed_names:
        return None
    outermost = min(parsed_names, key=lambda parsed: parsed.end)
    return replace(outermost.label, raw=name)


def read_labels(heads: Mapping[str, str], roster: Roster) -> dict[str, Label]:
    """The labels in one folder, by name. Empty if the folder is no LMS's.

    `heads` has every name in the folder, with the start of the file's text.
    """
    labels = {}
    for name in heads:
        label = read_label(name)
        if label:
            labels[name] = label

    mostly_unlabelled = 2 * len(labels) < len(heads)
    senders = {label.id for label in labels.values()}
    if mostly_unlabelled and len(senders) < _CONVINCING_SENDERS:
        return {}

    for system in SYSTEMS.values():
        its_labels = {name: label for name, label in labels.items() if label.system == system.name}
        labels.update(system.settle(its_labels, heads, roster))
    return labels


def doubt_on(label: Label, roster: Roster) -> str:
    """What an LMS's roster has to say against grading a file from that LMS, or nothing."""
    if label.system != roster.system or label.system not in SYSTEMS:
        return ""
    return SYSTEMS[label.system].doubt(label, roster)


def read_roster(path: Path, column: str | None = None) -> Roster:
    """The class in an LMS's export, or in a plain list of ids and names. `column` picks an export's assignment."""
    try:
        sheet = read_sheet(path, IDS, NAMES)
    except NoHeader as error:
        refuse_other_languages(path, error.lines)
        raise
    roster = _roster_in(sheet, column)
    if column is not None and roster.system in (PLAIN, Moodle.name):
        raise UsageError(f"--column picks an assignment in a gradebook export, and {path} is not one. Leave it out.")
    if not roster:
        raise UsageError(f"{path} has a header and no students.")
    return roster


def _roster_in(sheet: Sheet, column: str | None) -> Roster:
    """The sheet as the first LMS that knows it reads it, or else as a plain list."""
    for system in SYSTEMS.values():
        roster = system.read_roster(sheet, column)
        if roster is not None:
            return roster
    return read_plain_roster(sheet)
