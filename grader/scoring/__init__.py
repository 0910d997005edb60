"""From verdicts and marks to final marks. It is pure: no files, no gradebook, and no rendering."""
