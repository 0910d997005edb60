"""What the lessons import: `check` and `hint` here, and the modules `plots`, `text`, `trainer` and `vectors`."""

from coursekit._check import check, hint, ready, validate

__all__ = ["check", "hint", "ready", "validate"]
