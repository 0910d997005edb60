"""Small models of each LMS's importer. Each applies a file to a gradebook that already has grades.

Canvas's and Moodle's follow their source code, in the files that the docstrings name. Blackboard's follows its manual,
and Brightspace's other people's tools. None imports anything of the grader.
"""

import csv
import html
import io
import re
import zipfile
from datetime import datetime, timedelta

MOODLE_TIME = "%A, %d %B %Y, %I:%M %p"
UPLOADED_AT = "Monday, 30 September 2024, 9:00 AM"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def members(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        assert len(names) == len(set(names))
        return {name: archive.read(name) for name in names}


# Canvas


def canvas(path, gradebook, *, not_given_to=(), anonymous=False, late_policy=None):
    """lib/gradebook_importer.rb. `gradebook` is by assignment id and user id.

    A blank erases a grade. A mark is dropped if the assignment is not given to that user, or is still `anonymous`.
    `late_policy` has the marks that Canvas itself takes off each late user, whatever the file says.
    """
    header, *rows = rows_of(path)
    assert header[:2] == ["Student", "ID"]
    students = [row for row in rows if "Points Possible" not in row[0]]
    for index in range(header.index("Section") + 1, len(header)):
        column = gradebook[re.search(r"\((\d+)\)$", header[index])[1]]
        for row in students:
            if not anonymous and row[1] not in not_given_to:
                column[row[1]] = _canvas_grade(row[index], deduction=(late_policy or {}).get(row[1], 0))
    return gradebook


def _canvas_grade(text, *, deduction):
    if not text:
        return None
    return "EX" if text.upper() == "EX" else float(text) - deduction


def canvas_comments(path, attachments, *, posted=None):
    """`infer_comment_context_from_filename`. By user: the name that they see, their upload's, and the bytes.

    Each file is a new comment in the user's list in `posted`, and replaces none.
    """
    comments = {}
    for name, data in members(path).items():
        numbers = [piece for piece in name.rpartition("/")[2].split("_") if piece.isdigit()]
        if len(numbers) < 2:
            continue
        user, attachment = numbers[:2]
        if attachment in attachments.get(user, {}):
            comments[user] = attachments[user][attachment], data
            if posted is not None:
                posted.setdefault(user, []).append(comments[user])
    return comments


# Moodle, for an assignment without a rubric: with one, there is no worksheet to download or to upload.
# Its gradebook has a record for each participant's number, with "grade", "comment" (in HTML) and "modified".
# The last is "-" until there is a grade row. A record may also have the worksheet's other cells, by heading,
# "locked", and "penalty": the marks that Moodle itself takes off for lateness.


def moodle_worksheet(gradebook, maximum):
    """gradingtable.php and base_export_format.php. Only an assignment for groups has the column "Group"."""
    rows = []
    for number, record in gradebook.items():
        row = {"Identifier": f"Participant {number}", "Full name": record["Full name"], "Status": record["Status"]}
        if "Group" in record:
            row["Group"] = record["Group"]
        row["Grade"] = "" if record["grade"] is None else f"{record['grade']:.2f}"
        row["Maximum Grade"] = f"{maximum:.2f}"
        row["Grade can be changed"] = "No" if record.get("locked") else "Yes"
        row["Last modified (submission)"] = record["Last modified (submission)"]
        row["Last modified (grade)"] = record["modified"]
        spaced = re.sub(r"</p>|\n|\r", "   ", record["comment"])
        row["Feedback comments"] = html.unescape(re.sub(r"<[^>]*>", "", spaced))
        rows.append(row)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return "\ufeff" + text.getvalue()


def moodle(path, gradebook, maximum, *, now=UPLOADED_AT, overwrite=False):
    """feedback/offline/locallib.php, in its newest form, which takes 0 for no grade.

    A row is skipped if the grade is locked, or has changed since the worksheet was made. A comment that differs is
    overwritten.
    """
    header, *rows = rows_of(path)
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
    for cells in rows:
        row = dict(zip(header, cells, strict=True))
        record = gradebook[row["Identifier"].removeprefix("Participant ")]
        is_stale = _moodle_time(record["modified"]) > _moodle_time(row["Last modified (grade)"]) + timedelta(minutes=1)
        if record.get("locked") or (is_stale and not overwrite):
            continue
        before = dict(record)
        if row["Grade"] and 0 < float(row["Grade"]) <= maximum:
            record["grade"] = float(row["Grade"]) - record.get("penalty", 0)
        record["comment"] = row.get("Feedback comments", record["comment"])
        if record != before:
            record["modified"] = now
    return gradebook


def _moodle_time(text):
    return datetime.min if text == "-" else datetime.strptime(text, MOODLE_TIME)


def moodle_files(path, gradebook, *, groups=None, now=UPLOADED_AT):
    """feedback/file/importziplib.php. The page that each participant gets. A file makes a grade row.

    In an assignment for groups, `groups` has the members by the group's number, and no other number reaches anybody.
    An older Moodle knows no `groups`, and takes every number for a participant's.
    """
    receivers = {number: [number] for number in gradebook} if groups is None else groups
    pages = {}
    for name, data in members(path).items():
        _, number, kind, plugin, rest = name.split("_", 4)
        if (kind, plugin, rest) != ("assignsubmission", "file", "/feedback.html"):
            continue
        for participant in receivers.get(number, []):
            assert participant not in pages
            pages[participant] = data.decode()
            gradebook[participant]["modified"] = now
    return pages


# Blackboard


def blackboard(path, gradebook):
    """By column id and username. A heading without an id makes a new column. Every field must be quoted."""
    assert all(re.fullmatch(r'"[^"]*"(,"[^"]*")*', line) for line in path.read_text(encoding="utf-8").splitlines())
    header, *rows = rows_of(path)
    for index, heading in enumerate(header):
        if heading == "Username":
            continue
        assert "up to" not in heading, "a total takes no grades"
        assert "Percentage]" not in heading, "points would be read as percentages"
        column = gradebook.setdefault(heading.rpartition("|")[2], {})
        for row in rows:
            column[row[header.index("Username")]] = float(row[index]) if row[index] else None
    return gradebook


# Brightspace


def brightspace(path, gradebook):
    """By grade item and OrgDefinedId. It takes no column of names."""
    header, *rows = rows_of(path)
    assert header[-1] == "End-of-Line Indicator" and all(row[-1] == "#" for row in rows)
    for index, heading in enumerate(header[:-1]):
        if heading not in ("OrgDefinedId", "Username"):
            column = gradebook[heading.partition(" Points Grade")[0]]
            column.update({row[0].removeprefix("#"): float(row[index]) if row[index] else None for row in rows})
    return gradebook


def brightspace_files(path, folders):
    """By the folder of the download that it names exactly, at the zip's root."""
    return {name.split("/")[0]: data.decode() for name, data in members(path).items() if name.split("/")[0] in folders}
