"""The graded folder: what it holds, and how a run changes it in one step.

folder            the folder itself: its lock, its downloads, and what it refuses
ledger            cbow.json; format_1 and format_2 read its earlier formats, and settings lays a run's flags over it
runs              the number by which cbow.json and gradebook.db are known to belong together
history           history/
verdicts          judged/
gradebook         gradebook.db, whose rows gradebook_tables reads and writes
recording         a run's work, into the gradebook and nbgrader's folders; marking_copy is what Formgrader shows
sheet_marks       marking sheets, into the gradebook; settling decides between their rows
staging           the commit
"""
