"""The one error that `cbow` shows as a single line."""


class UsageError(Exception):
    """A wrong call or bad input. The message names the cause and, where there is one, the mend."""
