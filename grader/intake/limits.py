"""How much the intake reads, and the error for a file that it cannot. docs/submissions.md lists the same figures."""

MB = 1024 * 1024

# Past one of these, that file is refused and the run goes on.
FILE_BYTES = 128 * MB
FILE_LINES = 500_000  # of code and text; outputs do not count
NOTEBOOK_CELLS = 5_000  # in a copy of an nbgrader notebook
JSON_CONTAINERS = 5_000_000  # an empty list is 2 bytes in the file and 56 in memory
SCRIPT_BYTES = 8 * MB
FOLDER_DEPTH = 32
ZIP_BYTES = 256 * MB  # a zip inside the download, packed
ZIP_UNPACKED_BYTES = 512 * MB  # what is read from it, and from the zips inside it
ZIP_FILES = 50_000  # not counting an environment, a repository or other clutter
ZIP_NAMES = 500_000  # counting those
ZIP_DEPTH = 3

# Past one of these, a written answer loses the picture, and is flagged.
PICTURES = 20
ANSWER_BYTES = 16 * MB

# Past one of these, a file of an unknown kind is not searched for answers.
OTHER_FILE_BYTES = 8 * MB
ZIP_OTHER_BYTES = 64 * MB  # of such files in one zip inside the download

# Past one of these, a data file is withheld from its notebook.
DATA_FILE_BYTES = MB // 4
DATA_FILES = 100  # of one sender in one download
DATA_BYTES = 1 * MB  # of those
DOWNLOAD_DATA_BYTES = 256 * MB
DATA_SEARCHED_BYTES = 10_000  # at the start of a data file, in which the names of others are looked for

# Past one of these, the call is refused.
DOWNLOAD_FILES = 200_000
DOWNLOAD_BYTES = 32 * 1024 * MB


class Unreadable(Exception):
    """One file cannot be used. The message completes a sentence that starts with the file's name."""


def megabytes(size: int) -> str:
    return f"{size // MB:,} MB"
