"""Importing nbgrader takes five seconds, and `cbow` needs only one of them."""

import importlib.util
import sys


def skip_slow_imports() -> None:
    # jsonschema compiles an optional grammar of IRIs as it loads. No notebook's schema has one.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # nbgrader's `__init__` only loads its Jupyter extensions, and its other modules import without it.
    if "nbgrader" not in sys.modules and (spec := importlib.util.find_spec("nbgrader")):
        sys.modules["nbgrader"] = importlib.util.module_from_spec(spec)
