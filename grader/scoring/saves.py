"""One save of a marking sheet, and what can be known of the order of two."""

from dataclasses import dataclass

_SAME_MOMENT = 2  # seconds: files that are copied or unpacked together get their times in any order


@dataclass(frozen=True)
class Save:
    """What tells one file of a marker's from another. Its fields are part of a graded folder's format."""

    content: str = ""  # a digest of all that was filled in
    answers: str = ""  # a digest of the rows' ids, which differs between two runs of `cbow sheets`
    time: str = ""  # when the marking page saved it, in ISO form and in UTC
    browser: str = ""  # a random name for the browser that did
    copy: int | None = 0  # the number that a browser added to the file's name; None for a copy without one
    modified: float = 0  # the file's own time, in seconds; it may only be that of a download

    def is_before(self, other: "Save") -> bool:
        """Whether this one is known to be the earlier: by the page's times, or else by the numbers in their names.

        A browser gives a number again once that file has been moved, so the files' own times must not say otherwise.
        """
        if self.time and other.time and self.time != other.time:
            return self.time < other.time
        if self.copy is None or other.copy is None:
            return False
        return self.copy < other.copy and not other.is_older_file_than(self)

    def is_older_file_than(self, other: "Save") -> bool:
        return self.modified < other.modified - _SAME_MOMENT
