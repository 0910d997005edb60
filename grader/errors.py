"""The one error that `cbow` shows as a single line."""


class UsageError(Exception):
    """A wrong call or bad input. The message names the cause and, where there is one, what to do."""


def as_usage_error(error: OSError) -> UsageError:
    """The system's error in a user's words: its cause and its file, without its number."""
    return UsageError(f"{error.strerror}: {error.filename}" if error.filename else str(error))
