"""Read from a notebook's saved output which exercises passed on the student's own machine.

The student can write any output, so this may raise a flag, and never earns a mark.
"""

import re
from collections.abc import Iterable, Iterator

# What `check` and `summary` have printed since the first release. Students' files hold these words, so any new wording
# is added here, and none is taken away.
_PASSED = re.compile(r"^(?:done +)?(\w{1,100}): (?:all \d+ checks passed\.|passed\.|passes its checks)\r?$", re.M)


def passed_in(raw_cells: Iterable[object]) -> frozenset[str]:
    """The names that the outputs of a notebook's cells show as passed. Nothing is trusted to have its proper type."""
    names = set()
    for cell in raw_cells:
        outputs = cell.get("outputs") if isinstance(cell, dict) else None
        for output in outputs if isinstance(outputs, list) else ():
            for text in _texts(output):
                if ": all " in text or ": pass" in text:  # which spares a long log the search
                    names.update(_PASSED.findall(text))
    return frozenset(names)


def _texts(output: object) -> Iterator[str]:
    """What was printed in an output, or the plain form of what was displayed."""
    if not isinstance(output, dict):
        return
    forms = output.get("data")
    displayed = forms.get("text/plain") if isinstance(forms, dict) else None
    for text in (output.get("text"), displayed):
        if isinstance(text, list):
            yield "".join(line for line in text if isinstance(line, str))
        elif isinstance(text, str):
            yield text
