"""Courses that `cbow init` made with version 1.0 import `Probe` from here."""

from checker.codec import Probe

__all__ = ["Probe"]
