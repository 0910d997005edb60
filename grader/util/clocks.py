"""Times with and without a time zone. Only `with_offset` and `local_offset` depend on the computer's own zone."""

from datetime import datetime, timedelta


def with_offset(time: datetime, like: datetime | None = None) -> datetime:
    """The time with an offset from UTC, if it lacks one. It is taken to be in the zone that `like` was given in.

    An offset alone knows nothing of summer time. So the computer's own zone is used wherever it agrees with `like`.
    """
    if time.tzinfo is not None:
        return time
    is_another_zone = like is not None and like.utcoffset() not in (None, like.astimezone().utcoffset())
    if like is not None and is_another_zone:
        return time.replace(tzinfo=like.tzinfo)
    return time.astimezone()


def local_offset() -> timedelta:
    """How far the computer's clock is ahead of UTC."""
    return datetime.now().astimezone().utcoffset() or timedelta(0)


def time_after(time: datetime, other: datetime) -> timedelta:
    """How long after `other` the `time` is. If either lacks a zone, both are read as they stand on a wall clock."""
    if time.tzinfo is None or other.tzinfo is None:
        return time.replace(tzinfo=None) - other.replace(tzinfo=None)
    return time - other
