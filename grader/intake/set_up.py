"""Know the cell that sets a single file up. It is never run, but what the student added to it may be needed.

publish/single_file.py writes it in this shape:

    # @title Set up <the course's title>
    # <comments>
    def set_up_course(...
    del set_up_course

The title alone does not do, since a student may give a cell of their own one like `# @title Set up data`. Only a
title of the form `Set up the <word> course` is taken for ours, whatever has been done to the code under it.
"""

import re

_TITLE = re.compile(r"^# ?@title Set up .*", re.M)
_TITLE_OF_A_COURSE = re.compile(r"# ?@title Set up the \w+ course\s*$")
_DEFINITION = "\ndef set_up_course("
_END = "\ndel set_up_course"
_CODE_LINE = re.compile(r"^[ \t]*[^#\s]", re.M)
_IMPORT = re.compile(r"^(?:import|from) [\w., *]+$", re.M)


def holds_set_up(source: str) -> bool:
    """Whether a code cell is the set-up cell, be it added to or cut short."""
    titles = _TITLE.findall(source)
    if titles and _DEFINITION in source:
        return True
    return any(_TITLE_OF_A_COURSE.match(title) for title in titles)


def without_set_up(text: str) -> str:
    """A cell or a whole script, less the set-up code. It is unchanged if that has no title or no end."""
    first_title = _TITLE.search(text)
    end = text.find(_END, first_title.end()) if first_title else -1
    if end < 0:
        return text
    start = _start(text[:end])
    return text if start is None else text[:start] + text[end + len(_END) :]


def imports(source: str) -> str:
    """The plain imports at the margin of a cell."""
    return "\n".join(_IMPORT.findall(source))


def _start(text: str) -> int | None:
    """Where the set-up code starts, in a text that has a title and stops at that code's end."""
    *_, title = _TITLE.finditer(text)  # in a script, any earlier ones are the student's
    if _TITLE_OF_A_COURSE.match(title[0]):
        return title.start()
    definition = text.find(_DEFINITION, title.end())
    if definition < 0:
        return None
    # Code between the two is the student's, and the title may be as well.
    has_code_between = _CODE_LINE.search(text, title.end(), definition)
    return definition if has_code_between else title.start()
