"""What an LMS says in a file's name: whose it is, and when it came."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

Layout = Literal["canvas", "moodle", "blackboard", "brightspace", "exchange", "plain"]

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_BLACKBOARD = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.*)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-(?P<folder>\d+) ?- (?P<name>.*?) ?- "
    r"(?P<time>\w{3,9}\.? \d{1,2}, \d{4} [\d:_]{3,5}(?:\s?[AP]M)?)(?: - (?P<file>.*)|\.zip)?"
)
_EXCHANGE = re.compile(r"(?P<id>[^+]+)\+[^+]+\+(?P<time>\d{4}-\d\d-\d\d.*)")
_CANVAS = re.compile(
    r"(?:(?P<early>LATE)_(?=anon_))?(?P<name>[^ ]*?)(?P<late>_LATE|_late)?_"
    r"(?!20\d\d_[01]?\d_[0-3]?\d(?:\.|$|_\d))"  # a date is not a pair of ids
    r"(?P<id>\d+|(?<=anon_)[A-Za-z0-9]+)_(?:(?P<order>[1-9]\d{0,20}|\d{3,20})_(?P<file>.+)|(?:text|link)\.html)"
)
_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T](\d\d)[:_-](\d\d)[:_-](\d\d)(?:\.(\d{1,6})\d*)? ?(UTC|GMT|Z|[+-]\d\d:?\d\d)?"
)
_RECEIPT = re.compile(r"Name: *(.*) \((.+)\)\s*$", re.M)


@dataclass(frozen=True)
class Label:
    layout: Layout
    id: str
    name: str = ""
    file: str = ""  # the name that the student gave the file
    time: datetime | None = None
    order: int = 0  # Canvas gives no time, but numbers its uploads in order
    late: bool = False


def parse_label(name: str) -> Label | None:
    """The outermost label counts, since the rest of the name is the student's to choose."""
    readings: list[tuple[int, Label]] = []
    if found := _MOODLE.fullmatch(name):
        readings.append((found.start("file"), Label("moodle", found["id"], found["name"], found["file"])))
    if found := _BLACKBOARD.fullmatch(name):
        time = parse_time(found["time"], "%Y-%m-%d-%H-%M-%S")
        readings.append((found.end("time"), Label("blackboard", found["head"], "", found["file"] or "", time)))
    if found := _BRIGHTSPACE.fullmatch(name):
        time = _brightspace_time(found["time"])
        readings.append((0, Label("brightspace", found["id"], found["name"], found["file"] or "", time)))
    if found := _EXCHANGE.fullmatch(name):
        readings.append((found.start("time"), Label("exchange", found["id"], time=timestamp(found["time"]))))
    if found := _CANVAS.fullmatch(name):
        person = "" if found["name"] == "anon" else found["name"]
        order, late = int(found["order"] or 0), bool(found["late"] or found["early"])
        label = Label("canvas", found["id"], person, found["file"] or "", None, order, late)
        # Blackboard's label starts with the assignment's title, which may well hold two numbers.
        readings.append((len(name) + 1 if _BLACKBOARD.fullmatch(name) else found.end("id"), label))
    return min(readings, key=lambda reading: reading[0])[1] if readings else None


def parse_labels(heads: Mapping[str, str], on_roster: Callable[[str], bool]) -> dict[str, Label]:
    """The labels in one folder, from each name and the start of its text. Empty if it is no LMS's."""
    labels = {name: label for name in heads if (label := parse_label(name))}
    if 2 * len(labels) < len(heads) and len({label.id for label in labels.values()}) < 3:
        return {}
    receipts = {
        label.id: found
        for name, label in labels.items()
        if label.layout == "blackboard" and not label.file and (found := _RECEIPT.search(heads[name]))
    }
    titles = _blackboard_titles({label.id for label in labels.values() if label.layout == "blackboard"})
    for name, label in labels.items():
        if label.layout != "blackboard":
            continue
        # `<Assignment>_<username>`, where both may hold underscores.
        endings = [label.id[cut.end() :] for cut in re.finditer("_", label.id)]
        receipt = receipts.get(label.id)
        if receipt and receipt[2] in endings:
            labels[name] = replace(label, id=receipt[2], name=receipt[1])
        else:
            username = label.id.removeprefix(titles[label.id])
            longer = (ending for ending in endings if len(ending) >= len(username) and on_roster(ending))
            alone = titles[label.id].count("_") == len(endings)
            labels[name] = replace(label, id=next(longer, username) if alone else username)
    return _brightspace_users(labels)


def timestamp(text: str) -> datetime | None:
    """nbgrader's `2024-09-24 21:26:00.123456 UTC`."""
    if not (found := _TIMESTAMP.match(text.strip())):
        return None
    day, hour, minute, second, fraction, zone = found.groups("")
    zone = "Z" if zone.isalpha() else zone
    form = "%Y-%m-%d %H%M%S.%f" + ("%z" if zone else "")
    return parse_time(f"{day} {hour}{minute}{second}.{fraction or 0}{zone}", form)


def parse_time(text: str, *forms: str) -> datetime | None:
    for form in forms:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None


def _brightspace_time(text: str) -> datetime | None:
    # With the colon back in, `126 PM` cannot be read as 12:06.
    text = re.sub(r"(\w{3})\w*\.? (.* \d{1,2})[:_]?(\d\d)\s?([AP]M)?$", r"\1 \2:\3\4", text)
    return parse_time(text, "%b %d, %Y %I:%M%p", "%b %d, %Y %H:%M")


def _brightspace_users(labels: dict[str, Label]) -> dict[str, Label]:
    """The user's id comes first in the one known sample. Should it come second, nobody is merged."""
    found = {name: match for name in labels if (match := _BRIGHTSPACE.fullmatch(name))}
    distinct = {part: len({match[part] for match in found.values()}) for part in ("id", "folder", "name")}
    if distinct["id"] == 1 and distinct["folder"] > 1 and distinct["name"] > 1:
        labels.update({name: replace(labels[name], id=match["folder"]) for name, match in found.items()})
    return labels


def _blackboard_titles(heads: set[str]) -> dict[str, str]:
    """The assignment's title is what the students' labels have in common."""
    groups = defaultdict(list)
    for head in heads:
        groups[head.partition("_")[0]].append(head)
    titles = {}
    for group in groups.values():
        common = os.path.commonprefix(group)
        titles.update(dict.fromkeys(group, common[: common.rindex("_") + 1]))
    return titles
