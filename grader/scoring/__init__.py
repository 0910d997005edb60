"""From verdicts and marks to final marks. It is pure: no files, no gradebook, and no rendering.

It runs one way: the attempt that counts (ties), each cell's mark (lesson_marks, hand_marks), the final mark
(final_mark, lateness), and then what changed (changes) or a term's totals (term).
"""
