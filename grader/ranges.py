"""The range of each number that an option takes. The command line and `grader.api` both check against these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """The numbers of one kind from `least` to `most`, both included."""

    kind: type[int] | type[float]
    least: float
    most: float

    def __contains__(self, number: float) -> bool:
        return self.least <= number <= self.most  # never true of nan

    def __str__(self) -> str:
        return f"between {self.least} and {self.most}"


LATE_PENALTY = Range(float, 0, 100)  # percent
GRACE = Range(float, 0, 100_000)  # minutes
JOBS = Range(int, 1, 256)
TIME_LIMIT = Range(float, 0.5, 3600)  # seconds
MEMORY_LIMIT = Range(int, 64, 1 << 20)  # megabytes
DROP_LOWEST = Range(int, 0, 1000)  # assignments
