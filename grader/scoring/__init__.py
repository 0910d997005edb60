"""From verdicts and marks to final marks. It is pure: no files, no gradebook, and no rendering.

It runs one way: the attempt that counts (attempts), each cell's mark (lesson_marks, hand_marks, placing), the final
mark (final_mark, lateness, adjusted), and then what changed (changes) or a term's totals (term, weighing). scores.py
drives the first three.
"""
