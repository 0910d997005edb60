"""history/: a file for each run that changed a mark. It is written once, and the ledger names it."""

from dataclasses import replace
from pathlib import Path

import cattrs

from grader.scoring.changes import PastRun
from grader.store.ledger import JSON, Ledger


def with_run(ledger: Ledger, run: PastRun) -> Ledger:
    """The ledger with one more run in its history, unless that changed no mark."""
    if not run.changes:
        return ledger
    name = f"history/{run.number:04}-{ledger.stamp}.json"
    text = JSON.dumps(run)
    return replace(ledger, history=(*ledger.history, name), unsaved={**ledger.unsaved, name: text})


def read_history(folder: Path, ledger: Ledger) -> tuple[list[PastRun], list[str]]:
    """The runs, oldest first, and a note for each that cannot be read. No mark depends on them."""
    runs = []
    notes = []
    for name in ledger.history:
        try:
            runs.append(JSON.loads(ledger.unsaved.get(name) or (folder / name).read_bytes(), PastRun))
        except (OSError, ValueError, cattrs.BaseValidationError):
            notes.append(f"{name} is missing or damaged, so the history in the report lacks that run.")
    return runs, notes
