"""What the lessons import: `check` and its kin here, and the modules that have no leading underscore."""

from checker import check, hint, made, ready, summary, validate, yours

__all__ = ["check", "hint", "made", "ready", "summary", "validate", "yours"]
